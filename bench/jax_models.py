"""Time JAX with and without poolir.jax: a suite's layers, or whole Flax models.

    python -m bench.jax_models layers
    python -m bench.jax_models models

Each function is compiled both ways, and the two executables take turns on the same arrays. A time
is the median of the rounds, and includes dispatch, allocation and the wait for the result.
"""

import argparse
import functools
import math
import os
import re
import statistics
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import optax
import poolir.jax

from bench.layers import Layer, read_suite
from bench.problem import Call
from bench.report import Table, warn
from bench.timing import Entry, time_rounds

_SELECTORS = {"max": (-np.inf, jax.lax.max), "min": (np.inf, jax.lax.min)}
_TOLERANCE = 1e-3
"""Of a result's largest magnitude. Sums differ in their order, and a deep model adds that up."""


class Case(NamedTuple):
    name: str
    task: str
    function: Callable[..., Any]
    arguments: tuple[Any, ...]


def _random(shape: tuple[int, ...], seed: int = 0) -> jax.Array:
    return jnp.asarray(np.random.default_rng(seed).random(shape, np.float32) - 0.5)


def _pool(layer: Layer, channels_last: bool, x: jax.Array) -> jax.Array:
    """The layer as Flax would spell it, in either layout."""

    def on_all_axes(spatial: tuple[Any, ...], other: Any) -> tuple[Any, ...]:
        return (other, *spatial, other) if channels_last else (other, other, *spatial)

    reduce = functools.partial(
        jax.lax.reduce_window,
        window_dimensions=on_all_axes(layer.kernel, 1),
        window_strides=on_all_axes(layer.strides, 1),
        padding=on_all_axes(tuple(zip(layer.pad_begin, layer.floor_pad_end, strict=True)), (0, 0)),
        window_dilation=on_all_axes(layer.dilations, 1),
    )
    if layer.selects:
        return reduce(x, *_SELECTORS[layer.kind])
    counts_taps = layer.is_padded and not layer.counts_padding
    ones = jnp.ones(on_all_axes(layer.input, 1))
    return reduce(x, 0.0, jax.lax.add) / (
        reduce(ones, 0.0, jax.lax.add) if counts_taps else layer.taps
    )


def _with_gradient(function: Callable[..., Any], x: jax.Array, dy: jax.Array) -> Any:
    y, pull_back = jax.vjp(function, x)
    return y, pull_back(dy)


def _layer_cases(layer: Layer, channels_last: bool) -> Iterator[Case]:
    x, dy = (
        _random((layer.batch, *sizes, layer.channels), seed)
        if channels_last
        else _random((layer.batch, layer.channels, *sizes), seed)
        for seed, sizes in enumerate((layer.input, layer.output))
    )
    forward = functools.partial(_pool, layer, channels_last)
    yield Case(layer.name, "forward", forward, (x,))
    yield Case(layer.name, "with gradient", functools.partial(_with_gradient, forward), (x, dy))


def _conv(x: jax.Array, channels: int, kernel: int, stride: int = 1) -> jax.Array:
    return nn.relu(nn.Conv(channels, (kernel, kernel), stride)(x))


def _shrink(x: jax.Array) -> jax.Array:
    return nn.max_pool(x, (3, 3), (2, 2), "SAME")


def _small_cnn(x: jax.Array) -> jax.Array:
    for channels in (32, 64):
        x = nn.max_pool(_conv(x, channels, 3), (2, 2), (2, 2))
    return nn.Dense(10)(nn.relu(nn.Dense(256)(x.reshape(len(x), -1))))


def _resnet18(x: jax.Array) -> jax.Array:
    x = _shrink(_conv(x, 64, 7, 2))
    for channels in (64, 64, 128, 128, 256, 256, 512, 512):
        stride = channels // x.shape[-1]
        shortcut = x if stride == 1 else nn.Conv(channels, (1, 1), stride)(x)
        x = nn.relu(shortcut + nn.Conv(channels, (3, 3))(_conv(x, channels, 3, stride)))
    return nn.Dense(1000)(x.mean((1, 2)))


_INCEPTION_STAGES = (
    ((64, 96, 128, 16, 32, 32), (128, 128, 192, 32, 96, 64)),
    (
        (192, 96, 208, 16, 48, 64),
        (160, 112, 224, 24, 64, 64),
        (128, 128, 256, 24, 64, 64),
        (112, 144, 288, 32, 64, 64),
        (256, 160, 320, 32, 128, 128),
    ),
    ((256, 160, 320, 32, 128, 128), (384, 192, 384, 48, 128, 128)),
)


def _googlenet(x: jax.Array) -> jax.Array:
    x = _conv(_conv(_shrink(_conv(x, 64, 7, 2)), 64, 1), 192, 3)
    for stage in _INCEPTION_STAGES:
        x = _shrink(x)
        for one, before_three, three, before_five, five, after_pool in stage:
            branches = (
                _conv(x, one, 1),
                _conv(_conv(x, before_three, 1), three, 3),
                _conv(_conv(x, before_five, 1), five, 5),
                _conv(nn.max_pool(x, (3, 3), (1, 1), "SAME"), after_pool, 1),
            )
            x = jnp.concatenate(branches, -1)
    return nn.Dense(1000)(nn.avg_pool(x, x.shape[1:3]).reshape(len(x), -1))


