"""Random poolings between random chains of linalg.generic ops, with NumPy as their oracle.

The indices that it expects are those of the values after the first chain (F3).
"""

import dataclasses
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import oracle
from cases import Case, names, pooling_head, types
from geometry import output_shape, spatial_axes
from operands import Extent, Operand, Presentation, element_type
from random_problems import (
    FLOATS,
    KINDS,
    numpy_generator,
    random_data,
    random_input,
    random_pooling,
    with_indices,
)


@dataclass(frozen=True)
class Step:
    """One generic. Its code makes %r of %a and of the further operand's %b, both of type {t}."""

    code: str
    compute: Callable
    # Whether it keeps or reverses the order of %a, so that it maps an interval to an interval.
    monotone: bool = True


def binary(name, compute):
    return Step(f"%r = arith.{name} %a, %b : {{t}}", compute)


FLOAT_STEPS = [
    binary("addf", np.add),
    binary("subf", np.subtract),
    binary("mulf", np.multiply),
    binary("divf", np.divide),
    binary("maximumf", np.maximum),
    binary("minimumf", np.minimum),
    Step(
        "%c = arith.cmpf ugt, %a, %b : {t}\n%r = arith.select %c, %a, %b : {t}",
        lambda a, b: np.where(a <= b, b, a),
    ),
    Step(
        "%m = math.absf %b : {t}\n%s = math.sqrt %m : {t}\n%r = arith.divf %a, %s : {t}",
        lambda a, b: a / np.sqrt(abs(b)),
    ),
    Step(
        "%c = arith.cmpf olt, %a, %b : {t}\n%n = arith.negf %a : {t}\n"
        "%r = arith.select %c, %n, %b : {t}",
        lambda a, b: np.where(a < b, -a, b),
        monotone=False,
    ),
]
INTEGER_STEPS = [
    binary("maxsi", np.maximum),
    binary("minsi", np.minimum),
    dataclasses.replace(binary("addi", np.add), monotone=False),
    dataclasses.replace(binary("xori", np.bitwise_xor), monotone=False),
]


def is_float(dtype):
    return not oracle.is_integer(dtype)


