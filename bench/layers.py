"""Pooling layers: their geometry, and suites of them read from CSV files."""

import csv
import dataclasses
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Sizes = tuple[int, ...]

_SIZE_COLUMNS = ("input", "kernel", "strides", "dilations", "pad_begin", "pad_end")
_COLUMNS = "name,kind,batch,channels,input,kernel,strides,pad_begin,pad_end,rounding,divisor"
_OPTIONAL_COLUMNS = ("dilations", "adaptive")


class Windows(NamedTuple):
    """The valid taps of each window along one axis: `count` of them from `first`, `step` apart."""

    first: NDArray[np.int64]
    count: NDArray[np.int64]
    step: int
    padded: NDArray[np.int64]
    """The number of taps with the padding."""

    @staticmethod
    def adaptive(size: int, output: int) -> "Windows":
        first = np.arange(output) * size // output
        count = -(-np.arange(1, output + 1) * size // output) - first
        return Windows(first, count, 1, count)


class Axis(NamedTuple):
    """The windows along one spatial axis."""

    input: int
    kernel: int
    stride: int
    dilation: int
    pad_begin: int
    pad_end: int
    ceil: bool

    @property
    def span(self) -> int:
        return (self.kernel - 1) * self.dilation + 1

    @property
    def output(self) -> int:
        slack = self.pad_begin + self.input + self.pad_end - self.span
        if not self.ceil:
            return slack // self.stride + 1
        last = -(-slack // self.stride)
        return last + (last * self.stride - self.pad_begin < self.input)

    @property
    def excess(self) -> int:
        """How far the last window reaches past the input; negative if it stops short."""
        return (self.output - 1) * self.stride - self.pad_begin + self.span - self.input

    @property
    def windows(self) -> Windows:
        starts = np.arange(self.output) * self.stride - self.pad_begin

        def taps_before(position: int) -> NDArray[np.int64]:
            return np.clip(-((starts - position) // self.dilation), 0, self.kernel)

        skipped = taps_before(0)
        first, count = starts + skipped * self.dilation, taps_before(self.input) - skipped
        return Windows(first, count, self.dilation, taps_before(self.input + self.pad_end))

    @property
    def same_pad(self) -> int | None:
        """The begin pad of `same_upper` padding, if that gives this output size."""
        if self.output != -(-self.input // self.stride):
            return None
        return max(0, self.pad_begin + self.excess) // 2


@dataclasses.dataclass(frozen=True)
class Layer:
    name: str
    kind: str
    batch: int
    channels: int
    input: Sizes
    kernel: Sizes
    strides: Sizes
    dilations: Sizes
    pad_begin: Sizes
    pad_end: Sizes
    rounding: str = "floor"
    divisor: str = ""
    p: float = 2
    adaptive: Sizes = ()
    """The output size, if the windows follow from it. The sliding windows then mean nothing."""

    def __post_init__(self) -> None:
        divisors = ("",) if self.selects else ("valid", "padded")
        if self.kind not in ("max", "min", "avg", "lp") or self.divisor not in divisors:
            raise ValueError(
                "expected max or min with no divisor, or avg or lp with divisor valid or padded, "
                f"found {self.kind!r} with {self.divisor!r}"
            )
        if self.rounding not in ("floor", "ceil"):
            raise ValueError(f"rounding is {self.rounding!r}, expected floor or ceil")
        ranks = {len(getattr(self, column)) for column in _SIZE_COLUMNS}
        if ranks | {len(self.adaptive or self.input)} not in ({2}, {3}):
            raise ValueError("expected 2 sizes in every column, or 3 in every column")
        counts = (self.batch, self.channels, *self.kernel, *self.strides, *self.dilations)
        if min(counts) < 1 or min(self.input + self.output) < 1:
            raise ValueError("expected every size to be at least 1, the output's included")
        if not all(0 <= pad < a.span for a in self.axes for pad in (a.pad_begin, a.pad_end)):
            raise ValueError("expected every pad to be at least 0 and less than the window's span")
        if not all(windows.count.all() for windows in self.windows):
            raise ValueError("expected every window to hold an element of the input")

    @property
    def selects(self) -> bool:
        return self.kind in ("max", "min")

    @property
    def rank(self) -> int:
        return len(self.input)

    @property
    def axes(self) -> Iterator[Axis]:
        columns = (getattr(self, column) for column in _SIZE_COLUMNS)
        ceil = [self.rounding == "ceil"] * self.rank
        return map(Axis._make, zip(*columns, ceil, strict=True))

    @property
    def output(self) -> Sizes:
        return self.adaptive or tuple(axis.output for axis in self.axes)

    @property
    def windows(self) -> list[Windows]:
        if self.adaptive:
            return list(map(Windows.adaptive, self.input, self.adaptive))
        return [axis.windows for axis in self.axes]

    @property
    def taps(self) -> int:
        return math.prod(self.kernel)

    @property
    def is_dilated(self) -> bool:
        return max(self.dilations) > 1

    @property
    def is_global(self) -> bool:
        return self.kernel == self.input and not any(self.pad_begin + self.pad_end)

    @property
    def floor_pad_end(self) -> Sizes:
        """The end pads that give the same windows under floor rounding."""
        return tuple(max(axis.pad_end, axis.excess) for axis in self.axes)

    @property
    def is_padded(self) -> bool:
        """Whether there is any padding or overhang."""
        return any(self.pad_begin + self.floor_pad_end)

    @property
    def mirrors_for_same(self) -> Sizes | None:
        """The spatial axes to reverse so that `same_upper` padding gives these windows, if any do.

        Reversing an axis moves its odd pad to the other end, and leaves the work unchanged.
        """
        if self.counts_padding or any(a.same_pad not in (a.pad_begin, a.excess) for a in self.axes):
            return None
        return tuple(n for n, axis in enumerate(self.axes) if axis.same_pad != axis.pad_begin)

    @property
    def counts_padding(self) -> bool:
        """Whether the divisor differs from the number of valid taps anywhere."""
        return self.divisor == "padded" and any(self.pad_begin + self.pad_end)

    @property
    def overhang_matters(self) -> bool:
        """Whether treating overhang as padding would change the result (G3)."""
        return self.counts_padding and self.floor_pad_end != self.pad_end

    def narrowed(self, width: int) -> "Layer":
        """This layer with centred windows of at most `width` taps on each axis."""
        kernel = tuple(min(size, width) for size in self.kernel)
        begin, end = tuple(k // 2 for k in kernel), tuple((k - 1) // 2 for k in kernel)
        return dataclasses.replace(self, kernel=kernel, pad_begin=begin, pad_end=end)

    def miniature(self) -> "Layer":
        """A layer of this kind and rank with next to no work, which costs only a call."""
        twos, zeros = (2,) * self.rank, (0,) * self.rank
        return Layer(
            name="miniature",
            kind=self.kind,
            batch=1,
            channels=1,
            input=(*twos[1:], 4),
            kernel=twos,
            strides=twos,
            dilations=(1,) * self.rank,
            pad_begin=zeros,
            pad_end=zeros,
            divisor=self.divisor,
        )


def adaptive_layer(
    name: str, kind: str, batch: int, channels: int, input_: Sizes, output: Sizes, **others: Any
) -> Layer:
    ones, zeros = (1,) * len(input_), (0,) * len(input_)
    return Layer(
        name,
        kind,
        batch,
        channels,
        input_,
        ones,
        ones,
        ones,
        zeros,
        zeros,
        adaptive=output,
        **others,
    )


def _parse(row: dict[str, str]) -> Layer:
    def numbers(column: str) -> Sizes:
        try:
            return tuple(map(int, row[column].split("x")))
        except ValueError:
            raise ValueError(f"expected integers in {column!r}, found {row[column]!r}") from None

    if row["kind"] not in ("max", "avg"):
        raise ValueError(f"expected the kind max or avg, found {row['kind']!r}")
    head = (row["name"], row["kind"], math.prod(numbers("batch")), math.prod(numbers("channels")))
    if row.get("adaptive"):
        return adaptive_layer(*head, numbers("input"), numbers("adaptive"), divisor=row["divisor"])
    row["dilations"] = row.get("dilations") or "x".join("1" for _ in numbers("input"))
    return Layer(*head, *map(numbers, _SIZE_COLUMNS), row["rounding"], row["divisor"])


def read_suite(path: Path) -> list[Layer]:
    """Read a file with the columns of layers.csv, and optionally `dilations` and `adaptive`."""
    lines = path.read_text(encoding="utf-8-sig").splitlines()
    rows = csv.DictReader(lines, restval="", skipinitialspace=True)
    if set(rows.fieldnames or ()) - set(_OPTIONAL_COLUMNS) != set(_COLUMNS.split(",")):
        raise ValueError(
            f"{path}: expected the columns {_COLUMNS} and optionally "
            f"{' and '.join(_OPTIONAL_COLUMNS)}, found {rows.fieldnames}"
        )
    try:
        layers = [_parse(row) for row in rows if any(row.values())]
    except ValueError as error:
        raise ValueError(f"{path}:{rows.line_num}: {error}") from None
    if not layers:
        raise ValueError(f"{path} holds no layers")
    return layers