_MODELS = {
    "small_cnn": (_small_cnn, (64, 28, 28, 1)),
    "resnet18": (_resnet18, (4, 224, 224, 3)),
    "googlenet": (_googlenet, (4, 224, 224, 3)),
}
"""Each network, without normalisation layers, and the shape of its batch."""


def _model_cases(name: str) -> Iterator[Case]:
    network, shape = _MODELS[name]

    class Model(nn.Module):
        @nn.compact
        def __call__(self, x: jax.Array) -> jax.Array:
            return network(x)

    def loss(weights: Any, x: jax.Array) -> jax.Array:
        labels = jnp.arange(len(x)) % 10
        logits = Model().apply(weights, x)
        return optax.softmax_cross_entropy_with_integer_labels(logits, labels).mean()

    def step(weights: Any, x: jax.Array) -> Any:
        value, gradients = jax.value_and_grad(loss)(weights, x)
        return value, jax.tree.map(lambda w, g: w - 0.01 * g, weights, gradients)

    def draw(like: Any) -> jax.Array:
        """Weights of the variance 2 / fan-in, which keeps activations near 1."""
        rng = np.random.default_rng(like.shape)
        deviation = math.sqrt(2 / math.prod(like.shape[:-1])) if like.ndim > 1 else 0.1
        return jnp.asarray(rng.standard_normal(like.shape, np.float32) * deviation)

    x = _random(shape)
    weights = jax.tree.map(draw, jax.eval_shape(Model().init, jax.random.key(0), x))
    yield Case(name, "inference", Model().apply, (weights, x))
    yield Case(name, "training", step, (weights, x))


def _compile(case: Case) -> Callable[[], Any]:
    executable = jax.jit(case.function).lower(*case.arguments).compile()
    return lambda: jax.block_until_ready(executable(*case.arguments))


def _measure(case: Case, rounds: int, threaded: bool) -> tuple[float, float, str]:
    """Seconds without and with poolir, and how many of the poolings it took."""
    stock = _compile(case)
    with poolir.jax.enable():
        ours = _compile(case)
    entries = poolir.jax.report(clear=True)
    taken = sum(entry.calls for entry in entries if entry.ran_in == "poolir")
    for expected, found in zip(jax.tree.leaves(stock()), jax.tree.leaves(ours()), strict=True):
        error = np.abs(np.asarray(found) - np.asarray(expected)).max()
        if not error <= _TOLERANCE * np.abs(np.asarray(expected)).max():
            raise SystemExit(f"error: a result of {case.name}, {case.task}, is off by {error:.3g}")
    contenders = [Entry(case.name, Call(run), None, ()) for run in (stock, ours)]
    before, after = map(
        statistics.median, time_rounds(contenders, rounds, threaded, lambda _: None)
    )
    return before, after, f"{taken} of {sum(entry.calls for entry in entries)}"


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("subject", choices=("layers", "models"))
    add("--only", type=re.compile, default="", metavar="REGEX", help="only names that match")
    add("--suite", type=Path, default=Path(__file__).with_name("layers.csv"), metavar="CSV")
    add("--layout", choices=("channels_last", "channels_first"), default="channels_last")
    add("--rounds", type=int, default=5, metavar="N", help="default: 5")
    add("--threads", type=int, default=1, metavar="N", help="default: 1")
    add("--markdown", action="store_true", help="print Markdown tables")
    options = parser.parse_args()
    cpus = sorted(os.sched_getaffinity(0))
    if options.rounds < 1 or not 1 <= options.threads <= len(cpus):
        parser.error(f"expected at least 1 round, and 1 to {len(cpus)} threads")
    # XLA and poolir both start a thread for each CPU that the process may use.
    os.sched_setaffinity(0, cpus[-options.threads :])

    if options.subject == "models":
        subjects = [(name, _model_cases(name)) for name in _MODELS]
    else:
        is_last = options.layout == "channels_last"
        subjects = []
        for layer in read_suite(options.suite):
            if layer.adaptive or layer.kind == "lp":
                warn(f"{layer.name} is left out: JAX has no adaptive or lp pooling")
            else:
                subjects.append((layer.name, _layer_cases(layer, is_last)))
    subjects = [(name, cases) for name, cases in subjects if options.only.search(name)]
    if not subjects:
        parser.error(f"no name matches {options.only.pattern!r}")

    print(f"jax {jax.__version__}, f32, {options.threads} thread(s), times in µs")
    columns = {"name": -max(len(name) for name, _ in subjects), "task": -13, "XLA": 10}
    table = Table(columns | {"poolir": 10, "speed-up": 1, "poolings taken": 1}, options.markdown)
    ratios: dict[str, list[tuple[float, str]]] = {}
    for case in (case for _, cases in subjects for case in cases):
        before, after, taken = _measure(case, options.rounds, options.threads > 1)
        ratios.setdefault(case.task, []).append((before / after, case.name))
        times = (f"{seconds * 1e6:.1f}" for seconds in (before, after))
        table.add([case.name, case.task, *times, f"{before / after:.2f}", taken])
    table = Table({"task": -13, "geomean": 1, "worst": 1, "worst case": -1}, options.markdown)
    for task, ranked in ratios.items():
        mean = statistics.geometric_mean(ratio for ratio, _ in ranked)
        table.add([task, f"{mean:.2f}", f"{min(ranked)[0]:.2f}", min(ranked)[1]])


if __name__ == "__main__":
    main()
