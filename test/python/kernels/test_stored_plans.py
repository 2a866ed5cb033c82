"""Plans that earlier releases wrote still compile, from text and bytecode, and give right results.

The files in Inputs are frozen. `--pool-schedule` of commit 1aa2db3 wrote plans-1aa2db3 for
x86-64-v3, and that of commit 433b139 wrote plans-433b139 for x86-64-v4. Each function takes its
inputs in the order below, and then its destination.
"""

import functools
import re
import subprocess
from pathlib import Path

import numpy as np
import oracle
import poolir
import pytest
from commands import BIN, run
from geometry import Pooling, output_shape

INPUTS = Path(__file__).with_name("Inputs")
SAME = {"strides": (1, 1), "padding": "same_upper"}
FIRST, LAST = (1, 3, 20, 40), (1, 20, 20, 24)
# The pooling, its input's shape, and for a gradient what it reads besides the output gradient.
PROBLEMS = {
    "direct": (Pooling("max", "channels_last", (3, 3), (2, 2)), LAST, None),
    "phases": (Pooling("max", "channels_first", (9, 9), **SAME), FIRST, None),
    "steps": (Pooling("avg", "channels_last", output_size=(1, 1)), LAST, None),
    "parts": (Pooling("avg", "channels_last", output_size=(1, 1)), (1, 90, 90, 24), None),
    "depth": (Pooling("avg", "channels_first", (3, 3, 3), (1, 1, 1)), (1, 2, 5, 6, 20), None),
    "mirrored": (Pooling("avg", "channels_first", (5, 5), divisor="kernel", **SAME), FIRST, ()),
    "search": (Pooling("max", "channels_last", (3, 3), (2, 2)), LAST, ("x",)),
    "scatter": (Pooling("max", "channels_first", (9, 9), **SAME), FIRST, ("x",)),
    "lp": (Pooling("lp", "channels_last", (3, 3), (2, 2), p=3.0), LAST, ("x",)),
}
LATER_PROBLEMS = {
    "scan": (Pooling("avg", "channels_last", (41, 41), **SAME), (1, 50, 50, 20), None),
    "sparse": (Pooling("max", "channels_first", (60, 41), (1, 20)), (1, 1, 90, 101), None),
    "planes": (Pooling("max", "channels_first", (5, 5), **SAME), (1, 40, 4, 4), None),
    "versions": (Pooling("max", "channels_first", (3, 3), (2, 2)), (2, 20, 9, 9), None),
}
RELEASES = {"1aa2db3": PROBLEMS, "433b139": PROBLEMS | LATER_PROBLEMS}


@functools.cache
def functions(release, suffix):
    path = INPUTS / f"plans-{release}.{suffix}"
    return poolir.compile(run(BIN / "pool-opt", path, "--mlir-print-local-scope"))


@pytest.mark.parametrize("suffix", ["mlir", "mlirbc"])
@pytest.mark.parametrize("release, name", [(key, n) for key in RELEASES for n in RELEASES[key]])
def test_gives_right_results(release, name, suffix):
    pooling, shape, saved = RELEASES[release][name]
    source = np.random.default_rng(0)
    x, y = (source.normal(size=s).astype(np.float32) for s in (shape, output_shape(pooling, shape)))
    function = functions(release, suffix)[name]
    if saved is None:
        function(x, y)
        oracle.pool(pooling, x).check(y)
    else:
        dx = np.full_like(x, np.nan)
        function(y, *[x] * len(saved), dx)
        oracle.gradient(pooling, y, x).check(dx)


@pytest.mark.parametrize("suffix", ["mlir", "mlirbc"])
def test_is_planned_anew_with_its_strategy(suffix):
    stored = (INPUTS / "plans-433b139.mlir").read_text()
    command = [BIN / "pool-opt", INPUTS / f"plans-433b139.{suffix}", "--mlir-print-local-scope"]
    done = subprocess.run(
        [*command, "--pool-schedule=target=x86-64-v4"], capture_output=True, text=True, check=True
    )

    def strategies(text):
        """Of each function, since an op of dynamic size may get two versions."""
        return [set(re.findall(r"plan<strategy = (\w+)", f)) for f in text.split("func.func")]

    assert strategies(done.stdout) == strategies(stored)
    assert done.stdout.count("version = ") == done.stdout.count("#pool.plan")
    assert done.stderr.count("remark: planning this op anew") == stored.count("#pool.plan")
