"""Marking poolings when JAX lowers a program, and replacing them when it compiles one.

A lowered program thus stays plain StableHLO, which any other tool can read.
"""

import json
from collections import deque
from collections.abc import Sequence
from typing import Any, NamedTuple

from poolir.jax._calls import emit_kernel_call
from poolir.jax._internals import ir
from poolir.jax._pooling import Pooling
from poolir.jax._sharding import emit_sharded_call

_MARK = "poolir.pooling"
_MODULE_MARK = "poolir.has_poolings"
_PLACEMENT = "mhlo.frontend_attributes"


def _path(op: Any, wanted: ir.Value) -> list[int]:
    """The numbers of the operands that lead from an op to a value that it depends on."""
    queue: deque[tuple[Any, list[int]]] = deque([(op, [])])
    while True:
        op, path = queue.popleft()
        for number, operand in enumerate(op.operands):
            if operand == wanted:
                return [*path, number]
            if isinstance(operand, ir.OpResult):
                queue.append((operand.owner, [*path, number]))


def _follow(op: Any, path: Sequence[int]) -> ir.Value:
    for number in path[:-1]:
        op = op.operands[number].owner
    return op.operands[path[-1]]


def mark(
    module: ir.Module,
    result: ir.Value,
    pooling: Pooling,
    inputs: Sequence[ir.Value],
    is_sharded: bool,
) -> None:
    """Note that JAX's own `result` is that of the pooling on the inputs."""
    op = result.owner.operation
    while op.name == "sdy.sharding_constraint":
        op = op.operands[0].owner.operation
    note = [pooling.to_text(), [_path(op, each) for each in inputs], is_sharded]
    op.attributes[_MARK] = ir.StringAttr.get(json.dumps(note))
    module.operation.attributes[_MODULE_MARK] = ir.UnitAttr.get()


def _copy(module: ir.Module) -> ir.Module:
    copy = ir.Module.create(module.operation.location)
    for name in module.operation.attributes:
        copy.operation.attributes[name] = module.operation.attributes[name]
    for op in module.body.operations:
        op.operation.clone(ip=ir.InsertionPoint(copy.body))
    return copy


class Mark(NamedTuple):
    """A marked op, and what `mark` has noted on it."""

    op: Any
    pooling: Pooling
    paths: Sequence[Sequence[int]]
    is_sharded: bool

    def replace_with_call(self) -> None:
        op = self.op
        emit = emit_sharded_call if self.is_sharded else emit_kernel_call
        with ir.InsertionPoint(op), op.location:
            result = emit(self.pooling, [_follow(op, path) for path in self.paths])
        if _PLACEMENT in op.attributes:
            result.owner.attributes[_PLACEMENT] = op.attributes[_PLACEMENT]
        op.result.replace_all_uses_with(result)
        op.erase()


def has_marks(module: ir.Module) -> bool:
    return _MODULE_MARK in module.operation.attributes


def copy_with_marks(module: ir.Module) -> tuple[ir.Module, list[Mark]]:
    """A copy of the program, and the marks in that."""
    marks = []

    def visit(op: Any) -> ir.WalkResult:
        if _MARK in op.attributes:
            text, *rest = json.loads(op.attributes[_MARK].value)
            marks.append(Mark(op, Pooling.from_text(text), *rest))
        return ir.WalkResult.ADVANCE

    module = _copy(module)
    module.operation.walk(visit)
    return module, marks
