"""Fused ops compute what their parts do (F1 to F5)."""

import math
import re

import numpy as np
import poolir
import pytest
from commands import BIN, run
from fused_cases import fused_case
from ml_dtypes import bfloat16
from plans import STRATEGIES
from programs import SanitizedProgram
from random_problems import narrow_pooling, wide_pooling
from rewritten import optimized, rewritten
from sweeps import NEON, SVE, Sweep
from tiles import tiled_everywhere


def through(*flags):
    def case(rng):
        return rewritten(fused_case(rng), lambda text: optimized(text, *flags))

    return case


def fused_tiles(rng):
    case = through("--pool-fuse")(rng)
    is_tileable = not case.pooling.output_size and not isinstance(case.pooling.padding, str)
    return tiled_everywhere(rng, case) if is_tileable and case.outputs[0].storage.size else case


HOST = Sweep("fused", fused_case, 40, 3000)
SWEEPS = [
    HOST,
    *(
        Sweep(f"fused-{strategy}", fused_case, 4, 200, options=f"strategy={strategy}")
        for strategy in ("scalar", *STRATEGIES)
    ),
    Sweep("fused-narrow", lambda rng: fused_case(rng, narrow_pooling), 12, 500),
    Sweep("fused-wide", lambda rng: fused_case(rng, wide_pooling), 6, 300),
    Sweep("fused-split", fused_case, 6, 200, options="task-bytes=1", thread_counts=(1, 2)),
    Sweep("fused-asan", fused_case, 6, 200, program=SanitizedProgram),
    Sweep("fused-sse2", fused_case, 6, 200, "x86-64"),
    Sweep("fused-neon", fused_case, 8, 200, "aarch64", qemu_cpus=NEON),
    Sweep("fused-sve", fused_case, 6, 200, "aarch64-sve", qemu_cpus=SVE),
    Sweep("fused-tiles", fused_tiles, 6, 200),
    Sweep("unfused", through("--pool-fuse", "--pool-unfuse"), 4, 100, options="fuse=off"),
    Sweep("fused-to-linalg", through("--pool-fuse", "--convert-pool-to-linalg"), 4, 100),
]


def test_agrees_with_the_oracle(sweeper, sweep, number):
    sweeper.check(sweep, number)


def test_every_chain_of_the_sweep_fuses_and_reads_back(pytestconfig, tmp_path):
    cases = (HOST.case(pytestconfig, number) for number in HOST.numbers(pytestconfig))
    # Windows of one tap may fold away, and leave their neighbours nothing to fuse with.
    keeps_size = re.compile(r"pool\.adaptive.* ins\(%\w+ : (\S+)\) outs\(%\w+ : \1\)")
    kept = [
        case
        for case in cases
        if set(case.pooling.kernel or [2]) != {1} and not keeps_size.search(case.function("f"))
    ]
    module = "".join(case.function(f"f{number}") for number, case in enumerate(kept))
    fused = run(BIN / "pool-opt", "--pool-fuse", stdin=module)
    assert "linalg." not in fused
    assert fused.count("pool.fused") > len(kept) / 2
    generic = run(BIN / "pool-opt", "--mlir-print-op-generic", stdin=fused)
    run(BIN / "pool-opt", "--emit-bytecode", "-o", tmp_path / "stored", stdin=generic)
    assert run(BIN / "pool-opt", tmp_path / "stored") == fused


def fused_function(body, size, source="f32", result="f32"):
    """A function that runs `body`, from %x to %r, as the prologue of one-tap windows."""
    x, y = (f"memref<1x1x1x{size}x{element}>" for element in (source, result))
    return poolir.compile(f"""func.func @f(%in: {x}, %out: {y}) {{
      pool.fused pool2d max channels_last kernel = [1, 1] strides = [1, 1]
        ins(%in : {x}) outs(%out : {y})
        prologue {{ ^bb0(%x: {source}): {body}  pool.yield %r : {result} }}
      return
    }}""")["f"]


