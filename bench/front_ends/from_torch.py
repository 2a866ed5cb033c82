"""PyTorch's pooling functions, through torch-mlir."""

import torch
from torch.nn import functional
from torch_mlir import fx

from bench.front_ends.program import Program, Request
from bench.layers import Layer


class _Pool(torch.nn.Module):
    def __init__(self, layer: Layer) -> None:
        super().__init__()
        self._layer = layer

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        layer = self._layer
        if layer.is_global and layer.kind == "avg":
            return getattr(functional, f"adaptive_avg_pool{layer.rank}d")(x, 1)
        pool = getattr(functional, f"{layer.kind}_pool{layer.rank}d")
        window, ceil = (layer.kernel, layer.strides, layer.pad_begin), layer.rounding == "ceil"
        if layer.kind == "max":
            return pool(x, *window, layer.dilations, ceil)
        return pool(x, *window, ceil, layer.divisor == "padded")


def _can_express(request: Request, form: str) -> bool:
    layer = request.layer
    takes_dilation = layer.kind == "max" and form != "tosa"
    return (
        request.layout == "channels_first"
        and request.dy is None
        and request.x.dtype.kind == "f"
        and layer.kind in ("max", "avg")
        and not layer.adaptive
        and (takes_dilation or not layer.is_dilated)
        and (form != "tosa" or layer.rank == 2)
        and (form != "stablehlo" or layer.floor_pad_end == layer.pad_end)
        and all(axis.pad_begin == axis.pad_end <= axis.kernel // 2 for axis in layer.axes)
    )


def emit(request: Request, form: str) -> Program | None:
    if not _can_express(request, form):
        return None
    model, x = _Pool(request.layer), torch.from_numpy(request.x)
    module = fx.export_and_import(model, x, output_type=form)
    text = module.operation.get_asm(print_generic_op_form=form == "stablehlo")
    return Program(text, lambda: model(x).numpy())
