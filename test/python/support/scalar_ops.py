"""What each op of the arith and math dialects computes, for every type that it takes."""

import dataclasses
import functools
import itertools
import math
import operator
import re
from pathlib import Path

import ml_dtypes
import numpy as np
from commands import run

FLOATS = {"f16": np.float16, "bf16": ml_dtypes.bfloat16, "f32": np.float32, "f64": np.float64}
INTEGERS = {"i1": np.bool_, "i8": np.int8, "i16": np.int16, "i32": np.int32, "i64": np.int64}
DTYPES = FLOATS | INTEGERS | {"index": np.int64}
# No vector width divides it, so each kernel has a tail.
LENGTH = 21


def registered_ops():
    """The names in the lists from which MLIR registers the two dialects' ops."""
    root = Path(run("llvm-config-22", "--includedir").strip(), "mlir", "Dialect")
    text = "".join((root / f"{d}/IR/{d}Ops.h.inc").read_text() for d in ("Arith", "Math"))
    return set(re.findall(r'StringLiteral\("((?:arith|math)\.\w+)"\)', text))


def width(kind):
    return 1 if kind == "i1" else 8 * np.dtype(DTYPES[kind]).itemsize


def signed(value, kind):
    half = 1 << width(kind) - 1
    return (int(value) + half) % (2 * half) - half


def unsigned(value, kind):
    return int(value) % (1 << width(kind))


def stored(values, kind):
    if kind in FLOATS:
        return np.array(values, np.float64).astype(DTYPES[kind])
    return np.array([signed(value, kind) for value in values]).astype(DTYPES[kind])


