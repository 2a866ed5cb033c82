"""The passes that docs/architecture.md calls safe on our loops leave the results right."""

import re
from pathlib import Path

from commands import BIN, run
from rewritten import any_case, rewritten
from sweeps import Sweep

PAGE = (Path(__file__).resolve().parents[3] / "docs" / "architecture.md").read_text()
SAFE = re.findall(r"`--([\w-]+)`", re.search(r"\| Safe, and tested \|(.*)", PAGE)[1])


def after_safe_passes(rng):
    case = any_case(rng)
    while case.on_tensors:
        case = any_case(rng)
    passes = ",".join(rng.sample(SAFE, len(SAFE)))
    flag = f"--pass-pipeline=builtin.module(convert-pool-to-affine,func.func({passes}))"
    return rewritten(case, lambda text: run(BIN / "pool-opt", flag, stdin=text))


SWEEPS = [Sweep("host-passes", after_safe_passes, 6, 200)]


def test_agrees_with_the_oracle(sweeper, sweep, number):
    sweeper.check(sweep, number)
