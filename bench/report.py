"""Print results as aligned text or Markdown: a line per layer, then a summary per layout."""

import statistics
import sys
from collections.abc import Iterator, Sequence

from bench.measure import Row
from bench.modes import Figure, Mode, speed_up


def show_progress(text: str) -> None:
    """Overwrite the terminal's last line. Elsewhere, each finished row is the progress."""
    if sys.stderr.isatty():
        print(f"\r\033[K{text}", end="", file=sys.stderr, flush=True)


def warn(text: str) -> None:
    show_progress("")
    print(f"warning: {text}", file=sys.stderr)


class Table:
    """Prints rows as they come. `columns` maps a title to a width, negative to align left."""

    def __init__(self, columns: dict[str, int], markdown: bool) -> None:
        self._columns = columns
        self._markdown = markdown
        print()
        self.add(list(columns))
        if markdown:
            self.add(["---" if width < 0 else "---:" for width in columns.values()])

    def add(self, cells: Sequence[str]) -> None:
        padded = (
            cell.ljust(max(-width, len(title))) if width < 0 else cell.rjust(max(width, len(title)))
            for cell, (title, width) in zip(cells, self._columns.items(), strict=True)
        )
        show_progress("")
        line = f"| {' | '.join(cells)} |" if self._markdown else "  ".join(padded).rstrip()
        print(line, flush=True)


def _number(value: float | None, decimals: int = 2, scale: float = 1) -> str:
    return "-" if value is None else f"{value * scale:.{decimals}f}"


class Report:
    def __init__(self, mode: Mode, layer_names: Sequence[str], markdown: bool) -> None:
        self._mode = mode
        self._markdown = markdown
        self._names = [contender.name for contender in mode.contenders()]
        self._lead = {"layer": -max(map(len, layer_names)), "layout": -len("channels_first")}
        columns = self._lead | dict.fromkeys(self._names, 8)
        columns |= {figure.label: 6 for figure in mode.figures()}
        self._table = Table(columns | ({"fastest peer": -1} if mode.peers else {}), markdown)
        self.rows: list[Row] = []

    def add(self, row: Row) -> None:
        self.rows.append(row)
        times = (_number(row.seconds(name), decimals=1, scale=1e6) for name in self._names)
        figures = (_number(figure.of(row)) for figure in self._mode.figures())
        fastest = [row.fastest(self._mode.peers) or "-"] if self._mode.peers else []
        self._table.add([row.layer, row.layout, *times, *figures, *fastest])

    def _summary_figures(self) -> Iterator[Figure]:
        yield from self._mode.figures()
        subject, peers = self._mode.subjects[0].name, self._mode.peers
        if len(peers) > 1:
            yield from (speed_up(f"speed-up over {peer}", subject, [peer]) for peer in peers)
        if peers:
            last = {row.layer: row for row in self.rows if row.layout == "channels_last"}

            def layout_cost(row: Row) -> float | None:
                if row.layout != "channels_first" or row.layer not in last:
                    return None
                first_time, last_time = row.seconds(subject), last[row.layer].seconds(subject)
                return first_time and last_time and first_time / last_time

            yield Figure("time/channels_last", layout_cost)

    def summarise(self) -> None:
        figures = list(self._summary_figures())
        columns = {"layout": self._lead["layout"], "figure": -max(len(f.label) for f in figures)}
        columns |= {"layers": 1, "geomean": 7, "median": 7, "worst": 7, "worst layer": -1}
        table = Table(columns, self._markdown)
        for layout in self._mode.layouts:
            rows = [row for row in self.rows if row.layout == layout]
            for figure in figures:
                ranked = [(value, row.layer) for row in rows if (value := figure.of(row))]
                if not ranked:
                    continue
                values = [value for value, _ in ranked]
                worst, worst_layer = (min if figure.higher_is_better else max)(ranked)
                numbers = (statistics.geometric_mean(values), statistics.median(values), worst)
                table.add(
                    [layout, figure.label, str(len(values)), *map(_number, numbers), worst_layer]
                )
