"""The arguments of compiled functions; series, plain images and the manuals of our own."""

import pydoc

import numpy as np
import poolir
import pytest
from numpy.lib.stride_tricks import sliding_window_view

ROW = "memref<2xf32>"
FILL_ROW = f"linalg.fill ins(%one : f32) outs(%row : {ROW})"
FILL_TENSOR = """
  %filled = linalg.fill ins(%one : f32) outs(%t : tensor<2xf32>) -> tensor<2xf32>
  return %filled : tensor<2xf32>"""

# Functions that write ones to %a, without an op that names it as its destination.
INDIRECT_WRITES = {
    "yield": f"""(%a: {ROW}, %count: index) {{
      %one = arith.constant 1.0 : f32
      %other = memref.alloca() : {ROW}
      %zero = arith.constant 0 : index
      %any = arith.cmpi sgt, %count, %zero : index
      %row = scf.if %any -> {ROW} {{ scf.yield %a : {ROW} }} else {{ scf.yield %other : {ROW} }}
      {FILL_ROW}
      return""",
    "branch": f"""(%a: {ROW}, %count: index) {{
      %one = arith.constant 1.0 : f32
      cf.br ^next(%a : {ROW})
    ^next(%row: {ROW}):
      {FILL_ROW}
      return""",
    "to_tensor": f"""(%a: {ROW}, %count: index) -> tensor<2xf32> {{
      %one = arith.constant 1.0 : f32
      %t = bufferization.to_tensor %a restrict writable : {ROW} to tensor<2xf32>
      {FILL_TENSOR}""",
    "writable": f"""(%t: tensor<2xf32> {{bufferization.writable = true}}, %count: index)
        -> tensor<2xf32> {{
      %one = arith.constant 1.0 : f32
      {FILL_TENSOR}""",
}


@pytest.mark.parametrize("route", INDIRECT_WRITES)
def test_an_argument_that_is_written_indirectly(route):
    fill = poolir.compile(f"func.func @f{INDIRECT_WRITES[route]}}}")["f"]
    gapped = np.zeros(4, np.float32)
    fill(gapped[::2], 1)
    assert gapped.tolist() == [1, 0, 1, 0]
    with pytest.raises(ValueError, match="argument 0 to be writable"):
        fill(np.frombuffer(bytes(8), np.float32), 1)


def storing(element):
    return poolir.compile(f"""
    func.func @f(%number: {element}, %to: memref<{element}>) {{
      memref.store %number, %to[] : memref<{element}>
      return
    }}""")["f"]


@pytest.mark.parametrize("bits", [8, 32, 64])
def test_an_integer_may_have_either_sign_but_must_fit(bits):
    store, lowest, highest = storing(f"i{bits}"), -(2 ** (bits - 1)), 2**bits - 1
    for number, dtype in ((lowest, f"int{bits}"), (highest, f"uint{bits}")):
        stored = np.zeros((), dtype)
        store(number, stored)
        assert stored.item() == number
    for number in (lowest - 1, highest + 1):
        with pytest.raises(ValueError, match=f"of type i{bits}, found {number}"):
            store(number, stored)
    with pytest.raises(TypeError, match=r"found 1\.5"):
        store(1.5, stored)


def test_a_float_takes_any_real_number():
    store, stored = storing("f32"), np.zeros((), np.float32)
    for number in (3, 0.5, np.float16(-2)):
        store(number, stored)
        assert stored == number
    with pytest.raises(TypeError, match="of type f32, found '3'"):
        store("3", stored)


def test_help_gives_the_signature():
    text = pydoc.render_doc(poolir.pool3d_grad)
    assert "pool3d_grad(dy, x, kind, kernel, strides=None, padding=0," in text


def random_array(*shape):
    return np.random.default_rng(0).standard_normal(shape, np.float32)


@pytest.mark.parametrize(
    ("shape", "layout", "axis"),
    [
        ((23,), "channels_first", 0),
        ((2, 3, 23), "channels_first", 2),
        ((2, 23, 3), "channels_last", 1),
        ((2, 1, 23, 4), "blocked", 2),
    ],
)
def test_a_series_forward_and_back(shape, layout, axis):
    x, window = random_array(*shape), {"strides": 2, "padding": (1, 2), "layout": layout}
    pads = [(1, 2) if each == axis else (0, 0) for each in range(x.ndim)]
    taps = sliding_window_view(np.pad(x, pads, constant_values=-np.inf), 4, axis)
    taps = taps.take(range(0, taps.shape[axis], 2), axis)
    starts = np.indices(taps.shape[:-1])[axis] * 2 - 1

    y, indices = poolir.pool1d(x, "max", 4, **window, return_indices=True)
    np.testing.assert_array_equal(y, taps.max(-1), strict=True)
    np.testing.assert_array_equal(indices, starts + taps.argmax(-1), strict=True)
    assert poolir.output_shape(shape, 4, **window) == y.shape

    places = list(np.indices(y.shape))
    places[axis] = indices
    wins = np.zeros_like(x)
    np.add.at(wins, tuple(places), 1)
    for saved in ({"x": x}, {"x": None, "indices": indices, "input_shape": shape}):
        dx = poolir.pool1d_grad(np.ones_like(y), kind="max", kernel=4, **window, **saved)
        np.testing.assert_array_equal(dx, wins, strict=True)
    np.testing.assert_array_equal(poolir.unpool1d(y, indices, 23, layout=layout), x * (wins > 0))


def test_an_adaptive_series():
    x = np.arange(5.0)
    assert poolir.adaptive_pool1d(x, "avg", 2).tolist() == [1, 3]
    assert poolir.adaptive_pool1d_grad(np.array([3.0, 6]), x, "avg", 2).tolist() == [1, 1, 3, 2, 2]


def test_window_indices_of_a_series_unpool():
    x = np.array([1.0, 5, 7, 2])
    y, taps = poolir.pool1d(x, "max", 2, return_indices=True, index_encoding="window")
    assert taps.tolist() == [1, 0]
    assert poolir.unpool1d(y, taps, 4, index_encoding="window", kernel=2).tolist() == [0, 5, 7, 0]


@pytest.mark.parametrize(("pool", "rank"), [(poolir.pool2d, 2), (poolir.pool3d, 3)])
def test_a_plain_image(pool, rank):
    x = random_array(*(4, 6, 8)[:rank])
    expected = sliding_window_view(x, (2,) * rank).min(tuple(range(rank, 2 * rank)))
    np.testing.assert_array_equal(pool(x, "min", 2, 1), expected, strict=True)
    assert poolir.output_shape(x.shape, (2,) * rank, 1) == expected.shape


def test_a_series_is_written_to_a_view_with_gaps():
    storage = np.zeros(6)
    out = storage[::2]
    assert poolir.pool1d(np.arange(12.0)[::-2], "max", 2, out=out) is out
    assert storage.tolist() == [11, 0, 7, 0, 3, 0]


def test_double_round_rounds_twice():
    # 7/16 is first rounded to a half, and that away from zero.
    x, scale = np.array([7], np.int8), (1 << 28, 32)
    assert poolir.pool1d(x, "avg", 1, scale=scale).tolist() == [0]
    assert poolir.pool1d(x, "avg", 1, scale=scale, int_rounding="double_round").tolist() == [1]
