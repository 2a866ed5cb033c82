"""Plans that earlier releases wrote still compile, from text and bytecode, and give right results.

The files in Inputs are frozen. `--pool-schedule` of commit 1aa2db3 wrote plans-1aa2db3 for
x86-64-v3, and that of commit 433b139 wrote plans-433b139 for x86-64-v4. plans-0.2.0 has plans of
version 2 for several targets, some with fields changed so that every field but `scalable` occurs.
Each function takes its inputs in the order below, and then its destination.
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
from ml_dtypes import bfloat16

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
PADDED = {"kernel": (3, 3), "strides": (2, 2), "padding": ((2, 1), (1, 2))}
GAPS = Pooling("avg", "channels_last", **PADDED, nan="ignore", min_count=5)
SUM = Pooling("avg", "channels_last", **PADDED, divisor=1)
NEWEST_PROBLEMS = {
    "reflect": (Pooling("avg", "channels_first", **PADDED, pad_mode="reflect"), FIRST, None),
    "symmetric": (Pooling("lp", "channels_last", **PADDED, pad_mode="symmetric"), LAST, None),
    "edge": (Pooling("avg", "channels_last", **PADDED, pad_mode="edge"), LAST, ()),
    "wrap": (Pooling("min", "channels_first", **PADDED, pad_mode="wrap"), FIRST, ("x",)),
    "constant": (Pooling("max", **PADDED, pad_mode="constant", pad_value=0.5), FIRST, None),
    "constant_code": (Pooling("avg", **PADDED, pad_mode="constant", pad_value=-7), FIRST, None),
    "gaps": (GAPS, LAST, None),
    "gaps_grad": (GAPS, LAST, ("x",)),
    "mask": (Pooling("max", "channels_first", **PADDED), FIRST, None),
    "longs": (Pooling("min", "channels_last", **PADDED), LAST, None),
    "count": (SUM, LAST, None),
    "wide_sum": (SUM, LAST, None),
    "halves": (Pooling("max", "channels_last", **PADDED), LAST, None),
    "brain_floats": (Pooling("avg", "channels_last", **PADDED), LAST, None),
    "joint": (Pooling("max", "channels_first", (5, 5), **SAME), (1, 2, 30, 90), None),
    "line": (Pooling("max", "channels_last", (41, 41), **SAME), (1, 45, 45, 8), None),
    "streams": (Pooling("max", "channels_last", (2, 2), (2, 2)), (1, 8, 40, 32), None),
    "widened": (Pooling("max", "channels_last", **PADDED), LAST, ("x",)),
    "scalar": (Pooling("avg", "channels_first", **PADDED), FIRST, None),
}
# The input's and the result's type, where they are not f32.
TYPES = {
    "constant_code": (np.int8, np.int8),
    "mask": (np.bool_, np.bool_),
    "longs": (np.int64, np.int64),
    "count": (np.bool_, np.uint8),
    "wide_sum": (np.int32, np.int64),
    "halves": (np.float16, np.float16),
    "widened": (np.float16, np.float16),
    "brain_floats": (bfloat16, bfloat16),
}
RELEASES = {
    "1aa2db3": PROBLEMS,
    "433b139": PROBLEMS | LATER_PROBLEMS,
    "0.2.0": PROBLEMS | LATER_PROBLEMS | NEWEST_PROBLEMS,
}


compiled = functools.cache(poolir.compile)


@functools.cache
def functions(release, suffix):
    path = INPUTS / f"plans-{release}.{suffix}"
    return compiled(run(BIN / "pool-opt", path, "--mlir-print-local-scope"))


def noise(source, shape, dtype):
    if dtype == np.bool_:
        return source.random(shape) < 0.2
    if oracle.is_integer(dtype):
        return source.integers(*oracle.code_range(dtype), shape, dtype)
    return source.normal(size=shape).astype(dtype)


@pytest.mark.parametrize("suffix", ["mlir", "mlirbc"])
@pytest.mark.parametrize("release, name", [(key, n) for key in RELEASES for n in RELEASES[key]])
def test_gives_right_results(release, name, suffix):
    pooling, shape, saved = RELEASES[release][name]
    source = np.random.default_rng(0)
    dtype, result_type = TYPES.get(name, (np.float32, np.float32))
    x, y = noise(source, shape, dtype), noise(source, output_shape(pooling, shape), result_type)
    if pooling.skips_nans:
        x[source.random(shape) < 0.3] = np.nan
    function = functions(release, suffix)[name]
    if saved is None:
        function(x, y)
        oracle.pool(pooling, x, result_type=result_type).check(y)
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


@pytest.mark.parametrize("suffix", ["mlir", "mlirbc"])
def test_plans_of_version_2_are_kept_whole(suffix):
    stored = (INPUTS / "plans-0.2.0.mlir").read_text()
    flags = ["--mlir-print-local-scope", "--pool-schedule=target=x86-64"]
    assert run(BIN / "pool-opt", INPUTS / f"plans-0.2.0.{suffix}", *flags).strip() == stored.strip()
