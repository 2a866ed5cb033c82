"""StableHLO programs give the values that its specification, restated in NumPy, defines."""

import numpy as np
import poolir
import pytest
from random_problems import numpy_generator
from upstream import converted, literal

ELEMENTS = {np.float32: "f32", np.int8: "i8", np.uint8: "ui8"}
COMBINERS = {"maximum": np.maximum, "minimum": np.minimum, "add": np.add}


def tensor(shape, dtype=np.float32):
    return f"tensor<{'x'.join([*map(str, shape), ELEMENTS[dtype]])}>"


def array(values):
    return f"array<i64: {', '.join(map(str, values))}>"


def region(op, scalar, attributes="", result=None, operands="%a, %b"):
    return f"""{{ ^bb0(%a: {scalar}, %b: {scalar}):
      %r = "stablehlo.{op}"({operands}) {attributes} : ({scalar}, {scalar}) -> {result or scalar}
      "stablehlo.return"(%r) : ({result or scalar}) -> () }}"""


def constant(name, value, dtype=np.float32):
    scalar = tensor((), dtype)
    value = f"dense<{literal(value, dtype)}> : {scalar}"
    return f'%{name} = "stablehlo.constant"() <{{value = {value}}}> : () -> {scalar}'


def window_attributes(kernel, strides, pads):
    padding = f"dense<{[list(pad) for pad in pads]}> : tensor<{len(pads)}x2xi64>"
    return (
        f"window_dimensions = {array(kernel)}, window_strides = {array(strides)}, "
        f"padding = {padding}"
    )


def pad(x, value, pads, spreads):
    spread = np.full(
        [(n - 1) * s + 1 for n, s in zip(x.shape, spreads, strict=True)], value, x.dtype
    )
    spread[tuple(slice(None, None, s) for s in spreads)] = x
    wide = np.pad(spread, np.maximum(pads, 0), constant_values=value)
    return wide[tuple(slice(max(-low, 0), min(high, 0) or None) for low, high in pads)]


def windows(x, kernel, strides, dilations):
    """The taps of each window along a last dimension, in row-major order."""
    spans = [(k - 1) * d + 1 for k, d in zip(kernel, dilations, strict=True)]
    view = np.lib.stride_tricks.sliding_window_view(x, spans)
    view = view[tuple(slice(None, None, step) for step in (*strides, *dilations))]
    return view.reshape(*view.shape[: x.ndim], -1)


def random_geometry(rng, choose_pad):
    """A shape with up to three neighbouring dimensions that have windows."""
    outer, spatial, inner = rng.randint(0, 3), rng.randint(1, 3), rng.randint(0, 2)

    def per_dim(draw, others):
        return [
            draw() if 0 <= n - outer < spatial else others() for n in range(outer + spatial + inner)
        ]

    def draw(*choices):
        return per_dim(lambda: rng.choice(choices), lambda: 1)

    shape = per_dim(lambda: rng.randint(7, 9), lambda: rng.randint(1, 3))
    return shape, draw, per_dim(lambda: (choose_pad(), choose_pad()), lambda: (0, 0))


@pytest.mark.repeat(20, 1000)
def test_random_reduce_window_follows_the_specification(rng):
    op = rng.choice(list(COMBINERS))
    dtype = np.float32 if op == "add" else rng.choice(list(ELEMENTS))
    shape, draw, pads = random_geometry(rng, lambda: rng.choice((0, 0, 1, 2, 5, -1)))
    kernel, strides, dilations, spreads = draw(1, 2, 3), draw(1, 2, 3), draw(1, 1, 2), draw(1)
    if op == "add" and rng.random() < 0.5:  # An average's gradient.
        strides, spreads = spreads, strides
        spans = [(k - 1) * d for k, d in zip(kernel, dilations, strict=True)]
        pads = [(rng.randint(-1 if span else 0, span), rng.randint(0, span)) for span in spans]
    limits = np.iinfo(dtype) if dtype != np.float32 else None
    ends = (limits.min, limits.max) if limits else (-np.inf, np.inf)
    start = 0 if op == "add" else rng.choice((*ends, 1))
    x = numpy_generator(rng).integers(-100, 100, shape).astype(dtype)
    if not limits:
        x.flat[rng.randrange(x.size)] = rng.choice((np.nan, -np.inf, np.inf))
    taps = windows(pad(x, start, pads, spreads), kernel, strides, dilations)
    expected = COMBINERS[op].reduce(taps, -1, dtype, initial=start)
    image, pooled, scalar = (tensor(each, dtype) for each in (shape, expected.shape, ()))
    text = f"""func.func @f(%x: {image}) -> {pooled} {{
      {constant("start", start, dtype)}
      %y = "stablehlo.reduce_window"(%x, %start) <{{{window_attributes(kernel, strides, pads)},
        window_dilations = {array(dilations)}, base_dilations = {array(spreads)}}}>
        ({region(op, scalar)}) : ({image}, {scalar}) -> {pooled}
      return %y : {pooled}
    }}"""
    print(text)
    np.testing.assert_array_equal(poolir.compile(text)["f"](x).view(dtype), expected)


