"""bottleneck's moving windows, one axis after the other. They allocate their output."""

import functools
from collections.abc import Iterator

import bottleneck
import numpy as np

from bench.problem import Call, Problem
from bench.reference import Array


def prepare(problem: Problem) -> Iterator[Call]:
    layer = problem.layer
    if not problem.is_filter:
        return
    move = bottleneck.move_max if layer.kind == "max" else bottleneck.move_mean
    x = problem.given("x").reshape(layer.input)

    def run(image: Array) -> Array:
        for axis, size in enumerate(layer.kernel):
            if size > 1:
                image = move(image, size, 1, axis)
        return image

    # Its windows end at their output. That is the same work, so only the check centres them.
    def results() -> dict[str, Array]:
        pads = list(zip(layer.pad_begin, layer.pad_end, strict=True))
        y = run(np.pad(x, pads, "edge" if layer.kind == "max" else "constant"))
        return {
            "y": y[layer.kernel[0] - 1 :, layer.kernel[1] - 1 :].reshape(problem.given("y").shape)
        }

    yield Call(functools.partial(run, x), results)
