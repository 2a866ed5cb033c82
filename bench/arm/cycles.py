"""Estimates the cycles of a trace with llvm-mca's models of cores."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from bench import native
from bench.arm.trace import Trace
from bench.reference import Array

CORES = {"A55": "cortex-a55", "N1": "neoverse-n1", "V2": "neoverse-v2"}
SVE_CORES = ("V2",)

# llvm-mca takes a call for 100 cycles, and some cores have no model of the others.
_UNMODELLED = re.compile(
    r"(blr?|svc|mrs|msr|dc|dmb|bti|(pac|aut)i[ab]sp|(ld(add|clr|set|ap)|cas|swp)\w*)\b"
)
_MOST_SKIPPED = 0.01


class Estimate(NamedTuple):
    instructions: float
    cycles: dict[str, float]
    """By the keys of CORES."""
    loop: str
    """The hottest inner loop, for people to read."""


def _disassemble(words: Array) -> list[str]:
    code = " ".join(map(hex, words.tobytes()))
    text = native.run("llvm-mc-22", "--disassemble", "-triple=aarch64", "-mattr=+all", stdin=code)
    lines = (" ".join(line.partition("//")[0].split()) for line in text.splitlines())
    assembly = [line for line in lines if line and not line.startswith(".")]
    if len(assembly) != len(words):
        raise RuntimeError(f"llvm-mc read {len(assembly)} of {len(words)} instructions")
    return assembly


def _with_even_loads(text: str) -> str:
    """Cortex-A55's model charges 1 cycle for `ldr q`, 2 for `ld1` and 6 for `ldp q`, which would
    reward a spelling. Make each 128 bits an `ld1`."""
    text = re.sub(r"ldp (q\d+), (q\d+), (\[\w+).*", r"ldr \1, \3]\nldr \2, \3]", text)
    return re.sub(r"ldu?r q(\d+), (\[\w+).*", r"ld1 {v\1.16b}, \2]", text)


def _simulate(lines: Sequence[str], core: str) -> int:
    text = "\n".join("nop" if _UNMODELLED.match(line) else line for line in lines)
    text = _with_even_loads(text) if core == "A55" else text
    model = ("-mtriple=aarch64", f"-mcpu={CORES[core]}", "-skip-unsupported-instructions=any")
    once = ("-iterations=1", "-all-views=0", "-summary-view")
    report = native.run("llvm-mca-22", *model, *once, stdin=text)
    simulated, cycles = map(int, re.findall(r"(?:Instructions|Total Cycles): +(\d+)", report))
    if simulated < (1 - _MOST_SKIPPED) * len(lines):
        raise RuntimeError(f"{CORES[core]} has only {simulated} of {len(lines)} instructions")
    return cycles


def estimate(path: Path, cores: Sequence[str] = tuple(CORES)) -> Estimate:
    trace = Trace(path)
    assembly = _disassemble(trace.words)
    sample = [assembly[each] for each in trace.sample()]
    cycles = {core: _simulate(sample, core) * trace.count / len(sample) for core in cores}
    loop, runs = trace.hottest_loop()
    head = f"{len(loop)} instructions, which are {runs.sum() / trace.count:.0%} of those executed"
    body = (f"{count:10}  {assembly[each]}" for each, count in zip(loop, runs, strict=True))
    return Estimate(trace.count, cycles, "\n".join([head, *body]))
