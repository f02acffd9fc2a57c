from collections import Counter
from collections.abc import Sequence

import matplotlib.pyplot as plt
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure

from . import _native
from ._given import LOCAL, Given
from ._messages import InputError

MOST_SIGNALS = 4
ALARM = "tab:red"
EVENT = "#f7d4d4"  # Opaque, so that events which overlap do not hide the band.
EXPECTED = "tab:green"


def most_blamed(scores: _native.Scores, signals: Sequence[str]) -> list[str]:
    blamed = Counter(event.causes[0].signal for event in scores.events if event.causes)
    return [name for name, _ in blamed.most_common(MOST_SIGNALS)] or list(signals[:MOST_SIGNALS])


def plot(
    scores: _native.Scores,
    data: Given,
    signals: Sequence[str],
    conditions: Sequence[str],
    chosen: Sequence[str] | None,
) -> Figure:
    watched = [name for name in signals if name not in conditions]
    chosen = most_blamed(scores, watched) if chosen is None else chosen
    if unknown := set(chosen) - set(signals):
        raise InputError(f"the model has no signal {min(unknown)!r}.")
    times = data.times(scores.times, scores.time_kind)
    tables = (scores.readings, scores.expected, scores.low, scores.high)
    figure, grid = plt.subplots(
        1 + len(chosen),
        sharex=True,
        squeeze=False,
        figsize=(10, 2.6 + 1.3 * len(chosen)),
        height_ratios=[2] + [1] * len(chosen),
        layout="constrained",
    )
    top, *below = axes = grid[:, 0]
    top.plot(times, scores.scores, color="black", linewidth=0.8, label="score")
    top.axhline(scores.threshold, color=ALARM, linestyle="--", linewidth=0.8, label="threshold")
    top.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=2, frameon=False)
    for panel, name in zip(below, chosen, strict=True):
        reading, expected, low, high = (
            table[signals.index(name) :: len(signals)] for table in tables
        )
        panel.plot(times, reading, linewidth=0.6)
        if name in watched:
            panel.plot(times, expected, color=EXPECTED, linewidth=0.6)
            panel.fill_between(times, low, high, color=EXPECTED, alpha=0.2, linewidth=0)
        panel.set_title(name, loc="left", fontsize="medium", parse_math=False)
    for event in scores.events:
        start, end = data.times([event.start, event.end], scores.time_kind)
        for panel in axes:
            panel.axvspan(start, end, color=EVENT, linewidth=1, zorder=0)
    if scores.time_kind >= LOCAL:
        top.xaxis.set_major_locator(locator := AutoDateLocator(tz=times.tz))
        top.xaxis.set_major_formatter(ConciseDateFormatter(locator, tz=times.tz))
    return figure
