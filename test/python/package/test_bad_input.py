"""Bad input raises TypeError or ValueError that names the cause in the caller's terms."""

import numpy as np
import poolir
import pytest

X = np.ones((1, 2, 4, 4), np.float32)
CODES = X.astype(np.int8)
Y = np.ones((1, 2, 2, 2), np.float32)
READ_ONLY = np.frombuffer(Y.tobytes(), Y.dtype).reshape(Y.shape)

HALVE = """
func.func @halve(%x: memref<1x2x4x4xf32>, %y: memref<1x2x2x2xf32>) {
  pool.pool2d max channels_first kernel = [2, 2] strides = [2, 2]
      ins(%x : memref<1x2x4x4xf32>) outs(%y : memref<1x2x2x2xf32>)
  return
}"""


def assert_refused(cause, function, *arguments, **keywords):
    with pytest.raises((TypeError, ValueError), match=cause) as raised:
        function(*arguments, **keywords)
    for compiler_text in ("func.func", "loc(", "tensor<", "memref<", "<text>"):
        assert compiler_text not in str(raised.value)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"x": X[None]}, "rank|dimensions"),
        ({"x": X.astype(np.int64), "kind": "avg"}, "32 bits for 'avg', found int64"),
        ({"x": X.astype(np.uint64), "kind": "lp"}, "32 bits for 'lp', found uint64"),
        ({"x": X.astype(np.uint64), "empty_value": -1}, "empty_value from 0"),
        ({"x": X.astype(bool), "pad_mode": "constant", "pad_value": 2}, "pad_value"),
        ({"pad_mode": "mirror"}, "'reflect', 'symmetric', 'edge', 'wrap', found 'mirror'"),
        ({"pad_mode": "edge", "pad_value": 1}, "pad_value"),
        ({"x": CODES, "kind": "avg", "out": Y.astype(np.int32)}, "divisor = 1"),
        ({"x": CODES, "kind": "avg", "divisor": 1, "out": Y.astype(np.uint32)}, "uint32"),
        ({"x": X.astype(np.complex64)}, "complex64"),
        ({"x": X[:, :, :0]}, "size"),
        ({"kind": "median"}, "median"),
        ({"layout": "nhwc"}, "nhwc"),
        ({"layout": "blocked"}, "rank|dimensions"),
        ({"kernel": 0}, "kernel"),
        ({"kernel": 5}, "kernel|window"),
        ({"kernel": 2.5}, "kernel"),
        ({"kernel": (2, 2, 2)}, "kernel"),
        ({"kernel": 2**70}, "kernel"),
        ({"strides": -1}, "stride"),
        ({"strides": 2**24 + 1}, "stride"),
        ({"dilations": 0}, "dilation"),
        ({"padding": -1}, "pad"),
        ({"padding": 2**24, "kernel": 1}, "result to have at most 281474976710656 elements"),
        ({"x": np.broadcast_to(X, (2**44, 2, 4, 4))}, "x to have at most"),
        ({"padding": "same"}, "'same_upper', 'same_lower' or sizes, found 'same'"),
        ({"kind": "avg", "divisor": "all"}, "'valid', 'padded', 'kernel' or an integer"),
        ({"x": CODES, "int_rounding": "up"}, "'half_even', 'toward_zero', 'double_round'"),
        ({"x": CODES, "kind": "lp", "int_rounding": "double_round"}, "double_round"),
        ({"x": CODES, "input_zero_point": 2**70}, "input_zero_point"),
        ({"x": CODES, "scale": (2**70, 0)}, "scale"),
        ({"x": CODES, "nan": "ignore"}, "'nan' only on floats"),
        ({"x": X[0, 0], "out": Y.copy()}, "out to have 2 dimensions"),
        ({"x": X[0, 0], "layout": "blocked"}, "dimensions"),
        ({"padding": ((1, 2, 3), (0, 0))}, "pad"),
        ({"padding": "same_upper", "rounding": "ceil"}, "rounding"),
        ({"rounding": "up"}, "up"),
        ({"divisor": "valid"}, "divisor"),
        ({"kind": "avg", "divisor": 0}, "divisor"),
        ({"kind": "avg", "divisor": 2**31}, "divisor"),
        ({"kind": "avg", "min_count": 2}, "min_count"),
        ({"kind": "avg", "nan": "ignore", "min_count": -1}, "min_count"),
        ({"kind": "avg", "return_indices": True}, "indices"),
        ({"kind": "lp", "divisor": -1}, "divisor"),
        ({"kind": "lp", "p": 0}, r"\bp\b"),
        ({"kind": "lp", "p": np.nan}, r"\bp\b"),
        ({"kind": "lp", "p": 3, "x": CODES}, r"\bp\b"),
        ({"return_indices": True, "index_encoding": "flat"}, "flat"),
        ({"input_zero_point": 3}, "input_zero_point"),
        ({"x": CODES, "input_zero_point": 128}, "input_zero_point"),
        ({"x": CODES, "empty_value": 1.5}, "empty_value"),
        ({"x": CODES, "scale": (0, 0)}, "scale"),
        ({"x": CODES, "scale": (1, 63)}, "scale"),
        ({"x": CODES, "scale": -0.5}, "scale"),
        ({"out": X.copy()}, "out"),
        ({"out": Y.astype(np.float64)}, "out"),
        ({"out": READ_ONLY}, "out"),
        ({"out": X, "kernel": 1}, "overlap"),
    ],
    ids=lambda value: value if isinstance(value, str) else "+".join(value),
)
def test_pool2d(changes, cause):
    assert_refused(cause, poolir.pool2d, **{"x": X, "kind": "max", "kernel": 2} | changes)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"x": X}, r"1 to 3 dimensions .* found 4"),
        ({"x": {1.0, 2.0}}, "x to be a NumPy or DLPack array"),
        ({"kernel": (2, 2)}, "1 values in kernel"),
        ({"kernel": None}, "kernel"),
        ({"kernel": 5}, "window that fits"),
        ({"padding": (1, 1, 1)}, "padding"),
    ],
)
def test_pool1d(changes, cause):
    assert_refused(cause, poolir.pool1d, **{"x": X[0], "kind": "max", "kernel": 2} | changes)


