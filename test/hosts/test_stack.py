"""Kernels fit the smallest stack of a host's thread, and leave the platform's register alone."""

import itertools
import re
import subprocess

import numpy as np
import pytest
from commands import BIN, run
from geometry import Pooling
from gradient_cases import gradient_case
from operands import Presentation
from random_cases import any_forward_case, forward_case

TARGETS = ["x86-64", "x86-64-v3", "x86-64-v4", "aarch64", "aarch64-sve"]
ROOM = 16 * 1024
"""Half of the 32 KB of an IREE worker. The rest is for IREE's frames and the thread's own data."""


def buffered_case(rng):
    """Long rows under a large window, which need a buffer of rows."""
    kernel, layout = rng.choice([3, 5, 9, 17, 31]), rng.choice(["channels_first", "channels_last"])
    pooling = Pooling(rng.choice(["avg", "max"]), layout, kernel=(kernel,) * 2, strides=(1, 1))
    image, channels = (kernel + 1, rng.randint(40, 250)), rng.choice([1, 3, 16])
    shape = (1, channels, *image) if layout == "channels_first" else (1, *image, channels)
    return forward_case(rng, pooling, np.zeros(shape, np.float32), Presentation())


def compile_kernels(rng, target, emit):
    makers = itertools.cycle([buffered_case, any_forward_case, gradient_case])
    text = "".join(next(makers)(rng).function(f"f{number}") for number in range(15))
    flags = ["--kernels=freestanding", f"--target={target}", f"--emit={emit}"]
    return run(BIN / "pool-compile", *flags, stdin=text)


def measure_frames(llvm_ir):
    """The bytes of each function's frame, as LLVM lays it out."""
    command = ["llc-22", "--relocation-model=pic", "--pass-remarks-analysis=prologepilog", "-o=-"]
    done = subprocess.run(command, input=llvm_ir, capture_output=True, text=True, check=True)
    found = re.findall(r"(\d+) stack bytes in function '(.*)'", done.stderr)
    return {name: int(size) for size, name in found}


@pytest.mark.repeat(1, 20)
@pytest.mark.parametrize("target", TARGETS)
def test_the_deepest_calls_fit(rng, target):
    frames = measure_frames(compile_kernels(rng, target, "llvm"))
    kernels = [size for name, size in frames.items() if name.startswith("pool_kernel")]
    callees = [size for name, size in frames.items() if not name.startswith("pool_kernel")]
    assert kernels and callees
    assert max(kernels) + max(callees) <= ROOM, frames


def test_a_frame_beyond_the_limit_is_refused():
    """Each power of the factor is kept in a vector of its own for the whole loop over pixels."""
    image, pooled, count = "tensor<1x32x32x512xf32>", "tensor<1x1x1x512xf32>", 250
    each = "affine_map<(n, h, w, c) -> (n, h, w, c)>"
    steps = "".join(
        f"%a{n + 1} = arith.mulf %a{n}, %a0 : f32 %v{n + 1} = arith.addf %v{n}, %a{n} : f32 "
        for n in range(count)
    )
    text = f"""func.func @f(%x: {image}, %factor: tensor<512xf32>, %y: {pooled}) -> {pooled} {{
      %empty = tensor.empty() : {image}
      %shifted = linalg.generic {{
          indexing_maps = [{each}, affine_map<(n, h, w, c) -> (c)>, {each}],
          iterator_types = ["parallel", "parallel", "parallel", "parallel"]}}
          ins(%x, %factor : {image}, tensor<512xf32>) outs(%empty : {image}) {{
        ^body(%v0: f32, %a0: f32, %unused: f32):
          {steps}
          linalg.yield %v{count} : f32
      }} -> {image}
      %z = pool.pool2d max channels_last kernel = [32, 32] strides = [1, 1]
        ins(%shifted : {image}) outs(%y : {pooled}) -> {pooled}
      return %z : {pooled}
    }}"""
    command = [BIN / "pool-compile", "--kernels=freestanding", "--target=x86-64-v4", "--emit=asm"]
    done = subprocess.run(
        [*command, "--options=strategy=window"], input=text, capture_output=True, text=True
    )
    assert done.returncode == 1
    assert "expected stack frames of at most 12288 bytes" in done.stderr
    assert "pool_kernel_0:" in run(*command, "--options=fuse=off", stdin=text)


@pytest.mark.parametrize("target", ["aarch64", "aarch64-sve"])
def test_x18_is_not_used(rng, target):
    registers = set(re.findall(r"\b[xw](\d+)\b", compile_kernels(rng, target, "asm")))
    assert {"17", "19"} <= registers
    assert "18" not in registers
