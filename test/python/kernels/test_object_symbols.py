"""An object needs nothing but the C library: no conversion helpers from libgcc or MLIR."""

import random

import numpy as np
import pytest
from commands import pool_compile, run
from geometry import Pooling
from ml_dtypes import bfloat16
from operands import Presentation
from random_cases import forward_case

C_LIBRARY = {"malloc", "aligned_alloc", "free", "memcpy", "memmove", "memset", "pow", "powf"}
WINDOW = {"kernel": (3, 3), "strides": (2, 2), "padding": ((1, 1), (1, 1))}
WIDE_SCALE = {"scale": (2**31 - 1, 40), "input_zero_point": 3, "int_rounding": "half_even"}
PROBLEMS = [
    (np.float16, Pooling("max", "channels_last", **WINDOW)),
    (np.float16, Pooling("avg", **WINDOW)),
    (bfloat16, Pooling("min", **WINDOW, nan="ignore")),
    (bfloat16, Pooling("lp", "channels_last", **WINDOW, p=3.0)),
    (np.uint8, Pooling("lp", "channels_last", **WINDOW, **WIDE_SCALE)),
    (np.int16, Pooling("avg", output_size=(3, 3))),
    (np.int32, Pooling("avg", **WINDOW, **WIDE_SCALE)),
]


@pytest.mark.parametrize(
    "target", ["x86-64", "x86-64-v2", "x86-64-v3", "x86-64-v4", "aarch64", "aarch64-sve"]
)
def test_objects_call_only_the_c_library(target, tmp_path):
    functions = []
    for number, (dtype, pooling) in enumerate(PROBLEMS):
        x = np.zeros((1, 5, 9, 35), dtype)
        case = forward_case(random.Random(0), pooling, x, Presentation(dynamic=number % 2))
        functions.append(case.function(f"f{number}"))
    code = pool_compile("".join(functions), tmp_path / "kernels.o", target)
    symbols = run("llvm-nm-22", "--undefined-only", "--just-symbol-name", code).split()
    assert set(symbols) <= C_LIBRARY
