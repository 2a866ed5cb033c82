"""Seeded random layers that a network could plausibly hold, to find performance cliffs."""

import math
import random

from bench.layers import Layer, Sizes

_ELEMENTS = range(50_000, 4_000_000)
_CHANNELS = (1, 3, 5, 12, 16, 19, 24, 32, 40, 58, 64, 67, 96, 116, 128, 200, 255, 256, 384, 1000)
_KERNELS = {2: (2, 2, 2, 3, 3, 3, 3, 4, 5, 5, 7, 9), 3: (2, 2, 3)}
_LARGEST_SIDE = {2: 400, 3: 64}


def _draw_input(rng: random.Random) -> tuple[int, int, Sizes]:
    rank = rng.choice((2, 2, 2, 2, 2, 3))
    while True:
        batch, channels = rng.choice((1, 1, 1, 2, 4, 8)), rng.choice(_CHANNELS)
        side = math.exp(rng.uniform(math.log(7), math.log(_LARGEST_SIDE[rank])))
        sizes = tuple(round(side * rng.choice((1, 1, 0.75, 1.33))) for _ in range(rank))
        if batch * channels * math.prod(sizes) in _ELEMENTS:
            return batch, channels, sizes


def _draw_layer(rng: random.Random, number: int) -> Layer:
    batch, channels, sizes = _draw_input(rng)
    rank = len(sizes)
    kind = rng.choice(("max", "max", "avg"))
    dilation = 2 if kind == "max" and rng.random() < 0.15 else 1
    if rng.random() < 0.08:
        kernel, stride, dilation, padded = sizes, 1, 1, False
    else:
        is_square = rng.random() < 0.7
        drawn = rng.choices(_KERNELS[rank], k=rank)
        kernel = tuple(
            min(drawn[0] if is_square else own, size // dilation)
            for own, size in zip(drawn, sizes, strict=True)
        )
        stride, padded = min(rng.choice((1, 1, 2, 2, 2, 3)), *kernel), rng.random() < 0.6
    pads = tuple((k - 1) // 2 if padded else 0 for k in kernel)
    rounding = "ceil" if stride > 1 and rng.random() < 0.2 else "floor"

    def spell(values: Sizes) -> str:
        return "x".join(map(str, values))

    name = f"r{number}.{kind}_n{batch}_c{channels}_{spell(sizes)}_k{spell(kernel)}_s{stride}"
    suffixes = {f"_d{dilation}": dilation > 1, "_pad": any(pads), "_ceil": rounding == "ceil"}
    return Layer(
        name=name + "".join(suffix for suffix, applies in suffixes.items() if applies),
        kind=kind,
        batch=batch,
        channels=channels,
        input=sizes,
        kernel=kernel,
        strides=(stride,) * rank,
        dilations=(dilation,) * rank,
        pad_begin=pads,
        pad_end=pads,
        rounding=rounding,
        divisor=rng.choice(("valid", "padded")) if kind == "avg" else "",
    )


def random_layers(count: int, seed: int) -> list[Layer]:
    """Draw `count` layers. A larger count extends the list of a smaller one."""
    rng = random.Random(seed)
    return [_draw_layer(rng, number) for number in range(count)]
