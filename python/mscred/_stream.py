import json
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from . import _native
from ._given import ROW_NUMBERS, Given, native_frame
from ._messages import InputError, in_python_terms, warn
from ._results import CAUSES, cause_columns, event_frame, score_frame
from ._tables import Table, from_pandas, given, holds_times


class Stream:
    """Scores rows as they come, with the results of scoring them all at once.

    `Detector.stream` makes one.
    """

    def __init__(
        self, trained: _native.Detector, width: int, options: dict[str, Any], state: bytes
    ) -> None:
        self._trained = trained
        self._width = width
        self._has_numeric_times = json.loads(trained.info())["alignment"]["times"] == "numbers"
        self._options = options
        self._like = Given()
        with in_python_terms():
            self._stream = _native.Stream(trained, options, state)
        warn([])

    def push(self, rows: Table) -> Any:
        """Takes a table, or one row as a dict, a series, a named tuple or a 1-D array.

        Returns a frame of the rows that this closes, with the most blamed signals of each alarm.
        """
        table = as_rows(rows, self._options.get("time_column"))
        data = given(table, self._trained.signals(), self._width)
        if data.paths:
            raise InputError("a stream takes rows, not CSV files.")
        whole, *more = data.pieces(data.rows)
        if more:
            (whole,) = from_pandas(data.frame()).pieces(data.rows)
        with in_python_terms():
            scores = self._stream.push(native_frame(whole))
        self._like = data
        lacks_times = self._has_numeric_times and scores.time_kind == ROW_NUMBERS
        if lacks_times and isinstance(rows, pd.Series):
            warn(["this row has no time, so gaps go unseen. Call reset_index before iterrows."])
        return self._result(scores)

    def flush(self) -> Any:
        """Closes the row that is still waiting for readings, if there is one."""
        return self._result(self._stream.flush())

    def events(self) -> Any:
        """A frame of the events so far, as `Detector.events` gives it, with a last column `open`.

        Of those that have ended, it has the last 10,000 since this object was made.
        """
        events = self._stream.events()
        frame = event_frame(events, self._stream.push(_native.Frame()).time_kind, self._like)
        return self._like.result(frame.assign(open=np.array([each.open for each in events], bool)))

    def state(self) -> bytes:
        """For `Detector.stream`, or as the file of `mscred watch --state`."""
        return self._stream.state()

    def __getstate__(self) -> tuple[bytes, int, dict[str, Any], bytes]:
        return self._trained.content(), self._width, self._options, self.state()

    def __setstate__(self, parts: tuple[bytes, int, dict[str, Any], bytes]) -> None:
        trained = _native.load_bytes(parts[0])
        assert isinstance(trained, _native.Detector)
        Stream.__init__(self, trained, *parts[1:])

    def _result(self, scores: _native.Scores) -> Any:
        warn(scores.notes)
        signals = self._trained.signals()
        causes = [
            [
                signals[i]
                for i in np.argsort(-parts, kind="stable")[: len(CAUSES) * alarm]
                if parts[i] > 0
            ]
            for parts, alarm in zip(
                scores.contributions.reshape(-1, len(signals)), scores.alarms, strict=True
            )
        ]
        return self._like.result(score_frame(scores, self._like).assign(**cause_columns(causes)))


def as_rows(rows: Table, time_column: str | None) -> Table:
    # `itertuples` turns names that are no identifiers into `_1`, which leaves only their places.
    if hasattr(rows, "_asdict") and not any(name.startswith("_") for name in rows._fields):
        fields = rows._asdict()
        place = fields.pop("Index", None)
        rows = pd.Series(fields, name=place, dtype=object)
    if isinstance(rows, pd.Series):
        # As `iterrows` gives it: its name is its place in the index.
        index = pd.Index([rows.name], name=time_column)
        return pd.DataFrame([rows.to_dict()], index=index if holds_times(index) else None)
    if isinstance(rows, Mapping):
        return [rows] if all(np.ndim(value) == 0 for value in rows.values()) else rows
    is_flat = isinstance(rows, list | tuple | np.ndarray) and np.ndim(rows) == 1 and len(rows) > 0
    return [list(rows)] if is_flat and not isinstance(rows[0], Mapping) else rows
