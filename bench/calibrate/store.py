"""The stored timings: a compressed CSV file for each family of CPUs."""

import csv
import dataclasses
import io
import lzma
from pathlib import Path
from typing import NamedTuple

from bench.arm.cycles import CORES
from bench.calibrate.planner import Target

FOLDER = Path(__file__).with_name("timings")
FAMILIES = {
    "sse": Target("x86-64"),
    "avx2": Target("x86-64-v3"),
    "avx512": Target("x86-64-v4"),
    "neon": Target("aarch64"),
}
"""In the order of the columns of Weights.def, with the target that stands for each."""
GIGAHERTZ = 3
"""The clock that turns estimated cycles into nanoseconds."""
ESTIMATOR = f"llvm-mca ({', '.join(CORES)} at {GIGAHERTZ} GHz)"
"""Stands for the machine, where the timings are estimates."""


class Timing(NamedTuple):
    nanoseconds: float
    ops: int
    """The size of the code that was timed. Another size shows that its emitter has changed."""


@dataclasses.dataclass
class Timings:
    family: str
    target: Target
    machine: str
    """The CPU that ran them."""
    problems: dict[str, dict[str, Timing]] = dataclasses.field(default_factory=dict)
    """By the problem's name, and then by the plan."""

    @property
    def are_estimates(self) -> bool:
        return self.machine.startswith("llvm-mca")

    @property
    def origin(self) -> str:
        """Where weights come from that are fitted to these."""
        if self.are_estimates:
            return f"estimated by {self.machine}, not measured"
        return f"fitted to timings of {self.machine}"

    @staticmethod
    def path(family: str) -> Path:
        return FOLDER / f"{family}.csv.xz"

    @staticmethod
    def load(family: str) -> "Timings":
        rows = csv.reader(lzma.decompress(Timings.path(family).read_bytes()).decode().splitlines())
        name, cpu, machine = next(rows)
        timings = Timings(family, Target(name, cpu), machine)
        for problem, plan, nanoseconds, ops in rows:
            timings.problems.setdefault(problem, {})[plan] = Timing(float(nanoseconds), int(ops))
        return timings

    def save(self) -> None:
        text = io.StringIO()
        writer = csv.writer(text, lineterminator="\n")
        writer.writerow([self.target.name, self.target.cpu, self.machine])
        for problem, plans in sorted(self.problems.items()):
            for plan, timing in plans.items():
                writer.writerow([problem, plan, round(timing.nanoseconds), timing.ops])
        FOLDER.mkdir(exist_ok=True)
        partial = self.path(self.family).with_suffix(".partial")
        partial.write_bytes(lzma.compress(text.getvalue().encode()))
        partial.replace(self.path(self.family))
