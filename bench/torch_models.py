"""Time PyTorch with and without poolir.torch.enable(): layers, whole models, and the disk cache.

Each figure is the least time of a whole call, allocation included, over rounds in which the
contenders take turns. Results are compared with stock PyTorch's first.
"""

import argparse
import copy
import functools
import itertools
import math
import multiprocessing
import os
import statistics
import subprocess
import sys
import tempfile
import timeit
from collections.abc import Callable, Sequence
from pathlib import Path

os.environ.setdefault("KMP_BLOCKTIME", "1")  # OpenMP's idle workers spin for 1 ms, not 200.
os.environ["POOLIR_CACHE_DIR"] = ""

import poolir.torch
import torch
import torchvision
from poolir import _core, _kernels
from poolir.torch import _planner
from torch import Tensor, nn
from torch._inductor.exc import InductorError

from bench import layers, torch_zoo
from bench.autograd import pooling_module
from bench.chains.inductor import enable_vectors
from bench.report import Table

Step = Callable[[], list[Tensor]]

_SAMPLE_SECONDS = 2e-3
_MODELS = {"googlenet": 224, "inception_v3": 299, "densenet121": 224, "resnet18": 224}
_TINY = [
    (nn.MaxPool1d(2), (1, 8, 16)),
    (nn.MaxPool1d(3), (1, 64, 400)),
    (nn.AvgPool1d(4), (1, 32, 250)),
    (nn.MaxPool2d(2), (1, 1, 4, 4)),
    (nn.MaxPool2d(2), (1, 6, 28, 28)),
    (nn.AvgPool2d(2), (1, 16, 10, 10)),
    (nn.AvgPool2d(3, 1, 1), (1, 32, 4, 4)),
    (nn.AdaptiveAvgPool2d(1), (1, 64, 4, 4)),
    (nn.AdaptiveMaxPool2d(2), (1, 8, 5, 5)),
    (nn.MaxPool3d(2), (1, 2, 4, 4, 4)),
]
_FIRST_STEP = """
import time, torch, torchvision, poolir.torch
from poolir import _kernels

def timed(text, compile=_kernels.compile):
    start = time.perf_counter()
    functions = compile(text)
    print(time.perf_counter() - start)
    return functions

_kernels.compile = timed
poolir.torch.enable()
model = torchvision.models.googlenet(aux_logits=False, init_weights=False)
model(torch.rand(2, 3, 224, 224)).sum().backward()
"""


def _step(module: nn.Module, x: Tensor, trains: bool) -> Step:
    """Inference, or a forward and a backward pass to the parameters, or else to `x`."""
    if not trains:
        return torch.no_grad()(lambda: [module(x)])
    leaves = list(module.parameters()) or [x := x.detach().requires_grad_()]
    dy = torch.ones_like(module(x))

    def step() -> list[Tensor]:
        y = module(x)
        return [y, *torch.autograd.grad(y, leaves, dy)]

    return step


def _sample(step: Step, least: float) -> float:
    """Return the least seconds for a call, given the least so far."""
    runs = max(1, int(_SAMPLE_SECONDS / least))
    return min(least, min(timeit.repeat(step, number=runs, repeat=min(runs, 3))) / runs)


def _least_seconds(contenders: Sequence[tuple[Step, bool]], rounds: int) -> list[float]:
    """Each contender is a step, and whether poolir is enabled for it."""
    least = [math.inf] * len(contenders)
    for _ in range(rounds):
        for at, (step, is_enabled) in enumerate(contenders):
            with poolir.torch.enable() if is_enabled else poolir.torch.disable():
                least[at] = _sample(step, least[at])
    return least


def _check(step: Step, tolerance: float, count: int | None = None) -> None:
    """Compare the first `count` results. This also compiles the kernels."""
    expected = step()[:count]
    with poolir.torch.enable():
        for ours, theirs in zip(step()[:count], expected, strict=True):
            limit = tolerance * theirs.abs().max().item()
            torch.testing.assert_close(ours, theirs, rtol=0, atol=limit, check_stride=True)


