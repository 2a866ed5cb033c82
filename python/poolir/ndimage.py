"""SciPy's maximum, minimum and box filters, with its signatures and defaults.

docs/filters.md says where the results differ.
"""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from poolir._arrays import Array
from poolir._filters import run_filter

__all__ = [
    "maximum_filter",
    "maximum_filter1d",
    "minimum_filter",
    "minimum_filter1d",
    "uniform_filter",
    "uniform_filter1d",
]

_Sizes = int | Sequence[int]
_Modes = str | Sequence[str]
_Output = Array | DTypeLike | None


def _box(name: str, size: _Sizes | None, footprint: ArrayLike | None) -> _Sizes:
    if footprint is None:
        if size is None:
            raise RuntimeError("expected a size or a footprint, found neither")
        return size
    if size is not None:
        warnings.warn("the footprint overrides the size", UserWarning, stacklevel=3)
    taps = np.asarray(footprint, bool)
    if not taps.any():
        raise ValueError("expected a footprint with a tap, found only zeros")
    if not taps.all():
        raise NotImplementedError(
            f"expected a footprint that is a full box, found one with gaps: "
            f"use SciPy's scipy.ndimage.{name}"
        )
    return taps.shape


def _line(size: Any) -> Any:
    if size < 1:
        raise RuntimeError(f"expected a size of at least 1, found {size}")
    return size


def maximum_filter(
    input: ArrayLike,
    size: _Sizes | None = None,
    footprint: ArrayLike | None = None,
    output: _Output = None,
    mode: _Modes = "reflect",
    cval: float = 0.0,
    origin: _Sizes = 0,
    *,
    axes: _Sizes | None = None,
) -> Array:
    """Return the maximum of the box of `size` around each element."""
    size = _box("maximum_filter", size, footprint)
    return run_filter("max", input, output, (size, mode, cval, origin, axes))


def minimum_filter(
    input: ArrayLike,
    size: _Sizes | None = None,
    footprint: ArrayLike | None = None,
    output: _Output = None,
    mode: _Modes = "reflect",
    cval: float = 0.0,
    origin: _Sizes = 0,
    *,
    axes: _Sizes | None = None,
) -> Array:
    """Return the minimum of the box of `size` around each element."""
    size = _box("minimum_filter", size, footprint)
    return run_filter("min", input, output, (size, mode, cval, origin, axes))


def uniform_filter(
    input: ArrayLike,
    size: _Sizes = 3,
    output: _Output = None,
    mode: _Modes = "reflect",
    cval: float = 0.0,
    origin: _Sizes = 0,
    *,
    axes: _Sizes | None = None,
) -> Array:
    """Return the mean of the box of `size` around each element. Integers are rounded once."""
    return run_filter("avg", input, output, (size, mode, cval, origin, axes))


def maximum_filter1d(
    input: ArrayLike,
    size: int,
    axis: int = -1,
    output: _Output = None,
    mode: str = "reflect",
    cval: float = 0.0,
    origin: int = 0,
) -> Array:
    """`maximum_filter` along one axis."""
    return run_filter("max", input, output, (_line(size), mode, cval, origin, axis))


def minimum_filter1d(
    input: ArrayLike,
    size: int,
    axis: int = -1,
    output: _Output = None,
    mode: str = "reflect",
    cval: float = 0.0,
    origin: int = 0,
) -> Array:
    """`minimum_filter` along one axis."""
    return run_filter("min", input, output, (_line(size), mode, cval, origin, axis))


def uniform_filter1d(
    input: ArrayLike,
    size: int,
    axis: int = -1,
    output: _Output = None,
    mode: str = "reflect",
    cval: float = 0.0,
    origin: int = 0,
) -> Array:
    """`uniform_filter` along one axis."""
    return run_filter("avg", input, output, (_line(size), mode, cval, origin, axis))
