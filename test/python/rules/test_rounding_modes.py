"""V7 holds for every sum, whatever floating-point rounding mode the process is in."""

import ctypes
import ctypes.util
import platform

import numpy as np
import oracle
import poolir
import pytest
from cases import clauses
from geometry import Pooling

LIBM = ctypes.CDLL(ctypes.util.find_library("m"))
# Nearest and the three directed modes of <fenv.h>.
MODES = [number << (22 if platform.machine() == "aarch64" else 10) for number in range(4)]


@pytest.mark.parametrize("rounding", [*oracle.INTEGER_ROUNDINGS, "double_round"])
@pytest.mark.parametrize(
    "kind, attributes",
    [
        ("avg", {}),
        ("avg", {"divisor": 6, "scale": (3, 1), "input_zero_point": 5}),
        ("avg", {"divisor": 1, "scale": (1431655765, 33)}),
        ("avg", {"divisor": -3, "scale": (2**30, 32)}),
        ("max", {"scale": (1, 1)}),
        ("min", {"scale": (2**30 + 1, 32), "output_zero_point": -3}),
    ],
)
def test_V7_ignores_the_rounding_mode(kind, attributes, rounding):
    codes = np.arange(-128, 128, dtype=np.int8)
    x = np.stack([np.repeat(codes, 2), np.roll(np.repeat(codes, 2), 1)]).reshape(1, 1, 2, -1)
    window = {"kernel": (1, 2), "strides": (1, 2), "int_rounding": rounding}
    pooling = Pooling(kind, "channels_last", **window, **attributes)
    types = "memref<1x1x2x512xi8>", "memref<1x1x1x512xi8>"
    function = poolir.compile(f"""func.func @f(%x: {types[0]}, %y: {types[1]}) {{
      pool.pool2d {kind} channels_last {" ".join(clauses(pooling.keywords()))}
        ins(%x : {types[0]}) outs(%y : {types[1]})
      return
    }}""")["f"]
    expected = oracle.pool(pooling, x)
    for mode in MODES:
        y = np.zeros((1, 1, 1, 512), np.int8)
        assert LIBM.fesetround(mode) == 0
        try:
            function(x, y)
        finally:
            LIBM.fesetround(MODES[0])
        expected.check(y, f"the result in mode {mode:#x}")
