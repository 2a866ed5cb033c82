"""Asks the planner for candidates and their work, through the program of candidates.cpp."""

import dataclasses
import json
import subprocess
from collections.abc import Iterable
from typing import Any

from bench import compiled, machine
from bench.arm.tools import poolir_tool
from bench.problem import Problem


@dataclasses.dataclass(frozen=True)
class Target:
    name: str
    cpu: str = ""
    """LLVM's name of the host, if code is compiled for that. It gives the sizes of the caches."""

    def select(self) -> None:
        """Draw and compile problems for this target."""
        machine.target = self.name


class Planner:
    def __init__(self, target: Target) -> None:
        target.select()
        self._target = target
        self._process = subprocess.Popen(
            [poolir_tool("pool-candidates")],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def ask(self, problem: Problem, plans: Iterable[str] = (), **wishes: bool) -> dict[str, Any]:
        request = {
            "module": compiled.module_text(problem),
            "target": self._target.name,
            "cpu": self._target.cpu,
            "image": problem.placeholder("x").shape,
            "pooled": problem.placeholder("y").shape,
            "plans": list(plans),
        }
        assert self._process.stdin
        assert self._process.stdout
        print(json.dumps(request | wishes), file=self._process.stdin, flush=True)
        if not (line := self._process.stdout.readline()):
            raise RuntimeError(f"pool-candidates ended on:\n{request['module']}")
        answer: dict[str, Any] = json.loads(line)
        return answer
