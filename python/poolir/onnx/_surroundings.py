"""The small ops that exporters put around a pooling, which onnx's reference code evaluates."""

import importlib
from collections.abc import Mapping
from typing import Any

import numpy as np
import onnx

from poolir._arrays import Array

MOVING_OPS = (
    *("Concat", "Constant", "ConstantOfShape", "Expand", "Flatten", "Gather", "Identity", "Pad"),
    *("Reshape", "ScatterND", "Shape", "Slice", "Squeeze", "Transpose", "Unsqueeze"),
)
"""These only arrange data."""
_QUANTIZING_OPS = ("DequantizeLinear", "QuantizeLinear")
COMPUTING_OPS = (
    *("Abs", "Add", "Cast", "CastLike", "Div", "Mul", "Pow", "Relu", "Sign", "Sub"),
    *_QUANTIZING_OPS,
)
"""Exporters spell lp pooling, indices within a plane and quantized pooling with these."""

_FIRST_QUANTIZING_REFERENCE = 19
"""The reference has no older form of those ops, and this one only adds to them."""


def standard_opset(model: onnx.ModelProto) -> int:
    versions = (each.version for each in model.opset_import if each.domain in ("", "ai.onnx"))
    return int(next(versions, onnx.defs.onnx_opset_version()))


class SmallOp:
    def __init__(self, node: onnx.NodeProto, opset: int) -> None:
        if node.op_type in _QUANTIZING_OPS:
            opset = max(opset, _FIRST_QUANTIZING_REFERENCE)
        self._node, self._opset = node, opset
        self._evaluator: Any = None

    def __call__(self, values: Mapping[str, Array]) -> list[Array]:
        inputs = {name: values[name] for name in self._node.input if name}
        try:
            if self._evaluator is None:
                reference = importlib.import_module("onnx.reference")
                self._evaluator = reference.ReferenceEvaluator(self._node, {"": self._opset})
            return [np.asarray(each) for each in self._evaluator.run(None, inputs)]
        except Exception as error:  # The reference lets each error of its own code through.
            raise ValueError(f"expected operands that it can evaluate, found: {error}") from None
