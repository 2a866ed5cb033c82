"""Draw a mode's first figure as an SVG: a bar per layer, a panel per layout."""

import statistics
from collections.abc import Sequence
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

from bench.measure import Row
from bench.modes import Mode


def draw(path: Path, title: str, mode: Mode, rows: Sequence[Row]) -> None:
    figure = mode.figures()[0]
    layers = list(dict.fromkeys(row.layer for row in rows))
    canvas = Figure((2 + 4 * len(mode.layouts), 1.4 + 0.22 * len(layers)), layout="constrained")
    canvas.suptitle(title, fontsize=10)
    panels = canvas.subplots(1, len(mode.layouts), sharex=True, sharey=True, squeeze=False)[0]
    for panel, layout in zip(panels, mode.layouts, strict=True):
        values = {
            layers.index(row.layer): value
            for row in rows
            if row.layout == layout and (value := figure.of(row))
        }
        if not values:
            continue
        bars = panel.barh(list(values), list(values.values()), color="#3572a5")
        panel.bar_label(bars, fmt="%.1f", padding=2, fontsize=8)
        panel.axvline(1, color="black", linewidth=0.8)
        mean = statistics.geometric_mean(values.values())
        panel.set_title(f"{layout}: geometric mean {mean:.2f}", fontsize=10)
        panel.set_xlabel(figure.label + (" over the fastest peer" if mode.peers else ""))
        panel.margins(x=0.1)
        panel.spines[["top", "right"]].set_visible(False)
    panels[0].set_yticks(range(len(layers)), layers, fontsize=8)
    panels[0].set_ylim(len(layers) - 0.5, -0.5)
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "poolir"}):
        canvas.savefig(path, format="svg", metadata={"Date": None})
