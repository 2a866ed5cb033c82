"""One op of the pool dialect with its operands, and its text."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from poolir._arrays import ELEMENTS, Array, is_strided_view
from poolir._geometry import Layout, Shape


@dataclass(frozen=True)
class Operand:
    """An array that an op reads or writes."""

    name: str  # As the caller knows it.
    group: str  # The keyword that it follows in the op: ins, input, indices or outs.
    shape: Shape
    dtype: np.dtype[Any]
    is_strided: bool = False
    fixed_axes: Sequence[int] = ()  # Those whose sizes no kernel should leave open.

    @staticmethod
    def of(name: str, group: str, array: Array) -> "Operand":
        return Operand(name, group, array.shape, array.dtype, is_strided_view(array))

    def type(self, container: str) -> str:
        sizes = "x".join("?" if size is None else str(size) for size in self.shape)
        strides = f", strided<[{'?, ' * (len(self.shape) - 1)}1]>" if self.is_strided else ""
        return f"{container}<{sizes}x{ELEMENTS[self.dtype.name]}{strides}>"

    def with_open_sizes(self, axes: Sequence[int]) -> "Operand":
        opened = set(axes) - set(self.fixed_axes)
        sizes = (None if axis in opened else size for axis, size in enumerate(self.shape))
        return replace(self, shape=tuple(sizes))


@dataclass(frozen=True)
class Op:
    """An op whose shapes have been checked. The ranges of its options are the verifier's."""

    head: str  # Everything up to the operands.
    layout: Layout
    operands: tuple[Operand, ...]

    @property
    def inputs(self) -> list[Operand]:
        return [operand for operand in self.operands if operand.group != "outs"]

    @property
    def outputs(self) -> list[Operand]:
        return [operand for operand in self.operands if operand.group == "outs"]

    def with_open_sizes(self, axes: Sequence[int]) -> "Op":
        """The same op for any sizes on `axes`."""
        return replace(self, operands=tuple(each.with_open_sizes(axes) for each in self.operands))

    def text(self, container: str) -> str:
        """The op on tensors or memrefs that are named as its operands, without result types."""
        lines = [self.head]
        for group in dict.fromkeys(operand.group for operand in self.operands):
            members = [operand for operand in self.operands if operand.group == group]
            names = ", ".join(f"%{member.name}" for member in members)
            types = ", ".join(member.type(container) for member in members)
            lines.append(f"{group}({names} : {types})")
        return "\n      ".join(lines)

    def kernel_text(self) -> str:
        """A function @kernel that takes each operand as a memref."""
        parameters = ", ".join(f"%{each.name}: {each.type('memref')}" for each in self.operands)
        return f"func.func @kernel({parameters}) {{\n  {self.text('memref')}\n  return\n}}\n"
