"""The command line of `./dev bench --mode calibrate`."""

import argparse
import importlib
import os
import platform
import re
import subprocess
import sys

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ["POOLIR_CACHE_DIR"] = ""

from bench import machine, native
from bench.calibrate import problems, regret, weights
from bench.calibrate.collect import collect
from bench.calibrate.planner import Target
from bench.calibrate.store import ESTIMATOR, FAMILIES, Timings

_STEPS = """steps, of which the default is: collect fit collect report
  collect     time the candidates that have no timing yet, on an idle machine;
              for --family neon on another CPU, estimate them as ./dev bench --arm does
  fit         fit the family's column of lib/Schedule/Weights.def, and rebuild
  report      print the regret of today's planner against the stored timings
  techniques  print what the fastest plans would lose without each technique
"""


def _host_family() -> str:
    if platform.machine() == "aarch64":
        return "neon"
    return {16: "avx512", 8: "avx2", 4: "sse"}[machine.native_block()]


def _timings_of_this_machine(family: str) -> Timings:
    """Timings of two CPUs cannot be compared, so those of another are replaced."""
    host = re.findall(r"Host CPU: (\S+)", native.run("llvm-mca-22", "--version", stdin=""))[0]
    name = f"{machine.describe().partition(' held to ')[0]} ({host})"
    if family == "neon" != _host_family():
        name = ESTIMATOR
    if Timings.path(family).exists() and (stored := Timings.load(family)).machine == name:
        return stored
    return Timings(family, Target(FAMILIES[family].name, host * (family == _host_family())), name)


def _rebuild() -> None:
    subprocess.run(["ninja", "--quiet", "-C", native.BUILD], check=True)


def _run(step: str, arguments: argparse.Namespace) -> None:
    family = arguments.family
    timings = _timings_of_this_machine(family) if step == "collect" else Timings.load(family)
    timings.target.select()
    groups = problems.groups(arguments.share, arguments.seed)
    stored = {key: [n for n in names if n in timings.problems] for key, names in groups.items()}
    if step == "collect":
        collect(timings, [name for names in groups.values() for name in names])
    elif step == "fit":
        fitted = [name for name in timings.problems if problems.is_fitted(name)]
        picoseconds = importlib.import_module("bench.calibrate.fit").fit(timings, fitted)
        weights.write(family, picoseconds, timings.origin)
        _rebuild()
    elif step == "report":
        regret.print_regrets(timings, stored)
    else:
        regret.print_techniques(timings)


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="./dev bench --mode calibrate",
        description="Fit the planner's weights to this CPU. docs/planner.md has the method.",
        epilog=_STEPS,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("steps", nargs="*", metavar="STEP", default=["collect", "fit", "collect", "report"])
    add("--family", choices=FAMILIES, default=_host_family(), help="default: this CPU's")
    add("--share", type=float, default=1, help="of the usual number of problems; default: 1")
    add("--seed", type=int, default=problems.HELD_OUT_SEED, help="of the problems not fitted")
    arguments = parser.parse_args()
    for step in set(arguments.steps) - {"collect", "fit", "report", "techniques"}:
        parser.error(f"there is no step {step!r}")
    if arguments.seed == problems.FITTED_SEED:
        parser.error(f"seed {arguments.seed} is the one that is fitted")
    sys.path.append(str(native.BUILD / "python"))
    try:
        for step in arguments.steps:
            _run(step, arguments)
    except (OSError, RuntimeError, ValueError, subprocess.CalledProcessError) as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
