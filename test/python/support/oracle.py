"""The V, I and B rules of docs/spec.md, one window at a time. It never imports poolir.

Results are `Bounds`: the interval that the rules allow for each element, a point where they
demand an exact value.
"""

import functools
import math
from dataclasses import dataclass, replace
from fractions import Fraction

import ml_dtypes
import numpy as np
from geometry import output_shape, spatial_last, windows

INTEGER_ROUNDINGS = {
    "half_away": lambda value: math.floor(abs(value) + Fraction(1, 2)) * (-1 if value < 0 else 1),
    "half_even": round,
    "toward_zero": math.trunc,
}


def round_twice(value, shift):
    """`double_round`: half up to the bits that a shift by 31 keeps, then half away."""
    unit = 2 ** max(shift - 31, 0)
    return INTEGER_ROUNDINGS["half_away"](Fraction(math.floor(value * unit + Fraction(1, 2)), unit))


@dataclass(frozen=True)
class Bounds:
    """Closed intervals in a type that holds the elements exactly. NaN demands a NaN."""

    low: np.ndarray
    high: np.ndarray

    @classmethod
    def exactly(cls, values):
        values = np.asarray(values)
        values = values.astype(real_type(values.dtype))
        return cls(values, values)

    @classmethod
    def around(cls, exact, magnitude, dtype):
        """V6: the error allowed in a float sum whose terms' absolute values add to `magnitude`."""
        info = ml_dtypes.finfo(dtype)
        error = (1e-13 if info.bits == 64 else 1e-5) * magnitude
        with np.errstate(all="ignore"):
            if info.bits == 16:
                exponent = np.floor(np.log2(np.maximum(abs(exact), float(info.smallest_normal))))
                error = error + float(info.eps) * 2**exponent
            error = np.where(np.isfinite(exact), error, 0)
        low, high = exact - error, exact + error
        largest = float(info.max)
        return cls(np.where(low < -largest, -np.inf, low), np.where(high > largest, np.inf, high))

    def check(self, actual, what="the result"):
        assert actual.shape == self.low.shape, f"{what} is {actual.shape}, not {self.low.shape}"
        with np.errstate(invalid="ignore"):
            actual = actual.astype(real_type(actual.dtype))
        inside = (self.low <= actual) & (actual <= self.high)
        wrong = np.argwhere(~np.where(np.isnan(self.low), np.isnan(actual), inside))
        lines = [
            f"  {at.tolist()}: {actual[*at]} is not in [{self.low[*at]}, {self.high[*at]}]"
            for at in wrong[:8]
        ]
        assert not lines, "\n".join([f"{len(wrong)} of {actual.size} wrong in {what}:", *lines])


def is_integer(dtype):
    return np.dtype(dtype).kind in "biu"


def real_type(dtype):
    """A float type that holds every value of `dtype`."""
    return np.longdouble if is_integer(dtype) and np.dtype(dtype).itemsize == 8 else np.float64


def code_range(dtype):
    return (0, 1) if dtype == np.bool_ else (np.iinfo(dtype).min, np.iinfo(dtype).max)


def pad_value(pooling, dtype):
    """G10."""
    value = pooling.input_zero_point or 0 if pooling.pad_value is None else pooling.pad_value
    return np.array(value, dtype).astype(real_type(dtype))


def empty_value(pooling, dtype):
    """V4."""
    if pooling.empty_value is not None:
        return pooling.empty_value
    if pooling.skips_nans and pooling.min_count != 0:
        return np.nan
    if pooling.kind in ("avg", "lp"):
        return pooling.output_zero_point or 0
    if is_integer(dtype):
        return code_range(dtype)[pooling.kind == "min"]
    return -np.inf if pooling.kind == "max" else np.inf


def winner(pooling, taps):
    """V3 and I1: which of the taps along the last axis a max or min picks."""
    nan = np.isnan(taps)
    ranked = taps if pooling.kind == "max" else -taps
    best = np.where(nan, -np.inf, ranked).max(-1, keepdims=True)
    first_best = (ranked == best).argmax(-1)  # The first tap, if all are NaN.
    if pooling.nan == "ignore":
        return first_best
    last_nan = taps.shape[-1] - 1 - nan[..., ::-1].argmax(-1)
    return np.where(nan.any(-1), last_nan, first_best)


def pick(taps, choice):
    return np.take_along_axis(taps, choice[..., None], -1)[..., 0]


def without_nans(pooling, taps, divisor):
    """V8: the terms of a sum, and its divisor, which is NaN where they are too few."""
    if not pooling.skips_nans:
        return taps, divisor
    nan = np.isnan(taps)
    if isinstance(pooling.divisor or ("valid" if pooling.kind == "avg" else 1), str):
        divisor = divisor - nan.sum(-1)
    least = 1 if pooling.min_count is None else pooling.min_count
    return np.where(nan, 0, taps), np.where((~nan).sum(-1) < least, np.nan, divisor)


