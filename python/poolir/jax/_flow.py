"""Which op makes each array of a program and which ops read it, once XLA has inlined the calls."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from poolir.jax._internals import ir

_CALLEES = {"func.call": "callee", "stablehlo.composite": "decomposition"}
_VIEWS = {"stablehlo.reshape", "stablehlo.broadcast_in_dim", "sdy.sharding_constraint"}


@dataclass(eq=False)
class Array:
    maker: "Step | None" = None  # None for an argument of the program, or of a loop's body.
    is_constant: bool = False
    readers: set["Step"] = field(default_factory=set)


@dataclass(eq=False)
class Step:
    """An op, at one of the places from which its function is called."""

    name: str  # Without the dialect.
    operands: Sequence[Array]
    results: Sequence[Array] = ()


def _is_view(op: Any) -> bool:
    return op.name in _VIEWS and (
        math.prod(op.operands[0].type.shape) == math.prod(op.result.type.shape)
    )


def _step(name: str, operands: Sequence[Array], count: int) -> Step:
    step = Step(name.partition(".")[2], operands)
    is_constant = all(each.is_constant for each in operands)
    step.results = [Array(step, is_constant) for _ in range(count)]
    for each in operands:
        each.readers.add(step)
    return step


def trace(module: ir.Module) -> dict[Any, list[Step]]:
    """The steps of each op. Calls and reshapes, which leave no code behind, have none."""
    functions = ir.SymbolTable(module.operation)
    steps = defaultdict(list)

    def inline(op: Any, arguments: Sequence[Array]) -> Sequence[Array]:
        return visit(op.regions[0].blocks[0], arguments, {})

    def run(block: Any, arrays: dict[ir.Value, Array]) -> None:
        _step("func.return", visit(block, [Array() for _ in block.arguments], arrays), 0)

    def visit(
        block: Any, arguments: Sequence[Array], arrays: dict[ir.Value, Array]
    ) -> Sequence[Array]:
        arrays.update(zip(block.arguments, arguments, strict=True))
        *ops, last = (each.operation for each in block.operations)
        for op in ops:
            operands = [arrays[each] for each in op.operands]
            results: Sequence[Array]
            if op.name in _CALLEES:
                results = inline(functions[op.attributes[_CALLEES[op.name]].value], operands)
            elif op.name == "sdy.manual_computation":
                results = inline(op, operands)
            elif _is_view(op):
                results = operands
            else:
                steps[op].append(step := _step(op.name, operands, len(op.results)))
                results = step.results
                for region in op.regions:
                    run(region.blocks[0], arrays)
            arrays.update(zip(op.results, results, strict=True))
        return [arrays[each] for each in last.operands]

    run(functions["main"].regions[0].blocks[0], {})
    return steps
