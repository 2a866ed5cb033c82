"""The types of a model's values, by onnx's shape inference with its two gaps filled.

It does not know ONNX Runtime's operators, and below opset 22 it keeps a last ceil-mode window that
starts in the padding, which no runtime does. So it runs on a copy of the model in which standard
floor-mode nodes stand in for those. A node whose opset is not the model's becomes a call of a
function, since a function has an opset of its own.
"""

import contextlib
import copy
from collections.abc import Mapping

import onnx
from onnx import helper

from poolir.onnx._flatten import FlatModel, subgraphs
from poolir.onnx._nodes import (
    CONTRIB,
    GLOBAL_OPS,
    SLIDING_OPS,
    attributes_of,
    is_channels_last,
    op_name,
)

_LIKE_THEIR_INPUT = ("QLinearLeakyRelu", "QLinearSigmoid", "QLinearSoftmax", "Gelu", "QuickGelu")
_STAND_INS = {
    **dict.fromkeys(_LIKE_THEIR_INPUT, ("Identity", slice(1))),
    "DequantizeLinear": ("DequantizeLinear", slice(None)),
    "FusedConv": ("Conv", slice(2)),
    "NhwcMaxPool": ("MaxPool", slice(1)),
    "QLinearAdd": ("Add", slice(0, 4, 3)),
    "QLinearAveragePool": ("AveragePool", slice(1)),
    "QLinearConcat": ("Concat", slice(2, None, 3)),
    "QLinearGlobalAveragePool": ("GlobalAveragePool", slice(1)),
    "QLinearMul": ("Mul", slice(0, 4, 3)),
    "QuantizeLinear": ("QuantizeLinear", slice(None)),
}
"""For an operator of ONNX Runtime: one whose result has the same type, and the inputs it takes."""
_CALLS = "poolir.calls"
"""The domain of the functions that give a node another opset."""


def _floor_mode(node: onnx.NodeProto) -> onnx.NodeProto:
    """A node whose larger end pads give the sizes that this one's ceil mode does (G2)."""
    attributes = attributes_of(node)
    rank = len(attributes["kernel_shape"])
    pads = attributes.get("pads", [0] * 2 * rank)
    columns = (
        attributes.get(name, [1] * rank) for name in ("kernel_shape", "strides", "dilations")
    )
    ends = [
        max(end - 1, min(end + stride - 1, (kernel - 1) * dilation))
        for end, kernel, stride, dilation in zip(pads[rank:], *columns, strict=True)
    ]
    attributes["ceil_mode"] = 0
    if not attributes.get("auto_pad", "").startswith("SAME"):
        attributes |= {"auto_pad": "NOTSET", "pads": pads[:rank] + ends}
    return helper.make_node(node.op_type, node.input, node.output, **attributes)


def _is_ceil_mode(node: onnx.NodeProto) -> bool:
    return op_name(node) in SLIDING_OPS and any(
        a.name == "ceil_mode" and a.i for a in node.attribute
    )


def _stand_ins(node: onnx.NodeProto) -> list[onnx.NodeProto]:
    is_pooling = op_name(node) in SLIDING_OPS | GLOBAL_OPS
    standard = node
    if node.domain == CONTRIB and node.op_type in _STAND_INS:
        op_type, inputs = _STAND_INS[node.op_type]
        standard = helper.make_node(op_type, node.input[inputs], node.output)
        standard.attribute.extend(node.attribute)
    if _is_ceil_mode(node):
        standard = _floor_mode(standard)
    if not (is_pooling and is_channels_last(node)):
        return [standard]
    # A global node does not tell its rank, and ONNX Runtime only writes those for 2-D images.
    spatial = range(len(attributes_of(node).get("kernel_shape", "hw")))
    x, y = standard.input[0], standard.output[0]
    standard.input[0], standard.output[0] = f"{y}/first/x", f"{y}/first/y"
    forth, back = (
        [0, len(spatial) + 1, *(n + 1 for n in spatial)],
        [0, *(n + 2 for n in spatial), 1],
    )
    return [
        helper.make_node("Transpose", [x], standard.input, perm=forth),
        standard,
        helper.make_node("Transpose", standard.output, [y], perm=back),
    ]


def _at_version(
    node: onnx.NodeProto, versions: Mapping[str, int], model: onnx.ModelProto
) -> onnx.NodeProto:
    """The node, or a call that means in `model` what the node means under `versions`."""
    version = versions.get(node.domain)
    opset = helper.make_opsetid(node.domain, version or 0)
    # A branch or a body uses values that are no inputs of its node, which a function cannot.
    if version is None or opset in model.opset_import or any(subgraphs(node)):
        return node
    name = f"call{len(model.functions)}"
    inputs, outputs = (
        list(dict.fromkeys(filter(None, each))) for each in (node.input, node.output)
    )
    model.functions.append(helper.make_function(_CALLS, name, inputs, outputs, [node], [opset]))
    return helper.make_node(name, inputs, outputs, domain=_CALLS)


def _prepare(
    graph: onnx.GraphProto, flat: FlatModel, model: onnx.ModelProto, doubtful: set[str]
) -> None:
    """Put in the stand-ins, and clear the declared sizes that inference must not rely on.

    Those are the -1 that some exporters write for an open size, and the sizes of the `doubtful`
    values, which follow a ceil-mode pooling and may stem from an earlier, wrong inference.
    """
    nodes = []
    for node in graph.node:
        for inner in subgraphs(node):
            _prepare(inner, flat, model, doubtful)
        yielded = (value.name for inner in subgraphs(node) for value in inner.output)
        if _is_ceil_mode(node) or not doubtful.isdisjoint([*node.input, *yielded]):
            doubtful.update(filter(None, node.output))
        try:
            versions = flat.versions[next(filter(None, node.output), "")]
            nodes += [_at_version(each, versions, model) for each in _stand_ins(node)]
        except (AttributeError, LookupError, TypeError, ValueError):
            nodes.append(node)  # It is malformed, which the importer will report.
    nodes = copy.deepcopy(nodes)
    del graph.node[:]
    graph.node.extend(nodes)
    for value in (*graph.input, *graph.value_info, *graph.output):
        for dim in value.type.tensor_type.shape.dim:
            if dim.dim_value < 0 or value.name in doubtful:
                dim.ClearField("dim_value")


def with_inferred_types(flat: FlatModel) -> onnx.ModelProto:
    """A copy with stand-ins, whose graphs describe as many values as can be known."""
    model = copy.deepcopy(flat.model)
    model.opset_import.add(domain=_CALLS, version=1)
    _prepare(model.graph, flat, model, set())
    # Where inference gives up on the whole model, the declared types still serve.
    refusals = (onnx.shape_inference.InferenceError, onnx.checker.ValidationError, ValueError)
    with contextlib.suppress(*refusals):
        model = onnx.shape_inference.infer_shapes(model, data_prop=True)
    return model
