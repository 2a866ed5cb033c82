"""One op with its operands: its MLIR text, and the judgement of what running it left behind."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from geometry import Pooling, spatial_axes

WINDOW_ATTRIBUTES = ("kernel", "strides", "dilations", "padding", "rounding")


def clauses(keywords):
    """The IR's clauses for attributes given as keywords of the Python API."""
    for name, value in keywords.items():
        if name == "padding" and isinstance(value, str):
            yield f"auto_pad = {value}"
        elif name == "padding":
            yield f"pad_begin = {[begin for begin, _ in value]}"
            yield f"pad_end = {[end for _, end in value]}"
        elif isinstance(value, int) and value >= 2**63:
            yield f"{name} = {value - 2**64}"
        elif name not in ("kind", "layout", "output_size"):
            yield f"{name} = {list(value) if isinstance(value, tuple) else value}"


def op_head(rng, words, keywords, flags=()):
    """An op up to its operands, with the optional clauses in a random order."""
    required = {name: keywords[name] for name in ("kernel", "strides") if name in keywords}
    optional = {name: value for name, value in keywords.items() if name not in required}
    optional = [*clauses(optional), *flags]
    rng.shuffle(optional)
    return " ".join([*words, *clauses(required), *optional])


def pooling_head(rng, pooling, dtype, suffix=""):
    name = f"pool.{'adaptive_' if pooling.output_size else ''}pool{pooling.rank}d{suffix}"
    flags = ["unsigned"] if np.issubdtype(dtype, np.unsignedinteger) else []
    return op_head(rng, [name, pooling.kind, pooling.layout], pooling.keywords(), flags)


def output_size_clauses(pooling, axis):
    words = [f"kernel = {pooling.kernel[axis]} stride = {pooling.strides[axis]}"]
    if pooling.dilations:
        words.append(f"dilation = {pooling.dilations[axis]}")
    if isinstance(pooling.padding, str):
        words.append(f"auto_pad = {pooling.padding}")
    elif pooling.padding:
        words.append("pad_begin = {} pad_end = {}".format(*pooling.padding[axis]))
    if pooling.rounding:
        words.append(f"rounding = {pooling.rounding}")
    return " ".join(words)


def names(operands):
    return ", ".join(f"%{operand.name}" for operand in operands)


def types(operands):
    return ", ".join(operand.type for operand in operands)


@dataclass(frozen=True)
class Case:
    pooling: Pooling
    head: str
    groups: dict  # Operand lists by their keyword in the op: ins, input, indices and outs.
    expected: Callable  # Gives the oracle's bounds for each destination.
    guard_side: str  # Whether buffers touch the inaccessible page "before" or "after" them.

    @property
    def operands(self):
        return [operand for group in self.groups.values() for operand in group]

    @property
    def outputs(self):
        return self.groups["outs"]

    @property
    def inputs(self):
        return self.operands[: -len(self.outputs)]

    @property
    def on_tensors(self):
        return self.outputs[0].container == "tensor"

    def function(self, name):
        groups = (f"{key}({names(group)} : {types(group)})" for key, group in self.groups.items())
        op = "\n      ".join([self.head, *groups])
        if self.on_tensors:
            arguments, results = self.inputs, types(self.outputs)
            values = ", ".join(f"%result{number}" for number in range(len(self.outputs)))
            body = [line for output in self.outputs for line in self.destination(output)]
            body += [f"{values} = {op} -> {results}", f"return {values} : {results}"]
        else:
            arguments, results, body = self.operands, "", [op, "return"]
        signature = ", ".join(f"%{operand.name}: {operand.type}" for operand in arguments)
        return "\n  ".join([f"func.func @{name}({signature}) -> ({results}) {{", *body]) + "\n}\n"

    def destination(self, output):
        """Lines that create an empty tensor, with dynamic sizes derived from the first input's."""
        source, sizes = self.inputs[0], []
        spatial = spatial_axes(self.pooling.layout, self.pooling.rank)
        for axis in (axis for axis, size in enumerate(output.sizes) if size.dynamic):
            size = f"%{output.name}{axis}"
            yield f"{size}_axis = arith.constant {axis} : index"
            yield f"{size} = tensor.dim %{source.name}, {size}_axis : {source.type}"
            if axis in spatial:
                window = output_size_clauses(self.pooling, spatial.index(axis))
                yield f"{size}_pooled = pool.output_size {size} {window}"
                size += "_pooled"
            sizes.append(size)
        yield f"%{output.name} = tensor.empty({', '.join(sizes)}) : {output.type}"

    def judge(self, runs):
        """Checks each run, which is every operand's storage afterwards."""
        expected = self.expected()
        for storages in runs:
            outputs = storages[-len(self.outputs) :]
            for operand, storage, bounds in zip(self.outputs, outputs, expected, strict=True):
                bounds.check(operand.view(storage), f"%{operand.name}")
            for number, (operand, storage) in enumerate(zip(self.operands, storages, strict=True)):
                untouched = operand.storage.copy()
                if number >= len(self.inputs):
                    operand.view(untouched)[...] = operand.view(storage)
                intact = untouched.tobytes() == storage.tobytes()
                assert intact, f"a stray store changed the buffer of %{operand.name}"
