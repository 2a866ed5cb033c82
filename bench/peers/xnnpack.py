"""XNNPACK, as LiteRT's default delegate on a one-op model."""

from collections.abc import Iterator
from typing import Any

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter

from bench import native
from bench.problem import Call, Problem
from bench.reference import Array


def _tensor(array: Array, buffer: int = 0) -> schema.TensorT:
    element = getattr(schema.TensorType, array.dtype.name.upper())
    tensor = schema.TensorT(shape=list(array.shape), type=element, buffer=buffer, name="tensor")
    if array.dtype == np.uint8:
        tensor.quantization = schema.QuantizationParametersT(scale=[1.0], zeroPoint=[0])
    return tensor


def _model(problem: Problem, code: int, options: Any) -> bytes:
    axes = np.array(problem.spatial_axes, np.int32)
    options_type = getattr(schema.BuiltinOptions, type(options).__name__.removesuffix("T"))
    operator = schema.OperatorT(
        inputs=[0, 2] if options_type == schema.BuiltinOptions.ReducerOptions else [0],
        outputs=[1],
        builtinOptionsType=options_type,
        builtinOptions=options,
    )
    tensors = [_tensor(problem.given("x")), _tensor(problem.destination("y")), _tensor(axes, 1)]
    model = schema.ModelT(
        version=3,
        operatorCodes=[schema.OperatorCodeT(deprecatedBuiltinCode=code, builtinCode=code)],
        subgraphs=[
            schema.SubGraphT(tensors=tensors, inputs=[0], outputs=[1], operators=[operator])
        ],
        buffers=[schema.BufferT(), schema.BufferT(data=axes.view(np.uint8))],
    )
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
    return bytes(builder.Output())


def _call(problem: Problem, code: int, options: Any, mirrored: tuple[int, ...] = ()) -> Call:
    model = _model(problem, code, options)
    interpreter = Interpreter(model_content=model, num_threads=problem.threads)
    with native.silenced(2):
        interpreter.allocate_tensors()
    interpreter.set_tensor(0, np.flip(problem.given("x"), mirrored))
    return Call(interpreter.invoke, lambda: {"y": np.flip(interpreter.get_tensor(1), mirrored)})


def prepare(problem: Problem) -> Iterator[Call]:
    layer, codes = problem.layer, schema.BuiltinOperator
    if (problem.task, problem.layout) != ("forward", "channels_last"):
        return
    if layer.adaptive or layer.is_dilated:
        return
    mirrors = layer.mirrors_for_same if layer.is_padded else ()
    if layer.rank == 2 and mirrors is not None:
        padding = schema.Padding.SAME if layer.is_padded else schema.Padding.VALID
        options = schema.Pool2DOptionsT(padding=padding)
        options.filterHeight, options.filterWidth = layer.kernel
        options.strideH, options.strideW = layer.strides
        code = codes.MAX_POOL_2D if layer.kind == "max" else codes.AVERAGE_POOL_2D
        yield _call(problem, code, options, tuple(problem.spatial_axes[n] for n in mirrors))
    if layer.is_global:
        code = codes.REDUCE_MAX if layer.kind == "max" else codes.MEAN
        yield _call(problem, code, schema.ReducerOptionsT(keepDims=True))
