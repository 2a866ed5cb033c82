"""What torch-mlir exports in its torch dialect converts, and gives PyTorch's results."""

import re
import sys
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import poolir
import pytest
import torch
from commands import BIN, run
from seeding import seeded
from torch.nn import functional
from torch_exports import export, generic, with_gradient

aten = torch.ops.aten


def converted(text):
    flags = ("--allow-unregistered-dialect", "--convert-torch-to-pool")
    return run(BIN / "pool-opt", *flags, stdin=text)


def check(function, x, *others, wanted, form="raw", dynamic=()):
    """The pool ops are `wanted`, and the module agrees with PyTorch on x and the others."""
    module = export(function, x, form=form, dynamic=dynamic)
    text = converted(str(module))
    assert re.findall(r"= pool\.(?!output_size)(\w+(?: max| min| avg| lp)?)", text) == wanted
    assert not re.search(r'"torch\.aten\.\w*pool', text)
    compiled = poolir.compile(generic(module))["main"]
    for sample in (x, *others):
        found, expected = compiled(sample.numpy()), function(sample)
        if isinstance(expected, torch.Tensor):
            found, expected = [found], [expected]
        for ours, theirs in zip(found, expected, strict=True):
            np.testing.assert_allclose(ours, theirs.numpy(), rtol=2e-5, atol=2e-5, strict=True)


