"""The record of which poolings ran where and why, for any framework."""

from typing import NamedTuple

from poolir._locks import fork_safe_lock

MAX_ENTRIES = 4096
"""Past this many, new problems are counted together, so that endless shapes cost no memory."""


class Entry(NamedTuple):
    """The calls of one op on one problem."""

    op: str  # The framework's name for it.
    problem: str  # Types, shapes and windows.
    ran_in: str  # "poolir", or the framework's name.
    reason: str  # Why it was left to the framework. Empty if poolir ran it.
    calls: int


class Report(tuple[Entry, ...]):
    """Entries in the order of their first calls. It prints as a table."""

    def __repr__(self) -> str:
        if not self:
            return "No pooling has been seen."
        rows = [("op", "problem", "calls", "ran in", "reason")]
        rows += [(e.op, e.problem, str(e.calls), e.ran_in, e.reason) for e in self]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


class Log:
    """Counts calls. Any thread may use it."""

    def __init__(self) -> None:
        self._calls: dict[tuple[str, str, str, str], int] = {}
        self._lock = fork_safe_lock()

    def record(self, op: str, problem: str, ran_in: str, reason: str = "", calls: int = 1) -> None:
        key = (op, problem, ran_in, reason)
        with self._lock:
            if key not in self._calls and len(self._calls) >= MAX_ENTRIES:
                key = (op, "other problems", ran_in, reason)
            self._calls[key] = self._calls.get(key, 0) + calls

    def report(self, clear: bool = False) -> Report:
        """What has been recorded, which `clear` then forgets."""
        with self._lock:
            counts = self._calls.copy()
            if clear:
                self._calls.clear()
        return Report(Entry(*key, calls) for key, calls in counts.items())
