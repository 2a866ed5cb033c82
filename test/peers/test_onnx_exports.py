"""Networks as PyTorch exports them, and as ONNX Runtime quantizes them."""

import io
import re

import onnx
import poolir.onnx
import pytest
import torch
from onnx_peer import assert_close, assert_layers_agree, random_input, runtime_results
from onnxruntime import quantization
from torch import nn

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning", "error:left out")


def exported(module, x, opset=17):
    file = io.BytesIO()
    torch.onnx.export(module.eval(), torch.from_numpy(x), file, opset_version=opset, dynamo=False)
    return onnx.load_from_string(file.getvalue())


def poolings(model):
    return [node for node in model.graph.node if re.search("Pool|Reduce", node.op_type)]


class Network(nn.Module):
    """A ceil-mode stem, a residual, a squeeze gate, two branches and a mean for its head."""

    def __init__(self):
        super().__init__()
        torch.manual_seed(0)
        self.stem = nn.Sequential(nn.Conv2d(3, 8, 3), nn.MaxPool2d(2, 2, 1, ceil_mode=True))
        self.body = nn.Conv2d(8, 8, 3, padding=1)
        self.gate = nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.Conv2d(8, 8, 1), nn.Sigmoid())
        self.branches = nn.ModuleList([nn.AvgPool2d(3, 2, 1), nn.MaxPool2d(3, 2, 1)])
        self.last = nn.AvgPool2d(2)

    def forward(self, x):
        x = self.stem(x)
        x = x + self.body(x)
        x = x * self.gate(x)
        return self.last(torch.cat([branch(x) for branch in self.branches], 1)).mean((2, 3))


class Samples(quantization.CalibrationDataReader):
    def __init__(self, feed):
        self.feeds = iter([feed])

    def get_next(self):
        return next(self.feeds, None)


@pytest.mark.parametrize("form", [None, "QOperator", "QDQ"])
def test_every_pooling_of_a_network_is_imported_with_its_sizes(form, tmp_path):
    x = random_input((1, 3, 33, 33))
    model = exported(Network(), x)
    if form:
        quantization.quantize_static(
            model,
            tmp_path / "quantized.onnx",
            Samples({model.graph.input[0].name: x}),
            quant_format=quantization.QuantFormat[form],
            activation_type=quantization.QuantType.QUInt8,
        )
        model = onnx.load(tmp_path / "quantized.onnx")
    text = poolir.onnx.import_model(model)
    assert len(poolings(model)) == 6
    assert "?" not in text
    assert_layers_agree(model, poolings(model), poolir.compile(text), x, codes=1)


@pytest.mark.parametrize("opset", [11, 18])
@pytest.mark.parametrize(
    ("module", "shape"),
    [
        (nn.AvgPool2d(3, 2, 1), (2, 3, 9, 9)),
        (nn.Sequential(nn.ZeroPad2d((0, 1, 0, 1)), nn.MaxPool2d(3, 2)), (2, 3, 8, 8)),
        (nn.MaxPool2d(2, return_indices=True), (2, 3, 6, 6)),
        (nn.MaxPool1d(3, 2, return_indices=True), (2, 3, 9)),
        (nn.LPPool1d(2, 3), (2, 3, 9)),
        (nn.LPPool2d(2, 2), (2, 3, 6, 6)),
        (nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.Flatten()), (2, 3, 6, 6)),
    ],
    ids=lambda value: type(value).__name__,
)
def test_the_backend_runs_an_exported_layer(module, shape, opset):
    x = random_input(shape)
    model = exported(module, x, opset)
    expected = runtime_results(model, {model.graph.input[0].name: x})
    assert_close(tuple(poolir.onnx.Backend.run_model(model, [x])), expected)


def test_the_backend_runs_a_pooling_between_quantize_nodes():
    model = onnx.parser.parse_model("""<ir_version: 8, opset_import: ["" : 13]>
    net (uint8[1,2,6,6] x) => (uint8[1,2,3,3] y) <float scale = {0.3}, uint8 zero = {9}> {
      t = DequantizeLinear (x, scale, zero)
      u = AveragePool <kernel_shape = [2, 2], strides = [2, 2]> (t)
      y = QuantizeLinear (u, scale, zero)
    }""")
    x = random_input((1, 2, 6, 6), "uint8")
    (y,) = poolir.onnx.Backend.run_model(model, [x])
    assert_close(y, runtime_results(model, {"x": x}), codes=1)