@pytest.mark.repeat(10, 500)
def test_random_select_and_scatter_gives_each_window_to_its_first_winner(rng):
    shape, draw, pads = random_geometry(rng, lambda: rng.choice((0, 1)))
    kernel, strides, ones = draw(2, 3, 4), draw(1, 2, 3), draw(1)
    direction, operands, sign = rng.choice(
        (("GE", "%a, %b", 1), ("LE", "%a, %b", -1), ("GE", "%b, %a", -1), ("LE", "%b, %a", 1))
    )
    source = numpy_generator(rng)
    x = source.integers(0, 3, shape).astype(np.float32)
    winners = windows(pad(sign * x, -np.inf, pads, ones), kernel, strides, ones).argmax(-1)
    places = pad(np.arange(x.size).reshape(shape), -1, pads, ones)
    places = np.take_along_axis(windows(places, kernel, strides, ones), winners[..., None], -1)
    dy = source.integers(1, 100, winners.shape).astype(np.float32)
    expected = np.bincount(places.ravel(), dy.ravel(), x.size).reshape(shape)
    image, pooled, scalar = tensor(shape), tensor(dy.shape), tensor(())
    compare = f"<{{comparison_direction = #stablehlo<comparison_direction {direction}>}}>"
    text = f"""func.func @f(%x: {image}, %dy: {pooled}) -> {image} {{
      {constant("zero", 0)}
      %dx = "stablehlo.select_and_scatter"(%x, %dy, %zero)
        <{{{window_attributes(kernel, strides, pads)}}}>
        ({region("compare", scalar, compare, "tensor<i1>", operands)}, {region("add", scalar)})
        : ({image}, {pooled}, {scalar}) -> {image}
      return %dx : {image}
    }}"""
    print(text)
    assert "stablehlo" not in converted(text)
    np.testing.assert_array_equal(poolir.compile(text)["f"](x, dy), expected)


@pytest.mark.parametrize("end", [5, 6, 7])
def test_a_gradient_of_a_padded_input_keeps_the_slice_that_follows(end):
    x, dy = np.float32([[3, 1, 4, 1, 5]]), np.float32([[10, 20, 30]])
    image, padded, pooled, result = (tensor((1, size)) for size in (5, 7, 3, end - 1))
    compare = "<{comparison_direction = #stablehlo<comparison_direction GE>}>"
    scalar = tensor(())
    text = f"""func.func @f(%x: {image}, %dy: {pooled}) -> {result} {{
      {constant("zero", 0)}
      {constant("lowest", -np.inf)}
      %wide = "stablehlo.pad"(%x, %lowest) <{{edge_padding_low = {array((0, 1))},
        edge_padding_high = {array((0, 1))}, interior_padding = {array((0, 0))}}}>
        : ({image}, {scalar}) -> {padded}
      %all = "stablehlo.select_and_scatter"(%wide, %dy, %zero)
        <{{{window_attributes((1, 3), (1, 2), [(0, 0), (0, 0)])}}}>
        ({region("compare", scalar, compare, "tensor<i1>")}, {region("add", scalar)})
        : ({padded}, {pooled}, {scalar}) -> {padded}
      %dx = "stablehlo.slice"(%all) <{{start_indices = {array((0, 1))},
        limit_indices = {array((1, end))}, strides = {array((1, 1))}}}> : ({padded}) -> {result}
      return %dx : {result}
    }}"""
    is_undone = end == 6
    assert ("stablehlo.slice" not in converted(text)) == is_undone
    assert "select_and_scatter" not in converted(text)
    if is_undone:
        np.testing.assert_array_equal(poolir.compile(text)["f"](x, dy), [[10, 0, 20, 0, 30]])


def test_an_op_that_is_left_is_named():
    image = tensor((2, 3))
    text = f"""func.func @f(%x: {image}) -> {image} {{
      %y = "stablehlo.cholesky"(%x) : ({image}) -> {image}
      return %y : {image}
    }}"""
    with pytest.raises(ValueError, match=r"stablehlo\.cholesky"):
        poolir.compile(text)
