"""What a node means depends on its model: the opset, functions, scopes and initializers."""

import numpy as np
import onnx.parser
import poolir.onnx
import pytest
from onnx import helper, numpy_helper
from onnx_peer import assert_close, only_function, random_input, runtime_results
from poolir._command import main

pytestmark = pytest.mark.filterwarnings("error:left out")

HALVE = "<kernel_shape = [2, 2], strides = [2, 2]>"
X = random_input((2, 3, 4, 6))


def parse(text, opset=18, ir_version=10):
    opsets = '"local" : 1' + f', "" : {opset}' * bool(opset)
    return onnx.parser.parse_model(
        f"<ir_version: {ir_version}, opset_import: [{opsets}]> net {text}"
    )


def function(text, opset=18):
    return f'\n<domain: "local", opset_import: ["" : {opset}, "local" : 1]> {text}'


def backend(model, inputs):
    return tuple(poolir.onnx.Backend.run_model(model, inputs))


def imported(model):
    return poolir.compile(poolir.onnx.import_model(model))


def assert_backend_agrees(model, **feed):
    assert_close(backend(model, feed), runtime_results(model, feed))


@pytest.mark.parametrize(
    ("opset", "node", "rank"),
    [
        (11, "Squeeze <axes = [-2, -1]> (t)", 2),
        (12, "Squeeze <axes = [3]> (t)", 3),
        (11, "Unsqueeze <axes = [-2, -1]> (t)", 6),
        (7, "Unsqueeze <axes = [2, 0]> (t)", 6),
        (10, "Pad <pads = [0, 1, 0, 2, 0, 0, 1, 0], value = 1.5> (t)", 4),
        (7, 'Pad <pads = [0, 1, 0, 2, 0, 0, 1, 0], mode = "edge"> (t)', 4),
        (9, "Slice <starts = [1], ends = [9], axes = [1]> (t)", 4),
        (9, "Slice <starts = [1, 0], ends = [2, -1]> (t)", 4),
    ],
)
def test_small_ops_of_old_opsets(opset, node, rank):
    text = f"(float[2,3,4,6] x) => (float[{','.join('?' * rank)}] y)"
    assert_backend_agrees(parse(f"{text} {{ t = GlobalMaxPool (x) y = {node} }}", opset), x=X)


def test_forms_that_are_older_than_onnx_runtime():
    model = parse(
        """(float[2,3,4,6] x, float[3] bias) => (double[2,6] y) {
          t = GlobalMaxPool (x)
          u = Add <broadcast = 1, axis = 1, consumed_inputs = [0]> (t, bias)
          v = Concat (t, u)
          w = Reshape <shape = [0, -1]> (v)
          y = Cast <to = "DOUBLE"> (w) }""",
        opset=1,
    )
    bias, top = np.float32([1, 2, 3]), X.max((2, 3))
    assert_close(backend(model, [X, bias]), [np.hstack([top, top + bias]).astype(float)])


def test_the_importer_folds_at_the_models_opset():
    model = parse(
        """(float[1,1,2] x, int64[1,1,2] i) => (float[?,?,?] y) <int64[5] all = {9, 1, 1, 5, 9}> {
          shape = Slice <starts = [1], ends = [4]> (all)
          y = MaxUnpool <kernel_shape = [2], strides = [2]> (x, i, shape) }""",
        opset=9,
    )
    y = only_function(model)(np.float32([[[7, 8]]]), np.array([[[1, 4]]]))
    assert y.tolist() == [[[0, 7, 0, 0, 8]]]


