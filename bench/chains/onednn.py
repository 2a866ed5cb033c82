"""oneDNN on a chain: what follows a pooling is its post-op, and the rest has its own primitive."""

import functools
from collections.abc import Callable, Iterator

from bench import onednn
from bench.chains import catalogue
from bench.chains.problem import ChainProblem
from bench.peers.onednn import pooling_for
from bench.problem import Call, aligned

_Run = Callable[[], None]


def _primitives(problem: ChainProblem) -> list[_Run]:
    given, result = problem.given, problem.destination("result")
    x = given(problem.chain.operands[0] if problem.task == "forward" else "x")
    pooling = functools.partial(pooling_for, problem, x)
    between = aligned(x.shape, x.dtype)

    def after(name: str, *operands: str) -> list[_Run]:
        first = pooling().bind_elementwise(name, between, *map(given, operands))
        return [first, pooling().bind(between, result)]

    def fused(*post_op: str | float) -> list[_Run]:
        return [pooling(post_op=onednn.PostOp(*post_op)).bind(x, result)]

    def combined(name: str) -> list[_Run]:
        if problem.layout == "channels_last":
            return fused(name)
        # In channels-first, a post-op with a full operand gives wrong results.
        return [pooling().bind(x, result), pooling().bind_elementwise(name, result, result, x)]

    def before(name: str, operand: str) -> list[_Run]:
        indices = given("window") if problem.has_indices else None
        gradient = pooling().bind(result, given("dy"), indices, backward=True)
        return [gradient, pooling().bind_elementwise(name, result, result, given(operand))]

    gain = catalogue.CODE_SCALE / catalogue.OUTPUT_SCALE
    recipes = {
        catalogue.norm_relu_pool: lambda: after("norm_relu", *problem.chain.operands),
        catalogue.relu_pool: lambda: fused("relu"),  # ReLU commutes with a maximum.
        catalogue.silu_pool: lambda: after("silu", "x"),
        catalogue.pool_relu6: lambda: fused("clip", 0, 6),
        catalogue.pool_minus_input: lambda: combined("subtract"),
        catalogue.peaks: lambda: combined("equal"),
        catalogue.pool_of_product: lambda: after("multiply", "x", "other"),
        catalogue.requantized_pool: lambda: fused("linear", gain, -catalogue.CODE_ZERO * gain),
        catalogue.relu_pool_grad: lambda: before("relu_grad", "x"),
        catalogue.added_pool_grad: lambda: before("add", "other"),
    }
    return recipes[problem.chain.compute]()


def prepare(problem: ChainProblem) -> Iterator[Call]:
    primitives = _primitives(problem)

    def run() -> None:
        for primitive in primitives:
            primitive()

    yield Call(run)


def prepare_silu(problem: ChainProblem) -> Iterator[Call]:
    """A SiLU pass alone, over the chain's input."""
    if problem.chain.group == "silu":
        x = problem.given("x")
        run = pooling_for(problem, x).bind_elementwise("silu", problem.destination("silu"), x)
        yield Call(run, lambda: {"silu": problem.destination("silu")})