class Chain:
    """Generics over arrays with the sizes of the operand `like`, and what they compute."""

    def __init__(self, rng, prefix, like, dtype, value):
        self.rng, self.prefix, self.like = rng, prefix, like
        self.dtype, self.value = np.dtype(dtype), value
        self.lines, self.operands, self.functions = [], [], []
        self.shape = [size.value for size in like.sizes]

    def tensor(self, dtype):
        return f"tensor<{'x'.join([*map(str, self.like.sizes), element_type(dtype)])}>"

    def further_operand(self):
        """A scalar, a per-channel vector, a full tensor or another broadcast; never 0."""
        rng, rank = self.rng, len(self.shape)
        some = [dim for dim in range(rank) if rng.random() < 0.4]
        dims = rng.choice(([], [1], [rank - 1], [1, rank - 1], range(rank), range(rank), some))
        shape = [self.shape[dim] if dim in dims else 1 for dim in range(rank)]
        data = numpy_generator(rng).choice((-3, -1.25, -1, 1, 1.7, 2, 5), shape).astype(self.dtype)
        kept = [dim for dim in range(rank) if dim in dims or rng.random() < 0.2]
        sizes = [self.like.sizes[dim] if dim in dims else Extent(1) for dim in kept]
        name = f"{self.prefix}_operand{len(self.operands)}"
        self.operands.append(Operand(name, "tensor", sizes, None, Extent(0), data.ravel()))
        return self.operands[-1], ", ".join(f"d{dim}" if dim in dims else "0" for dim in kept), data

    def add(self, code, function, dtype=None, operand=None, place=""):
        name, dtype = f"%{self.prefix}{len(self.functions)}", np.dtype(dtype or self.dtype)
        dims = ", ".join(f"d{dim}" for dim in range(len(self.shape)))
        maps = [dims, *([place] if operand else []), dims]
        dynamic = [dim for dim, size in enumerate(self.like.sizes) if size.dynamic]
        for dim in dynamic:
            self.lines += [
                f"{name}_at{dim} = arith.constant {dim} : index",
                f"{name}_size{dim} = tensor.dim {self.value}, {name}_at{dim} : "
                + self.tensor(self.dtype),
            ]
        sizes = ", ".join(f"{name}_size{dim}" for dim in dynamic)
        source, result = element_type(self.dtype), element_type(dtype)
        self.lines.append(f"""{name}_init = tensor.empty({sizes}) : {self.tensor(dtype)}
  {name} = linalg.generic {{
    indexing_maps = [{", ".join(f"affine_map<({dims}) -> ({each})>" for each in maps)}],
    iterator_types = [{", ".join(['"parallel"'] * len(self.shape))}]}}
    ins({self.value}{f", %{operand.name}" if operand else ""}
        : {self.tensor(self.dtype)}{f", {operand.type}" if operand else ""})
    outs({name}_init : {self.tensor(dtype)}) {{
  ^bb0(%a: {source}, {f"%b: {source}, " if operand else ""}%out: {result}):
    {code.format(t=source, to=result)}
    linalg.yield %r : {result}
  }} -> {self.tensor(dtype)}""")
        self.functions.append(function)
        self.value, self.dtype = name, dtype

    def add_arithmetic(self, monotone):
        steps = FLOAT_STEPS if is_float(self.dtype) else INTEGER_STEPS
        step = self.rng.choice([each for each in steps if each.monotone or not monotone])
        operand, place, data = self.further_operand()
        self.add(step.code, lambda a: step.compute(a, data), operand=operand, place=place)

    def add_coordinate(self):
        dim = self.rng.randrange(len(self.shape))
        places = np.indices(self.shape, sparse=True)[dim].astype(np.int16).astype(self.dtype)
        code = f"%at = linalg.index {dim} : index\n%n = arith.index_cast %at : index to i16\n"
        code += "%f = arith.sitofp %n : i16 to {t}\n%r = arith.addf %a, %f : {t}"
        self.add(code, lambda a: a + places)

    def add_cast(self, dtype):
        """To or from f32, or from i8 to a float."""
        op = "extf" if np.dtype(dtype).itemsize > self.dtype.itemsize else "truncf"
        op = op if is_float(self.dtype) else "sitofp"
        self.add(f"%r = arith.{op} %a : {{t}} to {{to}}", lambda a: a.astype(dtype), dtype)

    def add_test(self):
        """Ends the chain with 1 where the element is above an operand's, in an i8."""
        operand, place, data = self.further_operand()
        code = "%c = arith.cmpf ogt, %a, %b : {t}\n%r = arith.extui %c : i1 to i8"
        self.add(code, lambda a: (a > data).astype(np.int8), np.int8, operand, place)

    def add_some(self, monotone):
        for _ in range(self.rng.choice((0, 1, 1, 2, 3))):
            if is_float(self.dtype) and self.rng.random() < 0.15:
                self.add_coordinate()
            else:
                self.add_arithmetic(monotone)

    @np.errstate(all="ignore")
    def __call__(self, values):
        for function in self.functions:
            values = function(values)
        return values

    @np.errstate(all="ignore")
    def over(self, bounds, dtype):
        """The bounds on the chain's result, from those on its input of `dtype`."""
        ends = [self(end.astype(dtype)).astype(np.float64) for end in (bounds.low, bounds.high)]
        return oracle.Bounds(np.minimum(*ends), np.maximum(*ends))


