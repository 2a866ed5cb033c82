"""A plan changes speed and nothing else: random plans against the oracle."""

import ml_dtypes
import numpy as np
import oracle
import poolir
import pytest
from commands import BIN, run
from fused_cases import fused_case
from geometry import LAYOUTS, Pooling, shape_of
from gradient_cases import gradient_case
from operands import Presentation
from plans import plans_reached, scheduled, with_field, with_random_plan
from programs import SanitizedProgram
from random_cases import forward_case, pooling_case
from random_problems import (
    FLOATS,
    INTEGERS,
    KINDS,
    deep_pooling,
    narrow_pooling,
    random_data,
    wide_pooling,
    with_indices,
)
from sweeps import NEON, SVE, Sweep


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


def wide_case(rng):
    return rng.choice((pooling_case, pooling_case, gradient_case))(rng, problem=wide_pooling)


def narrow_case(rng):
    return rng.choice((pooling_case, gradient_case))(rng, problem=narrow_pooling)


def deep_case(rng):
    cases = (pooling_case, gradient_case, gradient_case, fused_case)
    return rng.choice(cases)(rng, problem=deep_pooling)


def any_direction_case(rng):
    return rng.choice((pooling_case, gradient_case, fused_case))(rng)


def scanned(target="host"):
    return with_random_plan(wide_case, target, ["row_tile", "column_tile"], ["scan"])


