"""Networks with varied pooling, beside those of torchvision."""

import itertools

import torch
from torch import nn
from torch.fx.experimental.proxy_tensor import make_fx
from torch.nn import functional


def _convolution(inputs, outputs, kernel=3):
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, padding=kernel // 2), nn.BatchNorm2d(outputs), nn.ReLU()
    )


class SegNet(nn.Module):
    def __init__(self, widths=(3, 16, 32)):
        super().__init__()
        pairs = list(itertools.pairwise(widths))
        self.down = nn.ModuleList(_convolution(a, b) for a, b in pairs)
        self.up = nn.ModuleList(_convolution(b, a) for a, b in reversed(pairs))

    def forward(self, x):
        winners = []
        for layer in self.down:
            x, indices = functional.max_pool2d(layer(x), 2, return_indices=True)
            winners.append(indices)
        for layer in self.up:
            x = layer(functional.max_unpool2d(x, winners.pop(), 2))
        return x


class PyramidHead(nn.Module):
    """PSPNet's head."""

    def __init__(self, channels=64, bins=(1, 2, 3, 6)):
        super().__init__()
        self.levels = nn.ModuleList(
            nn.Sequential(nn.AdaptiveAvgPool2d(size), _convolution(channels, 8, 1)) for size in bins
        )
        self.classifier = nn.Conv2d(channels + 8 * len(bins), 5, 1)

    def forward(self, x):
        levels = [
            functional.interpolate(level(x), x.shape[2:], mode="bilinear") for level in self.levels
        ]
        return self.classifier(torch.cat([x, *levels], 1))


def classifier():
    return nn.Sequential(
        nn.Conv2d(3, 8, 3, padding=1),
        nn.ReLU(),
        nn.MaxPool2d(3, 2, 1),
        nn.Conv2d(8, 16, 3, padding=1),
        nn.ReLU(),
        nn.AvgPool2d(2),
        nn.AdaptiveAvgPool2d(3),
        nn.Flatten(),
        nn.Linear(16 * 9, 10),
    )


def training_step(network, x):
    """A graph of plain ops from x and the weights to the new weights, and its arguments."""
    names, weights = zip(*((n, w.detach()) for n, w in network.named_parameters()), strict=True)

    def step(x, *weights):
        with torch.enable_grad():
            weights = [each.detach().requires_grad_() for each in weights]
            y = torch.func.functional_call(network, dict(zip(names, weights, strict=True)), x)
            gradients = torch.autograd.grad((y * y).sum(), weights)
        return tuple(w.detach() - 0.1 * g for w, g in zip(weights, gradients, strict=True))

    return make_fx(step)(x, *weights), (x, *weights)
