"""With poolir.torch.enable(), all of PyTorch's pooling reaches poolir, and nothing else changes."""

import re
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import poolir.torch
import pytest
import torch
import torchvision
from commands import run
from poolir.torch import _planner
from torch import nn
from torch.autograd import forward_ad
from torch.nn import functional
from torch.utils._python_dispatch import TorchDispatchMode
from torch_runs import forget_plans, take_runs

SCATTER = "PyTorch scatters faster"
X = torch.randn(2, 8, 24, 24, generator=torch.Generator().manual_seed(0))


def agree(function, *arguments, **tolerances):
    """Compare results and strides with stock's, and return `take_runs` for the enabled call."""
    expected = function(*arguments)
    take_runs()
    with poolir.torch.enable():
        found = function(*arguments)
    torch.testing.assert_close(found, expected, check_stride=True, equal_nan=True, **tolerances)
    return take_runs()


def halve(x):
    return functional.max_pool2d(x, 2)


def gradient(function, x):
    return torch.autograd.grad(function(x := x.detach().requires_grad_()).sum(), x)


def test_switching():
    def is_ours():
        halve(X)
        return take_runs() == (["max_pool2d"], set())

    take_runs()
    with poolir.torch.enable():
        with poolir.torch.disable():
            assert not is_ours()
        with poolir.torch.enable():
            assert is_ours()
        assert is_ours()
    assert not is_ours()
    poolir.torch.enable()
    assert is_ours()
    y = halve(x := X.clone().requires_grad_())
    poolir.torch.disable()
    assert not is_ours()
    torch.testing.assert_close(torch.autograd.grad(y.sum(), x), gradient(halve, X))


class Own(nn.MaxPool2d):
    pass


@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning")
@pytest.mark.parametrize(
    "make",
    [
        lambda: Own(2),
        lambda: torch.jit.script(nn.MaxPool2d(2)),
        lambda: torch.jit.trace(nn.MaxPool2d(2), X),
        lambda: torch.export.export(nn.MaxPool2d(2), (X,)).module(),
        lambda: torch.compile(halve, backend="eager"),
    ],
    ids=["subclass", "script", "trace", "export", "compile"],
)
def test_ways_in(make):
    with poolir.torch.enable():
        function = make()
    assert agree(function, X) == (["max_pool2d"], set())
    with_indices = ["max_pool2d_with_indices", "max_pool2d_with_indices_backward"]
    assert sorted(agree(gradient, function, X)[0]) == with_indices


@pytest.mark.parametrize("mode", [torch.no_grad, torch.inference_mode])
def test_inference_computes_no_indices(mode):
    x = X.clone().requires_grad_()
    assert agree(mode()(halve), x) == (["max_pool2d"], set())


def random_view(rng, shape, dtype):
    """Ties, NaN and infinities, with the axes in some order, and perhaps gaps or repeats."""
    order = list(range(len(shape)))
    order = rng.choice((order, [0, *order[2:], 1], rng.sample(order, len(order))))
    step = rng.choice((1, 1, 2))
    generator = torch.Generator().manual_seed(rng.getrandbits(32))
    # In channels_last_3d, PyTorch's index for a window of -inf lies outside the window.
    specials = [torch.nan, torch.inf] + [-torch.inf] * (len(shape) < 5)
    values = torch.tensor([*range(-3, 4)] * 4 + specials, dtype=dtype)
    picks = torch.randint(len(values), [shape[axis] * step for axis in order], generator=generator)
    x = values[picks][(slice(None, None, step),) * len(shape)].movedim([*range(len(shape))], order)
    return x[:1].expand(shape) if rng.random() < 0.1 else x


