"""Single columns: their names, and their values as the engine takes them."""

from collections.abc import Container, Sequence
from typing import Any, Protocol, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api import types

from ._messages import InputError

# Floats are plain arrays, as pandas takes long over each of a wide table's many slices.
Column: TypeAlias = "pd.Series[Any] | NDArray[np.floating[Any]]"


class Columns(Protocol):
    def add_numbers(self, name: str, values: NDArray[np.float64], /) -> None: ...
    def add_texts(self, name: str, values: Sequence[str], /) -> None: ...
    def add_times(self, name: str, values: NDArray[np.int64], utc: bool, /) -> None: ...


def free_name(name: str, taken: Container[str]) -> str:
    """As the reader tells apart repeated names."""
    free, count = name, 1
    while free in taken:
        free = f"{name} ({(count := count + 1)})"
    return free


def column_name(label: object) -> str:
    return "/".join(filter(None, map(str, label))) if isinstance(label, tuple) else str(label)


def column_names(labels: Any) -> list[str]:
    """Takes one label, or several."""
    return list(map(column_name, labels if types.is_list_like(labels) else [labels]))


def place_names(count: int) -> list[str]:
    """As the command line names the columns of a file that has no header."""
    return [f"column {place + 1}" for place in range(count)]


def class_name(label: object) -> str:
    """As a file would hold it. 1.0 is the class 1."""
    is_whole = isinstance(label, float | np.floating) and float(label).is_integer()
    return str(label).removesuffix(".0") if is_whole else " ".join(str(label).splitlines()).strip()


def as_column(series: "pd.Series[Any]") -> Column:
    is_floats = isinstance(series.dtype, np.dtype) and series.dtype.kind == "f"
    return series.to_numpy() if is_floats else series


def slice_of(column: Column, start: int, count: int) -> Column:
    rows = slice(start, start + count)
    return column[rows] if isinstance(column, np.ndarray) else column.iloc[rows]


def add_column(frame: Columns, name: str, column: Column) -> None:
    if isinstance(column, np.ndarray):
        return frame.add_numbers(name, np.ascontiguousarray(column, dtype=np.float64))
    if column.dtype.kind == "c":
        raise InputError(f"Complex data not supported: {name!r} needs a column for each part.")
    if column.dtype == object:
        column = column.infer_objects()
    if isinstance(column.dtype, pd.PeriodDtype):
        column = pd.Series(column.dt.to_timestamp())
    if column.dtype.kind == "m":
        column = column.dt.total_seconds()
    if column.dtype.kind == "M" and (times := in_nanoseconds(column)) is not None:
        ticks = (times.tz_convert(None) if times.tz else times).to_numpy().view(np.int64)
        frame.add_times(name, np.ascontiguousarray(ticks), times.tz is not None)
    elif types.is_any_real_numeric_dtype(column) and not has_long_integers(column):
        frame.add_numbers(name, np.ascontiguousarray(column.to_numpy(float, na_value=np.nan)))
    else:
        frame.add_texts(name, list(map(str, column.astype(object).to_numpy(na_value=""))))


def in_nanoseconds(column: "pd.Series[Any]") -> pd.DatetimeIndex | None:
    """None if it has a date such as 9999-12-31, which databases use for "never"."""
    try:
        return pd.DatetimeIndex(column).as_unit("ns")
    except pd.errors.OutOfBoundsDatetime:
        return None


def has_long_integers(column: "pd.Series[Any]") -> bool:
    """A double would round them, as it would times in nanoseconds."""
    return column.dtype.kind in "iu" and bool((column.abs() > 2**53).any())
