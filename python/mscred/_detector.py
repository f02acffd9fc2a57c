import json
import os
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from . import _native
from ._estimator import Estimator, native_options
from ._messages import InputError, in_python_terms, warn
from ._report import Report
from ._results import STATUSES, event_frame, expected_frame, score_frame
from ._stream import Stream
from ._tables import Given, Table, column_names, given

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Names = str | Sequence[str] | None


@dataclass(kw_only=True, eq=False, repr=False)
class Detector(Estimator[_native.Detector]):
    """Learns from rows of normal operation, and scores new ones.

    The parameters are the flags of `mscred train`, and the `options` of its methods are those of
    `mscred detect`, such as `false_alarms="1/week"`. Data is a pandas or polars frame, a 2-D array,
    or a path. Results are polars frames for polars, and else pandas frames.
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
        warn(self._trained.notes())
        return self

    def score(
        self, X: Table, y: object = None, *, contributions: bool = False, **options: Any
    ) -> Any:
        """A frame of time, score, alarm and status for each aligned row.

        `contributions` adds each signal's part of the blame. `y` is not used; pipelines pass it.
        """
        data = self._given(X, options)
        scores = self._run(data, options, contributions=contributions)
        return data.result(score_frame(scores, data, self.signals_ if contributions else ()))

    def events(self, X: Table, **options: Any) -> Any:
        """A frame of the events: when, how bad, and which signals are to blame."""
        data = self._given(X, options)
        return data.result(event_frame(require_scored(self._run(data, options)), data))

    def expected(self, X: Table, **options: Any) -> Any:
        """A frame of each signal's reading, expected value and band, for each aligned row.

        Its columns are time, then NAME, NAME expected, NAME low and NAME high for each signal but
        the conditions.
        """
        data = self._given(X, options)
        scores = self._run(data, options, readings=True, expected=True)
        return data.result(expected_frame(scores, data, self.signals_, self.info()["conditions"]))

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
        data = self._given(X, options)
        return dict(json.loads(self._run(data, options, **truth(data, labels, causes)).evaluation))

    def report(
        self, X: Table, labels: Table = None, *, causes: Table = None, **options: Any
    ) -> Report:
        """The HTML report, with an evaluation if there are labels."""
        data = self._given(X, options)
        return Report(self._run(data, options, report=True, **truth(data, labels, causes)).report)

    def plot(self, X: Table, signals: Names = None, **options: Any) -> "Figure":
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

    def decision_function(self, X: Table, **options: Any) -> NDArray[np.float64]:
        """As in PyOD: a score for each row of `X`, higher if stranger; 0 if it has none."""
        scores = self._run_by_row(X, options)
        return np.asarray(np.nan_to_num(scores.scores[scores.rows_of_input]), dtype=np.float64)

    def predict(self, X: Table, **options: Any) -> NDArray[np.int64]:
        """As in PyOD: 1 for each row of `X` that is in alarm, and else 0."""
        scores = self._run_by_row(X, options)
        return scores.alarms[scores.rows_of_input].astype(np.int64)

    @property
    def signals_(self) -> list[str]:
        return self._trained.signals()

    @property
    def threshold_(self) -> float:
        return float(self.info()["threshold"])

    def _given(self, table: Table, options: dict[str, Any]) -> Given:
        return given(table, self.signals_, self._width, options.get("sheet", self.sheet))

    def _scoring_options(self, options: dict[str, Any]) -> dict[str, Any]:
        """The model itself holds the other parameters that matter."""
        return self._options("time_column", "time_format", **options)

    def _run_by_row(self, X: Table, options: dict[str, Any]) -> _native.Scores:
        if {"from", "to"} & native_options(options).keys():
            raise InputError("this gives a result for every row, so slice the data instead.")
        data = self._given(X, options)
        data.load_workbooks()
        return require_scored(self._run(data, options, rows_of_input=True))

    def _run(self, data: Given, options: dict[str, Any], **wanted: object) -> _native.Scores:
        extras = _native.Extras()
        for name, value in wanted.items():
            setattr(extras, name, value)
        with in_python_terms():
            scores = self._trained.score(data.native(), self._scoring_options(options), extras)
        warn(scores.notes)
        return scores


def require_scored(scores: _native.Scores) -> _native.Scores:
    """For results that have no status, in which rows without a score would pass for normal."""
    if not np.isin(STATUSES[scores.statuses], ("ok", "off")).any():
        raise InputError(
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
    found.columns = [
        (name, column.map(as_cell) if column.dtype == object else column)
        for name, column in found.columns
    ]
    return found


def are_pairs(ranges: Table) -> bool:
    return isinstance(ranges, list | tuple) and all(isinstance(one, list | tuple) for one in ranges)


def as_cell(value: object) -> object:
    return ";".join(column_names(value)) if pd.api.types.is_list_like(value) else value


def truth(data: Given, labels: Table, causes: Table) -> dict[str, object]:
    known: dict[str, object] = {} if causes is None else {"causes": given_ranges(causes).native()}
    if labels is None:
        return known
    if isinstance(labels, str | os.PathLike):
        if isinstance(labels, str) and (
            labels in data.names or not os.path.isfile(os.path.expanduser(labels))
        ):
            return known | {"label_column": labels}
    elif not are_pairs(labels) and np.shape(labels)[1:] in ((), (1,)) and np.ndim(labels) > 0:
        return known | {"label_column": data.add("label", data.labels(labels))}
    return known | {"label_ranges": given_ranges(labels).native()}
