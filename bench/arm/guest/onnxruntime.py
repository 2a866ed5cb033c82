"""ONNX Runtime: the native benchmark's models, and MaxPool with indices."""

import functools
from collections.abc import Iterator

import onnxruntime
from onnx import TensorProto, helper

from bench.peers import onnxruntime as forward
from bench.problem import Call, Problem


def _with_indices(problem: Problem) -> Call:
    layer, x = problem.layer, problem.given("x")
    node = helper.make_node(
        "MaxPool",
        ["x"],
        ["y", "tensor"],
        kernel_shape=layer.kernel,
        strides=layer.strides,
        dilations=layer.dilations,
        pads=layer.pad_begin + layer.pad_end,
        ceil_mode=int(layer.rounding == "ceil"),
    )
    value = helper.make_tensor_value_info
    outputs = [value("y", TensorProto.FLOAT, None), value("tensor", TensorProto.INT64, None)]
    graph = helper.make_graph([node], "layer", [value("x", TensorProto.FLOAT, x.shape)], outputs)
    model = helper.make_model(graph, ir_version=9, opset_imports=[helper.make_opsetid("", 17)])
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    run = functools.partial(session.run, None, {"x": x})
    return Call(run, lambda: dict(zip(node.output, run(), strict=True)))


def prepare(problem: Problem) -> Iterator[Call]:
    is_plain_maximum = problem.layer.selects and problem.layout == "channels_first"
    if problem.task == "indices" and is_plain_maximum and not problem.layer.adaptive:
        yield _with_indices(problem)
    elif problem.dtype.name != "int8" or is_plain_maximum:
        yield from forward.prepare(problem)
