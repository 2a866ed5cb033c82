"""A model of one node, through poolir's importer or its backend, beside ONNX Runtime."""

import os
import random

import onnxruntime
import poolir.onnx
from onnx import TensorProto, helper

from bench.interfaces.cases import Case, describe, draw_input, draw_layer
from bench.peers.onnxruntime import nodes_for
from bench.problem import Problem


def prepare(rng: random.Random, is_ours: bool) -> Case:
    layer = draw_layer(rng)
    x, node = draw_input(rng, layer), next(nodes_for(Problem(layer, "channels_first")))
    shapes = {"x": x.shape, "y": (*x.shape[:2], *layer.output)}
    ends = ([helper.make_tensor_value_info(n, TensorProto.FLOAT, shapes[n])] for n in shapes)
    graph = helper.make_graph([node], "layer", *ends)
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
    is_imported = rng.random() < 0.5
    name = f"{describe(layer)} {'imported' if is_imported else 'backend'}"
    if not is_ours:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = len(os.sched_getaffinity(0))
        session = onnxruntime.InferenceSession(model.SerializeToString(), options)
        return Case(name, lambda: session.run(None, {"x": x})[0])
    if is_imported:
        (function,) = poolir.compile(poolir.onnx.import_model(model)).values()
        return Case(name, lambda: function(x))
    prepared = poolir.onnx.Backend.prepare(model)
    return Case(name, lambda: prepared.run([x])[0])
