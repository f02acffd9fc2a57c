"""A user's table as the engine takes it, and what its results should be like."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import tzinfo
from functools import cached_property
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from . import _native
from ._columns import Column, add_column, free_name, slice_of
from ._messages import InputError, warn

# Goes through a table in pieces of about so many rows. There is always a first piece.
Reader: TypeAlias = Callable[[int], Iterator[list[Column]]]

ROW_NUMBERS, NUMBERS, LOCAL, UTC = range(4)
BILLION = 1_000_000_000
PIECE_CELLS = 100_000
FEWEST_PIECE_ROWS = 250


@dataclass
class Given:
    # Each name, with its place in a piece.
    columns: list[tuple[str, int]] = field(default_factory=list)
    # Likewise, those of the index that count as columns.
    levels: list[tuple[str, int]] = field(default_factory=list)
    rows: int = 0
    read: Reader = lambda size: iter([[]])  # noqa: E731
    find_index: Callable[[], "pd.Index[Any] | None"] = lambda: None  # noqa: E731
    has_names: bool = False
    is_polars: bool = False
    # In place of all that, for the engine to read.
    paths: list[Path] = field(default_factory=list)

    @property
    def names(self) -> list[str]:
        return [name for name, _ in self.levels + self.columns]

    @cached_property
    def zone(self) -> tzinfo | None:
        times = (column for _, column in next(self.pieces(1)) if column.dtype.kind == "M")
        return next((pd.DatetimeIndex(column).tz for column in times), None)

    def pieces(self, size: int = 0) -> Iterator[list[tuple[str, Column]]]:
        size = size or max(FEWEST_PIECE_ROWS, PIECE_CELLS // (len(self.names) + 1))
        for piece in self.read(size):
            yield [(name, piece[place]) for name, place in self.levels + self.columns]

    def frame(self) -> pd.DataFrame:
        """A copy of all of it."""

        def framed(piece: list[tuple[str, Column]]) -> pd.DataFrame:
            series = [pd.Series(column, name=name) for name, column in piece]
            return pd.concat([each.reset_index(drop=True) for each in series], axis=1)

        return pd.concat(map(framed, self.pieces(self.rows)), ignore_index=True)

    def values(self, name: str) -> NDArray[Any]:
        return np.concatenate([np.asarray(dict(piece)[name]) for piece in self.pieces()])

    def native(self) -> _native.Frames | _native.Files:
        def start() -> Callable[[], _native.Frame | None]:
            frames = map(native_frame, self.pieces())
            return lambda: next(frames, None)

        return _native.Files(self.paths) if self.paths else _native.Frames(self.rows, start)

    def labels(self, values: Any) -> NDArray[Any]:
        """One for each row. They go by place, as in scikit-learn, even where pandas would align."""
        is_pandas = isinstance(values, pd.Series | pd.DataFrame)
        if is_pandas and (index := self.find_index()) is not None:
            ours, theirs = index.to_flat_index(), values.index.to_flat_index()
            if not ours.equals(theirs) and theirs.isin(ours).any():
                warn(["the labels are matched to the rows by place, but their index differs."])
        labels = np.asarray(values)
        if labels.ndim == 0 or labels.shape[1:] not in ((), (1,)):
            raise InputError(f"y should be a 1d array of labels, not of the shape {labels.shape}.")
        return labels.ravel()

    def add(self, name: str, values: NDArray[Any]) -> str:
        """Adds a column of labels, and returns the name that was free for it."""
        if self.paths:
            raise InputError("beside files, name the column that holds the labels.")
        if len(values) != self.rows:
            raise InputError(f"there are {len(values):,} labels for {self.rows:,} rows.")
        read, labels = self.read, pd.Series(values)

        def with_labels(size: int) -> Iterator[list[Column]]:
            start = 0
            for piece in read(size):
                count = len(piece[0]) if piece else 0
                yield [*piece, slice_of(labels, start, count)]
                start += count

        name = free_name(name, self.names)
        self.read, self.columns = with_labels, [*self.columns, (name, -1)]
        return name

    def times(self, ticks: Sequence[int] | NDArray[np.int64], kind: int) -> Any:
        ticks = np.asarray(ticks, dtype=np.int64)
        if kind in (ROW_NUMBERS, NUMBERS):
            return ticks / BILLION if (ticks % BILLION).any() else ticks // BILLION
        times = pd.DatetimeIndex(ticks.view("datetime64[ns]"))
        return times if kind == LOCAL else times.tz_localize("UTC").tz_convert(self.zone or "UTC")

    def result(self, frame: pd.DataFrame) -> Any:
        if not self.is_polars:
            return frame
        import polars as pl

        return pl.DataFrame([polars_column(str(name), column) for name, column in frame.items()])

    def result_by_row(self, frame: pd.DataFrame) -> Any:
        """For a frame that has a row for each of the table's."""
        index = self.find_index()
        return self.result(frame.set_axis(pd.RangeIndex(len(frame)) if index is None else index))


def native_frame(piece: list[tuple[str, Column]]) -> _native.Frame:
    frame = _native.Frame()
    for name, column in piece:
        add_column(frame, name, column)
    return frame


def polars_column(name: str, column: "pd.Series[Any]") -> Any:
    import polars as pl

    if isinstance(column.dtype, pd.DatetimeTZDtype):
        utc = pl.Series(name, column.dt.tz_convert(None).to_numpy()).dt.replace_time_zone("UTC")
        zone = getattr(column.dtype.tz, "key", None) or getattr(column.dtype.tz, "zone", "UTC")
        return utc.dt.convert_time_zone(str(zone))
    if column.dtype.kind == "O":
        texts = [None if pd.isna(text) else text for text in column]
        return pl.Series(name, texts, dtype=pl.String, strict=False)
    return pl.Series(name, column.to_numpy(), nan_to_null=True)
