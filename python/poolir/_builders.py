"""From the arguments of a call to the op that it asks for.

A builder takes the call's arrays, any of which may be None, and then its other arguments.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from poolir import _arguments
from poolir._arrays import CODES, FLOATS, Array, check_dtype, check_shape
from poolir._geometry import (
    Adaptive,
    Layout,
    Shape,
    Windows,
    known_elements,
    parse_windows,
    pooled_shape,
)
from poolir._ops import Op, Operand
from poolir._options import KINDS, SELECTING, value_clauses

_ENCODINGS = ("plane", "tensor", "window")

Request = tuple[int, object, tuple[object, ...], object, object, Mapping[str, object]]
"""What a forward call and its gradient share, unchecked: the number of spatial axes, the kind, the
arguments of the windows, the layout, the index encoding and the options. A plain tuple, for speed.
"""


def _parse(request: Request) -> tuple[str, Layout, Windows, Mapping[str, object], str]:
    rank, kind, window_arguments, layout, index_encoding, options = request
    return (
        _arguments.choice("kind", kind, KINDS),
        Layout.parse(layout, rank),
        parse_windows(rank, window_arguments),
        options,
        _arguments.choice("index_encoding", index_encoding, _ENCODINGS),
    )


def _head(suffix: str, kind: str, layout: Layout, windows: Windows, clauses: list[str]) -> str:
    name = f"pool.{'adaptive_' if isinstance(windows, Adaptive) else ''}pool{layout.rank}d{suffix}"
    return " ".join([name, kind, layout.name, *windows.clauses(), *clauses])


def _index_dtypes(encoding: str, windows: Windows | None, image: Shape) -> tuple[str, ...]:
    """The dtypes that indices may have, starting with the one that is returned."""
    if encoding == "window":
        if isinstance(windows, Adaptive):
            raise ValueError(
                "expected index_encoding 'plane' or 'tensor' for adaptive pooling, found 'window'"
            )
        if windows is None:
            raise ValueError("expected a kernel with index_encoding='window', found none")
        return ("uint8", "int8") if windows.taps <= 255 else ("int32",)
    is_long = encoding == "tensor" and known_elements(image) >= 2**31
    return ("int64",) if is_long else ("int64", "int32")


def _destination(out: Array | None, shape: Shape, dtype: np.dtype[Any]) -> Operand:
    if out is None:
        return Operand("out", "outs", shape, dtype.newbyteorder("="))
    check_dtype("out", out.dtype, dtype.name)
    check_shape("out", out.shape, shape)
    if not out.flags.writeable:
        raise ValueError("expected out to be writable, found it read-only")
    return Operand.of("out", "outs", out)


def _pooled(operand: Operand, layout: Layout, windows: Windows) -> Operand:
    """Global pooling stays global in a kernel for any sizes."""
    return (
        replace(operand, fixed_axes=layout.axes)
        if windows == Adaptive((1,) * layout.rank)
        else operand
    )


def pool_op(
    x: Operand,
    kind: str,
    layout: Layout,
    windows: Windows,
    options: Mapping[str, object],
    encoding: str | None = None,
    out: Array | None = None,
) -> Op:
    """A forward op, which also gives indices if they have an encoding."""
    check_dtype(x.name, x.dtype, *FLOATS, *CODES)
    shape = pooled_shape(x.name, x.shape, layout, windows)
    clauses = value_clauses(kind, x.dtype, options)
    outputs = [_destination(out, shape, x.dtype)]
    if encoding:
        layout.check_plane(x.shape)
        clauses.append(f"index_encoding = {encoding}")
        dtype = np.dtype(_index_dtypes(encoding, windows, x.shape)[0])
        outputs.append(Operand("indices", "outs", shape, dtype))
    operands = (x, *(_pooled(output, layout, windows) for output in outputs))
    return Op(_head("", kind, layout, windows, clauses), layout, operands)


def forward(
    x: Array, out: Array | None, indices: Array | None, request: Request, return_indices: object
) -> Op:
    """`indices`, like `out`, is a destination that the caller has allocated."""
    kind, layout, windows, options, encoding = _parse(request)
    if not isinstance(return_indices, bool | np.bool_):
        raise TypeError(f"expected return_indices to be a bool, found {return_indices!r}")
    image = Operand.of("x", "ins", x)
    return pool_op(image, kind, layout, windows, options, encoding if return_indices else None, out)


def _image_shape(x: Array | None, input_shape: object) -> Shape:
    if input_shape is None:
        if x is None:
            raise ValueError("expected x or input_shape, found neither")
        return tuple(x.shape)
    shape = _arguments.shape("input_shape", input_shape)
    if x is not None and x.shape != shape:
        raise ValueError(f"expected input_shape to be x's shape {x.shape}, found {shape}")
    return shape


def gradient(
    dy: Array,
    x: Array | None,
    indices: Array | None,
    out: Array | None,
    request: Request,
    input_shape: object,
) -> Op:
    kind, layout, windows, options, encoding = _parse(request)
    check_dtype("dy", dy.dtype, *FLOATS)
    if x is not None:
        check_dtype("x", x.dtype, dy.dtype.name)
    image = _image_shape(x, input_shape)
    check_shape(
        "dy", dy.shape, pooled_shape("input_shape" if x is None else "x", image, layout, windows)
    )
    if kind in SELECTING:
        layout.check_plane(image)

    clauses = value_clauses(kind, dy.dtype, options)
    inputs = [_pooled(Operand.of("dy", "ins", dy), layout, windows)]
    if indices is not None:
        check_dtype(f"{encoding} indices", indices.dtype, *_index_dtypes(encoding, windows, image))
        check_shape("indices", indices.shape, dy.shape)
        clauses.append(f"index_encoding = {encoding}")
        inputs.append(_pooled(Operand.of("indices", "indices", indices), layout, windows))
    elif kind != "avg":
        if x is None:
            wanted = "x or indices" if kind in SELECTING else "x"
            raise ValueError(f"expected {wanted} for the gradient of {kind}, found None")
        inputs.append(Operand.of("x", "input", x))
    head = _head("_grad", kind, layout, windows, clauses)
    return Op(head, layout, (*inputs, _destination(out, image, dy.dtype)))


def unpool_op(
    values: Operand,
    indices: Operand,
    spatial: Shape,
    layout: Layout,
    encoding: str,
    windows: Windows | None = None,
    out: Array | None = None,
) -> Op:
    """An unpooling into an image of the `spatial` sizes."""
    check_dtype(values.name, values.dtype, *FLOATS, *CODES)
    layout.check(values.name, values.shape)
    image = layout.resized(values.shape, spatial)
    layout.check_plane(image)
    check_dtype(f"{encoding} indices", indices.dtype, *_index_dtypes(encoding, windows, image))
    check_shape("indices", indices.shape, values.shape)
    clauses = [f"index_encoding = {encoding}"]
    if windows:
        check_shape(values.name, values.shape, pooled_shape("output_size", image, layout, windows))
        clauses = windows.clauses() + clauses
    head = " ".join([f"pool.unpool{layout.rank}d", layout.name, *clauses])
    return Op(head, layout, (values, indices, _destination(out, image, values.dtype)))


def unpool(
    values: Array,
    indices: Array,
    out: Array | None,
    rank: int,
    output_size: object,
    window_arguments: tuple[object, ...],
    layout: object,
    index_encoding: object,
) -> Op:
    has_windows = window_arguments[0] is not None
    if not has_windows and repr(window_arguments) != repr((None, None, 0, 1, "floor")):
        raise ValueError(
            "expected a kernel with strides, padding, dilations or rounding, found none"
        )
    return unpool_op(
        Operand.of("values", "ins", values),
        Operand.of("indices", "ins", indices),
        Adaptive.parse(rank, output_size).sizes,
        Layout.parse(layout, rank),
        _arguments.choice("index_encoding", index_encoding, _ENCODINGS),
        parse_windows(rank, window_arguments) if has_windows else None,
        out,
    )
