"""SciPy's image filters, whose time does not grow with the window."""

import functools
from collections.abc import Iterator

from scipy import ndimage

from bench.problem import Call, Problem


def prepare(problem: Problem) -> Iterator[Call]:
    layer = problem.layer
    if not problem.is_filter:
        return
    x, y = (each.reshape(layer.input) for each in (problem.given("x"), problem.destination("y")))
    if layer.kind == "max":
        yield Call(functools.partial(ndimage.maximum_filter, x, layer.kernel, None, y, "nearest"))
    else:
        yield Call(functools.partial(ndimage.uniform_filter, x, layer.kernel, y, "constant"))
