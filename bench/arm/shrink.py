"""Cuts a layer into equal, independent parts, so that a peer need run only one of them."""

import dataclasses
import math

from bench.layers import Layer
from bench.problem import Problem

_LEAST_ELEMENTS = 2**16
"""A part keeps so many inputs, beside which the cost of a call is small."""
_CHANNEL_GROUP = 4


def _elements(layer: Layer) -> int:
    return layer.batch * layer.channels * math.prod(layer.input)


def _parts(layer: Layer, size: int, group: int = 1, least: int = 1) -> int:
    """The most parts of `size` that each have whole groups, and `least` of those."""
    most = min(_elements(layer) // _LEAST_ELEMENTS, size // (group * least))
    return max((n for n in range(1, most + 1) if size % (n * group) == 0), default=1)


def shrink(problem: Problem) -> tuple[Problem, int]:
    """One part, and the number of parts."""
    layer = problem.layer
    layer = dataclasses.replace(layer, batch=layer.batch // _parts(layer, layer.batch))
    if problem.layout != "channels_last":
        parts = _parts(layer, layer.channels, _CHANNEL_GROUP)
        layer = dataclasses.replace(layer, channels=layer.channels // parts)
    outer = next(layer.axes)
    if not layer.adaptive and outer.span == outer.stride and outer.pad_begin == outer.pad_end == 0:
        # With a single window left, a peer might take its kernel for global poolings.
        parts = _parts(layer, outer.input, outer.stride, least=2)
        layer = dataclasses.replace(layer, input=(outer.input // parts, *layer.input[1:]))
    return dataclasses.replace(problem, layer=layer), _elements(problem.layer) // _elements(layer)
