"""ncnn's Pooling and Pooling3D layers, over their four pad modes, global and adaptive forms."""

import ncnn
import numpy as np
import poolir
import pytest
from comparison import (
    assert_agrees,
    changed,
    random_input,
    random_layer,
    uneven_pads,
)
from geometry import Pooling, pads_and_count
from rows import assert_exact, pool_row, row

FLT_MAX = float(np.finfo(np.float32).max)
TYPE, GLOBAL, PAD_MODE, INCLUDE_PAD, ADAPTIVE = 0, 4, 5, 6, 7
# Parameter numbers for width, height and depth.
KERNEL, STRIDE, OUTPUT_SIZE = (1, 11, 21), (2, 12, 22), (8, 18, 28)
PAD_BEGIN, PAD_END = (3, 13, 23), (14, 15, 16)
PAD_MODES = (
    {"rounding": "ceil_keep"},
    {"rounding": "floor"},
    {"padding": "same_upper"},
    {"padding": "same_lower"},
)


def per_axis(numbers, values):
    return dict(zip(numbers, reversed(values), strict=False))


def ncnn_pool(kind, parameters, x):
    layer = "Pooling" if x.ndim == 4 else "Pooling3D"
    parameters = parameters | {TYPE: ("max", "avg").index(kind)}
    settings = " ".join(f"{number}={value}" for number, value in parameters.items())
    net = ncnn.Net()
    net.opt.num_threads = 1
    net.opt.use_bf16_storage = net.opt.use_fp16_storage = False
    assert net.load_param_mem(f"7767517\n2 2\nInput x 0 1 x\n{layer} y 1 1 x y {settings}\n") == 0
    assert net.load_model(ncnn.DataReaderFromEmpty()) == 0
    with net.create_extractor() as extractor:
        extractor.input("x", ncnn.Mat(x[0]).clone())
        status, y = extractor.extract("y")
        assert status == 0
        return np.array(y)[None]


def window_parameters(pooling):
    parameters = per_axis(KERNEL, pooling.kernel) | per_axis(STRIDE, pooling.strides)
    if not isinstance(pooling.padding, str):
        begin, end = zip(*pooling.padding, strict=True)
        parameters |= per_axis(PAD_BEGIN, begin) | per_axis(PAD_END, end)
    return parameters


@pytest.mark.repeat(10, 150)
@pytest.mark.parametrize("pad_mode", range(4))
def test_sliding(rng, pad_mode):
    pooling, sizes = random_layer(rng, rng.choice((2, 2, 3)), uneven_pads(rng))
    pooling, include_pad = changed(pooling, **PAD_MODES[pad_mode]), rng.randrange(2)
    if pad_mode >= 2:
        # Where a stride exceeds the kernel, ncnn's SAME pad can be negative and corrupts its heap.
        pooling = changed(pooling, strides=tuple(map(min, pooling.strides, pooling.kernel)))
    parameters = window_parameters(pooling) | {PAD_MODE: pad_mode, INCLUDE_PAD: include_pad}
    if pad_mode == 3 and pooling.rank == 3:
        pads = [pads_and_count(pooling, axis, size)[:2] for axis, size in enumerate(sizes)]
        pooling = changed(pooling, padding=(pads[0][::-1], *pads[1:]))  # A fault, pinned below.
    if pooling.kind == "max":
        pooling = changed(pooling, empty_value=-FLT_MAX)
    elif include_pad or pad_mode >= 2:
        pooling = changed(pooling, divisor="kernel")
    else:
        pooling = changed(pooling, divisor="valid", empty_value=np.nan)
    x = random_input(rng, pooling, sizes, batch=1)
    assert_agrees(pooling, x, ncnn_pool(pooling.kind, parameters, x))


@pytest.mark.repeat(10, 150)
def test_global_and_adaptive(rng):
    sizes = [rng.randint(1, 9) for _ in range(rng.choice((2, 3)))]
    is_global = rng.random() < 0.4
    counts = tuple(1 if is_global else rng.randint(1, 7) for _ in sizes)
    pooling = Pooling(rng.choice(("max", "avg")), output_size=counts)
    x = random_input(rng, pooling, sizes, batch=1)
    parameters = {GLOBAL: 1} if is_global else {ADAPTIVE: 1} | per_axis(OUTPUT_SIZE, counts)
    assert_agrees(pooling, x, ncnn_pool(pooling.kind, parameters, x).reshape(1, -1, *counts))


def test_peer_fault_same_lower_pads_the_depth_at_its_end():
    x = np.array([1, 2, 3], np.float32).reshape(1, 1, 3, 1, 1)
    parameters = per_axis(KERNEL, (2, 1, 1)) | per_axis(STRIDE, (1, 1, 1)) | {PAD_MODE: 3}
    assert_exact(ncnn_pool("max", parameters, x), [2, 3, 3])
    assert_exact(poolir.pool3d(x, "max", (2, 1, 1), 1, padding="same_lower"), [1, 2, 3])


def test_peer_fault_max_loses_a_nan():
    parameters = per_axis(KERNEL, (1, 2)) | per_axis(STRIDE, (1, 2))
    x = [1, np.nan, np.nan, 1]
    assert 1 in ncnn_pool("max", parameters, row(x))  # Which one depends on the instruction set.
    assert_exact(pool_row(x, "max", 2, 2), [np.nan, np.nan])
