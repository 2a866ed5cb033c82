"""What IREE compiles alone compiles with poolir, which leaves to IREE what it cannot take."""

import re
import subprocess
import sys
from pathlib import Path

# PyTorch goes first, as it may need a newer C++ library than IREE would load.
import torch

# isort: split
import iree.compiler
import iree.runtime
import jax
import jax.numpy as jnp
import numpy as np
import poolir.iree
import pytest
from commands import BIN, run
from iree.compiler.tools.binaries import find_tool
from jax import lax
from torch_mlir import fx

HOST = "--iree-llvmcpu-target-cpu=host"
ARM = ["--iree-llvmcpu-target-triple=aarch64-linux-android", "--iree-llvmcpu-target-cpu=generic"]
SHAPE = (2, 8, 8, 4)


def whole_numbers(dtype=np.float32):
    return np.random.default_rng(0).integers(0, 200, SHAPE).astype(dtype)


def halve(x):
    least = -np.inf if jnp.issubdtype(x.dtype, jnp.floating) else np.iinfo(x.dtype).min
    window = (1, 2, 2, 1)
    return lax.reduce_window(x, np.array(least, x.dtype), lax.max, window, window, "VALID")


def halved(x):
    return x.reshape(2, 4, 2, 4, 2, 4).max((2, 4))


def lower(function, dtype=np.float32):
    with jax.enable_x64():
        return jax.jit(function).lower(np.zeros(SHAPE, dtype)).as_text()


def compile_(source, *flags, backends=("llvm-cpu",)):
    """The module, and for each entry of the report its reason, or `kernel`."""
    poolir.iree.report(clear=True)
    code = poolir.iree.compile_str(source, target_backends=backends, extra_args=flags)
    return code, [entry.reason or "kernel" for entry in poolir.iree.report()]


def call(code, *arguments):
    module = iree.runtime.load_vm_flatbuffer(code, driver="local-sync")
    return module.main(*arguments).to_host().copy()


RETYPINGS = [
    (np.float64, "f64", [], np.float32),
    (np.float32, "f32", ["--iree-input-demote-f32-to-f16=1"], np.float16),
    (np.float16, "f16", ["--iree-input-promote-f16-to-f32=true"], np.float32),
    (jnp.bfloat16, "bf16", ["-iree-input-promote-bf16-to-f32"], np.float32),
]


@pytest.mark.parametrize(("dtype", "name", "flags", "replacement"), RETYPINGS)
def test_a_type_that_iree_replaces_stays(dtype, name, flags, replacement):
    code, reasons = compile_(lower(halve, dtype), HOST, *flags)
    assert reasons == [f"the host replaces {name} by another type"]
    x = whole_numbers(replacement)
    np.testing.assert_array_equal(call(code, x), halved(x))


def test_flags_may_come_from_a_file(tmp_path):
    (tmp_path / "flags").write_text(
        "--iree-llvmcpu-target-cpu host -iree-input-demote-f64-to-f32=0"
    )
    code, reasons = compile_(lower(halve, np.float64), f"@{tmp_path}/flags")
    assert reasons == ["kernel"]
    x = whole_numbers(np.float64) + 2**-40
    np.testing.assert_array_equal(call(code, x), halved(x))


def link(folder, text, *flags):
    generic = run(find_tool("iree-opt"), "--inline", "--mlir-print-op-generic", stdin=text)
    files = [f"--host-module={folder}/host.mlir", "-o", folder / "kernels.o"]
    run(BIN / "pool-compile", "--kernels=freestanding", *files, *flags, stdin=generic)
    return run(sys.executable, "-m", "poolir.iree", folder / "host.mlir", folder / "kernels.o")


@pytest.mark.parametrize(("dtype", "name", "flags", "replacement"), RETYPINGS)
def test_the_commands_run_no_kernel_on_another_type(tmp_path, dtype, name, flags, replacement):
    options = {"target_backends": ["llvm-cpu"], "extra_args": [HOST, *flags]}
    text = lower(halve, dtype)
    with pytest.raises(iree.compiler.CompilerToolError, match=f"needs {name} .*--host-retypes"):
        iree.compiler.compile_str(link(tmp_path, text), **options)
    code = iree.compiler.compile_str(link(tmp_path, text, f"--host-retypes={name}"), **options)
    x = whole_numbers(replacement)
    np.testing.assert_array_equal(call(code, x), halved(x))


