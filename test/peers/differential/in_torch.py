"""A drawn program in PyTorch. Loops are unrolled, and a choice computes both of its sides."""

import sys
from pathlib import Path

import torch
from commands import run as run_tool
from torch.fx.experimental.proxy_tensor import make_fx
from torch.nn import functional
from torch_exports import KEEPS_POOLING
from torch_mlir import fx

from differential.drawing import FLOATS, filters, whole_numbers

_ELEMENTWISE = {
    "relu": torch.relu,
    "relu6": lambda x: torch.where(x < 6, torch.relu(x), 6),
    "mask": lambda x: (x > 1).to(x.dtype),
    "remainder": lambda x: x % 5,
    "tanh": torch.tanh,
    "sigmoid": torch.sigmoid,
    "gelu": functional.gelu,
    "silu": functional.silu,
    "sin": torch.sin,
    "atan": torch.atan,
}


def _pool(step, x):
    window = (step.kernel, step.strides, step.pads)
    # PyTorch refuses a channels-last image of bytes if it has more than a few pixels.
    x = x.contiguous() if x.itemsize == 1 else x
    match step.kind:
        case "max":
            return functional.max_pool2d(x, *window, step.dilation, step.is_ceil)
        case "min":
            flip = torch.neg if x.is_floating_point() else torch.bitwise_not
            return flip(functional.max_pool2d(flip(x), *window, step.dilation, step.is_ceil))
        case "avg":
            return functional.avg_pool2d(x, *window, step.is_ceil, step.counts_padding)
        case "sum":
            return functional.avg_pool2d(x, *window, divisor_override=1)
        case "lp":
            return (functional.avg_pool2d(x**2, *window, divisor_override=1) + 1).sqrt()


def _norm(step, x):
    match step.kind:
        case "group":
            return functional.group_norm(x, step.groups, eps=1.0)
        case "layer":
            return functional.layer_norm(x.movedim(1, 3), x.shape[1:2], eps=1.0).movedim(3, 1)
        case "batch":
            variance, mean = torch.var_mean(x, (0, 2, 3), correction=0, keepdim=True)
            return (x - mean) * torch.rsqrt(variance + 1)
        case "softmax":
            return x.softmax(1)


class Model(torch.nn.Module):
    """With `is_precise`, float64 stands in for every float type."""

    def __init__(self, program, is_precise=False):
        super().__init__()
        self.program, self.is_precise = program, is_precise

    def cast(self, x, dtype):
        x = x.abs() if dtype == "uint8" and x.dtype.is_signed else x
        return x.to(getattr(torch, "float64" if self.is_precise and dtype in FLOATS else dtype))

    def apply_step(self, step, x, flag):
        match step.op:
            case "pool":
                return _pool(step, x)
            case "adaptive":
                return functional.adaptive_avg_pool2d(x, step.sizes)
            case "unpool":
                y, indices = functional.max_pool2d(x, 2, return_indices=True)
                return functional.max_unpool2d(y, indices, 2, output_size=x.shape[2:])
            case "gate" if step.kind == "max":
                return x + x.amax((2, 3), keepdim=True)
            case "gate":
                return x + functional.adaptive_avg_pool2d(x, 1)
            case "convolution":
                weights = torch.tensor(filters(step), dtype=x.dtype)
                return functional.conv2d(x, weights, padding=step.kernel // 2)
            case "norm":
                return _norm(step, x)
            case "power":
                return (x if isinstance(step.exponent, int) else x * x + 1) ** step.exponent
            case "cast":
                return self.cast(x, step.dtype)
            case "constant":
                values = whole_numbers(step, 1, step.channels, step.side, step.side)
                image = torch.tensor(values, dtype=x.dtype)
                return x + (image if step.side == 1 else functional.max_pool2d(image, step.side))
            case "loop":
                return self.apply_steps(step.body * 2, x, flag)
            case "choose" | "add" | "concatenate":
                a, b = (self.apply_steps(steps, x, flag) for steps in (step.first, step.second))
                if step.op == "choose":
                    return torch.where(flag > 0, a, b)
                return a + b if step.op == "add" else torch.cat([a, b], 1)
        return _ELEMENTWISE[step.op](x)

    def apply_steps(self, steps, x, flag):
        for step in steps:
            x = self.apply_step(step, x, flag)
        return x

    def forward(self, x, flag):
        y = self.apply_steps(self.program.steps, self.cast(x, "float32"), flag)
        return self.cast(y, "float32")


def run(program, x, flag, is_precise=False):
    x = torch.tensor(x, dtype=torch.float64 if is_precise else torch.float32)
    if program.is_channels_last:
        x = x.contiguous(memory_format=torch.channels_last)
    y = Model(program, is_precise)(x.requires_grad_(program.has_gradient), torch.tensor(flag))
    gradients = torch.autograd.grad(y, x, y.detach()) if program.has_gradient else ()
    return [each.detach().numpy() for each in (y, *gradients)]


def _lowered(text, form):
    """In a process of its own, since torch-mlir crashes on some programs."""
    tool = Path(sys.executable).with_name("torch-mlir-opt")
    return run_tool(tool, f"--torch-backend-to-{form}-backend-pipeline", stdin=text)


def export_raw(program):
    """The text of a module in the torch dialect. With a gradient, its sizes are static."""
    model, arguments = Model(program), tuple(map(torch.tensor, next(program.samples(()))))

    def with_gradient(x, flag):
        x = x.detach().requires_grad_()
        with torch.enable_grad():
            y = model(x, flag)
            return y.detach(), torch.autograd.grad(y, x, y.detach())[0]

    if program.has_gradient:
        exported = torch.export.export(make_fx(with_gradient)(*arguments), arguments)
    else:
        axes = dict.fromkeys(program.dynamic_axes, torch.export.Dim.AUTO)
        exported = torch.export.export(model, arguments, dynamic_shapes=(axes, None))
    return str(fx.export_and_import(exported, decomposition_table=KEEPS_POOLING))


def export(program, form):
    """The text of a module whose @main has no gradient. What TOSA cannot say is in linalg."""
    arguments = tuple(map(torch.tensor, next(program.samples(()))))
    axes = dict.fromkeys(program.dynamic_axes, torch.export.Dim.AUTO)
    exported = torch.export.export(Model(program), arguments, dynamic_shapes=(axes, None))
    text = str(fx.export_and_import(exported, output_type="torch"))
    try:
        return _lowered(text, form)
    except AssertionError:
        return _lowered(text, "linalg-on-tensors")
