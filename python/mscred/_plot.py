from collections import Counter
from collections.abc import Sequence

import matplotlib.pyplot as plt
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure

from . import _native
from ._messages import InputError
from ._tables import LOCAL, Given

MOST_SIGNALS = 4
ALARM = "tab:red"


def most_blamed(scores: _native.Scores, signals: Sequence[str]) -> list[str]:
    blamed = Counter(event.causes[0].signal for event in scores.events if event.causes)
    return [name for name, _ in blamed.most_common(MOST_SIGNALS)] or list(signals[:MOST_SIGNALS])


def plot(
    scores: _native.Scores, data: Given, signals: Sequence[str], chosen: Sequence[str] | None
) -> Figure:
    chosen = most_blamed(scores, signals) if chosen is None else chosen
    if unknown := set(chosen) - set(signals):
        raise InputError(f"the model has no signal {min(unknown)!r}.")
    times = data.times(scores.times, scores.time_kind)
    readings = scores.readings.reshape(-1, len(signals))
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
        panel.plot(times, readings[:, signals.index(name)], linewidth=0.6)
        panel.set_title(name, loc="left", fontsize="medium", parse_math=False)
    for event in scores.events:
        start, end = data.times([event.start, event.end], scores.time_kind)
        for panel in axes:
            panel.axvspan(start, end, color=ALARM, alpha=0.2, linewidth=1)
    if scores.time_kind >= LOCAL:
        top.xaxis.set_major_locator(locator := AutoDateLocator(tz=times.tz))
        top.xaxis.set_major_formatter(ConciseDateFormatter(locator, tz=times.tz))
    return figure
