"""Inspect the inner loops of targets that this machine cannot time, and ask llvm-mca about them."""

import dataclasses
import re
import statistics
from collections.abc import Iterable, Sequence

from bench import compiled, native
from bench.problem import Problem
from bench.report import Table

_BLOCK_START = re.compile(r"^(?=\.LBB\w+:|(?:#|//) %bb\.|\.Lfunc_end)", re.MULTILINE)


@dataclasses.dataclass(frozen=True)
class _Machine:
    target: str
    triple: str
    cpu: str
    vector: str
    """Matches an instruction on vector registers."""
    scalar: str
    """Matches arithmetic on one float, or a move of one lane."""


_ARM_SCALAR = r"\tf(max|min|add|mul|div)\ts\d|\t(ld1|st1|mov|umov)\t.*\.s ?}?\[\d"
_MACHINES = (
    _Machine(
        "x86-64-v4",
        "x86_64",
        "icelake-server",
        r"%[xyz]mm",
        r"\tv((max|min|add|mul|div)ss|insertps|extractps|pinsr|pextr)",
    ),
    _Machine("aarch64", "aarch64", "neoverse-n1", r"\b(v\d+\.|q\d)", _ARM_SCALAR),
    _Machine("aarch64-sve", "aarch64", "neoverse-v2", r"\b([vz]\d+\.|[qz]\d)", _ARM_SCALAR),
)


def _inner_loops(assembly: str) -> Iterable[list[str]]:
    """The instructions of each loop that holds no other, by LLVM's comments on its blocks."""
    blocks = _BLOCK_START.split(assembly)
    loops: dict[str, list[str]] = {
        block[2 : block.index(":")]: [] for block in blocks if "Inner Loop Header" in block
    }
    for block in blocks:
        name = re.search(r"in Loop: Header=(\w+)", block) or re.match(r"\.L(\w+):", block)
        if name and name[1] in loops:
            loops[name[1]] += re.findall(r"^\t[a-z].*", block, re.MULTILINE)
    return loops.values()


def _cycles(machine: _Machine, loop: Sequence[str]) -> float:
    options = (f"-mtriple={machine.triple}", f"-mcpu={machine.cpu}", "-iterations=100")
    report = native.run(
        "llvm-mca-22", *options, "-all-views=0", "-summary-view", stdin="\n".join(loop)
    )
    return int(re.findall(r"Total Cycles: +(\d+)", report)[0]) / 100


def _inspect(machine: _Machine, problem: Problem) -> tuple[int, float, int, int, int]:
    """Of the loop with the most vector work: instructions, cycles, spills, scalars and calls."""
    options = (f"--target={machine.target}", f"--options={problem.options}", "--emit=asm")
    tool = native.BUILD / "bin" / "pool-compile"
    assembly = native.run(str(tool), "-", *options, stdin=compiled.module_text(problem))

    def count(pattern: str, loop: Sequence[str]) -> int:
        return sum(bool(re.search(pattern, line)) for line in loop)

    loop = max(_inner_loops(assembly), key=lambda each: count(machine.vector, each))
    faults = (count(pattern, loop) for pattern in ("Spill", machine.scalar, r"\t(callq|bl)\t"))
    return len(loop), _cycles(machine, loop), next(faults), next(faults), next(faults)


def report(problems: Sequence[Problem], markdown: bool) -> None:
    print("The largest inner loop of each layer. Cycles are estimates that ignore the caches.")
    titles = ("instructions", "cycles", "spills", "scalar", "calls")
    lead = {"target": -11, "layout": -14}
    width = max(len(problem.layer.name) for problem in problems)
    table = Table(lead | {"layer": -width} | dict.fromkeys(titles, 1), markdown)
    groups: dict[tuple[str, str], list[tuple[int, float, int, int, int]]] = {}
    for machine in _MACHINES:
        for problem in problems:
            row = _inspect(machine, problem)
            groups.setdefault((machine.target, problem.layout), []).append(row)
            cells = (f"{value:g}" for value in row)
            table.add([machine.target, problem.layout, problem.layer.name, *cells])

    totals = ("median instructions per cycle", *(f"layers with {title}" for title in titles[2:]))
    summary = Table(lead | dict.fromkeys(totals, 1), markdown)
    for key, rows in groups.items():
        rate = statistics.median(row[0] / row[1] for row in rows)
        counts = (str(sum(row[column] > 0 for row in rows)) for column in (2, 3, 4))
        summary.add([*key, f"{rate:.1f}", *counts])
