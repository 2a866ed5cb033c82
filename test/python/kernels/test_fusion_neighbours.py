"""Neighbours that fusion must take with care, or leave, still give NumPy's values."""

import numpy as np
import poolir
from rewritten import optimized

X = np.random.default_rng(0).permutation(128).reshape(1, 4, 4, 8).astype(np.float32)
TYPES = """!x = tensor<1x4x4x8xf32>
!y = tensor<1x2x2x8xf32>
!i = tensor<1x2x2x8xi32>
#same = affine_map<(n, h, w, c) -> (n, h, w, c)>
#top = affine_map<(n, h, w, c) -> (n, 0, w, c)>
#odd = affine_map<(n, h, w, c) -> (n, h * 2 + 1, w * 2 + 1, c)>
#rotated = affine_map<(n, c, h, w) -> (n, h, w, c)>
"""
PARALLEL = '["parallel", "parallel", "parallel", "parallel"]'
MAX = "pool.pool2d max channels_last kernel = [2, 2] strides = [2, 2]"


def pooled(x):
    return x.reshape(1, 2, 2, 2, 2, 8).max((2, 4))


def top_row_minus(top, other, shaped):
    return f"""linalg.generic {{indexing_maps = [#top, #same, #same], iterator_types = {PARALLEL}}}
        ins({top}, {other} : {shaped}, {shaped}) outs(%empty : {shaped}) {{
      ^bb0(%a: f32, %b: f32, %out: f32):
        %r = arith.subf %a, %b : f32
        linalg.yield %r : f32
      }} -> {shaped}"""


def test_a_producer_that_repeats_one_row_of_an_operand():
    text = f"""{TYPES} func.func @f(%top: !x, %x: !x) -> !y {{
      %empty = tensor.empty() : !x
      %init = tensor.empty() : !y
      %t = {top_row_minus("%top", "%x", "!x")}
      %y = {MAX} ins(%t : !x) outs(%init : !y) -> !y
      return %y : !y
    }}"""
    assert "ins(%arg1 : " in optimized(text, "--pool-fuse")
    np.testing.assert_array_equal(poolir.compile(text)["f"](X * X, X), pooled((X * X)[:, :1] - X))


def test_a_consumer_that_repeats_one_row_of_the_pooled_values():
    text = f"""{TYPES} func.func @f(%x: !x) -> !y {{
      %empty = tensor.empty() : !y
      %y = {MAX} ins(%x : !x) outs(%empty : !y) -> !y
      %z = {top_row_minus("%y", "%y", "!y")}
      return %z : !y
    }}"""
    assert "pool.fused" not in optimized(text, "--pool-fuse")
    np.testing.assert_array_equal(poolir.compile(text)["f"](X), pooled(X)[:, :1] - pooled(X))


def test_indices_that_are_used_before_the_consumer():
    text = f"""{TYPES} func.func @f(%x: !x) -> (!y, !i) {{
      %empty = tensor.empty() : !y
      %places = tensor.empty() : !i
      %y, %i = {MAX} ins(%x : !x) outs(%empty, %places : !y, !i) -> !y, !i
      %squares = arith.muli %i, %i : !i
      %z = arith.negf %y : !y
      return %z, %squares : !y, !i
    }}"""
    assert "pool.fused" not in optimized(text, "--pool-fuse")
    values, squares = poolir.compile(text)["f"](X)
    winners = np.take_along_axis(X.reshape(16, 8), np.sqrt(squares).astype(int).reshape(4, 8), 0)
    np.testing.assert_array_equal(values, -pooled(X))
    np.testing.assert_array_equal(winners.ravel(), pooled(X).ravel())


def test_a_producer_joins_the_prologue_that_is_there():
    inner = f"""{TYPES} func.func private @inner(%x: !x) -> !y {{
      %empty = tensor.empty() : !y
      %negated = arith.negf %x : !x
      %y = {MAX} ins(%negated : !x) outs(%empty : !y) -> !y
      return %y : !y
    }}
    func.func @f(%x: !x) -> !y {{
      %squares = arith.mulf %x, %x : !x
      %y = call @inner(%squares) : (!x) -> !y
      return %y : !y
    }}"""
    text = optimized(inner, "--pool-fuse", "--inline", "--pool-fuse")
    assert text.index("pool.fused") < text.index("arith.mulf")
    np.testing.assert_array_equal(poolir.compile(text)["f"](X), pooled(-X * X))


def test_a_consumer_that_reads_its_loop_indices_in_another_order():
    text = f"""{TYPES} func.func @f(%x: !x) -> !y {{
      %empty = tensor.empty() : !y
      %y = {MAX} ins(%x : !x) outs(%empty : !y) -> !y
      %z = linalg.generic {{indexing_maps = [#rotated, #rotated], iterator_types = {PARALLEL}}}
        ins(%y : !y) outs(%empty : !y) {{
      ^bb0(%a: f32, %out: f32):
        %channel = linalg.index 1 : index
        %number = arith.index_cast %channel : index to i32
        %b = arith.sitofp %number : i32 to f32
        %r = arith.mulf %a, %b : f32
        linalg.yield %r : f32
      }} -> !y
      return %z : !y
    }}"""
    assert "linalg.generic" not in optimized(text, "--pool-fuse")
    np.testing.assert_array_equal(poolir.compile(text)["f"](X), pooled(X) * np.arange(8))


def test_a_consumer_that_reads_another_operand_at_a_stride():
    text = f"""{TYPES} func.func @f(%x: !x) -> !y {{
      %empty = tensor.empty() : !y
      %y = {MAX} ins(%x : !x) outs(%empty : !y) -> !y
      %z = linalg.generic {{indexing_maps = [#same, #odd, #same], iterator_types = {PARALLEL}}}
        ins(%y, %x : !y, !x) outs(%empty : !y) {{
      ^bb0(%a: f32, %b: f32, %out: f32):
        %r = arith.subf %a, %b : f32
        linalg.yield %r : f32
      }} -> !y
      return %z : !y
    }}"""
    assert "pool.fused" not in optimized(text, "--pool-fuse")
    np.testing.assert_array_equal(poolir.compile(text)["f"](X), pooled(X) - X[:, 1::2, 1::2])
