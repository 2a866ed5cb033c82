"""The text of a function around one pool op. Its signature has the node's own types."""

import itertools
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from poolir import _builders
from poolir._arrays import CODES, FLOATS, check_dtype
from poolir._geometry import Adaptive, Shape, Sliding, pooled_shape
from poolir._ops import Op, Operand
from poolir.onnx._nodes import CropRule, PoolingNode, without

_Size = int | str
"""A number, or the name of a value of the type index."""


def _static(sizes: Sequence[_Size]) -> Shape:
    return tuple(size if isinstance(size, int) else None for size in sizes)


def _listed(sizes: Sequence[_Size]) -> str:
    return f"[{', '.join(map(str, sizes))}]"


def _groups(rank: int, unit_axes: Collection[int]) -> list[list[int]]:
    """The reassociation in which each of the unit axes joins the axis before it."""
    starts = [axis for axis in range(rank) if axis not in unit_axes]
    return [list(range(begin, end)) for begin, end in itertools.pairwise([*starts, rank])]


def _signless(operand: Operand, unit_axes: Collection[int] = ()) -> str:
    return replace(operand, shape=without(operand.shape, unit_axes)).type("tensor")


def _signed(operand: Operand, unit_axes: Collection[int]) -> str:
    """The type in the signature, which tells a caller that the elements are unsigned."""
    signless = _signless(operand, unit_axes)
    return signless.replace("xi", "xui") if operand.dtype.kind == "u" else signless


