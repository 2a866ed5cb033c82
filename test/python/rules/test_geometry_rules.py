"""The G rules of docs/spec.md, on values worked out by hand."""

import numpy as np
import poolir
import pytest
from rows import assert_close, assert_exact, pool_row, row

ONE_TO_FIVE = [1, 2, 3, 4, 5]

DYNAMIC_SAME = """
func.func @f(%x: memref<?x?x?x?xf32>, %y: memref<?x?x?x?xf32>) {
  pool.pool2d max channels_first kernel = [1, 3] strides = [1, 2] auto_pad = same_lower
      ins(%x : memref<?x?x?x?xf32>) outs(%y : memref<?x?x?x?xf32>)
  return
}"""


@pytest.fixture(scope="module")
def dynamic_same():
    return poolir.compile(DYNAMIC_SAME)["f"]


def test_G1_taps_follow_stride_pad_and_dilation():
    # Each element is one decimal digit, so a sum spells out its taps.
    y = pool_row([1, 10, 100, 1000, 10000], "avg", 2, 2, (1, 2), dilation=3, divisor=1)
    assert_close(y, [100, 10010, 1000])


def test_G1_padding_is_never_a_value():
    assert_exact(pool_row([-3, -2], "max", 2, pads=(1, 1)), [-3, -2, -2])
    assert_exact(pool_row([3, 2], "min", 2, pads=(1, 1)), [3, 2, 2])


@pytest.mark.parametrize(
    ("rounding", "pads", "expected"),
    [
        ("floor", (0, 0), [2, 4]),
        ("ceil", (0, 0), [2, 4, 5]),
        ("ceil", (1, 1), [1, 3, 5]),
        ("ceil_keep", (1, 1), [1, 3, 5, -np.inf]),
    ],
)
def test_G2_rounding_sets_the_output_size(rounding, pads, expected):
    assert_exact(pool_row(ONE_TO_FIVE, "max", 2, 2, pads, rounding=rounding), expected)
    shape = poolir.output_shape((1, 1, 1, 5), (1, 2), (1, 2), ((0, 0), pads), rounding=rounding)
    assert shape == (1, 1, 1, len(expected))


def test_G2_negative_slack_divides_with_floor():
    assert_exact(pool_row([1, 2], "max", 3, 2, rounding="ceil"), [2])
    with pytest.raises(ValueError):
        pool_row([1, 2], "max", 3, 2)


def test_G3_overhang_is_not_padding():
    overhanging = pool_row(ONE_TO_FIVE, "avg", 2, 2, rounding="ceil", divisor="padded")
    assert_close(overhanging, [1.5, 3.5, 5])
    assert_close(pool_row(ONE_TO_FIVE, "avg", 2, 2, (0, 1), divisor="padded"), [1.5, 3.5, 2.5])


def test_G4_same_puts_the_odd_pad_at_either_end():
    assert_exact(pool_row(ONE_TO_FIVE, "max", 2, 2, "same_upper"), [2, 4, 5])
    assert_exact(pool_row(ONE_TO_FIVE, "max", 2, 2, "same_lower"), [1, 3, 5])


def test_G4_same_pads_follow_a_dynamic_size(dynamic_same):
    for values, expected in [([1], [1]), ([1, 2, 3, 4], [2, 4]), (ONE_TO_FIVE, [2, 4, 5])]:
        y = row([9] * len(expected))
        dynamic_same(row(values), y)
        assert_exact(y, expected)


def test_G5_pads_may_differ_and_exceed_the_kernel():
    assert_close(pool_row([2, 4], "avg", 2, pads=(3, 2)), [0, 0, 2, 3, 4, 0])


@pytest.mark.parametrize(
    ("size", "expected"),
    [(1, [3]), (3, [1.5, 3, 4.5]), (7, [1, 1.5, 2.5, 3, 3.5, 4.5, 5])],
)
def test_G6_adaptive_windows_come_from_the_output_size(size, expected):
    assert_close(poolir.adaptive_pool2d(row(ONE_TO_FIVE), "avg", (1, size)), expected)


def test_G6_global_pooling_in_three_dimensions():
    x = np.arange(48, dtype=np.float32).reshape(1, 2, 2, 3, 4)
    assert_exact(poolir.adaptive_pool3d(x, "max", (1, 1, 1)), [23, 47])


@pytest.mark.parametrize("outer", [(0, 3), (3, 0)])
def test_G7_an_empty_batch_or_channel_axis_is_legal(outer):
    assert poolir.pool2d(np.ones((*outer, 4, 4), np.float32), "max", 2).shape == (*outer, 2, 2)


@pytest.mark.parametrize(
    ("input_shape", "output_shape"),
    [
        ((1, 1, 1, 5), (1, 1, 1, 2)),
        ((1, 1, 1, 5), (1, 1, 1, 4)),
        ((1, 1, 1, 5), (1, 1, 2, 3)),
        ((1, 1, 1, 5), (1, 2, 1, 3)),
        ((2, 1, 1, 5), (1, 1, 1, 3)),
        ((1, 1, 1, 0), (1, 1, 1, 1)),
        ((1, 1, 1, 0), (1, 1, 1, 0)),
    ],
)
def test_G7_dynamic_sizes_are_checked_before_any_store(dynamic_same, input_shape, output_shape):
    y = np.full(output_shape, 9, np.float32)
    with pytest.raises(ValueError):
        dynamic_same(np.ones(input_shape, np.float32), y)
    assert (y == 9).all()


@pytest.mark.parametrize("block", [3, 4, 16])
def test_G8_layouts_agree_and_tail_lanes_stay_apart(block):
    channels = block + 1
    x = np.arange(channels * 16, dtype=np.float32).reshape(1, channels, 4, 4)
    expected = x[:, :, 1::2, 1::2]
    assert_exact(poolir.pool2d(x, "max", 2), expected)
    last = poolir.pool2d(np.moveaxis(x, 1, -1).copy(), "max", 2, layout="channels_last")
    assert_exact(np.moveaxis(last, -1, 1), expected)
    with_tail = np.concatenate([x, np.full((1, block - 1, 4, 4), np.nan, np.float32)], 1)
    packed = np.moveaxis(with_tail.reshape(1, 2, block, 4, 4), 2, -1).copy()
    blocked = poolir.pool2d(packed, "max", 2, layout="blocked")
    assert_exact(np.moveaxis(blocked, -1, 2).reshape(1, -1, 2, 2)[:, :channels], expected)


def test_G9_a_destination_that_is_the_input_gets_its_own_buffer():
    shift_right = """
    !t = tensor<1x1x40x1xf32>
    func.func @f(%x: !t) -> !t {
      %y = pool.pool2d min channels_first kernel = [2, 1] strides = [1, 1] pad_begin = [1, 0]
          ins(%x : !t) outs(%x : !t) -> !t
      return %y : !t
    }"""
    x = np.arange(40, dtype=np.float32).reshape(1, 1, 40, 1)
    assert_exact(poolir.compile(shift_right)["f"](x), [0, *range(39)])
    assert_exact(x, range(40))
