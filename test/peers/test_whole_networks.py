"""Whole networks, by every route that takes them: their poolings convert, and neighbours fuse."""

import functools
import re
import subprocess
from typing import NamedTuple

# PyTorch goes first, as it may need a newer C++ library than IREE would load.
import torch

# isort: split
import jax
import numpy as np
import poolir
import pytest
from commands import BIN, run
from iree.compiler.tools.binaries import find_tool
from networks import PyramidHead, SegNet, classifier, training_step
from torch_exports import export, generic
from torch_mlir import fx
from torchvision import models

from bench.jax_cases import flax_networks

ELIDED = "--mlir-elide-resource-strings-if-larger=64"


class Outcome(NamedTuple):
    poolings: int
    prologues: int
    epilogues: int
    refusals: list[str]
    text: str


def take_in(text):
    flags = ["--allow-unregistered-dialect", "--pool-import-network=remarks", "--pool-fuse", ELIDED]
    done = subprocess.run([BIN / "pool-opt", *flags], input=text, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[:2000]
    # The sums of a bias's gradient, for one, are no poolings.
    refusals = re.findall(r"remark: not converted to pool: (?!the reduced dim)(.*)", done.stderr)
    counts = (done.stdout.count(word) for word in ("= pool.", " prologue", " epilogue"))
    return Outcome(*counts, refusals, done.stdout)


def image(side, channels=3):
    return (torch.randn(2, channels, side, side),)


def small_vgg():
    features = models.vgg.make_layers([8, "M", 16, "M", 16, "M", 32, "M", 32, "M"], True)
    return torch.nn.Sequential(features, torch.nn.AdaptiveAvgPool2d(7), torch.nn.Flatten())


class Network(NamedTuple):
    create: object
    poolings: int
    expanded: int = 0
    """How many of them torch-mlir takes apart on its way to linalg."""
    lowered: tuple[str, ...] = ("linalg-on-tensors", "tosa", "stablehlo")


TORCH = {
    "resnet": Network(lambda: (models.resnet18().eval(), image(64)), 2),
    "googlenet": Network(
        lambda: (models.googlenet(aux_logits=False, init_weights=False).eval(), image(224)), 14
    ),
    "densenet": Network(lambda: (models.DenseNet(8, (1, 1, 1, 1), 16).eval(), image(64)), 5),
    "squeezenet": Network(lambda: (models.squeezenet1_1().eval(), image(67)), 4),
    "mobilenet": Network(lambda: (models.mobilenet_v3_small(width_mult=0.5).eval(), image(96)), 10),
    "vgg": Network(lambda: (small_vgg().eval(), image(320)), 6, 1),
    "pspnet": Network(lambda: (PyramidHead().eval(), image(15, 64)), 4, 2),
    "segnet": Network(lambda: (SegNet().eval(), image(32)), 4, 2, ("linalg-on-tensors",)),
    "training": Network(lambda: training_step(classifier(), *image(32)), 6, lowered=()),
}


@functools.cache
def create(name):
    return TORCH[name].create()


@pytest.mark.parametrize("name", TORCH)
def test_every_pooling_of_the_torch_dialect_converts(name):
    network, arguments = create(name)
    outcome = take_in(str(export(network, *arguments)))
    assert (outcome.poolings, outcome.refusals) == (TORCH[name].poolings, [])
    assert not re.search(r"torch\.aten\.\w*pool", outcome.text)


@functools.cache
def lowered(name, form):
    network, arguments = create(name)
    return take_in(generic(fx.export_and_import(network, *arguments, output_type=form)))


@pytest.mark.parametrize(
    ("name", "form"), [(name, form) for name, each in TORCH.items() for form in each.lowered]
)
def test_what_torch_mlir_lowers_converts_or_gets_a_remark(name, form):
    outcome, network = lowered(name, form), TORCH[name]
    assert outcome.poolings == network.poolings - network.expanded
    assert len(outcome.refusals) >= network.expanded
    assert all("--convert-torch-to-pool" in reason for reason in outcome.refusals)
    linalg = lowered(name, "linalg-on-tensors")
    assert outcome.prologues >= linalg.prologues
    assert outcome.epilogues >= linalg.epilogues


def test_the_fused_neighbours_of_torchvision():
    names = ("resnet", "googlenet", "densenet", "squeezenet", "mobilenet", "vgg")
    assert [lowered(name, "linalg-on-tensors").prologues for name in names] == [2, 2, 2, 2, 1, 5]


@pytest.mark.parametrize("name", ["resnet", "googlenet", "densenet", "squeezenet"])
def test_the_transpositions_of_tosa_cancel(name):
    """Only the input's stays, and at most one of the result."""
    assert len(re.findall(r"linalg\.transpose ins\(%(?!cst)", lowered(name, "tosa").text)) <= 2


class Branches(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = torch.nn.ModuleList(torch.nn.Conv2d(n, 4, 3, padding=1) for n in (3, 4, 6))
        self.norm = torch.nn.BatchNorm2d(4)

    def forward(self, x):
        a = self.norm(self.layers[0](x)).relu()
        b = torch.max_pool2d(a, 3, 1, 1) * self.layers[1](a)
        both = torch.cat([a[:, 1:3], b.sigmoid()], 1)
        return self.layers[2](torch.max_pool2d(both, (2, 3))), both


def test_values_stay_when_transpositions_cancel():
    network, x = Branches().requires_grad_(False), torch.randn(2, 3, 8, 9)
    network(x)
    text = str(fx.export_and_import(network.eval(), x, output_type="tosa"))
    assert text.count("tosa.transpose") > take_in(text).text.count("linalg.transpose") + 3
    for ours, theirs in zip(poolir.compile(text)["main"](x.numpy()), network(x), strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-5)


def infer(network, weights, x):
    return network.apply(weights, x, False)


def train(network, weights, x):
    gradients = jax.grad(lambda weights: (network.apply(weights, x, True) ** 2).sum())(weights)
    return jax.tree.map(lambda w, g: w - 0.01 * g, weights, gradients)


FLAX = [
    ("small_cnn", infer, 2, 2),
    ("resnet", infer, 2, 2),
    ("inception", infer, 5, 1),
    ("densenet", infer, 3, 2),
    ("poolformer", infer, 3, 3),
    ("densenet", train, 5, 3),
    ("inception", train, 10, 3),
]
"""With the number of poolings, and of their prologues and epilogues."""


@pytest.mark.parametrize(("name", "task", "poolings", "bodies"), FLAX)
def test_every_pooling_from_jax_converts(name, task, poolings, bodies):
    network = flax_networks.NETWORKS[f"flax.{name}"]
    x = np.zeros((2, *network.shape), np.float32)
    module = jax.jit(functools.partial(task, network)).lower(network.weights_like(x), x)
    text = module.compiler_ir().operation.get_asm(print_generic_op_form=True)
    outcome = take_in(text)
    assert not re.search("reduce_window|select_and_scatter", outcome.text)
    assert (outcome.poolings, outcome.refusals) == (poolings, [])
    assert outcome.prologues + outcome.epilogues == bodies
    # IREE's first stage refuses the gradient of overlapping maxima.
    if "select_and_scatter" not in text:
        stage = ("--inline", "--iree-stablehlo-input-transformation-pipeline")
        linalg = take_in(run(find_tool("iree-opt"), *stage, "--mlir-print-op-generic", stdin=text))
        assert outcome[:3] == linalg[:3]