@functools.cache
def samples(kind):
    if kind not in FLOATS:
        top = 1 << width(kind) - 1
        return stored([0, 1, -1, 2, 3, -2, 5, 7, -7, 100, -100, 77, top, top - 1, top // 3], kind)
    info = ml_dtypes.finfo(DTYPES[kind])
    usual = [0, 1, -1, 0.5, -0.75, 2.5, -1.5, 3, 1 / 3, -7.1, 100.7, 1e-4, 1 + 2**-8, 1 + 2**-11]
    tiny = float(info.smallest_normal)
    return stored([*usual, tiny, tiny / 2, float(info.max), np.inf, -np.inf, np.nan], kind)


@dataclasses.dataclass
class Case:
    """One result of one op. `meaning` takes Python numbers, and gives None where it has none."""

    name: str
    takes: tuple
    gives: tuple
    meaning: object
    properties: str = ""
    result: int = 0
    is_exact: bool = True

    def __str__(self):
        return f"{self.name} {self.properties} {self.takes} -> {self.gives}[{self.result}]"

    @property
    def kind(self):
        return self.gives[self.result]

    def spelled(self, operands, shaped="{}"):
        """The op in generic form. Its results are %r#0 and on."""
        takes, gives = (", ".join(map(shaped.format, kinds)) for kinds in (self.takes, self.gives))
        properties = self.properties and f"<{{{self.properties}}}>"
        op = f'"{self.name}"({", ".join(operands)}) {properties}'
        return f"%r:{len(self.gives)} = {op} : ({takes}) -> ({gives})"

    @functools.cached_property
    def data(self):
        """The operands and the expected result, at places where the op is defined."""
        rng, rows = np.random.default_rng(0), []
        pools = [samples(kind) for kind in self.takes]
        with np.errstate(all="ignore"):
            for first in itertools.cycle(pools[0]):
                row = [first, *(rng.choice(pool) for pool in pools[1:])]
                numbers = [
                    np.float64(value) if kind in FLOATS else signed(value, kind)
                    for value, kind in zip(row, self.takes, strict=True)
                ]
                if (expected := self.meaning(*numbers)) is not None:
                    rows.append([*row, expected])
                if len(rows) == LENGTH:
                    break
            *operands, expected = zip(*rows, strict=True)
            return [np.array(each) for each in operands], stored(expected, self.kind)

    def is_right(self, found):
        expected = self.data[1]
        if self.kind not in FLOATS:
            return np.array_equal(found.ravel(), expected)
        info = ml_dtypes.finfo(expected.dtype)
        slack = 0 if self.is_exact else max(float(info.eps), 1e-14 if self.kind == "f64" else 1e-6)
        floor = 0 if self.is_exact else max(float(info.smallest_subnormal), 2.0**-125)
        with np.errstate(all="ignore"):
            found, expected = found.ravel().astype(np.float64), expected.astype(np.float64)
        return np.allclose(found, expected, slack, floor, equal_nan=True)


EXACT = {
    "arith.addf": operator.add,
    "arith.subf": operator.sub,
    "arith.mulf": operator.mul,
    "arith.divf": operator.truediv,
    "arith.remf": np.fmod,
    "arith.negf": np.negative,
    "arith.maximumf": np.maximum,
    "arith.minimumf": np.minimum,
    "arith.maxnumf": np.fmax,
    "arith.minnumf": np.fmin,
    "math.absf": np.abs,
    "math.ceil": np.ceil,
    "math.floor": np.floor,
    "math.trunc": np.trunc,
    "math.roundeven": np.rint,
    "math.round": lambda x: np.copysign(np.floor(abs(x) + 0.5), x),
    "math.copysign": lambda x, y: None if np.isnan(y) else np.copysign(x, y),
    "math.clampf": lambda x, low, high: np.clip(x, low, high) if low <= high else None,
    "math.sqrt": np.sqrt,
}
ROUNDED = {
    **{f"math.{f}": getattr(np, f) for f in ("sin", "cos", "tan", "sinh", "cosh", "tanh", "cbrt")},
    **{f"math.a{f}": getattr(np, f"arc{f}") for f in ("sin", "cos", "tan", "sinh", "cosh", "tanh")},
    **{f"math.{f}": getattr(np, f) for f in ("exp", "exp2", "expm1")},
    **{f"math.{f}": getattr(np, f) for f in ("log", "log2", "log10", "log1p")},
    "math.atan2": np.arctan2,
    "math.erf": lambda x: math.erf(x),
    "math.erfc": lambda x: math.erfc(x),
    "math.fma": lambda x, y, z: x * y + z,
    "math.powf": np.power,
    "math.rsqrt": lambda x: 1 / np.sqrt(x),
}
ROUNDING_MODES = ("to_nearest_even", "downward", "upward", "toward_zero", "to_nearest_away")


def arity(function):
    if isinstance(function, np.ufunc):
        return function.nin
    return function.__code__.co_argcount if hasattr(function, "__code__") else 2


def float_cases(kind):
    for name, meaning in (EXACT | ROUNDED).items():
        yield Case(name, (kind,) * arity(meaning), (kind,), meaning, is_exact=name in EXACT)
    for result, meaning in enumerate((np.sin, np.cos)):
        yield Case("math.sincos", (kind,), (kind, kind), meaning, result=result, is_exact=False)
    tiny = float(ml_dtypes.finfo(DTYPES[kind]).smallest_normal)
    for test in "isfinite", "isinf", "isnan":
        yield Case(f"math.{test}", (kind,), ("i1",), getattr(np, test))
    yield Case("math.isnormal", (kind,), ("i1",), lambda x: tiny <= abs(x) < np.inf)
    yield Case("arith.cmpf", (kind, kind), ("i1",), operator.gt, "predicate = 2")
    for exponent in "i8", "i32", "i64":
        yield Case("math.fpowi", (kind, exponent), (kind,), whole_power, is_exact=False)


def whole_power(x, n):
    return np.copysign(abs(x) ** float(n), x if n % 2 else 1)


def integer_cases(kind):
    bits, plain = width(kind), functools.partial(unsigned, kind=kind)

    def as_unsigned(meaning):
        return lambda x, y: meaning(plain(x), plain(y))

    def dividing(meaning):
        return lambda x, y: meaning(x, y) if y and (x, y) != (-(1 << bits - 1), -1) else None

    def shifting(meaning):
        return lambda x, y: meaning(x, plain(y)) if plain(y) < bits else None

    def quotient(x, y):
        return abs(x) // abs(y) * (-1 if x * y < 0 else 1)

    def power(x, n):
        return pow(x, abs(n), 1 << bits) if n >= 0 or abs(x) == 1 else (0 if x else None)

    meanings = {
        "arith.addi": operator.add,
        "arith.subi": operator.sub,
        "arith.muli": operator.mul,
        "arith.andi": operator.and_,
        "arith.ori": operator.or_,
        "arith.xori": operator.xor,
        "arith.maxsi": max,
        "arith.minsi": min,
        "arith.maxui": as_unsigned(max),
        "arith.minui": as_unsigned(min),
        "arith.divsi": dividing(quotient),
        "arith.remsi": dividing(lambda x, y: x - y * quotient(x, y)),
        "arith.floordivsi": dividing(operator.floordiv),
        "arith.ceildivsi": dividing(lambda x, y: -(-x // y)),
        "arith.divui": as_unsigned(dividing(operator.floordiv)),
        "arith.remui": as_unsigned(dividing(operator.mod)),
        "arith.ceildivui": as_unsigned(dividing(lambda x, y: -(-x // y))),
        "arith.shli": shifting(operator.lshift),
        "arith.shrsi": shifting(operator.rshift),
        "arith.shrui": shifting(lambda x, y: plain(x) >> y),
        "math.absi": lambda x: abs(x),
        "math.ctlz": lambda x: bits - plain(x).bit_length(),
        "math.cttz": lambda x: (x & -x).bit_length() - 1 if x else bits,
        "math.ctpop": lambda x: plain(x).bit_count(),
        "math.ipowi": power,
    }
    for name, meaning in meanings.items():
        yield Case(name, (kind,) * arity(meaning), (kind,), meaning)
    pair = kind, kind
    yield Case("arith.cmpi", pair, ("i1",), operator.lt, "predicate = 2")
    for name, upper, whole in [
        ("arith.addui_extended", "i1", as_unsigned(operator.add)),
        ("arith.mului_extended", kind, as_unsigned(operator.mul)),
        ("arith.mulsi_extended", kind, operator.mul),
    ]:
        yield Case(name, pair, (kind, upper), lambda x, y, f=whole: f(x, y) >> bits, result=1)


def rounded(x, kind, mode):
    nearest = stored([x], kind)[0]
    if not np.isfinite(x) or float(nearest) == x:
        return x
    other = np.nextafter(nearest, stored([np.inf if x > float(nearest) else -np.inf], kind)[0])
    low, high = sorted([float(nearest), float(other)])
    inner, outer = sorted([low, high], key=abs)
    away = outer if x - low == high - x else nearest
    return [nearest, low, high, inner, away][mode]


def cast_cases(source, kind):
    def case(name, meaning, properties=""):
        return Case(f"arith.{name}", (source,), (kind,), meaning, properties)

    def scaled(name, combine):
        def meaning(x, scale):
            return combine(x, 2.0 ** math.floor(math.log2(scale))) if 0.1 < scale < 10 else None

        return Case(f"arith.{name}", (source, source), (kind,), meaning)

    def whole(low, high):
        return lambda x: int(x) if np.isfinite(x) and low <= int(x) < high else None

    plain, bits = functools.partial(unsigned, kind=source), width(kind)
    widens, narrows = width(source) < bits, width(source) > bits
    if "index" in (source, kind):
        if source in INTEGERS or kind in INTEGERS:
            yield from (case("index_cast", int), case("index_castui", plain))
    elif source in INTEGERS and kind in INTEGERS:
        yield from [case("extsi", int), case("extui", plain)] if widens else []
        yield from [case("trunci", int)] if narrows else []
    elif source in INTEGERS:
        yield from (case("sitofp", float), case("uitofp", lambda x: float(plain(x))))
    elif kind in INTEGERS:
        yield case("fptosi", whole(-(1 << bits - 1), 1 << bits - 1))
        yield case("fptoui", whole(0, 1 << bits))
    elif widens:
        yield from (case("extf", float), scaled("scaling_extf", operator.mul))
    elif narrows:
        yield from (case("truncf", float), scaled("scaling_truncf", operator.truediv))
        for mode in range(len(ROUNDING_MODES)):
            meaning = functools.partial(rounded, kind=kind, mode=mode)
            yield case("truncf", meaning, f"roundingmode = {mode} : i32")
    if not widens and not narrows and source != kind and "index" not in (source, kind):
        yield case("bitcast", lambda x: stored([x], source).view(DTYPES[kind])[0])


@functools.cache
def all_cases():
    cases = []
    for kind in DTYPES:
        cases += float_cases(kind) if kind in FLOATS else integer_cases(kind)
        cases.append(
            Case("arith.select", ("i1", kind, kind), (kind,), lambda c, x, y: x if c else y)
        )
        for source in DTYPES:
            cases += cast_cases(source, kind)
    return cases
