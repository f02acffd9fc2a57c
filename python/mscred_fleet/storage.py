"""Folders and small files, on a disk or in S3. A place is an absolute path or an s3:// URL."""

import os
import re
import stat
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple, Protocol

from .errors import BadInput, Failure

TEXT_ENDINGS = (".csv", ".tsv", ".txt", ".dat", ".lvm")
TABLE_ENDINGS = (*TEXT_ENDINGS, ".json", ".jsonl", ".ndjson", ".xlsx", ".xlsm", ".zip")


class File(NamedTuple):
    below: str  # its path below the listed folder
    size: int
    stamp: str  # changes when the file does


class Storage(Protocol):
    def names(self, folder: str) -> list[str]:
        """What lies directly in a folder. The name of a folder ends in a slash."""

    def files(self, folder: str) -> Iterator[File]:
        """The files in and below a folder, without litter."""

    def file(self, place: str) -> File | None: ...

    def read(self, place: str) -> bytes | None: ...

    def write(self, place: str, content: bytes) -> None:
        """Writes all or nothing, and makes the folders on the way."""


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


def storage_of(place: str) -> Storage:
    if not is_s3(place):
        return Disk()
    from .s3 import S3  # boto3 takes a while to load

    return S3()


class Disk:
    def names(self, folder: str) -> list[str]:
        try:
            return [name + "/" * os.path.isdir(folder + name) for name in os.listdir(folder)]
        except OSError as fault:
            raise BadInput(f"{folder} cannot be listed: {fault.strerror}.") from fault

    def files(self, folder: str) -> Iterator[File]:
        def refuse(fault: OSError) -> None:
            raise BadInput(f"{fault.filename} cannot be listed: {fault.strerror}.")

        for parent, folders, names in os.walk(folder, onerror=refuse):
            folders[:] = [name for name in folders if not is_litter(name)]
            for name in names:
                path = os.path.join(parent, name)
                if not is_litter(name) and (file := self.file(path)):
                    yield file._replace(below=path.removeprefix(folder))

    def file(self, place: str) -> File | None:
        try:
            status = os.stat(place)
        except OSError:
            return None
        if not stat.S_ISREG(status.st_mode):
            return None
        return File("", status.st_size, str(status.st_mtime_ns))

    def read(self, place: str) -> bytes | None:
        try:
            return Path(place).read_bytes()
        except OSError:
            return None

    def write(self, place: str, content: bytes) -> None:
        draft = Path(place).with_name(f".{uuid.uuid4().hex}.tmp")
        try:
            draft.parent.mkdir(parents=True, exist_ok=True)
            try:
                with draft.open("xb") as file:
                    file.write(content)
                    file.flush()
                    os.fsync(file.fileno())
                draft.replace(place)
            finally:
                draft.unlink(missing_ok=True)
        except OSError as fault:
            raise Failure(f"cannot write {place}: {fault.strerror}.") from fault
