from __future__ import annotations

import json
import os
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from . import _native
from ._columns import column_names
from ._estimator import Estimator, native_options
from ._given import Given
from ._messages import InputError, NothingScored, in_python_terms, warn
from ._report import Report
from ._results import STATUSES, event_frame, expected_frame, score_frame
from ._stream import Stream
from ._tables import Table, from_pandas, given, with_workbooks_read

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from typing_extensions import Self

Names = str | Sequence[str] | None


@dataclass(kw_only=True, eq=False, repr=False)
class Detector(Estimator[_native.Detector]):
    """Learns from rows of normal operation, and scores new ones.

    The parameters are the flags of `mscred train`, and the `options` of its methods are those of
    `mscred detect`, such as `false_alarms="1/week"`. Data is a pandas, polars or Arrow table, a 2-D
    array, or a path. Results are polars frames for polars, and else pandas frames.
    """

    detector: str = "auto"
    preset: str = "standard"
    false_alarms: str | None = None
    min_length: int | None = None
    conditions: Names = None
    angles: Names = None
    scaling: str | None = None
    windows: Sequence[int] | None = None
    width: int | None = None
    gap: int | None = None
    steps: int | None = None
    epochs: int | None = None
    patience: int | None = None
    batch: int | None = None
    learning_rate: float | None = None
    weight_decay: float | None = None
    holdout: float | None = None
    ignore: Names = None
    only: Names = None
    as_level: Names = None
    time_column: str | None = None
    time_format: str | None = None
    timezone: str | None = None
    long: Sequence[str] | None = None
    step: str | float | timedelta | None = None
    off_when: Names = None
    grace: str | float | timedelta | None = None

    _estimator_type = "outlier_detector"
    # Of the training data, if it is known.
    _width = 0

    def fit(self, X: Table, y: object = None, *, exclude: Table = None) -> Self:
        """`y` is not used. `exclude` has the start and end of each range that was not normal."""
        data = given(X, sheet=self.sheet)
        with in_python_terms():
            ranges = None if exclude is None else given_ranges(exclude).native()
            options = native_options(self.get_params())
            self._adopt(_native.Detector.fit(data.native(), options, ranges))
        self._width = len(data.columns)
        self._note_given_features(data)
        self._score_training_rows(data)
        warn(self._trained.notes())
        return self

    def score(
        self,
        X: Table,
        y: object = None,
        *,
        contributions: bool = False,
        per_row: bool = False,
        **options: Any,
    ) -> Any:
        """A frame of time, score, alarm and status for each aligned row.

        `contributions` adds each signal's part of the blame. With `per_row`, it has the rows and
        the index of `X`, no time, and NAME contribution for NAME. `y` is not used;
        pipelines pass it.
        """
        data = self._given(X, options, per_row)
        scores = self._run(data, options, contributions=contributions, rows_of_input=per_row)
        names = [name + " contribution" * per_row for name in self.signals_ if contributions]
        frame = score_frame(scores, data, names)
        return by_row(frame, scores, data) if per_row else data.result(frame)

    def events(self, X: Table, **options: Any) -> Any:
        """A frame of the events: when, how bad, and which signals are to blame."""
        data = self._given(X, options)
        scores = require_scored(self._run(data, options))
        return data.result(event_frame(scores.events, scores.time_kind, data))

    def expected(self, X: Table, *, per_row: bool = False, **options: Any) -> Any:
        """A frame of each signal's reading, expected value and band, for each aligned row.

        Its columns are time, then NAME, NAME expected, NAME low and NAME high for each signal but
        the conditions. With `per_row`, it has the rows and the index of `X`, and no time or NAME.
        """
        data = self._given(X, options, per_row)
        scores = self._run(
            data, options, readings=not per_row, expected=True, rows_of_input=per_row
        )
        frame = expected_frame(scores, data, self.signals_, self.info()["conditions"])
        return by_row(frame, scores, data) if per_row else data.result(frame)

    def evaluate(
        self, X: Table, labels: Table, *, causes: Table = None, **options: Any
    ) -> dict[str, Any]:
        """The figures of `mscred evaluate --json`.

        `labels` is a column's name, a 0 or 1 for each row, or a table of start and end. `causes` is
        a table of start, end and signals. With `horizon="7d"`, an event that is open within that
        time before an incident is a warning of it.
        """
        if labels is None:
            raise InputError("an evaluation needs labels.")
        data = self._given(X, options, are_flags(labels))
        return dict(json.loads(self._run(data, options, **truth(data, labels, causes)).evaluation))

    def report(
        self, X: Table, labels: Table = None, *, causes: Table = None, **options: Any
    ) -> Report:
        """The HTML report, with an evaluation if there are labels."""
        data = self._given(X, options, are_flags(labels))
        return Report(self._run(data, options, report=True, **truth(data, labels, causes)).report)

    def plot(self, X: Table, signals: Names = None, **options: Any) -> Figure:
        """The score, above `signals` or else the most blamed ones, each with what was expected.

        It needs matplotlib.
        """
        from ._plot import plot

        data = self._given(X, options)
        chosen = None if signals is None else column_names(signals)
        scores = self._run(data, options, readings=True, expected=True)
        return plot(scores, data, self.signals_, self.info()["conditions"], chosen)

    def stream(self, state: bytes = b"", **options: Any) -> Stream:
        """For rows that come one by one. With `state`, it goes on where another stream was."""
        return Stream(self._trained, self._width, self._scoring_options(options), state)

    def decision_function(
        self, X: Table, *, unscored: float | None = None, **options: Any
    ) -> NDArray[np.float64]:
        """As in PyOD: a score for each row of `X`, higher if stranger.

        A row that could not be scored gets `unscored`, by default just over the threshold.
        """
        scores = self._run_by_row(X, options, unscored)
        return row_scores(scores, unscored)[scores.rows_of_input]

    def predict(self, X: Table, *, unscored: float | None = None, **options: Any) -> NDArray[Any]:
        """As in PyOD: 1 for each row of `X` that is in alarm, and 0 if it is normal.

        A row that could not be scored gets `unscored`, by default 1.
        """
        scores = self._run_by_row(X, options, unscored)
        return row_labels(scores, unscored)[scores.rows_of_input]

    @property
    def signals_(self) -> list[str]:
        return self._trained.signals()

    @property
    def threshold_(self) -> float:
        return float(self.info()["threshold"])

    def _adopt(self, trained: _native.Detector) -> None:
        super()._adopt(trained)
        self._note_model_features(trained.signals())

    def _score_training_rows(self, data: Given) -> None:
        """For files, these are the aligned rows. A pipe cannot be read again."""
        for name in ("decision_scores_", "labels_"):
            vars(self).pop(name, None)
        if not all(path.is_file() or path.is_dir() for path in data.paths):
            return
        scores = self._run_quietly(data, {}, rows_of_input=not data.paths)
        rows = slice(None) if data.paths else scores.rows_of_input
        self.decision_scores_, self.labels_ = row_scores(scores)[rows], row_labels(scores)[rows]

    def _given(self, table: Table, options: dict[str, Any], per_row: bool = False) -> Given:
        sheet = options.get("sheet", self.sheet)
        data = given(table, self.signals_, self._width, sheet)
        return with_workbooks_read(data, sheet) if per_row else data

    def _scoring_options(self, options: dict[str, Any]) -> dict[str, Any]:
        """The model itself holds the other parameters that matter."""
        return self._options("time_column", "time_format", **options)

    def _run_by_row(
        self, X: Table, options: dict[str, Any], unscored: float | None
    ) -> _native.Scores:
        data = self._given(X, options, per_row=True)
        scores = require_scored(self._run(data, options, rows_of_input=True))
        if unscored is None and (count := are_unscored(scores)[scores.rows_of_input].sum()):
            rows = f"{count:,} of {data.rows:,} rows have no data or are warming up"
            warn([f"{rows}, so they count as alarms. unscored= gives them another value."])
        return scores

    def _run(self, data: Given, options: dict[str, Any], **wanted: object) -> _native.Scores:
        scores = self._run_quietly(data, options, **wanted)
        warn(scores.notes)
        return scores

    def _run_quietly(
        self, data: Given, options: dict[str, Any], **wanted: object
    ) -> _native.Scores:
        if wanted.get("rows_of_input") and {"from", "to"} & native_options(options).keys():
            raise InputError("this gives a result for every row, so slice the data instead.")
        extras = _native.Extras()
        for name, value in wanted.items():
            setattr(extras, name, value)
        with in_python_terms():
            return self._trained.score(data.native(), self._scoring_options(options), extras)


