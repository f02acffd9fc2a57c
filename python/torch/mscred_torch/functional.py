"""The operators in PyTorch's order of axes. Images come back with channels-last strides."""

from collections.abc import Sequence

import torch
from torch import Tensor

from . import checks, gradients, operators

gradients.register()

SCALES = 3
State = tuple[Tensor, Tensor]


def signature_matrices(series: Tensor, ends: Tensor, windows: Sequence[int]) -> Tensor:
    """[rows, n] -> [len(ends), 3, n, n]: each pair's mean product over the three windows of rows
    that close at each of `ends`. Keep `ends` on the CPU, or checking it waits for the GPU."""
    checks.tensors({"series": series})
    checks.shape("series", series, "rows", "signals")
    checks.shape("ends", ends, "batch")
    if ends.dtype not in (torch.int32, torch.int64):
        raise TypeError(f"ends is {ends.dtype}, but must be int32 or int64.")
    if ends.device.type != "cpu" and ends.device != series.device:
        raise ValueError(f"ends is on {ends.device}, but series on {series.device}.")
    if len(windows) != SCALES or min(windows) < 1:
        raise ValueError(f"windows is {list(windows)}, but must be {SCALES} positive lengths.")
    return _result(operators.signature_matrices(series.float(), ends, windows), series)


def conv2d(
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: int = 1,
    *,
    transposed: bool = False,
    output_size: Sequence[int] | None = None,
) -> Tensor:
    """Convolves [batch, channels, h, w], padded so that ceil(size / stride) outputs fit.

    `weight` is as in Conv2d, or in ConvTranspose2d if `transposed`. The result is then `stride`
    times as large, or has any `output_size` that the forward convolution maps to the input's.
    """
    checks.tensors({"input": input, "weight": weight, "bias": bias})
    checks.square_filter("weight", weight, *(("in", "out") if transposed else ("out", "in")))
    channels = weight.shape[0 if transposed else 1]
    checks.shape("input", input, "batch", channels, "height", "width")
    checks.shape("bias", bias, weight.shape[1 if transposed else 0])
    checks.positive("stride", stride)
    output = operators.conv2d(
        _channels_last(input),
        _filter(weight),
        None if bias is None else bias.float(),
        stride,
        transposed,
        _output_size(list(input.shape[2:]), stride, transposed, output_size),
        operand_type(input),
    )
    return _result(output, input)


def conv_lstm(
    input: Tensor,
    input_weight: Tensor,
    hidden_weight: Tensor,
    bias: Tensor | None = None,
    state: State | None = None,
) -> tuple[Tensor, State]:
    """[batch, steps, channels, h, w] -> every step's hidden state, and the last (hidden, cell).

    The weights are as in Conv2d, with the gates in the order input, candidate, forget, output.
    The forget gate gets a further bias of 1. Without a `state`, it starts from zeros.
    """
    hidden, cell = (None, None) if state is None else state
    weights = {"input_weight": input_weight, "hidden_weight": hidden_weight, "bias": bias}
    checks.tensors({"input": input, **weights, "state[0]": hidden, "state[1]": cell})
    checks.square_filter("hidden_weight", hidden_weight, "4 * channels", "channels")
    channels = hidden_weight.shape[1]
    checks.square_filter("hidden_weight", hidden_weight, 4 * channels, channels)
    checks.square_filter("input_weight", input_weight, 4 * channels, "in")
    checks.shape("input", input, "batch", "steps", input_weight.shape[1], "height", "width")
    batch, steps, _, height, width = input.shape
    checks.shape("state[0]", hidden, batch, channels, height, width)
    checks.shape("state[1]", cell, batch, channels, height, width)
    checks.shape("bias", bias, 4 * channels)
    states, last_cell = recur(
        by_step(input), input_weight, hidden_weight, bias, state, steps=steps, shift=batch
    )
    return states.transpose(0, 1), (states[-1], last_cell)


def by_step(sequences: Tensor) -> Tensor:
    """[batch, steps, ...] -> every first frame, then every second, in one channels-last copy."""
    return sequences.permute(1, 0, 3, 4, 2).flatten(0, 1).movedim(-1, -3)


def recur(
    frames: Tensor,
    input_weight: Tensor,
    hidden_weight: Tensor,
    bias: Tensor | None,
    state: State | None = None,
    *,
    steps: int,
    shift: int,
) -> State:
    """Unchecked: the states [steps, batch, c, h, w] and last cell, where step t of sequence b
    reads frames[t * shift + b]."""
    operands = operand_type(frames)
    gates = operators.conv2d(
        _channels_last(frames),
        _filter(input_weight),
        None if bias is None else bias.float(),
        *(1, False, frames.shape[2:], operands),
    )
    hidden, cell = (None, None) if state is None else map(_channels_last, state)
    states, last_cell, _, _ = operators.conv_lstm(
        gates, _filter(hidden_weight), hidden, cell, steps, shift, torch.is_grad_enabled(), operands
    )
    return _result(states, frames), _result(last_cell, frames)


def operand_type(input: Tensor) -> torch.dtype:
    return torch.get_autocast_dtype(input.device.type) if _autocast(input) else input.dtype


def _autocast(input: Tensor) -> bool:
    return bool(not input.is_meta and torch.is_autocast_enabled(input.device.type))


def _output_size(
    size: list[int], stride: int, transposed: bool, wanted: Sequence[int] | None
) -> list[int]:
    def reduced(sides: Sequence[int]) -> list[int]:
        return [(side + stride - 1) // stride for side in sides]

    if wanted is None:
        return [side * stride for side in size] if transposed else reduced(size)
    if not transposed:
        raise ValueError(f"output_size is {list(wanted)}, but needs transposed=True.")
    if reduced(wanted) != size:
        raise ValueError(
            f"output_size is {list(wanted)}, which a stride of {stride} maps to "
            f"{reduced(wanted)}, not to the input's {size}."
        )
    return list(wanted)


def _channels_last(images: Tensor) -> Tensor:
    # Copied here, the backward pass finds it ready.
    return images.movedim(-3, -1).contiguous().float()


def _filter(weight: Tensor) -> Tensor:
    return weight.permute(2, 3, 1, 0).contiguous().float()


def _result(images: Tensor, input: Tensor) -> Tensor:
    # Under autocast, rounding a result would only make the next kernel widen it again.
    return images.movedim(-1, -3).to(torch.float32 if _autocast(input) else input.dtype)
