"""What front ends write around their pooling: 16-bit floats, signs, reshapes and names."""

import ml_dtypes
import numpy as np
import poolir
import pytest

DTYPES = {"f16": np.float16, "bf16": ml_dtypes.bfloat16, "f32": np.float32, "f64": np.float64}


def convert(values, source, result):
    op = "extf" if source in ("f16", "bf16") else "truncf"
    x, y = (f"tensor<{len(values)}x{each}>" for each in (source, result))
    text = f"func.func @f(%x: {x}) -> {y} {{ %y = arith.{op} %x : {x} to {y}\n return %y : {y} }}"
    target = "x86-64" if np._core._multiarray_umath.__cpu_features__["SSE2"] else "host"
    return poolir.compile(text, target=target)["f"](values)


@pytest.mark.parametrize("half", ["f16", "bf16"])
def test_every_half_widens_exactly(half):
    x = np.arange(1 << 16, dtype=np.uint16).view(DTYPES[half])
    with np.errstate(invalid="ignore"):
        np.testing.assert_array_equal(convert(x, half, "f32"), x.astype(np.float32))


@pytest.mark.parametrize("wide", ["f32", "f64"])
@pytest.mark.parametrize("half", ["f16", "bf16"])
def test_narrowing_rounds_once_at_every_tie(half, wide):
    infinity = np.array(np.inf, DTYPES[half]).view(np.uint16)
    codes = np.arange(infinity, dtype=np.uint16)
    low = codes.view(DTYPES[half]).astype(np.float64)
    step = np.append(np.diff(low), low[-1] - low[-2])
    ties = (low + step / 2).astype(DTYPES[wide])
    x = np.concatenate([np.nextafter(ties, 0), ties, np.nextafter(ties, np.inf), ties[:1] * np.inf])
    expected = np.concatenate([codes, codes + codes % 2, codes + 1, [infinity]])
    found = convert(np.concatenate([x, -x, ties[:1] * np.nan]), wide, half)
    np.testing.assert_array_equal(found[:-1].view(np.uint16), [*expected, *(expected | 0x8000)])
    assert np.isnan(found[-1])


@pytest.mark.parametrize("half", ["f16", "bf16"])
def test_a_half_may_be_only_moved_from_one_block_to_another(half):
    text = f"""func.func @f(%x: memref<?x{half}>, %keep: memref<?xi8>, %y: memref<?x{half}>) {{
      %c0 = arith.constant 0 : index
      %size = memref.dim %x, %c0 : memref<?x{half}>
      affine.for %i = 0 to %size {{
        %value = memref.load %x[%i] : memref<?x{half}>
        %flag = memref.load %keep[%i] : memref<?xi8>
        %kept = arith.trunci %flag : i8 to i1
        memref.store %value, %y[%c0] : memref<?x{half}>
        scf.if %kept {{
          memref.store %value, %y[%i] : memref<?x{half}>
        }}
      }}
      return
    }}"""
    y = np.zeros(4, DTYPES[half])
    poolir.compile(text)["f"](np.array([1, 2, 3, 4], y.dtype), np.int8([0, 1, 0, 1]), y)
    assert y.tolist() == [4, 2, 0, 4]


def test_unsigned_types_in_the_signature_and_in_constants():
    functions = poolir.compile("""
    func.func @main(%x: tensor<1x1x2x2xui8>) -> (tensor<1x1x1x1xui8>, tensor<2xui8>) {
      %bits = builtin.unrealized_conversion_cast %x : tensor<1x1x2x2xui8> to tensor<1x1x2x2xi8>
      %init = tensor.empty() : tensor<1x1x1x1xi8>
      %y = pool.pool2d max channels_first kernel = [2, 2] strides = [2, 2] unsigned
        ins(%bits : tensor<1x1x2x2xi8>) outs(%init : tensor<1x1x1x1xi8>) -> tensor<1x1x1x1xi8>
      %max = tensor.bitcast %y : tensor<1x1x1x1xi8> to tensor<1x1x1x1xui8>
      %known = arith.constant dense<[3, 255]> : tensor<2xi8>
      %pair = tensor.bitcast %known : tensor<2xi8> to tensor<2xui8>
      return %max, %pair : tensor<1x1x1x1xui8>, tensor<2xui8>
    }""")
    results = functions["main"](np.uint8([[[[1, 200], [127, 3]]]]))
    assert [each.view(np.uint8).ravel().tolist() for each in results] == [[200], [3, 255]]


@pytest.mark.parametrize("name", ["powf", "malloc", "free", "poolrt_parallel_for", "llvm.pow"])
def test_a_function_may_have_the_name_of_a_routine_that_it_calls(name):
    image = "tensor<2x16x8x8xf32>"
    step = "pool.pool2d lp channels_first p = 1.5 kernel = [1, 1] strides = [1, 1]"
    text = f"""func.func @"{name}"(%x: {image}) -> {image} {{
      %init = tensor.empty() : {image}
      %y = {step} ins(%x : {image}) outs(%init : {image}) -> {image}
      %other = tensor.empty() : {image}
      %z = {step} ins(%y : {image}) outs(%other : {image}) -> {image}
      %ones = arith.constant dense<1.0> : {image}
      %power = math.powf %ones, %z : {image}
      %same = arith.mulf %z, %power : {image}
      return %same : {image}
    }}"""
    x = np.random.default_rng(0).standard_normal((2, 16, 8, 8), np.float32)
    found = poolir.compile(text, options="task-bytes=1")[name](x)
    np.testing.assert_allclose(found, np.abs(x), rtol=1e-5)


def test_each_op_that_cannot_be_lowered_is_named():
    with pytest.raises(ValueError, match=r"(?s)found host\.first.*found host\.second"):
        poolir.compile("""func.func @f(%x: tensor<4xf32>) -> tensor<4xf32> {
          %y = "host.first"(%x) : (tensor<4xf32>) -> tensor<4xf32>
          %z = "host.second"(%y) : (tensor<4xf32>) -> tensor<4xf32>
          return %z : tensor<4xf32>
        }""")


def test_a_reshape_to_fewer_elements_is_refused():
    function = poolir.compile("""func.func @f(%x: tensor<?xf32>) -> tensor<?x4xf32> {
      %c0 = arith.constant 0 : index
      %c4 = arith.constant 4 : index
      %n = tensor.dim %x, %c0 : tensor<?xf32>
      %rows = arith.divui %n, %c4 : index
      %y = arith.negf %x : tensor<?xf32>
      %z = tensor.expand_shape %y [[0, 1]] output_shape [%rows, 4]
        : tensor<?xf32> into tensor<?x4xf32>
      return %z : tensor<?x4xf32>
    }""")["f"]
    x = np.arange(8, dtype=np.float32)
    np.testing.assert_array_equal(function(x), -x.reshape(2, 4))
    with pytest.raises(ValueError, match="as many elements"):
        function(x[:7])
