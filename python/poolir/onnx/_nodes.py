"""What an ONNX pooling node asks for, in poolir's terms. A 1-D node becomes one row of 2-D."""

import contextlib
from collections.abc import Iterator, Sequence
from typing import Any

import onnx

from poolir import _arguments
from poolir._core import MAX_EXTENT
from poolir._geometry import Shape

_KINDS = {"MaxPool": "max", "AveragePool": "avg", "LpPool": "lp"}
POOLING_OPS = (*_KINDS, *(f"Global{name}" for name in _KINDS), "MaxUnpool")

_AUTO_PADS = ("NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER")

# Before version 1.24, ONNX defined MaxUnpool's indices within the inferred shape, and padded the
# result to output_shape. No opset marks the change, so the installed package decides.
_PADS_TO_OUTPUT_SHAPE = tuple(map(int, onnx.__version__.split(".")[:2])) < (1, 24)


def is_standard(node: onnx.NodeProto, op_types: Sequence[str]) -> bool:
    return node.domain in ("", "ai.onnx") and node.op_type in op_types


def attributes_of(node: onnx.NodeProto) -> dict[str, Any]:
    values = ((each.name, onnx.helper.get_attribute_value(each)) for each in node.attribute)
    return {name: value.decode() if isinstance(value, bytes) else value for name, value in values}


@contextlib.contextmanager
def naming(node: onnx.NodeProto) -> Iterator[None]:
    """Put the node's name before the message of any bad input."""
    try:
        yield
    except (TypeError, ValueError) as error:
        kind = TypeError if isinstance(error, TypeError) else ValueError
        raise kind(
            f"{node.op_type} node {node.name or ''.join(node.output[:1])!r}: {error}"
        ) from None


class PoolingNode:
    """A node of `POOLING_OPS`, applied to an input of the given shape."""

    def __init__(self, node: onnx.NodeProto, shape: Shape) -> None:
        if not 3 <= len(shape) <= 5:
            raise ValueError(f"expected an input of 3 to 5 dimensions, found shape {shape}")
        self._attributes = attributes_of(node)
        self.is_row = len(shape) == 3
        self.shape = self.lifted(shape)
        self.rank = len(self.shape) - 2
        self.is_global = node.op_type.startswith("Global")
        self.kind = _KINDS.get(node.op_type.removeprefix("Global"), "")
        self.has_indices = any(node.output[1:])
        self.is_column_major = self._attributes.get("storage_order", 0) == 1 and not self.is_row

    def lifted(self, shape: Shape) -> Shape:
        return (*shape[:2], 1, *shape[2:]) if self.is_row else shape

    def lowered(self, shape: Shape) -> Shape:
        return (*shape[:2], *shape[3:]) if self.is_row else shape

    def _per_axis(self, name: str) -> list[int]:
        values = self._attributes.get(name, 1)
        return [1] * self.is_row + _arguments.spread(name, values, self.rank - self.is_row)

    def _padding(self) -> object:
        mode = self._attributes.get("auto_pad") or "NOTSET"
        if _arguments.choice("auto_pad", mode, _AUTO_PADS) != "NOTSET":
            return 0 if mode == "VALID" else mode.lower()
        rank = self.rank - self.is_row
        pads = _arguments.spread("pads", self._attributes.get("pads", 0), 2 * rank)
        return [(0, 0)] * self.is_row + list(zip(pads[:rank], pads[rank:], strict=True))

    def window_arguments(self) -> tuple[Any, ...]:
        """The arguments that follow the kind, in `pool2d` or `adaptive_pool2d`."""
        if self.is_global:
            return (1,)
        if "kernel_shape" not in self._attributes:
            raise ValueError("expected the attribute kernel_shape, found none")
        padding = self._padding()
        is_ceil = self._attributes.get("ceil_mode") and not isinstance(padding, str)
        kernel, strides, dilations = map(self._per_axis, ("kernel_shape", "strides", "dilations"))
        return kernel, strides, padding, dilations, "ceil" if is_ceil else "floor"

    def options(self) -> dict[str, Any]:
        if self.kind == "lp":
            return {"p": self._attributes.get("p", 2)}
        return {"divisor": "padded"} if self._attributes.get("count_include_pad") else {}


def unpooled_sizes(
    node: onnx.NodeProto, shape: Shape, output_shape: object
) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """MaxUnpool's spatial sizes: those that its indices refer to, and the result's."""
    attributes, rank = attributes_of(node), len(shape) - 2
    spatial = [size for size in shape[2:] if size is not None]
    if not spatial or len(spatial) != rank:
        raise ValueError(f"expected an input with known spatial sizes, found shape {shape}")
    kernel = _arguments.integers(
        "kernel_shape", attributes.get("kernel_shape"), rank, 1, MAX_EXTENT
    )
    strides = _arguments.integers("strides", attributes.get("strides", 1), rank, 1, MAX_EXTENT)
    pads = _arguments.integers("pads", attributes.get("pads", 0), 2 * rank, 0, MAX_EXTENT)
    sizes = inferred = tuple(
        (size - 1) * strides[axis] + kernel[axis] - pads[axis] - pads[rank + axis]
        for axis, size in enumerate(spatial)
    )
    if output_shape is not None:
        given = _arguments.integers("output_shape", output_shape, rank + 2, 0, MAX_EXTENT)
        if any(shape[axis] not in (None, given[axis]) for axis in (0, 1)):
            raise ValueError(f"expected output_shape to start with {shape[:2]}, found {given}")
        sizes = given[2:]
    # An output_shape that is too small to be padding can only be meant the newer way.
    is_padded = _PADS_TO_OUTPUT_SHAPE and all(map(int.__le__, inferred, sizes))
    indexed = inferred if is_padded else sizes
    return _arguments.integers("the output size", indexed, rank, 1, MAX_EXTENT), sizes
