"""From a model's pooling nodes to functions of the pool dialect."""

import contextlib
import re
import warnings
from collections.abc import Collection, Iterator

import onnx
import onnx.inliner

from poolir.onnx._function import FunctionWriter
from poolir.onnx._inference import with_inferred_types
from poolir.onnx._nodes import POOLING_OPS, PoolingNode, naming, op_name
from poolir.onnx._scope import Scope
from poolir.onnx._surroundings import standard_opset

_POOLING_NAME = re.compile(r"pool|reduce(max|min|mean|sum|l1|l2)$", re.IGNORECASE)
"""Operators that a user would take for poolings, in any domain."""


def _inlined(model: onnx.ModelProto) -> onnx.ModelProto:
    """Without calls of the model's own functions, as far as onnx can inline them."""
    if model.functions:
        with contextlib.suppress(RuntimeError, ValueError, onnx.checker.ValidationError):
            return onnx.inliner.inline_local_functions(model)
    return model


def _poolings(scope: Scope) -> Iterator[tuple[Scope, onnx.NodeProto]]:
    for node in scope.graph.node:
        if _POOLING_NAME.search(str(node.op_type)):
            yield scope, node
        for inner in scope.inner_scopes(node):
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


def _import_node(scope: Scope | None, proto: onnx.NodeProto, name: str) -> str:
    if scope is None:
        raise ValueError("expected it in a graph, found it in a function that onnx cannot inline")
    if op_name(proto) not in POOLING_OPS:
        raise ValueError(f"expected one of {', '.join(POOLING_OPS)}, found {op_name(proto)}")
    shape, dtype = scope.input_type(proto)
    return FunctionWriter(PoolingNode(proto, shape, dtype, scope.constant), dtype).text(name)


def import_model(model: onnx.ModelProto) -> str:
    """Return a function for each pooling node, in order, named after the node.

    Sizes that the model leaves open are dynamic in the functions. A node that cannot be imported
    gets a warning and a comment with the reason. If that leaves no function, it is an error.
    """
    if not isinstance(model, onnx.ModelProto):
        raise TypeError(f"expected model to be an onnx.ModelProto, found {type(model).__name__}")
    model = _inlined(model)
    top = Scope(model.graph, with_inferred_types(model).graph, standard_opset(model))
    stranded = (node for function in model.functions for node in function.node)
    nodes = [*_poolings(top), *((None, node) for node in stranded if op_name(node) in POOLING_OPS)]
    functions: dict[str, str] = {}
    errors = []
    for scope, node in nodes:
        name = _function_name(node, functions)
        try:
            with naming(node):
                functions[name] = _import_node(scope, node, name)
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
