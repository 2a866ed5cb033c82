"""The report, and the label that ties a kernel's time to its entry."""

from poolir import _core
from poolir._report import Log, Report
from poolir.jax._pooling import Pooling

log = Log()
_COMMENT, _SEPARATOR = "// ", " of "


def with_label(text: str, pooling: Pooling) -> str:
    """The entry is named in the kernel's text, which reaches shards and other processes too."""
    return f"{_COMMENT}{pooling.op}{_SEPARATOR}{pooling.problem}\n{text}"


def split_label(text: str) -> tuple[str, str]:
    """The label, which is empty if there is none, and the kernel."""
    label, _, kernel = text.partition("\n")
    return (label.removeprefix(_COMMENT), kernel) if text.startswith(_COMMENT) else ("", text)


def report(clear: bool = False) -> Report:
    """Which poolings went to poolir and how long they ran, which stayed with XLA, and why.

    `calls` counts places in programs, and not how often they ran. `seconds` is the time of all
    runs that have finished. `clear` starts a new count.
    """
    for text, seconds in _core.xla_take_times():
        op, _, problem = split_label(text)[0].partition(_SEPARATOR)
        if problem:
            log.record(op, problem, "poolir", calls=0, seconds=seconds)
    return log.report(clear)
