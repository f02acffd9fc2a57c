"""Trains the demo's model on the GPU, and checks that the GPU and the CPU find the same events.

    python bench/same_events.py PROGRAM FOLDER [--synth FLAGS] [--train FLAGS]

The verdict is also left in FOLDER/verdict.json, for gpu_table.py.
"""

import argparse
import csv
import json
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

# Rounding may move the row on which a score crosses the threshold.
SLACK_ROWS = 2


class Event(NamedTuple):
    start: int
    end: int
    cause: str


def run(*command: object) -> None:
    words = [str(word) for word in command]
    if status := subprocess.run([*words, "--quiet"], stdout=subprocess.DEVNULL).returncode:
        sys.exit(f"error: {' '.join(words)} ended with status {status}.")


def detect(program: Path, folder: Path, device: str) -> list[Event]:
    scores, events = folder / f"{device}-scores.csv", folder / f"{device}-events.csv"
    outputs = ("--scores", scores, "--events", events)
    run(
        program, "detect", folder / "demo.mscred", folder / "test.csv", "--device", device, *outputs
    )
    with scores.open() as score_lines, events.open() as event_lines:
        rows = {line["time"]: row for row, line in enumerate(csv.DictReader(score_lines))}
        return [
            Event(rows[line["start"]], rows[line["end"]], line["cause_1"])
            for line in csv.DictReader(event_lines)
        ]


def compare(gpu: list[Event], cpu: list[Event]) -> tuple[str, bool]:
    if len(gpu) != len(cpu) or not cpu:
        return f"{len(gpu)} events on the GPU, {len(cpu)} on the CPU", False
    pairs = list(zip(gpu, cpu, strict=True))
    shift = max(max(abs(a.start - b.start), abs(a.end - b.end)) for a, b in pairs)
    blamed = sum(a.cause == b.cause for a, b in pairs)
    figure = (
        f"{len(cpu)} on each, {blamed} with the same first cause, ends up to {shift} rows apart"
    )
    return figure, shift <= SLACK_ROWS and blamed == len(cpu)


def main() -> None:
    parser = argparse.ArgumentParser(description="Do the GPU and the CPU find the same events?")
    parser.add_argument("program", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--synth", default="", help="more flags for synth")
    parser.add_argument("--train", default="", help="more flags for train")
    args = parser.parse_args()
    program, folder = args.program, args.folder

    run(program, "synth", "--out", folder, *args.synth.split())
    # In the default, no score comes from the GPU.
    flags = f"--device cuda --detector mscred,linear,pca,autoencoder {args.train}".split()
    run(program, "train", folder / "train.csv", "-o", folder / "demo.mscred", *flags)
    found = {device: detect(program, folder, device) for device in ("cuda", "cpu")}
    for device, events in found.items():
        print(f"{device}:", ", ".join(f"rows {e.start}-{e.end} ({e.cause})" for e in events))
    figure, met = compare(found["cuda"], found["cpu"])
    (folder / "verdict.json").write_text(json.dumps({"figure": figure, "met": met}))
    print(figure)
    sys.exit(0 if met else 1)


if __name__ == "__main__":
    main()