def by_row(frame: pd.DataFrame, scores: _native.Scores, data: Given) -> Any:
    return data.result_by_row(frame.iloc[scores.rows_of_input.astype(np.intp), 1:])


def are_unscored(scores: _native.Scores) -> NDArray[np.bool_]:
    """A machine that is off has nothing to miss."""
    unscored: NDArray[np.bool_] = np.isin(STATUSES, ("warming_up", "no_data"))[scores.statuses]
    return unscored


def alarm_score(threshold: float) -> float:
    return float(np.nextafter(threshold, np.inf))


def row_scores(scores: _native.Scores, unscored: float | None = None) -> NDArray[np.float64]:
    stand_in = alarm_score(scores.threshold) if unscored is None else unscored
    return np.where(are_unscored(scores), stand_in, np.nan_to_num(scores.scores).astype(np.float64))


def row_labels(scores: _native.Scores, unscored: float | None = None) -> NDArray[Any]:
    stand_in = 1 if unscored is None else unscored
    return np.where(are_unscored(scores), stand_in, scores.alarms.astype(np.int64))


def require_scored(scores: _native.Scores) -> _native.Scores:
    """For results that have no status, in which rows without a score would pass for normal."""
    if are_unscored(scores).all():
        raise NothingScored(
            "no row could be scored: all are warming up or have no data. Give the rows before "
            "them too, or use a stream."
        )
    return scores


