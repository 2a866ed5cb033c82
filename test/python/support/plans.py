"""Reading the plans that cases get, and changing them at random."""

import re
import subprocess
from collections import Counter

from commands import BIN
from rewritten import optimized, rewritten

PLAN = re.compile(r"(?<=#pool\.plan<)[^>]*")
GRADIENT_STRATEGIES = ("window", "direct", "buffered", "scatter", "scan")
STRATEGIES = (*GRADIENT_STRATEGIES, "registers")
CHOICES = {
    "unroll": (1, 2, 4),
    "rows": (2, 3, 4, 5, 7),
    "columns": (2, 3, 5),
    "taps": (2, 4, 4, 8),
    "phases": (2, 4, 4, 8),
    "row_tile": (1, 3, 10, 100),
    "part_taps": (1, 3, 10, 100),
    "column_tile": (1, 5, 24),
    "channel_tile": (8, 24),
    "task_bytes": (1,),
    "prefetch": (64,),
    "streaming": ("true",),
    "optimistic": ("true",),
    "unrolled_steps": (1, 3),
    "unrolled_depth": ("false",),
    "joint_rows": ("true", "false"),
    "masked": ("true",),
    "planes": (2, 4, 4, 32),
    "run": (2, 4, 8),
    "widened": ("true", "false"),
    "peeled": ("true",),
    "merged": ("true",),
    "native_fma": ("true", "false"),
    "line": ("last", "first", "sparse", "sparse"),
}
# Narrow vectors keep other fields from applying, so only the sweeps that ask for this change it.
ON_REQUEST = {"width": (1, 1, 2, 4)}


def fields(plan):
    return dict(field.split(" = ") for field in plan.split(", "))


def scheduled(text, options):
    schedule = f"--pool-schedule={options}".strip()
    return optimized(text, "--pool-fuse", schedule)


def plans_reached(config, sweep, only=""):
    """How many kernels with `only` in their name get each pair of a strategy and a lane axis."""
    module = "".join(sweep.case(config, n).function(f"f{n}") for n in sweep.numbers(config))
    lines = scheduled(module, f"target={sweep.target} {sweep.options}").splitlines()
    plans = [fields(plan) for line in lines if only in line for plan in PLAN.findall(line)]
    return Counter(
        (plan["strategy"], "planes" if "planes" in plan else plan["lanes"]) for plan in plans
    )


def is_accepted(text):
    command = [BIN / "pool-opt", "--pool-bufferize", "--convert-pool-to-affine"]
    result = subprocess.run(command, input=text, text=True, capture_output=True, check=False)
    assert not result.returncode or "expected a plan that applies" in result.stderr, result.stderr
    return not result.returncode


def with_field(text, number, name, value):
    """`text` with one field changed in one of its plans."""
    match = list(PLAN.finditer(text))[number]
    plan = ", ".join(f"{key} = {each}" for key, each in (fields(match[0]) | {name: value}).items())
    return text[: match.start()] + plan + text[match.end() :]


def replan(text, options, changes):
    """`text` with plans that have as many of `changes` as apply."""
    text = scheduled(text, options)
    for number in range(len(PLAN.findall(text))):
        for name, value in changes.items():
            changed = with_field(text, number, name, value)
            text = changed if is_accepted(changed) else text
    return text


def with_random_plan(generate, target="host", always=(), strategies=("auto", "auto", *STRATEGIES)):
    def case(rng):
        names = [*always, *rng.sample(sorted(CHOICES), 3)]
        changes = {name: rng.choice((CHOICES | ON_REQUEST)[name]) for name in names}
        options = f"target={target} strategy={rng.choice(strategies)}"
        return rewritten(generate(rng), lambda text: replan(text, options, changes))

    return case
