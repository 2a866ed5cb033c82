"""A model in which each name means one value, and no node calls a function of the model.

onnx's own inliner drops the defaults of a function's attributes, and passes over a function whose
opset is not the model's.
"""

import copy
import itertools
from collections import ChainMap
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import TypeAlias

import onnx

from poolir.onnx._nodes import op_name

Tensor: TypeAlias = onnx.TensorProto | onnx.SparseTensorProto

_FIRST_IR_WITH_DEFAULTS = 4
"""Before it, every initializer had to be listed as an input, and was a constant nevertheless."""


def subgraphs(node: onnx.NodeProto) -> Iterator[onnx.GraphProto]:
    return (each.g for each in node.attribute if each.HasField("g"))


def graphs_in(graph: onnx.GraphProto) -> Iterator[onnx.GraphProto]:
    """The graph itself, and those within it at any depth."""
    yield graph
    for node in graph.node:
        for inner in subgraphs(node):
            yield from graphs_in(inner)


def _domain(name: str) -> str:
    return "" if name == "ai.onnx" else name


def _versions(owner: onnx.ModelProto | onnx.FunctionProto) -> dict[str, int]:
    return {_domain(each.domain): each.version for each in owner.opset_import}


def _initializers(graph: onnx.GraphProto) -> dict[str, Tensor]:
    dense = {tensor.name: tensor for tensor in graph.initializer}
    return dense | {tensor.values.name: tensor for tensor in graph.sparse_initializer}


@dataclass(frozen=True)
class _Scope:
    """What a node of the original model sees."""

    versions: Mapping[str, int]
    names: ChainMap[str, str] = field(default_factory=ChainMap)
    attributes: Mapping[str, tuple[onnx.AttributeProto, "_Scope"]] = field(default_factory=dict)
    """Those of the function, each with the scope in which it was written."""
    callers: tuple[tuple[str, str, str], ...] = ()
    suffix: str = ""
    """Tells apart the nodes from different calls."""


