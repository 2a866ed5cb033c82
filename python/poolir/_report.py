"""The record of which poolings ran where and why, for any framework."""

from typing import NamedTuple

from poolir._locks import fork_safe_lock

MAX_ENTRIES = 4096
"""Past this many, new problems are counted together, so that endless shapes cost no memory."""


class _Calls(NamedTuple):
    op: str  # The framework's name for it.
    problem: str  # Types, shapes and windows.
    ran_in: str  # "poolir", or the framework's name.
    reason: str  # Why it was left to the framework. Empty if poolir ran it.
    calls: int


class Entry(_Calls):
    """The calls of one op on one problem."""

    seconds: float | None = None
    """What they took in all, without compiling, or None if that cannot be seen."""


class Report(tuple[Entry, ...]):
    """Entries in the order of their first calls. It prints as a table."""

    def __repr__(self) -> str:
        if not self:
            return "No pooling has been seen."
        rows = [("op", "problem", "calls", "ms", "ran in", "reason")]
        for each in self:
            time = "" if each.seconds is None else f"{each.seconds * 1e3:.3f}"
            rows.append((each.op, each.problem, str(each.calls), time, each.ran_in, each.reason))
        columns = [column for column in zip(*rows, strict=True) if any(column[1:])]
        widths = [max(map(len, column)) for column in columns]
        lines = ("  ".join(map(str.ljust, row, widths)) for row in zip(*columns, strict=True))
        return "\n".join(map(str.rstrip, lines))


class Log:
    """Counts calls. Any thread may use it."""

    def __init__(self) -> None:
        self._entries: dict[tuple[str, str, str, str], Entry] = {}
        self._lock = fork_safe_lock()

    def record(
        self,
        op: str,
        problem: str,
        ran_in: str,
        reason: str = "",
        calls: int = 1,
        seconds: float | None = None,
    ) -> None:
        key = (op, problem, ran_in, reason)
        with self._lock:
            if key not in self._entries and len(self._entries) >= MAX_ENTRIES:
                key = (op, "other problems", ran_in, reason)
            earlier = self._entries.get(key, Entry(*key, 0))
            entry = self._entries[key] = Entry(*key, earlier.calls + calls)
            entry.seconds = earlier.seconds if seconds is None else seconds + (earlier.seconds or 0)

    def report(self, clear: bool = False) -> Report:
        """What has been recorded, which `clear` then forgets."""
        with self._lock:
            entries = Report(self._entries.values())
            if clear:
                self._entries.clear()
        return entries