def _start_afresh() -> None:
    """Earlier layers would use up the kernels for exact sizes, unlike in a program of its own."""
    _kernels._sets.clear()
    _core.torch_set_planner(_planner.Plan)


def _sample_tiny(number: int, trains: bool, least: float) -> float:
    module, shape = _TINY[number]
    return _sample(_step(module, torch.randn(shape), trains), least)


def _tiny(arguments: argparse.Namespace) -> None:
    """Stock runs in a process that is never enabled, whose calls do not even pass poolir."""
    titles = ("stock forward µs", "poolir adds", "stock with backward µs", "poolir adds ")
    table = Table({"layer": -32} | dict.fromkeys(titles, 6), arguments.markdown)
    with multiprocessing.get_context("fork").Pool(1) as untouched:
        for number, (module, shape) in enumerate(_TINY):
            cells = []
            for trains in (False, True):
                _check(_step(module, torch.randn(shape), trains), 1e-5)
                stock = ours = math.inf
                for _ in range(5 * arguments.rounds):
                    stock = untouched.apply(_sample_tiny, (number, trains, stock))
                    with poolir.torch.enable():
                        ours = _sample_tiny(number, trains, ours)
                cells += [f"{1e6 * stock:.1f}", f"{1e6 * (ours - stock):.1f}"]
            table.add([f"{type(module).__name__} {'x'.join(map(str, shape))}", *cells])


def _suite(arguments: argparse.Namespace) -> None:
    titles = ("stock forward µs", "speed-up", "stock with backward µs", "speed-up ")
    table = Table({"layer": -24} | dict.fromkeys(titles, 6), arguments.markdown)
    speed_ups: dict[bool, list[float]] = {False: [], True: []}
    for layer in layers.read_suite(arguments.layers):
        _start_afresh()
        x, cells = torch.randn(layer.batch, layer.channels, *layer.input), []
        if arguments.channels_last:
            x = x.movedim(1, -1).contiguous().movedim(-1, 1)
        for trains, found in speed_ups.items():
            step = _step(pooling_module(layer), x, trains)
            _check(step, 1e-5)
            stock, ours = _least_seconds([(step, False), (step, True)], arguments.rounds)
            found.append(stock / ours)
            cells += [f"{1e6 * stock:.0f}", f"{stock / ours:.2f}"]
        table.add([layer.name, *cells])
    forward, both = (f"{statistics.geometric_mean(each):.2f}" for each in speed_ups.values())
    table.add(["geometric mean", "", forward, "", both])


def _models(arguments: argparse.Namespace) -> None:
    titles = ("stock ms", "poolir ms", "stock channels_last ms", "poolir channels_last ms")
    columns = {"model": -12, "task": -9} | dict.fromkeys(titles, 6)
    table = Table(columns | {"speed-up": 6, "in channels_last": 6}, arguments.markdown)
    for name, size in _MODELS.items():
        _start_afresh()
        options = (
            {"aux_logits": False, "init_weights": False}
            if name in ("googlenet", "inception_v3")
            else {}
        )
        model = torchvision.models.get_model(name, **options)
        for trains, batch in ((False, 1), (True, 2)):
            contenders = []
            for memory_format in (torch.contiguous_format, torch.channels_last):
                copied = copy.deepcopy(model).train(trains).to(memory_format=memory_format)
                for module in copied.modules():
                    if isinstance(module, nn.Dropout):
                        module.eval()
                x = torch.randn(batch, 3, size, size).contiguous(memory_format=memory_format)
                step = _step(copied, x, trains)
                # A last bit can flip a ReLU, so a deep model's gradients are not comparable.
                _check(step, 1e-3, count=1)
                contenders += [(step, False), (step, True)]
            times = _least_seconds(contenders, 2 if trains else arguments.rounds)
            ratios = (f"{times[at] / times[at + 1]:.2f}" for at in (0, 2))
            task = "training" if trains else "inference"
            table.add([name, task, *(f"{1e3 * each:.1f}" for each in times), *ratios])


