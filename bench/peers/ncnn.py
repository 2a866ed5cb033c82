"""ncnn's layers, called directly on its own plain or packed matrices."""

import functools
from collections.abc import Iterator

import ncnn
import numpy as np

from bench.layers import Layer
from bench.problem import Call, Problem
from bench.reference import Array

_FLOOR_PAD_MODE = 1
# Parameter ids, from the width outwards.
_IDS = {
    "kernel": (1, 11, 21),
    "strides": (2, 12, 22),
    "pad_begin": (3, 13, 23),
    "floor_pad_end": (14, 15, 16),
    "adaptive": (8, 18, 28),
}


def _parameters(layer: Layer) -> ncnn.ParamDict:
    values = {
        0: int(layer.kind == "avg"),
        4: int(layer.is_global),
        5: _FLOOR_PAD_MODE,
        # Without padding both settings mean the same, and this one skips the bounds checks.
        6: int(layer.counts_padding or not layer.is_padded),
        7: int(bool(layer.adaptive)),
    }
    for attribute, ids in _IDS.items():
        values.update(zip(ids, reversed(getattr(layer, attribute)), strict=False))
    parameters = ncnn.ParamDict()
    for id_, value in values.items():
        parameters.set(id_, value)
    return parameters


def prepare(problem: Problem) -> Iterator[Call]:
    layer = problem.layer
    if not problem.is_f32_forward:
        return
    if problem.layout == "channels_last" or layer.is_dilated or layer.overhang_matters:
        return
    options = ncnn.Option()
    options.num_threads = problem.threads
    options.openmp_blocktime = 1
    options.workspace_allocator = allocator = ncnn.UnlockedPoolAllocator()
    pooling = ncnn.create_layer("Pooling" if layer.rank == 2 else "Pooling3D")
    if problem.block > 1 and (layer.adaptive or not pooling.support_packing):
        return
    pooling.load_param(_parameters(layer))
    pooling.create_pipeline(options)

    # The batch joins the channels, which is the same memory and needs only one call.
    blocks = problem.given("x").reshape(-1, *layer.input, problem.block)
    planes = np.ascontiguousarray(np.moveaxis(blocks, -1, 1)).reshape(-1, *layer.input)
    x, y = ncnn.convert_packing(ncnn.Mat(planes).clone(), problem.block), ncnn.Mat()

    def results(_keep_alive: object = allocator) -> dict[str, Array]:
        unpacked = np.array(ncnn.convert_packing(y, 1)).reshape(-1, problem.block, *layer.output)
        return {"y": np.moveaxis(unpacked, 1, -1).reshape(problem.given("y").shape)}

    yield Call(functools.partial(pooling.forward, bottom_blob=x, top_blob=y, opt=options), results)