@pytest.mark.parametrize("opset", [18, None])
def test_a_function_has_its_own_opset(opset):
    """At opset 18, this Squeeze would also drop the batch."""
    body = """Head (a) => (d) {
      b = Squeeze <axes = [2]> (a)
      c = MaxPool <kernel_shape = [2]> (b)
      d = ReduceMean <axes = [2]> (c) }"""
    text = "(float[1,3,1,6] x) => (float[?,?,?] y) { y = local.Head (x) }"
    model, x = parse(text + function(body, 11), opset), X[:1, :, :1]
    expected = [np.maximum(x[..., 0, 1:], x[..., 0, :-1]).mean(2, keepdims=True)]
    first, second = imported(model).values()
    assert "?" not in poolir.onnx.import_model(model)
    assert_close(second(first(x[:, :, 0].copy())), expected)
    assert_close(backend(model, [x]), expected)


@pytest.mark.parametrize(
    "call",
    [
        "Inner",
        "Inner <window = [2, 3], counts = 0>",
        "Outer",
        "Outer <size = [3, 2]>",
        "Outer <counted = 0>",
    ],
)
def test_default_attributes(call):
    inner = """Inner <window: ints = [3, 3], counts: int = 1, steps> (a) => (b) {
      b = AveragePool <kernel_shape: ints = @window, count_include_pad: int = @counts,
                       strides: ints = @steps, pads = [1, 1, 1, 1]> (a) }"""
    outer = """Outer <size: ints = [2, 2], counted: int = 1> (b) => (a) {
      a = local.Inner <window: ints = @size, counts: int = @counted> (b) }"""
    text = f"(float[2,3,4,6] x) => (float[?,?,?,?] y) {{ y = local.{call} (x) }}"
    model = parse(text + function(inner) + function(outer))
    assert_close(only_function(model)(X), runtime_results(model, {"x": X}))
    assert_backend_agrees(model, x=X)


def test_a_default_applies_where_the_caller_passes_on_what_it_did_not_get():
    inner = """Inner <axes: ints = [3]> (a) => (b) {
      list = Constant <value_ints: ints = @axes> ()
      b = ReduceMax (a, list) }"""
    outer = "Outer <axes> (a) => (b, a) { b = local.Inner <axes: ints = @axes> (a) }"
    text = """(float[2,3,4,6] a) => (float[?,?,?,?] b, float[?,?,?,?] list) {
      b, same = local.Outer (a)
      list = local.Outer <axes = [2]> (same) }"""
    model = parse(text + function(inner) + function(outer))
    expected = [X.max(axis, keepdims=True) for axis in (3, 2)]
    assert_close(tuple(each(X) for each in imported(model).values()), expected)
    assert_close(backend(model, [X]), expected)


def test_a_function_that_calls_itself_is_followed_once():
    body = f"Again (a) => (c) {{ b = MaxPool {HALVE} (a) c = local.Again (b) }}"
    model = parse(
        "(float[2,3,4,6] x) => (float[?,?,?,?] y) { y = local.Again (x) }" + function(body)
    )
    assert only_function(model)(X).shape == (2, 3, 2, 3)
    assert not poolir.onnx.Backend.is_compatible(model)


def test_a_bodys_inputs_hide_the_outer_values():
    model = parse(f"""(float[2,3,4,6] x, float[n,2,h,w] z, int64 count) => (float[?,?,?,?] y)
      <int64[1] axes = {{2}}, int64[1] first = {{3}}> {{
      y, last = Loop (count, "", z, first) <body = step (int64 i, bool go, x, int64[1] axes)
          => (bool on, float[?,?,?,?] half, int64[1] same) {{
        on = Identity (go)
        same = Identity (axes)
        [varying] unused = ReduceMax (z, axes)
        half = MaxPool {HALVE} (x) }}> }}""")
    with pytest.warns(UserWarning, match="'varying': expected a constant"):
        halve = only_function(model)
    z = random_input((1, 2, 8, 8))
    feed = {"x": X, "z": z, "count": np.array(2)}
    assert_close(halve(halve(z)), runtime_results(model, feed))


