"""Reads mscred's model file, and writes it again with other weights. See docs/model-file.md."""

import hashlib
import json
import os
import secrets
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from . import checks

StrPath = str | os.PathLike[str]

_VERSION = 2
_LENGTH_BYTES = 8
_CHECKSUM_KEY = b'"checksum":"'
_DIGITS = 64
_ROUNDING_SHARE = 6e-7  # of a constant: a smaller move is none
_WEIGHTS = "mscred."
_DTYPES = {"F32": torch.float32, "F64": torch.float64}


class ModelFile:
    """A model that `mscred train` wrote. `settings` holds its flags, such as windows and gap."""

    def __init__(self, path: StrPath) -> None:
        self._path = path
        with open(path, "rb") as file:
            start = file.read(_LENGTH_BYTES + 1)
            # A mistaken path may be huge.
            self._bytes = bytearray(start + file.read() if start[_LENGTH_BYTES:] == b"{" else b"")
        self._data_start = _LENGTH_BYTES + int.from_bytes(start[:_LENGTH_BYTES], "little")
        if self._bytes.find(_CHECKSUM_KEY, 0, self._data_start) < 0:
            raise ValueError(f"{path} is not an mscred model, or its start is damaged.")
        if _sealed(self._bytes) != self._bytes:
            raise ValueError(f"the model {path} is damaged: its checksum does not match.")
        self._entries = json.loads(self._bytes[_LENGTH_BYTES : self._data_start])
        metadata = self._entries.pop("__metadata__")
        if metadata["format"] != "mscred-model":
            raise ValueError(f"{path} is not an mscred model: its format is {metadata['format']}.")
        if int(metadata["format_version"]) > _VERSION:
            raise ValueError(
                f"{path} has format version {metadata['format_version']}, and this mscred_torch "
                f"reads versions up to {_VERSION}. Upgrade it."
            )
        if not any(name.startswith(_WEIGHTS) for name in self._entries):
            raise ValueError(f"{path} holds the detector {metadata['detector']}, with no MSCRED.")
        self.signals: list[str] = json.loads(metadata["signals"])
        self.settings: dict[str, Any] = json.loads(metadata["settings"])
        self._clip: float = json.loads(metadata["scoring"])["clip"]
        judging = json.loads(metadata.get("judging", "{}"))
        self._transformed = [*judging.get("angles", ()), *judging.get("trends", ())]

    def weights(self) -> dict[str, Tensor]:
        """A state_dict for MSCRED."""
        return {
            name.removeprefix(_WEIGHTS): self._view(self._bytes, name).clone()
            for name in self._entries
            if name.startswith(_WEIGHTS)
        }

    def scale(self, rows: Tensor) -> Tensor:
        """Raw values [rows, signals], best in float64 -> the float32 series that the model sees."""
        checks.shape("rows", rows, "rows", len(self.signals))
        if self._transformed:
            name = self.signals[self._transformed[0]["signal"]]
            raise ValueError(
                f"{self._path} follows an angle or a trend in {name!r}, which only the program "
                "can. Train with --detector mscred."
            )
        offset = self._view(self._bytes, "scaler.offset").to(rows.device)
        moved = rows.double() - offset
        scale = self._view(self._bytes, "scaler.scale").to(rows.device)
        side = moved.sign() * (moved.abs() > _ROUNDING_SHARE * offset.abs())
        scaled = torch.where(scale == 0, side, (moved / scale).clamp(-self._clip, self._clip))
        return torch.where(moved.isnan(), moved, scaled).float()

    def save_with_weights(self, path: StrPath, weights: Mapping[str, Tensor]) -> None:
        """Everything else in the file stays as it is, the thresholds too."""
        if odd := sorted(self.weights().keys() ^ weights.keys()):
            raise ValueError(f"{odd[0]} is in only one of the weights and {self._path}.")
        content = self._bytes.copy()
        for name, tensor in weights.items():
            stored = self._view(content, _WEIGHTS + name)
            checks.shape(name, tensor, *stored.shape)
            if not stored.copy_(tensor.detach()).isfinite().all():
                raise ValueError(f"{name} holds NaN or infinity, so the model could not score.")
        _write_atomically(Path(path), _sealed(content))

    def _view(self, content: bytearray, name: str) -> Tensor:
        entry = self._entries[name]
        begin, end = (self._data_start + offset for offset in entry["data_offsets"])
        flat = torch.frombuffer(memoryview(content)[begin:end], dtype=_DTYPES[entry["dtype"]])
        return flat.view(entry["shape"])


def _sealed(content: bytearray) -> bytearray:
    first = content.index(_CHECKSUM_KEY) + len(_CHECKSUM_KEY)
    sealed = content.copy()
    sealed[first : first + _DIGITS] = b"0" * _DIGITS
    sealed[first : first + _DIGITS] = hashlib.sha256(sealed).hexdigest().encode()
    return sealed


def _write_atomically(path: Path, content: bytearray) -> None:
    temporary = path.with_name(f".{path.name}.{secrets.token_hex(4)}")
    try:
        with open(temporary, "xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)
