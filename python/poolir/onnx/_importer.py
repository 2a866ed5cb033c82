"""From a model's pooling nodes to functions of the pool dialect."""

import re
import warnings
from collections.abc import Collection, Iterator

import onnx

from poolir.onnx._flatten import FlatModel, subgraphs
from poolir.onnx._function import FunctionWriter
from poolir.onnx._nodes import POOLING_OPS, PoolingNode, naming, op_name
from poolir.onnx._values import Values
from poolir.onnx._weights import LightModel

_POOLING_NAME = re.compile(r"pool|reduce(max|min|mean|sum|l1|l2)$", re.IGNORECASE)
"""Operators that a user would take for poolings, in any domain."""


def _poolings(graph: onnx.GraphProto) -> Iterator[onnx.NodeProto]:
    for node in graph.node:
        if _POOLING_NAME.search(str(node.op_type)):
            yield node
        for inner in subgraphs(node):
            yield from _poolings(inner)


def _function_name(node: onnx.NodeProto, taken: Collection[str]) -> str:
    """The node's name as a C identifier that is not taken."""
    stem = re.sub(r"[^A-Za-z0-9]+", "_", str(node.name)).strip("_")
    if not stem[:1].isalpha():
        stem = f"{node.op_type}_{stem}".rstrip("_")
    name, number = stem, 1
    while name in taken:
        name, number = f"{stem}_{number}", number + 1
    return name


def _import_node(values: Values, proto: onnx.NodeProto, name: str) -> str:
    if op_name(proto) not in POOLING_OPS:
        raise ValueError(f"expected one of {', '.join(POOLING_OPS)}, found {op_name(proto)}")
    shape, dtype = values.input_type(proto)
    return FunctionWriter(PoolingNode(proto, shape, dtype, values.constant), dtype).text(name)


def import_model(model: onnx.ModelProto) -> str:
    """Return a function for each pooling node, in order, named after the node.

    Sizes that the model leaves open are dynamic in the functions. A node that cannot be imported
    gets a warning and a comment with the reason. If that leaves no function, it is an error.
    """
    if not isinstance(model, onnx.ModelProto):
        raise TypeError(f"expected model to be an onnx.ModelProto, found {type(model).__name__}")
    light = LightModel(model)
    flat = FlatModel(light.model)
    values = Values(flat, light)
    functions: dict[str, str] = {}
    errors = []
    for node in _poolings(flat.model.graph):
        name = _function_name(node, functions)
        try:
            with naming(node):
                functions[name] = _import_node(values, node, name)
        except (TypeError, ValueError) as error:
            errors.append(error)
    # A damaged model can put any character into a reason, which has to stay within its comment.
    reasons = ["".join(c if c.isprintable() else "?" for c in str(error)) for error in errors]
    if not functions:
        refusal = "\n".join(reasons) or "expected a model with pooling nodes, found none"
        raise type(errors[0])(refusal) if errors else ValueError(refusal)
    for reason in reasons:
        warnings.warn(f"left out the {reason}", stacklevel=2)
    return "\n".join([*(f"// Left out the {reason}" for reason in reasons), *functions.values()])
