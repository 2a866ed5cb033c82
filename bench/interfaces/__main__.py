"""Time each interface of poolir beside what a user would call instead, and rank the gaps.

Each side runs in a process of its own with default settings, so the stock one never meets poolir.
They take turns on the same seeded calls, whose results must agree. A time is the least of a whole
call, allocation included.
"""

import argparse
import math
import multiprocessing
import os
import statistics
from concurrent.futures import ProcessPoolExecutor
from typing import NamedTuple

import numpy as np

from bench import machine
from bench.interfaces.worker import INTERFACES, sample, start
from bench.report import Table, show_progress

_SHORT_SECONDS, _MOST_LOST_SECONDS, _LEAST_RATIO = 10e-6, 3e-6, 0.9


class _Row(NamedTuple):
    interface: str
    name: str
    stock: float
    ours: float

    @property
    def is_behind(self) -> bool:
        if self.stock < _SHORT_SECONDS:
            return self.ours > self.stock + _MOST_LOST_SECONDS
        return self.stock / self.ours < _LEAST_RATIO


def _measure(interface: str, options: argparse.Namespace) -> list[_Row]:
    rows = []
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, context) as stock, ProcessPoolExecutor(1, context) as ours:
        for number in range(math.ceil(options.calls * INTERFACES[interface][2])):
            show_progress(f"{interface} {number}")
            seed = f"{interface} {options.seed} {number}"
            name, _, expected = stock.submit(start, interface, seed, False).result()
            _, error, found = ours.submit(start, interface, seed, True).result()
            allowed = error + 1e-4 * np.nanmax(np.abs(expected))
            if found.shape != expected.shape or not np.allclose(found, expected, 0, allowed, True):
                raise SystemExit(f"error: the results of {interface}, {name}, differ")
            times = [math.inf, math.inf]
            for _ in range(options.rounds):
                for at, side in enumerate((stock, ours)):
                    times[at] = side.submit(sample, times[at]).result()
            rows.append(_Row(interface, name, *times))
    return rows


def _print(rows: list[_Row], options: argparse.Namespace) -> None:
    columns = {"interface": -13, "call": -62, "stock µs": 9, "poolir µs": 9, "speed-up": 1}
    table = Table(columns | {"behind": -1}, options.markdown)
    for row in sorted(rows, key=lambda row: (not row.is_behind, row.stock / row.ours))[
        : options.top
    ]:
        times = (f"{seconds * 1e6:.1f}" for seconds in (row.stock, row.ours))
        table.add([*row[:2], *times, f"{row.stock / row.ours:.2f}", "yes" * row.is_behind])
    titles = ("calls", "geomean", "median", "worst of 10 µs or more", "behind")
    table = Table({"interface": -13} | dict.fromkeys(titles, 1), options.markdown)
    for interface in dict.fromkeys(row.interface for row in rows):
        own = [row for row in rows if row.interface == interface]
        ratios = [row.stock / row.ours for row in own]
        long = [row.stock / row.ours for row in own if row.stock >= _SHORT_SECONDS]
        means = (statistics.geometric_mean(ratios), statistics.median(ratios))
        figures = (f"{each:.2f}" for each in (*means, min(long, default=math.nan)))
        table.add([interface, str(len(own)), *figures, str(sum(row.is_behind for row in own))])


def main() -> None:
    parser = argparse.ArgumentParser("./dev bench --mode interfaces", description=__doc__)
    add = parser.add_argument
    add("--only", action="append", choices=INTERFACES, help="this interface")
    add("--seed", type=int, default=0)
    add("--calls", type=int, default=40, metavar="N", help="about so many of each; default: 40")
    add("--top", type=int, default=25, metavar="N", help="list the N worst; default: 25")
    add("--rounds", type=int, default=4, metavar="N", help="default: 4")
    add("--threads", type=int, default=1, metavar="N", help="default: 1")
    add("--markdown", action="store_true", help="print Markdown tables")
    options = parser.parse_args()
    cpus = sorted(os.sched_getaffinity(0))
    if min(options.calls, options.rounds) < 1 or not 1 <= options.threads <= len(cpus):
        parser.error(f"expected at least 1 call and 1 round, and 1 to {len(cpus)} threads")
    # Every library starts a thread for each CPU that the process may use.
    os.sched_setaffinity(0, cpus[-options.threads :])
    print(f"{machine.describe()}, {options.threads} thread(s), seed {options.seed}")
    _print([row for each in options.only or INTERFACES for row in _measure(each, options)], options)


if __name__ == "__main__":
    main()