def test_a_constant_is_computed_from_the_values_of_its_own_graph():
    model = parse("""(float[2,3,4,6] x, bool flag) => (float[?,?,?,?] y) <int64[1] a = {2}> {
      outer = Identity (a)
      y = If (flag) <
        then_branch = yes () => (float[?,?,?,?] r) <int64[1] a = {3}> { r = ReduceMax (x, outer) },
        else_branch = no () => (float[?,?,?,?] r) <int64[1] a = {3}> { r = ReduceMin (x, a) }> }""")
    found = tuple(each(X) for each in imported(model).values())
    assert_close(found, [X.max(2, keepdims=True), X.min(3, keepdims=True)])


OVERRIDABLE = f"""(float[2,3,4,6] x, int64[4] shape, int64[1] axes)
  => (float[?,?,?,?] y, float[?,?,?,?] z)
  <int64[4] shape = {{2, 3, 6, 4}}, int64[1] axes = {{2}}> {{
  t = Reshape (x, shape)
  y = MaxPool {HALVE} (t)
  [reduce] z = ReduceMax (x, axes) }}"""


def test_an_initializer_that_is_an_input_is_only_a_default():
    model, shape = parse(OVERRIDABLE), np.array([1, 3, 4, 12])
    with pytest.warns(
        UserWarning, match="'reduce'.*'axes', whose initializer a caller may override"
    ):
        halve = only_function(model)
    feed = {"x": X, "shape": shape, "axes": np.array([3])}
    expected = runtime_results(model, feed)
    assert_close(halve(X.reshape(shape)), expected[:1])
    assert_close(backend(model, list(feed.values())), expected)
    assert_close(backend(model, [X]), runtime_results(model, {"x": X}))
    assert_backend_agrees(model, x=X, shape=shape)


def test_before_ir_version_4_it_is_a_constant():
    model = parse(OVERRIDABLE, ir_version=3)
    assert "?" not in poolir.onnx.import_model(model)
    assert_backend_agrees(model, x=X)
    with pytest.raises(ValueError, match=r"only the inputs \['x'\], found \['axes'\]"):
        backend(model, {"x": X, "axes": np.array([3])})


@pytest.mark.parametrize("places", [[1, 4], [[0, 1, 0, 0], [1, 1, 0, 0]]])
def test_a_sparse_initializer(places):
    model = parse("""(float[2,3,4,6] x) => (float[2,3,1,1] y) {
      t = Add (x, bias)
      y = GlobalMaxPool (t) }""")
    parts = map(numpy_helper.from_array, (np.float32([5, 7]), np.array(places)), ("bias", ""))
    model.graph.sparse_initializer.append(helper.make_sparse_tensor(*parts, (2, 3, 1, 1)))
    assert_backend_agrees(model, x=X)


@pytest.mark.parametrize(
    ("opset", "attributes", "shape", "dtype"),
    [
        (10, "", (), np.uint8),
        (13, "<axis = 1>", (3,), np.int8),
        (19, "<axis = -1>", (4,), np.uint8),
        (21, "<axis = 2, block_size = 3>", (1, 3, 2), np.int16),
        (21, "", (), np.uint16),
    ],
)
def test_quantizing_saturates(opset, attributes, shape, dtype):
    model = parse(
        f"""(float[1,3,4] x) => ({dtype.__name__}[1,3,4] y) {{
          t = MaxPool <kernel_shape = [1]> (x)
          y = QuantizeLinear {attributes} (t, scale, zero) }}""",
        opset,
    )
    scale = np.float32(0.5) ** np.arange(1, np.prod(shape) + 1, dtype=np.float32).reshape(shape)
    tensors = {"scale": np.asarray(scale), "zero": np.full(shape, 7, dtype)}
    model.graph.initializer.extend(map(numpy_helper.from_array, tensors.values(), tensors))
    x = np.float32(
        [[[np.inf, -np.inf, 1.25, 3e38], [1e10, -1e10, 2**29, -2.1], [4e4, 0, 3, -3e38]]]
    )
    (y,) = backend(model, [x])
    assert y[0, 0, :2].tolist() == [np.iinfo(dtype).max, np.iinfo(dtype).min]
    assert_close(y[0, 1, :2], [y[0, 0, :2]])
    # Some of ONNX Runtime's kernels also convert before they saturate.
    assert_close(y, runtime_results(model, {"x": x.clip(-1e6, 1e6)}))