@pytest.mark.parametrize("output_size", [0, (2, -1), (1, 1, 1)])
def test_adaptive_output_size(output_size):
    assert_refused("output.size", poolir.adaptive_pool2d, X, "avg", output_size)


@pytest.mark.parametrize(
    ("indices", "keywords", "cause"),
    [
        (Y, {}, "indices"),
        (X.astype(np.int64), {}, "indices"),
        (Y.astype(np.uint8), {"index_encoding": "window"}, "kernel"),
    ],
)
def test_unpool2d(indices, keywords, cause):
    assert_refused(cause, poolir.unpool2d, Y, indices, (4, 4), **keywords)


def test_output_shape_of_a_window_that_does_not_fit():
    assert_refused("kernel|window", poolir.output_shape, X.shape, 5)


def test_adaptive_pooling_has_no_window_indices():
    keywords = {"return_indices": True, "index_encoding": "window"}
    assert_refused("for adaptive pooling", poolir.adaptive_pool2d, X, "max", 2, **keywords)


@pytest.mark.parametrize("count", [-1, 0, 1025])
def test_thread_count(count):
    assert_refused(f"from 1 to 1024, found {count}", poolir.set_num_threads, count)


@pytest.mark.parametrize(
    ("text", "keywords", "cause"),
    [
        (HALVE.replace("max", "median"), {}, "median"),
        (HALVE.replace("[2, 2] strides", "[3, 3] strides"), {}, "expected"),
        (HALVE, {"target": "z80"}, "z80"),
        (HALVE, {"options": "strategy=guess"}, "guess"),
        (HALVE, {"options": "speed=11"}, "speed"),
    ],
    ids=["kind", "shape", "target", "option value", "option name"],
)
def test_compile(text, keywords, cause):
    with pytest.raises(ValueError, match=cause):
        poolir.compile(text, **keywords)


def test_a_compiled_function_checks_its_arrays_and_writes_nothing():
    halve, y = poolir.compile(HALVE)["halve"], np.full_like(Y, 9)
    for arrays in [
        (X,),
        (X, y, y),
        (X[0], y),
        (X[:, :1], y),
        (X.astype(np.float64), y),
        (X.astype(np.int32), y),
        (X, READ_ONLY),
        (None, y),
    ]:
        with pytest.raises((TypeError, ValueError)):
            halve(*arrays)
    assert (y == 9).all()
