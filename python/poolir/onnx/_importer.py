"""From a model's pooling nodes to functions of the pool dialect."""

import copy
import re
from dataclasses import replace

import numpy as np
import onnx

from poolir._arrays import Array
from poolir._builders import pool_op, unpool_op
from poolir._geometry import Layout, Sliding, Windows, parse_windows
from poolir._ops import Op, Operand
from poolir.onnx._nodes import POOLING_OPS, PoolingNode, is_standard, naming, unpooled_sizes

_ROW_GROUPS = "[[0], [1], [2, 3]]"
_TYPES = set(onnx.helper.get_all_tensor_dtypes())


def _with_inferred_shapes(model: onnx.ModelProto) -> onnx.GraphProto:
    """Some exporters write -1 for an open size, which shape inference would compute with."""
    model = copy.deepcopy(model)
    for value in (*model.graph.input, *model.graph.value_info, *model.graph.output):
        for dim in value.type.tensor_type.shape.dim:
            if dim.dim_value < 0:
                dim.ClearField("dim_value")
    try:
        return onnx.shape_inference.infer_shapes(model, data_prop=True).graph
    except (onnx.shape_inference.InferenceError, onnx.checker.ValidationError) as error:
        raise ValueError(f"expected a model whose shapes can be inferred, found: {error}") from None


def _source(graph: onnx.GraphProto, name: str) -> Operand:
    """A node's first input, with the type that shape inference found for it."""
    for value in (*graph.input, *graph.value_info, *graph.output):
        tensor = value.type.tensor_type
        if value.name == name and tensor.elem_type in _TYPES and tensor.HasField("shape"):
            shape = [
                dim.dim_value if dim.HasField("dim_value") else None for dim in tensor.shape.dim
            ]
            dtype = onnx.helper.tensor_dtype_to_np_dtype(tensor.elem_type)
            return Operand("x", "ins", tuple(shape), np.dtype(dtype))
    if (array := _constant(graph, name)) is not None:
        return Operand("x", "ins", array.shape, array.dtype)
    raise ValueError(f"expected a known type and rank for the input {name!r}, found none")


def _constant(graph: onnx.GraphProto, name: str) -> Array | None:
    tensors = [tensor for tensor in graph.initializer if tensor.name == name]
    for node in graph.node:
        if is_standard(node, ["Constant"]) and name in node.output:
            tensors += [each.t for each in node.attribute if each.name == "value"]
    return np.asarray(onnx.numpy_helper.to_array(tensors[0])) if tensors else None


def _unpool_op(
    graph: onnx.GraphProto, proto: onnx.NodeProto, node: PoolingNode, x: Operand, layout: Layout
) -> Op:
    output_shape = None
    if any(proto.input[2:]) and (output_shape := _constant(graph, proto.input[2])) is None:
        raise ValueError(f"expected a constant output_shape, found the value {proto.input[2]!r}")
    indexed, sizes = unpooled_sizes(proto, node.lowered(x.shape), output_shape)
    if indexed != sizes:
        raise ValueError(f"expected output_shape to end in {indexed}, found {sizes}")
    indices = replace(x, name="indices", dtype=np.dtype(np.int64))
    return unpool_op(x, indices, (1,) * node.is_row + sizes, layout, "tensor")


