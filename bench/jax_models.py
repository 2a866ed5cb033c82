"""Time JAX with and without poolir.jax: a suite's layers, or whole Flax and Keras models.

    python -m bench.jax_models layers
    python -m bench.jax_models models

Each function is compiled both ways, and the two executables take turns on the same arrays. A time
is the median of the rounds, and includes dispatch, allocation and the wait for the result. A
"varied" run calls the model on several drawn sizes in turn. Compiling is not timed.
"""

import argparse
import os
import re
import statistics
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax
import numpy as np
import poolir.jax

from bench.jax_cases import flax_networks, keras_networks
from bench.jax_cases.case import Case
from bench.jax_cases.layers import layer_cases
from bench.jax_cases.networks import network_cases
from bench.layers import read_suite
from bench.problem import Call
from bench.report import Table, warn
from bench.timing import Entry, time_rounds

_TOLERANCE = 1e-3
"""Of a result's largest magnitude. Sums differ in their order, and a deep model adds that up."""


def _compile(case: Case) -> Callable[[], Any]:
    function = jax.jit(case.function)
    calls = [(function.lower(*arguments).compile(), arguments) for arguments in case.calls]
    return lambda: [jax.block_until_ready(run(*arguments)) for run, arguments in calls]


def _measure(case: Case, rounds: int, threaded: bool) -> tuple[float, float, str]:
    """Seconds without and with poolir, and how many of the poolings it took."""
    stock = _compile(case)
    with poolir.jax.enable():
        ours = _compile(case)
    entries = poolir.jax.report(clear=True)
    taken = sum(entry.calls for entry in entries if entry.ran_in == "poolir")
    for expected, found in zip(jax.tree.leaves(stock()), jax.tree.leaves(ours()), strict=True):
        error = np.abs(np.asarray(found) - np.asarray(expected)).max()
        if not error <= _TOLERANCE * np.abs(np.asarray(expected)).max():
            raise SystemExit(f"error: a result of {case.name}, {case.task}, is off by {error:.3g}")
    contenders = [Entry(case.name, Call(run), None, ()) for run in (stock, ours)]
    before, after = map(
        statistics.median, time_rounds(contenders, rounds, threaded, lambda _: None)
    )
    return before, after, f"{taken} of {sum(entry.calls for entry in entries)}"


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("subject", choices=("layers", "models"))
    add("--only", type=re.compile, default="", metavar="REGEX", help="only names that match")
    add("--suite", type=Path, default=Path(__file__).with_name("layers.csv"), metavar="CSV")
    add("--layout", choices=("channels_last", "channels_first"), default="channels_last")
    add("--rounds", type=int, default=5, metavar="N", help="default: 5")
    add("--threads", type=int, default=1, metavar="N", help="default: 1")
    add("--markdown", action="store_true", help="print Markdown tables")
    options = parser.parse_args()
    cpus = sorted(os.sched_getaffinity(0))
    if options.rounds < 1 or not 1 <= options.threads <= len(cpus):
        parser.error(f"expected at least 1 round, and 1 to {len(cpus)} threads")
    # XLA and poolir both start a thread for each CPU that the process may use.
    os.sched_setaffinity(0, cpus[-options.threads :])

    if options.subject == "models":
        networks = flax_networks.NETWORKS | keras_networks.NETWORKS
        subjects = [(name, network_cases(name, each)) for name, each in networks.items()]
    else:
        is_last = options.layout == "channels_last"
        subjects = []
        for layer in read_suite(options.suite):
            if layer.adaptive or layer.kind == "lp":
                warn(f"{layer.name} is left out: JAX has no adaptive or lp pooling")
            else:
                subjects.append((layer.name, layer_cases(layer, is_last)))
    subjects = [(name, cases) for name, cases in subjects if options.only.search(name)]
    if not subjects:
        parser.error(f"no name matches {options.only.pattern!r}")

    print(f"jax {jax.__version__}, f32, {options.threads} thread(s), times in µs")
    columns = {"name": -max(len(name) for name, _ in subjects), "task": -13, "batch": 6}
    columns |= {"XLA": 10, "poolir": 10, "speed-up": 1, "poolings taken": 1}
    table = Table(columns, options.markdown)
    ratios: dict[str, list[tuple[float, str]]] = {}
    for case in (case for _, cases in subjects for case in cases):
        before, after, taken = _measure(case, options.rounds, options.threads > 1)
        ratios.setdefault(case.task, []).append((before / after, f"{case.name}, {case.batch}"))
        times = (f"{seconds * 1e6:.1f}" for seconds in (before, after))
        table.add([case.name, case.task, case.batch, *times, f"{before / after:.2f}", taken])
    table = Table({"task": -13, "geomean": 1, "worst": 1, "worst case": -1}, options.markdown)
    for task, ranked in ratios.items():
        mean = statistics.geometric_mean(ratio for ratio, _ in ranked)
        table.add([task, f"{mean:.2f}", f"{min(ranked)[0]:.2f}", min(ranked)[1]])


if __name__ == "__main__":
    main()