def short_case(rng):
    """Static rows of a few vectors, with any window."""
    kind, dtype = rng.choice(KINDS), rng.choice(FLOATS * 2 + INTEGERS)
    layout, index_type = rng.choice(("channels_first", "channels_first", "channels_last")), None
    channels = rng.choice((1, 2, 3, 4))
    sizes = [rng.randint(1, 9) for _ in range(rng.choice((1, 1, 2)))] + [rng.randint(2, 40)]
    if rng.random() < 0.2:
        pooling = Pooling(kind, layout, output_size=tuple(rng.randint(1, n + 3) for n in sizes))
    else:
        kernel = tuple(rng.randint(1, min(size, 15)) for size in sizes)
        dilations = tuple(rng.choice((1, 1, 1, 2, 3)) for _ in sizes)
        strides = tuple(rng.choice((1, 1, 2, 3, 5)) for _ in sizes)
        halves = [((taps - 1) * gap + 1) // 2 for taps, gap in zip(kernel, dilations, strict=True)]
        padding = tuple((half, half) for half in halves)
        pooling = Pooling(
            kind, layout, kernel=kernel, strides=strides, dilations=dilations, padding=padding
        )
    if kind in ("max", "min") and rng.random() < 0.4:
        pooling, index_type = with_indices(rng, pooling)
    x = random_data(rng, shape_of(layout, rng.randint(1, 2), channels, sizes, 4), dtype)
    return forward_case(rng, pooling, x, Presentation(), index_type)


def in_registers(target="host"):
    return with_random_plan(short_case, target, ["run", "rows"], ["registers"])


def on_arm(name, generate, quick):
    """The sweeps of a family of cases, which is made for a target, on NEON and SVE."""
    return [
        Sweep(f"{name}-{suffix}", generate(target), quick, 120, target, qemu_cpus=cpus)
        for suffix, target, cpus in [
            ("neon", "aarch64", NEON),
            ("sve", "aarch64-sve", SVE),
        ]
    ]


GLOBAL = with_random_plan(global_case, always=["part_taps"], strategies=["auto"])
WIDE = Sweep("wide", wide_case, 20, 1000)
NARROW = Sweep("narrow", narrow_case, 24, 1000)
SHORT = Sweep("plans-registers", in_registers(), 16, 1000)
SWEEPS = [
    Sweep("plans", with_random_plan(pooling_case), 16, 400, thread_counts=(1, 2)),
    Sweep("plans-dense", with_random_plan(dense_case), 12, 300),
    Sweep("plans-dense-asan", with_random_plan(dense_case), 8, 120, program=SanitizedProgram),
    *on_arm("plans-dense", lambda target: with_random_plan(dense_case, target), 4),
    Sweep("plans-global", GLOBAL, 8, 200, thread_counts=(1, 2)),
    Sweep("plans-grad", with_random_plan(gradient_case), 16, 500, thread_counts=(1, 2)),
    Sweep("plans-fused", with_random_plan(fused_case), 8, 300),
    Sweep("plans-width", with_random_plan(any_direction_case, always=["width", "masked"]), 24, 900),
    Sweep("deep", deep_case, 8, 300),
    Sweep("plans-deep", with_random_plan(deep_case, always=["channel_tile"]), 12, 400),
    WIDE,
    Sweep("plans-scan", scanned(), 12, 500, thread_counts=(1, 2)),
    Sweep("plans-scan-asan", scanned(), 8, 200, program=SanitizedProgram),
    *on_arm("plans-scan", scanned, 4),
    SHORT,
    Sweep("plans-registers-asan", in_registers(), 4, 120, program=SanitizedProgram),
    Sweep("registers-512-bit", short_case, 8, 500, options="strategy=registers vector-bits=512"),
    *on_arm("plans-registers", in_registers, 4),
    NARROW,
    Sweep(
        "plans-narrow-asan",
        with_random_plan(narrow_case, always=["planes"]),
        6,
        200,
        program=SanitizedProgram,
    ),
    *on_arm("narrow", lambda target: narrow_case, 5),
]


def test_wide_windows_are_scanned_and_narrow_planes_transposed(pytestconfig):
    wide, narrow = (plans_reached(pytestconfig, sweep) for sweep in (WIDE, NARROW))
    assert wide["scan", "width"] and wide["scan", "channels"], dict(wide)
    assert any(lanes == "planes" for _, lanes in narrow), dict(narrow)


def test_short_rows_stay_in_registers(pytestconfig):
    reached = plans_reached(pytestconfig, SHORT)
    assert reached["registers", "width"] > reached.total() / 2, dict(reached)


LAYER = """func.func @f(%x: memref<{x}xf32>, %y: memref<{y}xf32>) {{
  pool.{op} ins(%x : memref<{x}xf32>) outs(%y : memref<{y}xf32>)
  return
}}"""
SAME = "strides = [1, 1] auto_pad = same_upper"
FLAG = ("false", "true")


@pytest.mark.parametrize(
    "strategy, op, x, y, changes",
    [
        ("buffered", f"pool2d max channels_first kernel = [5, 5] {SAME}", "1x2x30x90", "1x2x30x90",
         {"rows": (2, 3), "phases": (1, 2), "joint_rows": FLAG, "unrolled_steps": (1, 12),
          "column_tile": (9, 90), "optimistic": FLAG, "prefetch": (0, 64), "streaming": FLAG,
          "width": (4, 8)}),
        ("registers", f"pool2d max channels_first kernel = [5, 5] {SAME}", "1x2x30x8", "1x2x30x8",
         {"rows": (1, 2), "run": (1, 2), "optimistic": FLAG, "prefetch": (0, 64)}),
        ("window", "adaptive_pool2d avg channels_last", "1x20x20x70", "1x1x1x70",
         {"taps": (1, 2), "part_taps": (0, 100), "channel_tile": (32, 64)}),
        ("scan", f"pool2d max channels_last kernel = [41, 41] {SAME}", "1x90x90x40", "1x90x90x40",
         {"row_tile": (10, 90), "column_tile": (10, 90), "channel_tile": (8, 16),
          "task_bytes": (0, 1), "line": ("last", "first")}),
        ("scan", "pool2d_grad avg channels_first kernel = [60, 41] strides = [1, 20]", "1x1x141x9",
         "1x1x200x201", {"line": ("last", "sparse")}),
        # This gradient runs as a forward op, whose plan is the one that is printed.
        ("buffered", f"pool2d_grad avg channels_last kernel = [3, 3] {SAME} divisor = kernel",
         "1x30x30x32", "1x30x30x32",
         {"rows": (1, 2), "columns": (1, 2), "column_tile": (9, 30)}),
    ],
)  # fmt: skip
def test_each_field_of_a_printed_plan_changes_the_code(strategy, op, x, y, changes):
    text = scheduled(LAYER.format(op=op, x=x, y=y), f"target=x86-64-v3 strategy={strategy}")
    for name, values in changes.items():
        plans = [with_field(text, 0, name, value) for value in values]
        codes = {run(BIN / "pool-opt", "--convert-pool-to-affine", stdin=each) for each in plans}
        assert len(codes) == 2, name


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


@pytest.mark.parametrize("channels", [1, 3, 19])
@pytest.mark.parametrize("kernel", [(3, 45), (2, 37)])
def test_V3_a_lone_nan_wins_its_long_windows_from_any_lane(kernel, channels):
    clean = np.random.default_rng(0).random((1, 3, 45, channels), np.float32)
    for position in range(0, clean.size, max(channels - 1, 1)):
        x = clean.copy()
        x.flat[position] = np.nan
        _, taps = poolir.pool2d(
            x,
            "max",
            kernel,
            1,
            layout="channels_last",
            return_indices=True,
            index_encoding="window",
        )
        windows = np.lib.stride_tricks.sliding_window_view(x, kernel, (1, 2))
        np.testing.assert_array_equal(taps, windows.reshape(*taps.shape, -1).argmax(-1))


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


@pytest.mark.parametrize("channels", [1024, 1536, 1100])
def test_B2_a_scatter_in_scratch_space_zeroes_each_tile_of_channels(channels):
    pooling = Pooling("max", "channels_last", kernel=(9, 9), strides=(1, 1))
    source = np.random.default_rng(0)
    x = source.normal(size=(1, 12, 12, channels)).astype(np.float16)
    dy = source.normal(size=(1, 4, 4, channels)).astype(np.float16)
    image, pooled = (f"memref<{'x'.join(map(str, each.shape))}xf16>" for each in (x, dy))
    text = f"""func.func @f(%dy: {pooled}, %x: {image}, %dx: {image}) {{
      pool.pool2d_grad max channels_last kernel = [9, 9] strides = [1, 1]
        ins(%dy : {pooled}) input(%x : {image}) outs(%dx : {image})
      return
    }}"""
    dx = np.full_like(x, np.nan)
    poolir.compile(text, options="strategy=scatter vector-bits=256")["f"](dy, x, dx)
    oracle.gradient(pooling, dy, x).check(dx)


@pytest.mark.parametrize("layout, channels", [("channels_last", 16), ("channels_first", 1)])
def test_I1_padding_never_wins_a_tie_with_minus_infinity(layout, channels):
    pooling = Pooling("max", layout, kernel=(1, 9), strides=(1, 1), padding=((0, 0), (8, 4)))
    x = np.full(shape_of(layout, 1, channels, (3, 21), 1), -np.inf, np.float32)
    image = f"memref<{'x'.join(map(str, x.shape))}xf32>"
    expected = oracle.indices(pooling, x)
    sizes = "x".join(map(str, expected.shape))
    pooled, numbers = f"memref<{sizes}xf32>", f"memref<{sizes}xi32>"
    text = f"""func.func @f(%x: {image}, %y: {pooled}, %i: {numbers}) {{
      pool.pool2d max {layout} kernel = [1, 9] strides = [1, 1] pad_begin = [0, 8] pad_end = [0, 4]
        ins(%x : {image}) outs(%y, %i : {pooled}, {numbers})
      return
    }}"""
    y, found = np.zeros(expected.shape, np.float32), np.zeros(expected.shape, np.int32)
    poolir.compile(text, options="strategy=buffered")["f"](x, y, found)
    np.testing.assert_array_equal(found, expected)
