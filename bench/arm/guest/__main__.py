"""Solves the problems that bench/arm/libraries.py sends, with the library that argv names.

Each way of solving one is answered with its results, or with the text of its error. The next runs
only when asked for, since it overwrites the trace. None follows the last.
"""

import ctypes
import dataclasses
import importlib
import os
import pickle
import sys
from collections.abc import Iterator, Mapping

from bench import machine
from bench.problem import Prepare, Problem
from bench.reference import Array

_MARKER = 0x7001
"""See trace.c."""


@dataclasses.dataclass(frozen=True)
class _Delivered(Problem):
    """The host computes the reference, which would be slow here."""

    inputs: Mapping[str, Array] = dataclasses.field(default_factory=dict)

    def _expected(self, name: str) -> Array:
        return self.inputs[name] if name in self.inputs else self.placeholder(name)


def _answers(prepare: Prepare, problem: Problem) -> Iterator[Mapping[str, Array] | str | None]:
    system_call = ctypes.CDLL(None).syscall
    try:
        for call in prepare(problem):
            call.activate()
            call.run()  # Libraries set themselves up in their first call.
            system_call(_MARKER, 1)
            call.run()
            system_call(_MARKER, 0)
            yield dict((call.results or problem.results)())
    except RuntimeError as error:
        yield str(error).partition("\n")[0]
    yield None


def main() -> None:
    # What a library prints must not get among the answers.
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    machine.target = "aarch64"
    prepare = importlib.import_module(f"bench.arm.guest.{sys.argv[1]}").prepare
    while sys.stdin.buffer.peek():
        posed, inputs = pickle.load(sys.stdin.buffer)
        problem = _Delivered(
            posed.layer,
            posed.layout,
            posed.task,
            posed.dtype,
            encoding=posed.encoding,
            inputs=inputs,
        )
        for answer in _answers(prepare, problem):
            pickle.dump(answer, answers)
            answers.flush()
            if answer is not None:
                pickle.load(sys.stdin.buffer)


if __name__ == "__main__":
    main()
