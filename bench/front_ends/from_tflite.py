"""A TFLite model of one op, through its converter to TOSA."""

import tempfile
from pathlib import Path
from typing import Any

import flatbuffers
import numpy as np
import tosa_converter_for_tflite as converter
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter, OpResolverType

from bench.front_ends.program import Program, Request
from bench.reference import Array

# The scale and zero point of an int8 input, and those of a mean, which may have its own.
_INPUT_CODES = (0.037, -7)
_MEAN_CODES = (0.021, 11)


def _operator(request: Request) -> tuple[int, Any] | None:
    layer, codes = request.layer, schema.BuiltinOperator
    if layer.is_global:
        code = {"max": codes.REDUCE_MAX, "min": codes.REDUCE_MIN, "avg": codes.MEAN}[layer.kind]
        return code, schema.ReducerOptionsT(keepDims=True)
    if layer.rank != 2 or layer.kind == "min" or layer.is_dilated:
        return None
    if layer.is_padded and layer.mirrors_for_same != ():
        return None
    options = schema.Pool2DOptionsT(padding=int(not layer.is_padded))
    (options.filterHeight, options.filterWidth) = layer.kernel
    (options.strideH, options.strideW) = layer.strides
    return codes.MAX_POOL_2D if layer.kind == "max" else codes.AVERAGE_POOL_2D, options


def _model(request: Request, code: int, options: Any) -> bytes:
    layer, x = request.layer, request.x

    def image(name: str, spatial: tuple[int, ...], codes: tuple[float, int]) -> schema.TensorT:
        tensor = schema.TensorT(name=name, shape=[layer.batch, *spatial, layer.channels])
        if x.dtype == np.int8:
            tensor.type = schema.TensorType.INT8
            tensor.quantization = schema.QuantizationParametersT(
                scale=codes[:1], zeroPoint=codes[1:]
            )
        return tensor

    is_mean = code == schema.BuiltinOperator.MEAN
    graph = schema.SubGraphT(name="main", inputs=[0], outputs=[1])
    graph.tensors = [
        image("x", layer.input, _INPUT_CODES),
        image("y", layer.output, _MEAN_CODES if is_mean else _INPUT_CODES),
        schema.TensorT(name="axes", shape=[layer.rank], type=schema.TensorType.INT32, buffer=1),
    ]
    kinds = schema.BuiltinOptions
    kind, inputs = (kinds.ReducerOptions, [0, 2]) if layer.is_global else (kinds.Pool2DOptions, [0])
    graph.operators = [schema.OperatorT(0, inputs, [1], kind, options)]
    model = schema.ModelT(3, [schema.OperatorCodeT(code, builtinCode=code)], [graph])
    axes = np.array(request.spatial_axes, np.int32)
    model.buffers = [schema.BufferT(), schema.BufferT(data=axes.view(np.uint8))]
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
    return bytes(builder.Output())


def _interpret(model: bytes, x: Array) -> Array:
    """With the reference kernels, which define TFLite's integer results."""
    kernels = OpResolverType.BUILTIN_REF
    interpreter = Interpreter(model_content=model, experimental_op_resolver_type=kernels)
    interpreter.allocate_tensors()
    interpreter.set_tensor(0, x)
    interpreter.invoke()
    return interpreter.get_tensor(1)


def emit(request: Request, _form: str) -> Program | None:
    layer = request.layer
    if request.layout != "channels_last" or request.dy is not None or layer.adaptive:
        return None
    if layer.kind == "lp" or request.x.dtype not in (np.float32, np.int8):
        return None
    if not (operator := _operator(request)):
        return None
    model = _model(request, *operator)
    with tempfile.TemporaryDirectory() as folder:
        source, target = Path(folder, "layer.tflite"), Path(folder, "layer.mlir")
        source.write_bytes(model)
        text_format = converter.TosaConverterOutputFormat.Text
        converter.tflite_flatbuffer_to_tosa_mlir(str(source), str(target), text_format)
        return Program(target.read_text(), lambda: _interpret(model, request.x))
