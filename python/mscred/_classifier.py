from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._columns import class_name
from ._estimator import Estimator, native_options
from ._given import Given
from ._messages import InputError, in_python_terms, warn
from ._report import Report
from ._results import cause_columns
from ._tables import Table, given, with_workbooks_read

if TYPE_CHECKING:
    from typing_extensions import Self

VERDICTS = np.array(["pass", "suspect", "known", "block"])


@dataclass(kw_only=True, eq=False, repr=False)
class Classifier(Estimator[_native.Classifier]):
    """Names each record's class. Told which class is `normal`, it also flags new attacks.

    The parameters are the flags of `mscred classify train`. Data is as for a `Detector`. Each `y`
    holds a class for each record, or is the name of the column that does. Fitted with no `y`, it
    takes all records as normal, and gives verdicts on their novelty.
    """

    normal: object = None
    hidden: Sequence[int] | None = None
    bins: int | None = None
    loss: str | None = None
    class_weights: str | None = None
    epochs: int | None = None
    batch: int | None = None
    learning_rate: float | None = None
    schedule: str | None = None
    weight_decay: float | None = None
    holdout: float | None = None
    suspect_share: float | None = None
    block_confidence: float | None = None
    adversarial: str | None = None
    epsilon: float | None = None
    ignore: str | Sequence[str] | None = None
    categorical: str | Sequence[str] | None = None

    _estimator_type = "classifier"

    def fit(self, X: Table, y: str | ArrayLike | None = None) -> Self:
        y = "" if y is None else y
        data = records(X, y, [y] if isinstance(y, str) else [], self.sheet)
        label, labels = labelled(data, y)
        normal = None if self.normal is None else class_name(self.normal)
        options = native_options(self.get_params() | {"label": label, "normal": normal})
        with in_python_terms():
            self._adopt(_native.Classifier.fit(data.native(), options))
        self._note_given_features(data, label)
        if labels is not None:
            self.classes_: NDArray[Any] = np.unique(labels)
        warn(self._trained.notes())
        return self

    def predict(self, X: Table) -> NDArray[Any]:
        """Each record's class."""
        return self._classes(self._run(self._given(X)))

    def predict_proba(self, X: Table) -> NDArray[np.float64]:
        """[records, classes], in the order of `classes_`.

        `predict` weighs them by `class_weights`, so it may name a rare class that is less likely.
        """
        shares = self._run(self._given(X)).probabilities.reshape(-1, len(self.classes_))
        return shares[:, self._places()].astype(float)

    def verdicts(self, X: Table, **options: Any) -> Any:
        """A frame of class, confidence, novelty, verdict, and the features behind the novelty."""
        data = self._given(X, options.get("sheet"))
        found = self._run(data, **options)
        shares = found.probabilities.reshape(-1, len(self.classes_))
        frame = pd.DataFrame(
            {
                "class": self._classes(found),
                "confidence": shares[np.arange(len(shares)), found.classes].astype(float),
                "novelty": found.novelties.astype(float),
                "verdict": VERDICTS[found.verdicts],
                **cause_columns(found.causes),
            }
        )
        return data.result_by_row(frame)

    def score(self, X: Table, y: str | ArrayLike) -> float:
        """The accuracy."""
        return float(self.evaluate(X, y)["accuracy"])

    def evaluate(self, X: Table, y: str | ArrayLike, **options: Any) -> dict[str, Any]:
        """The figures of `mscred classify evaluate --json`."""
        data = self._given(X, options.get("sheet"), y)
        return dict(json.loads(self._run(data, label=labelled(data, y)[0], **options).evaluation))

    def report(self, X: Table, y: str | ArrayLike, **options: Any) -> Report:
        """The same as a page of HTML."""
        data = self._given(X, options.get("sheet"), y)
        return Report(self._run(data, label=labelled(data, y)[0], **options).report)

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags

        tags = super().__sklearn_tags__()
        tags.classifier_tags = ClassifierTags()
        return tags

    def _adopt(self, trained: _native.Classifier) -> None:
        super()._adopt(trained)
        self.classes_ = np.array(trained.classes(), dtype=object)
        self._note_model_features(self.info()["columns"])

    def _given(self, table: Table, sheet: str | None = None, y: str | ArrayLike = "") -> Given:
        columns = self.info()["columns"]
        return records(table, y, columns, sheet or self.sheet, columns)

    def _places(self) -> list[int]:
        """Where each of `classes_` is among the model's, which are sorted as text."""
        names = self._trained.classes()
        return [names.index(class_name(label)) for label in self.classes_]

    def _classes(self, found: _native.Predictions) -> NDArray[Any]:
        return self.classes_[np.argsort(self._places())[found.classes]]

    def _run(self, data: Given, **options: Any) -> _native.Predictions:
        with in_python_terms():
            found = self._trained.predict(data.native(), self._options(**options))
        warn(found.notes)
        return found


def records(
    table: Table,
    y: str | ArrayLike,
    needed: Sequence[str],
    sheet: str | None,
    names: Sequence[str] | None = None,
) -> Given:
    """The index is no feature, since an id may give the class away, unless it is `needed`."""
    data = given(table, names, sheet=sheet)
    if not isinstance(y, str):
        data = with_workbooks_read(data, sheet)
    data.columns += [level for level in data.levels if level[0] in needed]
    data.levels = []
    return data


def labelled(data: Given, y: str | ArrayLike) -> tuple[str, NDArray[Any] | None]:
    """Gives `data` its classes as text. Returns their column's name, and them if known."""
    if isinstance(y, str):
        column = next((each for each in data.columns if each[0] == y), None)
        if column is None:
            return y, None
        name, labels = y, data.values(y)
        data.columns.remove(column)
    else:
        name, labels = str(getattr(y, "name", None) or "label"), data.labels(y)
    codes, classes = pd.factorize(labels)
    names = np.array(list(map(class_name, classes)))
    if (blank := np.isin(codes, [-1, *np.flatnonzero(names == "")])).any():
        raise InputError(f"row {blank.argmax()} has no class.")
    if len(set(names)) < len(names):
        raise InputError("some classes differ only in their spaces or their type.")
    return data.add(name, names[codes]), labels
