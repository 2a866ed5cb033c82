"""What a program does to keep a sum in range survives the import, in every dialect."""

import numpy as np
import poolir
import pytest
from rewritten import optimized

HUGE = float(np.finfo(np.float32).max)


def linalg_sum(kind):
    return f"""%zero = arith.constant dense<0.0> : !s
      %k = tensor.empty() : tensor<4x4x{kind}>
      %s = linalg.pooling_nhwc_sum ins(%a, %k : !a, tensor<4x4x{kind}>) outs(%zero : !s) -> !s"""


def tosa_sum(kind):
    rows = f"tensor<1x1x4x8x{kind}>"
    return f"""%rows = tosa.reduce_sum %a {{axis = 1 : i32}} : (!a) -> {rows}
      %s = tosa.reduce_sum %rows {{axis = 2 : i32}} : ({rows}) -> !s"""


def stablehlo_sum(kind):
    one = f"tensor<{kind}>"
    return f"""%zero = arith.constant dense<0.0> : {one}
      %s = "stablehlo.reduce_window"(%a, %zero) <{{window_dimensions = array<i64: 1, 4, 4, 1>}}> ({{
      ^bb0(%l: {one}, %r: {one}):
        %sum = "stablehlo.add"(%l, %r) : ({one}, {one}) -> {one}
        "stablehlo.return"(%sum) : ({one}) -> ()
      }}) : (!a, {one}) -> !s"""


def scaled(result, source, factor, kind):
    return f"""%f{result} = arith.constant dense<{factor}> : {kind}
      %{result} = arith.mulf %{source}, %f{result} : {kind}"""


WIDE_MEAN = (
    "%a = arith.extf %x : !x to !a",
    scaled("m", "s", 0.0625, "!s") + "\n%y = arith.truncf %m : !s to !y",
)
WIDE_NORM = (
    "%w = arith.extf %x : !x to !a\n%a = arith.mulf %w, %w : !a",
    "%m = math.sqrt %s : !s\n%y = arith.truncf %m : !s to !y",
)
SCALED_TAPS = scaled("a", "x", 0.0625, "!a"), scaled("y", "s", 1.0, "!s")
SCALED_ROOT = (
    "%a = arith.mulf %x, %x : !a",
    "%m = math.sqrt %s : !s\n" + scaled("y", "m", 2.0**-15, "!s"),
)
GUARDS = {
    "mean in f64": ("f64", *WIDE_MEAN, HUGE, HUGE),
    "large norm in f64": ("f64", *WIDE_NORM, 2.0**100, 2.0**102),
    "small norm in f64": ("f64", *WIDE_NORM, 2.0**-100, 2.0**-98),
    "scaled taps": ("f32", *SCALED_TAPS, 2.0**127, 2.0**127),
    "scaled root": ("f32", *SCALED_ROOT, 2.0**-63, 2.0**-76),
}


def program(spell, kind, before, after, outer="f32"):
    return f"""!x = tensor<1x4x4x8x{outer}>\n!y = tensor<1x1x1x8x{outer}>
    !a = tensor<1x4x4x8x{kind}>\n!s = tensor<1x1x1x8x{kind}>
    func.func @f(%x: !x) -> !y {{
      {before}
      {spell(kind)}
      {after}
      return %y : !y
    }}"""


def imported(text):
    return optimized(text, "--allow-unregistered-dialect", "--pool-import-network")


@pytest.mark.parametrize("guard", GUARDS.values(), ids=GUARDS)
@pytest.mark.parametrize("spell", [linalg_sum, tosa_sum, stablehlo_sum])
def test_a_guard_is_kept(spell, guard):
    *parts, tap, expected = guard
    text = program(spell, *parts)
    assert "pool2d" in imported(text)
    found = poolir.compile(text)["f"](np.full((1, 4, 4, 8), tap, np.float32))
    np.testing.assert_array_equal(found, np.float32(expected))


def test_a_widening_that_the_pool_op_does_itself_is_absorbed():
    assert "arith.extf" not in imported(program(linalg_sum, "f32", *WIDE_MEAN, outer="f16"))


def test_a_narrowing_toward_zero_stays_finite():
    after = "%y = arith.truncf %s toward_zero : !s to !y"
    text = program(linalg_sum, "f32", WIDE_MEAN[0], after, outer="f16")
    found = poolir.compile(text)["f"](np.full((1, 4, 4, 8), 60000, np.float16))
    np.testing.assert_array_equal(found, np.finfo(np.float16).max)


@pytest.mark.parametrize("pads", [(0, 0), (1, 1), (2, 0), (0, 3)])
def test_scaled_taps_at_stride_1_are_a_gradient(pads):
    x = np.ldexp(np.random.default_rng(0).integers(4, 8, (1, 7, 8)), 125).astype(np.float32)
    padded = np.pad(x / 4, [(0, 0), pads, (0, 0)])
    expected = np.lib.stride_tricks.sliding_window_view(padded, 4, 1).sum(-1)
    text = f"""!x = tensor<1x7x8xf32>
    !p = tensor<1x{padded.shape[1]}x8xf32>\n!y = tensor<1x{expected.shape[1]}x8xf32>
    func.func @f(%x: !x) -> !y {{
      {scaled("a", "x", 0.25, "!x")}
      %none = arith.constant 0.0 : f32
      %p = tensor.pad %a low[0, {pads[0]}, 0] high[0, {pads[1]}, 0] {{
      ^bb0(%n: index, %w: index, %c: index):
        tensor.yield %none : f32
      }} : !x to !p
      %zero = arith.constant dense<0.0> : !y
      %k = tensor.empty() : tensor<4xf32>
      %y = linalg.pooling_nwc_sum ins(%p, %k : !p, tensor<4xf32>) outs(%zero : !y) -> !y
      return %y : !y
    }}"""
    assert "pool2d_grad avg" in imported(text) and "arith.mulf" not in imported(text)
    np.testing.assert_array_equal(poolir.compile(text)["f"](x), expected)