@pytest.mark.parametrize("dtype", [np.uint8, np.int8])
def test_a_quantized_average_saturates(dtype):
    name, x = dtype.__name__, random_input((2, 3, 4, 6), dtype)
    model = parse(f"""({name}[2,3,4,6] x) => ({name}[2,3,2,3] y)
      <float xs = {{1000.0}}, float ys = {{0.001}}, {name} z = {{100}}> {{
      y = com.microsoft.QLinearAveragePool {HALVE} (x, xs, z, ys, z) }}""")
    model.opset_import.add(domain="com.microsoft", version=1)
    sums = (x.astype(int) - 100).reshape(2, 3, 2, 2, 3, 2).sum((3, 5))
    expected = [(sums * 250_000 + 100).clip(np.iinfo(dtype).min, np.iinfo(dtype).max).astype(dtype)]
    assert_close(only_function(model)(x), expected)
    assert_close(backend(model, [x]), expected)


def with_weights(count):
    """A model with `count` elements in an initializer, a Constant node and a function's node."""
    text = f"""(float[2,3,4,6] x) => (float[?,?,?,?] y) <int64[1] at = {{5}}> {{
      b = Constant <value = int64[1] {{0}}> ()
      c = local.Table ()
      a5 = Gather (a, at)  b5 = Gather (b, at)  c5 = Gather (c, at)
      shape = Concat <axis = 0> (a5, b5, c5)
      t = Cast <to = 1> (shape)
      u = Unsqueeze (t, axes)
      v = Add (x, u)
      y = MaxPool {HALVE} (v) }}"""
    model = parse(text + function("Table () => (c) { c = Constant <value = int64[1] {0}> () }"))
    model.graph.initializer.append(numpy_helper.from_array(np.array([1, 2]), "axes"))
    tensors = [model.graph.initializer.add(name="a", data_type=onnx.TensorProto.INT64)]
    tensors += [each.node[0].attribute[0].t for each in (model.graph, *model.functions)]
    for number, tensor in enumerate(tensors):
        tensor.ClearField("int64_data")
        tensor.dims[:] = [count]
        tensor.raw_data = np.full(count, number, np.int64).tobytes()
    return model


def test_weights_are_never_serialized(monkeypatch, pytestconfig):
    """With --full they take 2.2 GB, which protobuf cannot serialize."""
    model = with_weights(90_000_000 if pytestconfig.getoption("full") else 100_000)
    sizes, serialize = [], onnx.ModelProto.SerializeToString
    monkeypatch.setattr(
        onnx.ModelProto, "SerializeToString", lambda m: sizes.append(m.ByteSize()) or serialize(m)
    )
    shifted = X + np.float32([0, 1, 2])[:, None, None]
    expected = [shifted.reshape(2, 3, 2, 2, 3, 2).max((3, 5))]
    assert "?" not in poolir.onnx.import_model(model)
    assert_close(only_function(model)(shifted), expected)
    assert_close(backend(model, [X]), expected)
    assert 0 < max(sizes) < 10_000


def test_the_command_reads_the_small_tensors_of_an_external_file(tmp_path, capsys):
    model = parse("(float[2,3,4,6] x) => (float[?,?,?,?] y) { y = ReduceMax (x, axes) }")
    model.graph.initializer.append(numpy_helper.from_array(np.array([2]), "axes"))
    path = tmp_path / "net.onnx"
    onnx.save(model, path, save_as_external_data=True, location="weights", size_threshold=0)
    assert main(["import", str(path)]) == 0
    assert "-> (tensor<2x3x1x6xf32>)" in capsys.readouterr().out
    (tmp_path / "weights").unlink()
    assert main(["import", str(path)]) == 1
    assert "'axes' in the model, found it external" in capsys.readouterr().err
