"""What the comparisons with every peer share: random layers, and the test of agreement."""

import dataclasses

import api
import numpy as np
import oracle
from geometry import Pooling, output_sizes, shape_of, windows
from random_problems import numpy_generator


def random_layer(rng, rank, draw_pads, kinds=("max", "avg"), dilated=False):
    """A sliding pooling whose kernel fits its input, and the input's spatial sizes.

    `draw_pads` gives an axis's two pads from its kernel size.
    """
    kernel = tuple(rng.choice((1, 2, 2, 3, 3, 4, 5)) for _ in range(rank))
    dilations = tuple(rng.randint(1, 2) for _ in kernel) if dilated else None
    pooling = Pooling(
        rng.choice(kinds),
        kernel=kernel,
        strides=tuple(rng.randint(1, 3) for _ in kernel),
        dilations=dilations,
        padding=tuple(draw_pads(taps) for taps in kernel),
    )
    spans = kernel if not dilated else [2 * taps for taps in kernel]
    return pooling, tuple(span + rng.randint(0, 18 // rank) for span in spans)


def uneven_pads(rng):
    return lambda taps: (rng.randrange(taps), rng.randrange(taps))


def even_pads(rng):
    return lambda taps: (rng.randint(0, taps // 2),) * 2


def changed(pooling, **attributes):
    return dataclasses.replace(pooling, **attributes)


def has_empty_window(pooling, sizes):
    pooling = changed(pooling, layout="channels_first")
    return len(list(windows(pooling, (1, 1, *sizes)))) < np.prod(output_sizes(pooling, sizes))


def random_input(rng, pooling, sizes, dtype=np.float32, batch=None, block=None):
    """Finite data: peers disagree on NaN and infinities, which have tests of their own."""
    channels = rng.choice((1, 3, 4, 8, 16, 17))
    shape = shape_of(pooling.layout, batch or rng.randint(1, 2), channels, sizes, block)
    source = numpy_generator(rng)
    if oracle.is_integer(dtype):
        return source.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, True)
    return source.normal(size=shape).astype(dtype)


def assert_near(ours, theirs, bounds, codes=0):
    """We are within the rules' bounds, and the peer is no further from us than they are wide."""
    bounds.check(ours, "poolir's result")
    ours = ours.astype(np.float64)
    width = np.where(np.isfinite(ours), bounds.high, 0) - np.where(np.isfinite(ours), bounds.low, 0)
    oracle.Bounds(ours - width - codes, ours + width + codes).check(theirs, "the peer's result")


def assert_agrees(pooling, x, theirs, codes=0):
    """`codes` is the slack that V7 leaves a peer that rounds integers through floats."""
    print(pooling, x.shape, x.dtype)
    # A peer may multiply by a reciprocal, so its average of an exact sum may be a bit off.
    bounds = oracle.pool(pooling, x, rounds_correctly=False)
    assert_near(api.pool(pooling, x), theirs, bounds, codes)
