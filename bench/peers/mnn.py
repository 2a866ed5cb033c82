"""MNN: a one-op session, whose tensors stay in MNN's own packed layout between runs."""

import functools
import tempfile
from collections.abc import Iterator

import numpy as np

from bench import native
from bench.layers import Layer, Sizes
from bench.problem import Call, Problem
from bench.reference import Array

with native.silenced(1):
    import MNN
    from MNN import expr


def _padding(layer: Layer) -> tuple[object, Sizes, Sizes] | None:
    """The pad mode, the pads and the axes to reverse, if MNN's Python API can express the layer."""
    if not layer.is_padded:
        return expr.VALID, (0, 0), ()
    fits_exactly = all(axis.pad_begin == axis.pad_end == axis.excess for axis in layer.axes)
    if fits_exactly and layer.divisor != "valid":
        return expr.CAFFE, layer.pad_begin, ()
    if layer.mirrors_for_same is not None:
        return expr.SAME, (0, 0), tuple(2 + axis for axis in layer.mirrors_for_same)
    return None


def prepare(problem: Problem) -> Iterator[Call]:
    layer = problem.layer
    if not problem.is_f32_forward or problem.layout != "blocked":
        return
    if layer.rank != 2 or layer.adaptive or layer.is_dilated or not (padding := _padding(layer)):
        return
    mode, pads, mirrored = padding
    planes = np.moveaxis(problem.given("x"), -1, 2).reshape(layer.batch, -1, *layer.input)
    pool = expr.max_pool if layer.kind == "max" else expr.avg_pool
    kernel = (-1, -1) if layer.is_global else layer.kernel
    placeholder = expr.placeholder(planes.shape, expr.NC4HW4)
    output = pool(placeholder, kernel[::-1], layer.strides[::-1], mode, pads[::-1])
    with tempfile.NamedTemporaryFile(suffix=".mnn") as model:
        expr.save([output], model.name)
        interpreter = MNN.Interpreter(model.name)
    session = interpreter.createSession({"backend": "CPU", "numThread": problem.threads})

    def on_host(array: Array) -> MNN.Tensor:
        return MNN.Tensor(array.shape, MNN.Halide_Type_Float, array, MNN.Tensor_DimensionType_Caffe)

    def results() -> dict[str, Array]:
        packed = interpreter.getSessionOutput(session)
        host = on_host(np.zeros(packed.getShape(), np.float32))
        packed.copyToHostTensor(host)
        y = np.flip(host.getNumpyData(), mirrored).copy()
        return {"y": np.moveaxis(y.reshape(layer.batch, -1, problem.block, *y.shape[2:]), 2, -1)}

    interpreter.getSessionInput(session).copyFrom(on_host(np.flip(planes, mirrored).copy()))
    yield Call(functools.partial(interpreter.runSession, session), results)
