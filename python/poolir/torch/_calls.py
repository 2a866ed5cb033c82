"""A call of one of PyTorch's pooling ops, as the dispatcher passes it, and what it means."""

import math
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

# By the numbers of c10::ScalarType.
DTYPES = dict(enumerate(("uint8", "int8", "int16", "int32", "int64", "float16", "float32")))
DTYPES |= {7: "float64", 9: "complex64", 10: "complex128", 11: "bool", 15: "bfloat16"}
INT64 = 4

_NAME = re.compile(r"_?(\w*?(max|avg)_(?:un)?pool)(\d)d(_with_indices)?(_backward)?")
_WINDOWS = ("kernel", "stride", "padding")
_PARAMETERS = {
    "max_pool": (*_WINDOWS, "dilation", "ceil_mode"),
    "avg_pool": (*_WINDOWS, "ceil_mode", "count_include_pad", "divisor_override"),
    "adaptive_max_pool": ("output_size",),
    "adaptive_avg_pool": ("output_size",),
    "fractional_max_pool": ("kernel", "output_size"),
    "max_unpool": ("output_size", "stride", "padding"),
}

Sizes = tuple[int, ...]


def dense_strides(sizes: Sequence[int], channels_last: bool) -> Sizes:
    """The strides of a new tensor in one of the two memory formats."""
    order = [*range(len(sizes))]
    if channels_last:
        order.append(order.pop(1))
    steps = {axis: math.prod(sizes[i] for i in order[at + 1 :]) for at, axis in enumerate(order)}
    return tuple(steps[axis] for axis in range(len(sizes)))


def suggests_channels_last(sizes: Sequence[int], strides: Sequence[int]) -> bool:
    """Whether PyTorch gives the results of such a batch of images the format channels_last.

    The axes must lie in that order without overlap. Where the strides leave the order open, as
    for one channel of one pixel, the format is the contiguous one.
    """
    reach = strides[1]
    if reach == 0:
        return False
    for axis in (1, *range(len(sizes) - 1, 1, -1)):
        if strides[axis] < reach:
            return False
        reach = strides[axis] * sizes[axis]
    return bool(strides[0] >= reach and reach != strides[1])


def spell(sizes: Sequence[int]) -> str:
    return "x".join(map(str, sizes))


class Array(NamedTuple):
    """A tensor among the arguments, without its data."""

    position: int
    dtype: int
    sizes: Sizes
    strides: Sizes

    def __str__(self) -> str:
        return f"{DTYPES.get(self.dtype, 'another dtype')} {spell(self.sizes)}"

    def has_strides(self, strides: Sizes) -> bool:
        axes = zip(self.sizes, self.strides, strides, strict=True)
        return all(size == 1 or found == wanted for size, found, wanted in axes)


class Call:
    """The arguments come as a tuple for a tensor, and as a list of integers for anything else."""

    def __init__(self, op: str, arguments: list[Any]) -> None:
        parts = _NAME.fullmatch(op)
        assert parts, op
        self.family, self.kind, self.rank = parts[1], parts[2], int(parts[3])
        self.is_backward = bool(parts[5])
        self.has_indices = self.kind == "max" and (self.family != "max_pool" or bool(parts[4]))
        self.arrays = [
            Array(position, each[0], tuple(each[1]), tuple(each[2]))
            for position, each in enumerate(arguments)
            if isinstance(each, tuple)
        ]
        lists = (tuple(each) for each in arguments if isinstance(each, list))
        self.values: dict[str, Sizes] = dict(zip(_PARAMETERS[self.family], lists, strict=False))

    @property
    def input(self) -> Array:
        """That of the forward op."""
        return self.arrays[self.is_backward]

    @property
    def is_batched(self) -> bool:
        return len(self.input.sizes) == self.rank + 2

    @property
    def is_channels_last(self) -> bool:
        """The format of the results. Of PyTorch's 3-D ops, only max_pool3d keeps that one."""
        if self.rank == 1 or (self.rank == 3 and self.family != "max_pool"):
            return False
        return self.is_batched and suggests_channels_last(self.input.sizes, self.input.strides)

    def per_axis(self, name: str) -> Sizes:
        """A list of the windows, of which one number stands for all axes."""
        values = self.values.get(name, (1,))
        if name == "stride" and not values:
            return self.per_axis("kernel")
        return values * self.rank if len(values) == 1 else values

    def __str__(self) -> str:
        parts = [f"{self.input}{' channels_last' * self.is_channels_last}"]
        for name, values in self.values.items():
            if name in ("ceil_mode", "count_include_pad"):
                parts += [name] * values[0]
            elif set(values) - {{"padding": 0, "dilation": 1}.get(name)}:
                parts.append(f"{name} {spell(values)}")
        return ", ".join(parts)
