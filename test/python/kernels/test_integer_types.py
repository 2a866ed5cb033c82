"""Maxima of i1 and i64 (V5), and sums into a wider type (V9), against the oracle."""

from families import sweeps_of
from plans import STRATEGIES
from random_cases import extreme_case, unpooling_case, wider_sum_case
from random_problems import EXTREMES, bordered, narrow_pooling, random_pooling, wide_pooling
from sweeps import Sweep

FORWARD = [each for each in STRATEGIES if each != "scatter"]


def problem(rng, kind, dtype):
    plain = rng.choice((random_pooling, wide_pooling, narrow_pooling))
    return rng.choice((plain, plain, bordered(plain)))(rng, kind, dtype)


SWEEPS = [
    *sweeps_of("extremes", lambda rng: extreme_case(rng, problem), 3, FORWARD),
    *sweeps_of("sums", lambda rng: wider_sum_case(rng, problem), 2, FORWARD),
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
