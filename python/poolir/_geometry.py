"""Layouts and windows: the checked form of the arguments that decide shapes."""

import math
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from typing import Any

from poolir import _arguments, _core
from poolir._core import MAX_EXTENT, MAX_PARAMETER

Shape = tuple[int | None, ...]
"""None stands for a size that is only known at run time."""

# In the order of the compiler's size rules.
_ROUNDINGS = ("floor", "ceil", "ceil_keep")
_AUTO_PADS = ("same_upper", "same_lower")


@dataclass(frozen=True)
class Layout:
    """Where the spatial axes of an array are."""

    name: str
    rank: int

    @staticmethod
    def parse(name: object, rank: int) -> "Layout":
        names = ("channels_first", "channels_last", "blocked")
        return Layout(_arguments.choice("layout", name, names), rank)

    @property
    def axes(self) -> range:
        first = 1 if self.name == "channels_last" else 2
        return range(first, first + self.rank)

    def axes_of(self, name: str, dimensions: int, given: object = None) -> Sequence[int]:
        """The spatial axes of an array, which may lack the batch, or the channels too."""
        if given is not None:
            if self.name != "channels_first":
                raise ValueError(f"expected axes or a layout, found both {given} and {self.name!r}")
            if len(axes := _arguments.axes(given, dimensions)) != self.rank:
                raise ValueError(
                    f"expected {self.rank} axes for {self.rank}-D pooling, found {given}"
                )
            return axes
        others = dimensions - self.rank
        if others not in ((3,) if self.name == "blocked" else (0, 1, 2)):
            expected = (
                self.rank + 3 if self.name == "blocked" else f"{self.rank} to {self.rank + 2}"
            )
            raise ValueError(
                f"expected {name} to have {expected} dimensions for {self.rank}-D pooling in the "
                f"layout {self.name!r}, found {dimensions}; axes= names any others"
            )
        first = max(others - (self.name != "channels_first"), 0)
        return range(first, first + self.rank)


@dataclass(frozen=True)
class Sliding:
    """Windows that slide by a stride."""

    kernel: tuple[int, ...]
    strides: tuple[int, ...]
    dilations: tuple[int, ...]
    pad_begin: tuple[int, ...]
    pad_end: tuple[int, ...]
    rule: str  # A rounding or a SAME mode.

    @staticmethod
    def parse(
        rank: int,
        kernel: object,
        strides: object,
        padding: Any,
        dilations: object,
        rounding: object,
    ) -> "Sliding":
        rule = _arguments.choice("rounding", rounding, _ROUNDINGS)
        if isinstance(padding, str):
            mode = _arguments.choice("padding", padding, _AUTO_PADS, "sizes")
            if rule != "floor":
                raise ValueError(f"expected no rounding with padding={padding!r}, found {rule!r}")
            rule, padding = mode, 0
        if rank == 1 and _arguments.is_sequence(padding) and len(padding) == 2:
            padding = [padding]
        pads = [
            _arguments.integers("padding", pair, 2, 0, MAX_PARAMETER)
            for pair in _arguments.spread("padding", padding, rank)
        ]
        strides = kernel if strides is None else strides
        windows = Sliding(
            _arguments.integers("kernel", kernel, rank, 1, MAX_PARAMETER),
            _arguments.integers("strides", strides, rank, 1, MAX_PARAMETER),
            _arguments.integers("dilations", dilations, rank, 1, MAX_PARAMETER),
            tuple(begin for begin, _ in pads),
            tuple(end for _, end in pads),
            rule,
        )
        if max(windows.taps, *windows.spans) > MAX_EXTENT:
            raise ValueError(
                f"expected a window whose taps and span are at most {MAX_EXTENT}, "
                f"found kernel {windows.kernel} with dilations {windows.dilations}"
            )
        return windows

    @property
    def taps(self) -> int:
        return math.prod(self.kernel)

    @property
    def spans(self) -> tuple[int, ...]:
        return tuple((k - 1) * d + 1 for k, d in zip(self.kernel, self.dilations, strict=True))

    @property
    def per_axis(self) -> list[tuple[int, ...]]:
        """The fields of each axis, in the order of the compiler's `Window`."""
        rule = (_ROUNDINGS + _AUTO_PADS).index(self.rule)
        return [(*fields, rule) for fields in zip(*astuple(self)[:-1], strict=True)]

    def reordered(self, axes: Sequence[int]) -> "Sliding":
        """The windows of these axes. A series becomes the one row of an image."""
        rows = [(1, 1, 1, 0, 0)] * (len(axes) == 1) + [self.per_axis[a][:-1] for a in axes]
        kernel, strides, dilations, begin, end = zip(*rows, strict=True)
        return Sliding(kernel, strides, dilations, begin, end, self.rule)

    def clauses(self, axis: int | None = None) -> list[str]:
        """The clauses of a pooling op or, given an axis, of `pool.output_size`."""
        lists = {"kernel": self.kernel, "strides": self.strides}
        if max(self.dilations) > 1:
            lists["dilations"] = self.dilations
        if any(self.pad_begin + self.pad_end):
            lists |= {"pad_begin": self.pad_begin, "pad_end": self.pad_end}
        clauses = [
            f"{name} = {list(values)}" if axis is None else f"{name.rstrip('s')} = {values[axis]}"
            for name, values in lists.items()
        ]
        if self.rule != "floor":
            clauses.append(f"{'auto_pad' if self.rule in _AUTO_PADS else 'rounding'} = {self.rule}")
        return clauses


@dataclass(frozen=True)
class Adaptive:
    """Windows that follow from the output size."""

    sizes: Shape


Windows = Sliding | Adaptive


def pooled_shape(
    name: str, shape: Shape, axes: Sequence[int], windows: Windows, limits_plane: bool = False
) -> Shape:
    """Check the shape of the image called `name`, and return its shape after pooling `axes`."""
    per_axis, sizes = (
        (windows.per_axis, ()) if isinstance(windows, Sliding) else ([], windows.sizes)
    )
    return _core.pooled_shape(per_axis, limits_plane, name, shape, list(axes), sizes)
