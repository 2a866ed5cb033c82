"""After enable(), Inductor's code calls our kernels, unless its own are faster."""

import sys

import poolir.torch
import pytest
import torch
from commands import run
from torch import nn
from torch._inductor import config
from torch.nn import functional
from torch_runs import take_runs

X = torch.randn(4, 32, 34, 34, generator=torch.Generator().manual_seed(0))


@pytest.fixture(autouse=True)
def afresh():
    torch.compiler.reset()


def results(function, x, trains):
    x = x.clone().requires_grad_(trains)
    ys = function(x)
    return ys, torch.autograd.grad(sum((y * y).sum() for y in ys), x) if trains else ()


def ops_on_poolir(function, x=X, trains=False, **options):
    with poolir.torch.disable():
        expected = results(function, x, trains)
    take_runs()
    found = results(torch.compile(function, fullgraph=True, **options), x, trains)
    torch.testing.assert_close(found, expected, rtol=1e-4, atol=1e-3)
    return sorted(take_runs()[0])


def test_modules_and_functions_forward_and_backward(enabled):
    module = nn.AvgPool2d(3, 1, 1, count_include_pad=False)

    def function(x):
        return module(x) - x, torch.max_pool2d(x.relu(), 2), functional.max_pool1d(x.flatten(2), 3)

    maxima = ["max_pool2d_with_indices"] * 2 + ["max_pool2d_with_indices_backward"] * 2
    assert ops_on_poolir(function, trains=True) == ["avg_pool2d", "avg_pool2d_backward", *maxima]


def test_inductor_keeps_what_it_does_faster(enabled):
    convolution = nn.Conv2d(32, 32, 1).requires_grad_(False)

    def function(x):
        x = convolution(x).relu()
        small = functional.max_pool2d(x[:1, :2], 3, 1)
        return functional.max_pool2d(x, 2), functional.avg_pool2d(x, 3, 1), small

    assert ops_on_poolir(function) == ["avg_pool2d"]


def test_sizes_stay_symbolic(enabled):
    compiled = torch.compile(lambda x: functional.max_pool2d(x, 3, 2), dynamic=True)
    compiled(X[..., 1:].contiguous())
    with torch.compiler.set_stance("fail_on_recompile"):
        y = compiled(x := torch.randn(3, 5, 9, 11))
    assert y.equal(x.unfold(2, 3, 2).unfold(3, 3, 2).amax((4, 5)))


def test_a_size_that_data_decides(enabled):
    def function(x):
        return [functional.max_pool2d(x[x[:, 0, 0, 0] > -1], 2)]

    with torch._dynamo.config.patch(capture_dynamic_output_shape_ops=True):
        assert ops_on_poolir(function) == []


def test_the_users_pass_still_runs_and_disable_is_respected():
    seen = []
    with config.patch(pre_grad_custom_pass=seen.append), poolir.torch.enable():
        assert ops_on_poolir(lambda x: [functional.max_pool2d(x, 2)]) == ["max_pool2d"]
        with poolir.torch.disable():
            assert ops_on_poolir(lambda x: [functional.max_pool2d(x, 3, 2)]) == []
    assert len(seen) == 2


LATER = """
import sys, torch, poolir.torch
poolir.torch.enable()
print("torch._inductor" in sys.modules)
torch.compile(lambda x: torch.max_pool2d(x, 2))(torch.rand(4, 32, 32, 32))
print(*(entry.ran_in for entry in poolir.torch.report()))
"""


def test_enable_does_not_import_inductor():
    assert run(sys.executable, "-c", LATER).split() == ["False", "poolir"]
