"""The keywords that decide values, spelled as clauses of an op."""

import math
import numbers
from collections.abc import Mapping
from typing import Any, TypedDict

import numpy as np

from poolir import _arguments
from poolir._arrays import CODES

KINDS = ("max", "min", "avg", "lp")
SELECTING = ("max", "min")

_INT32_MAX = 2**31 - 1
_MAX_SHIFT = 62
_INT_ROUNDINGS = ("half_away", "half_even", "toward_zero", "double_round")


class Options(TypedDict, total=False):
    """Keywords that every pooling function takes. None stands for the default."""

    divisor: str | int | None
    p: float | None
    nan: str | None
    empty_value: float | None
    int_rounding: str | None
    input_zero_point: int | None
    output_zero_point: int | None
    scale: float | tuple[int, int] | None


def _spell_real(value: float) -> str:
    # MLIR wants a point in every real number.
    return repr(value) if "e" not in repr(value) else f"{value:.17e}"


def _spell_scale(value: object) -> str:
    if _arguments.is_sequence(value):
        multiplier, shift = _arguments.spread("scale", value, 2)
    else:
        ratio = _arguments.positive("scale", value)
        if not 2.0**-_MAX_SHIFT <= ratio <= _INT32_MAX:
            raise ValueError(f"expected scale from 2**-{_MAX_SHIFT} to {_INT32_MAX}, found {value}")
        shift = min(31 - math.frexp(ratio)[1], _MAX_SHIFT)
        multiplier = round(math.ldexp(ratio, shift))
        while multiplier % 2 == 0 and shift > 0:
            multiplier, shift = multiplier // 2, shift - 1
    multiplier = _arguments.integer("the multiplier of scale", multiplier, 1, _INT32_MAX)
    return f"[{multiplier}, {_arguments.integer('the shift of scale', shift, 0, _MAX_SHIFT)}]"


def _spell(name: str, value: object, dtype: np.dtype[Any]) -> str:
    match name:
        case "divisor" if not isinstance(value, numbers.Integral):
            return _arguments.choice(name, value, ("valid", "padded", "kernel"), "an integer")
        case "scale":
            return _spell_scale(value)
        case "nan":
            return _arguments.choice(name, value, ("propagate", "ignore"))
        case "int_rounding":
            return _arguments.choice(name, value, _INT_ROUNDINGS)
        case "p":
            return _spell_real(_arguments.positive(name, value))
        case "empty_value" if dtype.name not in CODES:
            return _spell_real(_arguments.real(name, value))
        case _:
            return str(_arguments.integer(name, value))


def value_clauses(kind: str, dtype: np.dtype[Any], options: Mapping[str, object]) -> list[str]:
    """Spell the `Options`. The op's verifier checks their ranges, and that they suit `kind`."""
    clauses = ["unsigned"] if dtype.kind == "u" else []
    for name in options:
        if name not in Options.__annotations__:
            raise TypeError(f"got an unexpected keyword argument {name!r}")
    for name in Options.__annotations__:
        if (value := options.get(name)) is not None:
            clauses.append(f"{name} = {_spell(name, value, dtype)}")
    return clauses
