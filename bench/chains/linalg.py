"""poolir on a chain: linalg.generic ops around a pool op, on tensors."""

import dataclasses
import functools
import itertools
from collections.abc import Iterator

from bench import compiled
from bench.chains.catalogue import PER_CHANNEL
from bench.chains.problem import ChainProblem
from bench.problem import Call

_LOOPS = "d0, d1, d2, d3"


@dataclasses.dataclass(frozen=True, eq=False)
class _Value:
    """A tensor that has a name in the function, or else scalar ops that are yet to be written."""

    element: str
    shape: tuple[int, ...]
    name: str = ""
    pattern: str = ""
    """The scalar op, with {} for each of its `operands`."""
    operands: tuple["_Value", ...] = ()

    @property
    def type(self) -> str:
        return f"tensor<{'x'.join(map(str, self.shape))}x{self.element}>"

    def __add__(self, other: "_Value | float") -> "_Value":
        return _apply("arith.addf {}, {} : f32", self, other)

    def __sub__(self, other: "_Value | float") -> "_Value":
        return _apply("arith.subf {}, {} : f32", self, other)

    def __mul__(self, other: "_Value | float") -> "_Value":
        return _apply("arith.mulf {}, {} : f32", self, other)

    def __truediv__(self, other: "_Value | float") -> "_Value":
        return _apply("arith.divf {}, {} : f32", self, other)

    def __rtruediv__(self, other: float) -> "_Value":
        return _apply("arith.divf {}, {} : f32", other, self)

    def __neg__(self) -> "_Value":
        return _apply("arith.negf {} : f32", self)

    def __gt__(self, other: "_Value | float") -> "_Value":
        return _apply("arith.cmpf ogt, {}, {} : f32", self, other, element="i1")

    def __eq__(self, other: "_Value | float") -> "_Value":
        return _apply("arith.cmpf oeq, {}, {} : f32", self, other, element="i1")


def _apply(pattern: str, *operands: _Value | float, element: str = "f32") -> _Value:
    values = tuple(
        each
        if isinstance(each, _Value)
        else _Value("f32", (), "", f"arith.constant {each:e} : f32")
        for each in operands
    )
    shape = max((value.shape for value in values), key=len)
    return _Value(element, shape, "", pattern, values)


class _Writer:
    """The `Ops` that write a function's body."""

    maximum = staticmethod(functools.partial(_apply, "arith.maximumf {}, {} : f32"))
    minimum = staticmethod(functools.partial(_apply, "arith.minimumf {}, {} : f32"))
    where = staticmethod(functools.partial(_apply, "arith.select {}, {}, {} : f32"))
    exp = staticmethod(functools.partial(_apply, "math.exp {} : f32"))
    rsqrt = staticmethod(functools.partial(_apply, "math.rsqrt {} : f32"))
    round = staticmethod(functools.partial(_apply, "math.roundeven {} : f32"))
    to_int8 = staticmethod(functools.partial(_apply, "arith.fptosi {} : f32 to i8", element="i8"))

    def __init__(self, problem: ChainProblem) -> None:
        self._problem = problem
        self._names = map("%v{}".format, itertools.count())
        self.lines: list[str] = []

    def argument(self, name: str) -> _Value:
        array = self._problem.given(name)
        shape = (array.size,) if name in PER_CHANNEL else array.shape
        return _Value(compiled.element_type(array), shape, f"%{name}")

    def to_float(self, x: _Value) -> _Value:
        return _apply(
            f"arith.{'u' if x.element == 'i1' else 's'}itofp {{}} : {x.element} to f32", x
        )

    def _define(self, element: str, shape: tuple[int, ...], head: str, region: str = "") -> _Value:
        """Write an op whose destination is a new tensor."""
        empty, result = next(self._names), _Value(element, shape, next(self._names))
        self.lines += [
            f"{empty} = tensor.empty() : {result.type}",
            f"{result.name} = {head} outs({empty} : {result.type}){region} -> {result.type}",
        ]
        return result

    def _indexing_map(self, value: _Value) -> str:
        channel = "d3" if self._problem.layout == "channels_last" else "d1"
        return f"affine_map<({_LOOPS}) -> ({channel if len(value.shape) == 1 else _LOOPS})>"

    def step(self, x: _Value) -> _Value:
        if x.name:
            return x
        inputs: dict[str, _Value] = {}
        body: list[str] = []

        def write(value: _Value) -> str:
            if value.name:
                inputs[value.name] = value
                return f"{value.name}_in"
            op, name = value.pattern.format(*map(write, value.operands)), next(self._names)
            body.append(f"{name} = {op}")
            return name

        body.append(f"linalg.yield {write(x)} : {x.element}")
        maps = ", ".join(map(self._indexing_map, [*inputs.values(), x]))
        iterators = ", ".join(['"parallel"'] * len(x.shape))
        types = ", ".join(value.type for value in inputs.values())
        head = (
            f"linalg.generic {{indexing_maps = [{maps}], iterator_types = [{iterators}]}}\n"
            f"      ins({', '.join(inputs)} : {types})"
        )
        arguments = "".join(f"{name}_in: {value.element}, " for name, value in inputs.items())
        block = "\n    ".join([f"^body({arguments}%old: {x.element}):", *body])
        return self._define(x.element, x.shape, head, f" {{\n  {block}\n  }}")

    def pool(self, x: _Value, destination: str = "y", saved: str = "") -> _Value:
        x, alone = self.step(x), self._problem.pool_alone()
        head = f"{compiled.op_head(alone)}\n      ins({x.name} : {x.type}){saved}"
        return self._define("f32", alone.given(destination).shape, head)

    def pool_grad(self, dy: _Value) -> _Value:
        if not self._problem.has_indices:
            return self.pool(dy, "dx")
        return self.pool(dy, "dx", f" indices(%window : {self.argument('window').type})")


def module_text(problem: ChainProblem) -> str:
    writer = _Writer(problem)
    arguments = list(map(writer.argument, problem.operands[0]))
    result = writer.step(problem.chain.compute(writer, *arguments[: len(problem.chain.operands)]))
    signature = ", ".join(f"{each.name}: {each.type}" for each in arguments)
    body = "\n  ".join([*writer.lines, f"return {result.name} : {result.type}"])
    return f"func.func @layer({signature}) -> {result.type} {{\n  {body}\n}}\n"


def prepare(problem: ChainProblem) -> Iterator[Call]:
    function = compiled.compile_layer(module_text(problem), problem)
    names = problem.operands[0]
    inputs = [problem.given(n).ravel() if n in PER_CHANNEL else problem.given(n) for n in names]
    run = functools.partial(function, *inputs, out=problem.destination("result"))
    yield Call(run, activate=compiled.use_threads(problem))