class _Function:
    """The text of a function around one op. Its signature has the node's own shapes."""

    def __init__(self, node: PoolingNode, op: Op, windows: Windows | None) -> None:
        self._node, self._op, self._windows = node, op, windows
        self._lines: list[str] = []

    def _outer_type(self, operand: Operand) -> str:
        return replace(operand, shape=self._node.lowered(operand.shape)).type("tensor")

    def _outer_name(self, operand: Operand) -> str:
        return f"%{operand.name}{'_row' if self._node.is_row else ''}"

    def _measure(self, x: Operand) -> list[str]:
        """The sizes of the op's input, as numbers or as values."""
        for axis in (axis for axis, size in enumerate(x.shape) if size is None):
            outer = min(axis, 2) if self._node.is_row else axis
            source = f"{self._outer_name(x)}, %axis{axis} : {self._outer_type(x)}"
            self._lines += [
                f"%axis{axis} = arith.constant {outer} : index",
                f"%size{axis} = tensor.dim {source}",
            ]
        return [f"%size{axis}" if size is None else str(size) for axis, size in enumerate(x.shape)]

    def _lift(self, operand: Operand, sizes: list[str]) -> None:
        """View a 1-D operand as one row."""
        if self._node.is_row:
            self._lines.append(
                f"%{operand.name} = tensor.expand_shape {self._outer_name(operand)} {_ROW_GROUPS} "
                f"output_shape [{', '.join(sizes)}]\n"
                f"      : {self._outer_type(operand)} into {operand.type('tensor')}"
            )

    def _create_destinations(self, input_sizes: list[str]) -> None:
        sizes = input_sizes[:2]
        for axis, size in enumerate(self._op.outputs[0].shape[2:]):
            sizes.append(f"%pooled{axis}" if size is None else str(size))
            if size is None and isinstance(self._windows, Sliding):
                window = " ".join([input_sizes[2 + axis], *self._windows.clauses(axis)])
                self._lines.append(f"{sizes[-1]} = pool.output_size {window}")
        open_sizes = ", ".join(size for size in sizes if size.startswith("%"))
        for each in self._op.outputs:
            empty = f"tensor.empty({open_sizes}) : {self._outer_type(each)}"
            self._lines.append(f"{self._outer_name(each)} = {empty}")
            self._lift(each, sizes)

    def text(self, name: str) -> str:
        op, is_row = self._op, self._node.is_row
        sizes = self._measure(op.inputs[0])
        for each in op.inputs:
            self._lift(each, sizes)
        self._create_destinations(sizes)
        results = ["%y", "%i"][: len(op.outputs)]
        types = ", ".join(each.type("tensor") for each in op.outputs)
        self._lines.append(f"{', '.join(results)} = {op.text('tensor')} -> {types}")
        if is_row:
            self._lines += [
                f"{result}_row = tensor.collapse_shape {result} {_ROW_GROUPS}\n"
                f"      : {each.type('tensor')} into {self._outer_type(each)}"
                for result, each in zip(results, op.outputs, strict=True)
            ]
            results = [f"{result}_row" for result in results]
        returned = ", ".join(map(self._outer_type, op.outputs))
        parameters = ", ".join(f"{self._outer_name(x)}: {self._outer_type(x)}" for x in op.inputs)
        head = f"func.func @{name}({parameters}) -> ({returned}) {{"
        return (
            "\n  ".join([head, *self._lines, f"return {', '.join(results)} : {returned}"]) + "\n}\n"
        )


def _import_node(graph: onnx.GraphProto, proto: onnx.NodeProto, name: str) -> str:
    if not proto.input:
        raise ValueError("expected an input, found none")
    x = _source(graph, proto.input[0])
    node = PoolingNode(proto, x.shape)
    x, layout = replace(x, shape=node.shape), Layout("channels_first", node.rank)
    if not node.kind:
        return _Function(node, _unpool_op(graph, proto, node, x, layout), None).text(name)
    if node.has_indices and node.is_column_major:
        raise ValueError("expected storage_order 0, which is how the op numbers indices, found 1")
    windows = parse_windows(node.rank, node.window_arguments())
    encoding = "tensor" if node.has_indices else None
    op = pool_op(x, node.kind, layout, windows, node.options(), encoding)
    return _Function(node, op, windows).text(name)


def _function_name(node: onnx.NodeProto, taken: dict[str, str]) -> str:
    """The node's name as a C identifier that is not taken."""
    stem = re.sub(r"[^A-Za-z0-9]+", "_", node.name).strip("_")
    if not stem[:1].isalpha():
        stem = f"{node.op_type}_{stem}".rstrip("_")
    name, number = stem, 1
    while name in taken:
        name, number = f"{stem}_{number}", number + 1
    return name


def import_model(model: onnx.ModelProto) -> str:
    """Return a function for each pooling node of the main graph, in order, named after the node.

    Sizes that the model leaves open are dynamic in the functions.
    """
    if not isinstance(model, onnx.ModelProto):
        raise TypeError(f"expected model to be an onnx.ModelProto, found {type(model).__name__}")
    graph = _with_inferred_shapes(model)
    functions: dict[str, str] = {}
    for node in graph.node:
        if is_standard(node, POOLING_OPS):
            name = _function_name(node, functions)
            with naming(node):
                functions[name] = _import_node(graph, node, name)
    if not functions:
        raise ValueError("expected a model with pooling nodes, found none")
    return "\n".join(functions.values())
