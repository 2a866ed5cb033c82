"""The problems that are timed. Each has a name such as `cliffs/3/17`: source, seed and number."""

import dataclasses
import functools
import itertools
import math
import random
from pathlib import Path
from typing import Any

import ml_dtypes
import numpy as np

from bench.cliffs.problems import draw
from bench.layers import Layer, read_suite
from bench.problem import Problem
from bench.sweep import random_layers

FITTED_SEED, HELD_OUT_SEED = 1, 2
_FITTED = {"cliffs": 700, "layers": 100, "suites": 800}
"""How many problems of every sort, plausible layers, and real layers of the benchmark."""
_HELD_OUT = {"cliffs": 300, "layers": 100}

_LAYOUTS = ("channels_last", "channels_first")
_MODES: list[dict[str, Any]] = [
    {},
    {"task": "backward"},
    {"task": "indices"},
    {"dtype": np.dtype(np.uint8)},
    {"dtype": np.dtype(np.float16)},
    {"dtype": np.dtype(ml_dtypes.bfloat16)},
    {"dynamic": True},
]


def _posed(layer: Layer) -> list[Problem]:
    """The layer as each of the benchmark's modes runs it."""
    modes = [mode for mode in _MODES if layer.selects or mode.get("task") != "indices"]
    # A single window of dynamic size is found at run time, and has a kernel of its own.
    if math.prod(layer.output) == 1:
        modes.remove({"dynamic": True})
    plain = [Problem(layer, layout, **mode) for layout, mode in itertools.product(_LAYOUTS, modes)]
    return [*plain, Problem(layer, "blocked")]


@functools.cache
def _suites(seed: int) -> list[Problem]:
    folder = Path(__file__).parent.parent
    layers = [*read_suite(folder / "layers.csv"), *read_suite(folder / "more_layers.csv")]
    problems = [problem for layer in layers for problem in _posed(layer)]
    problems += [Problem(layer, "channels_first") for layer in read_suite(folder / "wide.csv")]
    return random.Random(seed).sample(problems, len(problems))


def names(source: str, seed: int, count: int) -> list[str]:
    most = len(_suites(seed)) if source == "suites" else count
    return [f"{source}/{seed}/{number}" for number in range(min(count, most))]


def groups(share: float, held_out_seed: int) -> dict[str, list[str]]:
    """The names of the usual problems, or of a share of them, under a label for each source."""
    return {
        f"{source}, seed {seed}, {label}": names(source, seed, round(count * share))
        for label, seed, counts in (
            ("fitted", FITTED_SEED, _FITTED),
            ("held out", held_out_seed, _HELD_OUT),
        )
        for source, count in counts.items()
    }


def is_fitted(name: str) -> bool:
    return int(name.split("/")[1]) == FITTED_SEED


def named(name: str) -> Problem:
    source, *numbers = name.split("/")
    seed, number = map(int, numbers)
    if source == "cliffs":
        return draw(seed, number, "")
    if source == "suites":
        return dataclasses.replace(_suites(seed)[number])
    return random.Random(name).choice(_posed(random_layers(number + 1, seed)[number]))
