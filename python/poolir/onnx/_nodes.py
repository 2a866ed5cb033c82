"""What an ONNX pooling node asks for, in poolir's terms. A 1-D node becomes one row of 2-D."""

import contextlib
from collections.abc import Callable, Collection, Iterator
from typing import Any, NamedTuple

import numpy as np
import onnx

from poolir import _arguments
from poolir._arrays import Array
from poolir._core import MAX_EXTENT
from poolir._geometry import Adaptive, Layout, Shape, Sliding, Windows

CONTRIB = "com.microsoft"
"""The domain of ONNX Runtime's own operators, which its quantizer and optimizer write."""

SLIDING_OPS = {
    "MaxPool": "max",
    "AveragePool": "avg",
    "LpPool": "lp",
    f"{CONTRIB}.NhwcMaxPool": "max",
    f"{CONTRIB}.QLinearAveragePool": "avg",
}
GLOBAL_OPS = {
    "GlobalMaxPool": "max",
    "GlobalAveragePool": "avg",
    "GlobalLpPool": "lp",
    f"{CONTRIB}.QLinearGlobalAveragePool": "avg",
}
REDUCTIONS = {
    "ReduceMax": "max",
    "ReduceMin": "min",
    "ReduceMean": "avg",
    "ReduceSum": "avg",
    "ReduceL1": "lp",
    "ReduceL2": "lp",
}
_KINDS = SLIDING_OPS | GLOBAL_OPS | REDUCTIONS | {"MaxUnpool": ""}
POOLING_OPS = tuple(_KINDS)

_FIXED_OPTIONS = {"ReduceSum": {"divisor": 1}, "ReduceL1": {"p": 1}}
_AUTO_PADS = ("NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER")


def op_name(node: onnx.NodeProto) -> str:
    """The operator, after its domain unless that is the standard one."""
    return str(node.op_type) if node.domain in ("", "ai.onnx") else f"{node.domain}.{node.op_type}"


def describe(node: onnx.NodeProto) -> str:
    return f"{node.op_type} node {node.name or next(iter(node.output), '')!r}"


def attributes_of(node: onnx.NodeProto) -> dict[str, Any]:
    values = ((each.name, onnx.helper.get_attribute_value(each)) for each in node.attribute)
    return {name: value.decode() if isinstance(value, bytes) else value for name, value in values}


def is_channels_last(node: onnx.NodeProto) -> bool:
    return node.op_type == "NhwcMaxPool" or bool(attributes_of(node).get("channels_last"))


@contextlib.contextmanager
def naming(node: onnx.NodeProto) -> Iterator[None]:
    """Put the node's name before the message of any bad input."""
    try:
        yield
    except (TypeError, ValueError) as error:
        kind = TypeError if isinstance(error, TypeError) else ValueError
        raise kind(f"{describe(node)}: {error}") from None


def without(sizes: Collection[Any], axes: Collection[int]) -> tuple[Any, ...]:
    return tuple(size for axis, size in enumerate(sizes) if axis not in axes)


class CropRule(NamedTuple):
    """SAME with a kernel below the stride can leave elements over after the last window.

    ONNX's formula then gives negative pads, and ONNX Runtime skips half of them at the beginning.
    """

    stride: int
    reach: int
    """The window's span, and one more for SAME_LOWER."""

    def at(self, size: int) -> int:
        """How many elements are skipped on an axis of this size."""
        return max(0, (size - 1) % self.stride + 1 - self.reach) // 2


