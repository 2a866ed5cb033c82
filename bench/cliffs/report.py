"""Runs the problems and prints the ranking."""

import argparse
import dataclasses
import re
import statistics
from collections.abc import Sequence

from bench import compiled, machine, native
from bench.cliffs.problems import describe, draw
from bench.cliffs.trial import Trial, attempt
from bench.problem import Problem
from bench.report import Table, show_progress, warn

_CLIFF = 25
"""A problem that takes more copies than this is a cliff."""
_LEAST_ROWS = 15
_REPEATS = 2
"""A trial takes milliseconds, so one burst of another guest's load can cover all of it."""


def _plans(problem: Problem) -> str:
    """The plan of each kernel that the problem becomes."""
    dump = native.run(
        str(native.BUILD / "bin" / "pool-opt"),
        f"--pool-to-llvm-pipeline=target={machine.target} {problem.options}",
        "--mlir-print-ir-after=pool-schedule",
        stdin=compiled.module_text(problem),
        stream="stderr",
    )
    return "; ".join(re.findall(r"#pool\.plan<([^>]*)>", dump)).replace(" = ", "=")


def _repeat(problem: Problem, first: Trial, limit: float) -> Trial:
    """Time a slow problem and its copy again, and keep the best of each."""
    if first.fault or first.timed_out or first.ratio <= _CLIFF / 2:
        return first
    again = attempt(problem, limit)
    if again.fault:
        return again
    return dataclasses.replace(
        first, copy=min(first.copy, again.copy), call=min(first.call, again.call)
    )


def _print_ranking(ranked: Sequence[tuple[Problem, Trial]], markdown: bool) -> None:
    columns = {"number": 1, "copies": 7, "microseconds": 1, "compile ms": 1}
    width = max(len(describe(problem)) for problem, _ in ranked)
    table = Table(columns | {"problem": -width, "plan": -1}, markdown)
    for problem, trial in ranked:
        at_least = ">" * trial.timed_out
        figures = (f"{at_least}{trial.ratio:.1f}", f"{at_least}{trial.call * 1e6:.0f}")
        last = f"FAILED: {trial.fault}" if trial.fault else _plans(problem)
        compile_time = f"{trial.compilation * 1e3:.0f}"
        table.add([problem.layer.name, *figures, compile_time, describe(problem), last])


def _print_summary(ranked: Sequence[tuple[Problem, Trial]]) -> None:
    timed = [trial for _, trial in ranked if not trial.fault]
    cliffs = [each.layer.name for each, trial in ranked if trial.ratio > _CLIFF]
    print(f"\n{len(cliffs)} of {len(ranked)} problems fail or take more than {_CLIFF} copies.")
    if timed:
        ratios = [trial.ratio for trial in timed]
        compilation = statistics.median(trial.compilation for trial in timed)
        print(
            f"Copies: geometric mean {statistics.geometric_mean(ratios):.1f}, "
            f"median {statistics.median(ratios):.1f}, worst {max(ratios):.1f}. "
            f"Median compile time: {compilation * 1e3:.0f} ms."
        )
    if stopped := sum(trial.timed_out for trial in timed):
        print(f"{stopped} were stopped at the time limit, and their results are not checked.")
    if cliffs:
        print(f"To run them again, add: --only {','.join(cliffs)}")


def run(arguments: argparse.Namespace) -> None:
    numbers = arguments.only or range(arguments.cliffs)
    problems = [draw(arguments.seed, number, arguments.options) for number in numbers]
    problems = [each for each in problems if arguments.layers.search(describe(each))]
    problems = [each for each in problems if arguments.layout in (None, each.layout)]
    if not problems:
        raise ValueError("no problem is left by --layers and --layout")
    # The children inherit a compiler that has started up.
    next(compiled.prepare(Problem(problems[0].layer, "channels_last").miniature()))

    print(f"Time over that of a copy, seed {arguments.seed}, 1 thread, {machine.describe()}")
    ranked = []
    for done, problem in enumerate(problems):
        show_progress(f"[{done + 1}/{len(problems)}] {describe(problem)}")
        trial = attempt(problem, arguments.limit)
        ranked.append((problem, trial))
        if trial.fault:
            warn(f"problem {problem.layer.name}, {describe(problem)}: {trial.fault}")
    for _ in range(_REPEATS):
        ranked = [(each, _repeat(each, trial, arguments.limit)) for each, trial in ranked]
    ranked.sort(key=lambda pair: pair[1].ratio, reverse=True)

    rows = max(_LEAST_ROWS, sum(trial.ratio > _CLIFF for _, trial in ranked))
    _print_ranking(ranked if arguments.only else ranked[:rows], arguments.markdown)
    if len(problems) == 1:
        print(f"\n{compiled.module_text(problems[0])}", end="")
    _print_summary(ranked)
    if failures := sum(bool(trial.fault) for _, trial in ranked):
        raise RuntimeError(f"{failures} of the problems failed")
