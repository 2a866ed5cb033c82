"""What the ONNX tests share: ONNX Runtime as the oracle of the importer and of the backend."""

import numpy as np
import onnx
import onnxruntime
import poolir.onnx

onnxruntime.disable_telemetry_events()


def runtime_results(model, feed):
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return onnxruntime.InferenceSession(model.SerializeToString(), options).run(None, feed)


def assert_close(found, wanted, codes=0):
    """`codes` is the slack of quantized averages, which ONNX Runtime computes through floats."""
    for ours, theirs in zip(found if isinstance(found, tuple) else [found], wanted, strict=True):
        assert (ours.dtype, ours.shape) == (theirs.dtype, theirs.shape)
        slack = codes if theirs.itemsize == 1 else 1e-5
        np.testing.assert_allclose(ours.astype(float), theirs, rtol=1e-5, atol=slack)


def assert_all_agree(model, function, *inputs, codes=0):
    feed = dict(zip((value.name for value in model.graph.input), inputs, strict=True))
    expected = runtime_results(model, feed)
    assert_close(function(*inputs), expected, codes)
    assert_close(tuple(poolir.onnx.Backend.run_model(model, feed)), expected, codes)


def assert_layers_agree(model, nodes, functions, x, codes=0):
    """Each function takes its node's input in a run of the whole model to the node's result."""
    assert len(functions) == len(nodes)
    tapped = onnx.ModelProto.FromString(model.SerializeToString())
    names = list(dict.fromkeys(name for node in nodes for name in (node.input[0], node.output[0])))
    del tapped.graph.output[:], tapped.graph.value_info[:]
    tapped.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    values = dict(zip(names, runtime_results(tapped, {model.graph.input[0].name: x}), strict=True))
    for node, function in zip(nodes, functions.values(), strict=True):
        assert_close(function(values[node.input[0]]), [values[node.output[0]]], codes)


def only_function(model):
    (function,) = poolir.compile(poolir.onnx.import_model(model)).values()
    return function


def random_input(shape, dtype=np.float32):
    rng = np.random.default_rng(0)
    if np.issubdtype(dtype, np.integer):
        return rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True)
    return rng.standard_normal(shape, dtype)
