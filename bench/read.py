"""Compares reading a clean file with pandas.read_csv, and prints a Markdown table.

    build/venv/bin/python bench/read.py [--megabytes 10 100 1000] [--rounds 3]

The two take turns, each in a new process, and both parse the times. The figures are medians of
elapsed time; ours uses all cores, and pandas one. Ours is the whole of `mscred inspect`, which also
aligns and profiles. That of pandas leaves out Python's start, but its memory includes it.
"""

from __future__ import annotations

import argparse
import os
import random
import subprocess
import sys
import tempfile
import time
from datetime import date, timedelta
from importlib.metadata import version
from pathlib import Path
from statistics import median
from typing import NamedTuple

from speed import ROOT, cpu_name

SIGNALS = {"wide": 30, "narrow": 2}
PANDAS = """
import sys, time, pandas
start = time.perf_counter()
frame = pandas.read_csv(sys.argv[1], parse_dates=["time"])
print(time.perf_counter() - start)
assert frame["time"].dtype.kind == "M"
"""


class Cost(NamedTuple):
    seconds: float
    peak_megabytes: float


def write_file(path: Path, signals: int, megabytes: int) -> None:
    """A row each second. Drawing rows from a pool makes a gigabyte in seconds."""
    draw = random.Random(1)
    levels = [10 ** draw.uniform(0, 3) for _ in range(signals)]
    pool = [
        ",".join(f"{draw.gauss(level, level / 4):.4f}" for level in levels) for _ in range(10_000)
    ]
    clocks = [f"{s // 3600:02}:{s // 60 % 60:02}:{s % 60:02}" for s in range(86_400)]
    day = date(2021, 1, 1)
    with path.open("w") as file:
        size = file.write(",".join(["time", *(f"signal {i}" for i in range(signals))]) + "\n")
        while True:
            today = day.isoformat()
            for clock, values in zip(clocks, draw.choices(pool, k=len(clocks)), strict=True):
                size += file.write(f"{today} {clock},{values}\n")
                if size >= megabytes * 1_000_000:
                    return
            day += timedelta(days=1)


def run(command: list[str]) -> tuple[Cost, bytes]:
    """What the whole process cost, and its output."""
    with tempfile.TemporaryFile() as output:
        start = time.perf_counter()
        _, status, usage = os.wait4(subprocess.Popen(command, stdout=output).pid, 0)
        if status != 0:
            sys.exit(f"error: {command[0]} ended with status {os.waitstatus_to_exitcode(status)}.")
        output.seek(0)
        return Cost(time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e6), output.read()


def cost_of_ours(program: Path, path: Path) -> Cost:
    return run([str(program), "inspect", str(path), "--json"])[0]


def cost_of_peer(code: str, *arguments: object) -> Cost:
    """The Python code prints its own time, which leaves out its start and imports."""
    cost, seconds = run([sys.executable, "-c", code, *map(str, arguments)])
    return cost._replace(seconds=float(seconds))


def compared(sides: list[tuple[Cost, ...]], ratios: list[float]) -> str:
    """The last cells of a table's row: the ratio, its range, and each side's memory."""
    peaks = [f"{max(cost.peak_megabytes for cost in side):,.0f}" for side in sides]
    return f"{median(ratios):.2f} | {min(ratios):.2f} to {max(ratios):.2f} | {' | '.join(peaks)}"


def table_row(shape: str, megabytes: int, rounds: list[tuple[Cost, Cost]]) -> str:
    ratios = [theirs.seconds / ours.seconds for theirs, ours in rounds]
    sides = list(zip(*rounds, strict=True))
    speeds = [f"{megabytes / median(cost.seconds for cost in side):.0f}" for side in sides]
    return f"| {shape}, {megabytes:,} MB | {' | '.join(speeds)} | {compared(sides, ratios)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description="Megabytes read per second, beside pandas")
    parser.add_argument("--program", type=Path, default=ROOT / "build/bin/mscred")
    parser.add_argument("--megabytes", type=int, nargs="+", default=[10, 100, 1000])
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    if min(args.rounds, *args.megabytes) < 1:
        parser.error("--megabytes and --rounds must be at least 1")
    if not args.program.is_file():
        parser.error(f"{args.program} is missing; build it with make")

    print(f"{cpu_name()}; pandas {version('pandas')}; {args.rounds} rounds\n")
    print("| File | pandas, MB/s | Ours, MB/s | Ratio | Range | pandas, peak MB | Ours, peak MB |")
    print("|---|---:|---:|---:|---:|---:|---:|")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "clean.csv"
        for shape, signals in SIGNALS.items():
            for megabytes in args.megabytes:
                write_file(path, signals, megabytes)
                rounds = [
                    (cost_of_peer(PANDAS, path), cost_of_ours(args.program, path))
                    for _ in range(args.rounds)
                ]
                print(table_row(shape, megabytes, rounds), flush=True)


if __name__ == "__main__":
    main()
