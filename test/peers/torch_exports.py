"""PyTorch functions as modules of torch-mlir's torch dialect."""

import torch
from torch.fx.experimental.proxy_tensor import make_fx
from torch_mlir import fx
from torch_mlir.extras.fx_decomp_util import get_decomposition_table

KEEPS_POOLING = {op: how for op, how in get_decomposition_table().items() if "pool" not in str(op)}
"""torch-mlir's decompositions of the other ops, some of which IREE needs."""


class Function(torch.nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, *arguments):
        return self.function(*arguments)


def export(function, *arguments, form="raw", dynamic=(), table=None):
    """The module, with one op for each pooling. `dynamic` lists axes of each argument."""
    axes = dict.fromkeys(dynamic, torch.export.Dim.AUTO)
    shapes = (tuple(axes for _ in arguments),) if dynamic else None
    program = torch.export.export(Function(function), arguments, dynamic_shapes=shapes)
    return fx.export_and_import(program, output_type=form, decomposition_table=table or {})


def generic(module):
    return module.operation.get_asm(print_generic_op_form=True)


def with_gradient(function, x, mode="real"):
    """A graph of plain ops that gives `function` of x, and the gradient of half its square."""

    def both(x):
        x = x.detach().requires_grad_()
        with torch.enable_grad():
            y = function(x)
            return y.detach(), torch.autograd.grad(y, x, y.detach())[0]

    return make_fx(both, tracing_mode=mode)(x)
