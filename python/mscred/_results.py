"""A detector's results as frames."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from . import _native
from ._columns import free_name
from ._given import Given

STATUSES = np.array(["ok", "warming_up", "off", "no_data"], dtype=object)
SEVERITIES = ("low", "medium", "high")
KINDS = ("sudden", "lasting", "sensor")
CAUSES = ["cause_1", "cause_2", "cause_3"]


def score_frame(scores: _native.Scores, data: Given, signals: Sequence[str] = ()) -> pd.DataFrame:
    """With the contributions of `signals`, if they are given."""
    frame = pd.DataFrame(
        {
            "time": data.times(scores.times, scores.time_kind),
            "score": scores.scores.astype(float),
            "alarm": scores.alarms,
            "status": STATUSES[scores.statuses],
        },
        copy=False,
    )
    if not signals:
        return frame
    parts = scores.contributions.reshape(-1, len(signals)).astype(float)
    names = [free_name(name, {*frame, *signals}) if name in frame else name for name in signals]
    return pd.concat([frame, pd.DataFrame(parts, columns=names, copy=False)], axis=1)


def expected_frame(
    scores: _native.Scores, data: Given, signals: Sequence[str], conditions: Sequence[str]
) -> pd.DataFrame:
    """With the readings, if the scores have them."""
    tables = {"": scores.readings} if len(scores.readings) else {}
    tables |= {
        " expected": scores.expected,
        " low": scores.low,
        " high": scores.high,
    }
    columns = {"time": data.times(scores.times, scores.time_kind)}
    for place, signal in enumerate(signals):
        if signal not in conditions:
            for part, table in tables.items():
                columns[free_name(signal + part, columns)] = table[place :: len(signals)]
    return pd.DataFrame(columns, copy=False)


def cause_columns(causes: Sequence[Sequence[str]]) -> dict[str, Any]:
    return {
        name: pd.Series([each[rank] if rank < len(each) else None for each in causes], dtype=object)
        for rank, name in enumerate(CAUSES)
    }


def event_frame(events: Sequence[_native.Event], time_kind: int, data: Given) -> pd.DataFrame:
    movers = [
        next((cause for cause in event.causes if cause.signal == event.first_mover), None)
        for event in events
    ]

    def each(name: str, kind: type, items: Sequence[object] = events) -> Any:
        return pd.Series([getattr(item, name, None) for item in items], dtype=kind)

    return pd.DataFrame(
        {
            **{
                name: data.times(each(name, np.int64), time_kind)
                for name in ("start", "end", "peak_time")
            },
            "peak_score": each("peak_score", float),
            "severity": pd.Series([SEVERITIES[event.severity] for event in events], dtype=object),
            **cause_columns([[cause.signal for cause in event.causes] for event in events]),
            "first_mover": each("signal", object, movers),
            "observed": each("observed", float, movers),
            "expected": each("expected", float, movers),
            "summary": each("summary", object),
            "kind": pd.Series([KINDS[event.kind] for event in events], dtype=object),
        }
    )
