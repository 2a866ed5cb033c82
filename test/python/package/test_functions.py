"""The arguments of compiled functions, and the manuals of the package's own."""

import pydoc

import numpy as np
import poolir
import pytest

ROW = "memref<2xf32>"
FILL_ROW = f"linalg.fill ins(%one : f32) outs(%row : {ROW})"
FILL_TENSOR = """
  %filled = linalg.fill ins(%one : f32) outs(%t : tensor<2xf32>) -> tensor<2xf32>
  return %filled : tensor<2xf32>"""

# Functions that write ones to %a, without an op that names it as its destination.
INDIRECT_WRITES = {
    "yield": f"""(%a: {ROW}, %count: index) {{
      %one = arith.constant 1.0 : f32
      %other = memref.alloca() : {ROW}
      %zero = arith.constant 0 : index
      %any = arith.cmpi sgt, %count, %zero : index
      %row = scf.if %any -> {ROW} {{ scf.yield %a : {ROW} }} else {{ scf.yield %other : {ROW} }}
      {FILL_ROW}
      return""",
    "branch": f"""(%a: {ROW}, %count: index) {{
      %one = arith.constant 1.0 : f32
      cf.br ^next(%a : {ROW})
    ^next(%row: {ROW}):
      {FILL_ROW}
      return""",
    "to_tensor": f"""(%a: {ROW}, %count: index) -> tensor<2xf32> {{
      %one = arith.constant 1.0 : f32
      %t = bufferization.to_tensor %a restrict writable : {ROW} to tensor<2xf32>
      {FILL_TENSOR}""",
    "writable": f"""(%t: tensor<2xf32> {{bufferization.writable = true}}, %count: index)
        -> tensor<2xf32> {{
      %one = arith.constant 1.0 : f32
      {FILL_TENSOR}""",
}


@pytest.mark.parametrize("route", INDIRECT_WRITES)
def test_an_argument_that_is_written_indirectly(route):
    fill = poolir.compile(f"func.func @f{INDIRECT_WRITES[route]}}}")["f"]
    gapped = np.zeros(4, np.float32)
    fill(gapped[::2], 1)
    assert gapped.tolist() == [1, 0, 1, 0]
    with pytest.raises(ValueError, match="argument 0 to be writable"):
        fill(np.frombuffer(bytes(8), np.float32), 1)


def storing(element):
    return poolir.compile(f"""
    func.func @f(%number: {element}, %to: memref<{element}>) {{
      memref.store %number, %to[] : memref<{element}>
      return
    }}""")["f"]


@pytest.mark.parametrize("bits", [8, 32, 64])
def test_an_integer_may_have_either_sign_but_must_fit(bits):
    store, lowest, highest = storing(f"i{bits}"), -(2 ** (bits - 1)), 2**bits - 1
    for number, dtype in ((lowest, f"int{bits}"), (highest, f"uint{bits}")):
        stored = np.zeros((), dtype)
        store(number, stored)
        assert stored.item() == number
    for number in (lowest - 1, highest + 1):
        with pytest.raises(ValueError, match=f"of type i{bits}, found {number}"):
            store(number, stored)
    with pytest.raises(TypeError, match=r"found 1\.5"):
        store(1.5, stored)


def test_a_float_takes_any_real_number():
    store, stored = storing("f32"), np.zeros((), np.float32)
    for number in (3, 0.5, np.float16(-2)):
        store(number, stored)
        assert stored == number
    with pytest.raises(TypeError, match="of type f32, found '3'"):
        store("3", stored)


def test_help_gives_the_signature():
    text = pydoc.render_doc(poolir.pool3d_grad)
    assert "pool3d_grad(dy, x, kind, kernel, strides=None, padding=0," in text
