"""Measures the default detector on the public ASD, SMD and SKAB data, and prints a table.

    python bench/quality.py DATA [--sets asd,smd,skab] [flags for train]

One setting serves all files, training never sees a label, and there is no point adjustment.
"""

import argparse
import csv
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import average_precision_score, f1_score

PROGRAM = os.environ.get("MSCRED_PROGRAM", "build/bin/mscred")
SKAB_TRAINING_ROWS = 400

Rows = list[dict[str, str]]
Values = NDArray[np.float64]


@dataclass
class Outcome:
    labels: Values
    scores: Values
    alarms: Values
    blame_hits: list[float]

    def average_precision(self) -> float:
        return float(average_precision_score(self.labels, self.scores))

    def f1(self) -> float:
        return float(f1_score(self.labels, self.alarms))

    def false_alarm_rate(self) -> float:
        return float(self.alarms[self.labels == 0].mean())


def read(path: Path, delimiter: str = ",") -> Rows:
    with path.open(newline="") as file:
        return list(csv.DictReader(file, delimiter=delimiter))


def column(rows: Rows, name: str) -> Values:
    """A row without a score counts as 0."""
    return np.array([float(row[name] or 0) for row in rows])


def train_and_score(train: Path, test: Path, flags: list[str], scratch: Path) -> Rows:
    model, scores = scratch / "model.mscred", scratch / "scores.csv"
    for arguments in (
        ["train", str(train), "-o", str(model), *flags],
        ["detect", str(model), str(test), "--scores", str(scores), "--contributions"],
    ):
        subprocess.run([PROGRAM, *arguments, "--quiet"], check=True, stdout=subprocess.DEVNULL)
    return read(scores)


def blame_hit_rate(scores: Rows, cause: dict[str, str]) -> float:
    """The share of a cause's k signals that are among the k with the most blame over its range."""
    start, end = (cause[key].replace(" ", "T") for key in ("start", "end"))
    inside = [row for row in scores if start <= row["time"] <= end]
    signals = list(scores[0])[4:]
    ranked = sorted(signals, key=lambda name: -column(inside, name).sum())
    guilty = set(cause["signals"].split())
    return len(guilty.intersection(ranked[: len(guilty)])) / len(guilty)


def server(folder: Path, flags: list[str], scratch: Path) -> Outcome:
    scores = train_and_score(folder / "train.csv", folder / "test.csv", flags, scratch)
    outcome = Outcome(
        column(read(folder / "test.csv"), "anomaly"),
        column(scores, "score"),
        column(scores, "alarm"),
        [blame_hit_rate(scores, cause) for cause in read(folder / "causes.csv")],
    )
    print(f"{folder.name}: AUC-PR {outcome.average_precision():.3f}", file=sys.stderr)
    return outcome


def pump_run(path: Path, flags: list[str], scratch: Path) -> Outcome:
    train = scratch / "train.csv"
    train.write_bytes(b"".join(path.read_bytes().splitlines(True)[: 1 + SKAB_TRAINING_ROWS]))
    scores = train_and_score(train, path, [*flags, "--ignore", "anomaly,changepoint"], scratch)
    labels = column(read(path, ";")[SKAB_TRAINING_ROWS:], "anomaly")
    judged = scores[SKAB_TRAINING_ROWS:]
    return Outcome(labels, column(judged, "score"), column(judged, "alarm"), [])


def pooled(outcomes: list[Outcome]) -> Outcome:
    return Outcome(
        np.concatenate([outcome.labels for outcome in outcomes]),
        np.concatenate([outcome.scores for outcome in outcomes]),
        np.concatenate([outcome.alarms for outcome in outcomes]),
        [],
    )


def table_row(name: str, files: list[Outcome], at_threshold: list[Outcome]) -> str:
    hits = [hit for outcome in files for hit in outcome.blame_hits]
    cells = [
        name,
        str(len(files)),
        f"{np.mean([outcome.average_precision() for outcome in files]):.3f}",
        f"{np.mean([outcome.f1() for outcome in at_threshold]):.2f}",
        f"{np.mean([outcome.false_alarm_rate() for outcome in at_threshold]):.1%}",
        f"{np.mean(hits):.2f}" if hits else "",
    ]
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds asd/, smd/ and skab/")
    parser.add_argument("--sets", default="asd,smd,skab")
    arguments, flags = parser.parse_known_args()
    print("| Data | Files | AUC-PR | F1 | False alarms | Blame hit rate |\n" + "|---" * 6 + "|")
    with tempfile.TemporaryDirectory() as scratch:
        for name in arguments.sets.split(","):
            folder = arguments.data / name
            if name == "skab":
                runs = sorted(p for p in folder.glob("*/*.csv") if p.parent.name != "anomaly-free")
                files = [pump_run(run, flags, Path(scratch)) for run in runs]
            else:
                servers = sorted(path.parent for path in folder.glob("*/train.csv"))
                files = [server(path, flags, Path(scratch)) for path in servers]
            if not files:
                parser.error(f"{folder} holds no data")
            print(table_row(name.upper(), files, [pooled(files)] if name == "skab" else files))


if __name__ == "__main__":
    main()
