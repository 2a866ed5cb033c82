"""Imported ONNX nodes, and the backend, beside ONNX Runtime."""

import sys
from pathlib import Path

import numpy as np
import onnx
import poolir.onnx
import pytest
from commands import run
from onnx import TensorProto, helper
from onnx_peer import assert_all_agree, only_function, random_input

LIGHT = sorted((Path(onnx.__file__).parent / "backend/test/data/light").glob("*.onnx"))


def model_of(node, *shapes, constants=()):
    """The second input and output are indices."""

    def values(names, shapes):
        types = (TensorProto.FLOAT, TensorProto.INT64)
        return [
            helper.make_tensor_value_info(*each) for each in zip(names, types, shapes, strict=False)
        ]

    outputs = values(node.output, [[None] * len(shapes[0])] * 2)
    graph = helper.make_graph([node], "g", values(node.input, shapes), outputs, constants)
    return helper.make_model(graph, ir_version=10, opset_imports=[helper.make_opsetid("", 19)])


def test_there_are_nine_light_models():
    assert len(LIGHT) == 9


@pytest.mark.parametrize("path", LIGHT, ids=lambda path: path.stem)
def test_light_models(path):
    model = onnx.load(path)
    functions = poolir.compile(poolir.onnx.import_model(model)).values()
    inferred = onnx.shape_inference.infer_shapes(model, data_prop=True).graph.value_info
    dims = {value.name: value.type.tensor_type.shape.dim for value in inferred}
    nodes = [node for node in model.graph.node if "Pool" in node.op_type]
    for node, function in zip(nodes, functions, strict=True):
        shape = [dim.dim_value for dim in dims[node.input[0]]]
        assert_all_agree(model_of(node, shape), function, random_input(shape))


@pytest.mark.parametrize("is_dynamic", [False, True])
@pytest.mark.parametrize("rank", [1, 2, 3])
@pytest.mark.parametrize(
    ("op_type", "outputs", "attributes"),
    [
        ("MaxPool", ["y", "i"], {"ceil_mode": 1}),
        ("AveragePool", ["y"], {"auto_pad": "SAME_LOWER"}),
        ("LpPool", ["y"], {"p": 3}),
        ("GlobalMaxPool", ["y"], None),
    ],
)
def test_nodes(op_type, outputs, attributes, rank, is_dynamic):
    window = {"kernel_shape": [3] * rank, "strides": [2] * rank}
    node = helper.make_node(op_type, ["x"], outputs, **(window | attributes if attributes else {}))
    shape = (2, 3, *[8] * rank)
    model = model_of(node, ["n", 3, *"dhw"[:rank]] if is_dynamic else shape)
    assert_all_agree(model, only_function(model), random_input(shape))


@pytest.mark.parametrize("is_dynamic", [False, True])
@pytest.mark.parametrize("auto_pad", ["SAME_UPPER", "SAME_LOWER"])
@pytest.mark.parametrize(("kernel", "strides"), [([1], [4]), ([2, 3], [6, 2]), ([1, 2], [5, 7])])
def test_same_with_a_kernel_below_the_stride(kernel, strides, auto_pad, is_dynamic):
    """ONNX Runtime takes these only in its plain kernels: with indices, or averages of opset 19."""
    window = {"kernel_shape": kernel, "strides": strides, "auto_pad": auto_pad}
    for node in (
        helper.make_node("MaxPool", ["x"], ["y", "i"], **window),
        helper.make_node("AveragePool", ["x"], ["y"], **window),
    ):
        model = model_of(node, [2, 3, *("hw" if is_dynamic else (12, 14))[: len(kernel)]])
        function = only_function(model)
        for height in range(7, 13) if is_dynamic else [12]:
            assert_all_agree(model, function, random_input((2, 3, height, 14)[: len(kernel) + 2]))


@pytest.mark.parametrize(
    "attributes", [{"auto_pad": "VALID", "ceil_mode": 1}, {"storage_order": 1}], ids=str
)
@pytest.mark.parametrize("rank", [1, 2, 3])
def test_rare_attributes(attributes, rank):
    window = {"kernel_shape": [2] * rank, "strides": [2] * rank}
    shape = (2, 3, *(5, 7, 4)[:rank])
    model = model_of(helper.make_node("MaxPool", ["x"], ["y", "i"], **window, **attributes), shape)
    assert_all_agree(model, only_function(model), random_input(shape))


def test_negative_sizes_are_open():
    node = helper.make_node("MaxPool", ["x"], ["y"], kernel_shape=[2, 2])
    model = model_of(node, [-1, 3, -1, 5])
    assert_all_agree(model, only_function(model), random_input((2, 3, 4, 5)))
    assert model == model_of(node, [-1, 3, -1, 5])


def test_overhang_is_not_counted_as_padding():
    window = {"kernel_shape": [2], "strides": [2], "dilations": [2], "ceil_mode": 1}
    node = helper.make_node("AveragePool", ["x"], ["y"], count_include_pad=1, **window)
    x = np.array([[[1, 2, 3, 4]]], np.float32)
    model = model_of(node, x.shape)
    assert poolir.onnx.Backend.run_model(model, x)["y"].tolist() == [[[(1 + 3) / 2, 3 / 1]]]
    assert_all_agree(model, only_function(model), x)


@pytest.mark.parametrize(("rank", "size"), [(1, 5), (2, 4), (2, 5), (3, 5)])
def test_max_unpool(rank, size):
    window = {"kernel_shape": [2] * rank, "strides": [2] * rank}
    x = random_input((2, 3, *[size] * rank))
    y, indices = poolir.onnx.Backend.run_node(
        helper.make_node("MaxPool", ["x"], ["y", "i"], **window), [x]
    )
    shape = onnx.numpy_helper.from_array(np.array(x.shape), "shape")
    node = helper.make_node("MaxUnpool", ["y", "i", "shape"], ["x"], **window)
    model = model_of(node, y.shape, y.shape, constants=[shape])
    assert_all_agree(model, only_function(model), y, indices)


@pytest.mark.parametrize(
    ("op_type", "attributes", "cause"),
    [
        ("Relu", {}, "Relu|pooling nodes"),
        ("MaxPool", {"kernel_shape": [9, 9]}, "'odd'.*kernel"),
        ("MaxPool", {"kernel_shape": [2, 2], "auto_pad": "SAME"}, "'odd'.*auto_pad"),
        ("LpPool", {"kernel_shape": [2]}, "'odd'.*kernel_shape"),
    ],
)
def test_bad_nodes(op_type, attributes, cause):
    model = model_of(helper.make_node(op_type, ["x"], ["y"], "odd", **attributes), (1, 1, 4, 4))
    with pytest.raises(ValueError, match=cause):
        poolir.onnx.import_model(model)
    with pytest.raises(ValueError, match=cause):
        poolir.onnx.Backend.run_model(model, [random_input((1, 1, 4, 4))])


def test_malformed_models():
    node = helper.make_node("MaxPool", ["x"], ["y"], kernel_shape=[2, 2], auto_pad=3)
    model = model_of(node, (1, 1, 4, 4))
    with pytest.raises(TypeError, match="auto_pad"):
        poolir.onnx.import_model(model)
    model.graph.input[0].type.tensor_type.elem_type = 99
    with pytest.raises(ValueError, match="known type"):
        poolir.onnx.import_model(model)


def test_import_command():
    text = run(sys.executable, "-m", "poolir", "import", LIGHT[0])
    assert text == poolir.onnx.import_model(onnx.load(LIGHT[0]))
