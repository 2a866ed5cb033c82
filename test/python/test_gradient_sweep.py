"""Random gradient problems against the oracle and against finite differences."""

import dataclasses
import math

import api
import numpy as np
import oracle
import pytest
from cases import pooling_head
from geometry import output_shape
from operands import Presentation
from random_cases import make_case
from random_problems import (
    FLOATS,
    KINDS,
    numpy_generator,
    random_data,
    random_pooling,
    spoil_indices,
    with_indices,
)
from sweeps import NEON, SVE_128_AND_256, Sweep


def gradient_case(rng, dtypes=FLOATS, present=Presentation.random):
    kind, dtype = rng.choice(KINDS), rng.choice(dtypes)
    pooling, shape = random_pooling(rng, kind, dtype)
    # An lp slope at an infinite tap is inf/inf, which the rules leave open.
    x = random_data(rng, shape, dtype, finite=kind == "lp")
    dy = random_data(rng, output_shape(pooling, shape), dtype, finite=kind == "lp")
    inputs, codes = {"ins": {"dy": dy}}, None
    if kind in ("max", "min") and rng.random() < 0.5:
        pooling, index_type = with_indices(rng, pooling)
        codes = oracle.indices(pooling, x).astype(index_type)
        if rng.random() < 0.4:
            codes = spoil_indices(rng, pooling, codes, shape)
        inputs["indices"] = {"i": codes}
    elif kind != "avg":
        inputs["input"] = {"x": x}
    return make_case(
        rng,
        pooling,
        pooling_head(rng, pooling, dtype, "_grad"),
        present(rng),
        inputs,
        {"dx": (shape, dtype)},
        lambda: [oracle.gradient(pooling, dy, x, codes)],
    )


def runtime_case(rng):
    """What libpoolrt serves: dense f32."""

    def dense(rng):
        return dataclasses.replace(Presentation.random(rng), strided=0)

    return gradient_case(rng, [np.float32], dense)


RUNTIME = "runtime-gradients=on task-bytes=1"
SWEEPS = [
    Sweep("grad-host", gradient_case, 50, 2000),
    Sweep("grad-split", gradient_case, 16, 300, options="task-bytes=1", thread_counts=(1, 2)),
    Sweep("grad-small-tiles", gradient_case, 10, 300, options="scratch-bytes=256"),
    Sweep("grad-scalar", gradient_case, 6, 100, options="strategy=scalar"),
    *(
        Sweep(f"grad-{strategy}", gradient_case, 8, 200, options=f"strategy={strategy}")
        for strategy in ("window", "direct", "buffered", "scatter")
    ),
    Sweep("grad-runtime", runtime_case, 20, 2000, options=RUNTIME, thread_counts=(1, 2)),
    Sweep("grad-asan", gradient_case, 10, 300, sanitized=True),
    Sweep("grad-sse2", gradient_case, 8, 300, "x86-64"),
    Sweep("grad-512-bit", gradient_case, 8, 300, options="vector-bits=512"),
    Sweep("grad-neon", gradient_case, 10, 300, "aarch64", qemu_cpus=NEON),
    Sweep("grad-runtime-neon", runtime_case, 10, 300, "aarch64", RUNTIME, qemu_cpus=NEON),
    Sweep("grad-sve", gradient_case, 10, 300, "aarch64-sve", qemu_cpus=SVE_128_AND_256),
]


def test_agrees_with_the_oracle(sweeper, sweep, number):
    sweeper.check(sweep, number)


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
