"""TOSA programs give the same values through --convert-tosa-to-pool as through upstream."""

import numpy as np
import poolir
import pytest
from random_problems import numpy_generator, random_data
from upstream import both_routes, converted, tensor_type


def program(kind, x, kernel, strides, pads, nan="PROPAGATE", zero_points=(0, 0), dynamic=()):
    """The text of @f, and the shape of its result."""
    sizes = [
        (size + sum(pad) - taps) // stride + 1
        for size, taps, stride, pad in zip(x.shape[1:3], kernel, strides, pads, strict=True)
    ]
    shape = (x.shape[0], *sizes, x.shape[3])
    image, pooled = (tensor_type(each, x.dtype, dynamic) for each in (x.shape, shape))
    window = ", ".join(
        f"{name} = array<i64: {', '.join(map(str, np.ravel(values)))}>"
        for name, values in (("kernel", kernel), ("stride", strides), ("pad", pads))
    )
    body = f"%y = tosa.max_pool2d %x {{{window}, nan_mode = {nan}}} : ({image})"
    if kind == "avg":
        zero, accumulator = tensor_type([1], x.dtype), "f32" if x.dtype.kind == "f" else "i32"
        body = "".join(
            f'%{name} = "tosa.const"() {{values = dense<{x.dtype.type(value)}> : {zero}}}'
            f" : () -> {zero}\n"
            for name, value in zip(("from", "to"), zero_points, strict=True)
        )
        body += f"%y = tosa.avg_pool2d %x, %from, %to {{{window}, acc_type = {accumulator}}}"
        body += f" : ({image}, {zero}, {zero})"
    head = f"func.func @f(%x: {image}) -> {pooled}"
    return f"{head} {{\n{body} -> {pooled}\nreturn %y : {pooled}\n}}", shape


def random_axis(rng):
    """A size, kernel, stride and pads, as TOSA allows them."""
    while True:
        kernel, stride = rng.randint(1, 5), rng.randint(1, 3)
        pads = rng.randrange(kernel), rng.randrange(kernel)
        size = rng.randrange(8) * stride + kernel - sum(pads)
        # Upstream folds pooling of a 1x1 image away, zero points and all.
        if size > 1:
            return size, kernel, stride, pads


@pytest.mark.repeat(24, 500)
def test_random_pooling_agrees_with_upstream(rng):
    kind, dtype = rng.choice(("max", "avg")), rng.choice((np.float32, np.int8, np.int16))
    sizes, *window = zip(random_axis(rng), random_axis(rng), strict=True)
    x = random_data(rng, (2, *sizes, rng.choice((1, 5, 17))), dtype, finite=True)
    nan = rng.choice(("PROPAGATE", "IGNORE"))
    # Upstream cannot ignore NaNs beside padding; the test of the specification covers that.
    if dtype == np.float32 and (nan == "PROPAGATE" or not np.any(window[2])):
        x[numpy_generator(rng).random(x.shape) < 0.1] = np.nan
    zero_points = [rng.randint(-128, 127) if dtype == np.int8 else 0 for _ in range(2)]
    text, shape = program(kind, x, *window, nan, zero_points, rng.choice(((), (0,))))
    assert "pool.pool2d" in converted(text)
    ours, theirs = both_routes(text, shape, dtype, x)
    if (kind, dtype, nan) == ("max", np.float32, "IGNORE"):
        # For a window of only NaNs, upstream gives its start value and the specification NaN.
        theirs[theirs == np.finfo(dtype).min] = np.nan
    tolerance = 1e-5 * np.nanmax(abs(x)) if (kind, dtype) == ("avg", np.float32) else 0
    np.testing.assert_allclose(ours, theirs, rtol=0, atol=tolerance)


@pytest.mark.parametrize(("nan", "value"), [("PROPAGATE", -np.inf), ("IGNORE", np.nan)])
def test_the_specification_wins_where_upstream_pads_with_a_finite_value(nan, value):
    x = np.full((1, 2, 2, 1), value, np.float32)
    text, shape = program("max", x, (2, 2), (2, 2), ((1, 1), (1, 1)), nan)
    np.testing.assert_array_equal(poolir.compile(text)["f"](x), np.full(shape, value))


