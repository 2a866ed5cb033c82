"""The commands pool-opt and pool-compile, which run the compiler inside the extension module."""

import signal
import sys
from collections.abc import Callable

from poolir import _core


def _run(main: Callable[[list[str]], int]) -> int:
    # Python's handler would hold an interrupt back until the tool ends.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    return main(sys.argv)


def pool_opt() -> int:
    return _run(_core.opt_main)


def pool_compile() -> int:
    return _run(_core.compile_main)
