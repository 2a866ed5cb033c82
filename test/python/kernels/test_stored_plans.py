"""Plans that release 0.1 wrote still compile, from text and from bytecode, and give right results.

Inputs/plans-v1.mlir and its bytecode are frozen: that release's `--pool-schedule` wrote them for
x86-64-v3. Each function takes its inputs in the order below, and then its destination.
"""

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


@pytest.fixture(scope="module", params=["mlir", "mlirbc"])
def functions(request):
    text = run(BIN / "pool-opt", INPUTS / f"plans-v1.{request.param}", "--mlir-print-local-scope")
    assert "phases = 4" in text and "part_taps = " in text
    return poolir.compile(text)


@pytest.mark.parametrize("name", PROBLEMS)
def test_gives_right_results(functions, name):
    pooling, shape, saved = PROBLEMS[name]
    source = np.random.default_rng(0)
    x, y = (source.normal(size=s).astype(np.float32) for s in (shape, output_shape(pooling, shape)))
    if saved is None:
        functions[name](x, y)
        oracle.pool(pooling, x).check(y)
    else:
        dx = np.full_like(x, np.nan)
        functions[name](y, *[x] * len(saved), dx)
        oracle.gradient(pooling, y, x).check(dx)


def test_gets_the_unrolling_that_its_release_decided_while_emitting():
    text = """func.func @f(%x: memref<1x1x9x20xf32>, %y: memref<1x1x7x18xf32>) {{
      pool.pool2d max channels_first kernel = [3, 3] strides = [1, 1]
        plan = #pool.plan<strategy = buffered, lanes = width, width = 8, rows = 2,
                          column_tile = 99{fields}>
        ins(%x : memref<1x1x9x20xf32>) outs(%y : memref<1x1x7x18xf32>)
      return
    }}"""
    stored, unrolled, rolled = (
        run(BIN / "pool-opt", "--convert-pool-to-affine", stdin=text.format(fields=fields))
        for fields in ("", ", unrolled_steps = 5, joint_rows = true", ", unrolled_steps = 1")
    )
    assert stored == unrolled != rolled