@pytest.mark.parametrize(("width", "converts"), [(127, True), (129, False)])
def test_i16_average_converts_only_while_the_reciprocal_is_exact(width, converts):
    # The means lie just short of a tie, as far from zero as they can.
    x = np.full((1, 129, width, 1), 32766, np.int16)
    x.ravel()[: x.size // 2] += 1
    text, shape = program("avg", x, x.shape[1:3], (1, 1), ((0, 0), (0, 0)))
    assert ("pool.pool2d" in converted(text)) == converts
    np.testing.assert_array_equal(*both_routes(text, shape, x.dtype, x))


@pytest.mark.parametrize("kind", ["max", "avg"])
def test_unsigned_types_are_read_without_a_sign(kind):
    x = np.random.default_rng(0).integers(0, 256, (1, 6, 6, 3), np.uint8)
    text, _ = program(kind, x, (3, 3), (3, 3), ((0, 0), (0, 0)), zero_points=(200, 190))
    taps = x.reshape(1, 2, 3, 2, 3, 3)
    expected = taps.max((2, 4)) if kind == "max" else np.rint(taps.mean((2, 4))) - 10
    y = poolir.compile(text.replace("xi8", "xui8"))["f"](x)
    np.testing.assert_array_equal(y.view(np.uint8), expected)


def rescale(name, source, types, multiplier, shift, zero_points, mode):
    values = (multiplier, shift, *zero_points)
    scalars = [f"tensor<1x{element}>" for element in ("i32", "i8", *types[2:])]
    lines = [
        f'%{name}{n} = "tosa.const"() {{values = dense<{values[n]}> : {scalar}}} : () -> {scalar}'
        for n, scalar in enumerate(scalars)
    ]
    return f"""{" ".join(lines)}
      %{name} = tosa.rescale %{source}, {", ".join(f"%{name}{n}" for n in range(4))}
        {{input_unsigned = false, output_unsigned = false, per_channel = false, scale32 = true,
          rounding_mode = {mode}}} : ({types[0]}, {", ".join(scalars)}) -> {types[1]}"""


@pytest.mark.repeat(6, 300)
def test_a_quantized_mean_rounds_as_upstream_does_for_every_sum(rng):
    height, width = rng.randint(2, 5), rng.randint(2, 5)
    taps, mode = height * width, rng.choice(("DOUBLE_ROUND", "DOUBLE_ROUND", "SINGLE_ROUND"))
    sums = np.arange(255 * taps + 1)
    x = ((sums + np.arange(taps)[:, None]) // taps - 128).astype(np.int8)
    x = x.reshape(1, height, width, -1)
    shift = 30 + taps.bit_length() + rng.randint(-4, 1)
    multiplier = rng.choice((2**30, 3 * 2**29, rng.randrange(2**30, 2**31), 2**30 + 1))
    zeros = rng.randint(-128, 127), rng.randint(-128, 127)
    wide, rows, total = (
        tensor_type((1, *sizes, len(sums)), np.int32)
        for sizes in [(height, width), (1, width), (1, 1)]
    )
    shape = (1, 1, 1, len(sums))
    image, mean = tensor_type(x.shape, np.int8), tensor_type(shape, np.int8)
    text = f"""func.func @f(%x: {image}) -> {mean} {{
      {rescale("a", "x", (image, wide, "i8", "i32"), 2**30, 30, (zeros[0], 0), mode)}
      %b = tosa.reduce_sum %a {{axis = 1 : i32}} : ({wide}) -> {rows}
      %c = tosa.reduce_sum %b {{axis = 2 : i32}} : ({rows}) -> {total}
      {rescale("y", "c", (total, mean, "i32", "i8"), multiplier, shift, (0, zeros[1]), mode)}
      return %y : {mean}
    }}"""
    assert mode == "SINGLE_ROUND" or "tosa." not in converted(text)
    np.testing.assert_array_equal(*both_routes(text, shape, np.int8, x))
