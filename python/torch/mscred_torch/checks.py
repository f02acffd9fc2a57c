"""Checks of a caller's arguments, in the caller's terms."""

from collections.abc import Mapping

import torch
from torch import Tensor

_FLOATS = (torch.float32, torch.bfloat16, torch.float16)


def tensors(named: Mapping[str, Tensor | None]) -> None:
    """All are of a type that float32 holds, and on the device of the first."""
    present = [(name, tensor) for name, tensor in named.items() if tensor is not None]
    first_name, first = present[0]
    for name, tensor in present:
        if tensor.dtype not in _FLOATS:
            raise TypeError(f"{name} is {tensor.dtype}, but must be float32, bfloat16 or float16.")
        if tensor.device != first.device:
            raise ValueError(f"{name} is on {tensor.device}, but {first_name} on {first.device}.")
    if first.device.type not in ("cpu", "cuda", "meta"):
        raise ValueError(f"{first_name} is on {first.device}, but must be on cpu or cuda.")


def shape(name: str, tensor: Tensor | None, *axes: int | str) -> None:
    """A number fixes an axis, and a word names a free one. Only a batch may be empty."""
    if tensor is None:
        return
    fits = tensor.dim() == len(axes)
    for size, axis in zip(tensor.shape, axes, strict=False):
        fits = fits and ((size > 0 or axis == "batch") if isinstance(axis, str) else size == axis)
    if not fits:
        wanted = ", ".join(str(axis) for axis in axes)
        raise ValueError(f"{name} has the shape {list(tensor.shape)}, but must be [{wanted}].")


def square_filter(name: str, weight: Tensor, first: int | str, second: int | str) -> None:
    shape(name, weight, first, second, "k", "k")
    shape(name, weight, first, second, weight.shape[2], weight.shape[2])


def positive(name: str, value: int) -> None:
    if value < 1:
        raise ValueError(f"{name} is {value}, but must be at least 1.")
