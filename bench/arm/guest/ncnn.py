"""ncnn: the native benchmark's calls for f32, and its layers with FP16 arithmetic."""

import functools
from collections.abc import Iterator

import ncnn
import numpy as np

from bench.peers import ncnn as f32
from bench.problem import Call, Problem
from bench.reference import Array


def _in_f16(problem: Problem) -> Call:
    layer, options = problem.layer, ncnn.Option()
    options.num_threads = 1
    options.use_fp16_storage = options.use_fp16_arithmetic = True
    pooling = ncnn.create_layer("Pooling")
    pooling.load_param(f32._parameters(layer))
    pooling.create_pipeline(options)
    blocks = problem.given("x").reshape(-1, *layer.input, problem.block)
    planes = np.moveaxis(blocks, -1, 1).astype(np.float32, "C").reshape(-1, *layer.input)
    packed = ncnn.convert_packing(ncnn.Mat(planes).clone(), problem.block)
    x, y = ncnn.cast_float32_to_float16(packed, options), ncnn.Mat()

    def results() -> dict[str, Array]:
        unpacked = ncnn.convert_packing(ncnn.cast_float16_to_float32(y, options), 1)
        values = np.array(unpacked).reshape(-1, problem.block, *layer.output)
        return {"y": np.moveaxis(values, 1, -1).reshape(problem.given("y").shape)}

    return Call(functools.partial(pooling.forward, bottom_blob=x, top_blob=y, opt=options), results)


def prepare(problem: Problem) -> Iterator[Call]:
    layer = problem.layer
    yield from f32.prepare(problem)
    is_plain = layer.rank == 2 and not (
        layer.adaptive or layer.is_dilated or layer.overhang_matters
    )
    if is_plain and problem.dtype == np.float16 and problem.layout != "channels_last":
        yield _in_f16(problem)
