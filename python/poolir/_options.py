"""The keywords that decide values, checked and spelled as clauses of an op."""

import math
from collections.abc import Mapping
from typing import Any, TypedDict

import numpy as np

from poolir import _arguments
from poolir._arrays import CODES

KINDS = ("max", "min", "avg", "lp")
SELECTING = ("max", "min")

_INT32_MAX = 2**31 - 1
_MAX_SHIFT = 62
_ON_INTEGERS = ("int_rounding", "input_zero_point", "output_zero_point", "scale")
_KINDS_OF = {"divisor": ("avg", "lp"), "p": ("lp",), "nan": SELECTING}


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


def _spell_divisor(value: object, kind: str) -> str:
    if isinstance(value, str):
        return _arguments.choice("divisor", value, ("valid", "padded", "kernel"))
    divisor = _arguments.integer("divisor", value, 1 if kind == "lp" else -_INT32_MAX, _INT32_MAX)
    if divisor == 0:
        raise ValueError("expected a non-zero divisor, found 0")
    return str(divisor)


def _spell(name: str, value: object, kind: str, dtype: np.dtype[Any]) -> str:
    is_integer = dtype.name in CODES
    match name:
        case "divisor":
            return _spell_divisor(value, kind)
        case "scale":
            return _spell_scale(value)
        case "nan":
            return _arguments.choice(name, value, ("propagate", "ignore"))
        case "int_rounding":
            return _arguments.choice(name, value, ("half_away", "half_even", "toward_zero"))
        case "p":
            p = _arguments.positive(name, value)
            if is_integer and p != 2:
                raise ValueError(f"expected p to be 2 for {dtype}, found {value}")
            return _spell_real(p)
        case _ if is_integer:
            return str(_arguments.integer(name, value, np.iinfo(dtype).min, np.iinfo(dtype).max))
        case _:
            return _spell_real(_arguments.real(name, value))


def value_clauses(kind: str, dtype: np.dtype[Any], options: Mapping[str, object]) -> list[str]:
    """Check the `Options` against the kind and the element type, and spell them."""
    clauses = ["unsigned"] if dtype.kind == "u" else []
    for name in options:
        if name not in Options.__annotations__:
            raise TypeError(f"got an unexpected keyword argument {name!r}")
    for name in Options.__annotations__:
        if (value := options.get(name)) is None:
            continue
        if kind not in _KINDS_OF.get(name, KINDS):
            kinds = " and ".join(_KINDS_OF[name])
            raise ValueError(f"expected {name} only with {kinds}, found it with {kind!r}")
        if name in (("nan",) if dtype.name in CODES else _ON_INTEGERS):
            arrays = "floats" if name == "nan" else "integers"
            raise ValueError(f"expected {name} only with {arrays}, found it with {dtype}")
        clauses.append(f"{name} = {_spell(name, value, kind, dtype)}")
    return clauses
