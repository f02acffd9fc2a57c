"""scikit-learn's conventions, without importing it."""

from __future__ import annotations

import dataclasses
import json
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import timedelta
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import numpy as np
import pandas as pd

from . import _native
from ._columns import column_names
from ._given import Given
from ._messages import InputError, in_python_terms, not_fitted_error

if TYPE_CHECKING:
    from typing_extensions import Self

Trained = TypeVar("Trained", _native.Detector, _native.Classifier)

OF_COLUMNS = ("ignore", "only", "as_level", "categorical", "long", "conditions", "angles")


def native_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """Leaves out what is None, and turns the rest into numbers and texts. `from_` is `from`."""

    def plain(value: Any) -> Any:
        if isinstance(value, timedelta | np.timedelta64 | pd.offsets.Tick):
            return f"{pd.Timedelta(value).value / 1e9:.9f}s"
        if isinstance(value, np.datetime64):
            return str(value)
        if isinstance(value, np.generic):
            value = value.item()
        if isinstance(value, int | float | str) and not isinstance(value, bool):
            return value
        return list(map(plain, value)) if isinstance(value, Iterable) else str(value)

    if isinstance(options.get("long"), str):
        options = {**options, "long": options["long"].split(",")}
    return {
        name.removesuffix("_"): column_names(value) if name in OF_COLUMNS else plain(value)
        for name, value in options.items()
        if value is not None
    }


@dataclasses.dataclass(kw_only=True, eq=False, repr=False)
class Estimator(Generic[Trained]):
    """Its fields are its parameters. Those that are None have the command line's defaults."""

    seed: int = 0
    device: str = "auto"
    threads: int | None = None
    encoding: str | None = None
    sheet: str | None = None

    # scikit-learn reads this before version 1.6, and the tags from then on.
    _estimator_type = ""

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}

    def set_params(self, **params: Any) -> Self:
        if unknown := params.keys() - self.get_params().keys():
            raise InputError(f"{type(self).__name__} has no parameter {min(unknown)!r}.")
        vars(self).update(params)
        return self

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the file that the command line and the server use."""
        with in_python_terms():
            self._trained.save(os.path.expanduser(path))

    def info(self) -> dict[str, Any]:
        """What `mscred info --json` prints."""
        return dict(json.loads(self._trained.info()))

    def __repr__(self) -> str:
        usual = type(self)().get_params()
        shown = {name: repr(value) for name, value in self.get_params().items()}
        changed = [f"{name}={text}" for name, text in shown.items() if text != repr(usual[name])]
        return f"{type(self).__name__}({', '.join(changed)})"

    def __getstate__(self) -> dict[str, Any]:
        fitted = {"_model": self._trained.content()} if self.__sklearn_is_fitted__() else {}
        return vars(self) | fitted

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "_model" in state:
            trained: Any = _native.load_bytes(state["_model"])
            self._adopt(trained)
            state = state | {"_model": trained}
        vars(self).update(state)

    def __sklearn_is_fitted__(self) -> bool:
        return "_model" in vars(self)

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import InputTags, Tags, TargetTags

        inputs = InputTags(allow_nan=True, string=True)
        targets = TargetTags(required=False)
        return Tags(estimator_type=self._estimator_type, target_tags=targets, input_tags=inputs)

    @property
    def _trained(self) -> Trained:
        if not self.__sklearn_is_fitted__():
            raise not_fitted_error()(f"this {type(self).__name__} is not fitted. Call fit first.")
        trained: Trained = vars(self)["_model"]
        return trained

    def _adopt(self, trained: Trained) -> None:
        vars(self)["_model"] = trained

    def _note_features(self, names: Sequence[str], are_given: bool) -> None:
        self.n_features_in_ = len(names)
        vars(self).pop("feature_names_in_", None)
        if are_given:
            self.feature_names_in_ = np.array(names, dtype=object)

    def _note_model_features(self, names: Sequence[str]) -> None:
        """All that is known of a model that was loaded, or fitted on files."""
        self._note_features(names, not all(re.fullmatch(r"column \d+", name) for name in names))

    def _note_given_features(self, data: Given, label: str = "") -> None:
        if not data.paths:
            self._note_features([name for name, _ in data.columns if name != label], data.has_names)

    @classmethod
    def _around(cls, trained: Trained) -> Self:
        """With those of its training's parameters that the model holds."""
        estimator = cls()
        estimator._adopt(trained)
        info = estimator.info()
        alignment = info.get("alignment", {})
        settings = info["settings"] | {
            name: alignment[name] for name in ("off_when", "timezone") if alignment.get(name)
        }
        known = estimator.get_params().keys() & settings.keys()
        return estimator.set_params(
            **{name: settings[name] for name in known if settings[name] not in ("", [])}
        )

    def _options(self, *names: str, **more: Any) -> dict[str, Any]:
        kept = {
            name: getattr(self, name) for name in ("device", "threads", "encoding", "sheet", *names)
        }
        return native_options(kept | more)
