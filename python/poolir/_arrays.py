"""The arrays that the functions accept, and their element types."""

import contextlib
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike

from poolir import _core

Array = np.ndarray[Any, np.dtype[Any]]

FLOATS = {"float32": "f32", "float64": "f64", "float16": "f16", "bfloat16": "bf16"}
CODES = {f"{sign}int{bits}": f"i{bits}" for bits in (8, 16, 32) for sign in ("", "u")}
ELEMENTS = FLOATS | CODES | {"int64": "i64", "uint64": "i64", "bool": "i1"}
"""The last three have only maxima and minima, and bool also sums into a wider type."""


class DLPackArray(Protocol):
    """Any array that exports itself through DLPack, NumPy's included."""

    def __dlpack__(self) -> Any: ...


Input = DLPackArray | ArrayLike


def as_output(name: str, value: object) -> Array:
    """View a NumPy or DLPack array as a NumPy array, without a copy."""
    try:
        array = _core.view_dlpack(value)
    except TypeError as error:
        raise TypeError(f"{name}: {error}") from None
    if not isinstance(array, np.ndarray):
        found = type(value).__name__
        raise TypeError(f"expected {name} to be a NumPy or DLPack array, found {found}")
    return array


def as_array(name: str, value: object) -> Array:
    """The same, but take whatever `numpy.asarray` makes numbers of too."""
    try:
        return as_output(name, value)
    except TypeError as error:
        if not isinstance(value, np.ndarray):
            with contextlib.suppress(TypeError, ValueError, RuntimeError):
                if (array := np.asarray(value)).dtype.kind not in "OSU":
                    return array
        raise error


def limits_of(dtype: np.dtype[Any]) -> tuple[float, float]:
    """Its lowest and its highest value."""
    if dtype.name in FLOATS:
        return -np.inf, np.inf
    return (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)


def check_dtype(name: str, dtype: np.dtype[Any], *allowed: str) -> None:
    if dtype.name not in allowed:
        names = " or ".join(filter(None, (", ".join(allowed[:-1]), allowed[-1])))
        raise TypeError(f"expected {name} to have dtype {names}, found {dtype}")


def check_shape(name: str, found: tuple[int | None, ...], shape: tuple[int | None, ...]) -> None:
    if found != shape:
        raise ValueError(f"expected {name} to have shape {shape}, found {found}")
