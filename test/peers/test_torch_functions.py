"""poolir.torch's functions give what PyTorch's give, and differentiate as they do."""

import inspect

import poolir.torch
import pytest
import torch
from torch.nn import functional
from torch_runs import take_runs

FORMATS = {4: torch.channels_last, 5: torch.channels_last_3d}
LAYERS = [
    ("max_pool", {"kernel_size": 3, "stride": 2, "padding": 1, "ceil_mode": True}),
    ("max_pool", {"kernel_size": 2, "dilation": 2, "return_indices": True}),
    ("avg_pool", {"kernel_size": 3, "stride": 2, "padding": 1, "ceil_mode": True}),
    ("adaptive_max_pool", {"output_size": 3}),
    ("adaptive_avg_pool", {"output_size": 3}),
    ("lp_pool", {"norm_type": 2, "kernel_size": 2, "ceil_mode": True}),
]


def random_keywords(rng, name, rank):
    def sizes(low, high):
        return tuple(rng.randint(low, high) for _ in range(rank))

    keywords = {"return_indices": rng.random() < 0.5} if "max" in name else {}
    if name.startswith("adaptive"):
        size = tuple(None if rank > 1 and n == 7 else n for n in sizes(1, 7))
        return keywords | {"output_size": rng.choice((size, 1, 2))}
    kernel = sizes(1, 3)
    keywords |= {"kernel_size": kernel, "ceil_mode": rng.random() < 0.5}
    keywords["stride"] = rng.choice((None, 1, sizes(1, 3)))
    if name == "lp_pool":
        return keywords | {"norm_type": rng.choice((1, 2, 4.0)), "kernel_size": kernel[0]}
    keywords["padding"] = tuple(rng.randint(0, k // 2) for k in kernel)
    if name == "max_pool":
        return keywords | {"dilation": sizes(1, 2)}
    override = {"divisor_override": rng.choice((None, 3))} if rank > 1 else {}
    return keywords | override | {"count_include_pad": rng.random() < 0.5}


def results_and_gradient(function, x, keywords):
    x = x.detach().requires_grad_()
    results = function(x, **keywords)
    y = results[0] if isinstance(results, tuple) else results
    dy = torch.arange(y.numel()).remainder(5).view(y.shape).to(y.dtype)
    return results, torch.autograd.grad(y, x, dy)[0]


def compare(name, x, keywords, **tolerances):
    ours = results_and_gradient(getattr(poolir.torch, name), x, keywords)
    theirs = results_and_gradient(getattr(functional, name), x, keywords)
    torch.testing.assert_close(ours, theirs, equal_nan=True, **tolerances)


@pytest.mark.repeat(30, 600)
def test_random_layers(rng, any_size):
    name, rank = rng.choice(LAYERS)[0], rng.randint(1, 3)
    shape = [*rng.choice(([3], [1, 1], [2, 9])), *(rng.randint(5, 9) for _ in range(rank))]
    generator = torch.Generator().manual_seed(rng.getrandbits(32))
    x = torch.randint(1, 6, shape, generator=generator, dtype=torch.float32)
    if rank > 1 and x.dim() == rank + 2 and rng.random() < 0.5:
        x = x.contiguous(memory_format=FORMATS[x.dim()])
    compare(f"{name}{rank}d", x, random_keywords(rng, name, rank))
    ours, reasons = take_runs()
    assert (len(ours), reasons) in ((2, set()), (1, set()))


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
@pytest.mark.parametrize("name", ["max_pool2d", "avg_pool2d"])
def test_half_precision(name, dtype, any_size):
    compare(name, torch.arange(288).remainder(7).view(2, 4, 6, 6).to(dtype), {"kernel_size": 2})
    assert len(take_runs()[0]) == 2


def test_half_precision_volumes_which_pytorch_cannot_average():
    x = torch.arange(8).view(1, 1, 2, 2, 2).bfloat16()
    y, dx = results_and_gradient(poolir.torch.avg_pool3d, x, {"kernel_size": 2})
    assert (y.item(), dx.shape) == (3.5, x.shape)


def test_pytorchs_own_calls_stay_pytorchs():
    x = torch.rand(2, 8, 24, 24)
    take_runs()
    for module in (poolir.torch, functional):
        results_and_gradient(module.avg_pool2d, x, {"kernel_size": 2})
    assert take_runs() == (["avg_pool2d", "avg_pool2d_backward"], set())


@pytest.mark.parametrize(("name", "keywords"), LAYERS)
def test_patched_into_torch_nn_functional(name, keywords, monkeypatch):
    x = torch.rand(2, 3, 6, 6)
    expected = results_and_gradient(getattr(functional, f"{name}2d"), x, keywords)
    for each in poolir.torch.__all__:
        if hasattr(functional, each):
            monkeypatch.setattr(functional, each, getattr(poolir.torch, each))
    found = results_and_gradient(getattr(functional, f"{name}2d"), x, keywords)
    torch.testing.assert_close(found, expected)
    assert functional.max_pool2d(x.long(), 2).dtype == torch.int64


@pytest.mark.parametrize(("name", "keywords"), LAYERS)
@pytest.mark.parametrize("rank", [1, 2, 3])
def test_gradcheck(name, keywords, rank):
    torch.manual_seed(0)
    x = torch.rand(1, 2, *[4] * rank, dtype=torch.float64, requires_grad=True)

    def function(x):
        return getattr(poolir.torch, f"{name}{rank}d")(x, **keywords)

    assert torch.autograd.gradcheck(function, x, check_batched_grad=True, check_forward_ad=True)
    assert torch.autograd.gradgradcheck(function, x, fast_mode=True)


@pytest.mark.parametrize(("name", "rank"), [("max_pool", 2), ("avg_pool", 2), ("max_pool", 3)])
def test_the_memory_format_is_kept(name, rank, any_size):
    x = torch.ones(2, 3, *[4] * rank).contiguous(memory_format=FORMATS[rank + 2])
    function = getattr(poolir.torch, f"{name}{rank}d")
    for tensor in results_and_gradient(function, x, {"kernel_size": 2}):
        assert tensor.is_contiguous(memory_format=FORMATS[rank + 2])


@pytest.mark.parametrize("name", ["max_pool", "avg_pool", "adaptive_avg_pool"])
@pytest.mark.parametrize(
    ("rank", "x"),
    [
        (1, torch.ones(8, 3).t()),
        (1, torch.ones(2, 8, 3).transpose(1, 2)),
        (2, torch.ones(6, 6, 3).permute(2, 0, 1)),
        (2, torch.ones(2, 6, 6, 3).permute(0, 3, 2, 1)),
        (2, torch.ones(2, 6, 6, 6).permute(0, 3, 1, 2)[:, ::2]),
        (2, torch.ones(2, 8, 8, 3).permute(0, 3, 1, 2)[:, :, 1:7, 1:7]),
    ],
)
def test_results_of_views_have_pytorchs_strides(name, rank, x, any_size):
    ours, theirs = (getattr(each, f"{name}{rank}d")(x, 2) for each in (poolir.torch, functional))
    torch.testing.assert_close(ours, theirs, check_stride=True)


def test_views_and_expanded_gradients(any_size):
    x = torch.arange(800.0).view(2, 4, 10, 10).requires_grad_()
    for view in (x[:, 1:3], x[..., 1:, ::2], x.transpose(2, 3)):
        gradients = [
            torch.autograd.grad(module.avg_pool2d(view, 2).sum(), x)
            for module in (poolir.torch, functional)
        ]
        torch.testing.assert_close(*gradients)


@pytest.mark.parametrize(
    "x",
    [torch.ones(1, 2, 4, 4, device="meta"), torch.ones(1, 2, 4, 4).long(), torch.ones(0, 2, 4, 4)],
)
def test_other_tensors_go_to_pytorch(x, any_size):
    y = poolir.torch.max_pool2d(x, 2)
    assert (y.shape, y.dtype, y.device) == ((len(x), 2, 2, 2), x.dtype, x.device)
    assert not take_runs()[0]


def test_function_transforms(any_size):
    x = torch.arange(96.0).view(3, 1, 2, 4, 4)
    gradients = [
        torch.vmap(torch.func.grad(lambda x, module=module: module.max_pool2d(x, 2).sum()))(x)
        for module in (poolir.torch, functional)
    ]
    torch.testing.assert_close(*gradients)


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("max_pool2d", (5,)),
        ("max_pool2d", (2, 2, 2)),
        ("max_pool2d", (2.0,)),
        ("max_pool2d", ((2, 2, 2),)),
        ("max_pool1d", (2,)),
        ("avg_pool2d", (2, 0)),
        ("avg_pool2d", (2, 2, 0, False, True, 0)),
        ("avg_pool3d", (3, 1, 1)),
        ("adaptive_avg_pool2d", (-1,)),
    ],
)
def test_errors_are_pytorchs(name, arguments):
    messages = []
    for module in (poolir.torch, functional):
        with pytest.raises((RuntimeError, TypeError, ValueError)) as raised:
            getattr(module, name)(torch.ones(1, 2, 4, 4), *arguments)
        messages.append(str(raised.value))
    assert messages[0] == messages[1]


def test_signatures_are_pytorchs():
    for ours, theirs in [
        (poolir.torch.max_pool2d, functional.max_pool2d_with_indices),
        (poolir.torch.adaptive_max_pool3d, functional.adaptive_max_pool3d_with_indices),
        (poolir.torch.adaptive_avg_pool2d, functional.adaptive_avg_pool2d),
        (poolir.torch.lp_pool1d, functional.lp_pool1d),
    ]:
        found, expected = (
            [(each.name, each.default) for each in inspect.signature(f).parameters.values()]
            for f in (ours, theirs)
        )
        assert found == expected
