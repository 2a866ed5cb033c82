"""Rows that are read, picked or filled as runs, which few of the other sweeps' cases have."""

import functools

from geometry import Pooling
from gradient_cases import gradient_case
from operands import Presentation
from plans import replan
from random_cases import forward_case
from random_problems import FLOATS, INTEGERS, random_data
from rewritten import rewritten
from sweeps import NEON, Sweep

CHANNELS = (1, 3, 3, 5, 12, 19)


def long_window_case(rng):
    """Pixels that end within a vector, under a long window that moves by up to three."""
    kind, dtype = rng.choice(("max", "avg")), rng.choice(FLOATS + INTEGERS)
    kernel, strides = (2, rng.randint(9, 12)), (1, rng.randint(1, 3))
    padding = (0, 1), (rng.randint(0, 4), rng.randint(0, 4))
    pooling = Pooling(kind, "channels_last", kernel, strides, padding=padding)
    shape = 1, 2, rng.randint(12, 70), rng.choice(CHANNELS)
    return forward_case(rng, pooling, random_data(rng, shape, dtype), Presentation.random(rng))


def narrow_tile_case(rng):
    """A tile below a vector grows to one, which leaves gaps between the buffer's pixels."""
    changes = {"channel_tile": 1}
    return rewritten(long_window_case(rng), lambda text: replan(text, "strategy=buffered", changes))


def long_strides(rng, kind, _dtype):
    """Many neighbouring columns lie in the same windows."""
    shape = 1, rng.randint(2, 3), rng.randint(14, 30), rng.choice(CHANNELS)
    if rng.random() < 0.3:
        return Pooling(kind, "channels_last", output_size=(2, rng.randint(1, 3))), shape
    kernel, strides = (2, rng.randint(4, 12)), (1, rng.randint(4, 9))
    padding = (1, 0), (rng.randint(0, 3), rng.randint(0, 3))
    return Pooling(kind, "channels_last", kernel, strides, padding=padding), shape


long_stride_case = functools.partial(gradient_case, problem=long_strides)
ON_NEON = {"target": "aarch64", "qemu_cpus": NEON}
SWEEPS = [
    Sweep("long-windows", long_window_case, 24, 200, options="strategy=buffered"),
    Sweep("long-windows-neon", long_window_case, 6, 60, options="strategy=buffered", **ON_NEON),
    Sweep("narrow-tiles", narrow_tile_case, 24, 100),
    Sweep("long-strides", long_stride_case, 24, 200, options="strategy=window"),
    Sweep("long-strides-neon", long_stride_case, 6, 60, options="strategy=window", **ON_NEON),
]


def test_runs_agree_with_the_oracle(sweeper, sweep, number):
    sweeper.check(sweep, number)
