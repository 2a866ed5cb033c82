"""Time the suites' layers with a border mode, or skipping NaN, over the same layers without.

A border's results are checked against those of a padded copy, and its gradient against them.
"""

import argparse
import math
import statistics
import timeit
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import poolir

from bench import machine
from bench.layers import Layer, read_suite
from bench.reference import Array
from bench.report import Table, show_progress

_MODES = ("reflect", "symmetric", "edge", "wrap", "constant")
_MOST_ELEMENTS = 1 << 22


class _Pooling:
    def __init__(self, layer: Layer, layout: str) -> None:
        self._layer, self._layout = layer, layout
        self._pool = getattr(poolir, f"pool{layer.rank}d")
        self._grad = getattr(poolir, f"pool{layer.rank}d_grad")
        self._pads = tuple(zip(layer.pad_begin, layer.floor_pad_end, strict=True))
        shape = self._place(layer.batch, layer.channels, layer.input)
        self.x = np.random.default_rng(0).random(shape, np.float32)

    def _place(self, batch: Any, channels: Any, spatial: Any) -> tuple[Any, ...]:
        is_last = self._layout == "channels_last"
        return (batch, *spatial, channels) if is_last else (batch, channels, *spatial)

    def _arguments(self, pads: object) -> tuple[Any, ...]:
        layer = self._layer
        return layer.kind, layer.kernel, layer.strides, pads, layer.dilations, "floor", self._layout

    def by_padding(self, mode: Any) -> Array:
        padded = np.pad(self.x, self._place((0, 0), (0, 0), self._pads), mode)
        return np.asarray(self._pool(padded, *self._arguments(0)))

    def calls(self, expected: Array | None, **options: str) -> dict[str, Callable[[], object]]:
        x, arguments = self.x, self._arguments(self._pads)
        y, dx, indices = self._pool(x, *arguments, **options), np.empty_like(x), None
        calls = {"forward": lambda: self._pool(x, *arguments, y, **options)}
        if self._layer.kind == "max":
            calls["indices"] = lambda: self._pool(x, *arguments, y, return_indices=True, **options)
            indices = calls["indices"]()[1]
        dy = y.copy()
        calls["backward"] = lambda: self._grad(dy, x, *arguments, dx, indices=indices, **options)
        calls["backward"]()
        if expected is not None:
            np.testing.assert_allclose(y, expected, 1e-4)
            np.testing.assert_allclose((dx * x).sum(dtype=float), (dy * y).sum(dtype=float), 1e-4)
        return calls


def _ratio(call: Callable[[], object], plain: Callable[[], object]) -> float:
    least = [math.inf, math.inf]
    for _ in range(3):
        for at, each in enumerate((call, plain)):
            least[at] = min(least[at], *timeit.repeat(each, number=1, repeat=5))
    return least[0] / least[1]


def _ratios(layer: Layer, layout: str) -> Iterator[tuple[str, str, float]]:
    pooling = _Pooling(layer, layout)
    plain, variants = pooling.calls(None), {}
    if any(layer.pad_begin):
        variants = {m: pooling.calls(pooling.by_padding(m), pad_mode=m) for m in _MODES}
    if layer.kind == "avg":
        expected = np.array(plain["forward"]())
        variants["nan = ignore"] = pooling.calls(expected, nan="ignore")
    for clause, calls in variants.items():
        for task, call in calls.items():
            yield clause, task, _ratio(call, plain[task])


def main() -> None:
    parser = argparse.ArgumentParser("./dev bench --mode clauses", description=__doc__)
    parser.add_argument("--suite", type=Path, default=Path(__file__).with_name("layers.csv"))
    parser.add_argument("--markdown", action="store_true", help="print a Markdown table")
    options = parser.parse_args()
    poolir.set_num_threads(1)
    found: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for layer in read_suite(options.suite):
        elements = layer.batch * layer.channels * math.prod(layer.input)
        for layout in ("channels_last", "channels_first"):
            show_progress(f"{layer.name} {layout}")
            if not layer.adaptive and elements <= _MOST_ELEMENTS:
                for clause, task, ratio in _ratios(layer, layout):
                    found[clause][task].append(ratio)
    print(f"{machine.describe()}, 1 thread: the geometric mean and the worst")
    tasks = ("forward", "indices", "backward")
    table = Table({"clause": -12} | dict.fromkeys(tasks, 11), options.markdown)
    for clause, own in found.items():
        cells = (
            f"{statistics.geometric_mean(own[task]):.2f} / {max(own[task]):.2f}"
            if own[task]
            else ""
            for task in tasks
        )
        table.add([clause, *cells])


if __name__ == "__main__":
    main()
