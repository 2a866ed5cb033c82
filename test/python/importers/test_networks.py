"""Small conv, ReLU and pool networks compile whole."""

import math
from pathlib import Path

import numpy as np
import poolir
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from upstream import both_routes, converted

ROOT = Path(__file__).resolve().parents[3]


def windows(x, size):
    return sliding_window_view(x, (size, size), axis=(1, 2))


@pytest.mark.parametrize("dialect", ["tosa", "linalg"])
def test_network_agrees_with_upstream_and_numpy(dialect):
    text = (ROOT / "examples" / "networks" / f"{dialect}.mlir").read_text()
    assert "pool.pool2d" in converted(text)
    source = np.random.default_rng(0)
    x, weights = (source.normal(size=n).astype(np.float32) for n in [(1, 10, 10, 3), (4, 3, 3, 3)])
    active = np.maximum(np.einsum("nhwcij,fijc->nhwf", windows(x, 3), weights), 0)
    padded = np.pad(active, ((0, 0), (1, 0), (1, 0), (0, 0)), constant_values=-np.inf)
    expected = windows(padded, 3)[:, ::2, ::2].max((4, 5)).mean((1, 2), keepdims=True)
    for result in both_routes(text, expected.shape, np.float32, x, weights):
        np.testing.assert_allclose(result, expected, rtol=1e-5)


def test_tosa_ops_around_pooling_compile():
    text = """func.func @f(%x: tensor<2x8xf32>) -> tensor<1x1x2x2xf32> {
      %shape = tosa.const_shape {values = dense<[1, 2, 4, 2]> : tensor<4xindex>}
        : () -> !tosa.shape<4>
      %a = tosa.reshape %x, %shape : (tensor<2x8xf32>, !tosa.shape<4>) -> tensor<*xf32>
      %b = tosa.max_pool2d %a {kernel = array<i64: 2, 2>, stride = array<i64: 2, 2>,
        pad = array<i64: 0, 0, 0, 0>} : (tensor<*xf32>) -> tensor<*xf32>
      %c = tosa.erf %b : (tensor<*xf32>) -> tensor<1x1x2x2xf32>
      return %c : tensor<1x1x2x2xf32>
    }"""
    x = np.random.default_rng(0).normal(size=(2, 8)).astype(np.float32)
    expected = np.vectorize(math.erf)(x.reshape(1, 1, 2, 2, 2, 2).max((2, 4)))
    np.testing.assert_allclose(poolir.compile(text)["f"](x), expected, rtol=1e-6)
