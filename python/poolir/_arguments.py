"""Checks of single arguments, whose errors name the argument, its value and what was expected."""

import math
import numbers
import operator
from collections.abc import Collection
from typing import Any

import numpy as np


def integer(name: str, value: object, low: float = -math.inf, high: float = math.inf) -> int:
    if not isinstance(value, numbers.Integral) or isinstance(value, bool):
        raise TypeError(f"expected {name} to be an integer, found {value!r}")
    if not low <= int(value) <= high:
        raise ValueError(f"expected {name} from {low} to {high}, found {value}")
    return int(value)


def real(name: str, value: object) -> float:
    is_scalar = isinstance(value, np.generic) and np.can_cast(value.dtype, np.float64)
    if not (is_scalar or isinstance(value, numbers.Real)) or isinstance(value, bool):
        raise TypeError(f"expected {name} to be a real number, found {value!r}")
    number: Any = value
    try:
        return float(number)
    except OverflowError:
        raise ValueError(f"expected {name} to fit a float, found {value}") from None


def positive(name: str, value: object) -> float:
    number = real(name, value)
    if not 0 < number < math.inf:
        raise ValueError(f"expected a finite {name} above 0, found {value}")
    return number


def choice(name: str, value: object, choices: Collection[str], otherwise: str = "") -> str:
    """Return the member of `choices` that equals `value`, so that no foreign text gets past.

    `otherwise` describes the values of other types that the caller accepts.
    """
    for known in choices:
        if isinstance(value, str) and value == known:
            return known
    error = ValueError if isinstance(value, str) else TypeError
    allowed = ", ".join(map(repr, choices)) + (otherwise and f" or {otherwise}")
    raise error(f"expected {name} to be one of {allowed}, found {value!r}")


def is_sequence(value: object) -> bool:
    return isinstance(value, tuple | list) or (isinstance(value, np.ndarray) and value.ndim > 0)


def spread(name: str, value: Any, count: int) -> list[Any]:
    """Return `count` values from a sequence of that length, or from one value for all."""
    if not is_sequence(value):
        return [value] * count
    if len(value) != count:
        raise ValueError(f"expected {count} values in {name}, found {value!r}")
    return list(value)


def integers(name: str, value: object, count: int, low: int, high: int) -> tuple[int, ...]:
    return tuple(integer(name, item, low, high) for item in spread(name, value, count))


def shape(name: str, value: Any) -> tuple[int, ...]:
    if not is_sequence(value):
        raise TypeError(f"expected {name} to be a sequence of sizes, found {value!r}")
    return integers(f"a size in {name}", value, len(value), 0, 2**62)


def axes(value: Any, dimensions: int) -> tuple[int, ...]:
    """One axis or several, of which negative ones count from the end."""
    given = [operator.index(each) for each in (value if is_sequence(value) else [value])]
    if not all(-dimensions <= axis < dimensions for axis in given):
        raise ValueError(f"expected axes of {dimensions} dimensions, found {value} out of range")
    if len({axis % dimensions for axis in given}) < len(given):
        raise ValueError(f"axes must be unique, found {value}")
    return tuple(axis % dimensions for axis in given)