def reduce_floats(pooling, taps, divisor):
    """V1: the value of a window, and the magnitude that its error is relative to."""
    if pooling.kind in ("max", "min"):
        return pick(taps, winner(pooling, taps)), 0
    taps = taps.astype(np.longdouble)
    if pooling.kind == "avg":
        return taps.sum(-1) / divisor, abs(taps).sum(-1) / abs(divisor)
    p = pooling.p or 2
    norm = ((abs(taps) ** p).sum(-1) / divisor) ** (1 / np.longdouble(p))
    return norm, norm * max(1, 1 / p)


def exact_average(taps, divisor, dtype):
    """V6: the correctly rounded average where no order of the sum rounds, and elsewhere NaN."""
    info = ml_dtypes.finfo(dtype)
    # The taps are multiples of `unit`, and the accumulator holds every sum of those.
    _, top = np.frexp(abs(taps).sum(-1, keepdims=True))
    unit = np.ldexp(np.longdouble(1), top - (53 if info.bits == 64 else 24))
    is_exact = (taps % unit == 0).all(-1) & (top[..., 0] <= max(info.maxexp, 128))
    if info.bits == 64:
        return np.where(is_exact, taps.sum(-1) / divisor, np.nan)
    quotient = taps.sum(-1).astype(np.longdouble) / divisor
    last_place = np.maximum(np.frexp(quotient)[1] - 1, info.minexp) - info.nmant
    rounded = np.ldexp(np.rint(np.ldexp(quotient, -last_place)), last_place).astype(np.float64)
    return np.where(is_exact, rounded.astype(dtype).astype(np.float64), np.nan)


def requantize(pooling, values, divisor, dtype):
    """V7: scales, rounds once and saturates, in rational arithmetic."""
    multiplier, shift = pooling.scale or (1, 0)
    factor = Fraction(multiplier, divisor * 2**shift)
    roundings = INTEGER_ROUNDINGS | {"double_round": lambda value: round_twice(value, shift)}
    to_integer = roundings[pooling.int_rounding or "half_away"]
    zero, (low, high) = pooling.output_zero_point or 0, code_range(dtype)
    codes = [to_integer(Fraction(value) * factor) + zero for value in values.ravel().tolist()]
    return np.array([min(max(code, low), high) for code in codes], dtype).reshape(values.shape)


def reduce_integers(pooling, taps, divisor, dtype):
    """The lowest and highest code allowed for a window. They differ only for lp, done in f32."""
    centred = taps.astype(object) - (pooling.input_zero_point or 0)
    if pooling.kind == "lp":
        norm = np.sqrt((centred**2).sum(-1).astype(np.float64) / divisor)
        return [requantize(pooling, norm * (1 + error), 1, dtype) for error in (-1e-5, 1e-5)]
    if pooling.kind == "avg":
        return [requantize(pooling, centred.sum(-1), divisor, dtype)] * 2
    extreme = centred.max(-1) if pooling.kind == "max" else centred.min(-1)
    return [requantize(pooling, extreme, 1, dtype)] * 2


@np.errstate(all="ignore")
def pool(pooling, x, rounds_correctly=True, result_type=None):
    """The bounds on the forward result."""
    integer, dtype = is_integer(x.dtype), result_type or x.dtype
    shape, empty = output_shape(pooling, x.shape), empty_value(pooling, dtype)
    first = np.full(shape, empty, real_type(dtype))
    second = np.full(shape, empty if integer else 0, real_type(dtype))
    exact = np.full(shape, empty, np.float64)
    filled = np.zeros(shape, bool)
    planes = spatial_last(x if integer else x.astype(np.float64), pooling)
    views = [spatial_last(array, pooling) for array in (first, second, filled)]
    reduce = functools.partial(reduce_integers, dtype=dtype) if integer else reduce_floats
    for window in windows(pooling, x.shape):
        taps = window.taps(planes, pad_value(pooling, x.dtype))
        taps, divisor = without_nans(pooling, taps, window.divisor(pooling))
        results = reduce(pooling, taps, divisor)
        if pooling.kind == "avg" and not integer:
            spatial_last(exact, pooling)[window.output] = exact_average(taps, divisor, x.dtype)
        for view, result in zip(views, (*results, True), strict=True):
            view[window.output] = result
    if integer:
        return Bounds(first, second)
    if pooling.kind in ("max", "min"):
        return Bounds.exactly(first)
    bounds = Bounds.around(first, second, x.dtype)
    is_open = filled & (np.isnan(exact) | (pooling.kind == "lp") | (not rounds_correctly))
    return Bounds(*(np.where(is_open, side, exact) for side in (bounds.low, bounds.high)))


