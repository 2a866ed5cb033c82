"""Random forward problems against the oracle, on every target and under every forced schedule."""

import pytest
from plans import plans_reached
from programs import SanitizedProgram
from random_cases import (
    any_forward_case,
    byte_average_case,
    half_case,
    pooling_case,
    static_f32_case,
    uneven_adaptive_case,
)
from sweeps import FP16, NEON, SVE, Sweep

LANES = {
    "window": ("channels", "taps"),
    "direct": ("channels", "width"),
    "buffered": ("channels", "width"),
    "scan": ("channels", "width"),
    "registers": ("width",),
}
FORCED = {
    strategy: Sweep(strategy, pooling_case, quick, 300, options=f"strategy={strategy}")
    for strategy, quick in [("scalar", 12), *((strategy, 24) for strategy in LANES)]
}
UNFORCED = Sweep("host", any_forward_case, 120, 5000)
SPLIT = {"options": "task-bytes=1", "thread_counts": (1, 2)}
SMALL_BUFFERS = "strategy=buffered scratch-bytes=256"
SANITIZED_BUFFERS = {"options": SMALL_BUFFERS, "program": SanitizedProgram}
SWEEPS = [
    Sweep("static-f32", static_f32_case, 40, 1000),
    Sweep("static-f32-split", static_f32_case, 10, 200, **SPLIT),
    UNFORCED,
    *FORCED.values(),
    Sweep("small-tiles", pooling_case, 20, 300, options="scratch-bytes=256"),
    Sweep("small-buffers", pooling_case, 12, 300, options=SMALL_BUFFERS),
    # Guard pages do not see the scratch space that a kernel allocates for itself.
    Sweep("asan", any_forward_case, 10, 300, program=SanitizedProgram),
    Sweep("asan-buffers", pooling_case, 10, 300, **SANITIZED_BUFFERS),
    Sweep(
        "asan-adaptive",
        uneven_adaptive_case,
        30,
        300,
        options=SMALL_BUFFERS,
        program=SanitizedProgram,
    ),
    Sweep("split", any_forward_case, 30, 500, **SPLIT),
    Sweep("sse2", any_forward_case, 20, 300, "x86-64"),
    Sweep("sse4", any_forward_case, 12, 300, "x86-64-v2"),
    Sweep("256-bit", any_forward_case, 20, 1000, options="vector-bits=256"),
    Sweep("512-bit", any_forward_case, 20, 300, options="vector-bits=512"),
    Sweep("neon", any_forward_case, 20, 300, "aarch64", qemu_cpus=NEON),
    Sweep("fp16", half_case, 12, 300, "aarch64-fp16", qemu_cpus=FP16),
    Sweep("bf16", half_case, 8, 150, "aarch64", "features=+bf16", qemu_cpus=("max",)),
    Sweep("sve-halves", half_case, 6, 150, "aarch64-sve", qemu_cpus=SVE),
    Sweep("sve", any_forward_case, 20, 300, "aarch64-sve", qemu_cpus=SVE),
    Sweep("sve-bytes", byte_average_case, 6, 60, "aarch64-sve", qemu_cpus=SVE),
]


def test_agrees_with_the_oracle(sweeper, sweep, number):
    sweeper.check(sweep, number)


@pytest.mark.parametrize("strategy", LANES)
def test_sweeps_reach_every_lane_axis_of(pytestconfig, strategy):
    reached = plans_reached(pytestconfig, UNFORCED) + plans_reached(pytestconfig, FORCED[strategy])
    missed = [lanes for lanes in LANES[strategy] if not reached[strategy, lanes]]
    assert not missed, f"reached only {dict(reached)}"


def test_scalar_sweep_reaches_only_the_scalar_strategy(pytestconfig):
    reached = plans_reached(pytestconfig, FORCED["scalar"])
    assert {strategy for strategy, _ in reached} == {"scalar"}
