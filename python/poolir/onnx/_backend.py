"""Runs graphs of pooling nodes, and of the small ops around them, on NumPy arrays."""

import functools
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import onnx
from onnx.backend import base

from poolir import _functions
from poolir._arrays import Array, as_array, check_shape
from poolir._geometry import Adaptive, Sliding
from poolir.onnx._flatten import FlatModel
from poolir.onnx._nodes import POOLING_OPS, PoolingNode, describe, naming, op_name, without
from poolir.onnx._surroundings import COMPUTING_OPS, MOVING_OPS, SmallOp
from poolir.onnx._weights import LightModel

_OPS = (*POOLING_OPS, *sorted(MOVING_OPS + COMPUTING_OPS))


def _refusal(nodes: Sequence[onnx.NodeProto]) -> str | None:
    """Why the backend does not run a graph, if so."""
    for node in nodes:
        if op_name(node) not in _OPS:
            return f"expected one of {', '.join(_OPS)}, found the {describe(node)}"
    others = [node for node in nodes if op_name(node) not in MOVING_OPS]
    if others and not any(op_name(node) in POOLING_OPS for node in others):
        return f"expected pooling nodes around the {describe(others[0])}, found none"
    return None


def _renumber(node: PoolingNode, indices: Array, crops: Sequence[int], shape: Any) -> Array:
    """From flat indices into the cropped input, to those into all of it in the node's order."""
    cropped = [size - crop for size, crop in zip(shape, crops, strict=True)]
    places = np.unravel_index(np.maximum(indices, 0), cropped)
    order = [0, 1, *node.layout.axes[:: -1 if node.is_column_major else 1]]
    flat = np.ravel_multi_index([places[a] + crops[a] for a in order], [shape[a] for a in order])
    return np.where(indices < 0, indices, flat)


def _window_arguments(windows: Sliding | Adaptive) -> tuple[object, ...] | None:
    if isinstance(windows, Adaptive):
        return None
    if windows.rule.startswith("same"):
        return windows.kernel, windows.strides, windows.rule, windows.dilations, "floor"
    pads = tuple(zip(windows.pad_begin, windows.pad_end, strict=True))
    return windows.kernel, windows.strides, pads, windows.dilations, windows.rule


def _pool(node: PoolingNode, x: Array) -> list[Array]:
    rules, layout = node.crop_rules(), node.layout
    crops = [rules[axis].at(size) if axis in rules else 0 for axis, size in enumerate(x.shape)]
    cropped = x[tuple(slice(crop, None) for crop in crops)]
    windows = _window_arguments(node.windows)
    arguments = (layout.rank, windows, layout.name, "tensor", node.kind, node.options)
    sizes = node.windows.sizes if isinstance(node.windows, Adaptive) else None
    results = _functions.run_forward((cropped, None, None), (*arguments, node.has_indices), sizes)
    if not node.has_indices:
        return [results]
    y, indices = results
    is_renumbered = node.is_column_major or any(crops)
    return [y, _renumber(node, indices, crops, x.shape) if is_renumbered else indices]


def _unpool(node: PoolingNode, x: Array, indices: Array) -> Array:
    """Flat indices do not depend on the axes, so each plane is unpooled as one series."""
    check_shape("indices", indices.shape, x.shape)
    sizes, series = node.unpooled_sizes(), (*x.shape[:2], math.prod(x.shape[2:]))
    y = _functions.unpool1d(
        x.reshape(series), indices.reshape(series), math.prod(sizes), index_encoding="tensor"
    )
    return y.reshape(without((*x.shape[:2], *sizes), node.row_axes))


def _evaluate(proto: onnx.NodeProto, values: Mapping[str, Array]) -> list[Array]:
    if not any(proto.input[:1]):
        raise ValueError("expected an input, found none")
    x = values[proto.input[0]]
    node = PoolingNode(proto, x.shape, x.dtype, values.__getitem__)
    if not node.kind:
        return [_unpool(node, x, values[proto.input[1]])]
    results = _pool(node, np.expand_dims(x, node.row_axes))
    return [result.squeeze(node.dropped_axes) for result in results]


