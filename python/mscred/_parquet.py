"""Reads the Parquet file that is standard input for the program, which starts `main`.

It prints lines of JSON: the number of rows, then each piece, then {}; or an error at any time.
After a piece's line come its columns of numbers and of times, at eight bytes a row.
"""

import json
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ._columns import add_column
from ._tables import from_parquet


@dataclass
class Piece:
    columns: list[dict[str, object]] = field(default_factory=list)
    arrays: list[bytes] = field(default_factory=list)

    def add_numbers(self, name: str, values: NDArray[np.float64], /) -> None:
        self.columns.append({"name": name})
        self.arrays.append(values.tobytes())

    def add_texts(self, name: str, values: Sequence[str], /) -> None:
        self.columns.append({"name": name, "texts": values})

    def add_times(self, name: str, values: NDArray[np.int64], utc: bool, /) -> None:
        self.columns.append({"name": name, "utc": utc})
        self.arrays.append(values.tobytes())


def send(message: dict[str, object], arrays: Sequence[bytes] = ()) -> None:
    sys.stdout.buffer.writelines([json.dumps(message).encode(), b"\n", *arrays])
    sys.stdout.buffer.flush()


def main() -> None:
    try:
        # Opened anew, as other readers share the descriptor's position.
        data = from_parquet([Path("/dev/stdin")])
        send({"rows": data.rows})
        for columns in data.pieces():
            piece = Piece()
            for name, column in columns:
                add_column(piece, name, column)
            send({"rows": len(columns[0][1]), "columns": piece.columns}, piece.arrays)
        send({})
    except ImportError:
        send({"error": "Parquet needs pyarrow. Run: pip install 'mscred[parquet]'"})
    except Exception as fault:
        send({"error": str(fault) or type(fault).__name__})
