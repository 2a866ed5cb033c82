"""Time each front end's IR beside the hand-written op. It takes the options of ./dev bench."""

import functools
import os
import sys

from bench.__main__ import main
from bench.front_ends.program import ROUTES
from bench.measure import Contender, Row
from bench.modes import MODES, Figure, Mode

# XLA would otherwise use every core, and hand each call to another thread.
os.environ.update(PJRT_NPROC="1", JAX_CPU_ENABLE_ASYNC_DISPATCH="0")

MODES["routes"] = Mode(
    "f32 forward from each front end's IR, beside the hand-written op",
    [Contender("poolir", "compiled")],
    [Contender(route, "front_ends.routes", arguments={"route": route}) for route in ROUTES],
    [
        Figure(
            f"{route}/poolir",
            functools.partial(Row.ratio, numerators=[route], denominator="poolir"),
        )
        for route in ROUTES
    ],
    peers=("xla", "iree"),
    peer_package="front_ends",
)
sys.argv[1:1] = ["--mode", "routes"]
main()
