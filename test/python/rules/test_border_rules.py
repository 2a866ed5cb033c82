"""Rules G10 and B4 of docs/spec.md, on values worked out by hand."""

import numpy as np
import poolir
import pytest
from commands import BIN, run
from rows import assert_exact, pool_row


@pytest.mark.parametrize(
    ("mode", "padded"),
    [
        ("reflect", "1232 123 2123"),
        ("symmetric", "3321 123 3211"),
        ("edge", "1111 123 3333"),
        ("wrap", "3123 123 1231"),
        ("constant", "0000 123 0000"),
    ],
)
def test_G10_pads_may_exceed_the_input(mode, padded):
    y = pool_row([1, 2, 3], "max", 1, pads=(4, 4), pad_mode=mode)
    assert_exact(y, [int(digit) for digit in padded.replace(" ", "")])


def test_G10_padding_is_valid_and_overhang_is_not():
    y = pool_row([3, 6, 9], "avg", 3, 3, (1, 1), rounding="ceil", pad_mode="constant", pad_value=12)
    assert_exact(y, [7, 10.5])


def test_G10_the_default_constant_is_the_zero_point():
    keywords = {"pad_mode": "constant", "input_zero_point": 100, "output_zero_point": 100}
    assert_exact(pool_row([7], "max", 2, pads=(1, 0), dtype=np.uint8, **keywords), [100])


@pytest.mark.parametrize(
    ("keywords", "expected"),
    [
        ({"pad_mode": "wrap"}, [2, 2, 2]),
        ({"pad_mode": "wrap", "index_encoding": "window"}, [0, 2, 1]),
        ({"pad_mode": "constant", "pad_value": 5}, [-1, 2, 2]),
    ],
)
def test_G10_an_index_names_the_source(keywords, expected):
    _, indices = pool_row([5, 1, 9], "max", 3, pads=(1, 1), return_indices=True, **keywords)
    assert_exact(indices, expected)


@pytest.mark.parametrize(
    ("mode", "expected"),
    [("reflect", [3, 12, 6]), ("edge", [4, 7, 10]), ("wrap", [7, 7, 7]), ("constant", [3, 7, 6])],
)
def test_B4_copies_give_their_gradients_to_the_source(mode, expected):
    dy = np.float32([1, 2, 4])
    assert_exact(poolir.pool1d_grad(dy, dy, "avg", 3, 1, 1, divisor=1, pad_mode=mode), expected)


def test_B4_a_long_edge_adds_up_accurately():
    dy = np.full(20_001, 0.1, np.float32)
    dx = poolir.pool1d_grad(dy, dy[:1], "avg", 1, 1, (20_000, 0), pad_mode="edge")
    assert dx[0] == pytest.approx(2000.1, rel=1e-6)


def test_G10_adaptive_windows_have_no_padding():
    with pytest.raises(ValueError, match="pad_mode only on sliding windows"):
        poolir.adaptive_pool1d(np.ones(4), "avg", 2, pad_mode="edge")


@pytest.mark.parametrize("strategy", ["window", "direct", "buffered", "scan"])
def test_G10_no_padded_copy_is_made(strategy):
    image = "memref<4x3x900x900xf32>"
    text = f"""func.func @f(%x: {image}, %y: {image}) {{
      pool.pool2d avg channels_first kernel = [5, 5] strides = [1, 1] auto_pad = same_upper
        pad_mode = wrap ins(%x : {image}) outs(%y : {image})
      return
    }}"""
    code = run(BIN / "pool-opt", f"--convert-pool-to-affine=strategy={strategy}", stdin=text)
    assert "vector.load" in code
    assert "memref.alloc(" not in code
