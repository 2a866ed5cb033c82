"""Poolings inside loops and conditions on tensors compile, are right, and free their buffers."""

import ctypes

import numpy as np
import poolir
import pytest

X = np.random.default_rng(0).permutation(2 * 6 * 5 * 4).reshape(2, 6, 5, 4).astype(np.float32)
SHAPES = {"static": "2x6x5x4", "dynamic": "?x?x5x4"}


def spread(x, pick=np.maximum):
    return pick(x, np.concatenate([x[:, 1:], x[:, -1:]], 1))


def pooling(result, source, kind, shape):
    sizes = f"%n{result}, %h{result}" if "?" in shape else ""
    return f"""%n{result} = tensor.dim %{source}, %zero : !t
      %h{result} = tensor.dim %{source}, %one : !t
      %e{result} = tensor.empty({sizes}) : !t
      %{result} = pool.pool2d {kind} channels_last kernel = [2, 1] strides = [1, 1] pad_end = [1, 0]
        ins(%{source} : !t) outs(%e{result} : !t) -> !t"""


def counted(pool):
    return f"""%r = scf.for %i = %zero to %n step %one iter_args(%a = %x) -> !t {{
      {pool("p", "a", "max")}
      %y = arith.addf %p, %x : !t
      scf.yield %y : !t
    }}"""


def swapping(pool):
    return f"""%r, %other = scf.for %i = %zero to %n step %one
        iter_args(%a = %x, %b = %x) -> (!t, !t) {{
      {pool("p", "a", "max")}
      scf.yield %b, %p : !t, !t
    }}"""


def conditional(pool):
    return f"""%many = arith.cmpi ugt, %n, %one : index
    %r = scf.if %many -> !t {{
      {pool("p", "x", "max")}
      scf.yield %p : !t
    }} else {{
      {pool("q", "x", "min")}
      scf.yield %q : !t
    }}"""


def open_ended(pool):
    return f"""%r, %last = scf.while (%a = %x, %i = %zero) : (!t, index) -> (!t, index) {{
      %goes_on = arith.cmpi ult, %i, %n : index
      scf.condition(%goes_on) %a, %i : !t, index
    }} do {{
    ^bb0(%b: !t, %j: index):
      %is_first = arith.cmpi eq, %j, %zero : index
      %y = scf.if %is_first -> !t {{
        scf.yield %b : !t
      }} else {{
        {pool("p", "b", "min")}
        scf.yield %p : !t
      }}
      %next = arith.addi %j, %one : index
      scf.yield %y, %next : !t, index
    }}"""


def repeated(step, times):
    return step(repeated(step, times - 1)) if times > 0 else X


MEANINGS = {
    counted: lambda n: repeated(lambda a: spread(a) + X, n),
    swapping: lambda n: repeated(spread, n // 2),
    conditional: lambda n: spread(X, np.maximum if n > 1 else np.minimum),
    open_ended: lambda n: repeated(lambda a: spread(a, np.minimum), n - 1),
}


class HeapUse(ctypes.Structure):
    _fields_ = [("before", ctypes.c_int * 7), ("bytes", ctypes.c_int), ("after", ctypes.c_int * 2)]


def heap_bytes():
    report = ctypes.CDLL(None).mallinfo
    report.restype = HeapUse
    return report().bytes


@pytest.mark.parametrize("fuse", ["on", "off"])
@pytest.mark.parametrize("shape", SHAPES.values(), ids=SHAPES)
@pytest.mark.parametrize("flow", MEANINGS)
def test_a_pooling_in_control_flow(flow, shape, fuse):
    text = f"""!t = tensor<{shape}xf32>
    func.func @f(%x: !t, %n: index) -> !t {{
      %zero = arith.constant 0 : index
      %one = arith.constant 1 : index
      {flow(lambda *names: pooling(*names, shape))}
      return %r : !t
    }}"""
    function, x = poolir.compile(text, options=f"fuse={fuse}")["f"], X.copy()
    for n in range(5):
        np.testing.assert_array_equal(function(x, n), MEANINGS[flow](n))
    np.testing.assert_array_equal(x, X)

    calls, before = 1000, heap_bytes()
    for call in range(calls):
        function(x, call % 5)
    assert heap_bytes() - before < calls * X.nbytes // 10
