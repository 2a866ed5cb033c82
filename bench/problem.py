"""What one contender is asked to compute, the buffers it does so in, and the check."""

import dataclasses
import math
from collections.abc import Callable, Iterator, Mapping
from typing import Any, Literal

import numpy as np
from numpy.typing import DTypeLike

from bench.layers import Layer, Sizes
from bench.reference import Array, reference_for

Task = Literal["forward", "indices", "backward", "autograd"]

ALIGNMENT = 64
_JUNK = 0x7F
_RELATIVE_TOLERANCE = {"float32": 1e-4, "float16": 2**-10, "bfloat16": 2**-7}


def aligned(shape: Sizes, dtype: DTypeLike) -> Array:
    """Allocate junk that starts on a cache line, with every page touched."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    storage = np.full(size + ALIGNMENT, _JUNK, np.uint8)
    start = -storage.ctypes.data % ALIGNMENT
    return storage[start : start + size].view(dtype).reshape(shape)


def native_block() -> int:
    """The channel block that the peers' f32 kernels use on this CPU."""
    features = np._core._multiarray_umath.__cpu_features__  # type: ignore[attr-defined]
    return 16 if features["AVX512F"] else 8 if features["AVX"] else 4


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
    """Arrays go by the names of Reference's properties: x, y, dy, dx, window and plane."""

    layer: Layer
    layout: str
    task: Task = "forward"
    dtype: np.dtype[Any] = dataclasses.field(default_factory=lambda: np.dtype(np.float32))
    threads: int = 1
    options: str = ""
    _arrays: dict[tuple[str, str], Array] = dataclasses.field(init=False, default_factory=dict)

    @property
    def block(self) -> int:
        return native_block() if self.layout == "blocked" else 1

    @property
    def has_indices(self) -> bool:
        return self.layer.kind == "max" and self.task != "forward"

    @property
    def is_f32_forward(self) -> bool:
        return self.task == "forward" and self.dtype.name == "float32"

    @property
    def spatial_axes(self) -> Sizes:
        first = 1 if self.layout == "channels_last" else 2
        return tuple(range(first, first + self.layer.rank))

    @property
    def operands(self) -> tuple[list[str], list[str]]:
        """The names of the arrays that the task reads, and of those that it writes."""
        indices = ["window"] * self.has_indices
        return (["dy", *indices], ["dx"]) if self.task == "backward" else (["x"], ["y", *indices])

    def _arrange(self, array: Array) -> Array:
        if self.layout == "channels_first":
            return array
        if self.layout == "channels_last":
            return np.moveaxis(array, 1, -1)
        tail = [(0, -array.shape[1] % self.block if axis == 1 else 0) for axis in range(array.ndim)]
        blocks = np.pad(array, tail).reshape(len(array), -1, self.block, *array.shape[2:])
        return np.moveaxis(blocks, 2, -1)

    def given(self, name: str) -> Array:
        """The reference's array in this layout. Contenders share it, and must not write it."""
        if ("given", name) not in self._arrays:
            view = self._arrange(getattr(reference_for(self.layer, self.dtype), name))
            self._arrays["given", name] = aligned(view.shape, view.dtype)
            self._arrays["given", name][...] = view
        return self._arrays["given", name]

    def destination(self, name: str) -> Array:
        """The buffer that contenders write a result to."""
        if ("destination", name) not in self._arrays:
            like = self.given(name)
            dtype = like.dtype if name in ("window", "plane") else self.dtype
            self._arrays["destination", name] = aligned(like.shape, dtype)
        return self._arrays["destination", name]

    def buffers(self) -> tuple[list[Array], list[Array]]:
        """The arrays that `operands` names."""
        reads, writes = self.operands
        return list(map(self.given, reads)), list(map(self.destination, writes))

    def _tolerance(self, name: str) -> float:
        if name in ("window", "plane") or (name, self.layer.kind) == ("y", "max"):
            return 0
        if self.dtype == np.uint8:
            return 1
        return _RELATIVE_TOLERANCE[self.dtype.name] * float(np.abs(self.given(name)).max())

    def find_fault(self, call: Call) -> str | None:
        """Run `call` over junk, and say what is wrong with its results, if anything."""
        for (role, _), array in self._arrays.items():
            if role == "destination":
                array.view(np.uint8).fill(_JUNK)
        call.activate()
        call.run()
        in_place = {name: self.destination(name) for name in self.operands[1]}
        for name, found in (call.results() if call.results else in_place).items():
            expected = self.given(name)
            if found.shape != expected.shape:
                return f"{name} has the shape {found.shape}, expected {expected.shape}"
            if not np.array_equal(found, expected):
                error = np.abs(found.astype(np.float32, copy=False) - expected).max()
                if not error <= self._tolerance(name):
                    return f"{name} is off by {error:.3g}"
        return None


Prepare = Callable[[Problem], Iterator[Call]]
"""Yields each way that a library has of solving a problem: none if it has no kernel for it."""
