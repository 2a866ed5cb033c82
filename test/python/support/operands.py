"""An op's operand as a test lays it out: its MLIR type and the memory behind it."""

import math
from dataclasses import dataclass

import numpy as np
from random_problems import numpy_generator

FLOAT_NAMES = {"float16": "f16", "bfloat16": "bf16", "float32": "f32", "float64": "f64"}


def element_type(dtype):
    dtype = np.dtype(dtype)
    return FLOAT_NAMES.get(dtype.name, "i1" if dtype == np.bool_ else f"i{8 * dtype.itemsize}")


@dataclass(frozen=True)
class Extent:
    """A size, stride or offset, and whether the type hides it behind a `?`."""

    value: int
    dynamic: bool = False

    def __str__(self):
        return "?" if self.dynamic else str(self.value)


@dataclass(frozen=True)
class Operand:
    name: str
    container: str
    sizes: list
    strides: list | None  # None is the identity layout.
    offset: Extent
    storage: np.ndarray  # Flat, from the first element to the last.

    @property
    def type(self):
        body = "x".join([*map(str, self.sizes), element_type(self.storage.dtype)])
        if self.strides:
            body += f", strided<[{', '.join(map(str, self.strides))}], offset: {self.offset}>"
        return f"{self.container}<{body}>"

    def dynamic_values(self):
        """What the C wrapper takes for this operand's `?`s."""
        extents = [*self.sizes, *(self.strides or ()), self.offset]
        return [extent.value for extent in extents if extent.dynamic]

    def view(self, storage):
        """The operand's elements, within `storage` or a copy of it."""
        shape = [size.value for size in self.sizes]
        if not self.strides:
            return storage.reshape(shape)
        steps = [stride.value * storage.itemsize for stride in self.strides]
        return np.ndarray(shape, storage.dtype, storage.view(np.uint8), strides=steps)


@dataclass(frozen=True)
class Presentation:
    """How a random function takes its operands."""

    container: str = "tensor"
    dynamic: float = 0  # The chance that a size is dynamic.
    strided: float = 0  # The chance that an operand is strided.

    @classmethod
    def random(cls, rng):
        container = rng.choice(("tensor", "memref"))
        strided = rng.choice((0, 0.7)) if container == "memref" else 0
        return cls(container, rng.choice((0, 0, 0, 0.5, 1)), strided)

    def blank(self, rng, name, shape, dtype, static_axes=()):
        """An operand full of junk."""
        sizes = [
            Extent(size, rng.random() < self.dynamic and axis not in static_axes)
            for axis, size in enumerate(shape)
        ]
        strides, offset, length = None, Extent(0), math.prod(shape)
        if length and rng.random() < self.strided:
            strides = self.gapped_strides(rng, shape)
            offset = Extent(rng.choice((0, 5)), rng.random() < 0.5)
            length = 1 + sum((n - 1) * step.value for n, step in zip(shape, strides, strict=True))
        junk = numpy_generator(rng).integers(0, 256, length * np.dtype(dtype).itemsize, np.uint8)
        junk &= 1 if dtype == np.bool_ else 255
        return Operand(name, self.container, sizes, strides, offset, junk.view(dtype))

    def holding(self, rng, name, data):
        """An operand that holds `data`, with junk in any gaps."""
        operand = self.blank(rng, name, data.shape, data.dtype)
        operand.view(operand.storage)[...] = data
        return operand

    def gapped_strides(self, rng, shape):
        """The strides of a slice, a crop or a padded channel step; a few skip elements too."""
        step = rng.choice((1, 1, 1, 1, 1, 2))
        strides = [Extent(step, rng.random() < 0.15)]
        for size in reversed(shape[1:]):
            step = step * size + rng.choice((0, 0, 1, 3, step))
            strides.insert(0, Extent(step, rng.random() < self.dynamic))
        return strides
