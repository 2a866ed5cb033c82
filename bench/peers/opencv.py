"""OpenCV's dilation and box filter."""

import functools
from collections.abc import Iterator

import cv2
import numpy as np

from bench.problem import Call, Problem

_WIDEST_DILATION = 1000
"""Its time grows with the window, and past this width a call takes seconds."""


def prepare(problem: Problem) -> Iterator[Call]:
    layer = problem.layer
    if not problem.is_filter:
        return
    cv2.setNumThreads(problem.threads)
    x, y = (each.reshape(layer.input) for each in (problem.given("x"), problem.destination("y")))
    if layer.kind == "avg":
        size = layer.kernel[::-1]
        yield Call(functools.partial(cv2.blur, x, size, y, borderType=cv2.BORDER_CONSTANT))
    elif max(layer.kernel) <= _WIDEST_DILATION:
        yield Call(functools.partial(cv2.dilate, x, np.ones(layer.kernel, np.uint8), y))