def random_call(rng, rank):
    def sizes(low, high):
        return [rng.randint(low, high) for _ in range(rank)]

    name = rng.choice(("max_pool", "avg_pool", "adaptive_max_pool", "adaptive_avg_pool"))
    keywords = {"return_indices": rng.random() < 0.5} if "max" in name else {}
    if name.startswith("adaptive"):
        keywords["output_size"] = sizes(1, 4)
    else:
        kernel = sizes(1, 3)
        keywords |= {"kernel_size": kernel, "stride": sizes(1, 3), "ceil_mode": rng.random() < 0.5}
        keywords["padding"] = [rng.randint(0, taps // 2) for taps in kernel]
    if name == "max_pool":
        keywords["dilation"] = sizes(1, 3)
    if name == "avg_pool":
        keywords["count_include_pad"] = rng.random() < 0.5
        keywords |= {"divisor_override": rng.choice((None, -3))} if rank > 1 else {}
    return getattr(functional, f"{name}{rank}d"), keywords


@pytest.mark.repeat(40, 1500)
def test_values_indices_strides_and_errors_are_pytorchs(rng, any_size):
    rank = rng.randint(1, 3)
    function, keywords = random_call(rng, rank)
    leading = rng.choice(([3], [1], [1, 1], [2, 1], [1, 5], [2, 3]))
    shape = [*leading, *(rng.choice((1, 3, 4, 7)) for _ in range(rank))]
    x = random_view(rng, shape, rng.choice((torch.float32, torch.float64)))
    x.requires_grad_(rng.random() < 0.6)

    def results():
        y, *indices = y if isinstance(y := function(x, **keywords), tuple) else [y]
        dy = torch.arange(y.numel(), dtype=y.dtype).remainder(5).view(y.shape)
        return y, indices, torch.autograd.grad(y, x, dy) if x.requires_grad else ()

    try:
        results()
    except RuntimeError as error:
        with poolir.torch.enable(), pytest.raises(type(error)) as raised:
            results()
        assert str(raised.value) == str(error)
    else:
        ours, reasons = agree(results)
        assert ours or reasons
        assert reasons <= {"a window holds only padding", "unusual strides", SCATTER}


@pytest.mark.parametrize("rank", [1, 2, 3])
def test_unpooling(rank):
    x = X.view(2, 8, *{1: [576], 2: [24, 24], 3: [4, 12, 12]}[rank])
    y, indices = getattr(functional, f"max_pool{rank}d")(x, 2, return_indices=True)
    unpool = getattr(functional, f"max_unpool{rank}d")
    assert agree(unpool, y, indices, 2) == ([], {"PyTorch unpools as fast"})
    with poolir.torch.enable(), pytest.raises(RuntimeError, match="invalid max index"):
        unpool(y, indices + 576, 2)


@pytest.mark.parametrize(
    ("function", "reason"),
    [
        (lambda: halve(X[:1, :1]), "small"),
        (lambda: halve(X[:0]), "empty"),
        (lambda: halve(X.long()), "no kernel for the dtype"),
        (lambda: functional.adaptive_avg_pool2d(X[..., ::2], 1), "unusual strides"),
        (lambda: functional.max_pool2d(X, 2, 1, 1, 25), "a window holds only padding"),
        (
            lambda: functional.fractional_max_pool2d(X, 2, 9, _random_samples=torch.zeros(2, 8, 2)),
            "poolir has no fractional pooling",
        ),
    ],
)
def test_the_report_says_why(function, reason):
    assert agree(function) == ([], {reason})


def test_the_gradient_of_a_wide_maximum_is_pytorchs():
    assert agree(gradient, nn.MaxPool2d(5, 1, 2), X) == (["max_pool2d_with_indices"], {SCATTER})


def test_the_report_counts_calls(enabled):
    for _ in range(3):
        halve(X)
    entry = ("max_pool2d", "float32 2x8x24x24, kernel 2x2", "poolir", "", 3)
    assert poolir.torch.report() == poolir.torch.report() == (entry,)
    assert re.search(r"kernel 2x2  3      \d+\.\d{3}  poolir", str(poolir.torch.report()))


def test_the_report_has_the_time_of_every_call(enabled):
    start = time.perf_counter()
    halve(X), halve(X[:1, :1])
    seconds = [entry.seconds for entry in poolir.torch.report()]
    assert len(seconds) == 2 and min(seconds) > 0
    assert sum(seconds) < time.perf_counter() - start


def test_the_report_is_bounded_and_counts_every_call(enabled):
    for size in range(2, 5002):
        halve(torch.ones(1, 1, 2, 2).expand(size // 100 + 1, size % 100 + 1, 2, 2)[..., :2])
    report = poolir.torch.report()
    assert len(report) <= 4100 and report[-1].problem == "other problems"
    assert sum(entry.calls for entry in report) == 5000


def test_new_sizes_do_not_return_to_python(enabled, monkeypatch):
    forget_plans()
    for size in range(100, 105):
        functional.max_pool1d(torch.ones(1, 64, size), 2)
    monkeypatch.setattr(_planner.Plan, "__init__", None)
    for size in range(105, 125):
        x = torch.arange(64.0 * size).view(1, 64, size)
        assert functional.max_pool1d(x, 2).equal(x[..., 1::2])
    assert take_runs() == (["max_pool1d"] * 25, set())


@pytest.mark.parametrize("dtype", [torch.uint8, torch.int8, torch.int16, torch.int32])
@pytest.mark.parametrize("rank", [2, 3])
@pytest.mark.parametrize("with_indices", [False, True])
def test_integer_maxima(dtype, rank, with_indices):
    x = (X * 3).to(torch.int32).to(dtype).view(2, 8, *{2: [24, 24], 3: [4, 12, 12]}[rank])
    x[0, 0] = torch.iinfo(dtype).min
    pool = getattr(functional, f"max_pool{rank}d")
    ours, reasons = agree(lambda: pool(x, 3, 2, 1, return_indices=with_indices))
    assert len(ours) == 1 and not reasons


@pytest.mark.parametrize("shape", [(2, 64, 40), (64, 9, 9), (2, 64, 7, 7), (2, 32, 3, 6, 6)])
@pytest.mark.parametrize("channels_last", [False, True])
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_global_averages(shape, channels_last, dtype):
    x = torch.rand(shape, dtype=dtype)
    if channels_last and len(shape) > 3:
        x = x.movedim(1, -1).contiguous().movedim(-1, 1)
    rank = 2 if shape[0] == 64 else len(shape) - 2
    assert agree(getattr(functional, f"adaptive_avg_pool{rank}d"), x, 1) == (["mean.dim"], set())


@pytest.mark.parametrize("axes", [None, (), 1, (2, 3), (-1, -2)])
@pytest.mark.parametrize("dtype", [None, torch.float64])
@pytest.mark.parametrize("keepdim", [False, True])
def test_other_means_stay_pytorchs(axes, dtype, keepdim, enabled):
    # The form with `out` has no kernel of ours.
    expected = torch.mean(X, axes, keepdim, dtype=dtype, out=torch.empty(0, dtype=dtype))
    is_pooling = (axes, dtype, keepdim) == ((-1, -2), None, True)
    found = X.mean(axes, keepdim, dtype=dtype)
    torch.testing.assert_close(found, expected, rtol=0, atol=1e-6 * is_pooling)
    assert take_runs() == (["mean.dim"] * is_pooling, set())


def tangent(x):
    with forward_ad.dual_level():
        return forward_ad.unpack_dual(halve(forward_ad.make_dual(x, x + 1))).tangent


def under_a_mode(x):
    seen = []

    class Watch(TorchDispatchMode):
        def __torch_dispatch__(self, op, types, arguments=(), keywords=None):
            seen.append(op(*arguments, **(keywords or {})))
            return seen[-1]

    with Watch():
        halve(x)
    return seen


@pytest.mark.parametrize(
    "function",
    [
        tangent,
        under_a_mode,
        torch.vmap(halve),
        torch.func.grad(lambda x: halve(x).sum()),
        torch.func.functionalize(halve),
        lambda x: halve(torch._neg_view(x)),
    ],
)
def test_transforms(function):
    assert agree(function, X)[0]


def test_other_kinds_of_tensor_are_left_alone(enabled):
    assert halve(X.to("meta")).shape == (2, 8, 12, 12)
    assert halve(X.to_mkldnn()).is_mkldnn
    assert not halve(torch._efficientzerotensor(X.shape)).any()


def test_tensors_stay_as_they_were(enabled):
    x = X.clone()._lazy_clone()
    y = halve(x)
    assert take_runs()[0]
    assert torch._C._is_cow_tensor(x)
    assert x.untyped_storage().resizable() and y.untyped_storage().resizable()


def test_symbolic_sizes_stay_symbolic(enabled):
    class Net(nn.Module):
        def forward(self, x):
            return functional.adaptive_avg_pool2d(halve(x), (x.shape[2] // 4, 1))

    dynamic = ({2: torch.export.Dim.DYNAMIC},)
    program = torch.export.export(Net(), (X,), dynamic_shapes=dynamic).run_decompositions()
    x = torch.rand(2, 8, 41, 24)
    torch.testing.assert_close(program.module()(x), Net()(x))


def test_many_threads(enabled):
    with ThreadPoolExecutor(4) as threads:
        results = list(threads.map(halve, [X + shift for shift in range(40)]))
    assert take_runs() == (["max_pool2d"] * 40, set())
    expected = X.view(2, 8, 12, 2, 12, 2).amax((3, 5))
    assert all(y.equal(expected + shift) for shift, y in enumerate(results))


@pytest.mark.parametrize(
    ("name", "size", "count"),
    [("inception_v3", 75, 14), ("googlenet", 32, 14), ("densenet121", 32, 5)],
)
def test_the_report_has_every_pooling_of_a_model(name, size, count):
    options = {} if name == "densenet121" else {"init_weights": False}
    model = torchvision.models.get_model(name, **options).eval()
    with torch.no_grad(), poolir.torch.enable():
        take_runs()
        model(torch.rand(1, 3, size, size))
    assert sum(entry.calls for entry in poolir.torch.report()) == count
    ours, reasons = take_runs()
    assert ours
    assert reasons <= {"small"}


def test_the_manuals_examples():
    manual = (Path(__file__).parents[2] / "docs" / "pytorch.md").read_text()
    take_runs()
    exec("".join(re.findall(r"```python\n(.*?)```", manual, re.DOTALL)), {})
    assert len(take_runs()[0]) == 4


SHARES_THE_WORK = """
import time, torch, poolir.torch
poolir.torch.enable()
x = torch.rand(8, 64, 112, 112)
torch.max_pool2d(x, 5, 1)
def is_shared():
    everyone, caller = time.process_time(), time.thread_time()
    for _ in range(10):
        torch.max_pool2d(x, 5, 1)
    return (time.thread_time() - caller) / (time.process_time() - everyone) < 0.95
# While the other core is busy, the caller does all of the work.
print(any(is_shared() for _ in range(50)))
"""


def test_bound_threads_of_a_preloaded_openmp_share_the_work(monkeypatch, capfd):
    settings = {"OMP_PROC_BIND": "true", "OMP_NUM_THREADS": "2", "OMP_WAIT_POLICY": "passive"}
    for name, value in (settings | {"LD_PRELOAD": "libomp.so.5"}).items():
        monkeypatch.setenv(name, value)
    assert run(sys.executable, "-c", SHARES_THE_WORK) == "True\n"
