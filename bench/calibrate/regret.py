"""The regret: the time of the plan that the search picks, over that of the fastest candidate."""

import statistics
from collections.abc import Iterable, Mapping

from bench.calibrate.planner import Planner
from bench.calibrate.problems import named
from bench.calibrate.store import Timing, Timings
from bench.cliffs.problems import describe
from bench.report import Table

_WORST_ROWS = 5
_TUNING = ("width", "rows", "columns", "row_tile", "column_tile", "channel_tile", "task_bytes")
"""Fields whose values are sizes, not techniques that a plan could do without."""


def _title(timings: Timings) -> str:
    return timings.family + ", by estimates" * timings.are_estimates


def _fastest(plans: Iterable[Timing]) -> float:
    return min(timing.nanoseconds for timing in plans)


def regrets(timings: Timings, names: Iterable[str]) -> dict[str, float]:
    """Of each problem whose chosen plan has a timing."""
    planner, found = Planner(timings.target), {}
    for name in names:
        plans = timings.problems[name]
        if chosen := plans.get(planner.ask(named(name), choose=True).get("chosen", "")):
            found[name] = chosen.nanoseconds / _fastest(plans.values())
    return found


def print_regrets(timings: Timings, groups: Mapping[str, list[str]]) -> None:
    columns = ("problems", "not timed", "geometric mean", "90th percentile", "worst")
    table = Table({_title(timings): -36} | dict.fromkeys(columns, 1), markdown=False)
    everything: dict[str, float] = {}
    parts = {
        f"{label}, {sizes}": [name for name in names if named(name).dynamic == dynamic]
        for label, names in groups.items()
        for sizes, dynamic in (("static", False), ("dynamic", True))
    }
    for label, names in parts.items():
        found = regrets(timings, names)
        everything |= found
        if len(found) > 1:
            values = list(found.values())
            tail = statistics.quantiles(values, n=10)[-1]
            figures = (statistics.geometric_mean(values), tail, max(values))
            counts = (len(names), len(names) - len(found))
            table.add([label, *map(str, counts), *(f"{figure:.3f}" for figure in figures)])
    for name in sorted(everything, key=everything.__getitem__, reverse=True)[:_WORST_ROWS]:
        print(f"{everything[name]:.2f}  {name}  {describe(named(name))}")


def _techniques(plan: str) -> set[str]:
    fields = dict(field.split(" = ") for field in plan.split(", "))
    found = {f"{fields.pop('strategy')} along the {fields.pop('lanes')}"}
    for name, value in fields.items():
        if name not in _TUNING:
            found.add(name if value == "true" or value.isdecimal() else f"{name} = {value}")
    return found


def print_techniques(timings: Timings) -> None:
    """What the fastest plans would lose without each technique, where one was timed without it."""
    losses: dict[str, list[float]] = {}
    for plans in timings.problems.values():
        used = {plan: _techniques(plan) for plan in plans}
        for technique in set().union(*used.values()):
            if others := [plans[plan] for plan in plans if technique not in used[plan]]:
                losses.setdefault(technique, []).append(_fastest(others) / _fastest(plans.values()))
    columns = ("problems", "10% slower without", "worst")
    table = Table({_title(timings): -28} | dict.fromkeys(columns, 1), markdown=False)
    for technique, values in sorted(losses.items()):
        slower = sum(value > 1.1 for value in values)
        table.add([technique, str(len(values)), str(slower), f"{max(values):.2f}"])
