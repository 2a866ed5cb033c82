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
