"""poolir.torch inside models: modules, custom ops, torch.compile and training."""

import copy
import ctypes
import pickle
import platform
import sys
from pathlib import Path

import poolir.torch
import pytest
import torch
from commands import run
from poolir.torch._ops import Pooling
from torch import nn
from torch_runs import take_runs

TRAIN_DIGITS = Path(__file__).parents[2] / "examples" / "train_digits.py"
UPWARD = {"x86_64": 0x800, "aarch64": 0x400000}[platform.machine()]
WINDOWS = ([3, 3], [2, 2], [1, 1], [1, 1], True)


def make_model(rank=2):
    def layer(name, *arguments):
        return getattr(nn, f"{name}{rank}d")(*arguments)

    torch.manual_seed(0)
    inner = nn.Sequential(layer("AvgPool", 2, 1), layer("LPPool", 2, 2, 1))
    tail = [layer("AdaptiveMaxPool", 3), layer("AdaptiveAvgPool", 1)]
    return nn.Sequential(layer("Conv", 2, 4, 1), layer("MaxPool", 3, 2, 1), inner, *tail)


def step(model, x):
    y = model(x)
    return y, torch.autograd.grad(y.sum(), list(model.parameters()))


@pytest.mark.parametrize("rank", [1, 2, 3])
def test_replace_pooling(rank, any_size):
    stock = make_model(rank)
    model = copy.deepcopy(stock)
    assert poolir.torch.replace_pooling(model) is model
    model = pickle.loads(pickle.dumps(model))
    assert sum(type(each).__module__.startswith("poolir") for each in model.modules()) == 5
    x = torch.rand(2, 2, *[11] * rank)
    torch.testing.assert_close(step(model, x), step(stock, x))
    assert len(take_runs()[0]) == 9


@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning")
@pytest.mark.parametrize("rank", [1, 2, 3])
def test_torchscript(rank):
    x, stock = torch.rand(2, 2, *[11] * rank), make_model(rank)
    model = poolir.torch.replace_pooling(copy.deepcopy(stock))
    torch.testing.assert_close(torch.jit.script(model)(x), stock(x))


class Halving(nn.Module):
    def forward(self, x):
        return poolir.torch.adaptive_avg_pool2d(x, (x.shape[2] // 2, None))


@pytest.mark.parametrize("strict", [False, True])
def test_exported_programs_have_pytorchs_ops_and_symbolic_sizes(strict):
    dynamic = ({2: torch.export.Dim.DYNAMIC, 3: torch.export.Dim.DYNAMIC},)
    example, x = torch.rand(2, 3, 8, 12), torch.rand(2, 3, 14, 10)
    program = torch.export.export(Halving(), (example,), dynamic_shapes=dynamic, strict=strict)
    assert not any("poolir" in str(node.target) for node in program.graph.nodes)
    torch.testing.assert_close(program.module()(x), nn.functional.avg_pool2d(x, (2, 1)))


def test_a_compiled_output_size_stays_symbolic():
    compiled = torch.compile(Halving(), backend="aot_eager", fullgraph=True, dynamic=True)
    compiled(torch.rand(2, 3, 8, 12))
    with torch.compiler.set_stance("fail_on_recompile"):
        y = compiled(x := torch.rand(2, 3, 14, 10))
    torch.testing.assert_close(y, nn.functional.avg_pool2d(x, (2, 1)))


def test_replace_pooling_keeps_hooks_and_subclasses():
    class Own(nn.MaxPool2d):
        pass

    model, calls = nn.Sequential(nn.MaxPool2d(2), Own(2)), []
    model[0].register_forward_hook(lambda *arguments: calls.append(arguments))
    poolir.torch.replace_pooling(model)(torch.ones(1, 1, 4, 4))
    assert ([type(each) for each in model], len(calls)) == ([poolir.torch.MaxPool2d, Own], 1)


@pytest.mark.parametrize("memory_format", [torch.contiguous_format, torch.channels_last])
@pytest.mark.parametrize(
    "pooling",
    [
        Pooling("max", *WINDOWS, index_encoding="plane"),
        Pooling("avg", *WINDOWS),
        Pooling("max", output_size=[2, 3], index_encoding="plane"),
    ],
)
def test_opcheck(pooling, memory_format):
    x = torch.rand(2, 3, 6, 7).contiguous(memory_format=memory_format).requires_grad_()
    torch.library.opcheck(torch.ops.poolir.pool.default, (x, *pooling))
    y, indices = torch.ops.poolir.pool(x, *pooling)
    saved = (x.detach(), indices if pooling.index_encoding else None)
    dy = torch.rand_like(y).requires_grad_()
    torch.library.opcheck(torch.ops.poolir.pool_grad.default, (dy, *saved, *pooling))


@pytest.mark.parametrize("dynamic", [False, True])
def test_torch_compile_traces_the_custom_op(dynamic):
    targets = []

    def backend(graph, inputs):
        targets.extend(str(node.target) for node in graph.graph.nodes)
        return torch._dynamo.lookup_backend("aot_eager")(graph, inputs)

    stock = make_model()
    model = poolir.torch.replace_pooling(copy.deepcopy(stock))
    compiled = torch.compile(model, backend=backend, fullgraph=True, dynamic=dynamic)
    x = torch.rand(3, 2, 11, 13)
    torch.testing.assert_close(step(compiled, x), step(stock, x))
    assert targets.count("poolir.pool") == 5


@pytest.mark.parametrize("rounding", [UPWARD, 0])
@pytest.mark.parametrize("threads", [1, 2, 3])
def test_v6_pytorchs_threads_change_nothing(threads, rounding):
    x, before = torch.rand(4, 16, 96, 96), torch.get_num_threads()
    torch.set_num_threads(threads)
    nearest = poolir.torch.avg_pool2d(x, 3, 2)
    libm = ctypes.CDLL("libm.so.6")
    libm.fesetround(rounding)
    try:
        y = poolir.torch.avg_pool2d(x, 3, 2)
        expected = poolir.pool2d(x, "avg", 3, 2, divisor="padded")
    finally:
        libm.fesetround(0)
        torch.set_num_threads(before)
    assert y.equal(torch.from_numpy(expected))
    assert y.equal(nearest) == (rounding == 0)


def test_numpy_functions_take_bfloat16_tensors():
    x = torch.arange(32, dtype=torch.bfloat16).view(1, 1, 4, 8)[..., 4:]
    assert poolir.pool2d(x, "max", 2).astype(float).tolist() == [[[[13, 15], [29, 31]]]]


@pytest.mark.parametrize("processes", [1, 2])
def test_training_matches_pytorch(processes):
    output = run(sys.executable, TRAIN_DIGITS, "--epochs", 3, "--processes", processes)
    *epochs, verdict = output.splitlines()
    losses = [float(line.split()[-1]) for line in epochs]
    assert verdict == "The losses match."
    assert losses[-1] < losses[0]


@pytest.mark.parametrize("modules", ["poolir, torch, onnxruntime", "torch, onnxruntime, poolir"])
def test_import_order(modules):
    use = "print(poolir.torch.avg_pool2d(torch.ones(8, 64, 64, 64).exp().log(), 2).mean().round())"
    assert run(sys.executable, "-c", f"import {modules}; {use}") == "tensor(1.)\n"
