"""Small PyTorch models with varied pooling, in which the cost of a call shows."""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

_VARIED_SIZES = 8


class Model(NamedTuple):
    build: Callable[[], nn.Module]
    sample: tuple[int, ...]
    """The channels and the spatial sizes of one input."""
    batch: int

    def inputs(self) -> list[list[Tensor]]:
        """One sample, one large batch, and small batches that all differ in size."""
        channels, *sizes = self.sample
        varied = [
            torch.randn(2 + at % 3, channels, *(size + 4 * at for size in sizes))
            for at in range(_VARIED_SIZES)
        ]
        return [[torch.randn(1, *self.sample)], [torch.randn(self.batch, *self.sample)], varied]


def _conv(before: int, after: int, taps: int = 3, stride: int = 1) -> nn.Module:
    return nn.Sequential(nn.Conv2d(before, after, taps, stride, taps // 2), nn.ReLU())


def _head(channels: int, side: int = 1) -> nn.Module:
    linear = nn.Linear(channels * side * side, 10)
    return nn.Sequential(nn.AdaptiveAvgPool2d(side), nn.Flatten(), linear)


class _Branches(nn.ModuleList):
    def forward(self, x: Tensor) -> Tensor:
        return torch.cat([branch(x) for branch in self], 1)


class _PoolFormer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.stem, self.norm = nn.Conv2d(3, 64, 4, 4), nn.GroupNorm(1, 64)
        self.mlp = nn.Sequential(nn.Conv2d(64, 128, 1), nn.GELU(), nn.Conv2d(128, 64, 1))

    def forward(self, x: Tensor) -> Tensor:
        x = self.stem(x)
        normed = self.norm(x)
        x = x + functional.avg_pool2d(normed, 3, 1, 1, count_include_pad=False) - normed
        return (x + self.mlp(x)).mean((2, 3))


class _UNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.encoder, self.middle = _conv(3, 16), _conv(16, 32)
        self.up, self.decoder = nn.ConvTranspose2d(32, 16, 2, 2), nn.Conv2d(32, 4, 1)

    def forward(self, x: Tensor) -> Tensor:
        skip = self.encoder(x)
        low = self.middle(functional.max_pool2d(skip, 2))
        return self.decoder(torch.cat([skip, self.up(low)], 1))


def _lenet() -> nn.Module:
    first, second = (_conv(1, 6, 5), nn.AvgPool2d(2)), (_conv(6, 16, 5), nn.AvgPool2d(2))
    return nn.Sequential(*first, *second, _head(16, 4))


def _vgg() -> nn.Module:
    stages = [(_conv(c, 2 * max(c, 8)), nn.MaxPool2d(2)) for c in (3, 16, 32)]
    return nn.Sequential(*(layer for stage in stages for layer in stage), _head(64, 2))


def _resnet_stem() -> nn.Module:
    stem = (nn.Conv2d(3, 32, 7, 2, 3), nn.BatchNorm2d(32), nn.ReLU(), nn.MaxPool2d(3, 2, 1))
    return nn.Sequential(*stem, _conv(32, 64, stride=2), _head(64))


def _inception() -> nn.Module:
    pooled = nn.Sequential(nn.MaxPool2d(3, 1, 1), _conv(32, 16, 1))
    block = _Branches([_conv(32, 16, 1), _conv(32, 16), pooled])
    return nn.Sequential(_conv(3, 32, 5, 2), block, nn.MaxPool2d(3, 2, ceil_mode=True), _head(48))


def _text_cnn() -> nn.Module:
    branches = [
        nn.Sequential(nn.Conv1d(64, 64, taps), nn.ReLU(), nn.AdaptiveMaxPool1d(1))
        for taps in (3, 5)
    ]
    return nn.Sequential(_Branches(branches), nn.Flatten(), nn.Linear(128, 2))


def _audio() -> nn.Module:
    first = (nn.Conv1d(1, 32, 80, 16), nn.ReLU(), nn.MaxPool1d(4))
    second = (nn.Conv1d(32, 32, 3), nn.ReLU(), nn.MaxPool1d(4))
    return nn.Sequential(*first, *second, nn.AdaptiveAvgPool1d(1))


MODELS = {
    "lenet": Model(_lenet, (1, 28, 28), 512),
    "vgg": Model(_vgg, (3, 32, 32), 128),
    "resnet_stem": Model(_resnet_stem, (3, 96, 96), 32),
    "inception": Model(_inception, (3, 48, 48), 32),
    "poolformer": Model(_PoolFormer, (3, 96, 96), 32),
    "unet": Model(_UNet, (3, 64, 64), 16),
    "text_cnn": Model(_text_cnn, (64, 50), 256),
    "audio": Model(_audio, (1, 8000), 64),
}
