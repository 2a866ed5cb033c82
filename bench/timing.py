"""Time calls in interleaved rounds, so that a noisy machine slows all of them alike."""

import dataclasses
import math
import random
import time
import timeit
from collections.abc import Callable, Sequence

from bench.problem import Call, Problem

_SAMPLE_SECONDS = 2e-3
_OVERHEAD_SAMPLE_SECONDS = 2e-4
_WARM_UP_BELOW_SECONDS = 1e-2
_LEAST_NET_SHARE = 0.25


class _Sampler:
    """Times enough back-to-back runs of a call to fill a sample."""

    def __init__(self, call: Call, seconds: float, threaded: bool) -> None:
        self._call = call
        self._threaded = threaded
        self._timer = timeit.Timer(call.run)
        call.activate()
        once = self._timer.timeit(1)
        self._warms_up = once < _WARM_UP_BELOW_SECONDS
        self._runs = math.ceil(seconds / (self._timer.timeit(1) if self._warms_up else once))

    def sample(self) -> float:
        self._call.activate()
        if self._warms_up:
            self._timer.timeit(max(2, self._runs // 2))
        cpu_start = time.process_time()
        seconds = self._timer.timeit(self._runs)
        if not self._threaded:  # CPU time leaves out the turns of other processes.
            seconds = min(seconds, time.process_time() - cpu_start)
        return seconds / self._runs


@dataclasses.dataclass(frozen=True)
class Entry:
    name: str
    call: Call
    overhead: Call | None
    """The same call on a miniature problem, whose time is taken off."""
    problems: tuple[Problem, ...]
    """The owners of the buffers that the calls point into."""


def _wait_for_spinning_threads() -> None:
    """Let the previous library's idle workers go to sleep, and free their cores."""
    pause = 0.01
    for _ in range(50):
        before = time.process_time()
        time.sleep(pause)
        if time.process_time() - before < pause / 4:
            return


def time_rounds(
    entries: Sequence[Entry], rounds: int, threaded: bool, on_round: Callable[[int], None]
) -> list[list[float]]:
    """Return each entry's seconds per call, round by round."""
    samplers = [_Sampler(entry.call, _SAMPLE_SECONDS, threaded) for entry in entries]
    overheads = [
        _Sampler(entry.overhead, _OVERHEAD_SAMPLE_SECONDS, threaded) if entry.overhead else None
        for entry in entries
    ]
    gross: list[list[float]] = [[] for _ in entries]
    least_overhead = [math.inf if overhead else 0.0 for overhead in overheads]
    for round_ in range(rounds):
        on_round(round_)
        for index in random.Random(round_).sample(range(len(entries)), len(entries)):
            if threaded:
                _wait_for_spinning_threads()
            gross[index].append(samplers[index].sample())
            if overhead := overheads[index]:
                least_overhead[index] = min(least_overhead[index], overhead.sample())
    return [
        [max(seconds - overhead, seconds * _LEAST_NET_SHARE) for seconds in samples]
        for samples, overhead in zip(gross, least_overhead, strict=True)
    ]
