"""Finds the weights under which the costs rank the stored candidates as their timings do."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import torch

from bench.calibrate import weights
from bench.calibrate.planner import Planner
from bench.calibrate.problems import named
from bench.calibrate.store import Timings

_START = {"Call": 10, "ScalarDivide": 2, "ByLane": 0.4, "LastRead": 1, "LastWrite": 1}
"""Nanoseconds of the slow units that few problems have. The others start at a tenth."""
_CALL_NANOSECONDS = 300
"""What every timing includes for the call from Python."""
_STEPS = 300
_TOLERANCE = 0.05
"""Errors below this share count by their square, and larger ones only by their size."""
_LEVEL = 0.15
"""The part of the loss for an error that all candidates of a problem have in common."""
_REGRET, _TEMPERATURE = 2, 0.06
"""The part for the regret of a choice that is random among costs so close."""
_RESTRAINT = 3e-5
"""The pull towards the start, for units that the timings say little about."""
_UNSEEN = ("SplitLoad", "SplitStore", "Stall", "Conflict", "SharedConflict", "StoreStream")
"""Beside the caches' units, those that depend on addresses, which llvm-mca does not see."""


class Model:
    """The formula of lib/Schedule/Cost.cpp, for many kernels at once and with gradients."""

    def __init__(self, works: Iterable[Mapping[str, Any]]) -> None:
        resources = weights.resources()
        self.units = list(resources)
        names = sorted(set(resources.values()) - {"Cache"})
        self._groups = torch.tensor([[resources[u] == n for n in names] for u in self.units])
        self._serial = names.index("Serial")

        def tally(counts: Mapping[str, float]) -> list[float]:
            return [counts.get(unit, 0.0) for unit in self.units]

        works = list(works)
        blocks = [(number, each) for number, work in enumerate(works) for each in work["blocks"]]
        self._traffic = torch.tensor(np.array([tally(work["traffic"]) for work in works]))
        self._blocks = torch.tensor(np.array([tally(each["each"]) for _, each in blocks]))
        self._runs = torch.tensor([float(each["runs"]) for _, each in blocks], dtype=torch.float64)
        self._owners = torch.tensor([number for number, _ in blocks])

    def costs(self, nanoseconds: torch.Tensor) -> torch.Tensor:
        busy = self._blocks @ (self._groups * nanoseconds[:, None])
        serial = busy[:, self._serial]
        # The small term keeps the root's slope finite.
        each = ((busy**2).sum(1) - serial**2 + 1e-12).sqrt() + serial
        issue = torch.zeros_like(self._traffic[:, 0]).index_add(0, self._owners, each * self._runs)
        return torch.hypot(issue, self._traffic @ nanoseconds)


def _borrowed(timings: Timings) -> dict[str, int]:
    """Estimates hold nothing of these units, so they keep the weights of `sse`."""
    if not timings.are_estimates:
        return {}
    resources, sse = weights.resources(), weights.read("sse")
    return {unit: sse[unit] for unit in resources if resources[unit] == "Cache" or unit in _UNSEEN}


def fit(timings: Timings, names: Iterable[str]) -> dict[str, int]:
    """The picoseconds of each unit. Timings of code that has changed since are left out."""
    planner = Planner(timings.target)
    rows = []
    for number, name in enumerate(names):
        plans = timings.problems[name]
        works = planner.ask(named(name), plans, count=True).get("work", {})
        rows += [
            (number, plans[plan].nanoseconds, work)
            for plan, work in works.items()
            if work["size"] == plans[plan].ops
        ]
    if not rows:
        raise ValueError(f"no timing of {timings.family} is of today's code: collect them again")
    model = Model(work for _, _, work in rows)
    owners = torch.tensor([number for number, _, _ in rows]).unique(return_inverse=True)[1]
    times = torch.tensor([time for _, time, _ in rows], dtype=torch.float64).log()

    def per_problem(values: torch.Tensor, how: str = "sum") -> torch.Tensor:
        empty = values.new_zeros(int(owners.max()) + 1)
        return empty.scatter_reduce(0, owners, values, how, include_self=False)

    # Only the order among the fast candidates matters, so each counts by its speed.
    lost = times - per_problem(times, "amin")[owners]
    shares = (-lost).exp() / per_problem((-lost).exp())[owners]
    start = torch.tensor([_START.get(u, 0.1) for u in model.units], dtype=torch.float64).log()
    borrowed = _borrowed(timings)
    seen = torch.tensor([unit not in borrowed for unit in model.units])
    call = 0 if timings.are_estimates else _CALL_NANOSECONDS
    logs = start.clone().requires_grad_()
    optimizer = torch.optim.LBFGS([logs], max_iter=_STEPS, line_search_fn="strong_wolfe")

    def loss() -> torch.Tensor:
        optimizer.zero_grad()
        costs = (model.costs(logs.clamp(-12, 5).exp() * seen) + call).log()
        level = per_problem(shares * (costs - times))
        errors = ((costs - times - level[owners]) ** 2 + _TOLERANCE**2).sqrt()
        odds = ((per_problem(costs.detach(), "amin")[owners] - costs) / _TEMPERATURE).exp()
        total = (
            per_problem(shares * errors)
            + _LEVEL * (level**2 + (2 * _TOLERANCE) ** 2).sqrt()
            + _REGRET * per_problem(odds * lost) / per_problem(odds)
        ).mean() + _RESTRAINT * ((logs - start) ** 2).sum()
        total.backward()
        return total

    optimizer.step(loss)
    fitted = (logs.detach().exp() * 1000).round().tolist()
    return {unit: int(weight) for unit, weight in zip(model.units, fitted, strict=True)} | borrowed