class FunctionWriter:
    def __init__(self, node: PoolingNode, dtype: np.dtype[Any]) -> None:
        check_dtype("x", dtype, *FLOATS, *CODES)
        self._node = node
        self._x = Operand("x", "ins", node.shape, dtype)
        self._lines: list[str] = []
        self._parameters: list[str] = []
        self._numbers = itertools.count()

    def _emit(self, text: str) -> str:
        value = f"%{next(self._numbers)}"
        self._lines.append(f"{value} = {text}")
        return value

    def _value(self, size: _Size) -> str:
        return self._emit(f"arith.constant {size} : index") if isinstance(size, int) else size

    def _arith(self, op: str, left: _Size, right: _Size) -> str:
        return self._emit(f"arith.{op} {self._value(left)}, {self._value(right)} : index")

    def _take(self, operand: Operand) -> tuple[str, list[_Size]]:
        """Declare a parameter. Return it in the op's type, with its sizes."""
        rows, value = self._node.row_axes, f"%{operand.name}"
        outer, inner = _signed(operand, rows), _signless(operand, rows)
        self._parameters.append(f"{value}: {outer}")
        if outer != inner:
            value = self._emit(f"tensor.bitcast {value} : {outer} to {inner}")
        sizes: list[_Size] = [
            self._emit(f"tensor.dim {value}, {self._value(axis)} : {inner}")
            if size is None
            else size
            for axis, size in enumerate(without(operand.shape, rows))
        ]
        for axis in rows:
            sizes.insert(axis, 1)
        return self._expand(value, operand, sizes, rows), sizes

    def _expand(
        self, value: str, operand: Operand, sizes: Sequence[_Size], unit_axes: Collection[int]
    ) -> str:
        if not unit_axes:
            return value
        return self._emit(
            f"tensor.expand_shape {value} {_groups(len(sizes), unit_axes)} "
            f"output_shape {_listed(sizes)}\n"
            f"      : {_signless(operand, unit_axes)} into {_signless(operand)}"
        )

    def _crop_size(self, rule: CropRule, size: _Size) -> tuple[_Size, _Size]:
        """How many elements `CropRule.at` skips, and how many are left."""
        if isinstance(size, int):
            return rule.at(size), size - rule.at(size)
        rest = self._arith("remui", self._arith("subi", size, 1), rule.stride)
        over = self._arith("maxsi", self._arith("subi", rest, rule.reach - 1), 0)
        skipped = self._arith("divui", over, 2)
        return skipped, self._arith("subi", size, skipped)

    def _crop(self, x: str, sizes: Sequence[_Size]) -> tuple[str, list[_Size], list[_Size]]:
        """Return the input without what SAME skips, and the slice's offsets and sizes."""
        offsets: list[_Size] = [0] * len(sizes)
        left = list(sizes)
        for axis, rule in self._node.crop_rules().items():
            offsets[axis], left[axis] = self._crop_size(rule, sizes[axis])
        if any(offsets):
            cropped = replace(self._x, shape=_static(left))
            x = self._emit(
                f"tensor.extract_slice {x}{_listed(offsets)} {_listed(left)} {[1] * len(sizes)}\n"
                f"      : {_signless(self._x)} to {_signless(cropped)}"
            )
        return x, offsets, left

    def _destination(self, operand: Operand, input_sizes: Sequence[_Size]) -> str:
        node = self._node
        sizes: list[_Size] = []
        for axis, size in enumerate(operand.shape):
            if size is None and axis in node.layout.axes and isinstance(node.windows, Sliding):
                window = " ".join(node.windows.clauses(axis - node.layout.axes.start))
                sizes.append(self._emit(f"pool.output_size {input_sizes[axis]} {window}"))
            else:
                sizes.append(input_sizes[axis] if size is None else size)
        open_sizes = ", ".join(size for size in sizes if isinstance(size, str))
        empty = self._emit(f"tensor.empty({open_sizes}) : {_signless(operand, node.dropped_axes)}")
        return self._expand(empty, operand, sizes, node.dropped_axes)

    def _apply(self, op: Op, inputs: Sequence[str], sizes: Sequence[_Size]) -> list[str]:
        values = [*inputs, *(self._destination(each, sizes) for each in op.outputs)]
        named = (replace(each, name=v[1:]) for each, v in zip(op.operands, values, strict=True))
        results = ["%y", "%i"][: len(op.outputs)]
        text = replace(op, operands=tuple(named)).text("tensor")
        self._lines.append(
            f"{', '.join(results)} = {text} -> {', '.join(map(_signless, op.outputs))}"
        )
        return results

    def _renumber(
        self,
        indices: Operand,
        offsets: Sequence[_Size],
        cropped: Sequence[_Size],
        whole: Sequence[_Size],
    ) -> str:
        """From flat indices into the cropped input, to those into all of it in the node's order."""
        axes = range(len(whole))
        loops = ", ".join(f"d{axis}" for axis in axes)
        iterators = ", ".join('"parallel"' for _ in axes)
        result = self._emit(
            f"linalg.generic {{indexing_maps = [affine_map<({loops}) -> ({loops})>],\n"
            f"      iterator_types = [{iterators}]}} outs(%i : {_signless(indices)}) {{\n"
            "  ^renumber(%old: i64):"
        )
        first_line = len(self._lines)
        rest = old = self._emit("arith.index_cast %old : i64 to index")
        places = {}
        for axis in reversed(axes[2:]):
            places[axis] = self._arith(
                "addi", self._arith("remui", rest, cropped[axis]), offsets[axis]
            )
            rest = self._arith("divui", rest, cropped[axis])
        for axis in axes[2:][:: -1 if self._node.is_column_major else 1]:
            rest = self._arith("addi", self._arith("muli", rest, whole[axis]), places[axis])
        is_empty = self._arith("cmpi slt,", old, 0)
        new = self._emit(f"arith.select {is_empty}, {old}, {rest} : index")
        self._lines.append(
            f"linalg.yield {self._emit(f'arith.index_cast {new} : index to i64')} : i64"
        )
        self._lines[first_line:] = [f"  {line}" for line in self._lines[first_line:]]
        self._lines.append(f"}} -> {_signless(indices)}")
        return result

    def _pool(self) -> tuple[Op, list[str]]:
        node = self._node
        pooled_shape("x", node.shape, node.layout.axes, node.windows)
        x, sizes = self._take(self._x)
        x, offsets, left = self._crop(x, sizes)
        windows = node.windows if isinstance(node.windows, Sliding) else None
        arguments = (windows, "tensor", node.kind, node.options, node.has_indices)
        pooling = _builders.forward(self._x.dtype, None, *arguments)
        op = pooling.on(node.layout, _static(left), node.windows)
        results = self._apply(op, [x], left)
        if node.has_indices and (node.is_column_major or any(offsets)):
            results[1] = self._renumber(op.outputs[1], offsets, left, sizes)
        return op, results

    def _unpool(self) -> tuple[Op, list[str]]:
        node = self._node
        if node.layout.rank > 3:
            raise ValueError(f"expected an input of 3 to 5 dimensions, found shape {node.shape}")
        indices = replace(self._x, name="indices", dtype=np.dtype(np.int64))
        pooling = _builders.unpool(self._x.dtype, indices.dtype, None, None, "tensor")
        image = (*node.shape[:2], *node.unpooled_sizes())
        op = pooling.on(node.layout, image, Adaptive(node.shape[2:]))
        x, sizes = self._take(self._x)
        return op, self._apply(op, [x, self._take(indices)[0]], sizes)

    def _give(self, value: str, operand: Operand) -> str:
        """Return a result of the op in the signature's type."""
        dropped = self._node.dropped_axes
        outer, inner = _signed(operand, dropped), _signless(operand, dropped)
        if dropped:
            value = self._emit(
                f"tensor.collapse_shape {value} {_groups(len(operand.shape), dropped)}\n"
                f"      : {_signless(operand)} into {inner}"
            )
        return (
            value if outer == inner else self._emit(f"tensor.bitcast {value} : {inner} to {outer}")
        )

    def text(self, name: str) -> str:
        op, results = self._pool() if self._node.kind else self._unpool()
        returned = ", ".join(map(self._give, results, op.outputs))
        types = ", ".join(_signed(each, self._node.dropped_axes) for each in op.outputs)
        head = f"func.func @{name}({', '.join(self._parameters)}) -> ({types}) {{"
        return "\n  ".join([head, *self._lines, f"return {returned} : {types}"]) + "\n}\n"
