"""Set up, check and time every contender on one problem."""

import dataclasses
import importlib
import statistics
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from bench.problem import Prepare, Problem
from bench.timing import Entry, time_rounds

_OTHER_LAYOUT = {"channels_last": "channels_first", "channels_first": "channels_last"}


@dataclasses.dataclass(frozen=True)
class Contender:
    """One column of times."""

    name: str
    module: str
    """The module of this package that holds `function`, imported on first use."""
    function: str = "prepare"
    arguments: Mapping[str, Any] = dataclasses.field(default_factory=dict)
    vary: Callable[[Problem], Problem] = lambda problem: problem
    """Makes its problem from the others', where they differ."""
    is_rival: bool = False
    """A rival's call overhead is not counted, and a wrong result only rules it out."""

    def load(self) -> Prepare:
        function = getattr(importlib.import_module(f"bench.{self.module}"), self.function)
        return lambda problem: function(problem, **self.arguments)


@dataclasses.dataclass(frozen=True)
class Row:
    layer: str
    layout: str
    rounds: Mapping[str, Sequence[float]]
    """Seconds per call in each round, for the contenders that can run the layer."""

    def seconds(self, name: str) -> float | None:
        return statistics.median(self.rounds[name]) if name in self.rounds else None

    def fastest(self, names: Sequence[str]) -> str | None:
        present = (name for name in names if name in self.rounds)
        return min(present, key=lambda name: statistics.median(self.rounds[name]), default=None)

    def ratio(self, numerators: Sequence[str], denominator: str) -> float | None:
        """The median over rounds of the fastest numerator's time over the denominator's."""
        numerator = self.fastest(numerators)
        if numerator is None or denominator not in self.rounds:
            return None
        pairs = zip(self.rounds[numerator], self.rounds[denominator], strict=True)
        return statistics.median(above / below for above, below in pairs)


def _problems(contender: Contender, problem: Problem) -> Iterator[Problem]:
    problem = contender.vary(problem)
    yield problem
    # With one channel the plain layouts are the same memory, so either kernel will do.
    if contender.is_rival and problem.layer.channels == 1 and problem.layout in _OTHER_LAYOUT:
        yield dataclasses.replace(problem, layout=_OTHER_LAYOUT[problem.layout])


def _entries(
    contender: Contender, problem: Problem, warn: Callable[[str], None]
) -> Iterator[Entry]:
    prepare = contender.load()
    for own in _problems(contender, problem):
        miniature = own.miniature()
        for call in prepare(own):
            if fault := own.find_fault(call):
                message = f"{contender.name} is wrong on {own.layer.name}, {own.layout}: {fault}"
                if not contender.is_rival:
                    raise RuntimeError(message)
                warn(f"{message}; it is left out")
                continue
            overhead = next(prepare(miniature), None) if contender.is_rival else None
            yield Entry(contender.name, call, overhead, (own, miniature))


def measure(
    problem: Problem,
    contenders: Sequence[Contender],
    rounds: int,
    on_round: Callable[[int], None],
    warn: Callable[[str], None],
) -> Row:
    """Time each way that a contender has of solving the problem, and keep its fastest."""
    entries = [entry for each in contenders for entry in _entries(each, problem, warn)]
    timed = zip(entries, time_rounds(entries, rounds, problem.threads > 1, on_round), strict=True)
    slowest_first = sorted(timed, key=lambda pair: statistics.median(pair[1]), reverse=True)
    best = {entry.name: samples for entry, samples in slowest_first}
    return Row(problem.layer.name, problem.layout, best)