def given_ranges(ranges: Table) -> Given:
    """Also takes pairs of start and end, and lists of signals."""
    if are_pairs(ranges):
        width = max(map(len, ranges), default=2)
        ranges = pd.DataFrame(ranges, columns=["start", "end", "signals"][:width])
    found = given(ranges)
    return found if found.paths else from_pandas(found.frame().apply(as_cells))


def are_pairs(ranges: Table) -> bool:
    return isinstance(ranges, list | tuple) and all(isinstance(one, list | tuple) for one in ranges)


def are_flags(labels: Table) -> bool:
    """Whether they are a 0 or 1 for each row."""
    if isinstance(labels, str | os.PathLike) or are_pairs(labels):
        return False
    return np.ndim(labels) > 0 and np.shape(labels)[1:] in ((), (1,))


def as_cells(column: pd.Series[Any]) -> pd.Series[Any]:
    def as_cell(value: Any) -> Any:
        return ";".join(column_names(value)) if pd.api.types.is_list_like(value) else value

    return column.map(as_cell) if column.dtype == object else column


def truth(data: Given, labels: Table, causes: Table) -> dict[str, object]:
    known: dict[str, object] = {} if causes is None else {"causes": given_ranges(causes).native()}
    if labels is None:
        return known
    if are_flags(labels):
        return known | {"label_column": data.add("label", data.labels(labels))}
    if isinstance(labels, str) and (
        labels in data.names or not os.path.isfile(os.path.expanduser(labels))
    ):
        return known | {"label_column": labels}
    return known | {"label_ranges": given_ranges(labels).native()}
