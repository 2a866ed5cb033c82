"""Runs graphs of pooling nodes, and of the small ops around them, on NumPy arrays."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import onnx
from onnx.backend import base

from poolir._arrays import Array, as_array
from poolir.onnx._flatten import FlatModel
from poolir.onnx._nodes import POOLING_OPS, describe, naming, op_name
from poolir.onnx._step import PoolingStep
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
        self._steps = [
            (node, (PoolingStep if op_name(node) in POOLING_OPS else SmallOp)(node), [*node.output])
            for node in nodes
        ]
        self._initial = initial
        self._inputs = [name for name in inputs if name]
        self._required = [name for name in self._inputs if name not in initial]
        self._outputs = [value for _, value in outputs]
        self._results = base.namedtupledict("Outputs", [name for name, _ in outputs])

    def _by_name(self, inputs: Any) -> Iterable[tuple[str, object]]:
        is_list = isinstance(inputs, list | tuple)
        if not is_list and isinstance(inputs, Mapping):
            if missing := [name for name in self._required if name not in inputs]:
                raise ValueError(f"expected the inputs {self._required}, found none for {missing}")
            if others := [name for name in inputs if name not in self._inputs]:
                raise ValueError(f"expected only the inputs {self._inputs}, found {others}")
            return inputs.items()
        arrays = inputs if is_list else [inputs]
        for names in (self._required, self._inputs):
            if len(arrays) == len(names):
                return zip(names, arrays, strict=True)
        raise ValueError(f"expected the inputs {self._required}, found {len(arrays)} arrays")

    def run(self, inputs: Any, **kwargs: Any) -> tuple[Any, ...]:
        """Take the inputs in order or by name, and return outputs that can be read either way."""
        values = dict(self._initial)
        for name, value in self._by_name(inputs):
            values[name] = value if type(value) is np.ndarray else as_array(name, value)
        for node, step, names in self._steps:
            try:
                values.update(zip(names, step(values), strict=False))
            except Exception:
                with naming(node):
                    raise
        outputs: tuple[Any, ...] = self._results(*map(values.__getitem__, self._outputs))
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
