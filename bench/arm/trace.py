"""The instructions that one call executed, as trace.c recorded them."""

from pathlib import Path

import numpy as np

from bench.reference import Array

_WINDOWS, _WINDOW = 16, 256
"""A sample has so many windows of so many consecutive instructions."""
_CANDIDATES = 256
_PIECE = 16
"""Windows are compared by how often they run each piece of code of this many instructions."""
_GOLDEN_RATIO = (5**0.5 - 1) / 2


class Trace:
    """Instructions go by their index in `words`, where those of a block lie together."""

    def __init__(self, path: Path) -> None:
        with path.open("rb") as file:
            blocks, steps = np.fromfile(file, np.int64, 2)
            addresses, self._sizes = np.fromfile(file, np.int64, 2 * blocks).reshape(-1, 2).T
            self.words = np.fromfile(file, np.uint32, self._sizes.sum())
            self._steps = np.fromfile(file, np.uint32, steps)
        self._firsts = self._sizes.cumsum() - self._sizes
        self._blocks = np.repeat(np.arange(blocks), self._sizes)
        offsets = np.arange(len(self.words)) - self._firsts[self._blocks]
        self._addresses = addresses[self._blocks] + 4 * offsets
        self._runs = np.bincount(self._steps, minlength=blocks)[self._blocks]
        self.count = int(self._runs.sum())

    def _at(self, positions: Array) -> Array:
        """The instructions that ran at these positions of the whole call."""
        ends = self._sizes[self._steps].cumsum()
        steps = np.searchsorted(ends, positions, side="right")
        return (self._firsts + self._sizes)[self._steps[steps]] - (ends[steps] - positions)

    def sample(self) -> Array:
        """Windows that together run each piece of code in nearly its share of the whole call."""
        if self.count <= _WINDOWS * _WINDOW:
            return self._at(np.arange(self.count))
        # Even steps could fall in with the period of a loop.
        places = np.sort(np.arange(1, _CANDIDATES + 1) * _GOLDEN_RATIO % 1)
        starts = (places * (self.count - _WINDOW)).astype(np.int64)
        windows = self._at(starts[:, None] + np.arange(_WINDOW))
        shares = np.bincount(np.arange(len(self.words)) // _PIECE, self._runs) / self.count
        mixes = np.array([np.bincount(w // _PIECE, minlength=len(shares)) for w in windows])
        surpluses = mixes / _WINDOW - shares
        chosen: list[int] = []
        for _ in range(_WINDOWS):
            errors = ((surpluses[chosen].sum(0) + surpluses) ** 2).sum(1)
            chosen.append(int(errors.argmin()))
        return windows[sorted(chosen)].ravel()

    def hottest_loop(self) -> tuple[Array, Array]:
        """The usual way from the busiest block back to it: its instructions, and their runs."""
        busiest = np.bincount(self._blocks, self._runs).argmax()
        visits = np.flatnonzero(self._steps == busiest)
        blocks = self._steps[visits[:1]]
        if len(gaps := np.diff(visits)):
            usual = np.flatnonzero(gaps == np.bincount(gaps).argmax())
            visit = usual[len(usual) // 2]
            blocks = self._steps[visits[visit] : visits[visit + 1]]
        # qemu's blocks overlap where one falls into a label, so runs add up by address.
        _, instructions, places = np.unique(self._addresses, return_index=True, return_inverse=True)
        loop = np.unique(places[np.isin(self._blocks, blocks)])
        return instructions[loop], np.bincount(places, self._runs)[loop].astype(np.int64)
