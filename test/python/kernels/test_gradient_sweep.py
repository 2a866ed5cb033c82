"""Random gradient problems against the oracle and against finite differences."""

import dataclasses
import math

import api
import numpy as np
import pytest
from geometry import output_shape
from gradient_cases import gradient_case
from operands import Presentation
from plans import GRADIENT_STRATEGIES, plans_reached
from programs import SanitizedProgram
from random_problems import (
    KINDS,
    numpy_generator,
    random_pooling,
)
from sweeps import NEON, SVE, Sweep


def runtime_case(rng):
    """What libpoolrt serves: dense f32."""

    def dense(rng):
        return dataclasses.replace(Presentation.random(rng), strided=0)

    return gradient_case(rng, [np.float32], dense)


RUNTIME = "runtime-gradients=on task-bytes=1"
FORCED = {
    strategy: Sweep(f"grad-{strategy}", gradient_case, 14, 200, options=f"strategy={strategy}")
    for strategy in GRADIENT_STRATEGIES
}
SWEEPS = [
    Sweep("grad-host", gradient_case, 50, 2000),
    Sweep("grad-split", gradient_case, 16, 300, options="task-bytes=1", thread_counts=(1, 2)),
    Sweep("grad-small-tiles", gradient_case, 10, 300, options="scratch-bytes=256"),
    Sweep("grad-scalar", gradient_case, 6, 100, options="strategy=scalar"),
    *FORCED.values(),
    Sweep("grad-runtime", runtime_case, 20, 2000, options=RUNTIME, thread_counts=(1, 2)),
    Sweep("grad-asan", gradient_case, 10, 300, program=SanitizedProgram),
    Sweep("grad-sse2", gradient_case, 8, 300, "x86-64"),
    Sweep("grad-512-bit", gradient_case, 8, 300, options="vector-bits=512"),
    Sweep("grad-neon", gradient_case, 10, 300, "aarch64", qemu_cpus=NEON),
    Sweep("grad-runtime-neon", runtime_case, 10, 300, "aarch64", RUNTIME, qemu_cpus=NEON),
    Sweep("grad-sve", gradient_case, 10, 300, "aarch64-sve", qemu_cpus=SVE),
]


def test_agrees_with_the_oracle(sweeper, sweep, number):
    sweeper.check(sweep, number)


@pytest.mark.parametrize("strategy", GRADIENT_STRATEGIES)
def test_a_forced_sweep_reaches_its_strategy(pytestconfig, strategy):
    """A strategy that does not apply gives way to another, which would test nothing new."""
    reached = plans_reached(pytestconfig, FORCED[strategy], only="_grad")
    assert any(found == strategy for found, _ in reached), f"reached only {dict(reached)}"


@pytest.mark.repeat(10, 200)
def test_B1_gradient_matches_finite_differences(rng):
    pooling, shape = random_pooling(rng, rng.choice(KINDS), np.float64)
    pooling = dataclasses.replace(pooling, empty_value=0.0)
    source, step = numpy_generator(rng), 1e-5
    # Taps are further from each other and from zero than the step, so no kink is crossed.
    size = math.prod(shape)
    x = ((100 + source.permutation(size)) * source.choice((-0.01, 0.01), size)).reshape(shape)
    direction = source.uniform(-1, 1, shape)
    dy = source.normal(size=output_shape(pooling, shape))
    ahead, behind = (api.pool(pooling, x + sign * step * direction) for sign in (1, -1))
    terms = dy * (ahead - behind) / (2 * step)
    noise = 1e-15 * abs(dy * ahead).sum() / step
    slope = (api.gradient(pooling, dy, x) * direction).sum()
    assert slope == pytest.approx(terms.sum(), abs=1e-6 * abs(terms).sum() + noise)
