"""Tensor indices pass through the transposition of many narrow planes."""

import numpy as np
import poolir
import pytest

BATCH = 37


def across_planes(text):
    plan = "strategy = direct, lanes = channels, width = 16, planes = 16, version = 2"
    return poolir.compile(text.replace(" ins(", f" plan = #pool.plan<{plan}> ins("))["f"]


@pytest.mark.parametrize("channels", [1, 3])
@pytest.mark.parametrize(("index", "dtype"), [("i32", np.int32), ("i64", np.int64)])
def test_tensor_indices_of_transposed_planes(channels, index, dtype):
    x = np.random.default_rng(0).random((BATCH, 6, 1, channels), np.float32)
    image = f"tensor<{BATCH}x6x1x{channels}xf32>"
    pooled, places = (f"tensor<{BATCH}x3x1x{channels}x{each}>" for each in ("f32", index))
    clauses = "max channels_last kernel = [2, 1] strides = [2, 1] index_encoding = tensor"
    forward = across_planes(f"""func.func @f(%x: {image}) -> ({pooled}, {places}) {{
      %y0 = tensor.empty() : {pooled}
      %i0 = tensor.empty() : {places}
      %y, %i = pool.pool2d {clauses} ins(%x : {image}) outs(%y0, %i0 : {pooled}, {places})
        -> {pooled}, {places}
      return %y, %i : {pooled}, {places}
    }}""")
    backward = across_planes(f"""func.func @f(%dy: {pooled}, %i: {places}) -> {image} {{
      %dx0 = tensor.empty() : {image}
      %dx = pool.pool2d_grad {clauses} ins(%dy : {pooled}) indices(%i : {places})
        outs(%dx0 : {image}) -> {image}
      return %dx : {image}
    }}""")

    y, indices = forward(x)
    np.testing.assert_array_equal(y, np.maximum(x[:, ::2], x[:, 1::2]))
    np.testing.assert_array_equal(x.ravel()[indices], y)
    np.testing.assert_array_equal(backward(y, indices), np.where(x == y.repeat(2, 1), x, 0))

    # The indices of another image, of another channel, and of none send nothing.
    others = [np.roll(indices, 1, 0), np.full_like(indices, np.iinfo(dtype).min)]
    for other in others + [np.roll(indices, 1, 3)] * (channels > 1):
        assert not backward(y, other).any()
