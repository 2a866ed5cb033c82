"""PyTorch's pooling functions, and random layers that they accept."""

import numpy as np
import torch
from comparison import changed, even_pads, has_empty_window, random_layer
from geometry import Pooling
from random_problems import random_data


def random_torch_layer(rng, kind):
    """A sliding or adaptive pooling, and its input's spatial sizes."""
    rank = rng.choice((2, 3))
    pooling, sizes = random_layer(rng, rank, even_pads(rng), [kind], dilated=kind == "max")
    if rng.random() < 0.25:
        return Pooling(kind, output_size=tuple(rng.randint(1, 7) for _ in sizes)), sizes
    pooling = changed(pooling, rounding=rng.choice(("floor", "ceil")))
    if kind == "avg":
        pooling = changed(pooling, divisor=rng.choice(("padded", "valid", 1, 5)))
    return random_torch_layer(rng, kind) if has_empty_window(pooling, sizes) else (pooling, sizes)


def torch_pool(pooling, x):
    """The values and, for max, the indices."""
    prefix = "adaptive_" if pooling.output_size else ""
    function = getattr(torch.nn.functional, f"{prefix}{pooling.kind}_pool{pooling.rank}d")
    arguments, keywords = [pooling.output_size], {}
    if not pooling.output_size:
        arguments = [pooling.kernel, pooling.strides, [begin for begin, _ in pooling.padding]]
        keywords["ceil_mode"] = pooling.rounding == "ceil"
        if pooling.kind == "max":
            keywords["dilation"] = pooling.dilations
        elif isinstance(pooling.divisor, int):
            keywords["divisor_override"] = pooling.divisor
        else:
            keywords["count_include_pad"] = pooling.divisor == "padded"
    if pooling.kind == "max":
        return function(x, *arguments, **keywords, return_indices=True)
    return function(x, *arguments, **keywords), None


def random_torch_input(rng, sizes):
    """Data with ties, NaN and infinities, all of which PyTorch gets right."""
    shape = (rng.randint(1, 2), rng.choice((1, 3, 9)), *sizes)
    return random_data(rng, shape, rng.choice((np.float32, np.float64)))
