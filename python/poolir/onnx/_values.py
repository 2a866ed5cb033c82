"""What is known about a model's values before it runs: their types, and the constants."""

from typing import Any

import numpy as np
import onnx

from poolir._arrays import Array
from poolir._geometry import Shape
from poolir.onnx._flatten import FlatModel, graphs_in
from poolir.onnx._inference import with_inferred_types
from poolir.onnx._nodes import attributes_of, op_name
from poolir.onnx._surroundings import COMPUTING_OPS, MOVING_OPS, SmallOp
from poolir.onnx._weights import LightModel

_TYPES = set(onnx.helper.get_all_tensor_dtypes())
_FOLDED_OPS = set(MOVING_OPS + COMPUTING_OPS) - {"ConstantOfShape", "Expand", "Pad"}
"""Without those that can make a large array from a small one."""
_LONGEST_FOLD = 16
"""Exporters compute axes and shapes in a few ops. A longer chain is taken for data."""


class Values:
    """Those of all the graphs of `flat`, which was made from `light`."""

    def __init__(self, flat: FlatModel, light: LightModel) -> None:
        self._flat, self._light = flat, light
        self._elements: dict[str, int] = {}
        self._shapes: dict[str, Shape] = {}
        self._constants: dict[str, Array] = {}
        nodes = (node for graph in graphs_in(flat.model.graph) for node in graph.node)
        self._sources = {name: node for node in nodes for name in node.output}
        for graph in graphs_in(with_inferred_types(flat).graph):
            self._note_types(graph)

    def _note_types(self, graph: onnx.GraphProto) -> None:
        for tensor in graph.initializer:
            self._note(tensor.name, tensor.data_type, tuple(tensor.dims))
        for value in (*graph.output, *graph.value_info, *graph.input):
            tensor = value.type.tensor_type
            sizes = (
                dim.dim_value if dim.HasField("dim_value") else None for dim in tensor.shape.dim
            )
            self._note(
                value.name, tensor.elem_type, tuple(sizes) if tensor.HasField("shape") else None
            )

    def _note(self, name: str, element: int, shape: Shape | None) -> None:
        if element != onnx.TensorProto.UNDEFINED:
            self._elements[name] = element
        if shape is not None:
            self._shapes[name] = shape

    def input_type(self, node: onnx.NodeProto) -> tuple[Shape, np.dtype[Any]]:
        """Of a pooling's first input. What inference did not find, the node itself may tell."""
        if not node.input:
            raise ValueError("expected an input, found none")
        name, attributes = node.input[0], attributes_of(node)
        zero_points = node.input[2::2] if node.op_type.startswith("QLinear") else ()
        alike = (name, *node.output[:1], *zero_points)
        element = next((self._elements[each] for each in alike if each in self._elements), None)
        shape = self._shapes.get(name)
        if shape is None and "kernel_shape" in attributes:
            shape = (None,) * (np.size(attributes["kernel_shape"]) + 2)
        elif shape is None and node.output and attributes.get("keepdims", 1):
            shape = (None,) * len(self._shapes.get(node.output[0], ())) or None
        if element not in _TYPES or shape is None:
            missing = "type" if element not in _TYPES else "rank"
            raise ValueError(f"expected a known {missing} for the input {name!r}, found none")
        return shape, np.dtype(onnx.helper.tensor_dtype_to_np_dtype(element))

    def constant(self, name: str, depth: int = 0) -> Array:
        """The value of an initializer, or of a few small ops on constants and static shapes."""
        if name not in self._constants:
            self._constants[name] = self._fold(name, depth)
        return self._constants[name]

    def _fold(self, name: str, depth: int) -> Array:
        if name in self._flat.constants:
            return self._light.to_array(self._flat.constants[name])
        if name in self._flat.defaults:
            raise ValueError(
                f"expected a constant, found the input {name!r}, "
                "whose initializer a caller may override"
            )
        source = self._sources.get(name)
        if source is None or op_name(source) not in _FOLDED_OPS or depth > _LONGEST_FOLD:
            raise ValueError(f"expected a constant, found the value {name!r}")
        if source.op_type == "Shape" and source.input:
            shape = self._shapes.get(source.input[0], (None,))
            if None in shape:
                raise ValueError(
                    f"expected a constant, found the open shape of {source.input[0]!r}"
                )
            inputs = {source.input[0]: np.broadcast_to(0, np.array(shape, int))}
        else:
            inputs = {each: self.constant(each, depth + 1) for each in source.input if each}
        return SmallOp(source)(inputs)[0]
