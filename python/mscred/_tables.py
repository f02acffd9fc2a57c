"""The kinds of table that users bring. None is copied whole."""

import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import date
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from ._columns import Column, as_column, column_name, free_name, place_names, slice_of
from ._given import Given, Reader
from ._messages import InputError, warn

# A pandas, polars or Arrow table, a 2-D array, or the path of a file or folder.
Table: TypeAlias = Any

# By which it is decided whether an index counts.
SAMPLE_ROWS = 100


def array_columns(count: int, names: Sequence[str], width: int) -> list[str]:
    """Those of the model, or, if it was fitted on an array, also the ones that it left out."""
    places = [re.fullmatch(r"column ([1-9]\d{0,3})", name) for name in names]
    if count == len(names) or not all(places):
        return list(names)
    return place_names(max(width, *(int(place[1]) for place in places if place)))


def given(
    table: Table, names: Sequence[str] | None = None, width: int = 0, sheet: str | None = None
) -> Given:
    """`names` are a model's columns, in an array's order. `width` is that of its training data."""
    if isinstance(table, str | os.PathLike):
        return from_paths([table], sheet)
    if isinstance(table, list | tuple) and table and isinstance(table[0], str | os.PathLike):
        return from_paths(table, sheet)
    library = type(table).__module__
    if library.startswith("scipy.sparse"):
        raise InputError("sparse matrices are not supported, as a gap is no 0. Use toarray().")
    if library.partition(".")[0] == "polars":
        found = from_polars(table)
    elif isinstance(table, pd.DataFrame | pd.Series | Mapping) or (
        isinstance(table, list) and table and isinstance(table[0], Mapping)
    ):
        found = from_pandas(pd.DataFrame(table))
    elif hasattr(table, "__arrow_c_stream__"):
        found = from_arrow(table)
    else:
        return from_array(table, names, width)
    places = place_names(len(found.columns))
    if names and names[0] not in found.names and array_columns(len(places), names, width) == places:
        # The model was fitted on an array.
        found.columns = list(zip(places, (place for _, place in found.columns), strict=True))
    return found


def from_paths(paths: Sequence[str | os.PathLike[str]], sheet: str | None) -> Given:
    files = [Path(path).expanduser() for path in paths]
    for file in files:
        file.stat()
    if all(parts := list(map(parquet_files, files))):
        return from_parquet([file for part in parts for file in part])
    found = Given(paths=files)
    return with_workbooks_read(found, sheet, ".xls")


def with_workbooks_read(data: Given, sheet: str | None, ending: str = ".xlsx") -> Given:
    """For what goes row by row, which the engine does only for a frame."""
    if data.paths and all(file.suffix.lower() == ending for file in data.paths):
        return from_pandas(pd.concat(read_sheet(file, sheet) for file in data.paths))
    return data


def read_sheet(file: Path, sheet: str | None) -> pd.DataFrame:
    with pd.ExcelFile(file) as book:
        first, *others = book.sheet_names
        if sheet and sheet not in book.sheet_names:
            raise InputError(f'{file} has no sheet "{sheet}". It has {book.sheet_names}.')
        frame = pd.read_excel(book, sheet_name=sheet or first)
    if others and not sheet:
        warn([f'{file}: read only the first sheet, "{first}". sheet= names another.'])
    blanks = sum(str(name).startswith("Unnamed: ") for name in frame)
    if 2 * blanks > frame.shape[1] or any(isinstance(name, date | float) for name in frame):
        raise InputError(
            f"{file}: the first row does not name the columns. "
            "Read it with pandas.read_excel and header=, and pass the frame."
        )
    return frame


def piece_starts(rows: int, size: int) -> range:
    return range(0, max(rows, 1), size)


def slices_of(columns: Sequence[Column], rows: int) -> Reader:
    return lambda size: (
        [slice_of(column, start, size) for column in columns] for start in piece_starts(rows, size)
    )


def placed(names: Sequence[str], first: int = 0) -> list[tuple[str, int]]:
    return [(name, place) for place, name in enumerate(names, first)]


def from_array(values: Any, names: Sequence[str] | None, width: int) -> Given:
    if isinstance(values, np.ma.MaskedArray) and values.ndim == 2:
        values = pd.DataFrame(values)
    array = np.asarray(values, dtype=object if isinstance(values, list) else None)
    if array.dtype.names:
        return from_pandas(pd.DataFrame(array))
    if array.ndim != 2:
        raise InputError(
            "the data must be a frame, a path, or a 2-D array with a column for each signal, "
            f"not {type(values).__name__} of shape {array.shape}."
            + " Reshape your data."
            * (array.ndim > 0)
        )
    rows, count = array.shape
    if count == 0:
        raise InputError(
            f"X has 0 feature(s) (shape={array.shape}) while a minimum of 1 is required."
        )
    names = array_columns(count, names, width) if names else place_names(count)
    if len(names) != count:
        raise InputError(
            f"X has {count} features, but mscred is expecting {len(names)} features as input: "
            "an array needs the model's columns, in order."
        )
    columns = [as_column(pd.Series(column, copy=False)) for column in array.T]
    return Given(placed(names), rows=rows, read=slices_of(columns, rows))


def outline_of(frame: pd.DataFrame) -> Given:
    """With the places that `columns_of` gives, and no rows."""
    found = Given(
        placed(list(map(column_name, frame))),
        has_names=all(isinstance(name, str) for name in frame),
    )
    for number in range(frame.index.nlevels):
        level = frame.index.get_level_values(number)
        # Durations become plain numbers, which only their name marks as the time.
        name = "time" if level.name is None or level.dtype.kind == "m" else column_name(level.name)
        twin = dict(found.columns).get(name)
        if twin is None:
            counts = level.name is not None or holds_times(level)
        else:
            counts = level.dtype.kind == "M" and not level.equals(pd.Index(frame.iloc[:, twin]))
        if counts:
            found.levels.append((free_name(name, found.names), frame.shape[1] + number))
    return found