@pytest.mark.parametrize(
    "name, exact", [("exp", np.exp), ("tanh", np.tanh), ("erf", np.vectorize(math.erf))]
)
def test_F4_polynomials_are_accurate_over_the_whole_range(name, exact):
    bits = np.arange(0, 1 << 32, 40_009, dtype=np.uint64).astype(np.uint32)
    x = np.concatenate([bits.view(np.float32), np.float32([np.inf, -np.inf, np.nan, 88.7, -87])])
    y = np.empty_like(x)
    function = fused_function(f"%r = math.{name} %x : f32", x.size)
    function(x.reshape(1, 1, 1, -1), y.reshape(1, 1, 1, -1))
    with np.errstate(all="ignore"):
        wanted = exact(x.astype(np.float64)).astype(np.float32)
    np.testing.assert_allclose(y, wanted, rtol=1e-6, atol=2.0**-125)


@pytest.mark.parametrize("bits", [1, 8, 24, 40, 64])
def test_a_per_channel_value_may_have_any_width(bits):
    x, y, number = "memref<1x8x32x32xf32>", "memref<1x8x16x16xf32>", f"i{bits}"
    function = poolir.compile(f"""func.func @f(%in: {x}, %scales: memref<8xf32>, %out: {y}) {{
      pool.fused pool2d max channels_first kernel = [2, 2] strides = [2, 2]
        ins(%in : {x}) outs(%out : {y})
        prologue(%scales : memref<8xf32> at affine_map<(n, c, h, w) -> (c)>) {{
        ^bb0(%x: f32, %s: f32):
          %root = math.sqrt %s : f32
          %q = arith.fptoui %root : f32 to {number}
          %e = arith.fptoui %x : f32 to {number}
          %sum = arith.addi %e, %q : {number}
          %r = arith.uitofp %sum : {number} to f32
          pool.yield %r : f32
        }}
      return
    }}""")["f"]
    roots = np.float32(np.arange(1, 9) % 2 ** min(bits, 8))
    result = np.full((1, 8, 16, 16), np.nan, np.float32)
    function(np.zeros((1, 8, 32, 32), np.float32), roots**2, result)
    np.testing.assert_array_equal(result, np.broadcast_to(roots[:, None, None], result.shape))


@pytest.mark.parametrize("channels", [9, 25])
def test_bf16_operands_repeat_along_a_row_on_cpus_with_bf16(channels, tmp_path):
    x, y = (f"memref<1x{sizes}x{channels}xbf16>" for sizes in ("2x70", "1x35"))
    shifts = f"memref<{channels}xbf16>"
    text = f"""func.func @f(%in: {x}, %shifts: {shifts}, %out: {y}) {{
      pool.fused pool2d max channels_last kernel = [2, 2] strides = [2, 2]
        ins(%in : {x}) outs(%out : {y})
        prologue(%shifts : {shifts} at affine_map<(n, h, w, c) -> (c)>) {{
        ^bb0(%x: bf16, %s: bf16):
          %r = arith.subf %x, %s : bf16
          pool.yield %r : bf16
        }}
      return
    }}"""
    flags = "--target=x86-64", "--options=strategy=scan", "--emit=obj", "-o", tmp_path / "f.o"
    for cpu in ("znver4", "sapphirerapids", "sierraforest"):
        run(BIN / "pool-compile", f"--cpu={cpu}", *flags, stdin=text)
    data = np.random.default_rng(0).normal(size=(1, 2, 70, channels)).astype(bfloat16)
    shift, result = np.arange(channels).astype(bfloat16), np.zeros((1, 1, 35, channels), bfloat16)
    poolir.compile(text, options="strategy=scan")["f"](data, shift, result)
    assert np.array_equal(result[0, 0], (data - shift).reshape(2, 35, 2, channels).max((0, 2)))


