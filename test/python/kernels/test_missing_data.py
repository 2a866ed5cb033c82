"""Random sums that skip NaN against the oracle (V8)."""

import numpy as np
from families import sweeps_of
from fused_cases import fused_case
from geometry import LAYOUTS, Pooling, shape_of
from gradient_cases import gradient_case
from operands import Presentation
from plans import STRATEGIES
from random_cases import forward_case, pooling_case
from random_problems import (
    FLOATS,
    bordered,
    narrow_pooling,
    random_input,
    random_pooling,
    skipping_nans,
    wide_pooling,
)
from sweeps import Sweep

SUMS = ("avg", "avg", "lp")


def problem(rng, kind, dtype):
    plain = rng.choice((random_pooling, random_pooling, wide_pooling, narrow_pooling))
    return skipping_nans(rng.choice((plain, plain, bordered(plain))))(rng, kind, dtype)


def forward(rng):
    return pooling_case(rng, problem, FLOATS, SUMS)


def backward(rng):
    return gradient_case(rng, problem=problem, kinds=SUMS)


def in_parts(rng):
    """Global windows, which tasks share."""
    pooling = Pooling("avg", rng.choice(LAYOUTS), output_size=(1, 1), nan="ignore")
    shape = shape_of(pooling.layout, 1, rng.choice((1, 2)), (rng.randint(9, 70), 31), 4)
    return forward_case(rng, pooling, random_input(rng, pooling, shape, np.float32), Presentation())


SWEEPS = [
    *sweeps_of("gaps", forward, 4, [each for each in STRATEGIES if each != "scatter"]),
    *sweeps_of("gaps-grad", backward, 2, strategies=()),
    Sweep("gaps-fused", lambda rng: fused_case(rng, problem, SUMS), 8, 200),
    Sweep("gaps-runtime", backward, 8, 100, options="runtime-gradients=on"),
    Sweep("gaps-parts", in_parts, 3, 30, options="task-bytes=1", thread_counts=(1, 2)),
]


def test_agrees_with_the_oracle(sweeper, sweep, number):
    sweeper.check(sweep, number)
