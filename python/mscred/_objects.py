"""Objects in images."""

from __future__ import annotations

import dataclasses
import json
import os
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from . import _native
from ._estimator import native_options
from ._messages import InputError, in_python_terms, not_fitted_error, warn
from ._report import Report

Location = str | os.PathLike[str]
Pixels = NDArray[np.uint8]
FIGURES = ["confidence", "left", "top", "right", "bottom"]


def is_built() -> bool:
    return hasattr(_native, "ObjectModel")


def in_colour(image: object) -> Pixels:
    if not (
        isinstance(image, np.ndarray)
        and image.dtype == np.uint8
        and (image.ndim == 2 or image.shape[2:] == (3,))
    ):
        raise InputError("give paths, or arrays of uint8: [height, width] or [height, width, 3].")
    return np.dstack([image] * 3) if image.ndim == 2 else np.ascontiguousarray(image)


@dataclasses.dataclass(kw_only=True, eq=False)
class ObjectDetector:
    """YOLOv8. Its fields are the flags of `mscred objects train`, with those defaults for None."""

    variant: str | None = None
    size: int | None = None
    epochs: int | None = None
    batch: int | None = None
    learning_rate: float | None = None
    holdout: float | None = None
    flips: str | None = None
    start: Location | None = None
    white: int | None = None
    seed: int = 0
    device: str = "auto"
    threads: int | None = None

    def fit(self, data: Location) -> ObjectDetector:
        """`data` is a folder in the YOLO layout, or a data.yaml. Sets `report_`."""
        if not is_built():
            raise InputError("this mscred was built without objects.")
        start = self.start and os.path.expanduser(self.start)
        options = native_options(dataclasses.asdict(self) | {"start": start})
        with in_python_terms():
            self._model, report, notes = _native.ObjectModel.fit(os.path.expanduser(data), options)
        self.report_ = Report(report)
        warn(notes)
        return self

    def predict(
        self,
        images: Location | Pixels | Sequence[Location] | Sequence[Pixels],
        *,
        confidence: float | None = None,
        iou: float | None = None,
        tile_size: int | None = None,
        draw: Location | None = None,
    ) -> pd.DataFrame:
        """A row for each box. `image` is its path, or the place of its array."""
        given: list[Any] = (
            [images] if isinstance(images, str | os.PathLike | np.ndarray) else list(images)
        )
        options = self._search(confidence=confidence, iou=iou, tile_size=tile_size)
        names: Sequence[object] = range(len(given))
        with in_python_terms():
            if all(isinstance(image, str | os.PathLike) for image in given):
                paths = [os.path.expanduser(image) for image in given]
                names, rows, notes = self._trained.search_files(
                    paths, os.path.expanduser(draw or ""), options
                )
            elif draw:
                raise InputError("`draw` is for files, and these are arrays.")
            else:
                rows, notes = self._trained.search_arrays(list(map(in_colour, given)), options)
        warn(notes)
        classes = self.classes_
        boxes = [(names[image], classes[label], *figures) for image, label, *figures in rows]
        return pd.DataFrame(boxes, columns=["image", "class", *FIGURES]).astype(
            dict.fromkeys(FIGURES, float)
        )

    def evaluate(
        self,
        data: Location,
        *,
        part: str | None = None,
        iou: float | None = None,
        tile_size: int | None = None,
    ) -> dict[str, Any]:
        """With `map50`, `map50_95` and each class's figures, as the command has them."""
        with in_python_terms():
            result, notes = self._trained.evaluate(
                os.path.expanduser(data), part or "", self._search(iou=iou, tile_size=tile_size)
            )
        warn(notes)
        return dict(json.loads(result))

    @property
    def classes_(self) -> list[str]:
        return list(self.info()["classes"])

    def info(self) -> dict[str, Any]:
        """What `mscred info --json` prints."""
        return dict(json.loads(self._trained.info()))

    def save(self, path: Location) -> None:
        with in_python_terms():
            self._trained.save(os.path.expanduser(path))

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | ({"_model": self._model.content()} if "_model" in vars(self) else {})

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if "_model" in state:
            self._model = _native.ObjectModel.load_bytes(state["_model"])

    @classmethod
    def _around(cls, model: _native.ObjectModel) -> ObjectDetector:
        detector = cls(**json.loads(model.info())["settings"])
        detector._model = model
        return detector

    @property
    def _trained(self) -> _native.ObjectModel:
        if "_model" not in vars(self):
            raise not_fitted_error()("this ObjectDetector is not fitted. Call fit first.")
        return self._model

    def _search(self, **options: float | None) -> dict[str, Any]:
        return native_options(
            {"white": self.white, "device": self.device, "threads": self.threads, **options}
        )
