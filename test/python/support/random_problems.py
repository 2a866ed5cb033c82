"""Seeded random attributes, shapes and data, biased toward where vector code goes wrong."""

import dataclasses
import math

import numpy as np
from geometry import LAYOUTS, Pooling, output_sizes, shape_of, spatial_axes
from ml_dtypes import bfloat16
from oracle import INTEGER_ROUNDINGS, code_range, is_integer

KINDS = ("max", "max", "min", "avg", "avg", "lp")
PAD_MODES = ("reflect", "symmetric", "edge", "wrap", "constant")
FLOATS = (np.float32, np.float32, np.float64, np.float16, bfloat16)
INTEGERS = (np.int8, np.uint8, np.int16, np.uint16, np.int32, np.uint32)
EXTREMES = (np.bool_, np.int64, np.uint64)
SIGNED = (np.int8, np.int16, np.int32, np.int64)
UNSIGNED = (np.bool_, np.uint8, np.uint16, np.uint32, np.uint64)

# Just below, at and above every lane count from 2 to 64, and a few unrolled multiples.
LANE_SIZES = (1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 23, 24, 25, 31, 32, 33, 63, 64, 65, 127, 130)
# Kernel, stride and pad of layers in real networks.
COMMON_WINDOWS = ((2, 2, 0), (3, 2, 0), (3, 2, 1), (3, 1, 1), (5, 1, 2), (5, 3, 0), (13, 1, 6))
WIDE_KERNELS = (8, 9, 13, 15, 16, 17, 31, 32, 33, 70)


def maybe(rng, values, chance=0.5):
    """One of `values`, or None for an attribute's default."""
    return rng.choice(values) if rng.random() < chance else None


