"""Run the benchmark."""

import argparse
import importlib
import itertools
import os
import signal
import sys

# The libraries below read these as they load.
os.environ.setdefault("KMP_BLOCKTIME", "1")  # OpenMP's idle workers spin for 1 ms, not 200.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ["POOLIR_CACHE_DIR"] = ""  # Every kernel is compiled afresh.

import numpy as np

from bench import machine, native, options, programs
from bench.arm import report as arm
from bench.cliffs import report as cliffs
from bench.layers import Layer
from bench.measure import measure
from bench.problem import Problem
from bench.report import Report, show_progress, warn


def _run(arguments: argparse.Namespace) -> None:
    options.check_arm(arguments)
    if arguments.arm:
        arm.run(arguments)
        return
    machine.hold_to(options.choose_target(arguments))
    if arguments.cliffs:
        cliffs.run(arguments)
        return
    if arguments.only:
        raise ValueError("--only needs --cliffs")
    mode = options.choose_mode(arguments)
    layers = options.choose_layers(arguments, mode)
    dtype = np.dtype(mode.dtype)

    def problem_for(layer: Layer, layout: str) -> Problem:
        pooling = Problem(layer, layout, mode.task, dtype, arguments.threads, arguments.options)
        return mode.pose(pooling)

    cases = list(itertools.product(layers, mode.layouts))
    if arguments.chart and not arguments.chart.parent.is_dir():
        raise ValueError(f"--chart: there is no directory {arguments.chart.parent}")
    contenders = mode.contenders()
    for contender in contenders:
        contender.load()

    threads = f"{arguments.threads} thread{'s' * (arguments.threads > 1)}"
    title = f"{mode.description}, {threads}, {machine.describe()}"
    print(f"{title}: median microseconds per call over {arguments.rounds} rounds")
    report = Report(mode, [layer.name for layer in layers], arguments.markdown)
    for number, (layer, layout) in enumerate(cases, 1):
        label = f"[{number}/{len(cases)}] {layer.name}, {layout}:"

        def on_round(round_: int, label: str = label) -> None:
            show_progress(f"{label} round {round_ + 1} of {arguments.rounds}")

        show_progress(f"{label} setting up")
        problem = problem_for(layer, layout)
        report.add(measure(problem, contenders, arguments.rounds, on_round, warn))
    report.summarise()
    if arguments.chart:
        importlib.import_module("bench.chart").draw(arguments.chart, title, mode, report.rows)


def main() -> None:
    arguments = options.make_parser().parse_args()
    for interruption in (signal.SIGINT, signal.SIGPIPE):
        signal.signal(interruption, signal.SIG_DFL)
    sys.path.append(str(native.BUILD / "python"))
    try:
        _run(arguments)
    except (ImportError, OSError, RuntimeError, ValueError) as error:
        show_progress("")
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    programs.hand_over()
    main()
