"""From the arguments of a call to the op that it asks for.

A builder takes the dtypes of the call's arrays, of which the optional ones may be None.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from poolir import _arguments
from poolir._arrays import ELEMENTS, FLOATS, check_dtype
from poolir._core import MAX_EXTENT
from poolir._geometry import Sliding
from poolir._ops import Numbering, Pooling, Role
from poolir._options import KINDS, SELECTING, value_clauses

_DType = np.dtype[Any]


def _destination(out: _DType | None, is_image: bool, dtype: _DType) -> Role:
    if out is not None:
        check_dtype("out", out, dtype.name)
    return Role("out", "outs", is_image, dtype)


def _holds_sums(
    out: _DType, x: _DType, windows: Sliding | None, options: Mapping[str, object]
) -> bool:
    """Whether `out` is an integer type that is wider than `x`, and takes the codes of its sums."""
    if x.kind not in "biu" or out.kind not in "iu" or out == x or not np.can_cast(x, out):
        return False
    if (x.kind == "i") == (out.kind == "i"):
        return True
    # The op has one sign for both types, so an unsigned sum must stay clear of the sign bit.
    most = (1 if x.kind == "b" else np.iinfo(x).max) * (windows.taps if windows else MAX_EXTENT)
    return most <= np.iinfo(out).max and not options.get("input_zero_point")


def _indices(
    group: str, given: _DType | None, encoding: str, windows: Sliding | None
) -> tuple[Role, str, Numbering]:
    """The operand, the clause and the numbering of an op with indices."""
    allowed: tuple[str, ...] = ("int64", "int32")
    if encoding == "window":
        if windows is None:
            raise ValueError(
                "expected a kernel with index_encoding='window', found none; for adaptive pooling "
                "there are 'plane' and 'tensor'"
            )
        allowed = ("uint8", "int8") if windows.taps <= 255 else ("int32",)
    dtype = np.dtype(allowed[0]) if given is None else given
    check_dtype(f"{encoding} indices", dtype, *allowed)
    numbering = Numbering.TENSOR if encoding == "tensor" else Numbering.PLANE
    return Role("indices", group, False, dtype), f"index_encoding = {encoding}", numbering


def _name(windows: Sliding | None, suffix: str = "") -> str:
    return f"{'' if windows else 'adaptive_'}pool{{}}d{suffix}"


def _read_kind(given: object, options: Mapping[str, object]) -> tuple[str, Mapping[str, object]]:
    """The op's kind and options. A sum is an average that divides by 1."""
    kind = _arguments.choice("kind", given, (*KINDS, "sum"))
    if kind != "sum":
        return kind, options
    if options.get("divisor") is not None:
        raise ValueError(f"expected no divisor for a sum, found {options['divisor']!r}")
    # As in numpy.nansum, a window of NaNs has the sum 0.
    skips = options.get("nan") == "ignore" and options.get("min_count") is None
    return "avg", {**options, "divisor": 1} | ({"min_count": 0} if skips else {})


def forward(
    x: _DType,
    out: _DType | None,
    windows: Sliding | None,
    encoding: str,
    kind: object,
    options: Mapping[str, object],
    return_indices: object,
) -> Pooling:
    if out is None and isinstance(kind, str) and kind == "sum" and x.kind in "biu":
        out = np.dtype(np.uint64 if x.kind == "u" else np.int64)
    if x.kind in "iu" and x.itemsize == 8 and isinstance(kind, str) and kind in ("avg", "lp"):
        raise ValueError(
            f"expected x to have floats or integers of up to 32 bits for {kind!r}, found {x}; "
            "numpy.asarray(x, float) converts it"
        )
    kind, options = _read_kind(kind, options)
    if not isinstance(return_indices, bool | np.bool_):
        raise TypeError(f"expected return_indices to be a bool, found {return_indices!r}")
    check_dtype("x", x, *ELEMENTS)
    clauses = tuple(value_clauses(x, options, windows))
    result = (
        out if out is not None and kind == "avg" and _holds_sums(out, x, windows, options) else x
    )
    roles = (Role("x", "ins", True, x), _destination(out, False, result))
    if not return_indices:
        return Pooling(_name(windows), kind, windows, clauses, roles)
    indices, clause, numbering = _indices("outs", None, encoding, windows)
    return Pooling(_name(windows), kind, windows, (*clauses, clause), (*roles, indices), numbering)


def gradient(
    dy: _DType,
    x: _DType | None,
    indices: _DType | None,
    out: _DType | None,
    windows: Sliding | None,
    encoding: str,
    kind: object,
    options: Mapping[str, object],
) -> Pooling:
    kind, options = _read_kind(kind, options)
    check_dtype("dy", dy, *FLOATS)
    if x is not None:
        check_dtype("x", x, dy.name)
    clauses, roles = value_clauses(dy, options, windows), [Role("dy", "ins", False, dy)]
    numbering = Numbering.PLANE if kind in SELECTING else Numbering.NONE
    if indices is not None:
        role, clause, numbering = _indices("indices", indices, encoding, windows)
        clauses.append(clause)
        roles.append(role)
    elif kind != "avg" or "nan = ignore" in clauses:
        if x is None:
            wanted = "x or indices" if kind in SELECTING else "x"
            kind += " with nan='ignore'" * (kind == "avg")
            raise ValueError(f"expected {wanted} for the gradient of {kind}, found None")
        roles.append(Role("x", "input", True, x))
    roles.append(_destination(out, True, dy))
    return Pooling(_name(windows, "_grad"), kind, windows, tuple(clauses), tuple(roles), numbering)


def unpool(
    values: _DType, indices: _DType, out: _DType | None, windows: Sliding | None, encoding: str
) -> Pooling:
    check_dtype("values", values, *ELEMENTS)
    role, clause, numbering = _indices("ins", indices, encoding, windows)
    roles = (Role("values", "ins", False, values), role, _destination(out, True, values))
    return Pooling("unpool{}d", "", windows, (clause,), roles, numbering)