class PoolingNode:
    """A node of `POOLING_OPS`, applied to an input of the given shape.

    `fetch` returns the value of another of its inputs, by name. `shape`, `layout` and `windows` are
    those of the op, whose operands have some axes of size 1 that the node's do not: `row_axes` in
    the inputs, and `dropped_axes` in the results.
    """

    def __init__(
        self, proto: onnx.NodeProto, shape: Shape, dtype: Any, fetch: Callable[[str], Array]
    ) -> None:
        if len(shape) < 3 or (len(shape) > 5 and proto.op_type != "MaxUnpool"):
            raise ValueError(f"expected an input of 3 to 5 dimensions, found shape {shape}")
        self._proto, self._fetch, self._attributes = proto, fetch, attributes_of(proto)
        self._name, self._rank = op_name(proto), len(shape) - 2
        self.kind = _KINDS[self._name]
        self.has_indices = any(proto.output[1:])
        self.is_column_major = self._attributes.get("storage_order", 0) == 1
        if self.has_indices and self._name != "MaxPool":
            raise ValueError(f"expected one output, found {len(proto.output)}")

        reduced = self._reduced_axes() if self._name in REDUCTIONS else set()
        is_last = 1 in reduced or is_channels_last(proto)
        self.layout = Layout("channels_last" if is_last else "channels_first", max(self._rank, 2))
        self.row_axes = (self.layout.axes.start,) * (self._rank == 1)
        self.shape = shape
        for axis in self.row_axes:
            self.shape = (*shape[:axis], 1, *shape[axis:])
            reduced = {axis + 1} if reduced else reduced
        keeps_axes = self._attributes.get("keepdims", 1)
        self.dropped_axes = self.row_axes + (() if keeps_axes else tuple(reduced))
        self.windows = self._windows(reduced)
        self.options = self._options(dtype)

    def _input(self, position: int) -> Array | None:
        names = self._proto.input[position : position + 1]
        return self._fetch(names[0]) if any(names) else None

    def _reduced_axes(self) -> set[int]:
        """Some spatial axes of a channels-first input, or all those of a channels-last one."""
        given = self._attributes["axes"] if "axes" in self._attributes else self._input(1)
        count = self._rank + 2
        listed = () if given is None else _arguments.spread("axes", given, np.size(given))
        axes = {_arguments.integer("axes", each, -count, count - 1) % count for each in listed}
        if not axes or (min(axes) < 2 and axes != set(range(1, count - 1))):
            found = sorted(axes) or "no list of them"
            raise ValueError(f"expected spatial axes of a {count}-D input, found {found}")
        return axes

    def _per_axis(self, name: str) -> list[int]:
        values = self._attributes.get(name, 1)
        return [1] * len(self.row_axes) + _arguments.spread(name, values, self._rank)

    def _pads(self) -> list[tuple[int, int]]:
        pads = _arguments.spread("pads", self._attributes.get("pads", 0), 2 * self._rank)
        pairs = zip(pads[: self._rank], pads[self._rank :], strict=True)
        return [(0, 0)] * len(self.row_axes) + list(pairs)

    def _windows(self, reduced: Collection[int]) -> Windows:
        if self._name in GLOBAL_OPS or reduced:
            kept = [axis for axis in self.layout.axes if reduced and axis not in reduced]
            return Adaptive(tuple(self.shape[a] if a in kept else 1 for a in self.layout.axes))
        if "kernel_shape" not in self._attributes:
            raise ValueError("expected the attribute kernel_shape, found none")
        mode = _arguments.choice(
            "auto_pad", self._attributes.get("auto_pad") or "NOTSET", _AUTO_PADS
        )
        padding = self._pads() if mode == "NOTSET" else 0 if mode == "VALID" else mode.lower()
        is_ceil = self._attributes.get("ceil_mode") and not isinstance(padding, str)
        kernel, strides, dilations = map(self._per_axis, ("kernel_shape", "strides", "dilations"))
        rounding = "ceil" if is_ceil else "floor"
        return Sliding.parse(self.layout.rank, kernel, strides, padding, dilations, rounding)

    def _options(self, dtype: Any) -> dict[str, Any]:
        is_quantized = self._proto.op_type.startswith("QLinear")
        if dtype.kind in "iu" and self.kind in ("avg", "lp") and not is_quantized:
            raise TypeError(f"expected floats, since ONNX's integer sums wrap, found {dtype}")
        if self._name in _FIXED_OPTIONS:
            return _FIXED_OPTIONS[self._name]
        if self.kind == "lp":
            return {"p": self._attributes.get("p", 2)}
        counts_padding = self.kind == "avg" and self._attributes.get("count_include_pad")
        if is_quantized:
            return self._quantization(dtype) | ({"divisor": "kernel"} if counts_padding else {})
        return {"divisor": "padded"} if counts_padding else {}

    def _scalar(self, position: int, default: int | None = None) -> Any:
        value = self._input(position)
        if value is not None and value.size != 1:
            raise ValueError(f"expected one value in input {position}, found shape {value.shape}")
        return default if value is None else value.item()

    def _quantization(self, dtype: Any) -> dict[str, Any]:
        x_scale, y_scale = (_arguments.positive("scale", self._scalar(at)) for at in (1, 3))
        if dtype not in (np.int8, np.uint8):
            raise TypeError(f"expected an input of int8 or uint8, found {dtype}")
        low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
        x_zero, y_zero = (
            _arguments.integer("a zero point", self._scalar(at, 0), low, high) for at in (2, 4)
        )
        # Of sliding windows, ONNX Runtime rounds the codes themselves, which decides ties.
        is_plain = self._name in SLIDING_OPS and not self._attributes.get("count_include_pad")
        if is_plain and (x_scale, x_zero) == (y_scale, y_zero):
            x_zero = y_zero = 0
        return {
            "scale": x_scale / y_scale,
            "input_zero_point": x_zero,
            "output_zero_point": y_zero,
            "int_rounding": "half_even",
        }

    def crop_rules(self) -> dict[int, CropRule]:
        """By the op's axis, where SAME may call for a negative pad."""
        windows = self.windows
        if not isinstance(windows, Sliding) or not windows.rule.startswith("same"):
            return {}
        bias = int(windows.rule == "same_lower")
        rules = (
            CropRule(s, span + bias) for s, span in zip(windows.strides, windows.spans, strict=True)
        )
        return {
            a: rule for a, rule in zip(self.layout.axes, rules, strict=True) if rule.at(rule.stride)
        }

    def unpooled_sizes(self) -> tuple[int, ...]:
        """MaxUnpool's spatial sizes, to which its indices refer."""
        if (output_shape := self._input(2)) is not None:
            given = _arguments.integers("output_shape", output_shape, self._rank + 2, 0, MAX_EXTENT)
            if any(self.shape[axis] not in (None, given[axis]) for axis in (0, 1)):
                raise ValueError(
                    f"expected output_shape to start with {self.shape[:2]}, found {given}"
                )
            sizes = [1] * len(self.row_axes) + list(given[2:])
        else:
            known = [size for size in self.shape[2:] if size is not None]
            if len(known) != self.layout.rank:
                shape = without(self.shape, self.row_axes)
                raise ValueError(f"expected an input with known spatial sizes, found shape {shape}")
            lists = (self._per_axis("kernel_shape"), self._per_axis("strides"), self._pads())
            sizes = [
                (n - 1) * s + k - sum(pads) for n, k, s, pads in zip(known, *lists, strict=True)
            ]
        return _arguments.integers("the output size", sizes, self.layout.rank, 1, MAX_EXTENT)
