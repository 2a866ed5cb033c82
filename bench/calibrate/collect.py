"""Compiles, checks and times the candidates of problems."""

import contextlib
import dataclasses
import functools
import math
import multiprocessing
import os
import statistics
import time
from collections.abc import Callable, Iterable, Iterator, Sequence

from bench import compiled
from bench.arm import objects
from bench.calibrate.planner import Planner, Target
from bench.calibrate.problems import named
from bench.calibrate.store import GIGAHERTZ, Timing, Timings
from bench.problem import Call
from bench.report import show_progress

_HOPELESS = 8
"""An outline that costs so many times the least by the model is not run."""
_CLOSE = 1.5
"""The second fastest outline has its variants timed too, if it is within this factor."""
_ROUNDS = 5
_SAMPLE_SECONDS = 3e-4
_ANCHORS = 2
"""So many stored plans are timed again beside new ones, to put both on one scale."""
_WORKERS = len(os.sched_getaffinity(0))


class _Cores:
    """Workers compile side by side, but one that times has the machine to itself."""

    def __init__(self) -> None:
        self._turn = multiprocessing.Lock()
        self._free = multiprocessing.Semaphore(_WORKERS)

    @contextlib.contextmanager
    def take(self, count: int) -> Iterator[None]:
        with self._turn:
            for _ in range(count):
                self._free.acquire()
        try:
            yield
        finally:
            for _ in range(count):
                self._free.release()


_cores = _Cores()
_planner = functools.cache(Planner)


def _best_time(run: Callable[[], object]) -> float:
    """In nanoseconds. The first call brings the data into the caches."""
    run()
    best, end = math.inf, time.perf_counter() + _SAMPLE_SECONDS
    while (start := time.perf_counter()) < end or best == math.inf:
        run()
        best = min(best, time.perf_counter() - start)
    return best * 1e9


class _Session:
    """The candidates of one problem."""

    def __init__(self, target: Target, name: str, stored: dict[str, Timing]) -> None:
        self._planner, self._name = _planner(target), name
        options = "target=host" if target.cpu else ""
        self._problem = dataclasses.replace(named(name), options=options)
        self.answer = self._planner.ask(self._problem, stored, choose=True, count=True)
        self._work = self.answer.get("work", {})
        self._stored = {
            plan: timing
            for plan, timing in stored.items()
            if self._work.get(plan, {}).get("size") == timing.ops
        }
        self.times = {plan: timing.nanoseconds for plan, timing in self._stored.items()}
        self._calls: dict[str, Call] = {}

    def cost(self, plans: Iterable[str]) -> dict[str, float]:
        plans = list(plans)
        missing = [plan for plan in plans if plan not in self._work]
        self._work |= self._planner.ask(self._problem, missing, count=True)["work"]
        return {plan: self._work[plan]["cost"] for plan in plans}

    def variants(self, plan: str) -> list[str]:
        return list(self._planner.ask(self._problem, [plan])["variants"][plan])

    def _module(self, plan: str) -> str:
        return self.answer["module"].replace("PLAN", plan)

    def _compile(self, plan: str) -> Call:
        with _cores.take(1):
            call = compiled.call_of(self._module(plan), self._problem)
            if fault := self._problem.find_fault(call):
                raise RuntimeError(f"{self._name} is wrong with {plan}: {fault}")
        self._calls[plan] = call
        return call

    def _first_time(self, plan: str) -> float:
        return _best_time(self._compile(plan).run)

    def add(self, plans: Iterable[str]) -> None:
        """Time those that are new roughly, which is enough to tell where to look further."""
        for plan in self.cost(plans):
            if plan not in self.times:
                self.times[plan] = self._first_time(plan)

    def finish(self) -> dict[str, Timing]:
        if not self._calls:
            return self._stored
        anchors = sorted(self._stored, key=self.times.__getitem__)[:_ANCHORS]
        for plan in anchors:
            self._compile(plan)
        best = {plan: math.inf if plan in anchors else self.times[plan] for plan in self._calls}
        with _cores.take(_WORKERS):
            for round_ in range(_ROUNDS):
                least = min(best.values()) if round_ else math.inf
                for plan, call in self._calls.items():
                    if best[plan] <= 2 * least:
                        best[plan] = min(best[plan], _best_time(call.run))
        scale = statistics.geometric_mean([self.times[p] / best[p] for p in anchors] or [1])
        new = {plan: Timing(best[plan] * scale, self._work[plan]["size"]) for plan in best}
        return new | self._stored


class _EstimatedSession(_Session):
    """An estimate has no noise, so the first is final."""

    def _first_time(self, plan: str) -> float:
        try:
            estimate = objects.of_module(self._module(plan), self._problem, objects.NEON)
        except RuntimeError as error:
            raise RuntimeError(f"{self._name} fails with {plan}: {error}") from None
        return statistics.geometric_mean(estimate.cycles.values()) / GIGAHERTZ

    def finish(self) -> dict[str, Timing]:
        return {plan: Timing(each, self._work[plan]["size"]) for plan, each in self.times.items()}


def _time_problem(
    kind: type[_Session], job: tuple[Target, str, dict[str, Timing]]
) -> dict[str, Timing]:
    """All outlines, the variants of the fastest, and the search's choice with its variants."""
    session = kind(*job)
    if not session.answer:
        return {}
    costs = session.cost(session.answer["outlines"])
    outlines = [plan for plan in costs if costs[plan] <= _HOPELESS * min(costs.values())]
    session.add(outlines)
    outlines.sort(key=session.times.__getitem__)
    close = [p for p in outlines[:2] if session.times[p] <= _CLOSE * session.times[outlines[0]]]
    for plan in [*close, session.answer["chosen"]]:
        session.add([plan, *session.variants(plan)])
    return session.finish()


def collect(timings: Timings, names: Sequence[str]) -> None:
    """Add what `timings` lacks for these problems, and replace what has gone stale."""
    jobs = [(timings.target, name, timings.problems.get(name, {})) for name in names]
    work = functools.partial(
        _time_problem, _EstimatedSession if timings.are_estimates else _Session
    )
    try:
        with multiprocessing.get_context("fork").Pool(_WORKERS) as pool:
            results = zip(names, pool.imap(work, jobs), strict=True)
            for done, (name, plans) in enumerate(results, 1):
                show_progress(f"[{done}/{len(names)}] {name}: {len(plans)} candidates")
                if plans:
                    timings.problems[name] = plans
    finally:
        timings.save()
