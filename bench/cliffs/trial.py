"""Compiles, checks and times one problem in a child process, which a timer ends if it stalls."""

import dataclasses
import functools
import math
import multiprocessing
import signal
import time
from collections.abc import Callable
from multiprocessing.connection import Connection

import numpy as np

from bench import compiled
from bench.problem import Problem, aligned

_LEAST_ELEMENT_BYTES = 4
_COMPILE_LIMIT_SECONDS = 20
_BUDGET_SECONDS = 0.01
_LEAST_RUNS = 3
"""The first pays for the pages that it touches."""
_MOST_RUNS = 20


@dataclasses.dataclass(frozen=True)
class Trial:
    """What a child has found out. Times are seconds."""

    copy: float = math.nan
    compilation: float = math.nan
    call: float = math.nan
    timed_out: bool = False
    """If so, `call` is the limit, and the result is not checked."""
    fault: str | None = None

    @property
    def ratio(self) -> float:
        return math.inf if self.fault else self.call / self.copy


def _time(run: Callable[[], object], limit: float) -> float:
    signal.setitimer(signal.ITIMER_PROF, limit)
    start = time.perf_counter()
    run()
    seconds = time.perf_counter() - start
    signal.setitimer(signal.ITIMER_PROF, 0)
    return seconds


def _best_time(run: Callable[[], object], limit: float) -> float:
    times = [_time(run, limit) for _ in range(_LEAST_RUNS)]
    while len(times) < _MOST_RUNS and sum(times) < _BUDGET_SECONDS:
        times.append(_time(run, limit))
    return min(times)


def _copy_for(problem: Problem) -> Callable[[], object]:
    """A copy whose reads and writes add up to the bytes that the operands hold."""
    inputs, outputs = problem.buffers()
    total = sum(each.size * max(each.itemsize, _LEAST_ELEMENT_BYTES) for each in inputs + outputs)
    return functools.partial(np.copyto, *(aligned((total // 2,), np.uint8) for _ in range(2)))


def _work(problem: Problem, limit: float, parent: Connection) -> None:
    """Send each field of a Trial as soon as it is known."""
    try:
        parent.send({"copy": _best_time(_copy_for(problem), _COMPILE_LIMIT_SECONDS)})
        calls = []
        compile_ = functools.partial(calls.extend, compiled.prepare(problem))
        parent.send({"compilation": _time(compile_, _COMPILE_LIMIT_SECONDS)})
        calls[0].activate()
        seconds = _best_time(calls[0].run, limit)
        parent.send({"call": seconds, "fault": problem.compare(problem.results())})
    except (MemoryError, RuntimeError, ValueError) as error:
        parent.send({"fault": str(error).splitlines()[0]})


def attempt(problem: Problem, limit: float) -> Trial:
    """`limit` is the CPU time that one call may take."""
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)
    child = context.Process(target=_work, args=(problem, limit, sender))
    child.start()
    child.join()
    fields = {}
    while receiver.poll():
        fields |= receiver.recv()
    if child.exitcode == -signal.SIGPROF and "compilation" in fields:
        return Trial(**fields, call=limit, timed_out=True)
    if child.exitcode == -signal.SIGPROF:
        fields["fault"] = f"still compiling after {_COMPILE_LIMIT_SECONDS} s"
    elif child.exitcode:
        fields["fault"] = f"the process ended with status {child.exitcode}"
    return Trial(**fields)
