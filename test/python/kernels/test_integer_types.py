"""Maxima of i1 and i64 (V5), and sums into a wider type (V9), against the oracle."""

import dataclasses

import numpy as np
from families import sweeps_of
from operands import Presentation
from plans import STRATEGIES
from random_cases import forward_case, pooling_case, unpooling_case
from random_problems import (
    bordered,
    maybe,
    narrow_pooling,
    random_codes,
    random_data,
    random_pooling,
    wide_pooling,
)
from sweeps import Sweep

EXTREMES = (np.bool_, np.int64, np.uint64)
SIGNED = (np.int8, np.int16, np.int32, np.int64)
UNSIGNED = (np.bool_, np.uint8, np.uint16, np.uint32, np.uint64)
FORWARD = [each for each in STRATEGIES if each != "scatter"]


def problem(rng, kind, dtype):
    plain = rng.choice((random_pooling, wide_pooling, narrow_pooling))
    return rng.choice((plain, plain, bordered(plain)))(rng, kind, dtype)


def extreme_case(rng):
    return pooling_case(rng, problem, EXTREMES, ("max", "min"))


def sum_case(rng):
    types = rng.choice((SIGNED, UNSIGNED))
    dtype, wider = (types[number] for number in sorted(rng.sample(range(len(types)), 2)))
    pooling, shape = problem(rng, "avg", dtype)
    pooling = dataclasses.replace(
        pooling,
        divisor=1,
        scale=None,
        output_zero_point=None,
        empty_value=maybe(rng, random_codes(rng, wider)),
    )
    x = random_data(rng, shape, dtype)
    return forward_case(rng, pooling, x, Presentation.random(rng), result_type=wider)


SWEEPS = [
    *sweeps_of("extremes", extreme_case, 3, FORWARD),
    *sweeps_of("sums", sum_case, 2, FORWARD),
    Sweep("extremes-unpool", lambda rng: unpooling_case(rng, EXTREMES), 4, 60),
    Sweep(
        "extremes-unpool-scalar",
        lambda rng: unpooling_case(rng, EXTREMES),
        2,
        30,
        options="strategy=scalar",
    ),
]


def test_agrees_with_the_oracle(sweeper, sweep, number):
    sweeper.check(sweep, number)
