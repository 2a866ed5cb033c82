"""From the arguments of one of SciPy's filters to the poolings that compute it."""

import functools
import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from poolir import _arguments
from poolir._arrays import CODES, ELEMENTS, FLOATS, Array, limits_of
from poolir._dispatch import MAX_CALLS
from poolir._functions import run_forward

_DType = np.dtype[Any]

_PAD_MODES = {
    "reflect": "symmetric",
    "mirror": "reflect",
    "nearest": "edge",
    "wrap": "wrap",
    "constant": "constant",
    "grid-mirror": "symmetric",
    "grid-wrap": "wrap",
    "grid-constant": "constant",
}
_MOST_AXES = 3


class _Axis(NamedTuple):
    number: int
    size: int
    before: int
    pad_mode: str


def _spread(name: str, value: Any, count: int) -> list[Any]:
    if isinstance(value, tuple) and len(value) != count:
        # Callers may look for SciPy's words.
        raise RuntimeError(
            f"expected {count} values in {name}, found {value}: "
            "a sequence argument must have length equal to input rank"
        )
    return _arguments.spread(name, value, count)


def _read_axes(ndim: int, size: Any, mode: Any, origin: Any, axes: Any) -> Iterator[_Axis]:
    numbers = range(ndim) if axes is None else _arguments.axes(axes, ndim)
    given = {"size": size, "mode": mode, "origin": origin}
    lists = (_spread(name, value, len(numbers)) for name, value in given.items())
    for number, taps, name, shift in zip(numbers, *lists, strict=True):
        if (taps := int(taps)) <= 1:
            continue
        before = taps // 2 + _arguments.integer("origin", shift)
        if not 0 <= before < taps:
            raise ValueError(f"expected an origin within the size {taps}, found {shift}")
        if name not in _PAD_MODES:
            raise RuntimeError(f"expected a mode among {', '.join(_PAD_MODES)}, found {name!r}")
        yield _Axis(number, taps, before, _PAD_MODES[name])


def _group(axes: list[_Axis]) -> list[list[_Axis]]:
    """One pooling takes neighbouring axes with one mode."""
    groups: list[list[_Axis]] = []
    for axis in sorted(axes, reverse=True):
        last = groups[-1] if groups else []
        if (
            last
            and last[-1].pad_mode == axis.pad_mode
            and last[-1].number < axis.number + _MOST_AXES
        ):
            between = range(axis.number + 1, last[0].number)
            last[:0] = [axis, *(_Axis(number, 1, 0, axis.pad_mode) for number in between)]
        else:
            groups.append([axis])
    return groups[::-1]


def _clip(value: Any, dtype: _DType) -> int:
    low, high = limits_of(dtype)
    return int(min(max(value, low), high))


def _working_type(kind: str, x: _DType, y: _DType, passes: int, cval: Any) -> _DType:
    """The input's, if that gives the values that SciPy's float64 does."""
    if x.name not in ELEMENTS:
        raise TypeError(f"expected a real dtype of up to 64 bits, found {x}: use SciPy for it")
    if x.name in FLOATS:
        suffices = x == y if kind == "avg" or cval else True
        suffices &= kind != "avg" or passes == 1 or x.itemsize >= 4
    elif not math.isnan(cval) and kind != "avg":
        suffices = x == y or _clip(cval, x) == cval
    else:
        suffices = x == y and x.name in CODES and passes == 1 and not math.isnan(cval)
        suffices = suffices and _clip(cval, x) == cval
    return x if suffices else np.dtype(np.float64)


