"""Calls a library in an arm64 Python under qemu, checks its values and estimates its cycles."""

import atexit
import dataclasses
import pickle
import signal
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np

from bench.arm import cycles, system, tools
from bench.arm.cache import remembered
from bench.arm.cycles import Estimate
from bench.problem import Problem

_PROJECT = tools.SOURCES.parents[1]
_F16_SUM_TOLERANCE = 2**-5


class Library(NamedTuple):
    module: str
    """The module of bench/arm/guest whose `prepare` calls it."""
    files: tuple[Path, ...]
    """Those that decide its work, beside that module and the arm64 system."""


class _Guest:
    """A process of bench/arm/guest, which stays for all problems, since it is slow to start."""

    def __init__(self, module: str) -> None:
        system.ensure()
        self._module = module
        self._scratch = tempfile.TemporaryDirectory()
        self.trace = Path(self._scratch.name, "trace")
        environment = {
            "PYTHONHOME": system.ROOT / "usr",
            "PYTHONPATH": f"{system.WHEELS}:{_PROJECT}",
            "PYTHONHASHSEED": 0,
            "OMP_NUM_THREADS": 1,
            "OPENBLAS_NUM_THREADS": 1,
        }
        command = tools.qemu(system.ROOT, tools.NEON_CPU, self.trace)
        command += [word for each in environment.items() for word in ("-E", "{}={}".format(*each))]
        command += [str(system.PYTHON), "-m", "bench.arm.guest", module]
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        atexit.register(self._stop)

    def _stop(self) -> None:
        self._process.kill()
        self._process.wait()
        self._scratch.cleanup()

    def ask(self, request: object) -> object:
        assert self._process.stdin
        assert self._process.stdout
        pickle.dump(request, self._process.stdin)
        self._process.stdin.flush()
        try:
            return pickle.load(self._process.stdout)
        except EOFError:
            if self._process.wait() != -signal.SIGSEGV:
                raise RuntimeError(f"{self._module} ended under qemu") from None
            return "it crashes"

    @property
    def is_running(self) -> bool:
        return self._process.poll() is None


_guests: dict[str, _Guest] = {}


def _guest(module: str) -> _Guest:
    if module not in _guests or not _guests[module].is_running:
        _guests[module] = _Guest(module)
    return _guests[module]


def _find_fault(problem: Problem, results: dict[str, np.ndarray]) -> str | None:
    """In f16, the peers may flush subnormal numbers to zero, and sum without widening."""
    if problem.dtype != np.float16:
        return problem.compare(results)
    expected = problem.given("y").astype(float)
    share = 0 if problem.layer.selects else _F16_SUM_TOLERANCE
    tolerance = float(np.finfo(np.float16).smallest_normal) + share * np.abs(expected).max()
    error = np.abs(results["y"] - expected).max()
    return None if error <= tolerance else f"y is off by {error:.3g}"


def _run(library: Library, problem: Problem) -> list[Estimate | str]:
    guest, outcomes = _guest(library.module), []
    inputs = {name: problem.given(name) for name in problem.operands[0]}
    # Replacing nothing drops the arrays that the problem holds.
    results = guest.ask((dataclasses.replace(problem), inputs))
    while results is not None:
        fault = results if isinstance(results, str) else _find_fault(problem, results)
        outcomes.append(fault or cycles.estimate(guest.trace))
        results = guest.ask(None) if guest.is_running else None
    return outcomes


def outcomes(library: Library, problem: Problem) -> list[Estimate | str]:
    """For each way that the library has of solving the problem, its estimate or what is wrong."""
    guest = tools.SOURCES / "guest"
    sources = (guest / "__main__.py", guest / f"{library.module}.py", *library.files)
    posed = (problem.layer, problem.layout, problem.task, problem.dtype)
    found = remembered(lambda: _run(library, problem), system.contents(), *sources, *posed)
    return [each if isinstance(each, str) else Estimate(*each) for each in found]