def flat_positions(pooling, shape):
    """Each element's row-major position in a tensor of `shape`, with the spatial axes last."""
    return spatial_last(np.arange(math.prod(shape)).reshape(shape), pooling)


def indices(pooling, x):
    """I1 and I2, as int64 with -1 for an empty window."""
    result = np.full(output_shape(pooling, x.shape), -1)
    planes = spatial_last(x.astype(real_type(x.dtype)), pooling)
    if pooling.index_encoding == "tensor":
        codes = flat_positions(pooling, x.shape)
    else:
        sizes = planes.shape[-pooling.rank :]
        codes = np.arange(math.prod(sizes)).reshape(sizes)
    for window in windows(pooling, x.shape):
        taps = window.taps(planes, pad_value(pooling, x.dtype))
        names = window.tap_numbers() if pooling.index_encoding == "window" else window.taps(codes)
        chosen = pick(np.broadcast_to(names, taps.shape), winner(pooling, taps))
        spatial_last(result, pooling)[window.output] = chosen
    return result


def decode(pooling, codes, input_shape):
    """I2 and I3: the flat position in the input that each index names, or -1 if it names none."""
    codes = codes.astype(np.int64)
    if pooling.index_encoding == "tensor":
        return np.where((codes >= 0) & (codes < math.prod(input_shape)), codes, -1)
    targets = np.full(codes.shape, -1)
    positions = flat_positions(pooling, input_shape)
    codes, view = spatial_last(codes, pooling), spatial_last(targets, pooling)
    if pooling.index_encoding == "window":
        for window in windows(pooling, input_shape):
            named = window.tap_numbers() == codes[window.output][..., None]
            view[window.output] = np.where(named, window.taps(positions), -1).max(-1)
        return targets
    for plane in np.ndindex(codes.shape[: -pooling.rank]):
        own, code = positions[plane].ravel(), codes[plane]
        inside = (code >= 0) & (code < own.size)
        view[plane][inside] = own[code[inside]]
    return targets


def unpool(pooling, values, codes, shape):
    """I3."""
    result = np.zeros(shape, values.dtype)
    for value, target in zip(values.flat, decode(pooling, codes, shape).flat, strict=True):
        if target >= 0:
            result.flat[target] = value
    return Bounds.exactly(result)


def contributions(pooling, dy, x, codes):
    """B1, B2 and B4: yields flat positions in the input, and what each receives from `dy`."""
    if pooling.kind in ("max", "min"):
        targets = decode(pooling, indices(pooling, x) if codes is None else codes, x.shape)
        positions = flat_positions(pooling, x.shape)
        for window in windows(pooling, x.shape):
            target = spatial_last(targets, pooling)[window.output]
            is_own = (window.taps(positions) == target[..., None]).any(-1) & (target >= 0)
            yield target[is_own], spatial_last(dy, pooling)[window.output][is_own]
        return
    planes, positions = spatial_last(x, pooling), flat_positions(pooling, x.shape)
    for window in windows(pooling, x.shape):
        found = window.taps(planes, pooling.pad_value)
        taps, divisor = without_nans(pooling, found, window.divisor(pooling))
        share = np.broadcast_to(spatial_last(dy, pooling)[window.output][..., None], taps.shape)
        if pooling.kind == "lp":
            norm = reduce_floats(pooling, taps, divisor)[0][..., None].astype(np.float64)
            slope = np.sign(taps) * (abs(taps) / norm) ** ((pooling.p or 2) - 1)
            share = np.where((taps == 0) | (norm == 0), 0, share * slope)
        targets, divisor = window.taps(positions), np.asarray(divisor)[..., None]
        is_taken = (targets >= 0) & ~(pooling.skips_nans & (np.isnan(found) | np.isnan(divisor)))
        yield targets[is_taken], (share / divisor)[is_taken]


@np.errstate(all="ignore")
def gradient(pooling, dy, x, codes=None):
    """B3: the bounds on the input gradient, from saved indices if `codes` is given."""
    # A border can take thousands of terms, and their sum in f64 would err more than a kernel may.
    total, magnitude = np.zeros(x.size, np.longdouble), np.zeros(x.size)
    pooling = replace(pooling, pad_value=pad_value(pooling, x.dtype))
    wide = dy.astype(np.float64), x.astype(np.float64)
    for targets, terms in contributions(pooling, *wide, codes):
        np.add.at(total, targets, np.asarray(terms, total.dtype))
        np.add.at(magnitude, targets, abs(terms))
    if pooling.kind == "lp":
        magnitude *= max(pooling.p or 2, 1 / (pooling.p or 2))
    bounds = Bounds.around(total.astype(np.float64), magnitude, dy.dtype)
    low, high = (np.where(magnitude == 0, 0, side) for side in (bounds.low, bounds.high))
    return Bounds(low.reshape(x.shape), high.reshape(x.shape))