def draw_pooling(rng, rank):
    """A function of x, its pool op, and whether it has a gradient that is a pool op too."""
    kernel = [rng.randint(1, 4) for _ in range(rank)]
    strides = rng.choice(([], [rng.randint(1, 3) for _ in kernel]))
    pads, is_ceil = [rng.randint(0, taps // 2) for taps in kernel], rng.random() < 0.5
    sizes = [rng.randint(2, 13) for _ in kernel]
    dilation, has_indices = rng.choice((1, 1, 2)), rng.random() < 0.5
    average = [is_ceil, rng.random() < 0.5] + [rng.choice((None, 3, -2))] * (rank > 1)

    def named(name):
        return getattr(functional, f"{name}{rank}d")

    def maximum(x, indices=has_indices):
        return named("max_pool")(x, kernel, strides, pads, dilation, is_ceil, indices)

    op = f"pool{max(rank, 2)}d"
    return rng.choice(
        [
            (maximum, f"{op} max", not has_indices),
            (lambda x: named("avg_pool")(x, kernel, strides, pads, *average), f"{op} avg", True),
            (lambda x: named("adaptive_avg_pool")(x, sizes), f"adaptive_{op} avg", True),
            (
                lambda x: named("adaptive_max_pool")(x, sizes, has_indices),
                f"adaptive_{op} max",
                not has_indices,
            ),
        ]
    )


@pytest.mark.repeat(48, 600)
def test_a_random_pooling(pytestconfig, number):
    rng = seeded(pytestconfig, f"torch dialect {number}")
    torch.manual_seed(number)
    rank = rng.randint(1, 3)
    function, op, has_gradient = draw_pooling(rng, rank)
    shape = [rng.randint(2, 5) for _ in range(rng.randint(1, 2))]
    shape += [rng.randint(9, 14) for _ in range(rank)]
    x = torch.randn(shape, dtype=rng.choice((torch.float32, torch.float64)))
    if has_gradient and rng.random() < 0.5:
        check(with_gradient(function, x), x, wanted=[op, op.replace(" ", "_grad ")])
    # PyTorch's export fixes the length of what max_pool1d gives.
    elif rng.random() < 0.5 and (rank, op) != (1, "pool2d max"):
        larger = torch.randn([size + 3 for size in shape], dtype=x.dtype)
        check(function, x, larger, wanted=[op], dynamic=range(x.ndim))
    else:
        check(function, x, wanted=[op], form="raw" if "adaptive" in op else "torch")


@pytest.mark.parametrize("is_batched", [False, True])
@pytest.mark.parametrize("dynamic", [(), (0, 1, 2)])
@pytest.mark.parametrize("rank", [1, 2, 3])
def test_unpooling(rank, dynamic, is_batched):
    def there_and_back(x):
        y, indices = getattr(functional, f"max_pool{rank}d")(x, 2, return_indices=True)
        return getattr(functional, f"max_unpool{rank}d")(y, indices, 2, None, 0, x.shape[-rank:])

    x, larger = (torch.randn([2] * is_batched + [3] + [side] * rank) for side in (7, 9))
    wanted = [f"pool{max(rank, 2)}d max", f"unpool{max(rank, 2)}d"]
    others = [larger] * (bool(dynamic) and x.ndim <= 3)
    check(there_and_back, x, *others, wanted=wanted, dynamic=dynamic[: x.ndim])


def test_gradients_of_dynamic_sizes():
    def gradients(x):
        y, indices = aten.max_pool2d_with_indices(x, [3], [2], [1])
        window = ([3, 3], [2, 2], [1, 1])
        return (
            aten.max_pool2d_with_indices_backward(y, x, *window, [1, 1], False, indices),
            aten.avg_pool2d_backward(y, x, *window, False, False, None),
            aten._adaptive_avg_pool2d_backward(y, x),
        )

    wanted = ["pool2d max", "pool2d_grad max", "pool2d_grad avg", "adaptive_pool2d_grad avg"]
    x, other = torch.randn(2, 3, 9, 12), torch.randn(3, 3, 14, 7)
    check(gradients, x, other, wanted=wanted, dynamic=(0, 2, 3))


@pytest.mark.parametrize("form", ["raw", "torch"])
@pytest.mark.parametrize(
    ("function", "op"),
    [
        (lambda x: functional.lp_pool2d(x, 2, 3), "pool2d lp"),
        (lambda x: functional.lp_pool1d(x.flatten(2), 4, 3, 2), "pool2d lp"),
        (lambda x: functional.lp_pool2d(x.abs(), 1.5, 2), "pool2d lp"),
        (lambda x: functional.avg_pool2d(x * x, 3, 2, 1).sqrt(), "pool2d lp"),
        # These are no norms: one keeps signs, and one scales its last windows up.
        (lambda x: functional.lp_pool2d(x, 3, 2), "pool2d avg"),
        (lambda x: functional.lp_pool2d(x, 2, 3, ceil_mode=True), "pool2d avg"),
        (lambda x: (functional.avg_pool2d(x * x, 3) * 8).sqrt(), "pool2d avg"),
    ],
)
def test_lp(function, op, form):
    x = torch.randn(2, 3, 11, 12)
    x[0, 0, :6, :6], x[1, 0, 0, 0], x[1, 1, 0, 0] = 0, torch.inf, torch.nan
    check(function, x, wanted=[op], form=form)


@pytest.mark.parametrize("form", ["raw", "torch"])
@pytest.mark.parametrize("is_dynamic", [False, True])
@pytest.mark.parametrize(
    ("function", "kind"),
    [
        (lambda x: x.mean((2, 3)), "avg"),
        (lambda x: x.mean((-3, -2), keepdim=True), "avg"),
        (lambda x: x.sum(3).sum(2) / 7, "avg"),
        (lambda x: x.amax((2, 3)), "max"),
        (lambda x: x.amin((1, 2), keepdim=True), "min"),
        (lambda x: functional.adaptive_avg_pool2d(x, 1), "avg"),
    ],
)
def test_global_pooling(function, kind, is_dynamic, form):
    x = torch.randn(2, 5, 6, 7)
    if is_dynamic:
        wanted, other = [f"adaptive_pool2d {kind}"], torch.randn(3, 4, 9, 5)
        check(function, x, other, wanted=wanted, form=form, dynamic=range(4))
    else:
        is_adaptive = "adaptive" in str(export(function, x, form=form))
        check(function, x, wanted=["adaptive_" * is_adaptive + f"pool2d {kind}"], form=form)


@pytest.mark.parametrize("dtype", [torch.uint8, torch.int8, torch.int64, torch.float16])
def test_other_elements(dtype):
    x = torch.randint(0, 256, (2, 3, 8, 8)).to(dtype)
    check(
        lambda x: functional.max_pool2d(x, 3, 2, 1, return_indices=True), x, wanted=["pool2d max"]
    )


@pytest.mark.parametrize(
    "activation",
    [
        torch.relu,
        torch.sigmoid,
        torch.tanh,
        functional.silu,
        functional.relu6,
        functional.hardtanh,
        lambda x: functional.leaky_relu(x, 0.25),
        lambda x: torch.where(x > 0.5, x.exp(), -x),
        lambda x: torch.sub(torch.add(x, x.abs(), alpha=2), 3, alpha=0.5) / 3,
        lambda x: torch.maximum(x.sign(), (x * x + 1) ** -0.5).clamp(-0.5, 0.75),
        lambda x: aten.threshold_backward(x**3, x, 0.1),
    ],
)
def test_neighbours_fuse(activation):
    def block(x):
        return activation(functional.max_pool2d(activation(x), 2))

    x = torch.randn(2, 3, 8, 10)
    check(block, x, wanted=["pool2d max"])
    flags = ("--allow-unregistered-dialect", "--pool-import-network", "--pool-fuse")
    text = run(BIN / "pool-opt", *flags, stdin=str(export(block, x)))
    assert "prologue" in text
    assert "epilogue" in text
    assert "torch.aten" not in text


@pytest.mark.parametrize("sizes", [(9, 11), ("h", "w")])
@pytest.mark.parametrize(
    ("op", "kind", "attributes"),
    [
        ("AveragePool", "avg", {"kernel_shape": [3, 4], "pads": [0, 2, 1, 0], "strides": [2, 1]}),
        (
            "AveragePool",
            "avg",
            {"kernel_shape": [3, 3], "pads": [1, 0, 2, 1], "count_include_pad": 1},
        ),
        ("AveragePool", "avg", {"kernel_shape": [2, 3], "dilations": [3, 2], "pads": [1] * 4}),
        ("LpPool", "lp", {"kernel_shape": [2, 3], "pads": [1, 0, 0, 1], "p": 3}),
        ("MaxPool", "max", {"kernel_shape": [3, 3], "pads": [1, 1, 1, 1], "ceil_mode": 1}),
        ("GlobalAveragePool", "avg", {}),
        ("GlobalLpPool", "lp", {}),
        ("GlobalMaxPool", "max", {}),
    ],
)
def test_what_torch_mlir_makes_of_onnx(op, kind, attributes, sizes, tmp_path):
    def image(name, shape):
        return [onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape)]

    node = onnx.helper.make_node(op, ["x"], ["y"], **attributes)
    graph = onnx.helper.make_graph([node], "main", image("x", (2, 3, *sizes)), image("y", None))
    opsets = [onnx.helper.make_opsetid("", 19)]
    model = onnx.helper.make_model(graph, opset_imports=opsets, ir_version=9)
    onnx.save(onnx.shape_inference.infer_shapes(model), tmp_path / "model.onnx")
    tools = Path(sys.executable).parent
    text = run(tools / "torch-mlir-import-onnx", tmp_path / "model.onnx")
    text = run(tools / "torch-mlir-opt", "--torch-onnx-to-torch-backend-pipeline", stdin=text)
    assert re.findall(r"pool2d (\w+)", converted(text)) == [kind]
    x = torch.randn(2, 3, 9, 11).numpy()
    (expected,) = onnxruntime.InferenceSession(tmp_path / "model.onnx").run(None, {"x": x})
    np.testing.assert_allclose(poolir.compile(text)["main"](x), expected, rtol=1e-5, atol=1e-6)
