"""The pooling modules of torch.nn. Each derives from PyTorch's, and replaces only `forward`.

Each `forward` names its function and spells out its arguments, as TorchScript needs. That also
infers whether a maximum returns indices, so those have no return type.
"""

from typing import TypeVar

from torch import Tensor, nn

from poolir.torch import _functional as F

_Model = TypeVar("_Model", bound=nn.Module)


class MaxPool1d(nn.MaxPool1d):
    def forward(self, input: Tensor):  # type: ignore[no-untyped-def]
        windows = (self.kernel_size, self.stride, self.padding, self.dilation, self.ceil_mode)
        return F.max_pool1d(input, *windows, return_indices=self.return_indices)


class MaxPool2d(nn.MaxPool2d):
    def forward(self, input: Tensor):  # type: ignore[no-untyped-def]
        windows = (self.kernel_size, self.stride, self.padding, self.dilation, self.ceil_mode)
        return F.max_pool2d(input, *windows, return_indices=self.return_indices)


class MaxPool3d(nn.MaxPool3d):
    def forward(self, input: Tensor):  # type: ignore[no-untyped-def]
        windows = (self.kernel_size, self.stride, self.padding, self.dilation, self.ceil_mode)
        return F.max_pool3d(input, *windows, return_indices=self.return_indices)


class AvgPool1d(nn.AvgPool1d):
    def forward(self, input: Tensor) -> Tensor:
        windows = (self.kernel_size, self.stride, self.padding, self.ceil_mode)
        return F.avg_pool1d(input, *windows, self.count_include_pad)


class AvgPool2d(nn.AvgPool2d):
    def forward(self, input: Tensor) -> Tensor:
        windows = (self.kernel_size, self.stride, self.padding, self.ceil_mode)
        return F.avg_pool2d(input, *windows, self.count_include_pad, self.divisor_override)


class AvgPool3d(nn.AvgPool3d):
    def forward(self, input: Tensor) -> Tensor:
        windows = (self.kernel_size, self.stride, self.padding, self.ceil_mode)
        return F.avg_pool3d(input, *windows, self.count_include_pad, self.divisor_override)


class LPPool1d(nn.LPPool1d):
    def forward(self, input: Tensor) -> Tensor:
        return F.lp_pool1d(
            input, float(self.norm_type), self.kernel_size, self.stride, self.ceil_mode
        )


class LPPool2d(nn.LPPool2d):
    def forward(self, input: Tensor) -> Tensor:
        return F.lp_pool2d(
            input, float(self.norm_type), self.kernel_size, self.stride, self.ceil_mode
        )


class LPPool3d(nn.LPPool3d):
    def forward(self, input: Tensor) -> Tensor:
        return F.lp_pool3d(
            input, float(self.norm_type), self.kernel_size, self.stride, self.ceil_mode
        )


class AdaptiveMaxPool1d(nn.AdaptiveMaxPool1d):
    def forward(self, input: Tensor):  # type: ignore[no-untyped-def]
        return F.adaptive_max_pool1d(input, self.output_size, self.return_indices)


class AdaptiveMaxPool2d(nn.AdaptiveMaxPool2d):
    def forward(self, input: Tensor):  # type: ignore[no-untyped-def]
        return F.adaptive_max_pool2d(input, self.output_size, self.return_indices)


class AdaptiveMaxPool3d(nn.AdaptiveMaxPool3d):
    def forward(self, input: Tensor):  # type: ignore[no-untyped-def]
        return F.adaptive_max_pool3d(input, self.output_size, self.return_indices)


class AdaptiveAvgPool1d(nn.AdaptiveAvgPool1d):
    def forward(self, input: Tensor) -> Tensor:
        return F.adaptive_avg_pool1d(input, self.output_size)


class AdaptiveAvgPool2d(nn.AdaptiveAvgPool2d):
    def forward(self, input: Tensor) -> Tensor:
        return F.adaptive_avg_pool2d(input, self.output_size)


class AdaptiveAvgPool3d(nn.AdaptiveAvgPool3d):
    def forward(self, input: Tensor) -> Tensor:
        return F.adaptive_avg_pool3d(input, self.output_size)


_REPLACEMENTS = {getattr(nn, name): ours for name, ours in globals().items() if "Pool" in name}


def replace_pooling(model: _Model) -> _Model:
    """Make the model's pooling layers run on poolir, in place, and return the model.

    A layer only changes its class, so it keeps its hooks and its name. Subclasses of PyTorch's
    layers, and calls of torch.nn.functional, stay as they are: `enable` reaches those.
    """
    if not isinstance(model, nn.Module):
        raise TypeError(f"expected model to be a torch.nn.Module, found {type(model).__name__}")
    for module in model.modules():
        if type(module) in _REPLACEMENTS:
            module.__class__ = _REPLACEMENTS[type(module)]
    return model
