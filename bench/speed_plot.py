"""Draws speed.py's figures as bars."""

from __future__ import annotations

from pathlib import Path

from matplotlib import rcParams
from matplotlib.figure import Figure


def draw(panels: dict[str, dict[str, float]], title: str, path: Path) -> None:
    """Each panel has a bar for each engine, in windows per second."""
    rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "mscred"})
    figure = Figure(figsize=(10, 1 + len(panels)), layout="constrained")
    figure.suptitle(title, fontsize=11)
    grid = figure.subplots(len(panels) // 2, 2, squeeze=False)
    for axes, (name, rates) in zip(grid.flat, panels.items(), strict=True):
        colours = ["#d9731a" if engine == "mscred" else "#8795a5" for engine in rates]
        bars = axes.barh(list(rates), list(rates.values()), color=colours)
        axes.bar_label(bars, fmt="{:,.0f}", padding=3)
        axes.set(title=name, xticks=[], xlim=(0, 1.15 * max(rates.values())))
        axes.invert_yaxis()
        axes.spines[["top", "right", "bottom"]].set_visible(False)
    figure.savefig(path, metadata={"Date": None, "Creator": None})