def _step(node: onnx.NodeProto) -> Callable[[Mapping[str, Array]], list[Array]]:
    is_pooling = op_name(node) in POOLING_OPS
    return functools.partial(_evaluate, node) if is_pooling else SmallOp(node)


class _Graph(base.BackendRep):
    """`outputs` pairs the name for the caller with that of the value.

    `initial` has the constants, and the defaults of those inputs that a caller may leave out.
    """

    def __init__(
        self,
        nodes: Sequence[onnx.NodeProto],
        inputs: Sequence[str],
        outputs: Sequence[tuple[str, str]],
        initial: Mapping[str, Array],
    ) -> None:
        if refusal := _refusal(nodes):
            raise ValueError(refusal)
        self._steps = [(node, _step(node)) for node in nodes]
        self._initial = initial
        self._inputs = [name for name in inputs if name]
        self._required = [name for name in self._inputs if name not in initial]
        self._outputs = [value for _, value in outputs]
        self._results = base.namedtupledict("Outputs", [name for name, _ in outputs])

    def _by_name(self, inputs: Any) -> Mapping[str, object]:
        if isinstance(inputs, Mapping):
            if missing := [name for name in self._required if name not in inputs]:
                raise ValueError(f"expected the inputs {self._required}, found none for {missing}")
            if others := [name for name in inputs if name not in self._inputs]:
                raise ValueError(f"expected only the inputs {self._inputs}, found {others}")
            return inputs
        arrays = inputs if isinstance(inputs, list | tuple) else [inputs]
        for names in (self._required, self._inputs):
            if len(arrays) == len(names):
                return dict(zip(names, arrays, strict=True))
        raise ValueError(f"expected the inputs {self._required}, found {len(arrays)} arrays")

    def run(self, inputs: Any, **kwargs: Any) -> tuple[Any, ...]:
        """Take the inputs in order or by name, and return outputs that can be read either way."""
        given = {name: as_array(name, value) for name, value in self._by_name(inputs).items()}
        values = {**self._initial, **given}
        for node, step in self._steps:
            with naming(node):
                results = step(values)
            values.update(zip(node.output, results, strict=False))
        outputs: tuple[Any, ...] = self._results(*(values[name] for name in self._outputs))
        return outputs


class Backend(base.Backend):
    """Runs models that consist of pooling nodes and the small ops around them."""

    @classmethod
    def supports_device(cls, device: str) -> bool:
        return device.partition(":")[0] == "CPU"

    @classmethod
    def is_compatible(cls, model: onnx.ModelProto, device: str = "CPU", **kwargs: Any) -> bool:
        flat = FlatModel(LightModel(model).model)
        return cls.supports_device(device) and not _refusal(flat.model.graph.node)

    @classmethod
    def _check(cls, check: Any, subject: object, device: str, **kwargs: Any) -> None:
        if not cls.supports_device(device):
            raise ValueError(f"expected the device 'CPU', found {device!r}")
        try:
            check(subject, **kwargs)
        except onnx.checker.ValidationError as error:
            raise ValueError(f"expected valid ONNX, found: {error}") from None

    @classmethod
    def prepare(cls, model: onnx.ModelProto, device: str = "CPU", **kwargs: Any) -> base.BackendRep:
        light = LightModel(model)
        cls._check(
            onnx.checker.check_model, light.model, device, skip_opset_compatibility_check=True
        )
        flat = FlatModel(light.model)
        graph, tensors = flat.model.graph, flat.constants | flat.defaults
        return _Graph(
            graph.node,
            [value.name for value in graph.input],
            [(a.name, b.name) for a, b in zip(model.graph.output, graph.output, strict=True)],
            {name: light.to_array(tensor) for name, tensor in tensors.items()},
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
        outputs = [(name, name) for name in node.output if name]
        return _Graph([node], node.input, outputs, {}).run(inputs)
