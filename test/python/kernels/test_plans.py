"""A plan changes speed and nothing else: random plans against the oracle."""

import re
import subprocess

import ml_dtypes
import numpy as np
import oracle
import poolir
import pytest
from commands import BIN, run
from geometry import LAYOUTS, Pooling, shape_of
from gradient_cases import gradient_case
from operands import Presentation
from random_cases import forward_case, pooling_case
from random_problems import FLOATS, INTEGERS, KINDS, random_data, with_indices
from rewritten import rewritten
from sweeps import NEON, Sweep

PLAN = re.compile(r"(?<=#pool\.plan<)[^>]*")
STRATEGIES = ("auto", "auto", "direct", "buffered", "buffered", "window", "scatter")
CHOICES = {
    "unroll": (1, 2, 4),
    "rows": (2, 3, 4, 5, 7),
    "columns": (2, 3, 5),
    "taps": (2, 4, 4, 8),
    "row_tile": (1, 3, 10, 100),
    "column_tile": (1, 5, 24),
    "channel_tile": (8, 24),
    "task_bytes": (1,),
    "prefetch": (64,),
    "streaming": ("true",),
    "optimistic": ("true",),
}


def is_accepted(text):
    command = [BIN / "pool-opt", "--pool-bufferize", "--convert-pool-to-affine"]
    result = subprocess.run(command, input=text, text=True, capture_output=True, check=False)
    assert not result.returncode or "expected a plan that applies" in result.stderr, result.stderr
    return not result.returncode


def replan(text, target, strategy, changes):
    """`text` with a plan that has as many of `changes` as apply."""
    schedule = f"--pool-schedule=target={target} strategy={strategy}"
    text = run(BIN / "pool-opt", schedule, "--mlir-print-local-scope", stdin=text)
    for name, value in changes.items():
        plan = dict(field.split(" = ") for field in PLAN.search(text)[0].split(", "))
        changed = PLAN.sub(", ".join(f"{k} = {v}" for k, v in (plan | {name: value}).items()), text)
        text = changed if is_accepted(changed) else text
    return text


def with_random_plan(generate, target="host", always=()):
    def case(rng):
        names = [*always, *rng.sample(sorted(CHOICES), 3)]
        changes = {name: rng.choice(CHOICES[name]) for name in names}
        strategy = "auto" if always else rng.choice(STRATEGIES)
        return rewritten(generate(rng), lambda text: replan(text, target, strategy, changes))

    return case


def dense_case(rng):
    """Wide windows of stride 1, which share the most work."""
    kind, dtype = rng.choice(KINDS), rng.choice(FLOATS * 3 + INTEGERS)
    kernel = (rng.choice((1, 3, 5, 9)), rng.randint(4, 36))
    padding = tuple((rng.randrange(taps), rng.randrange(taps)) for taps in kernel)
    sizes = [taps + rng.randint(0, 24) for taps in kernel]
    layout, index_type = rng.choice(("channels_first", *LAYOUTS)), None
    pooling = Pooling(kind, layout, kernel=kernel, strides=(1, 1), padding=padding)
    if kind in ("max", "min") and rng.random() < 0.3:
        pooling, index_type = with_indices(rng, pooling)
    x = random_data(rng, shape_of(layout, 1, rng.choice((1, 2, 9)), sizes, 4), dtype)
    return forward_case(rng, pooling, x, Presentation.random(rng), index_type)


def global_case(rng):
    kind, dtype = rng.choice(KINDS), rng.choice(FLOATS * 2 + INTEGERS)
    layout, sizes = rng.choice(LAYOUTS), [rng.randint(1, 20) for _ in range(rng.choice((2, 2, 3)))]
    pooling = Pooling(kind, layout, output_size=(1,) * len(sizes))
    shape = shape_of(layout, rng.randint(1, 2), rng.choice((1, 3, 5, 24, 67)), sizes, 8)
    return forward_case(rng, pooling, random_data(rng, shape, dtype), Presentation())


GLOBAL = with_random_plan(global_case, always=["row_tile"])
SWEEPS = [
    Sweep("plans", with_random_plan(pooling_case), 16, 400, thread_counts=(1, 2)),
    Sweep("plans-dense", with_random_plan(dense_case), 12, 300),
    Sweep("plans-dense-asan", dense_case, 8, 120, sanitized=True),
    Sweep("plans-dense-neon", dense_case, 6, 120, "aarch64", qemu_cpus=NEON),
    Sweep("plans-global", GLOBAL, 8, 200, thread_counts=(1, 2)),
    Sweep("plans-grad", with_random_plan(gradient_case), 20, 500, thread_counts=(1, 2)),
]


def test_agrees_with_the_oracle(sweeper, sweep, number):
    sweeper.check(sweep, number)


@pytest.mark.parametrize("layout", ["channels_first", "channels_last"])
@pytest.mark.parametrize("values", [(np.nan,), (np.inf, -np.inf)])
def test_V3_a_lone_special_value_reaches_just_its_windows(layout, values):
    """An optimistic plan must notice a NaN wherever it lies, in a tail or a border too."""
    pooling = Pooling("max", layout, kernel=(5, 5), strides=(1, 1), padding=((2, 2), (2, 2)))
    clean = np.random.default_rng(0).random(shape_of(layout, 1, 9, (6, 11), 1), np.float32)
    for position in range(0, clean.size, 7):
        x = clean.copy()
        x.flat[position : position + len(values)] = values
        oracle.pool(pooling, x).check(poolir.pool2d(x, "max", 5, 1, 2, layout=layout), "y")


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16])
@pytest.mark.parametrize("nan", ["propagate", "ignore"])
@pytest.mark.parametrize("kind", ["max", "min"])
def test_V3_every_16_bit_value_orders_rightly(kind, nan, dtype):
    bits = np.arange(1 << 16, dtype=np.uint16)
    rivals = [np.roll(bits, 1), np.random.default_rng(0).permutation(bits)]
    x = np.array([[[bits, rival]] for rival in rivals]).view(dtype)
    pooling = Pooling(kind, "channels_last", kernel=(1, 2), strides=(1, 2), nan=nan)
    y = poolir.pool2d(x, kind, (1, 2), nan=nan, layout="channels_last")
    with np.errstate(invalid="ignore"):
        oracle.pool(pooling, x).check(y, "y")


@pytest.mark.parametrize("strategy", ["direct", "buffered", "window"])
def test_B1_a_window_as_wide_as_the_row_feeds_all_of_it(strategy):
    text = """func.func @f(%dy: memref<1x1x2x1xf32>, %dx: memref<1x1x2x16xf32>) {
      pool.pool2d_grad avg channels_first kernel = [1, 16] strides = [1, 1]
        ins(%dy : memref<1x1x2x1xf32>) outs(%dx : memref<1x1x2x16xf32>)
      return
    }"""
    dx = np.full((1, 1, 2, 16), np.nan, np.float32)
    poolir.compile(text, options=f"strategy={strategy}")["f"](np.float32([[[[16], [32]]]]), dx)
    assert dx.tolist() == [[[[1] * 16, [2] * 16]]]
