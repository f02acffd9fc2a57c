"""Compares the CPU back end with MSCRED in PyTorch, and prints a Markdown table.

    build/torch/bin/python bench/speed.py [--signals 30] [--width 32] [--rounds 9]

The two take turns, each in a new process on all the cores that this one may use (choose them with
taskset), so that a machine whose speed drifts treats both alike.
"""

from __future__ import annotations

import argparse
import json
import os
import platform
import subprocess
import sys
from pathlib import Path
from statistics import median
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
JOBS = ("score_plain", "score_sliding", "train_plain", "train_sliding")

Report = dict[str, Any]


def cpu_name() -> str:
    for line in Path("/proc/cpuinfo").read_text().splitlines():
        if line.startswith("model name"):
            return line.partition(":")[2].strip()
    return platform.machine()


def output_of(command: list[str], threads: int) -> str:
    # Left alone, PyTorch takes one thread per physical core, and would have fewer than ours.
    environment = {**os.environ, "OMP_NUM_THREADS": str(threads), "MKL_NUM_THREADS": str(threads)}
    done = subprocess.run(command, env=environment, stdout=subprocess.PIPE, text=True)
    if done.returncode != 0:
        sys.exit(f"error: {' '.join(command)} ended with status {done.returncode}.")
    return done.stdout.strip()


def table_row(job: str, rounds: list[tuple[Report, Report]]) -> str:
    # The engine always shares frames, so one figure of ours stands against both of PyTorch's.
    ours = [report[job.partition("_")[0]] for report, _ in rounds]
    theirs = [report[job] for _, report in rounds]
    ratios = [a / b for a, b in zip(ours, theirs, strict=True)]
    return (
        f"| `{job}` | {median(theirs):.1f} | {median(ours):.1f} | {median(ratios):.2f} "
        f"| {min(ratios):.2f} to {max(ratios):.2f} |"
    )


def checked_arguments(parser: argparse.ArgumentParser, *counts: str) -> argparse.Namespace:
    """The flags named in `counts` must be at least 1, and --program must exist."""
    args = parser.parse_args()
    if min(getattr(args, name) for name in counts) < 1:
        parser.error(f"--{', --'.join(counts[:-1])} and --{counts[-1]} must be at least 1")
    if not args.program.is_file():
        parser.error(f"{args.program} is missing; build it with -DMSCRED_TESTS=ON")
    return args


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description="Windows per second, beside PyTorch")
    parser.add_argument("--program", type=Path, default=ROOT / "build/bin/mscred_throughput")
    parser.add_argument("--signals", type=int, default=30)
    parser.add_argument("--width", type=int, default=32)
    parser.add_argument("--rounds", type=int, default=9)
    return checked_arguments(parser, "signals", "width", "rounds")


def main() -> None:
    args = parse_arguments()
    threads = len(os.sched_getaffinity(0))
    size = ["--signals", str(args.signals), "--width", str(args.width)]
    ours = [str(args.program.resolve()), *size, "--threads", str(threads)]
    theirs = [sys.executable, str(ROOT / "reference/mscred_reference.py"), "time", *size]
    version = output_of([sys.executable, "-c", "import torch; print(torch.__version__)"], threads)
    rounds = [
        (json.loads(output_of(ours, threads)), json.loads(output_of(theirs, threads)))
        for _ in range(args.rounds)
    ]
    print(
        f"Windows per second at {args.signals} signals and width {args.width} in float32, "
        f"on {threads} threads of {cpu_name()}. Medians; rounds: {args.rounds}.\n"
    )
    print(f"| Job | PyTorch {version} | mscred, {rounds[0][0]['backend']} | Ratio | Ratio range |")
    print("|---|--:|--:|--:|--:|")
    for job in JOBS:
        print(table_row(job, rounds))


if __name__ == "__main__":
    main()