def random_axis(rng, kernel):
    """Kernel, stride, dilation and pads."""
    stride = rng.choice((1, 1, 2, 2, 3, 4, kernel, kernel + 1))
    pads = tuple(rng.choice((0, 0, 1, kernel // 2, kernel - 1, kernel, kernel + 2)) for _ in "be")
    return kernel, stride, rng.choice((1, 1, 1, 2, 3)), pads


def random_axes(rng, rank):
    style = rng.choice(("common", "common", "any", "any", "any", "wide"))
    if style == "common":
        kernel, stride, pad = rng.choice(COMMON_WINDOWS)
        return [(kernel, stride, 1, (pad, pad))] * rank
    kernels = [rng.choice((1, 2, 2, 3, 3, 4, 5, 7)) for _ in range(rank)]
    if style == "wide":
        for axis in rng.choices(range(rank), k=2):
            kernels[axis] = rng.choice(WIDE_KERNELS)
    return [random_axis(rng, kernel) for kernel in kernels]


def random_extents(rng, rank):
    """Small leading sizes and a last one near a lane count, or now and then a tall plane."""
    sizes = [rng.choice((1, 2, 3, 4, 6, 9)) for _ in range(rank - 1)] + [rng.choice(LANE_SIZES)]
    if rng.random() < 0.15:
        rng.shuffle(sizes)
    return sizes


def sliding_geometry(rng, rank):
    kernel, strides, dilations, padding = zip(*random_axes(rng, rank), strict=True)
    sizes = random_extents(rng, rank)
    if rng.random() < 0.7:  # Make those the output's sizes instead.
        sizes = [
            (size - 1) * stride + (taps - 1) * dilation + 1 - sum(pads) + rng.randrange(stride)
            for size, taps, stride, dilation, pads in zip(
                sizes, kernel, strides, dilations, padding, strict=True
            )
        ]
    geometry = {"kernel": kernel, "strides": strides}
    if set(dilations) != {1}:
        geometry["dilations"] = dilations
    if rng.random() < 0.2:
        geometry["padding"] = rng.choice(("same_upper", "same_lower"))
    else:
        geometry["padding"] = maybe(rng, [padding], 0.9)
        geometry["rounding"] = maybe(rng, ("floor", "ceil", "ceil", "ceil_keep", "ceil_keep"))
    return geometry, sizes


def whole_plane_geometry(rng, rank):
    sizes = tuple(rng.choice((1, 3, 7, 7, 8, 14, 33, 70)) for _ in range(rank))
    return {"kernel": sizes, "strides": rng.choice((sizes, (1,) * rank))}, sizes


def adaptive_geometry(rng, rank):
    counts = random_extents(rng, rank)
    sizes = rng.choice((random_extents(rng, rank), [count * rng.randint(1, 3) for count in counts]))
    if rng.random() < 0.35:
        counts, sizes = [1] * rank, whole_plane_geometry(rng, rank)[1]
    return {"output_size": tuple(counts)}, sizes


def random_geometry(rng, kind, adaptive):
    """A pooling without value attributes and its input shape, small enough for the oracle."""
    rank, layout = rng.choice((2, 2, 3)), rng.choice(LAYOUTS)
    styles = [sliding_geometry] * 9 + [whole_plane_geometry] + [adaptive_geometry] * 2 * adaptive
    style = rng.choice(styles)
    while True:
        geometry, sizes = style(rng, rank)
        pooling = Pooling(kind, layout, **geometry)
        batch = rng.choice((1, 1, 2, 3))
        channels = rng.choice(LANE_SIZES if layout == "channels_last" else (1, 2, 3, 5, 9))
        block = rng.choice((1, 3, 4, 4, 8, 8, 16, 16, 17, 32)) if layout == "blocked" else 1
        outputs, planes = output_sizes(pooling, sizes), batch * channels * block
        positions = math.prod(outputs)
        if (
            min(*sizes, *outputs) >= 1
            and positions <= 1200
            and planes * positions <= 20_000
            and planes * math.prod(sizes) <= 200_000
            and planes * positions * math.prod(pooling.kernel or [1]) <= 1_000_000
        ):
            if rng.random() < 0.015:
                batch, channels = rng.choice(((0, channels), (batch, 0)))
            return pooling, shape_of(layout, batch, channels, sizes, block)


def random_codes(rng, dtype):
    low, high = code_range(dtype)
    return low, high, 1, high // 2, rng.randint(low, high)


def integer_attributes(rng, kind, dtype):
    codes = random_codes(rng, dtype)
    attributes = {"empty_value": maybe(rng, codes, 0.3)}
    if dtype not in INTEGERS:
        return attributes
    if rng.random() < 0.6:
        near_one = (rng.randrange(2**30, 2**31), rng.randint(29, 33))
        anything = (rng.randrange(1, 2**31), rng.randint(0, 62))
        attributes |= {
            "input_zero_point": maybe(rng, codes),
            "output_zero_point": maybe(rng, codes),
            "scale": maybe(rng, ((1, 1), (3, 2), (5, 0), near_one, near_one, anything), 0.6),
        }
    roundings = [*INTEGER_ROUNDINGS, *(["double_round"] if kind != "lp" else [])]
    return attributes | {"int_rounding": maybe(rng, roundings, 0.7)}


def value_attributes(rng, kind, dtype):
    """Random values for just the attributes that apply to this kind and type."""
    if is_integer(dtype):
        attributes = integer_attributes(rng, kind, dtype)
    else:
        attributes = {"empty_value": maybe(rng, (-math.inf, math.inf, math.nan, 1.5, -3.0), 0.3)}
        if kind in ("max", "min"):
            attributes["nan"] = maybe(rng, ("propagate", "ignore", "ignore"))
        if kind == "lp":
            attributes["p"] = maybe(rng, (1.0, 1.0, 2.0, 3.0, 0.5, 2.5), 0.7)
    if kind in ("avg", "lp"):
        constants = (1, 2, 7, 2**31 - 1) + ((-3,) if kind == "avg" else ())
        divisors = ("valid", "padded", "padded", "kernel", rng.choice(constants))
        attributes["divisor"] = maybe(rng, divisors, 0.8)
    return attributes


def random_pooling(rng, kind, dtype, adaptive=True):
    pooling, shape = random_geometry(rng, kind, adaptive)
    return dataclasses.replace(pooling, **value_attributes(rng, kind, dtype)), shape


def wide_pooling(rng, kind, dtype):
    """Windows that overlap much along some axes, up to more taps than a float sum chains."""
    while True:
        rank, layout = rng.choice((2, 2, 2, 3)), rng.choice(LAYOUTS)
        kernel = [rng.choice((1, 2, 3)) for _ in range(rank)]
        for axis in rng.choices(range(rank), k=rng.randint(1, 2)):
            kernel[axis] = rng.choice((9, 17, 21, 33, 34, 40, 53, 64, 130, 900))
        strides, dilations = ([rng.choice((1, 1, 1, 2, 5)) for _ in kernel] for _ in "sd")
        padding = [tuple(rng.choice((0, k // 2, k - 1, k)) for _ in "be") for k in kernel]
        sizes = [
            rng.randint(k // 2 + 1, 2 * k * d + 3) for k, d in zip(kernel, dilations, strict=True)
        ]
        window = map(tuple, (kernel, strides, dilations, padding))
        pooling = Pooling(kind, layout, *window, rng.choice(("floor", "floor", "ceil")))
        shape = shape_of(layout, 1, rng.choice((1, 2, 3, 5, 17, 40)), sizes, rng.choice((4, 16)))
        outputs = output_sizes(pooling, sizes)
        taps = math.prod(outputs) * math.prod(kernel) * math.prod(shape) // math.prod(sizes)
        if (
            min(outputs) >= 1
            and math.prod(outputs) <= 2000
            and max(taps, 10 * math.prod(shape)) <= 2e6
        ):
            return dataclasses.replace(pooling, **value_attributes(rng, kind, dtype)), shape


def narrow_pooling(rng, kind, dtype):
    """Many small channels-first planes."""
    while True:
        pooling, shape = random_pooling(rng, kind, dtype)
        sizes = [shape[axis] for axis in spatial_axes(pooling.layout, pooling.rank)]
        if max(math.prod(sizes), math.prod(output_sizes(pooling, sizes))) <= 100:
            planes = rng.choice((1, 2)), rng.choice((16, 19, 32, 70))
            return dataclasses.replace(pooling, layout="channels_first"), (*planes, *sizes)


def deep_pooling(rng, kind, dtype):
    """Small images whose channels fill several tiles, often exactly."""
    while True:
        pooling, shape = random_pooling(rng, kind, dtype)
        sizes = [shape[axis] for axis in spatial_axes(pooling.layout, pooling.rank)]
        if max(math.prod(sizes), math.prod(output_sizes(pooling, sizes))) <= 40:
            channels = rng.choice((48, 96, 256, 1024, 1030, 2048))
            return dataclasses.replace(pooling, layout="channels_last"), (1, *sizes, channels)


def bordered(problem):
    """The sliding ones among the problems, with a `pad_mode`."""

    def draw(rng, kind, dtype):
        pooling, shape = problem(rng, kind, dtype)
        while not pooling.padding:
            pooling, shape = problem(rng, kind, dtype)
        mode, value = rng.choice(PAD_MODES), None
        if mode == "constant":
            specials = () if kind == "lp" else (math.inf, -math.inf, math.nan)
            values = random_codes(rng, dtype) if is_integer(dtype) else (0.1, -2, 2.0, *specials)
            value = maybe(rng, values, 0.8)
        return dataclasses.replace(pooling, pad_mode=mode, pad_value=value), shape

    return draw


def skipping_nans(problem):
    """The problems, whose sums of floats skip NaN."""

    def draw(rng, kind, dtype):
        pooling, shape = problem(rng, kind, dtype)
        if is_integer(dtype):
            return pooling, shape
        taps = math.prod(pooling.kernel or [3])
        least = maybe(rng, (0, 1, 2, taps // 2, taps))
        return dataclasses.replace(pooling, nan="ignore", min_count=least), shape

    return draw


def with_indices(rng, pooling):
    """`pooling` with a random index encoding, and an index type that suits it."""
    encodings = (None, "plane", "tensor") + (() if pooling.output_size else ("window", "window"))
    pooling = dataclasses.replace(pooling, index_encoding=rng.choice(encodings))
    if pooling.index_encoding == "window":
        return pooling, np.uint8 if math.prod(pooling.kernel) <= 255 else np.int32
    return pooling, rng.choice((np.int32, np.int64))


def numpy_generator(rng):
    return np.random.default_rng(rng.getrandbits(64))


def random_data(rng, shape, dtype, finite=False):
    """Noise, ties or a constant; floats may also hold NaN, infinities and both zeros."""
    source = numpy_generator(rng)
    style = rng.choice(("noise", "noise", "noise", "ties", "ties", "one sign", "constant"))
    if is_integer(dtype):
        if dtype == np.bool_:
            return source.random(shape) < rng.choice((0.01, 0.2, 0.8, 0.99))
        low, high = code_range(dtype)
        if style == "constant":
            return np.full(shape, rng.choice((low, high, 3)), dtype)
        if style == "one sign":
            return source.choice(np.array((low, low + 1, high - 1, high), dtype), shape)
        low, high = (max(low, -3), 3) if style == "ties" else (low, high)
        return source.integers(low, high, shape, dtype, endpoint=True)
    if style == "constant":
        data = np.full(shape, rng.choice((0.1, -7.3, 0.0)))
    elif style == "ties":
        data = source.choice((-2.0, -1.0, -0.0, 0.0, 1.0, 2.0), shape)
    else:
        data = source.normal(size=shape) * rng.choice((1, 1, 100))
        data = abs(data) * rng.choice((-1, 1)) if style == "one sign" else data
    if not finite and rng.random() < 0.4:
        specials = rng.sample((np.nan, np.nan, np.inf, -np.inf), rng.randint(1, 3))
        chosen = source.random(shape) < rng.choice((0.002, 0.02, 0.2, 0.95))
        data = np.where(chosen, source.choice(specials, shape), data)
    return data.astype(dtype)


def random_input(rng, pooling, shape, dtype, finite=False):
    """Random data, with gaps if `pooling` skips them."""
    data = random_data(rng, shape, dtype, finite)
    if pooling.skips_nans:
        data[numpy_generator(rng).random(shape) < rng.choice((0, 0.1, 0.5, 0.95))] = np.nan
    return data


def spoil_indices(rng, pooling, codes, input_shape):
    """`codes` with some replaced by indices out of range, and some by arbitrary ones."""
    limit = math.prod(input_shape)
    if pooling.index_encoding == "window":
        limit = math.prod(pooling.kernel)
    elif pooling.index_encoding != "tensor":
        limit = math.prod(input_shape[axis] for axis in spatial_axes(pooling.layout, pooling.rank))
    source, info = numpy_generator(rng), np.iinfo(codes.dtype)
    if limit:
        arbitrary = source.integers(0, limit, codes.shape).astype(codes.dtype)
        codes = np.where(source.random(codes.shape) < 0.3, arbitrary, codes)
    hostile = (-1, -2, limit, limit + 1, info.min, info.max, 2**32, 2**32 + 1, -(2**32))
    hostile = [code for code in hostile if info.min <= code <= info.max and not 0 <= code < limit]
    spoiled = source.choice(np.array(hostile, codes.dtype), codes.shape)
    return np.where(source.random(codes.shape) < 0.2, spoiled, codes)
