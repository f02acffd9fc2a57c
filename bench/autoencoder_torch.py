"""Prints, as JSON, the samples per second at which PyTorch trains the autoencoder.

    python bench/autoencoder_torch.py cpu|tf32|bf16 ROWS SIGNALS EPOCHS

The peer of autoencoder.cpp, with the same data, batches and held-out pass. The rows stay on the
device and are shuffled by index, AdamW is fused, and nothing is read back within an epoch.
"""

from __future__ import annotations

import argparse
import json
import sys
import time
from math import ceil
from pathlib import Path

import torch
import torch.nn.functional as F
from torch import Tensor

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "reference"))
from autoencoder_reference import Autoencoder

BATCH = 2048
HELD_OUT_ROWS = 2048


def waves(rows: int, signals: int) -> Tensor:
    signal = torch.arange(signals)
    return (torch.arange(rows).double()[:, None] / (7 + 6 * (signal % 4)) + signal).sin().float()


def train(rows: Tensor, held_out: Tensor, epochs: int, in_bf16: bool) -> float:
    """The last held-out loss."""
    torch.manual_seed(0)
    model = Autoencoder(rows.shape[1]).to(rows.device)
    optimiser = torch.optim.AdamW(model.parameters(), 1e-3, weight_decay=1e-4, fused=True)

    def loss_of(batch: Tensor) -> Tensor:
        with torch.autocast(rows.device.type, torch.bfloat16, enabled=in_bf16):
            return F.mse_loss(model(batch), batch)

    for _ in range(epochs):
        model.train()
        order = torch.randperm(len(rows), device=rows.device)
        for chosen in order.tensor_split(ceil(len(rows) / BATCH)):
            optimiser.zero_grad()
            loss_of(rows.index_select(0, chosen)).backward()
            optimiser.step()
        model.eval()
        with torch.no_grad():
            loss = float(loss_of(held_out))
    return loss


def main() -> None:
    parser = argparse.ArgumentParser(description="Samples per second of PyTorch's autoencoder")
    parser.add_argument("device", choices=("cpu", "tf32", "bf16"))
    for name in ("rows", "signals", "epochs"):
        parser.add_argument(name, type=int)
    args = parser.parse_args()
    torch.backends.cuda.matmul.allow_tf32 = True
    data = waves(args.rows + HELD_OUT_ROWS, args.signals)
    data = data.to("cpu" if args.device == "cpu" else "cuda")
    rows, held_out = data[: args.rows], data[args.rows :]
    train(rows, held_out, 1, args.device == "bf16")  # warms up
    start, cpu_start = time.perf_counter(), time.process_time()
    loss = train(rows, held_out, args.epochs, args.device == "bf16")
    report = {
        "name": f"PyTorch {torch.__version__}, {args.device}",
        "rate": args.rows * args.epochs / (time.perf_counter() - start),
        "cpu_seconds": time.process_time() - cpu_start,
        "loss": loss,
    }
    print(json.dumps(report))


if __name__ == "__main__":
    main()
