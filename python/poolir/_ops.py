"""One op of the pool dialect with its operands, and its text."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from poolir._arrays import ELEMENTS
from poolir._geometry import Layout, Shape, Sliding, Windows, pooled_shape


@dataclass(frozen=True)
class Operand:
    """An array that an op reads or writes."""

    name: str  # As the caller knows it.
    group: str  # The keyword that it follows in the op: ins, input, indices or outs.
    shape: Shape
    dtype: np.dtype[Any]
    is_strided: bool = False

    def type(self, container: str) -> str:
        sizes = "x".join("?" if size is None else str(size) for size in self.shape)
        strides = f", strided<[{'?, ' * (len(self.shape) - 1)}1]>" if self.is_strided else ""
        return f"{container}<{sizes}x{ELEMENTS[self.dtype.name]}{strides}>"


@dataclass(frozen=True)
class Op:
    """An op whose shapes have been checked. The ranges of its options are the verifier's."""

    head: str  # Everything up to the operands.
    operands: tuple[Operand, ...]

    @property
    def outputs(self) -> list[Operand]:
        return [operand for operand in self.operands if operand.group == "outs"]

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


class Role(NamedTuple):
    """An operand without its sizes."""

    name: str
    group: str
    is_image: bool  # Or else it has the pooled shape.
    dtype: np.dtype[Any]


class Numbering(IntEnum):
    """The axes that an op's indices and ties count through, as in native/Arrangement.h."""

    NONE = 0
    PLANE = 1
    TENSOR = 2


@dataclass(frozen=True)
class Pooling:
    """An op for operands of any size and layout."""

    name: str  # With {} for the number of spatial axes.
    kind: str
    windows: Sliding | None
    clauses: tuple[str, ...]
    roles: tuple[Role, ...]
    numbering: Numbering = Numbering.NONE

    def op(
        self, layout: str, spatial: Sequence[int], image: Shape, pooled: Shape, strided: int = 0
    ) -> Op:
        """`spatial` is the order of the windows' axes. `strided` has a bit for each operand."""
        windows = self.windows.reordered(spatial).clauses() if self.windows else []
        words = [f"pool.{self.name.format(max(len(spatial), 2))}", self.kind, layout]
        operands = (
            Operand(name, group, image if is_image else pooled, dtype, bool(strided >> at & 1))
            for at, (name, group, is_image, dtype) in enumerate(self.roles)
        )
        return Op(" ".join(filter(None, [*words, *windows, *self.clauses])), tuple(operands))

    def on(self, layout: Layout, image: Shape, windows: Windows) -> Op:
        """The op on a dense batch of 2-D or 3-D images."""
        pooled = pooled_shape("x", image, layout.axes, windows, bool(self.numbering))
        return self.op(layout.name, range(layout.rank), image, pooled)
