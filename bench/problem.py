"""What one contender is asked to compute, the buffers it does so in, and the check."""

import dataclasses
import math
from collections.abc import Callable, Iterator, Mapping
from typing import Any, Literal

import ml_dtypes
import numpy as np
from numpy.typing import DTypeLike

from bench import machine
from bench.layers import Layer, Sizes
from bench.reference import Array, reference_for

Task = Literal["forward", "indices", "backward", "autograd"]

ALIGNMENT = 64
_JUNK = 0x7F
_RELATIVE_TOLERANCE = {"float64": 1e-7, "float32": 1e-4, "float16": 2**-10, "bfloat16": 2**-7}
_INDICES = ("window", "plane", "tensor")


def aligned(shape: Sizes, dtype: DTypeLike) -> Array:
    """Allocate junk that starts on a cache line, with every page touched."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    storage = np.full(size + ALIGNMENT, _JUNK, np.uint8)
    start = -storage.ctypes.data % ALIGNMENT
    return storage[start : start + size].view(dtype).reshape(shape)


@dataclasses.dataclass(frozen=True)
class Call:
    """One way to solve a problem, with all set-up done."""

    run: Callable[[], object]
    results: Callable[[], Mapping[str, Array]] | None = None
    """Fetches results by name, in the problem's layout, if they are not in its buffers."""
    activate: Callable[[], object] = lambda: None
    """Sets process-wide state before a series of runs, untimed."""


@dataclasses.dataclass(frozen=True)
class Problem:
    """Arrays go by the names of Reference's properties: x, y, dy, dx and each index encoding."""

    layer: Layer
    layout: str
    task: Task = "forward"
    dtype: np.dtype[Any] = dataclasses.field(default_factory=lambda: np.dtype(np.float32))
    threads: int = 1
    options: str = ""
    encoding: str | None = "window"
    """Of a max's or min's indices. Without one, a gradient finds the taps again in x."""
    dynamic: bool = False
    """Whether poolir compiles for any batch and spatial sizes."""
    _arrays: dict[tuple[str, str], Array] = dataclasses.field(init=False, default_factory=dict)

    @property
    def block(self) -> int:
        return machine.block() if self.layout == "blocked" else 1

    @property
    def has_indices(self) -> bool:
        return self.layer.selects and self.task != "forward" and self.encoding is not None

    @property
    def is_f32_forward(self) -> bool:
        return self.task == "forward" and self.dtype.name == "float32"

    @property
    def is_filter(self) -> bool:
        """Whether this is what image libraries compute: centred windows on one plane, with zeros
        around it for an average."""
        layer = self.layer
        is_plane = (layer.batch, layer.channels, layer.strides) == (1, 1, (1, 1))
        is_centred = layer == layer.narrowed(max(layer.kernel)) and not layer.is_dilated
        return self.is_f32_forward and is_plane and is_centred and layer.divisor != "valid"

    @property
    def spatial_axes(self) -> Sizes:
        first = 1 if self.layout == "channels_last" else 2
        return tuple(range(first, first + self.layer.rank))

    @property
    def operands(self) -> tuple[list[str], list[str]]:
        """The names of the arrays that the task reads, and of those that it writes."""
        encoding = "plane" if self.layer.adaptive and self.encoding == "window" else self.encoding
        indices = [encoding] if encoding and self.has_indices else []
        if self.task != "backward":
            return ["x"], ["y", *indices]
        return ["dy", *(indices or ["x"] * (self.layer.kind != "avg"))], ["dx"]

    def miniature(self) -> "Problem":
        """A problem of this sort with next to no work, which costs only a call."""
        return dataclasses.replace(self, layer=self.layer.miniature())

    def _arrange(self, array: Array) -> Array:
        if self.layout == "channels_first":
            return array
        if self.layout == "channels_last":
            return np.moveaxis(array, 1, -1)
        tail = [(0, -array.shape[1] % self.block if axis == 1 else 0) for axis in range(array.ndim)]
        blocks = np.pad(array, tail).reshape(len(array), -1, self.block, *array.shape[2:])
        return np.moveaxis(blocks, 2, -1)

    def _expected(self, name: str) -> Array:
        if name != "tensor":
            return self._arrange(getattr(reference_for(self.layer, self.dtype), name))
        x = self.given("x")
        corner = tuple(slice(1 if axis in self.spatial_axes else None) for axis in range(x.ndim))
        pitch = math.prod(x.shape[self.spatial_axes[-1] + 1 :])
        return np.arange(x.size).reshape(x.shape)[corner] + self.given("plane") * pitch

    def given(self, name: str) -> Array:
        """The reference's array in this layout. Contenders share it, and must not write it."""
        if ("given", name) not in self._arrays:
            view = self._expected(name)
            self._arrays["given", name] = aligned(view.shape, view.dtype)
            self._arrays["given", name][...] = view
        return self._arrays["given", name]

    def _stored_dtype(self, name: str) -> np.dtype[Any]:
        if name == "window":
            return np.dtype(np.uint8 if self.layer.taps < 256 else np.int32)
        return np.dtype(np.int64) if name in _INDICES else self.dtype

    def placeholder(self, name: str) -> Array:
        """Zeros with an operand's shape and type, which take no memory and no time to compute."""
        layer = self.layer
        sizes = layer.input if name in ("x", "dx") else layer.output
        shape = {
            "channels_first": (layer.batch, layer.channels, *sizes),
            "channels_last": (layer.batch, *sizes, layer.channels),
            "blocked": (layer.batch, -(-layer.channels // self.block), *sizes, self.block),
        }[self.layout]
        return np.broadcast_to(np.zeros((), self._stored_dtype(name)), shape)

    def destination(self, name: str) -> Array:
        """The buffer that contenders write a result to."""
        if ("destination", name) not in self._arrays:
            shape = self.given(name).shape
            self._arrays["destination", name] = aligned(shape, self._stored_dtype(name))
        return self._arrays["destination", name]

    def buffers(self) -> tuple[list[Array], list[Array]]:
        """The arrays that `operands` names."""
        reads, writes = self.operands
        return list(map(self.given, reads)), list(map(self.destination, writes))

    def results(self) -> dict[str, Array]:
        return {name: self.destination(name) for name in self.operands[1]}

    def _tolerance(self, name: str) -> float:
        if name in _INDICES or (name == "y" and self.layer.selects):
            return 0
        largest = float(np.abs(self.given(name), dtype=float).max())
        if self._stored_dtype(name).kind in "iu":
            return 1 + _RELATIVE_TOLERANCE["float32"] * largest
        least = float(ml_dtypes.finfo(self.dtype).smallest_subnormal)
        return least + _RELATIVE_TOLERANCE[self.dtype.name] * largest

    def compare(self, results: Mapping[str, Array]) -> str | None:
        """Say what is wrong with the results, if anything."""
        for name, found in results.items():
            expected = self.given(name)
            if found.shape != expected.shape:
                return f"{name} has the shape {found.shape}, expected {expected.shape}"
            if not np.array_equal(found, expected):
                error = np.abs(found.astype(float) - expected).max()
                if not error <= self._tolerance(name):
                    return f"{name} is off by {error:.3g}"
        return None

    def find_fault(self, call: Call) -> str | None:
        """Run `call` over junk, and compare its results."""
        for (role, _), array in self._arrays.items():
            if role == "destination":
                array.view(np.uint8).fill(_JUNK)
        call.activate()
        call.run()
        return self.compare((call.results or self.results)())


Prepare = Callable[[Problem], Iterator[Call]]
"""Yields each way that a library has of solving a problem: none if it has no kernel for it."""
