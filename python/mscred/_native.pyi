from collections.abc import Callable, Mapping, Sequence
from os import PathLike

import numpy as np
from numpy.typing import NDArray

_Options = Mapping[str, int | float | str | Sequence[int] | Sequence[str]]

class InputError(ValueError): ...

class Frame:
    def __init__(self) -> None: ...
    def add_numbers(self, name: str, values: NDArray[np.float64], /) -> None: ...
    def add_texts(self, name: str, values: Sequence[str], /) -> None: ...
    def add_times(self, name: str, values: NDArray[np.int64], utc: bool, /) -> None: ...

class Frames:
    def __init__(self, rows: int, open: Callable[[], Callable[[], Frame | None]], /) -> None: ...

class Files:
    def __init__(self, paths: Sequence[str | PathLike[str]], /) -> None: ...

_Data = Frame | Frames | Files

class Cause:
    signal: str
    observed: float
    expected: float

class Event:
    start: int
    end: int
    peak_time: int
    peak_score: float
    severity: int
    kind: int
    causes: list[Cause]
    first_mover: str
    summary: str
    open: bool

class Scores:
    time_kind: int
    times: NDArray[np.int64]
    scores: NDArray[np.float32]
    alarms: NDArray[np.bool_]
    statuses: NDArray[np.uint8]
    contributions: NDArray[np.float32]
    readings: NDArray[np.float64]
    expected: NDArray[np.float64]
    low: NDArray[np.float64]
    high: NDArray[np.float64]
    rows_of_input: NDArray[np.uint64]
    threshold: float
    events: list[Event]
    notes: list[str]
    report: str
    evaluation: str

class Predictions:
    classes: NDArray[np.uint64]
    probabilities: NDArray[np.float32]
    novelties: NDArray[np.float32]
    verdicts: NDArray[np.uint8]
    causes: list[list[str]]
    notes: list[str]
    report: str
    evaluation: str

class Extras:
    contributions: bool
    readings: bool
    expected: bool
    rows_of_input: bool
    report: bool
    label_column: str
    label_ranges: _Data | None
    causes: _Data | None
    def __init__(self) -> None: ...

class _Trained:
    def notes(self) -> list[str]: ...
    def info(self) -> str: ...
    def content(self) -> bytes: ...
    def save(self, path: str | PathLike[str], /) -> None: ...

class Detector(_Trained):
    @staticmethod
    def fit(data: _Data, options: _Options, exclude: _Data | None, /) -> Detector: ...
    def score(self, data: _Data, options: _Options, extras: Extras, /) -> Scores: ...
    def signals(self) -> list[str]: ...

class Stream:
    def __init__(self, detector: Detector, options: _Options, state: bytes, /) -> None: ...
    def push(self, rows: Frame, /) -> Scores: ...
    def flush(self) -> Scores: ...
    def events(self) -> list[Event]: ...
    def state(self) -> bytes: ...

class Classifier(_Trained):
    @staticmethod
    def fit(data: _Data, options: _Options, /) -> Classifier: ...
    def predict(self, data: _Data, options: _Options, /) -> Predictions: ...
    def classes(self) -> list[str]: ...

_Box = tuple[int, int, float, float, float, float, float]

class ObjectModel:
    @staticmethod
    def fit(data: str, options: _Options, /) -> tuple[ObjectModel, str, list[str]]: ...
    @staticmethod
    def load_any(path: str, /) -> ObjectModel | Detector | Classifier: ...
    @staticmethod
    def load_bytes(content: bytes, /) -> ObjectModel: ...
    def search_files(
        self, paths: list[str], draw: str, options: _Options, /
    ) -> tuple[list[str], list[_Box], list[str]]: ...
    def search_arrays(
        self, arrays: list[NDArray[np.uint8]], options: _Options, /
    ) -> tuple[list[_Box], list[str]]: ...
    def evaluate(self, data: str, part: str, options: _Options, /) -> tuple[str, list[str]]: ...
    def info(self) -> str: ...
    def content(self) -> bytes: ...
    def save(self, path: str, /) -> None: ...

def load(path: str | PathLike[str], /) -> Detector | Classifier: ...
def load_bytes(content: bytes, /) -> Detector | Classifier: ...
def version() -> str: ...
def cpu_fallback() -> str: ...
