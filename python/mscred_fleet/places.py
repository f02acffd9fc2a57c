"""Names of files and folders. A place is an absolute path or an s3:// URL."""

import os
import re
from typing import NamedTuple

from .errors import BadInput

TEXT_ENDINGS = (".csv", ".tsv", ".txt", ".dat", ".lvm")
TABLE_ENDINGS = (*TEXT_ENDINGS, ".json", ".jsonl", ".ndjson", ".xlsx", ".xlsm", ".parquet", ".zip")


class File(NamedTuple):
    below: str  # its path below the listed folder
    size: int
    stamp: str  # changes when the file does


def is_litter(name: str) -> bool:
    return name.startswith((".", "~$")) or name in ("__MACOSX", "lost+found")


def table_names(files: list[str]) -> dict[str, str]:
    """`pump` for `pump.csv.gz`, for those of a folder's files that the program would read.

    Beside delimited text, it skips the other formats.
    """
    parts = {file: os.path.splitext(re.sub(r"(?i)\.(gz|zst|xz)$", "", file)) for file in files}
    has_text = any(ending.lower() in TEXT_ENDINGS for _, ending in parts.values())
    endings = TEXT_ENDINGS if has_text else TABLE_ENDINGS
    return {file: name for file, (name, ending) in parts.items() if ending.lower() in endings}


def is_s3(place: str) -> bool:
    return place.startswith("s3://")


def place_of(argument: str) -> str:
    if not argument:
        raise BadInput("a path is empty.")
    return argument if is_s3(argument) else os.path.realpath(argument)


def folder_of(argument: str) -> str:
    """Ends in a slash, so that a name can be added."""
    return place_of(argument).rstrip("/") + "/"
