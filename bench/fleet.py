"""Compares `mscred-fleet` with the ideal for the cores, and prints a Markdown table.

    build/venv/bin/python bench/fleet.py [--assets 100]

The ideal is the sum of the assets' times, run one at a time on one thread, divided by the cores.
Half of those runs come before the fleet's and half after it, as a machine's speed drifts. The
fleet's time is that of the whole command, with the start of Python and of Ray.
"""

from __future__ import annotations

import argparse
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from importlib.metadata import version
from pathlib import Path

from speed import ROOT, cpu_name

SIGNALS = (10, 30)
ROWS = (2_000, 6_000)

Command = list[str | Path]


def seconds_of(command: Command) -> float:
    start = time.perf_counter()
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode != 0:
        sys.exit(f"error: {command} ended with status {done.returncode}:\n{done.stderr}")
    return time.perf_counter() - start


def write_assets(program: Path, folder: Path, names: list[str]) -> None:
    draw = random.Random(1)
    for seed, name in enumerate(names):
        size = [f"--signals={draw.randint(*SIGNALS)}", f"--rows={2 * draw.randint(*ROWS)}"]
        seconds_of([program, "synth", "--out", folder / "synth", f"--seed={seed}", *size])
        for part in ("train", "test"):
            (folder / part).mkdir(exist_ok=True)
            shutil.move(folder / "synth" / f"{part}.csv", folder / part / f"{name}.csv")


def table_row(job: str, singles: list[Command], fleet: Command, cores: int) -> str:
    total = sum(map(seconds_of, singles[::2]))
    elapsed, rerun = seconds_of(fleet), seconds_of(fleet)
    total += sum(map(seconds_of, singles[1::2]))
    ideal = total / cores
    figures = f"{total:.1f} | {ideal:.1f} | {elapsed:.1f} | {elapsed / ideal:.2f} | {rerun:.1f}"
    return f"| `{job}` | {figures} |"


def main() -> None:
    parser = argparse.ArgumentParser(description="A fleet's time, beside the ideal for the cores")
    parser.add_argument("--program", type=Path, default=ROOT / "build/bin/mscred")
    parser.add_argument("--assets", type=int, default=100)
    args = parser.parse_args()
    if args.assets < 1:
        parser.error("--assets must be at least 1")
    if not args.program.is_file():
        parser.error(f"{args.program} is missing; build it with make")
    program, cores = args.program.resolve(), len(os.sched_getaffinity(0))
    os.environ.update(MSCRED_PROGRAM=str(program), PYTHONPATH=str(ROOT / "python"))
    names = [f"asset{number}" for number in range(args.assets)]

    print(f"{args.assets} assets on {cores} cores of {cpu_name()}; Ray {version('ray')}\n")
    print("| Job | One at a time, s | Ideal, s | Fleet, s | Ratio to the ideal | Rerun, s |")
    print("|---|--:|--:|--:|--:|--:|", flush=True)
    with tempfile.TemporaryDirectory() as place:
        folder = Path(place)
        write_assets(program, folder, names)
        models, spare = folder / "models", folder / "spare"
        fleet: Command = [sys.executable, "-m", "mscred_fleet"]
        alone = ["--threads=1", "--device=cpu", "--json"]
        singles: list[Command] = [
            [program, "train", folder / f"train/{name}.csv", "-o", spare, *alone] for name in names
        ]
        whole: Command = [*fleet, "train", folder / "train", "-o", models]
        print(table_row("train", singles, whole, cores), flush=True)
        alone.append(f"--events={spare}")
        singles = [
            [program, "detect", models / f"{name}.mscred", folder / f"test/{name}.csv", *alone]
            for name in names
        ]
        whole = [*fleet, "detect", models, folder / "test", "-o", folder / "results"]
        print(table_row("detect", singles, whole, cores), flush=True)


if __name__ == "__main__":
    main()