@functools.lru_cache(MAX_CALLS)
def _plan(
    kind: str, ndim: int, x: _DType, y: _DType, arguments: tuple[Any, ...]
) -> tuple[_DType, list[tuple[Any, ...]]]:
    """The dtype to work in, and the arguments of each pooling."""
    size, mode, cval, origin, axes = arguments
    groups = _group(list(_read_axes(ndim, size, mode, origin, axes)))
    has_constant = any(group[0].pad_mode == "constant" for group in groups)
    if not has_constant:
        cval = 0
    elif not isinstance(cval, int | np.integer):
        cval = _arguments.real("cval", cval)
    dtype = _working_type(kind, x.newbyteorder("="), y.newbyteorder("="), len(groups), cval)
    cval = float(cval) if dtype.name in FLOATS else _clip(cval, dtype)
    # A mean that will be rounded to an integer is divided only once, so that its ties are exact.
    divides_once = kind == "avg" and y.name not in FLOATS and len(groups) > 1
    passes, taps = [], 1
    for group in groups:
        numbers, sizes, befores, modes = zip(*group, strict=True)
        options: dict[str, Any] = {"pad_mode": modes[0]}
        if modes[0] == "constant":
            options["pad_value"] = cval * taps
        if divides_once:
            taps *= math.prod(sizes)
            options["divisor"] = taps if group is groups[-1] else 1
        pads = tuple((each, size - 1 - each) for size, each in zip(sizes, befores, strict=True))
        windows = (sizes, 1, pads, 1, "floor")
        passes.append(
            (len(group), windows, "channels_first", numbers, "plane", kind, options, False)
        )
    return dtype, passes


def _hashable(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        value = value.tolist()
    return tuple(value) if np.iterable(value) and not isinstance(value, str) else value


def _filter(kind: str, x: Array, out: Array | None, y: _DType, arguments: Any) -> Array:
    try:
        dtype, passes = _plan(kind, x.ndim, x.dtype, y, arguments)
    except TypeError:
        dtype, passes = _plan(kind, x.ndim, x.dtype, y, tuple(map(_hashable, arguments)))
    values = x
    if x.size and passes:
        values = x if x.dtype == dtype else x.astype(dtype)
        for each in passes[:-1]:
            values = run_forward((values, None, None), each)
        if dtype == y and (out is None or not np.may_share_memory(values, out)):
            result: Array = run_forward((values, out, None), passes[-1])
            return result
        values = run_forward((values, None, None), passes[-1])
        if kind == "avg" and y.kind in "biu" and dtype.kind == "f":
            values = np.trunc(values + np.copysign(0.5, values))
    if out is None:
        return values.astype(y)
    np.copyto(out, values, "unsafe")
    return out


def _read_output(output: Any, x: Array) -> tuple[Array | None, _DType]:
    if output is None:
        return None, x.dtype if x.dtype.isnative else x.dtype.newbyteorder("=")
    if isinstance(output, type | np.dtype | str):
        if (dtype := np.dtype(output)).kind not in "biufc" and dtype.name not in FLOATS:
            raise RuntimeError(f"expected the output to have a numeric dtype, found {dtype}")
        return None, dtype
    if not isinstance(output, np.ndarray):
        raise TypeError(f"expected output to be a dtype or an array, found {type(output).__name__}")
    if output.shape != x.shape:
        raise RuntimeError(f"expected the output to have shape {x.shape}, found {output.shape}")
    return output, output.dtype


def run_filter(kind: str, input: object, output: Any, arguments: tuple[Any, ...]) -> Array:
    """`arguments` are SciPy's size, mode, cval, origin and axes, unchecked."""
    x = np.asarray(input)
    out, dtype = _read_output(output, x)
    if x.dtype.kind != "c":
        return _filter(kind, x, out, dtype, arguments)
    if kind != "avg":
        raise TypeError(f"expected real numbers, which have an order, found {x.dtype}")
    if out is None:
        out = np.empty(x.shape, np.promote_types(dtype, np.complex64))
    if out.dtype.kind != "c":
        raise RuntimeError(f"expected a complex output for a complex input, found {dtype}")
    size, mode, cval, *others = arguments
    for part in (np.real, np.imag):
        _filter(kind, part(x), part(out), part(out).dtype, (size, mode, part(cval), *others))
    return out
