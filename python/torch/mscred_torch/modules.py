"""ConvLSTM and MSCRED, with the parameters of the reference and of the model file."""

# PyTorch is absent where mypy runs, so its classes have no types.
# mypy: allow-subclassing-any

from typing import Self

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from . import checks
from .functional import SCALES, State, by_step, conv2d, conv_lstm, recur
from .model_file import ModelFile, StrPath

_KERNELS = (3, 3, 2, 2)
_STRIDES = (1, 2, 2, 2)


class _Conv(nn.Conv2d):
    def forward(self, input: Tensor) -> Tensor:
        return conv2d(input, self.weight, self.bias, self.stride[0])


class _ConvTranspose(nn.ConvTranspose2d):
    def forward(self, input: Tensor, output_size: list[int] | None = None) -> Tensor:
        return conv2d(
            input, self.weight, self.bias, self.stride[0], transposed=True, output_size=output_size
        )


class ConvLSTM(nn.Module):
    """`conv_lstm` with its weights."""

    def __init__(self, in_channels: int, hidden_channels: int, kernel_size: int = 2) -> None:
        super().__init__()
        checks.positive("in_channels", in_channels)
        checks.positive("hidden_channels", hidden_channels)
        checks.positive("kernel_size", kernel_size)
        self.input = _Conv(in_channels, 4 * hidden_channels, kernel_size)
        self.hidden = _Conv(hidden_channels, 4 * hidden_channels, kernel_size, bias=False)

    def forward(self, input: Tensor, state: State | None = None) -> tuple[Tensor, State]:
        """[batch, steps, in_channels, h, w] -> every hidden state, and the last (hidden, cell)."""
        return conv_lstm(input, self.input.weight, self.hidden.weight, self.input.bias, state)


class MSCRED(nn.Module):
    """Rebuilds the last of `steps` frames of signature matrices, for any number of signals."""

    def __init__(self, width: int = 32, steps: int = 5) -> None:
        super().__init__()
        checks.positive("width", width)
        checks.positive("steps", steps)
        self.width = width
        self.steps = steps
        self.encoder, self.lstm, self.decoder = nn.ModuleList(), nn.ModuleList(), nn.ModuleList()
        below = SCALES
        for level, (kernel, stride) in enumerate(zip(_KERNELS, _STRIDES, strict=True)):
            channels = width << level
            with_skip = channels if level == len(_KERNELS) - 1 else 2 * channels
            self.encoder.append(_Conv(below, channels, kernel, stride))
            self.lstm.append(ConvLSTM(channels, channels))
            self.decoder.append(_ConvTranspose(with_skip, below, kernel, stride))
            below = channels

    @classmethod
    def load(cls, path: StrPath) -> Self:
        """The network of a model that `mscred train` wrote, on the CPU."""
        file = ModelFile(path)
        model = cls(file.settings["width"], file.settings["steps"])
        model.load_state_dict(file.weights())
        return model

    def save(self, path: StrPath, *, like: StrPath) -> None:
        """Writes the model `like` with these weights. Its thresholds are not calibrated again."""
        file = ModelFile(like)
        for name, ours in (("width", self.width), ("steps", self.steps)):
            if ours != file.settings[name]:
                raise ValueError(f"{name} is {ours} here, but {file.settings[name]} in {like}.")
        file.save_with_weights(path, self.state_dict())

    def forward(self, frames: Tensor) -> Tensor:
        """Sequences [batch, steps, 3, n, n] -> [batch, 3, n, n].

        Or consecutive frames [count, 3, n, n] -> [count - steps + 1, 3, n, n]: the same for every
        run of `steps`, with each frame encoded once.
        """
        checks.tensors({"frames": frames, "the model": self.encoder[0].weight})
        if frames.dim() != 4:
            checks.shape("frames", frames, "batch", self.steps, SCALES, "n", "n")
            return self._rebuild(by_step(frames), shift=frames.shape[0])
        checks.shape("frames", frames, "count", SCALES, "n", "n")
        if frames.shape[0] < self.steps:
            raise ValueError(f"there are {frames.shape[0]} frames, but a window has {self.steps}.")
        return self._rebuild(frames, shift=1)

    def _rebuild(self, x: Tensor, shift: int) -> Tensor:
        sizes, summaries = [], []
        for conv, lstm in zip(self.encoder, self.lstm, strict=True):
            sizes.append(list(x.shape[2:]))
            x = F.selu(conv(x))
            weights = (lstm.input.weight, lstm.hidden.weight, lstm.input.bias)
            summaries.append(_attend(recur(x, *weights, steps=self.steps, shift=shift)[0]))
        x = summaries.pop()
        for conv in reversed(self.decoder):
            x = F.selu(conv(x, sizes.pop()))
            if summaries:
                x = torch.cat([x, summaries.pop()], dim=1)
        return x


def _attend(states: Tensor) -> Tensor:
    """Weights [steps, batch, c, h, w] by each state's likeness to the last."""
    dense = states.movedim(2, -1)  # Sums in this order keep the channels last.
    likeness = (dense * dense[-1]).sum((2, 3, 4), keepdim=True) / states.shape[0]
    return (dense * likeness.softmax(0)).sum(0).movedim(-1, 1)
