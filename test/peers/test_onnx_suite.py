"""The pooling tests of the onnx package's backend suite."""

import re
import warnings

import onnx.backend.test
import poolir.onnx
import pytest

with warnings.catch_warnings():
    # Generating the cases of other operators overflows on purpose.
    warnings.simplefilter("ignore")
    OnnxSuite = onnx.backend.test.BackendTest(poolir.onnx.Backend, __name__).tests

for name in [name for name in vars(OnnxSuite) if name.startswith("test_")]:
    if not re.fullmatch(r"(?!.*roi).*pool.*_cpu", name, re.IGNORECASE):
        delattr(OnnxSuite, name)

# From version 1.24 this case's expected values count overhang as padding (G3), unlike the data
# that earlier versions stored for it. test_onnx_models.py works the rule out by hand.
ONNX_VERSION = tuple(map(int, onnx.__version__.split(".")[:2]))
OVERHANG = "test_averagepool_3d_dilations_large_count_include_pad_is_1_ceil_mode_is_True_cpu"
pytest.mark.xfail(
    ONNX_VERSION >= (1, 24),
    reason="onnx counts overhang as padding",
    raises=AssertionError,
)(getattr(OnnxSuite, OVERHANG))

# Before version 1.24 this case counts indices within the inferred shape and pads the result, unlike
# ONNX Runtime and PyTorch.
pytest.mark.xfail(
    ONNX_VERSION < (1, 24), reason="onnx pads to output_shape", raises=AssertionError
)(OnnxSuite.test_maxunpool_export_with_output_shape_cpu)


def test_the_suite_has_pooling_cases():
    assert sum(name.startswith("test_") for name in vars(OnnxSuite)) >= 50
