"""The pooling tests of the onnx package's backend suite."""

import re
import warnings

import onnx.backend.test
import poolir.onnx

with warnings.catch_warnings():
    # Generating the cases of other operators overflows on purpose.
    warnings.simplefilter("ignore")
    OnnxSuite = onnx.backend.test.BackendTest(poolir.onnx.Backend, __name__).tests

for name in [name for name in vars(OnnxSuite) if name.startswith("test_")]:
    if not re.fullmatch(r"(?!.*roi).*pool.*_cpu", name, re.IGNORECASE):
        delattr(OnnxSuite, name)


def test_the_suite_has_pooling_cases():
    assert sum(name.startswith("test_") for name in vars(OnnxSuite)) >= 50