class FlatModel:
    """The flat `model`, whose inputs have their old names, and what its graphs no longer say.

    `constants` has the initializers and the tensors of Constant nodes. An initializer that a caller
    may override is in `defaults` instead, and the flat model has only the input.
    """

    def __init__(self, original: onnx.ModelProto) -> None:
        self.constants: dict[str, Tensor] = {}
        self.defaults: dict[str, Tensor] = {}
        self.versions: dict[str, Mapping[str, int]] = {}
        """For each result of a node, the opsets under which the node was written."""
        self._functions = {(_domain(f.domain), f.name, f.overload): f for f in original.functions}
        self._has_defaults = original.ir_version >= _FIRST_IR_WITH_DEFAULTS
        self._taken = {""}
        self._calls, self._numbers = itertools.count(1), itertools.count(1)

        versions = _versions(original)
        self.model = onnx.ModelProto(ir_version=onnx.IR_VERSION)
        self._add_graph(original.graph, _Scope(versions), self.model.graph)
        for function in original.functions:
            versions = _versions(function) | versions
        for domain, version in ({"": onnx.defs.onnx_opset_version()} | versions).items():
            self.model.opset_import.add(domain=domain, version=version)

    def _define(self, names: Iterable[str], scope: _Scope) -> None:
        """Give each name a value of its own in the innermost scope, which hides any outer one."""
        for name in names:
            if name and name not in scope.names.maps[0]:
                unique = name
                while unique in self._taken:
                    unique = f"{name}/{next(self._numbers)}"
                self._taken.add(unique)
                scope.names[name] = unique

    def _look_up(self, name: str, scope: _Scope) -> str:
        if name not in scope.names:
            self._define([name], scope)
        return scope.names.get(name, "")

    def _renamed(
        self, values: Iterable[onnx.ValueInfoProto], scope: _Scope
    ) -> list[onnx.ValueInfoProto]:
        return [
            onnx.ValueInfoProto(name=self._look_up(value.name, scope), type=value.type)
            for value in values
        ]

    def _add_constant(self, name: str, tensor: Tensor, flat: onnx.GraphProto) -> None:
        self.constants[name] = tensor
        stored = tensor.values if isinstance(tensor, onnx.SparseTensorProto) else tensor
        if stored is tensor and not onnx.external_data_helper.uses_external_data(tensor):
            flat.initializer.append(tensor)
            flat.initializer[-1].name = name
        else:
            # Inference gives up on a whole model if it cannot read an initializer.
            value = onnx.helper.make_tensor_value_info(name, stored.data_type, tensor.dims)
            flat.value_info.append(value)

    def _add_graph(self, graph: onnx.GraphProto, outer: _Scope, flat: onnx.GraphProto) -> None:
        scope = replace(outer, names=outer.names.new_child())
        tensors = _initializers(graph)
        inputs = [each for each in graph.input if self._has_defaults or each.name not in tensors]
        input_names = dict.fromkeys(each.name for each in inputs)
        self._define([*input_names, *tensors], scope)
        for name, tensor in tensors.items():
            if name in input_names:
                self.defaults[self._look_up(name, scope)] = tensor
            else:
                self._add_constant(self._look_up(name, scope), tensor, flat)
        self._add_nodes(graph.node, scope, flat)
        flat.name = graph.name
        flat.input.extend(self._renamed(inputs, scope))
        flat.output.extend(self._renamed(graph.output, scope))
        flat.value_info.extend(self._renamed(graph.value_info, scope))

    def _add_nodes(
        self, nodes: Iterable[onnx.NodeProto], scope: _Scope, flat: onnx.GraphProto
    ) -> None:
        self._define((name for node in nodes for name in node.output), scope)
        for node in nodes:
            inputs = [self._look_up(name, scope) for name in node.input]
            outputs = [self._look_up(name, scope) for name in node.output]
            attributes = dict(_bind_attributes(node, scope))
            callee = (_domain(node.domain), node.op_type, node.overload)
            if callee in self._functions and callee not in scope.callers:
                self._add_call(callee, inputs, outputs, attributes, scope, flat)
            elif op_name(node) == "Constant" and outputs and (tensor := _tensor_in(attributes)):
                self._add_constant(outputs[0], tensor, flat)
            else:
                added = flat.node.add(op_type=node.op_type, input=inputs, output=outputs)
                added.domain, added.name = callee[0], node.name and f"{node.name}{scope.suffix}"
                self.versions |= dict.fromkeys(outputs, scope.versions)
                for name, (attribute, home) in attributes.items():
                    added.attribute.append(self._flat_attribute(name, attribute, home))

    def _flat_attribute(
        self, name: str, attribute: onnx.AttributeProto, scope: _Scope
    ) -> onnx.AttributeProto:
        if attribute.HasField("g"):
            flat = onnx.AttributeProto(type=attribute.type)
            self._add_graph(attribute.g, scope, flat.g)
        else:
            flat = copy.deepcopy(attribute)
        flat.name = name
        return flat

    def _add_call(
        self,
        callee: tuple[str, str, str],
        inputs: list[str],
        outputs: list[str],
        attributes: Mapping[str, tuple[onnx.AttributeProto, _Scope]],
        caller: _Scope,
        flat: onnx.GraphProto,
    ) -> None:
        function = self._functions[callee]
        given = dict(zip(function.input, [*inputs, *[""] * len(function.input)], strict=False))
        results = [pair for pair in zip(function.output, outputs, strict=False) if pair[1]]
        bound = dict(results) | given
        scope = _Scope(
            {**caller.versions, **_versions(function)},
            ChainMap(dict(bound)),
            callers=(*caller.callers, callee),
            suffix=f"__{next(self._calls)}",
        )
        defaults = {each.name: (each, scope) for each in function.attribute_proto}
        scope = replace(scope, attributes={**defaults, **attributes})
        self._add_nodes(function.node, scope, flat)
        for name, result in results:
            if bound[name] != result:  # The function returns one of its inputs, or a value twice.
                flat.node.add(op_type="Identity", input=[bound[name]], output=[result])
                self.versions[result] = scope.versions
        inner = (value for value in function.value_info if value.name not in bound)
        flat.value_info.extend(self._renamed(inner, scope))


def _bind_attributes(
    node: onnx.NodeProto, scope: _Scope
) -> Iterator[tuple[str, tuple[onnx.AttributeProto, _Scope]]]:
    """A reference to an attribute that the function did not get leaves the node without it."""
    for attribute in node.attribute:
        if not (attribute.ref_attr_name and scope.callers):
            yield attribute.name, (attribute, scope)
        elif attribute.ref_attr_name in scope.attributes:
            yield attribute.name, scope.attributes[attribute.ref_attr_name]


def _tensor_in(attributes: Mapping[str, tuple[onnx.AttributeProto, _Scope]]) -> Tensor | None:
    if "value" in attributes:
        return attributes["value"][0].t
    return attributes["sparse_value"][0].sparse_tensor if "sparse_value" in attributes else None
