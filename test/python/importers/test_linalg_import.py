"""linalg programs give the same values through --convert-linalg-to-pool as through upstream."""

from dataclasses import dataclass, replace

import numpy as np
import pytest
from operands import element_type
from random_problems import random_data
from upstream import both_routes, converted, literal, tensor_type

LOWEST = np.finfo(np.float32).min
OPS = [
    *(f"{layout}_{kind}" for layout in ("ncw", "nchw") for kind in ("max", "sum")),
    *(f"{layout}_{kind}" for layout in ("nwc", "nhwc", "ndhwc") for kind in ("max", "min", "sum")),
    *(f"{layout}_{kind}_unsigned" for layout in ("nwc", "nhwc") for kind in ("max", "min")),
]


@dataclass(frozen=True)
class Axis:
    size: int = 9
    outputs: int = 5
    kernel: int = 3
    stride: int = 2
    dilation: int = 1
    pads: tuple = (1, 1)


@dataclass(frozen=True)
class Program:
    op: str = "nhwc_max"
    dtype: type = np.float32
    axes: tuple = (Axis(), Axis())
    fill: float | None = LOWEST  # None passes the destination as an argument.
    padding: float = LOWEST
    divisor: float | None = None
    dynamic: bool = False

    def arrange(self, batch, channels, spatial):
        return (batch, channels, *spatial) if self.op[1] == "c" else (batch, *spatial, channels)

    def shape(self, size_of):
        return self.arrange(2, 3, map(size_of, self.axes))

    def type(self, size_of):
        shape = self.shape(size_of)
        return tensor_type(shape, self.dtype, range(len(shape)) if self.dynamic else ())

    def lines(self):
        element, image = element_type(self.dtype), self.type(lambda axis: axis.size)
        padded = self.type(lambda axis: axis.size + sum(axis.pads))
        pooled = self.type(lambda axis: axis.outputs)
        kernel = tensor_type([axis.kernel for axis in self.axes], self.dtype)
        rank = len(self.axes)
        yield f"func.func @f(%x: {image}, %old: {pooled}) -> {pooled} {{"
        for name in ("fill", "padding", "divisor"):
            if (value := getattr(self, name)) is not None:
                yield f"%{name} = arith.constant {literal(value, self.dtype)} : {element}"
        low, high = (self.arrange(0, 0, (axis.pads[end] for axis in self.axes)) for end in (0, 1))
        yield f"%padded = tensor.pad %x low{list(low)} high{list(high)} {{"
        yield f"^bb0({', '.join(f'%i{dim}: index' for dim in range(rank + 2))}):"
        yield f"tensor.yield %padding : {element} }} : {image} to {padded}"
        yield f"%kernel = tensor.empty() : {kernel}"
        if self.fill is not None:
            yield f"%init = linalg.fill ins(%fill : {element}) outs(%old : {pooled}) -> {pooled}"
        yield f"%y = linalg.pooling_{self.op} {{"
        yield f"strides = dense<{[axis.stride for axis in self.axes]}> : tensor<{rank}xi64>,"
        yield f"dilations = dense<{[axis.dilation for axis in self.axes]}> : tensor<{rank}xi64>}}"
        yield f"ins(%padded, %kernel : {padded}, {kernel})"
        yield f"outs({'%old' if self.fill is None else '%init'} : {pooled}) -> {pooled}"
        if self.divisor is not None:
            yield f"%by = linalg.fill ins(%divisor : {element}) outs(%old : {pooled}) -> {pooled}"
            yield f"%z = linalg.div ins(%y, %by : {pooled}, {pooled})"
            yield f"outs(%old : {pooled}) -> {pooled}"
        yield f"return {'%y' if self.divisor is None else '%z'} : {pooled} }}"

    def check(self, rng):
        """Compares the routes, and gives the converted text."""
        text, is_sum = "\n".join(self.lines()), self.op.endswith("sum")
        x = random_data(rng, self.shape(lambda axis: axis.size), self.dtype)
        old = random_data(rng, self.shape(lambda axis: axis.outputs), self.dtype, finite=True)
        ours, theirs = both_routes(text, old.shape, self.dtype, x, old)
        scale = np.max(abs(x), where=np.isfinite(x), initial=1)
        tolerance = 1e-4 * scale if is_sum and x.dtype.kind == "f" else 0
        np.testing.assert_allclose(ours, theirs, rtol=0, atol=tolerance)
        return converted(text)


def random_axis(rng):
    """Windows that fit exactly, or in an oversized input."""
    kernel, stride, dilation = rng.randint(1, 3), rng.randint(1, 3), rng.choice((1, 1, 2))
    outputs, pads = rng.randint(1, 5), rng.choice(((0, 0), (1, 1), (0, 1), (4, 0), (2, 5)))
    needed = (outputs - 1) * stride + (kernel - 1) * dilation + 1 - sum(pads)
    return Axis(max(needed + rng.choice((0, 0, 1, 4)), 1), outputs, kernel, stride, dilation, pads)


@pytest.mark.repeat(2, 40)
@pytest.mark.parametrize("op", OPS)
def test_random_pooling_agrees_with_upstream(rng, op):
    axes = tuple(random_axis(rng) for _ in op.split("_")[0][2:])
    program = Program(op, axes=axes, dynamic=rng.random() < 0.3)
    if op.endswith("sum"):
        padding, divisor = rng.choice((0, 0, 1)), rng.choice((None, 9, -2, 2.5))
        program = replace(program, fill=0, padding=padding, divisor=divisor)
    else:
        dtypes = (np.uint8, np.uint16) if "unsigned" in op else (np.float32, np.float32, np.int8)
        dtype = rng.choice(dtypes)
        limits = np.finfo(dtype) if dtype == np.float32 else np.iinfo(dtype)
        values = [limits.min, limits.max, 0, 1]
        values += [-np.inf, np.inf, np.nan] * (dtype == np.float32)
        program = replace(program, dtype=dtype, fill=rng.choice(values), padding=rng.choice(values))
    assert "linalg.pooling" not in program.check(rng)


@pytest.mark.parametrize("kernel", [1, 2, 3])
@pytest.mark.parametrize("pads", [(0, 0), (0, 1), (1, 1), (2, 2)])
def test_an_unrelated_dynamic_destination_may_have_fewer_windows_than_fit(rng, kernel, pads):
    axis = Axis(size=9, outputs=4, kernel=kernel, stride=1, pads=pads)
    assert "linalg.pooling" not in Program(axes=(axis, axis), dynamic=True).check(rng)


@pytest.mark.parametrize(
    ("program", "gone"),
    [
        (Program(), "tensor.pad"),
        (Program(fill=-np.inf, padding=-np.inf), "linalg."),
        (Program(fill=0, padding=0), "tensor.pad"),
        (Program("nchw_sum", fill=0, padding=0, divisor=9), "linalg.div"),
    ],
    ids=["lowest finite", "infinite", "relu", "average"],
)
def test_what_front_ends_write_becomes_one_padded_op(rng, program, gone):
    text = program.check(rng)
    assert "pad_begin = [1, 1]" in text
    assert gone not in text


@pytest.mark.parametrize(
    "program",
    [
        Program("nhwc_sum", np.int8, fill=0, padding=0),
        Program("nhwc_sum", fill=1, padding=0),
        Program("nhwc_sum", fill=None, padding=0),
        Program(fill=None),
        Program(dtype=np.int64, fill=0, padding=0),
    ],
    ids=["wrapping sum", "sum from one", "sum onto old values", "max with old values", "i64"],
)
def test_other_programs_are_left_alone_and_still_run(rng, program):
    assert "linalg.pooling" in program.check(rng)
