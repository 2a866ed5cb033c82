"""The pooling modules of torch.nn. Each derives from PyTorch's, and replaces only `forward`."""

from typing import Any, TypeVar

from torch import Tensor, nn

from poolir.torch import _functional

_Model = TypeVar("_Model", bound=nn.Module)


class _Max(nn.Module):
    def forward(self, input: Tensor) -> Any:
        windows = (self.kernel_size, self.stride, self.padding, self.dilation, self.ceil_mode)
        return _functional.max_pool(self._rank, input, *windows, self.return_indices)


class _Avg(nn.Module):
    def forward(self, input: Tensor) -> Tensor:
        windows = (self.kernel_size, self.stride, self.padding, self.ceil_mode)
        override = None if self._rank == 1 else self.divisor_override
        return _functional.avg_pool(self._rank, input, *windows, self.count_include_pad, override)


class _Lp(nn.Module):
    def forward(self, input: Tensor) -> Tensor:
        windows = (self.kernel_size, self.stride, self.ceil_mode)
        return _functional.lp_pool(self._rank, input, float(self.norm_type), *windows)


class _AdaptiveMax(nn.Module):
    def forward(self, input: Tensor) -> Any:
        size = self.output_size
        return _functional.adaptive_max_pool(self._rank, input, size, self.return_indices)


class _AdaptiveAvg(nn.Module):
    def forward(self, input: Tensor) -> Tensor:
        return _functional.adaptive_avg_pool(self._rank, input, self.output_size)


class MaxPool1d(_Max, nn.MaxPool1d):
    _rank = 1


class MaxPool2d(_Max, nn.MaxPool2d):
    _rank = 2


class MaxPool3d(_Max, nn.MaxPool3d):
    _rank = 3


class AvgPool1d(_Avg, nn.AvgPool1d):
    _rank = 1


class AvgPool2d(_Avg, nn.AvgPool2d):
    _rank = 2


class AvgPool3d(_Avg, nn.AvgPool3d):
    _rank = 3


class LPPool1d(_Lp, nn.LPPool1d):
    _rank = 1


class LPPool2d(_Lp, nn.LPPool2d):
    _rank = 2


class LPPool3d(_Lp, nn.LPPool3d):
    _rank = 3


class AdaptiveMaxPool1d(_AdaptiveMax, nn.AdaptiveMaxPool1d):
    _rank = 1


class AdaptiveMaxPool2d(_AdaptiveMax, nn.AdaptiveMaxPool2d):
    _rank = 2


class AdaptiveMaxPool3d(_AdaptiveMax, nn.AdaptiveMaxPool3d):
    _rank = 3


class AdaptiveAvgPool1d(_AdaptiveAvg, nn.AdaptiveAvgPool1d):
    _rank = 1


class AdaptiveAvgPool2d(_AdaptiveAvg, nn.AdaptiveAvgPool2d):
    _rank = 2


class AdaptiveAvgPool3d(_AdaptiveAvg, nn.AdaptiveAvgPool3d):
    _rank = 3


_REPLACEMENTS = {
    getattr(nn, ours.__name__): ours
    for family in (_Max, _Avg, _Lp, _AdaptiveMax, _AdaptiveAvg)
    for ours in family.__subclasses__()
}


def replace_pooling(model: _Model) -> _Model:
    """Make the model's pooling layers run on poolir, in place, and return the model.

    A layer only changes its class, so it keeps its hooks and its name. Subclasses of PyTorch's
    layers, and calls of torch.nn.functional, stay as they are.
    """
    if not isinstance(model, nn.Module):
        raise TypeError(f"expected model to be a torch.nn.Module, found {type(model).__name__}")
    for module in model.modules():
        if type(module) in _REPLACEMENTS:
            module.__class__ = _REPLACEMENTS[type(module)]
    return model
