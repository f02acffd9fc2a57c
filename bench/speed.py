"""Compares the CPU back end with MSCRED in PyTorch and ONNX Runtime, and prints a Markdown table.

    build/torch/bin/python bench/speed.py [--widths 32 4] [--rounds 7] [--write docs/benchmarks.md]

They take turns, each in a new process on all the cores that this one may use (choose them with
taskset), so that a machine whose speed drifts treats all alike. --write also draws speed.svg.
"""

from __future__ import annotations

import argparse
import json
import os
import platform
import re
import subprocess
import sys
import tempfile
from importlib.metadata import version
from pathlib import Path
from statistics import median
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
JOBS = {"score": "Scoring", "train": "Training"}
MARKED_TABLE = re.compile(r"(?<=<!-- speed -->\n).*(?=<!-- end of speed -->)", re.DOTALL)
ALONE = "mscred, one thread"

Report = dict[str, Any]
# For each job, each engine's windows per second.
Round = dict[str, dict[str, float]]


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


def run_round(args: argparse.Namespace, width: int, exported: str, threads: int) -> Round:
    def report(*command: object) -> Report:
        return dict(json.loads(output_of(list(map(str, command)), threads)))

    size = ["--signals", args.signals, "--width", width]
    bench = [args.program.resolve(), "bench", *size, "--repeats", 3, "--json", "--threads"]
    ours = {"mscred": report(*bench, threads), ALONE: report(*bench, 1)}
    peers = {
        "PyTorch": report(sys.executable, ROOT / "reference/mscred_reference.py", "time", *size),
        "ONNX Runtime": report(
            sys.executable, ROOT / "bench/onnx_peer.py", "time", exported, "--threads", threads
        ),
    }
    rates = {job: {name: ours[name][job]["windows_per_second"] for name in ours} for job in JOBS}
    for peer, figures in peers.items():
        for key, rate in figures.items():
            job, form = key.split("_")
            rates[job][f"{peer}, {form}"] = rate
    return rates


def run_rounds(args: argparse.Namespace, width: int, threads: int) -> list[Round]:
    with tempfile.TemporaryDirectory() as exported:
        size = ["--signals", str(args.signals), "--width", str(width)]
        output_of(
            [sys.executable, str(ROOT / "bench/onnx_peer.py"), "export", exported, *size], threads
        )
        return [run_round(args, width, exported, threads) for _ in range(args.rounds)]


def table_rows(title: str, rounds: list[dict[str, float]]) -> list[str]:
    rows = [f"| **{title}** | mscred | {median(rates['mscred'] for rates in rounds):,.0f} | | |"]
    for engine in list(rounds[0])[1:]:
        ratios = [rates["mscred"] / rates[engine] for rates in rounds]
        rows.append(
            f"| | {engine} | {median(rates[engine] for rates in rounds):,.0f} "
            f"| {median(ratios):.2f} | {min(ratios):.2f} to {max(ratios):.2f} |"
        )
    return rows


def checked_arguments(parser: argparse.ArgumentParser, *counts: str) -> argparse.Namespace:
    """The flags named in `counts` must be at least 1, and --program must exist."""
    args = parser.parse_args()
    if min(getattr(args, name) for name in counts) < 1:
        parser.error(f"--{', --'.join(counts[:-1])} and --{counts[-1]} must be at least 1")
    if not args.program.is_file():
        parser.error(f"{args.program} is missing; build it with -DMSCRED_TESTS=ON")
    return args


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description="Windows per second, beside PyTorch and ONNX Runtime"
    )
    parser.add_argument("--program", type=Path, default=ROOT / "build/bin/mscred")
    parser.add_argument("--signals", type=int, default=30)
    parser.add_argument("--widths", type=int, nargs="+", default=[32, 4])
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--write", type=Path, help="a page whose marked table is replaced")
    return checked_arguments(parser, "signals", "rounds")


def main() -> None:
    args = parse_arguments()
    threads = len(os.sched_getaffinity(0))
    setting = f"Windows per second at {args.signals} signals, on {threads} threads of {cpu_name()}"
    lines = [
        f"{setting}. Medians of {args.rounds} rounds,",
        f"with PyTorch {version('torch')} and ONNX Runtime {version('onnxruntime')}.\n",
        "| Job | Engine | Windows/s | mscred's ratio to it | Ratio's range |",
        "|---|---|--:|--:|--:|",
    ]
    panels = {}
    for width in args.widths:
        rounds = run_rounds(args, width, threads)
        for job, name in JOBS.items():
            title, rates = f"{name}, width {width}", [one[job] for one in rounds]
            lines += table_rows(title, rates)
            panels[title] = {e: median(one[e] for one in rates) for e in rates[0] if e != ALONE}
    table = "\n".join(lines) + "\n"
    print(table)
    if args.write:
        from speed_plot import draw

        args.write.write_text(MARKED_TABLE.sub(lambda _: table, args.write.read_text()))
        draw(panels, setting, args.write.with_name("speed.svg"))


if __name__ == "__main__":
    main()
