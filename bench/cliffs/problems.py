"""Draws the problems. Each depends only on the seed and its own number."""

import math
import random

import ml_dtypes
import numpy as np

from bench import machine
from bench.layers import Layer, Sizes, adaptive_layer
from bench.problem import Problem

_ELEMENTS = range(150_000, 600_000)
"""Of the input: enough to hide the cost of a call, and few enough to check quickly."""
_FLOATS = (*[np.float32] * 5, np.float64, np.float16, ml_dtypes.bfloat16)
_INTEGERS = (np.uint8, np.int8, np.int16, np.int32)
_LONGEST_SIDE = {1: 400_000, 2: 600, 3: 70}
_CHANNELS = (1, 1, 2, 3, 4, 5, 8, 12, 16, 19, 24, 32, 58, 64, 96, 128, 255, 256, 512, 1000)


def _between(rng: random.Random, low: int, high: int) -> int:
    """A size from `low` to `high`, with each doubling as likely as any other."""
    return min(high, int(math.exp(rng.uniform(math.log(low), math.log(high + 1)))))


def _draw_image(rng: random.Random, block: int) -> tuple[int, int, Sizes]:
    """The batch, the channels and the spatial sizes. A series is an image of one row."""
    rank = rng.choice((1, 2, 2, 2, 2, 2, 3))
    while True:
        sides = [_between(rng, 3, _LONGEST_SIDE[rank]) for _ in range(rank)]
        sizes = tuple(sides if rng.random() < 0.3 else sides[:1] * rank)
        channels = -(-rng.choice(_CHANNELS) // block) * block
        batch = -(-_ELEMENTS.start // (channels * math.prod(sizes)))
        if batch * channels * math.prod(sizes) in _ELEMENTS:
            return batch, channels, (1, *sizes) if rank == 1 else sizes


def _draw_axis(rng: random.Random, size: int, padding: str) -> Sizes:
    """The kernel, the stride, the dilation and the two pads."""
    if size == 1:
        return 1, 1, 1, 0, 0
    dilation = _between(rng, 2, min(8, size - 1)) if rng.random() < 0.2 else 1
    widest = (size - 1) // dilation + 1
    small, wide = _between(rng, 2, min(widest, 5)), rng.randint(2, widest)
    kernel = rng.choice((small, _between(rng, 2, widest), wide))
    strides = (1, 1, 1, 2, 2, 3, kernel, kernel, _between(rng, 1, kernel), kernel + 1)
    reach = (kernel - 1) * dilation
    pads = {
        "none": (0, 0),
        "same": (reach // 2, reach - reach // 2),
        "any": (rng.randint(0, reach // 2), rng.randint(0, reach // 2)),
    }
    return kernel, rng.choice(strides), dilation, *pads[padding]


def _draw_layer(rng: random.Random, name: str, block: int, is_float: bool) -> Layer:
    kind = rng.choice(("max", "max", "max", "min", "avg", "avg", "avg", "lp"))
    common = {
        "divisor": "" if kind in ("max", "min") else rng.choice(("valid", "padded")),
        "p": rng.choice((1, 2, 2, 3)) if kind == "lp" and is_float else 2,
    }
    batch, channels, sizes = _draw_image(rng, block)
    if rng.random() < 0.2:
        share = rng.choice((0, rng.random() ** 2, rng.uniform(0.05, 1.3)))
        output = tuple(max(1, round(size * share)) for size in sizes)
        return adaptive_layer(name, kind, batch, channels, sizes, output, **common)
    padding = rng.choice(("none", "none", "same", "same", "any"))
    axes = [_draw_axis(rng, size, padding) for size in sizes]
    if len(set(sizes)) == 1 and rng.random() < 0.8:
        axes = axes[:1] * len(sizes)
    rounding = "ceil" if rng.random() < 0.2 else "floor"
    columns = zip(*axes, strict=True)
    return Layer(name, kind, batch, channels, sizes, *columns, rounding, **common)


def draw(seed: int, number: int, options: str) -> Problem:
    rng = random.Random(f"{seed}/{number}")
    layout = rng.choice(("channels_last", "channels_first") * 3 + ("blocked",))
    is_backward = rng.random() < 0.4
    dtype = rng.choice(_FLOATS if is_backward else _FLOATS + _INTEGERS)
    block = machine.block() if layout == "blocked" else 1
    layer = _draw_layer(rng, str(number), block, dtype in _FLOATS)
    has_indices = layer.selects and rng.random() < (0.6 if is_backward else 0.4)
    encoding = rng.choice(("plane", "plane", "tensor", *["window"] * (0 if layer.adaptive else 3)))
    return Problem(
        layer,
        layout,
        "backward" if is_backward else "indices" if has_indices else "forward",
        np.dtype(dtype),
        options=options,
        encoding=encoding if has_indices else None,
        dynamic=rng.random() < 0.2,
    )


def describe(problem: Problem) -> str:
    """One line that leaves out whatever has its default value."""
    layer = problem.layer

    def sizes(label: str, values: Sizes, default: int | None = None) -> str:
        return "" if set(values) <= {default} else label + "x".join(map(str, values))

    words = [
        layer.kind + (f"{layer.p:g}" if layer.kind == "lp" else ""),
        problem.task,
        f"({problem.encoding})" if problem.has_indices else "",
        problem.dtype.name,
        problem.layout,
        f"n{layer.batch} c{layer.channels}",
        sizes("", layer.input),
    ]
    if layer.adaptive:
        words.append(sizes("adaptive to ", layer.adaptive))
    else:
        words += [sizes("k", layer.kernel), sizes("s", layer.strides)]
        words += [sizes("d", layer.dilations, 1), sizes("pad", layer.pad_begin + layer.pad_end, 0)]
        words += ["ceil" * (layer.rounding == "ceil"), "padded" * layer.counts_padding]
    return " ".join(filter(None, [*words, "dynamic" * problem.dynamic]))
