from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ._columns import class_name, column_name, free_name
from ._detector import Detector, alarm_score, require_scored
from ._given import Given
from ._messages import InputError, NothingScored, about, not_fitted_error, warn
from ._silences import Coverage, with_silences
from ._tables import Table, given, with_workbooks_read

if TYPE_CHECKING:
    from typing_extensions import Self

ENDING = ".mscred"
Work = Callable[[Detector, pd.DataFrame], Any]


@dataclass
class Fleet:
    """A model for each machine of a long frame, in which the column `by` names the machine.

    Each is trained with the parameters of `detector`. The methods are a `Detector`'s.
    """

    by: str
    detector: Detector = field(default_factory=Detector)

    def fit(
        self, X: Table, y: object = None, *, exclude: Mapping[Any, Table] | None = None
    ) -> Self:
        """`exclude` has the ranges of each machine that has some."""
        machines = Machines(X, self.by, self.detector.sheet)
        ranges = {class_name(name): table for name, table in (exclude or {}).items()}
        if unknown := ranges.keys() - machines.rows.keys():
            raise InputError(f"exclude= names {min(unknown)!r}, which the data does not.")
        parameters = self.detector.get_params()
        self.detectors_: dict[str, Detector] = machines.each(
            lambda name, rows: Detector(**parameters).fit(rows, exclude=ranges.get(name))
        )
        return self

    def score(self, X: Table, y: object = None, **options: Any) -> Any:
        return self._frame(Detector.score, X, options)

    def events(self, X: Table, **options: Any) -> Any:
        """With an event of the kind `silence` for each time that a machine went unwatched."""

        def coverage(detector: Detector, rows: pd.DataFrame) -> Coverage:
            data = detector._given(rows, options)
            scores = require_scored(detector._run(data, options))
            return Coverage.of(scores, data, detector.info()["alignment"]["step_ns"])

        machines = self._machines(X, options)
        found = dict.fromkeys(self._detectors) | self._run(machines, coverage, lambda *_: None)
        return machines.joined(with_silences(found))

    def expected(self, X: Table, **options: Any) -> Any:
        return self._frame(Detector.expected, X, options)

    def decision_function(self, X: Table, **options: Any) -> NDArray[np.float64]:
        return self._array(Detector.decision_function, alarm_score, X, options)

    def predict(self, X: Table, **options: Any) -> NDArray[Any]:
        return self._array(Detector.predict, lambda _: 1, X, options)

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Writes NAME.mscred for each machine, as `mscred-fleet` and the server take them."""
        folder = Path(folder).expanduser()
        folder.mkdir(parents=True, exist_ok=True)
        for name, detector in self._detectors.items():
            detector.save(folder / file_name(name))

    @classmethod
    def load(cls, folder: str | os.PathLike[str], by: str) -> Self:
        from . import load

        files = sorted(Path(folder).expanduser().glob(f"[!.]*{ENDING}"))
        models = {unquote(file.stem): load(file) for file in files}
        fleet = cls(by)
        fleet.detectors_ = {
            name: each for name, each in models.items() if isinstance(each, Detector)
        }
        if not fleet.detectors_:
            raise InputError(f"{folder} holds no detector's {ENDING} file.")
        return fleet

    @property
    def _detectors(self) -> dict[str, Detector]:
        if "detectors_" not in vars(self):
            raise not_fitted_error()("this Fleet is not fitted. Call fit first.")
        return self.detectors_

    def _machines(self, X: Table, options: dict[str, Any]) -> Machines:
        known = self._detectors.keys()
        machines = Machines(X, self.by, options.get("sheet", self.detector.sheet))
        if unknown := machines.rows.keys() - known:
            raise InputError(
                f"there is no model for {min(unknown)!r}. Fit again, or drop its rows."
            )
        if absent := sorted(known - machines.rows.keys()):
            warn([f"the data has no rows of {', '.join(map(repr, absent))}."])
        return machines

    def _run(self, machines: Machines, work: Work, stand_in: Work) -> dict[str, Any]:
        unscored = []

        def result(name: str, rows: pd.DataFrame) -> Any:
            try:
                return work(self._detectors[name], rows)
            except NothingScored as fault:
                # One machine must not hide the faults of the others.
                unscored.append(name)
                if len(unscored) == len(machines.rows):
                    raise
                warn([str(fault)])
                return stand_in(self._detectors[name], rows)

        return machines.each(result)

    def _array(
        self,
        method: Callable[..., Any],
        alarm: Callable[[float], float],
        X: Table,
        options: dict[str, Any],
    ) -> NDArray[Any]:
        def stand_in(detector: Detector, rows: pd.DataFrame) -> NDArray[Any]:
            value = options.get("unscored")
            return np.full(len(rows), alarm(detector.threshold_) if value is None else value)

        machines = self._machines(X, options)
        results = self._run(machines, partial(method, **options), stand_in)
        joined: NDArray[Any] = np.concatenate(list(results.values()))[machines.order]
        return joined

    def _frame(self, method: Callable[..., Any], X: Table, options: dict[str, Any]) -> Any:
        machines = self._machines(X, options)
        results = machines.each(lambda name, rows: method(self._detectors[name], rows, **options))
        if not options.get("per_row"):
            return machines.joined(results)
        return machines.data.result_by_row(pd.concat(results.values()).iloc[machines.order])


class Machines:
    """A table's rows by machine, without the column that names it."""

    def __init__(self, table: Table, by: str, sheet: str | None) -> None:
        self.data: Given = with_workbooks_read(given(table, sheet=sheet), sheet)
        if self.data.paths:
            raise InputError("a Fleet takes a frame or Parquet. For files, there is mscred-fleet.")
        if (by := column_name(by)) not in self.data.names:
            raise InputError(f"the data has no column {by!r}, which by= names.")
        if self.data.rows == 0:
            raise InputError("the data has no rows.")
        self.frame = self.data.frame()
        codes, labels = pd.factorize(self.frame.pop(by))
        names = list(map(class_name, labels))
        self.by, self.labels = by, dict(zip(names, labels, strict=True))
        if (blank := np.isin(codes, [-1, *(i for i, name in enumerate(names) if not name)])).any():
            raise InputError(f"row {blank.argmax()} names no machine in {by!r}.")
        if len(set(names)) < len(names):
            raise InputError(f"some names in {by!r} differ only in their spaces or their type.")
        grouped = np.argsort(codes, kind="stable")
        self.rows = dict(
            zip(names, np.split(grouped, np.bincount(codes).cumsum()[:-1]), strict=True)
        )
        # Where each row's result is, among those of one machine after another.
        self.order = np.argsort(grouped)

    def each(self, work: Callable[[str, pd.DataFrame], Any]) -> dict[str, Any]:
        results = {}
        for name, rows in self.rows.items():
            with about(name):
                results[name] = work(name, self.frame.iloc[rows].reset_index(drop=True))
        return results

    def joined(self, results: dict[str, pd.DataFrame]) -> Any:
        """One frame, whose first column names the machine."""
        # An empty frame would decide the type of a column that it knows nothing of.
        frames = [each for each in results.values() if len(each)] or list(results.values())
        joined = pd.concat(frames, ignore_index=True)
        labels = pd.Index([self.labels.get(name, name) for name in results])
        counts = [len(each) for each in results.values()]
        joined.insert(0, free_name(self.by, joined), labels.repeat(counts))
        return self.data.result(joined)


def file_name(machine: str) -> str:
    """It stays in its folder, and is not hidden."""
    escaped = "".join(f"%{ord(c):02X}" if c in "%/\\" or c < " " else c for c in machine)
    return ("%2E" + escaped[1:] if escaped.startswith(".") else escaped) + ENDING
