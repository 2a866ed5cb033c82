"""Large problems under default plans: right values, and the same bits on any number of threads."""

from gradient_cases import gradient_case
from large_cases import enlarged, few_planes
from random_cases import extreme_case, pooling_case, unpooling_case, wider_sum_case
from random_problems import FLOATS, bordered, skipping_nans
from sweeps import Sweep

THREAD_COUNTS = (1, 2, 3, 7, 32)
SUMS = ("avg", "avg", "lp")


def problem(rng, kind, dtype):
    return rng.choice((few_planes, few_planes, bordered(few_planes)))(rng, kind, dtype)


def gaps(rng):
    generate = rng.choice((pooling_case, gradient_case))
    return generate(rng, problem=skipping_nans(problem), dtypes=FLOATS, kinds=SUMS)


def unpooling(rng):
    """Without `tensor` indices, by which one plane may write to another."""
    while True:
        case = unpooling_case(rng, problem=few_planes)
        if case.pooling.index_encoding != "tensor":
            return case


def large(name, generate, quick, full):
    def case(rng):
        return enlarged(rng, generate(rng))

    return Sweep(f"large-{name}", case, quick, full, thread_counts=THREAD_COUNTS)


SWEEPS = [
    large("forward", lambda rng: pooling_case(rng, problem), 4, 180),
    large("grad", lambda rng: gradient_case(rng, problem=problem), 3, 130),
    large("gaps", gaps, 1, 40),
    large("extremes", lambda rng: extreme_case(rng, problem), 1, 20),
    large("sums", lambda rng: wider_sum_case(rng, problem), 1, 15),
    large("unpool", unpooling, 1, 15),
]


def test_agrees_with_the_oracle(sweeper, sweep, number):
    sweeper.check(sweep, number)
