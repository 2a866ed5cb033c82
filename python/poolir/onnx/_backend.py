"""Runs graphs of pooling nodes on NumPy arrays."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import onnx
from onnx.backend import base

from poolir import _functions
from poolir._arrays import Array, as_array, check_shape
from poolir.onnx._nodes import (
    POOLING_OPS,
    PoolingNode,
    attributes_of,
    is_standard,
    naming,
    unpooled_sizes,
)

# Exporters wrap 1-D pooling in these.
_RESHAPES: dict[str, Any] = {"Squeeze": np.squeeze, "Unsqueeze": np.expand_dims}
_OPS = (*POOLING_OPS, *_RESHAPES)


def _column_major(indices: Array, shape: Any) -> Array:
    """Renumber flat indices as if the spatial axes were stored in reverse order."""
    batch, channel, *spatial = np.unravel_index(np.maximum(indices, 0), shape)
    flat = np.ravel_multi_index((batch, channel, *spatial[::-1]), shape[:2] + shape[:1:-1])
    return np.where(indices < 0, indices, flat)


def _pool(node: PoolingNode, x: Array) -> list[Array]:
    function: Any = _functions.adaptive_pool if node.is_global else _functions.pool
    keywords = node.options() | {"return_indices": node.has_indices, "index_encoding": "tensor"}
    results = function(node.rank, x, node.kind, *node.window_arguments(), **keywords)
    if not node.has_indices:
        return [results]
    y, indices = results
    return [y, _column_major(indices, x.shape) if node.is_column_major else indices]


def _unpool(node: onnx.NodeProto, x: Array, indices: Array, shape: Array | None = None) -> Array:
    """Flat indices do not depend on the axes, so each plane is unpooled as one row."""
    indexed, sizes = unpooled_sizes(node, x.shape, shape)
    check_shape("indices", indices.shape, x.shape)
    row, length = (*x.shape[:2], 1, math.prod(x.shape[2:])), math.prod(indexed)
    y = _functions.unpool2d(
        x.reshape(row), indices.reshape(row), (1, length), index_encoding="tensor"
    )
    y = y.reshape(*x.shape[:2], *indexed)
    pads = [(0, size - inner) for size, inner in zip(sizes, indexed, strict=True)]
    return y if indexed == sizes else np.pad(y, [(0, 0), (0, 0), *pads])


def _evaluate(proto: onnx.NodeProto, x: Array, *others: Array) -> list[Array]:
    if reshape := _RESHAPES.get(proto.op_type):
        axes = others[0] if others else attributes_of(proto).get("axes")
        return [reshape(x, None if axes is None else tuple(axes))]
    if proto.op_type == "MaxUnpool":
        return [_unpool(proto, x, *others)]
    node = PoolingNode(proto, x.shape)
    x = np.expand_dims(x, 2) if node.is_row else x
    results = _pool(node, x)
    return [result.squeeze(2) if node.is_row else result for result in results]


class _Graph(base.BackendRep):
    def __init__(
        self,
        nodes: Sequence[onnx.NodeProto],
        inputs: Sequence[str],
        outputs: Sequence[str],
        constants: Mapping[str, Array],
    ) -> None:
        for node in nodes:
            if not is_standard(node, _OPS):
                raise ValueError(f"expected one of {', '.join(_OPS)}, found {node.op_type}")
        self._nodes, self._outputs, self._constants = list(nodes), outputs, constants
        self._inputs = [name for name in inputs if name and name not in constants]
        self._results = base.namedtupledict("Outputs", outputs)

    def _by_name(self, inputs: Any) -> Mapping[str, object]:
        if isinstance(inputs, Mapping):
            if missing := [name for name in self._inputs if name not in inputs]:
                raise ValueError(f"expected the inputs {self._inputs}, found none for {missing}")
            return inputs
        arrays = inputs if isinstance(inputs, list | tuple) else [inputs]
        if len(arrays) != len(self._inputs):
            raise ValueError(f"expected the inputs {self._inputs}, found {len(arrays)} arrays")
        return dict(zip(self._inputs, arrays, strict=True))

    def run(self, inputs: Any, **kwargs: Any) -> tuple[Any, ...]:
        """Take the inputs in order or by name, and return outputs that can be read either way."""
        given = {name: as_array(name, value) for name, value in self._by_name(inputs).items()}
        values = {**self._constants, **given}
        for node in self._nodes:
            with naming(node):
                results = _evaluate(node, *(values[name] for name in node.input if name))
            values.update(zip(node.output, results, strict=False))
        outputs: tuple[Any, ...] = self._results(*(values[name] for name in self._outputs))
        return outputs


class Backend(base.Backend):
    """Runs models that consist of pooling, MaxUnpool, Squeeze and Unsqueeze nodes."""

    @classmethod
    def supports_device(cls, device: str) -> bool:
        return device.partition(":")[0] == "CPU"

    @classmethod
    def is_compatible(cls, model: onnx.ModelProto, device: str = "CPU", **kwargs: Any) -> bool:
        nodes = model.graph.node
        return cls.supports_device(device) and all(is_standard(node, _OPS) for node in nodes)

    @classmethod
    def _check(cls, check: Any, subject: object, device: str, **kwargs: Any) -> None:
        if not cls.supports_device(device):
            raise ValueError(f"expected the device 'CPU', found {device!r}")
        try:
            check(subject, device=device, **kwargs)
        except onnx.checker.ValidationError as error:
            raise ValueError(f"expected valid ONNX, found: {error}") from None

    @classmethod
    def prepare(cls, model: onnx.ModelProto, device: str = "CPU", **kwargs: Any) -> base.BackendRep:
        cls._check(super().prepare, model, device)
        graph = model.graph
        return _Graph(
            graph.node,
            [value.name for value in graph.input],
            [value.name for value in graph.output],
            {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in graph.initializer},
        )

    @classmethod
    def run_node(
        cls,
        node: onnx.NodeProto,
        inputs: Any,
        device: str = "CPU",
        outputs_info: object = None,
        **kwargs: Any,
    ) -> tuple[Any, ...]:
        cls._check(super().run_node, node, device, inputs=inputs, **kwargs)
        return _Graph([node], node.input, [name for name in node.output if name], {}).run(inputs)
