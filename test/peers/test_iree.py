"""Programs from JAX and torch-mlir run in IREE with our kernels, and give their own results."""

import re
import subprocess
import sys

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
from networks import PyramidHead, SegNet, classifier, training_step
from torch_exports import KEEPS_POOLING, export
from torch_mlir import fx

HOST = "--iree-llvmcpu-target-cpu=host"
WINDOW = ((1, 3, 3, 1), (1, 2, 2, 1), "SAME")


def normal(*shape):
    return np.random.default_rng(0).standard_normal(shape, np.float32)


def compile_(text, *flags):
    return poolir.iree.compile_str(text, target_backends=["llvm-cpu"], extra_args=list(flags))


def load(code):
    """The module's function, on IREE's threads. It must hold a kernel of ours."""
    assert b"pool_kernel_0" in code
    function = iree.runtime.load_vm_flatbuffer(code, driver="local-task").main
    return lambda *arguments: function(*arguments).to_host().copy()


def stem(x):
    return lax.reduce_window(x, -np.inf, lax.max, *WINDOW)


def test_stablehlo_with_any_batch_size():
    def network(x):
        y = stem(jnp.tanh(x))
        return lax.reduce_window(y * y, 0.0, lax.add, *WINDOW) + 1

    shape = jax.ShapeDtypeStruct((*jax.export.symbolic_shape("n"), 30, 30, 24), np.float32)
    exported = jax.export.export(jax.jit(network))(shape)
    function = load(compile_(exported.mlir_module(), HOST))
    for batch in (1, 9):
        x = normal(batch, 30, 30, 24)
        np.testing.assert_allclose(function(x), network(x), rtol=1e-4)


def test_the_overlapping_max_gradient():
    gradient = jax.jit(jax.grad(lambda x: (stem(x) ** 2).sum()))
    x = normal(4, 40, 40, 32)
    found = load(compile_(gradient.lower(x).as_text(), HOST))(x)
    np.testing.assert_allclose(found, gradient(x), rtol=1e-5)


@pytest.mark.parametrize("form", ["linalg-on-tensors", "tosa", "raw", "torch"])
def test_torch_mlir(form):
    nn = torch.nn
    network = nn.Sequential(nn.ReLU(), nn.MaxPool2d(3, 2, 1), nn.AvgPool2d(2), nn.Softmax(1))
    x = torch.from_numpy(normal(2, 8, 24, 24))
    text = str(fx.export_and_import(network, x, output_type=form))
    found = load(compile_(text, "--iree-llvmcpu-target-cpu=generic"))(x.numpy())
    np.testing.assert_allclose(found, network(x), rtol=1e-4)


WHOLE = {
    "segnet": (lambda x: (SegNet().eval(), (x,)), (2, 3, 16, 24), 4),
    "pspnet": (lambda x: (PyramidHead(16).eval(), (x,)), (2, 16, 11, 13), 4),
    "training": (lambda x: training_step(classifier(), x), (2, 3, 20, 16), 6),
}


@pytest.mark.parametrize("name", WHOLE)
def test_a_network_of_the_torch_dialect(name):
    create, shape, poolings = WHOLE[name]
    torch.manual_seed(0)
    network, arguments = create(torch.randn(shape))
    poolir.iree.report(clear=True)
    code = compile_(str(export(network, *arguments, table=KEEPS_POOLING)), HOST)
    assert [each.ran_in for each in poolir.iree.report()] == ["poolir"] * poolings
    function = iree.runtime.load_vm_flatbuffer(code, driver="local-task").main
    found, expected = function(*(each.numpy() for each in arguments)), network(*arguments)
    if isinstance(expected, torch.Tensor):
        found, expected = [found], [expected]
    for ours, theirs in zip(found, expected, strict=True):
        np.testing.assert_allclose(ours.to_host(), theirs.detach(), atol=1e-5)


def test_the_torch_dialect_with_any_size():
    def network(x):
        functional = torch.nn.functional
        y, indices = functional.max_pool2d(x.relu(), 2, return_indices=True)
        y = functional.max_unpool2d(y, indices, 2, output_size=x.shape[2:]).cos()
        return functional.adaptive_avg_pool2d(y, (3, 5)).sum(3) + y.mean((2, 3))[:, :, None]

    text = str(export(network, torch.randn(2, 4, 9, 8), dynamic=(0, 2, 3)))
    poolir.iree.report(clear=True)
    function = load(compile_(text, HOST))
    assert [each.ran_in for each in poolir.iree.report()].count("poolir") == 4
    for shape in ((2, 4, 9, 8), (3, 4, 14, 11)):
        x = normal(*shape)
        np.testing.assert_allclose(function(x), network(torch.from_numpy(x)), atol=1e-5)


LP = """func.func @main(%x: tensor<1x2x1x1xTYPE>) -> tensor<1x2x1x1xTYPE> {
  %y = pool.pool2d lp channels_first p = POWER kernel = [1, 1] strides = [1, 1]
    ins(%x : tensor<1x2x1x1xTYPE>) outs(%x : tensor<1x2x1x1xTYPE>) -> tensor<1x2x1x1xTYPE>
  return %y : tensor<1x2x1x1xTYPE>
}"""


def test_the_steps_as_commands(tmp_path):
    host, code = tmp_path / "host.mlir", tmp_path / "kernels.o"
    text = LP.replace("TYPE", "f32")
    text = text.replace("POWER", "1.5") + text.replace("POWER", "2.0").replace("main", "norm")
    run(
        BIN / "pool-compile",
        "--kernels=freestanding",
        "--host-module",
        host,
        "-o",
        code,
        stdin=text,
    )
    linked = run(sys.executable, "-m", "poolir.iree", host, code)
    module = iree.runtime.load_vm_flatbuffer(
        iree.compiler.compile_str(linked, target_backends=["llvm-cpu"], extra_args=[HOST]),
        driver="local-sync",
    )
    x = normal(1, 2, 1, 1)
    for function in (module.main, module.norm):
        np.testing.assert_allclose(function(x).to_host(), np.abs(x), rtol=1e-5)


def test_an_aarch64_target_links_neon_code(tmp_path):
    text = jax.jit(stem).lower(normal(1, 16, 16, 8)).as_text()
    compile_(
        text,
        "--iree-llvmcpu-target-triple=aarch64-linux-gnu",
        "--iree-llvmcpu-target-cpu=cortex-a53",
        f"--iree-hal-dump-executable-binaries-to={tmp_path}",
    )
    (library,) = tmp_path.glob("*.so")
    assert re.search(r"fmax\s+v\d+\.4s", run("llvm-objdump-22", "-d", library))
    assert not run("llvm-nm-22", "--dynamic", "--undefined-only", library)


def test_the_plugin_refuses_another_version():
    plugin = f"--load-dialect-plugin={BIN.parent}/lib/PoolirPlugin.so"
    done = subprocess.run(
        [find_tool("iree-opt"), plugin], input="", capture_output=True, text=True, timeout=60
    )
    assert done.returncode == 1
    assert "plugin needs a tool that uses the MLIR 22" in done.stderr
