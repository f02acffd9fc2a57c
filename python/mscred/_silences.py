"""The times in which one machine of a fleet went unwatched, as events."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from . import _native
from ._given import BILLION, LOCAL, ROW_NUMBERS, UTC, Given
from ._results import STATUSES, event_frame

# A silence is longer than both, as in the server.
SILENT_STEPS = 5
SILENT_SECONDS = 300


@dataclass
class Coverage:
    """One machine's events, and the times at which it had readings."""

    events: pd.DataFrame
    ticks: NDArray[np.int64]
    time_kind: int
    longest_pause: int
    data: Given

    @classmethod
    def of(cls, scores: _native.Scores, data: Given, step: int) -> "Coverage":
        kind = scores.time_kind
        return cls(
            event_frame(scores.events, kind, data),
            scores.times[STATUSES[scores.statuses] != "no_data"],
            kind,
            max(SILENT_STEPS * step, SILENT_SECONDS * BILLION * (kind in (LOCAL, UTC))),
            data,
        )

    def silences(self, everyone: NDArray[np.int64]) -> pd.DataFrame:
        """Its pauses during which others went on. Row numbers say nothing of that."""
        others = self.ticks if self.time_kind == ROW_NUMBERS else everyone
        edges = np.concatenate([others[:1], self.ticks, others[-1:]])
        after = np.searchsorted(others, edges[:-1], "right").clip(max=len(others) - 1)
        before = (np.searchsorted(others, edges[1:]) - 1).clip(min=0)
        long = others[before] - others[after] >= self.longest_pause
        return self.silence_frame(
            edges[:-1][long], edges[1:][long], "No readings came, while other machines went on."
        )

    def silence_frame(
        self, starts: NDArray[np.int64], ends: NDArray[np.int64], summary: str
    ) -> pd.DataFrame:
        start, end = (self.data.times(each, self.time_kind) for each in (starts, ends))
        blank = self.events[:0].reindex(range(len(starts)))
        texts = {"severity": "high", "summary": summary, "kind": "silence"}
        frame = blank.assign(start=start, end=end, peak_time=start, **texts)
        return frame.astype(dict.fromkeys(texts, object))


def with_silences(machines: dict[str, Coverage | None]) -> dict[str, pd.DataFrame]:
    """Each machine's events. None is for one with no scored row, and some machine must have one."""
    scored = [each for each in machines.values() if each is not None]
    everyone = np.unique(np.concatenate([each.ticks for each in scored]))

    def events(machine: Coverage | None) -> pd.DataFrame:
        if machine is None:
            summary = "The machine has no rows, or none that could be scored."
            return scored[0].silence_frame(everyone[:1], everyone[-1:], summary)
        parts = [each for each in (machine.events, machine.silences(everyone)) if len(each)]
        return pd.concat(parts or [machine.events]).sort_values("start", kind="stable")

    return {name: events(machine) for name, machine in machines.items()}