def test_indices_that_iree_narrows():
    text = """func.func @main(%x: tensor<2x8x8x4xf32>) -> tensor<2x4x4x4xi64> {
      %values = tensor.empty() : tensor<2x4x4x4xf32>
      %indices = tensor.empty() : tensor<2x4x4x4xi64>
      %y:2 = pool.pool2d max channels_last kernel = [2, 2] strides = [2, 2]
        ins(%x : tensor<2x8x8x4xf32>)
        outs(%values, %indices : tensor<2x4x4x4xf32>, tensor<2x4x4x4xi64>)
        -> tensor<2x4x4x4xf32>, tensor<2x4x4x4xi64>
      return %y#1 : tensor<2x4x4x4xi64>
    }"""
    code, reasons = compile_(text, HOST, "--iree-input-demote-i64-to-i32")
    assert reasons == ["the host replaces i64 by another type"]
    x = np.arange(512, dtype=np.float32).reshape(SHAPE)
    np.testing.assert_array_equal(call(code, x), halved(x) // 4 % 64)


def test_the_commands_refuse_the_object_of_another_module(tmp_path):
    link(tmp_path, lower(halve, np.float16))
    (tmp_path / "kernels.o").rename(tmp_path / "stale.o")
    link(tmp_path, lower(halve))
    command = [sys.executable, "-m", "poolir.iree", tmp_path / "host.mlir", tmp_path / "stale.o"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 1
    assert "without the same pool_kernel_0" in done.stderr


def test_an_unsigned_pooling_stays_beside_a_kernel():
    def network(x):
        return halve(x + 1).astype(np.float32) + halve(x.astype(np.float32) ** 2)

    code, reasons = compile_(lower(network, np.uint8), HOST)
    assert reasons == ["kernel", "its integers are unsigned or signed, and not signless"]
    x = whole_numbers(np.uint8)
    np.testing.assert_array_equal(call(code, x), network(x))


def test_a_pooling_of_constants_stays():
    def network(x):
        return halve(x) * halve(jnp.arange(x.size, dtype=x.dtype).reshape(SHAPE) * 3)

    for flags in (ARM, [HOST]):
        code, reasons = compile_(lower(network), *flags)
        assert reasons == ["kernel", "its input is constant"]
    x = whole_numbers()
    np.testing.assert_array_equal(call(code, x), network(x))


def test_iree_runs_no_kernel_while_it_compiles():
    """The gradient of a maximum is a kernel even if its inputs are constant."""

    def network(x):
        return x + jax.grad(lambda y: halve(y).sum())(
            jnp.arange(512.0, dtype=x.dtype).reshape(SHAPE)
        )

    for flags in (ARM, [HOST]):
        code, reasons = compile_(lower(network), *flags)
        assert reasons == ["kernel"]
    x = whole_numbers()
    np.testing.assert_array_equal(call(code, x), network(x))


@pytest.mark.parametrize(
    ("backends", "flags", "reason"),
    [
        (["vmvx"], [], "IREE has vmvx"),
        (["llvm-cpu", "vmvx"], [HOST], "IREE has llvm-cpu, vmvx"),
        (
            ["llvm-cpu"],
            [
                "--iree-llvmcpu-target-triple=riscv64",
                "--iree-llvmcpu-target-cpu-features=+m,+f,+d",
                "--iree-llvmcpu-target-abi=lp64d",
            ],
            "riscv_64",
        ),
    ],
)
def test_other_targets_get_irees_own_module(backends, flags, reason):
    text = lower(halve)
    code, (found,) = compile_(text, *flags, backends=backends)
    assert reason in found
    assert code == iree.compiler.compile_str(text, target_backends=backends, extra_args=flags)


def test_a_device_in_place_of_a_back_end():
    flags = ["--iree-hal-target-device=local", "--iree-hal-local-target-device-backends=llvm-cpu"]
    code, reasons = compile_(lower(halve), *flags, HOST, backends=[])
    assert reasons == ["kernel"]
    np.testing.assert_array_equal(call(code, whole_numbers()), halved(whole_numbers()))


def test_bytecode(tmp_path):
    run(find_tool("iree-opt"), "--emit-bytecode", "-o", tmp_path / "in", stdin=lower(halve))
    code, reasons = compile_((tmp_path / "in").read_bytes(), HOST)
    assert reasons == ["kernel"]
    np.testing.assert_array_equal(call(code, whole_numbers()), halved(whole_numbers()))


def test_the_result_of_irees_input_conversion():
    converted = iree.compiler.compile_str(lower(halve), extra_args=["--compile-to=input"])
    code, reasons = compile_(converted, HOST)
    assert reasons == ["kernel"]
    np.testing.assert_array_equal(call(code, whole_numbers()), halved(whole_numbers()))


def test_a_module_without_pooling():
    x = whole_numbers()
    code, (reason,) = compile_(str(fx.export_and_import(torch.nn.ReLU(), torch.tensor(x))), HOST)
    assert "it has no pooling" in reason
    np.testing.assert_array_equal(call(code, x), x)


def test_an_error_is_irees_own():
    with pytest.raises(iree.compiler.CompilerToolError, match="custom op 'nonsense' is unknown"):
        compile_("nonsense", HOST)


@pytest.mark.parametrize(
    ("count", "shape"), [(26, "2x8x8x4"), (30, "2x8x8x4"), (4, "?x?x?x?"), (9, "?x?x?x?")]
)
def test_a_dispatch_has_no_more_operands_than_iree_allows(count, shape):
    array = f"tensor<{shape}xf32>"
    steps = "".join(
        f"%s{n + 1} = linalg.generic #add ins(%s{n}, %x{n} : {array}, {array})"
        f" outs(%s0 : {array}) {{"
        "^body(%a: f32, %b: f32, %c: f32): %sum = arith.addf %a, %b : f32 linalg.yield %sum : f32"
        f"}} -> {array}\n"
        for n in range(count)
    )
    each = "affine_map<(n, h, w, c) -> (n, h, w, c)>"
    text = f"""#add = {{indexing_maps = [{each}, {each}, {each}],
                       iterator_types = ["parallel", "parallel", "parallel", "parallel"]}}
    func.func @main(%s0: {array}{"".join(f", %x{n}: {array}" for n in range(count))})
        -> tensor<2x4x4x4xf32> {{
      {steps}
      %empty = tensor.empty() : tensor<2x4x4x4xf32>
      %y = pool.pool2d max channels_last kernel = [2, 2] strides = [2, 2]
        ins(%s{count} : {array}) outs(%empty : tensor<2x4x4x4xf32>) -> tensor<2x4x4x4xf32>
      return %y : tensor<2x4x4x4xf32>
    }}"""
    code, reasons = compile_(text, HOST)
    assert reasons == ["kernel"]
    x = whole_numbers()
    np.testing.assert_array_equal(call(code, *[x] * (count + 1)), halved(x) * (count + 1))


def test_a_pooling_in_a_loop():
    def network(x):
        def step(_, y):
            return lax.reduce_window(y, -np.inf, lax.max, (1, 2, 2, 1), (1, 1, 1, 1), "SAME") - 1

        return lax.fori_loop(0, 3, step, x)

    code, reasons = compile_(lower(network), HOST)
    assert reasons == ["kernel"]
    np.testing.assert_array_equal(call(code, whole_numbers()), network(whole_numbers()))


class Gated(torch.nn.Module):
    """Squeeze and excitation, whose mean passes through weights before it is spread."""

    def __init__(self):
        super().__init__()
        self.weights = torch.nn.Linear(8, 8)

    def forward(self, x):
        return x * self.weights(x.mean((2, 3))).sigmoid()[:, :, None, None]


@pytest.mark.parametrize("form", ["linalg-on-tensors", "stablehlo", "raw", "torch"])
def test_normalizations_stay_and_global_poolings_do_not(form):
    nn = torch.nn
    norms = [nn.GroupNorm(2, 8), nn.InstanceNorm2d(8), nn.LayerNorm([8, 4]), nn.RMSNorm([8, 4])]
    network = nn.Sequential(*norms, Gated()).eval().requires_grad_(False)
    x = torch.from_numpy(whole_numbers())
    text = str(fx.export_and_import(network, x, output_type=form))
    code, _ = compile_(text, HOST)
    assert [entry.calls for entry in poolir.iree.report() if entry.ran_in == "poolir"] == [1]
    np.testing.assert_allclose(call(code, x.numpy()), network(x), atol=1e-4)


def test_a_cpu_whose_features_are_newer_than_our_llvm(tmp_path):
    flags = [
        "--iree-llvmcpu-target-cpu=znver6",
        f"--iree-hal-dump-executable-binaries-to={tmp_path}",
    ]
    _, reasons = compile_(lower(halve), *flags)
    assert reasons == ["kernel"]
    assert re.search(r"%[yz]mm", run("llvm-objdump-22", "-d", *tmp_path.glob("*.so")))


def test_a_row_buffer_on_the_smallest_stack_of_a_worker(tmp_path):
    def box(x):
        return lax.reduce_window(x, 0.0, lax.add, (1, 1, 25, 25), (1, 1, 1, 1), "VALID")

    x = np.random.default_rng(0).integers(0, 9, (1, 8, 60, 250)).astype(np.float32)
    code, reasons = compile_(jax.jit(box).lower(x).as_text(), HOST)
    assert reasons == ["kernel"]
    (tmp_path / "box.vmfb").write_bytes(code)
    np.save(tmp_path / "x.npy", x)
    run(
        Path(sys.executable).with_name("iree-run-module"),
        "--device=local-task",
        "--task_worker_stack_size=32768",
        f"--module={tmp_path}/box.vmfb",
        f"--input=@{tmp_path}/x.npy",
        f"--output=@{tmp_path}/y.npy",
    )
    np.testing.assert_array_equal(np.load(tmp_path / "y.npy"), box(x))
