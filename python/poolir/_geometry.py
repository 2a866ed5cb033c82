"""Layouts and windows: the checked form of the arguments that decide shapes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from poolir import _arguments, _core
from poolir._core import MAX_ELEMENTS, MAX_EXTENT, MAX_PARAMETER

Shape = tuple[int | None, ...]
"""None stands for a size that is only known at run time."""

# In the order of the compiler's size rules.
_ROUNDINGS = ("floor", "ceil", "ceil_keep")
_AUTO_PADS = ("same_upper", "same_lower")


def known_elements(shape: Shape) -> int:
    return math.prod(size for size in shape if size is not None)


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

    @property
    def channel_axis(self) -> int:
        return self.rank + 1 if self.name == "channels_last" else 1

    def spatial(self, shape: Shape) -> Shape:
        return shape[self.axes.start : self.axes.stop]

    def resized(self, shape: Shape, spatial: Sequence[int | None]) -> Shape:
        return (*shape[: self.axes.start], *spatial, *shape[self.axes.stop :])

    def check(self, name: str, shape: Shape) -> None:
        expected = self.rank + (3 if self.name == "blocked" else 2)
        if len(shape) != expected:
            plain = "" if self.name == "blocked" else f", or {self.rank} without batch and channels"
            raise ValueError(
                f"expected {name} to have {expected} dimensions for {self.rank}-D pooling in the "
                f"layout {self.name!r}{plain}, found shape {shape}"
            )
        if any(size is not None and not 1 <= size <= MAX_EXTENT for size in self.spatial(shape)):
            raise ValueError(
                f"expected {name} to have spatial sizes from 1 to {MAX_EXTENT}, found shape {shape}"
            )
        if known_elements(shape) > MAX_ELEMENTS:
            raise ValueError(
                f"expected {name} to have at most {MAX_ELEMENTS} elements, found shape {shape}"
            )

    def check_plane(self, shape: Shape) -> None:
        """The limit on ops with indices or adaptive windows."""
        if known_elements(self.spatial(shape)) > MAX_EXTENT:
            raise ValueError(
                f"expected at most {MAX_EXTENT} elements in a plane with indices or adaptive "
                f"windows, found shape {shape}"
            )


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
        padding: object,
        dilations: object,
        rounding: object,
    ) -> "Sliding":
        rule = _arguments.choice("rounding", rounding, _ROUNDINGS)
        if isinstance(padding, str):
            mode = _arguments.choice("padding", padding, _AUTO_PADS, "sizes")
            if rule != "floor":
                raise ValueError(f"expected no rounding with padding={padding!r}, found {rule!r}")
            rule, padding = mode, 0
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

    def pooled_sizes(self, spatial: Shape) -> Shape:
        rule = (_ROUNDINGS + _AUTO_PADS).index(self.rule)
        lists = (self.kernel, self.strides, self.dilations, self.pad_begin, self.pad_end)
        sizes = tuple(
            None if size is None else _core.output_size(size, k, s, d, begin, end, rule)
            for size, k, s, d, begin, end in zip(spatial, *lists, strict=True)
        )
        if any(size is not None and size < 1 for size in sizes):
            raise ValueError(
                f"expected a window that fits the padded input, found kernel {self.kernel} "
                f"spanning {self.spans} for the spatial size {spatial} with padding "
                f"{tuple(zip(self.pad_begin, self.pad_end, strict=True))}"
            )
        return sizes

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

    @staticmethod
    def parse(rank: int, output_size: object) -> "Adaptive":
        return Adaptive(_arguments.integers("output_size", output_size, rank, 1, MAX_EXTENT))

    def pooled_sizes(self, spatial: Shape) -> Shape:
        return self.sizes

    def clauses(self) -> list[str]:
        return []


Windows = Sliding | Adaptive


def parse_windows(rank: int, arguments: tuple[object, ...]) -> Windows:
    """Parse an output size alone, or the five arguments of sliding windows."""
    return (Adaptive if len(arguments) == 1 else Sliding).parse(rank, *arguments)


def pooled_shape(name: str, shape: Shape, layout: Layout, windows: Windows) -> Shape:
    """Check the shape of the image called `name`, and return its shape after pooling."""
    layout.check(name, shape)
    if isinstance(windows, Adaptive):
        layout.check_plane(shape)
    pooled = layout.resized(shape, windows.pooled_sizes(layout.spatial(shape)))
    layout.check("the result", pooled)
    return pooled
