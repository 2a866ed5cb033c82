"""The rows of the table: which problems each has, and what is compared on them."""

import dataclasses
import functools
import itertools
from collections.abc import Callable, Iterator, Sequence

import ml_dtypes
import numpy as np

from bench.arm import objects, runtime
from bench.arm.cycles import Estimate
from bench.chains.catalogue import CHAINS
from bench.chains.problem import ChainProblem
from bench.layers import Layer
from bench.problem import Problem, Task

_LAST, _FIRST = ("channels_last",), ("channels_first",)
_PLAIN = _LAST + _FIRST


@dataclasses.dataclass(frozen=True)
class Row:
    title: str
    layouts: Sequence[str] = _LAST
    dtypes: Sequence[type] = (np.float32,)
    tasks: Sequence[Task] = ("forward",)
    kinds: Sequence[str] = ("max", "avg")
    encoding: str = "plane"
    subject: Callable[[Problem], Estimate] = objects.estimate
    baseline: tuple[str, Callable[[Problem], Estimate]] | None = None
    """What takes the place of the peers, with its name."""
    has_chains: bool = False

    def problems(self, layers: Sequence[Layer], options: str) -> Iterator[Problem]:
        """In a row of chains, their layers take the place of these."""
        layers = [chain.layer for chain in CHAINS.values()] if self.has_chains else layers
        cases = itertools.product(layers, self.dtypes, self.tasks, self.layouts)
        for layer, dtype, task, layout in cases:
            if layer.kind in self.kinds and (layer.selects or task != "indices"):
                problem = Problem(layer, layout, task, np.dtype(dtype), 1, options, self.encoding)
                yield ChainProblem.around(problem) if self.has_chains else problem


def _in_f32(problem: Problem) -> Estimate:
    return objects.estimate(dataclasses.replace(problem, dtype=np.dtype(np.float32)))


def _unfused(problem: Problem) -> Estimate:
    return objects.estimate(dataclasses.replace(problem, options=f"{problem.options} fuse=off"))


_f16_row = functools.partial(
    Row, dtypes=(np.float16,), subject=functools.partial(objects.estimate, build=objects.FP16)
)

USUAL_ROWS = {
    "f32": Row("f32, channels-last"),
    "f32-planes": Row("f32, channels-first and blocked", (*_FIRST, "blocked")),
    "int8": Row("int8 and uint8, channels-last", dtypes=(np.int8, np.uint8)),
    "f16-max": _f16_row("f16 maxima", kinds=("max",)),
    "f16-avg": _f16_row("f16 averages, which the peers sum in f16", kinds=("avg",)),
    "training": Row("indices and gradients", _PLAIN, tasks=("indices", "backward")),
    "poolrt": Row(
        "libpoolrt", _PLAIN, tasks=("backward",), encoding="window", subject=runtime.estimate
    ),
    "sve": Row(
        "our NEON over what runs on an SVE core of 128 bits",
        _PLAIN,
        (np.float32, np.uint8),
        subject=functools.partial(objects.estimate, build=objects.ON_SVE),
        baseline=("neon", objects.estimate),
    ),
}
ROWS = USUAL_ROWS | {
    "sve-training": dataclasses.replace(
        USUAL_ROWS["sve"],
        title="our NEON over an SVE core, indices and gradients",
        dtypes=(np.float32,),
        tasks=("indices", "backward"),
    ),
    "int8-first": Row("int8 and uint8, channels-first", _FIRST, (np.int8, np.uint8)),
    "f16-first": _f16_row("f16, channels-first", _FIRST),
    "bf16": Row("our f32 over our bf16", _PLAIN, (ml_dtypes.bfloat16,), baseline=("f32", _in_f32)),
    "chains": Row(
        "chains, unfused over fused", _PLAIN, baseline=("unfused", _unfused), has_chains=True
    ),
}
