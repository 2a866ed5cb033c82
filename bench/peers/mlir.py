"""Upstream MLIR's own route: TOSA to linalg to loops, then clang at -O3 for this CPU."""

import ctypes
import functools
from collections.abc import Iterator

from bench import native
from bench.compiled import shaped_type
from bench.problem import Call, Problem

# Only the transform op can choose linalg.copy, and the default copy is several times slower.
_BUFFERIZE = """
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    %done = transform.bufferization.one_shot_bufferize layout{IdentityLayoutMap} %root
      {bufferize_function_boundaries = true, memcpy_op = "linalg.copy"}
      : (!transform.any_op) -> !transform.any_op
    transform.yield
  }
}
"""
_PASSES = (
    "func.func(tosa-to-linalg-named,tosa-to-linalg,tosa-to-arith,tosa-to-tensor)",
    "canonicalize",
    "transform-interpreter",
    "test-transform-dialect-erase-schedule",
    "canonicalize",
    "buffer-results-to-out-params{hoist-static-allocs modify-public-functions}",
    "buffer-deallocation-pipeline",
    "convert-linalg-to-loops",
    "expand-strided-metadata",
    "lower-affine",
    "convert-scf-to-cf",
    "convert-func-to-llvm{use-bare-ptr-memref-call-conv}",
    "convert-to-llvm",
    "reconcile-unrealized-casts",
)


def _tosa(problem: Problem) -> str:
    layer = problem.layer
    x, y = (shaped_type("tensor", array) for (array,) in problem.buffers())
    pads = [pad for axis in layer.axes for pad in (axis.pad_begin, axis.excess)]
    window = ", ".join(
        f"{name} = array<i64: {', '.join(map(str, values))}>"
        for name, values in (("kernel", layer.kernel), ("stride", layer.strides), ("pad", pads))
    )
    zero = "tensor<1xf32>"
    if layer.kind == "max":
        op = f"tosa.max_pool2d %x {{{window}}} : ({x})"
    else:
        op = (
            f"tosa.avg_pool2d %x, %zero, %zero {{{window}, acc_type = f32}} : ({x}, {zero}, {zero})"
        )
    return f"""func.func @layer(%x: {x}) -> {y} {{
  %zero = "tosa.const"() {{values = dense<0.0> : {zero}}} : () -> {zero}
  %y = {op} -> {y}
  return %y : {y}
}}"""


@functools.cache
def _compile(tosa: str) -> ctypes.CDLL:
    pipeline = f"--pass-pipeline=builtin.module({','.join(_PASSES)})"
    lowered = native.run("mlir-opt-22", pipeline, stdin=tosa + _BUFFERIZE)
    ir = native.run("mlir-translate-22", "--mlir-to-llvmir", stdin=lowered)
    return native.load("clang-22", "ir", ir)


def prepare(problem: Problem) -> Iterator[Call]:
    layer = problem.layer
    if not problem.is_f32_forward or problem.layout != "channels_last":
        return
    if layer.rank != 2 or layer.adaptive or layer.is_dilated or layer.counts_padding:
        return
    if all(0 <= pad < a.kernel for a in layer.axes for pad in (a.pad_begin, a.excess)):
        buffers = (problem.given("x"), problem.destination("y"))
        pointers = (ctypes.c_void_p(buffer.ctypes.data) for buffer in buffers)
        yield Call(functools.partial(_compile(_tosa(problem)).layer, *pointers))
