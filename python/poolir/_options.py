"""The keywords that decide values, spelled as clauses of an op."""

import math
import numbers
from collections.abc import Mapping
from typing import Any, TypedDict

import numpy as np

from poolir import _arguments
from poolir._arrays import FLOATS
from poolir._geometry import Sliding

KINDS = ("max", "min", "avg", "lp")
SELECTING = ("max", "min")

_INT32_MAX = 2**31 - 1
_MAX_SHIFT = 62
_PAD_MODES = ("constant", "reflect", "symmetric", "edge", "wrap")
_INT_ROUNDINGS = ("half_away", "half_even", "toward_zero", "double_round")


class Options(TypedDict, total=False):
    """Keywords that every pooling function takes. None stands for the default."""

    pad_mode: str | None
    pad_value: float | None
    divisor: str | int | None
    p: float | None
    nan: str | None
    min_count: int | None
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


def _spell_element(name: str, value: object, dtype: np.dtype[Any]) -> str:
    if dtype.name in FLOATS:
        return _spell_real(_arguments.real(name, value))
    if dtype.kind == "b" and isinstance(value, bool | np.bool_):
        value = int(value)
    if dtype.itemsize < 8:
        return str(_arguments.integer(name, value))
    # The IR spells every 64-bit integer as a signed one.
    code = _arguments.integer(name, value, np.iinfo(dtype).min, np.iinfo(dtype).max)
    return str((code + 2**63) % 2**64 - 2**63)


def _spell(name: str, value: object, dtype: np.dtype[Any]) -> str:
    match name:
        case "divisor" if not isinstance(value, numbers.Integral):
            return _arguments.choice(name, value, ("valid", "padded", "kernel"), "an integer")
        case "scale":
            return _spell_scale(value)
        case "nan":
            return _arguments.choice(name, value, ("propagate", "ignore"))
        case "pad_mode":
            return _arguments.choice(name, value, _PAD_MODES)
        case "int_rounding":
            return _arguments.choice(name, value, _INT_ROUNDINGS)
        case "p":
            return _spell_real(_arguments.positive(name, value))
        case "empty_value" | "pad_value":
            return _spell_element(name, value, dtype)
        case _:
            return str(_arguments.integer(name, value))


def value_clauses(
    dtype: np.dtype[Any], options: Mapping[str, object], windows: Sliding | None
) -> list[str]:
    """Spell the `Options`. The op's verifier checks their ranges, and that they suit its kind."""
    clauses = ["unsigned"] if dtype.kind == "u" else []
    for name in options:
        if name not in Options.__annotations__:
            raise TypeError(f"got an unexpected keyword argument {name!r}")
    for name in Options.__annotations__:
        if (value := options.get(name)) is not None:
            if name.startswith("pad_") and windows is None:
                raise ValueError(f"expected {name} only on sliding windows, found adaptive ones")
            clauses.append(f"{name} = {_spell(name, value, dtype)}")
    return clauses