def _zoo_steps(
    model: torch_zoo.Model, inputs: list[Tensor], trains: bool, compiles: bool
) -> list[tuple[Step, bool]]:
    """The stock step and ours, which each run all the inputs, checked and compiled.

    There are none if Inductor fails without poolir.
    """
    torch.manual_seed(0)
    module, contenders, results = model.build().train(trains), [], []
    for is_enabled in (False, True):
        with poolir.torch.enable() if is_enabled else poolir.torch.disable():
            own = copy.deepcopy(module)
            if compiles:
                own.compile(isolate_recompiles=True)
            try:
                steps = [_step(own, x, trains) for x in inputs]
                results.append([step()[0] for step in steps * 2])
            except InductorError:
                if is_enabled:
                    raise
                return []
        contenders.append((lambda steps=steps: [step()[0] for step in steps], is_enabled))
    torch.testing.assert_close(results[1], results[0], rtol=1e-3, atol=1e-4)
    return contenders


def _zoo(arguments: argparse.Namespace, compiles: bool = False) -> None:
    """The speed-up of small models at batch 1, at a large batch, and on varied sizes."""
    enable_vectors()
    tasks = {"inference": False, "training": True}
    titles = [f"{task}, {size}" for task in tasks for size in ("batch 1", "large", "varied")]
    table = Table({"model": -11, "large batch": 1} | dict.fromkeys(titles, 6), arguments.markdown)
    for name in arguments.model or torch_zoo.MODELS:
        model, cells = torch_zoo.MODELS[name], []
        _start_afresh()
        for trains, inputs in itertools.product(tasks.values(), model.inputs()):
            torch.compiler.reset()
            contenders = _zoo_steps(model, inputs, trains, compiles)
            times = _least_seconds(contenders, 3 * arguments.rounds)
            cells.append(f"{times[0] / times[1]:.2f}" if times else "-")
        table.add([name, str(model.batch), *cells])


def _cache(arguments: argparse.Namespace) -> None:
    """The kernels of GoogLeNet's first training step."""
    titles = ("kernels", "in all ms", "median ms", "longest ms")
    table = Table({"process": -7} | dict.fromkeys(titles, 6), arguments.markdown)
    with tempfile.TemporaryDirectory() as folder:
        for process in ("first", "second"):
            environment = os.environ | {"POOLIR_CACHE_DIR": folder}
            output = subprocess.check_output([sys.executable, "-c", _FIRST_STEP], env=environment)
            times = [1e3 * float(word) for word in output.split()]
            figures = (f"{each(times):.1f}" for each in (sum, statistics.median, max))
            table.add([process, str(len(times)), *figures])


_PARTS = {
    "tiny": _tiny,
    "suite": _suite,
    "models": _models,
    "eager": _zoo,
    "compiled": functools.partial(_zoo, compiles=True),
    "cache": _cache,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.torch_models", description=__doc__)
    parser.add_argument("--only", action="append", choices=_PARTS, help="run this part")
    parser.add_argument("--model", action="append", choices=torch_zoo.MODELS, help="only this one")
    parser.add_argument("--layers", type=Path, default=Path(__file__).with_name("layers.csv"))
    parser.add_argument("--channels-last", action="store_true", help="the format of the suite")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--rounds", type=int, default=4)
    parser.add_argument("--markdown", action="store_true")
    arguments = parser.parse_args()
    if min(arguments.threads, arguments.rounds) < 1:
        parser.error("expected at least one thread and one round")
    torch.set_num_threads(arguments.threads)
    torch.manual_seed(0)
    for name, part in _PARTS.items():
        if name in (arguments.only or _PARTS):
            part(arguments)


if __name__ == "__main__":
    main()
