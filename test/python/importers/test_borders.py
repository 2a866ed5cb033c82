"""Pads that are spelled as slices become a `pad_mode`, and near misses stay as they are."""

import numpy as np
import poolir
import pytest
from random_problems import PAD_MODES, numpy_generator
from upstream import both_routes, converted, tensor_type


def runs_of(sources):
    """Splits `sources` into runs that rise by one."""
    return np.split(sources, np.flatnonzero(np.diff(sources) != 1) + 1)


def padding_code(name, shape, axis, sources, result):
    """Makes %result of the elements of %name at `sources` along `axis`; -1 is a constant."""

    def resized(size):
        return [size if dim == axis else each for dim, each in enumerate(shape)]

    whole, parts = tensor_type(shape, np.float32), []
    runs = [part for run in runs_of(sources) for part in np.split(run, [int(run[0] < 0)])]
    for number, run in enumerate(run for run in runs if len(run)):
        part, offsets = tensor_type(resized(len(run)), np.float32), [0] * len(shape)
        offsets[axis] = int(run[0])
        parts.append((f"%{result}_{number}", part))
        yield f"%{result}_{number} = " + (
            f"arith.constant dense<2.5> : {part}"
            if run[0] < 0
            else f"tensor.extract_slice %{name}{offsets} {resized(len(run))} {[1] * len(shape)}"
            f" : {whole} to {part}"
        )
    names, types = (", ".join(each) for each in zip(*parts, strict=True))
    padded = tensor_type(resized(len(sources)), np.float32)
    yield f"%{result} = tensor.concat dim({axis}) {names} : ({types}) -> {padded}"


def padded_sum(shape, rows, columns, stride):
    """The text of a sum over such a padded image, and the shape of its result."""
    tall, padded = (shape[0], len(rows), *shape[2:]), (shape[0], len(rows), len(columns), shape[3])
    pooled = (shape[0], *((len(each) - 3) // stride + 1 for each in (rows, columns)), shape[3])
    image, source, result = (tensor_type(each, np.float32) for each in (shape, padded, pooled))
    lines = [*padding_code("x", shape, 1, rows, "a"), *padding_code("a", tall, 2, columns, "b")]
    code = "\n".join(lines)
    text = f"""func.func @f(%x: {image}) -> {result} {{
      {code}
      %window = tensor.empty() : tensor<3x3xf32>
      %zeros = arith.constant dense<0.0> : {result}
      %y = linalg.pooling_nhwc_sum {{strides = dense<{stride}> : vector<2xi64>}}
        ins(%b, %window : {source}, tensor<3x3xf32>) outs(%zeros : {result}) -> {result}
      return %y : {result}
    }}"""
    return text, pooled


@pytest.mark.repeat(30, 600)
def test_a_pad_is_absorbed_only_if_it_is_one_of_the_modes(rng):
    shape, mode = (2, rng.randint(3, 6), rng.randint(3, 6), 3), rng.choice(PAD_MODES)
    constant = {"constant_values": -1} if mode == "constant" else {}
    rows, columns = (
        np.pad(np.arange(size), (rng.randint(1, 7), rng.randint(0, 7)), mode, **constant)
        for size in shape[1:3]
    )
    is_spoiled = rng.random() < 0.5
    if is_spoiled:
        sources = rng.choice((rows, columns))
        sources[rng.randrange(len(sources))] = rng.randint(-1, 2)
    text, pooled = padded_sum(shape, rows, columns, rng.choice((1, 1, 2)))
    if not is_spoiled:
        assert "pad_mode" in converted(text)
        assert "tensor.concat" not in converted(text)
    x = numpy_generator(rng).integers(-99, 99, shape).astype(np.float32)
    np.testing.assert_array_equal(*both_routes(text, pooled, np.float32, x))


@pytest.mark.parametrize(
    ("kind", "dtype", "taps", "wide", "converts"),
    [
        ("sum", np.int8, 255, np.int16, True),
        ("sum", np.int8, 257, np.int16, False),
        ("sum", np.int32, 5, np.int64, True),
        ("extui", np.uint8, 127, np.int16, True),
        ("extui", np.uint8, 300, np.int16, False),
        ("extsi", np.int16, 300, np.int32, True),
    ],
)
def test_an_integer_sum_converts_only_if_it_cannot_wrap(kind, dtype, taps, wide, converts):
    x = np.full((1, taps + 20, 2), np.iinfo(dtype).min or np.iinfo(dtype).max, dtype)
    x[0, -9:] = 7
    image, extended = (tensor_type(x.shape, each) for each in (dtype, wide))
    result, source = tensor_type((1, 21, 2), wide), f"%x, %window : {image}"
    extension = ""
    if kind != "sum":
        extension, source = (
            f"%e = arith.{kind} %x : {image} to {extended}",
            f"%e, %window : {extended}",
        )
    text = f"""func.func @f(%x: {image}) -> {result} {{
      {extension}
      %window = tensor.empty() : tensor<{taps}xf32>
      %zeros = arith.constant dense<0> : {result}
      %y = linalg.pooling_nwc_sum ins({source}, tensor<{taps}xf32>)
        outs(%zeros : {result}) -> {result}
      return %y : {result}
    }}"""
    assert ("pool.pool2d avg" in converted(text)) == converts
    windows = np.lib.stride_tricks.sliding_window_view(x, taps, 1)
    np.testing.assert_array_equal(poolir.compile(text)["f"](x), windows.sum(-1, wide))
