"""Forward calls that no single kernel computes: on masked arrays, and some sums."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from poolir import _arguments
from poolir._arrays import FLOATS, Array, as_array, as_output, check_shape, limits_of
from poolir._options import SELECTING

_Pool = Callable[[Array, object, Mapping[str, object]], Array]
"""Pools an array by the call's windows, with another kind and other options."""


class _Call(NamedTuple):
    """The last arguments of a forward call."""

    kind: object
    options: Mapping[str, object]
    return_indices: object


def _borders(options: Mapping[str, object], constant: object) -> dict[str, object]:
    mode = options.get("pad_mode")
    return {"pad_mode": mode, "pad_value": constant if mode == "constant" else None}


def _sum_halves(pool: _Pool, x: Array, options: Mapping[str, object]) -> Array:
    """The sums of 64-bit integers wrap, as NumPy's do."""
    given = {name for name, value in options.items() if value is not None}
    if others := given - {"pad_mode", "pad_value"}:
        raise ValueError(f"expected no {min(others)} for a sum of {x.dtype}, found one")
    pad = _arguments.integer("pad_value", options.get("pad_value") or 0, *limits_of(x.dtype))
    low, high = (
        pool((x >> shift).astype(np.uint32), "sum", _borders(options, (pad >> shift) % 2**32))
        for shift in (0, 32)
    )
    return np.asarray((high << 32) + low).view(x.dtype.name)


def _pool_masked(pool: _Pool, x: Any, kind: object, given: Mapping[str, object]) -> Array:
    """Masked elements are missing. So is a result that has too few others."""
    options, data, missing = dict(given), np.asarray(x), np.ma.getmaskarray(x)
    least = options.pop("min_count", None)
    least = 1 if least is None else _arguments.integer("min_count", least, 0)
    is_float = data.dtype.name in FLOATS
    if is_float and options.get("nan") == "ignore":
        missing = missing | np.isnan(data)
    if kind in SELECTING:
        loser = np.array(limits_of(data.dtype)[kind == "min"], data.dtype)
        y = pool(np.where(missing, loser, data), kind, options)
    elif kind == "sum":
        y = pool(np.where(missing, np.zeros((), data.dtype), data), kind, options)
    else:
        filled = np.where(missing, np.array(np.nan, data.dtype if is_float else float), data)
        y = pool(filled, kind, options | {"nan": "ignore"})
        if (spoiled := np.isnan(filled) & ~missing).any():
            y[pool(spoiled, "max", _borders(options, False))] = np.nan
    mask = pool(~missing, "sum", _borders(options, True)) < least
    if y.dtype.name in FLOATS:
        y[mask] = np.nan
    return np.ma.masked_array(y, mask)


def _deliver(y: Array, out: Any) -> Any:
    if out is None:
        return y
    array = as_output("out", out.data if np.ma.isMaskedArray(out) else out)
    check_shape("out", array.shape, y.shape)
    if not np.can_cast(y.dtype, array.dtype):
        raise TypeError(f"expected out to hold any {y.dtype}, found {array.dtype}")
    np.copyto(array, y)
    if np.ma.isMaskedArray(out):
        out.mask = np.ma.getmaskarray(y)
    return out


def detour(run: Callable[..., Any], given: Any, arguments: tuple[Any, ...], sizes: object) -> Any:
    """Return the result, or None if one kernel computes it. `run` makes a forward call."""
    (x, out, _), call = given, _Call(*arguments[-3:])

    def pool(array: Array, kind: object, options: Mapping[str, object]) -> Array:
        y: Array = run((array, None, None), (*arguments[:-3], kind, options, False), sizes)
        return y

    if call.return_indices is not False:
        return None
    if isinstance(x, np.ndarray) and type(x) is not np.ndarray and np.ma.isMaskedArray(x):
        return _deliver(_pool_masked(pool, x, call.kind, call.options), out)
    if not isinstance(call.kind, str) or call.kind != "sum":
        return None
    x = as_array("x", x)
    wanted = None if out is None else as_output("out", out).dtype
    if wanted is not None and wanted.kind == "f" and wanted.name != x.dtype.name:
        if np.can_cast(x.dtype, wanted):
            return _deliver(pool(x.astype(wanted), "sum", call.options), out)
    elif x.dtype.kind in "iu" and x.dtype.itemsize == 8:
        return _deliver(_sum_halves(pool, x, call.options), out)
    return None
