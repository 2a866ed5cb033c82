"""The small ops that exporters put around a pooling, which onnx's reference code evaluates.

That code lacks the older forms of some ops and gets others wrong, such as negative axes of opset
11's Squeeze. So a node is first put into its newest form. Its attributes tell which form it has.
"""

import importlib
from collections.abc import Mapping
from typing import Any

import numpy as np
import onnx

from poolir._arrays import Array
from poolir.onnx._nodes import attributes_of

MOVING_OPS = (
    *("Concat", "Constant", "ConstantOfShape", "Expand", "Flatten", "Gather", "Identity", "Pad"),
    *("Reshape", "ScatterND", "Shape", "Slice", "Squeeze", "Transpose", "Unsqueeze"),
)
"""These only arrange data."""
COMPUTING_OPS = (
    *("Abs", "Add", "Cast", "CastLike", "Div", "Mul", "Pow", "Relu", "Sign", "Sub"),
    *("DequantizeLinear", "QuantizeLinear"),
)
"""Exporters spell lp pooling, indices within a plane and quantized pooling with these."""

_NOW_INPUTS = {
    "Pad": ("paddings", "pads", "value"),
    "Reshape": ("shape",),
    "Slice": ("starts", "ends", "axes"),
    "Squeeze": ("axes",),
    "Unsqueeze": ("axes",),
}
"""The attributes of older opsets that have become inputs, in the order of those."""
_BEYOND_ANY_CODE = 2.0**30


def _newest_form(op_type: str, inputs: list[Any], attributes: dict[str, Any]) -> None:
    """Rewrite the inputs and the attributes of a node of any opset."""
    moved = (name for name in _NOW_INPUTS.get(op_type, ()) if name in attributes)
    inputs += [np.array(attributes.pop(name)) for name in moved]
    attributes.pop("consumed_inputs", None)
    if "broadcast" in attributes:
        # Before opset 7, the second operand could be aligned with any axis of the first.
        a, b = inputs
        axis = attributes.pop("axis", a.ndim - b.ndim)
        if attributes.pop("broadcast") and b.size > 1:
            inputs[1] = b.reshape(b.shape + (1,) * (a.ndim - axis % a.ndim - b.ndim))
    if op_type == "Concat":
        attributes.setdefault("axis", 1)
    if op_type == "Cast" and isinstance(attributes["to"], str):
        attributes["to"] = onnx.TensorProto.DataType.Value(attributes["to"])


def _divide_first(inputs: list[Any], attributes: dict[str, Any]) -> None:
    """Leave QuantizeLinear a scale of 1, and quotients that fit an int32.

    The reference converts to that type before it saturates, so a large value gets the lowest code.
    """
    x, scale, zero_point = inputs[0], inputs[1], next(iter(inputs[2:]), None)
    output_type = onnx.helper.tensor_dtype_to_np_dtype(
        attributes.get("output_dtype") or onnx.TensorProto.UINT8
    )
    if "int" not in (output_type if zero_point is None else zero_point.dtype).name:
        return
    axis, block = attributes.get("axis", 1), attributes.get("block_size")
    if scale.size == 1:
        divisors = scale.reshape(())
    elif block:
        divisors = scale.take(np.arange(x.shape[axis]) // block, axis)
    else:
        divisors = scale.reshape(-1, *[1] * (x.ndim - 1 - axis % x.ndim))
    if precision := attributes.pop("precision", None):
        dtype = onnx.helper.tensor_dtype_to_np_dtype(precision)
        x, divisors = x.astype(dtype), divisors.astype(dtype)
    # NaN gets the lowest code, as in ONNX Runtime.
    quotients = np.fmax(np.asarray(x / divisors, np.float64), -_BEYOND_ANY_CODE)
    inputs[:2] = np.asarray(np.fmin(quotients, _BEYOND_ANY_CODE)), np.ones(scale.shape)


class SmallOp:
    def __init__(self, node: onnx.NodeProto) -> None:
        self._node = node
        self._evaluator: Any = None

    def _evaluate(self, inputs: list[Any]) -> list[Array]:
        op_type, attributes = self._node.op_type, attributes_of(self._node)
        _newest_form(op_type, inputs, attributes)
        if op_type == "QuantizeLinear":
            _divide_first(inputs, attributes)
        names = ["" if each is None else f"x{number}" for number, each in enumerate(inputs)]
        if self._evaluator is None:
            node = onnx.helper.make_node(op_type, names, ["y"])
            # A list that is empty does not tell its type, so attributes are copied where possible.
            old = {each.name: each for each in self._node.attribute if each.name != "to"}
            node.attribute.extend(
                old.get(name) or onnx.helper.make_attribute(name, value)
                for name, value in attributes.items()
            )
            self._evaluator = importlib.import_module("onnx.reference").ReferenceEvaluator(node)
        results = self._evaluator.run(None, dict(zip(names, inputs, strict=True)))
        return [np.asarray(each) for each in results]

    def __call__(self, values: Mapping[str, Array]) -> list[Array]:
        inputs = [values[name] if name else None for name in self._node.input]
        try:
            with np.errstate(all="ignore"):
                return self._evaluate(inputs)
        except Exception as error:  # The reference lets each error of its own code through.
            raise ValueError(f"expected operands that it can evaluate, found: {error}") from None