def test_F2_padding_never_passes_through_the_prologue():
    x, y = "tensor<1x1x2x2xf32>", "tensor<1x1x2x2xf32>"
    text = f"""func.func @f(%x: {x}, %shift: f32) -> {y} {{
      %init = tensor.empty() : {y}
      %shifts = linalg.fill ins(%shift : f32) outs(%init : {y}) -> {y}
      %shifted = arith.addf %x, %shifts : {x}
      %y = pool.pool2d avg channels_first kernel = [3, 3] strides = [1, 1] auto_pad = same_upper
        divisor = 1 ins(%shifted : {x}) outs(%init : {y}) -> {y}
      return %y : {y}
    }}"""
    assert "arith.addf %arg" in run(BIN / "pool-opt", "--pool-fuse", stdin=text)
    sums = poolir.compile(text)["f"](np.float32([[[[1, 2], [3, 4]]]]), 100.0)
    assert sums.ravel().tolist() == [410] * 4


@pytest.mark.parametrize("layout", ["channels_first", "channels_last"])
def test_peaks_are_found_as_booleans_with_no_temporary(layout):
    x = np.random.default_rng(0).integers(0, 9, (1, 19, 19, 19)).astype(np.float32)
    image, mask = "tensor<1x19x19x19xf32>", "tensor<1x19x19x19xi1>"
    text = f"""func.func @f(%x: {image}, %allowed: {mask}) -> {mask} {{
      %init = tensor.empty() : {image}
      %y = pool.pool2d max {layout} kernel = [3, 3] strides = [1, 1] auto_pad = same_upper
        ins(%x : {image}) outs(%init : {image}) -> {image}
      %equal = arith.cmpf oeq, %x, %y : {image}
      %peaks = arith.andi %equal, %allowed : {mask}
      return %peaks : {mask}
    }}"""
    stages = "--pool-fuse", "--pool-bufferize", "--convert-pool-to-affine"
    assert len(re.findall(r"memref\.alloc\(", run(BIN / "pool-opt", *stages, stdin=text))) == 1
    allowed = np.random.default_rng(1).random(x.shape) < 0.7
    wanted = (x == poolir.pool2d(x, "max", 3, 1, 1, layout=layout)) & allowed
    assert np.array_equal(poolir.compile(text)["f"](x, allowed), wanted)


@pytest.mark.parametrize("batch", ["2", "?"])
def test_concatenated_results_are_written_in_place(batch):
    x, part, whole = (f"tensor<{batch}x{sizes}xf32>" for sizes in ("8x8x5", "4x4x5", "4x4x10"))
    text = f"""func.func @f(%x: {x}) -> {whole} {{
      %zero = arith.constant 0 : index
      %batch = tensor.dim %x, %zero : {x}
      %init = tensor.empty({"%batch" if batch == "?" else ""}) : {part}
      %a = pool.pool2d max channels_last kernel = [2, 2] strides = [2, 2]
        ins(%x : {x}) outs(%init : {part}) -> {part}
      %b = pool.pool2d min channels_last kernel = [2, 2] strides = [2, 2]
        ins(%x : {x}) outs(%init : {part}) -> {part}
      %c = arith.negf %b : {part}
      %both = tensor.concat dim(3) %a, %c : ({part}, {part}) -> {whole}
      return %both : {whole}
    }}"""
    lowered = run(BIN / "pool-opt", "--pool-fuse", "--pool-bufferize", stdin=text)
    assert lowered.count("memref.alloc(") == 1 and "memref.copy" not in lowered
    data = np.random.default_rng(0).normal(size=(2, 8, 8, 5)).astype(np.float32)
    windows = data.reshape(2, 4, 2, 4, 2, 5)
    wanted = np.concatenate([windows.max((2, 4)), -windows.min((2, 4))], 3)
    assert np.array_equal(poolir.compile(text)["f"](data), wanted)