def columns_of(frame: pd.DataFrame, outline: Given) -> list[Column]:
    levels = map(frame.index.get_level_values, range(frame.index.nlevels) if outline.levels else [])
    series = [column for _, column in frame.items()]
    return list(map(as_column, series + [pd.Series(level, copy=False) for level in levels]))


def holds_times(index: "pd.Index[Any]") -> bool:
    if index.inferred_type == "string":
        return bool(pd.to_datetime(index[:1], errors="coerce", format="mixed").notna().any())
    return index.dtype.kind in "mM" or index.inferred_type.startswith(("date", "time", "period"))


def times_of(frame: pd.DataFrame, time_column: str | None) -> "pd.Series[Any] | None":
    """Its column of times, where no reader's judgement is needed to compare them."""
    dated = [name for name, kind in frame.dtypes.items() if kind.kind == "M"]
    named = [name for name in frame if re.fullmatch(r"(?i)time|timestamp|datetime|date", str(name))]
    names = [time_column] if time_column in frame else dated + named
    if not names or frame.columns.has_duplicates:
        return None
    times: pd.Series[Any] = frame[names[0]]
    if times.dtype.kind in "Miuf":
        return times
    parsed = pd.to_datetime(times, format="ISO8601", errors="coerce", utc=True)
    return parsed if parsed.notna().all() else None


def from_pandas(frame: pd.DataFrame) -> Given:
    found = outline_of(frame)
    found.rows, found.find_index = len(frame), lambda: frame.index
    found.read = slices_of(columns_of(frame, found), len(frame))
    return found


def from_polars(table: Any) -> Given:
    """Goes through NumPy, so that it needs no pyarrow."""
    import polars as pl

    frame = table.collect() if isinstance(table, pl.LazyFrame) else pl.DataFrame(table)

    def column_of(series: Any) -> Column:
        if series.dtype.is_nested():
            return pd.Series(series.to_list(), dtype=object)
        values = series.to_numpy()
        if zone := getattr(series.dtype, "time_zone", None):
            return pd.Series(values).dt.tz_localize("UTC").dt.tz_convert(zone)
        column: Column = values if values.dtype.kind == "f" else pd.Series(values)
        return column

    def read(size: int) -> Iterator[list[Column]]:
        for start in piece_starts(len(frame), size):
            yield list(map(column_of, frame.slice(start, size).get_columns()))

    return Given(placed(frame.columns), [], len(frame), read, has_names=True, is_polars=True)


def from_pieces(frames: Callable[[int], Iterator[pd.DataFrame]], rows: int) -> Given:
    found = outline_of(next(frames(SAMPLE_ROWS)))
    found.rows, found.read = rows, lambda size: (columns_of(each, found) for each in frames(size))
    return found


def pandas_piece(batch: Any, start: int) -> pd.DataFrame:
    frame: pd.DataFrame = batch.to_pandas(use_threads=False)
    # pandas stores an evenly spaced index only as its start and step.
    for index in (batch.schema.pandas_metadata or {}).get("index_columns", []):
        if isinstance(index, dict):
            first, step = index["start"] + start * index["step"], index["step"]
            frame.index = pd.RangeIndex(first, first + len(frame) * step, step, name=index["name"])
    return frame


def from_arrow(stream: Any) -> Given:
    import pyarrow as pa

    table = pa.table(stream)

    def frames(size: int) -> Iterator[pd.DataFrame]:
        return (pandas_piece(table.slice(at, size), at) for at in piece_starts(len(table), size))

    found = from_pieces(frames, len(table))
    index = (table.schema.pandas_metadata or {}).get("index_columns", [])
    stored = [name for name in index if isinstance(name, str)]
    if index:
        found.find_index = lambda: pandas_piece(table.select(stored), 0).index
    return found


def parquet_files(path: Path) -> list[Path]:
    """None unless it is such a file, or a folder of nothing else. Spark leaves a _SUCCESS there."""
    files = [path]
    if path.is_dir():
        below = sorted(file for file in path.rglob("*") if file.is_file())
        files = [
            file
            for file in below
            if not any(part.startswith((".", "_")) for part in file.relative_to(path).parts)
        ]
    if not all(file.suffix.lower() == ".parquet" for file in files):
        return []
    if any("=" in str(file.parent.relative_to(path)) for file in files if file != path):
        raise InputError(
            f"{path} is partitioned, perhaps by machine. Give one of its folders, or read it with "
            "pandas.read_parquet and pass the frame."
        )
    return files


def from_parquet(files: Sequence[Path]) -> Given:
    """Their rows follow one another, and a column that one file lacks is empty there."""
    import pyarrow.parquet as parquet

    def open_file(file: Path) -> Any:
        # With a buffer, even a huge row group is not read at once.
        return parquet.ParquetFile(file, buffer_size=2**16, pre_buffer=False)

    empty = [pandas_piece(open_file(file).schema_arrow.empty_table(), 0) for file in files]
    names = list(dict.fromkeys(name for frame in empty for name in frame))
    rows = sum(open_file(file).metadata.num_rows for file in files)

    def frames(size: int) -> Iterator[pd.DataFrame]:
        if rows == 0:
            yield empty[0]
        for file in files:
            start = 0
            for batch in open_file(file).iter_batches(size, use_threads=False):
                frame = pandas_piece(batch, start)
                yield frame if len(files) == 1 else frame.reindex(columns=names)
                start += len(frame)

    found = from_pieces(frames, rows)
    found.find_index = lambda: pd.concat(pd.read_parquet(file, columns=[]) for file in files).index
    return found
