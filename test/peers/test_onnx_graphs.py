"""Poolings under other names, sizes through a graph, and the nodes that are left out."""

import random
import warnings

import numpy as np
import onnx.parser
import poolir.onnx
import pytest
from onnx_peer import assert_all_agree, assert_layers_agree, only_function, random_input
from poolir._command import main

HALVE = "<kernel_shape = [2, 2], strides = [2, 2]>"


def parse(text, opset=17):
    opsets = f'"" : {opset}, "com.microsoft" : 1, "vendor" : 1'
    return onnx.parser.parse_model(f"<ir_version: 9, opset_import: [{opsets}]>\nnet {text}")


def imported(model):
    return poolir.compile(poolir.onnx.import_model(model))


@pytest.mark.parametrize(
    ("op", "sizes", "axes", "keeps"),
    [
        ("ReduceMean", "2,3,4,5", "-1,-2", 1),
        ("ReduceMean", "n,3,h,w", "2,3", 0),
        ("ReduceMean", "n,h,w,5", "1,2", 0),
        ("ReduceMax", "2,3,h,w", "3", 1),
        ("ReduceMin", "2,3,4,5", "2", 0),
        ("ReduceSum", "2,3,w", "2", 0),
        ("ReduceL1", "2,h,4", "1", 0),
        ("ReduceL2", "2,3,4,5,6", "2,3,4", 1),
    ],
)
def test_reductions(op, sizes, axes, keeps):
    rank, count = sizes.count(",") + 1, axes.count(",") + 1
    result = ",".join("?" * (rank if keeps else rank - count))
    model = parse(
        f"""(float[{sizes}] x) => (float[{result}] y) {{
          axes = Constant <value_ints = [{axes}]> ()
          y = {op} <keepdims = {keeps}> (x, axes) }}""",
        opset=18,
    )
    assert_all_agree(model, only_function(model), random_input((2, 3, 4, 5, 6)[:rank]))


@pytest.mark.parametrize("element", ["uint8", "int8"])
@pytest.mark.parametrize(
    ("op", "attributes"),
    [
        ("QLinearGlobalAveragePool", "channels_last = 0"),
        ("QLinearGlobalAveragePool", "channels_last = 1"),
        ("QLinearAveragePool", "kernel_shape = [3, 2], pads = [1, 0, 1, 1], channels_last = 1"),
        (
            "QLinearAveragePool",
            "kernel_shape = [2, 2], strides = [2, 2], ceil_mode = 1, count_include_pad = 1",
        ),
    ],
)
def test_quantized_averages(op, attributes, element):
    model = parse(f"""({element}[2,5,7,9] x) => ({element}[?,?,?,?] y)
      <float xs = {{0.5}}, {element} xz = {{3}}, float ys = {{0.37}}, {element} yz = {{8}}> {{
      y = com.microsoft.{op} <{attributes}> (x, xs, xz, ys, yz) }}""")
    assert_all_agree(model, only_function(model), random_input((2, 5, 7, 9), element), codes=1)


def test_ties_of_a_quantized_average_go_to_the_even_code():
    model = parse(f"""(uint8[1,2,8,8] x) => (uint8[1,2,4,4] y)
      <float s = {{0.5}}, uint8 z = {{3}}> {{
      y = com.microsoft.QLinearAveragePool {HALVE} (x, s, z, s, z) }}""")
    assert_all_agree(model, only_function(model), random_input((1, 2, 8, 8), np.uint8))


@pytest.mark.parametrize("is_stale", [False, True])
@pytest.mark.parametrize("seed", range(4))
def test_sizes_after_ceil_mode(seed, is_stale):
    rng = random.Random(seed)
    k, op = rng.randint(2, 4), rng.choice(("MaxPool", "AveragePool"))
    window = f"kernel_shape = [{k}, 2], strides = [{k}, 2], pads = [{k - 1}, 1, {k - 1}, 1]"
    model = parse(f"""(float[1,2,{rng.randint(6, 12)},5] x) => (float[?,?,?,?] y) {{
      t = {op} <{window}, ceil_mode = 1> (x)
      u = Relu (t)
      y = AveragePool <kernel_shape = [2, 2]> (u) }}""")
    model = onnx.shape_inference.infer_shapes(model) if is_stale else model
    assert "?" not in poolir.onnx.import_model(model)
    shape = [dim.dim_value for dim in model.graph.input[0].type.tensor_type.shape.dim]
    assert_layers_agree(model, model.graph.node[::2], imported(model), random_input(shape))


