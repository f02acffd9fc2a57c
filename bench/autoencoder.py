"""Compares the autoencoder's training with PyTorch's, and prints a Markdown table.

    build/torch/bin/python bench/autoencoder.py [--devices cpu tf32 bf16 fp16] [--rounds 5]

A device is the CPU, or the GPU in one precision. The two sides take turns, each in a new process
on all the cores that this one may use (choose them with taskset).
"""

from __future__ import annotations

import argparse
import json
import os
import sys
from pathlib import Path
from statistics import median

from speed import ROOT, Report, checked_arguments, cpu_name, output_of

# PyTorch would need loss scaling for fp16, which makes it no faster than bf16.
PEER_DEVICES = ("cpu", "tf32", "bf16")


def table_row(reports: list[Report], peer: list[Report] | None = None) -> str:
    rate, seconds, loss = (
        median(r[key] for r in reports) for key in ("rate", "cpu_seconds", "loss")
    )
    ratio = ""
    if peer:
        ratios = [a["rate"] / b["rate"] for a, b in zip(reports, peer, strict=True)]
        ratio = f"{median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})"
    return f"| {reports[0]['name']} | {rate:,.0f} | {ratio} | {seconds:.2f} | {loss:.4f} |"


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description="The autoencoder's samples per second")
    parser.add_argument("--program", type=Path, default=ROOT / "build/bin/mscred_autoencoder")
    parser.add_argument("--devices", nargs="+", choices=(*PEER_DEVICES, "fp16"), default=["cpu"])
    parser.add_argument("--rows", type=int, default=500_000)
    parser.add_argument("--signals", type=int, default=32)
    parser.add_argument("--epochs", type=int, default=5)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--alone", action="store_true", help="leave PyTorch out")
    return checked_arguments(parser, "rows", "signals", "epochs", "rounds")


def main() -> None:
    args = parse_arguments()
    threads = len(os.sched_getaffinity(0))
    size = [str(args.rows), str(args.signals), str(args.epochs)]
    peer = [sys.executable, str(ROOT / "bench/autoencoder_torch.py")]
    print(
        f"Training the autoencoder on {args.rows:,} rows of {args.signals} signals, "
        f"with {threads} threads of {cpu_name()}. Epochs: {args.epochs}. "
        f"Medians; rounds: {args.rounds}.\n"
    )
    print("| Engine | Samples per second | Ratio (range) | CPU seconds | Held-out loss |")
    print("|---|--:|--:|--:|--:|")
    for device in args.devices:
        ours, theirs = [], []
        for _ in range(args.rounds):
            ours.append(
                json.loads(output_of([str(args.program.resolve()), device, *size], threads))
            )
            if device in PEER_DEVICES and not args.alone:
                theirs.append(json.loads(output_of([*peer, device, *size], threads)))
        if theirs:
            print(table_row(theirs))
        print(table_row(ours, theirs))


if __name__ == "__main__":
    main()
