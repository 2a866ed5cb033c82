"""Arm NN's reference Pooling2d: both roundings and padding methods, in floats and quantized."""

import json
from pathlib import Path

import numpy as np
import pytest
from commands import run
from comparison import assert_agrees, changed, random_input, random_layer
from geometry import Pooling, output_shape, pads_and_count
from rows import assert_exact, pool_row, row

ALGORITHMS = {"max": "Max", "avg": "Average", "lp": "L2"}
DATA_TYPES = {"float32": "Float32", "uint8": "QAsymmU8", "int8": "QAsymmS8", "int16": "QSymmS16"}
DATA_LAYOUTS = {"channels_first": "NCHW", "channels_last": "NHWC"}


def armnn_pool(pooling, x, shape):
    """The layer whose descriptor has `pooling`'s values, for an output of `shape`."""
    (top, bottom), (left, right) = pooling.padding
    method = "IgnoreValue" if pooling.divisor == "padded" else "Exclude"
    rounding = "Ceiling" if pooling.rounding == "ceil" else "Floor"
    descriptor = {
        "PoolType": f"PoolingAlgorithm_{ALGORITHMS[pooling.kind]}",
        "PaddingMethod": f"PaddingMethod_{method}",
        "OutputShapeRounding": f"OutputShapeRounding_{rounding}",
        "DataLayout": f"DataLayout_{DATA_LAYOUTS[pooling.layout]}",
        "PadTop": top,
        "PadBottom": bottom,
        "PadLeft": left,
        "PadRight": right,
        **dict(zip(("PoolHeight", "PoolWidth"), pooling.kernel, strict=True)),
        **dict(zip(("StrideY", "StrideX"), pooling.strides, strict=True)),
    }

    def tensor(shape, scale, zero_point):
        data_type = DATA_TYPES[x.dtype.name]
        return {"type": data_type, "shape": shape, "scale": scale, "zero_point": zero_point or 0}

    multiplier, shift = pooling.scale or (1, 0)
    request = {
        "descriptor": descriptor,
        "input": tensor(x.shape, multiplier / 2**shift, pooling.input_zero_point),
        "output": tensor(shape, 1.0, pooling.output_zero_point),
        "data": x.ravel().tolist(),
        "dtype": x.dtype.name,
    }
    script = Path(__file__).with_name("armnn_pool.py")
    reply = run("/usr/bin/python3", "-I", script, stdin=json.dumps(request))
    return np.array(json.loads(reply.splitlines()[-1]), x.dtype).reshape(shape)


def without_last_window_in_padding(pooling, sizes):
    """Arm NN drops such a window under floor too; one stride less of end padding does the same."""
    padding = []
    for axis, (size, stride) in enumerate(zip(sizes, pooling.strides, strict=True)):
        begin, end, count = pads_and_count(pooling, axis, size)
        dropped = pooling.rounding == "floor" and (count - 1) * stride - begin >= size
        padding.append((begin, max(0, end - stride) if dropped else end))
    return changed(pooling, padding=tuple(padding))


def random_armnn_layer(rng):
    def draw_pads(taps):
        return rng.randint(0, taps), rng.randint(0, taps)

    pooling, sizes = random_layer(rng, 2, draw_pads, list(ALGORITHMS))
    return changed(
        pooling,
        layout=rng.choice(list(DATA_LAYOUTS)),
        rounding=rng.choice(("floor", "ceil")),
        divisor=None if pooling.kind == "max" else rng.choice(("valid", "padded")),
    ), sizes


def compare(pooling, sizes, x, codes=0):
    ours = without_last_window_in_padding(pooling, sizes)
    ours = changed(ours, empty_value=pooling.output_zero_point or 0)
    assert_agrees(ours, x, armnn_pool(pooling, x, output_shape(ours, x.shape)), codes)


@pytest.mark.repeat(16, 300)
def test_float(rng):
    pooling, sizes = random_armnn_layer(rng)
    compare(pooling, sizes, random_input(rng, pooling, sizes))


@pytest.mark.repeat(12, 300)
def test_quantized(rng):
    pooling, sizes = random_armnn_layer(rng)
    dtype = rng.choice((np.uint8, np.int8, np.int16))
    pooling = changed(pooling, scale=rng.choice(((1, 0), (3, 2), (21, 4))))
    if dtype != np.int16:
        zero_points = [rng.randint(np.iinfo(dtype).min, np.iinfo(dtype).max) for _ in range(2)]
        pooling = changed(
            pooling, input_zero_point=zero_points[0], output_zero_point=zero_points[1]
        )
    compare(pooling, sizes, random_input(rng, pooling, sizes, dtype), codes=1)


def test_peer_fault_max_misses_an_empty_window_just_past_the_input():
    # Of the windows at 0, 1 and 2 it drops the last, and does not see that the second is empty.
    pooling = Pooling("max", kernel=(1, 1), strides=(1, 1), padding=((0, 0), (0, 2)))
    assert_exact(armnn_pool(pooling, row([5]), (1, 1, 1, 2)), [5, np.finfo(np.float32).min])
    assert_exact(pool_row([5], "max", 1, pads=(0, 1), empty_value=0.0), [5, 0])
