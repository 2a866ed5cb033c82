"""What runs in the process of one side."""

import importlib
import random
import timeit

import numpy as np

from bench.interfaces.cases import Case
from bench.reference import Array

INTERFACES = {
    "numpy": ("in_numpy", {}, 1.5),
    "torch": ("in_torch", {}, 1.5),
    "torch.compile": ("in_torch", {"compiles": True}, 0.25),
    "jax": ("in_jax", {}, 0.5),
    "onnx": ("in_onnx", {}, 0.5),
    "c": ("in_c", {}, 0.5),
    **{peer: ("in_filters", {"peer": peer}, 1) for peer in ("scipy", "opencv", "bottleneck")},
}
"""Each one's module, its arguments, and its share of `--calls`."""
_SAMPLE_SECONDS = 2e-3

_current: list[Case] = []
"""A worker's case."""


def start(interface: str, seed: str, is_ours: bool) -> tuple[str, float, Array]:
    module, arguments, _ = INTERFACES[interface]
    prepare = importlib.import_module(f"bench.interfaces.{module}").prepare
    _current[:] = [case := prepare(random.Random(seed), is_ours, **arguments)]
    result = case.run()
    values = np.array(result.detach() if hasattr(result, "detach") else result, float)
    return case.name, case.error, values


def sample(least: float) -> float:
    runs = max(1, int(_SAMPLE_SECONDS / least))
    return min(least, min(timeit.repeat(_current[0].run, number=runs, repeat=3)) / runs)
