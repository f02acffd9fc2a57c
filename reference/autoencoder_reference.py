"""The telemetry autoencoder in plain PyTorch: the oracle for correctness and the peer for speed."""

# PyTorch is absent where mypy runs, so its classes have no types.
# mypy: allow-subclassing-any

from __future__ import annotations

from itertools import pairwise
from math import ceil

import torch.nn.functional as F
from torch import Tensor, nn

LEAK = 0.2
NORMALISED = ("0", "2")  # the layers that a batch norm follows, whose shift replaces their bias


class Autoencoder(nn.Module):
    def __init__(self, signals: int) -> None:
        super().__init__()
        hidden = 8 * ceil(3 * signals / 32)
        widths = (signals, hidden, ceil(signals / 4), hidden, signals)
        self.dense = nn.ModuleList(
            nn.Linear(inputs, outputs, bias=str(i) not in NORMALISED)
            for i, (inputs, outputs) in enumerate(pairwise(widths))
        )
        self.norm = nn.ModuleDict({i: nn.BatchNorm1d(hidden) for i in NORMALISED})

    def forward(self, rows: Tensor) -> Tensor:
        rows = F.leaky_relu_(self.norm["0"](self.dense[0](rows)), LEAK)
        code = F.leaky_relu_(self.dense[1](rows), LEAK)
        rows = F.leaky_relu_(self.norm["2"](self.dense[2](code)), LEAK)
        return self.dense[3](rows)
