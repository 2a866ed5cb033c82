"""`./dev bench --arm`: a line for each case, and then a summary for each row."""

import argparse
import statistics
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from bench import machine
from bench.arm import peers, tools
from bench.arm.cycles import CORES, Estimate
from bench.arm.rows import ROWS, USUAL_ROWS, Row
from bench.layers import Layer, read_suite
from bench.problem import Problem
from bench.report import Table, show_progress
from bench.sweep import random_layers

_SUITES = ("layers.csv", "more_layers.csv")


class _Case(NamedTuple):
    label: str
    ours: Estimate
    rivals: Sequence[tuple[str, Estimate]]

    def best(self, core: str) -> tuple[str, Estimate]:
        return min(self.rivals, key=lambda rival: rival[1].cycles[core])

    def ratio(self, core: str) -> float | None:
        if not self.rivals or core not in self.ours.cycles:
            return None
        return self.best(core)[1].cycles[core] / self.ours.cycles[core]

    def cells(self) -> list[str]:
        least = min((rival.instructions for _, rival in self.rivals), default=None)
        ratios = [least and least / self.ours.instructions, *map(self.ratio, CORES)]
        cycles = [self.ours.cycles.get(core) for core in CORES]
        names = dict.fromkeys(self.best(core)[0] for core in self.ours.cycles if self.rivals)
        return [
            self.label,
            *(f"{each / 1e3:.1f}" if each else "-" for each in (self.ours.instructions, *cycles)),
            *(f"{each:.2f}" if each else "-" for each in ratios),
            ", ".join(names) or "-",
        ]


def _label(problem: Problem) -> str:
    layout = problem.layout.removeprefix("channels_")
    task = [problem.task] * (problem.task != "forward")
    return " ".join([problem.layer.name, problem.dtype.name, layout, *task])


def _names(flag: str, text: str, known: Iterable[str]) -> list[str]:
    names = list(dict.fromkeys(text.split(",")))
    for name in names:
        if name not in known:
            raise ValueError(f"{flag}: found {name!r}, expected some of {', '.join(known)}")
    return names


def _choose_layers(arguments: argparse.Namespace) -> list[Layer]:
    if arguments.random:
        return random_layers(arguments.random, arguments.seed)
    usual = [tools.SOURCES.parent / name for name in _SUITES]
    return [
        each
        for path in ([arguments.suite] if arguments.suite else usual)
        for each in read_suite(path)
    ]


def _choose_problems(arguments: argparse.Namespace) -> list[tuple[Row, list[Problem]]]:
    text = {None: ",".join(USUAL_ROWS), "all": ",".join(ROWS)}.get(arguments.rows, arguments.rows)
    layers, chosen = _choose_layers(arguments), []
    for row in map(ROWS.__getitem__, _names("--rows", text, ROWS)):
        problems = [
            problem
            for problem in row.problems(layers, arguments.options)
            if arguments.layers.search(problem.layer.name)
            and arguments.layout in (None, problem.layout)
        ]
        chosen += [(row, problems)] * bool(problems)
    if not chosen:
        raise ValueError("no case of these rows matches --layers and --layout")
    return chosen


def _compare(row: Row, problem: Problem, peer_names: list[str]) -> _Case:
    show_progress(f"{row.title}: {_label(problem)}")
    if row.baseline:
        name, estimate = row.baseline
        rivals = [(name, estimate(problem))]
    else:
        rivals = peers.estimates(problem, peer_names)
    return _Case(_label(problem), row.subject(problem), rivals)


def _print_loops(case: _Case) -> None:
    rival = [case.best(list(case.ours.cycles)[-1])] if case.rivals else []
    for name, estimate in [("poolir", case.ours), *rival]:
        print(f"\nThe hottest loop of {name} on {case.label} has {estimate.loop}")


def _summarise(rows: Sequence[tuple[Row, list[_Case]]], markdown: bool) -> None:
    print("\nThe geometric mean and the worst of those ratios of estimated cycles:")
    columns = {"row": -max(len(row.title) for row, _ in rows), "cases": 1}
    table = Table(columns | dict.fromkeys(CORES, 12) | {"worst cases": -1}, markdown)
    for row, cases in rows:
        cells, worst_cases = [], {}
        for core in CORES:
            if ranked := sorted((r, case.label) for case in cases if (r := case.ratio(core))):
                mean = statistics.geometric_mean(ratio for ratio, _ in ranked)
                worst_cases.setdefault(ranked[0][1], []).append(core)
            cells.append(f"{mean:.2f}, {ranked[0][0]:.2f}" if ranked else "-")
        worst = "; ".join(f"{label} ({', '.join(cores)})" for label, cores in worst_cases.items())
        table.add([row.title, str(sum(bool(case.rivals) for case in cases)), *cells, worst or "-"])


def run(arguments: argparse.Namespace) -> None:
    machine.target = "aarch64"
    text = arguments.peers or ",".join(peers.PEERS)
    peer_names = [] if text == "none" else _names("--peers", text, peers.PEERS)
    chosen, rows = _choose_problems(arguments), []
    print("Estimates for AArch64, which ignore the caches. Nothing was timed.")
    print("First poolir's thousands of instructions and cycles, then the best rival's over those.")
    figures = ("instructions", *CORES)
    for row, problems in chosen:
        width = max(len(_label(problem)) for problem in problems)
        columns = {row.title: -width} | dict.fromkeys(figures, 8)
        columns |= {f"{figure} ratio": 1 for figure in figures} | {"best rival": -1}
        table, cases = Table(columns, arguments.markdown), []
        for problem in problems:
            cases.append(_compare(row, problem, peer_names))
            table.add(cases[-1].cells())
        for case in cases if arguments.loop else ():
            _print_loops(case)
        rows.append((row, cases))
    _summarise(rows, arguments.markdown)
