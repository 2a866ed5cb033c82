"""ONNX Runtime: one-node models, with input and output bound to the benchmark's buffers."""

import functools
from collections.abc import Iterator
from typing import Any

import numpy as np
import onnxruntime
from onnx import NodeProto, TensorProto, helper

from bench import machine
from bench.problem import Call, Problem
from bench.reference import Array

# From opset 19, AveragePool gains dilations and leaves the vectorized MLAS kernel.
_OPSET, _DILATED_AVERAGE_OPSET = 17, 19
_CONTRIB, _BLOCKED = "com.microsoft", "com.microsoft.nchwc"
_QUANTIZATION = (
    helper.make_tensor("scale", TensorProto.FLOAT, [], [1]),
    helper.make_tensor("zero", TensorProto.UINT8, [], [0]),
)

onnxruntime.disable_telemetry_events()


def nodes_for(problem: Problem) -> Iterator[NodeProto]:
    """Every operator that computes the layer directly in its layout."""
    layer = problem.layer
    is_last = problem.layout == "channels_last"
    window: dict[str, Any] = {
        "kernel_shape": layer.kernel,
        "strides": layer.strides,
        "pads": layer.pad_begin + layer.pad_end,
        "ceil_mode": int(layer.rounding == "ceil"),
    }
    if layer.is_dilated:
        window["dilations"] = layer.dilations
    if layer.kind == "avg":
        window["count_include_pad"] = int(layer.counts_padding)
    node = functools.partial(helper.make_node, inputs=["x"], outputs=["y"])
    pool, reduce = ("Max", "Max") if layer.kind == "max" else ("Average", "Mean")

    if problem.dtype == np.uint8:
        if layer.kind == "max" and is_last:
            yield node("NhwcMaxPool", domain=_CONTRIB, **window)
        elif layer.kind == "max":
            yield node("MaxPool", **window)
        elif not layer.is_dilated:
            inputs = ["x", "scale", "zero", "scale", "zero"]
            node = functools.partial(node, inputs=inputs, domain=_CONTRIB, channels_last=is_last)
            yield node("QLinearAveragePool", **window)
            if layer.is_global:
                yield node("QLinearGlobalAveragePool")
        return
    has_blocks = problem.block == machine.native_block() >= 8 and layer.rank == 2
    if problem.layout == "channels_first" or has_blocks:
        domain = _BLOCKED if problem.layout == "blocked" else ""
        yield node(f"{pool}Pool", domain=domain, **window)
        if layer.is_global:
            yield node(f"Global{pool}Pool", domain=domain)
    if layer.is_global:
        yield node(f"Reduce{reduce}", axes=problem.spatial_axes)


def _bind(problem: Problem, node: NodeProto, x: Array, y: Array) -> Call:
    if node.domain == _BLOCKED:  # These operators take blocked memory under its logical shape.
        x, y = (array.reshape(len(array), -1, *array.shape[2:-1]) for array in (x, y))
    element = helper.np_dtype_to_tensor_dtype(x.dtype)
    graph = helper.make_graph(
        [node],
        "layer",
        [helper.make_tensor_value_info("x", element, x.shape)],
        [helper.make_tensor_value_info("y", element, y.shape)],
        _QUANTIZATION,
    )
    is_dilated_average = node.op_type == "AveragePool" and problem.layer.is_dilated
    opsets = {
        "": _DILATED_AVERAGE_OPSET if is_dilated_average else _OPSET,
        _CONTRIB: 1,
        _BLOCKED: 1,
    }
    model = helper.make_model(
        graph, ir_version=9, opset_imports=[helper.make_opsetid(*each) for each in opsets.items()]
    )
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = problem.threads
    options.log_severity_level = 3
    # The highest level would wrap the node in reorders to and from the blocked layout.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
    session = onnxruntime.InferenceSession(
        model.SerializeToString(), options, ["CPUExecutionProvider"]
    )
    binding = session.io_binding()
    binding.bind_input("x", "cpu", 0, x.dtype, x.shape, x.ctypes.data)
    binding.bind_output("y", "cpu", 0, y.dtype, y.shape, y.ctypes.data)
    # The Python wrapper of this method takes longer than a small layer.
    run, options = binding._session.run_with_iobinding, onnxruntime.RunOptions()
    return Call(lambda: run(binding._iobinding, options))


def prepare(problem: Problem) -> Iterator[Call]:
    layer = problem.layer
    pads_fit = all(max(axis.pad_begin, axis.pad_end) < axis.kernel for axis in layer.axes)
    if problem.task == "forward" and pads_fit and not layer.adaptive:
        for node in nodes_for(problem):
            yield _bind(problem, node, problem.given("x"), problem.destination("y"))