@dataclass(frozen=True)
class FusedCase(Case):
    prologue: Chain
    epilogue: Chain
    element: np.dtype

    def function(self, name):
        saved = [self.groups[key] for key in ("input", "indices") if key in self.groups]
        values, *indices = self.outputs
        dests = [dataclasses.replace(values, storage=np.empty(0, self.element)), *indices]
        keys = [key for key in self.groups if key in ("input", "indices")]
        winners = ", %winners" if indices else ""
        op = [
            f"%pooled{winners} = {self.head}",
            f"ins({self.prologue.value} : {self.prologue.tensor(self.element)})",
            *(f"{key}({names(g)} : {types(g)})" for key, g in zip(keys, saved, strict=True)),
            f"outs({names(dests)} : {types(dests)}) -> {types(dests)}",
        ]
        body = [
            *(line for dest in dests for line in self.destination(dest)),
            *self.prologue.lines,
            " ".join(op),
            *self.epilogue.lines,
            f"return {self.epilogue.value}{winners} : {types(self.outputs)}",
        ]
        signature = ", ".join(f"%{operand.name}: {operand.type}" for operand in self.inputs)
        head = f"func.func @{name}({signature}) -> ({types(self.outputs)}) {{"
        return "\n  ".join([head, *body]) + "\n}\n"


def fused_case(rng, problem=random_pooling, kinds=KINDS):
    is_gradient, kind = rng.random() < 0.35, rng.choice(kinds)
    dtype = rng.choice(FLOATS if is_gradient else FLOATS * 3 + (np.int8, np.int32))
    pooling, shape = problem(rng, kind, dtype)
    pooled, index_type = output_shape(pooling, shape), None
    if kind in ("max", "min") and rng.random() < 0.4:
        pooling, index_type = with_indices(rng, pooling)
    presentation = Presentation("tensor", rng.choice((0, 0, 0.5)))

    stored = dtype
    if dtype == np.float32 and rng.random() < 0.3:
        stored = rng.choice((np.int8, *FLOATS[2:]))
    finite = kind == "lp" and is_gradient
    data = random_data(rng, pooled if is_gradient else shape, stored, finite)
    source = presentation.holding(rng, "source", data)
    prologue = Chain(rng, "before", source, stored, "%source")
    if stored != dtype:
        prologue.add_cast(dtype)
    prologue.add_some(monotone=False)

    sliding = not (is_gradient or pooling.output_size)
    static = () if sliding else spatial_axes(pooling.layout, pooling.rank)
    dest = presentation.blank(rng, "dest", shape if is_gradient else pooled, dtype, static)
    epilogue = Chain(rng, "after", dest, dtype, "%pooled")
    epilogue.add_some(monotone=is_gradient or kind in ("avg", "lp"))
    if is_float(dtype) and rng.random() < 0.15:
        epilogue.add_test()
    elif dtype == np.float32 and rng.random() < 0.2:
        epilogue.add_cast(rng.choice(FLOATS[2:]))
    outputs = [dataclasses.replace(dest, storage=np.full(dest.storage.size, 77, epilogue.dtype))]

    groups, codes = {"ins": [source]}, None
    x = random_input(rng, pooling, shape, dtype, finite) if is_gradient else None
    if is_gradient and index_type:
        codes = oracle.indices(pooling, x).astype(index_type)
        groups["indices"] = [presentation.holding(rng, "saved", codes)]
    elif is_gradient and (kind != "avg" or pooling.skips_nans):
        groups["input"] = [presentation.holding(rng, "saved", x)]
    elif index_type:
        outputs.append(presentation.blank(rng, "found", pooled, index_type, static))
    groups |= {"more": prologue.operands + epilogue.operands, "outs": outputs}

    def expected():
        taps = prologue(data)
        if is_gradient:
            return [epilogue.over(oracle.gradient(pooling, taps, x, codes), dtype)]
        bounds = [epilogue.over(oracle.pool(pooling, taps), dtype)]
        if index_type:
            bounds.append(oracle.Bounds.exactly(oracle.indices(pooling, taps).astype(index_type)))
        return bounds

    head = pooling_head(rng, pooling, dtype, "_grad" if is_gradient else "")
    side = rng.choice(("before", "after"))
    return FusedCase(pooling, head, groups, expected, side, prologue, epilogue, np.dtype(dtype))
