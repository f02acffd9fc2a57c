"""One asset's run of the program, on a worker, and the record that says it is finished."""

import json
import os
import re
import signal
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from . import program
from .errors import Failure
from .storage import storage_of

RECORD_VERSION = 1

Figures = dict[str, int | float | str | None]


@dataclass(frozen=True)
class Task:
    asset: str
    arguments: list[str]
    outputs: list[str]
    record: str
    fingerprint: str  # of all that decides the outputs
    size: int


@dataclass(frozen=True)
class Outcome:
    asset: str
    status: str  # done, skipped, bad_input, failed, no_model, no_data or unfinished
    figures: Figures = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    error: str = ""
    killed: bool = False  # worth another try, as the cause may lie with the node


def run_program(arguments: list[str]) -> subprocess.CompletedProcess[str]:
    tether = [sys.executable, "-I", "-S", str(Path(__file__).with_name("tether.py"))]
    return subprocess.run(
        [*tether, str(os.getpid()), program.path(), *arguments],
        stdin=subprocess.DEVNULL,
        env=program.environment(),
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )


def error_of(done: subprocess.CompletedProcess[str]) -> str:
    _, found, error = f"\n{done.stderr}".partition("\nerror: ")
    return error.strip() if found else f"mscred ended with status {done.returncode}."


def training_figures(model: dict[str, Any]) -> Figures:
    return {
        "signals": len(model["signals"]),
        "rows": model["training"]["rows"],
        "held_out_rows": model["held_out"]["rows"],
    }


def detection_figures(found: dict[str, Any]) -> Figures:
    names = ("health", "rows", "scored_rows", "alarm_rows")
    figures: Figures = {name: found[name] for name in names}
    figures["events"] = len(found["events"])
    if found["events"]:
        worst = max(found["events"], key=lambda event: event["peak_score"])
        figures["peak_ratio"] = round(worst["peak_score"] / found["threshold"], 3)
        figures["peak_time"] = worst["peak_time"]
        figures["severity"] = worst["severity"]
        figures["cause"] = worst["causes"][0]["signal"] if worst["causes"] else None
    return figures


def proof_of(task: Task) -> dict[str, Any]:
    """What a record must hold for the task's outputs, as they are now, to be its results."""
    files = [storage_of(output).file(output) for output in task.outputs]
    return {
        "version": RECORD_VERSION,
        "fingerprint": task.fingerprint,
        "outputs": [file and [file.size, file.stamp] for file in files],
    }


def recorded(task: Task) -> Outcome | None:
    """The outcome of an earlier run, if it still stands."""
    try:
        record = json.loads(storage_of(task.record).read(task.record) or "")
        is_whole = "health" in record["figures"] or "detect" not in task.arguments[:1]
        if is_whole and all(record[name] == value for name, value in proof_of(task).items()):
            return Outcome(task.asset, "skipped", dict(record["figures"]), list(record["notes"]))
    except (ValueError, KeyError, TypeError):
        pass  # A missing or damaged record costs only the work.
    return None


def perform(task: Task, resources: list[str]) -> Outcome:
    done = run_program([*task.arguments, *resources, "--json"])
    if done.returncode < 0:
        error = f"mscred was ended by a signal: {signal.strsignal(-done.returncode)}."
        return Outcome(task.asset, "failed", error=error, killed=True)
    if done.returncode != 0:
        status = "bad_input" if done.returncode == 2 else "failed"
        return Outcome(task.asset, status, error=error_of(done))
    figures_of = training_figures if task.arguments[0] == "train" else detection_figures
    figures = figures_of(json.loads(done.stdout))
    notes = re.findall(r"^(?:note|warning): (.*)", done.stderr, re.MULTILINE)
    try:
        record = proof_of(task) | {"figures": figures, "notes": notes}
        storage_of(task.record).write(task.record, json.dumps(record).encode())
    except Failure as fault:
        return Outcome(task.asset, "failed", error=str(fault))
    return Outcome(task.asset, "done", figures, notes)
