"""Folders and small files, on a disk or in S3."""

import os
import stat
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import Protocol

from .errors import BadInput, Failure
from .places import File, is_litter, is_s3


class Storage(Protocol):
    def names(self, folder: str) -> list[str]:
        """What lies directly in a folder. The name of a folder ends in a slash."""

    def files(self, folder: str) -> Iterator[File]:
        """The files in and below a folder, without litter."""

    def file(self, place: str) -> File | None: ...

    def read(self, place: str) -> bytes | None: ...

    def write(self, place: str, content: bytes) -> None:
        """Writes all or nothing, and makes the folders on the way."""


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