MIXED = f"""(float[1,2,8,8] x, float[1,5] boxes, bool flag) => (float[?,?,?,?] y) {{
  [first] t = MaxPool {HALVE} (x)
  u = vendor.Activation (t)
  [untyped] a = MaxPool {HALVE} (u)
  v = Cast <to = 1> (u)
  [unranked] b = GlobalMaxPool (v)
  [behind] y = AveragePool {HALVE} (v)
  [channels] c = ReduceMean <axes = [1]> (x)
  [regions] d = MaxRoiPool <pooled_shape = [2, 2]> (x, boxes)
  [foreign] e = vendor.MaxPool (x)
  f = If (flag) <
    then_branch = yes () => (float[?,?,?,?] g) {{ [branch] g = MaxPool {HALVE} (t) }},
    else_branch = no () => (float[?,?,?,?] h) {{ h = Identity (t) }}>
  i = vendor.Block (t)
}}
<domain: "vendor", opset_import: ["" : 17]>
Block (p) => (q) {{ [inside] q = MaxPool {HALVE} (p) }}"""


def test_each_node_is_imported_or_named_with_its_reason():
    with pytest.warns(UserWarning) as caught:
        text = poolir.onnx.import_model(parse(MIXED))
    reasons = {
        "untyped": "known type",
        "unranked": "known rank",
        "channels": "spatial axes",
        "regions": "found MaxRoiPool",
        "foreign": "found vendor.MaxPool",
    }
    for warning, (name, reason) in zip(caught, reasons.items(), strict=True):
        assert f"'{name}'" in str(warning.message) and reason in str(warning.message)
        assert str(warning.message).removeprefix("left") in text
    _, behind, branch, inside = poolir.compile(text).values()
    t = random_input((1, 2, 4, 4))
    cells = t.reshape(1, 2, 2, 2, 2, 2)
    np.testing.assert_allclose(behind(t), cells.mean((3, 5)), atol=1e-6)
    for function in (branch, inside):
        np.testing.assert_array_equal(function(t), cells.max((3, 5)))


def test_a_reduction_of_booleans_is_left_out():
    text = """(float[1,2,4,4] x, bool[1,2,4,4] mask) => (float[1,2,1,1] y, bool[1,2,1,1] any)
      <int64[2] axes = {2, 3}> { y = ReduceMax (x, axes) any = ReduceMax (mask, axes) }"""
    with pytest.warns(UserWarning, match="'any'.*found bool"):
        assert len(imported(parse(text, opset=20))) == 1


def test_names_and_notes_need_not_be_utf_8():
    model = parse(f"(float[1,2,4,4] QQ) => (float[1,2,2,2] y) {{ [QQ] y = MaxPool {HALVE} (QQ) }}")
    model.doc_string = "QQ"
    model = onnx.load_from_string(model.SerializeToString().replace(b"QQ", b"\xe9a"))
    x = random_input((1, 2, 4, 4))
    np.testing.assert_array_equal(only_function(model)(x), x.reshape(1, 2, 2, 2, 2, 2).max((3, 5)))


def test_a_name_cannot_leave_its_comment():
    model = parse(MIXED)
    model.graph.node[8].op_type = "Pool\nfunc.func @smuggled() { return }\r"
    with warnings.catch_warnings(action="ignore"):
        assert "smuggled" not in imported(model)


def test_the_backend_is_no_general_runtime():
    model = parse(f"""(float[1,2,8,8] x) => (float[1,2,4,4] y) {{
      t = Softmax (x)
      y = MaxPool {HALVE} (t) }}""")
    assert not poolir.onnx.Backend.is_compatible(model)
    with pytest.raises(ValueError, match=r"ReduceMean.*Unsqueeze, found the Softmax node 't'"):
        poolir.onnx.Backend.prepare(model)


def test_uint8_stays_uint8_through_the_command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = "(uint8[1,1,4] x) => (uint8[1,1,3] y) { y = MaxPool <kernel_shape = [2]> (x) }"
    onnx.save(parse(text), "net.onnx")
    np.save("x.npy", np.array([[[1, 200, 100, 255]]], np.uint8))
    assert main(["import", "net.onnx", "-o", "net.mlir"]) == 0
    assert "-> (tensor<1x1x3xui8>)" in (tmp_path / "net.mlir").read_text()
    assert main(["run", "net.mlir", "x.npy", "-o", "y.npy"]) == 0
    assert np.load("y.npy").tolist() == [[[200, 200, 255]]]


def test_a_damaged_model_is_imported_or_gets_a_message(tmp_path, capsys):
    whole, rng = parse(MIXED).SerializeToString(), random.Random(0)
    statuses = set()
    for _ in range(300):
        damaged = bytearray(whole)
        damaged[rng.randrange(len(whole))] = rng.choice((0, 1, 9, 127, rng.randrange(256)))
        (tmp_path / "bad.onnx").write_bytes(damaged)
        statuses.add(status := main(["import", str(tmp_path / "bad.onnx")]))
        printed = capsys.readouterr()
        assert "func.func" in printed.out if status == 0 else "error: " in printed.err
    assert statuses == {0, 1}
