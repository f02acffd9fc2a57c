"""Measures detectors on public and synthetic data, by the protocols in docs/benchmarks.md.

    python bench/quality.py DATA [--sets asd,smd] [--detectors auto pca] [--write FILE] [flags]

Other flags go to `train`. One setting serves all files, training never sees a label, and there is
no point adjustment.
"""

import argparse
import csv
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from baselines import BASELINES, Scorer, Values, signals_of
from sklearn.metrics import average_precision_score

PROGRAM = os.environ.get("MSCRED_PROGRAM", "build/bin/mscred")
# Those of the default that score.
MEMBERS = ["linear", "context", "calendar", "shape", "sensor"]
WITHOUT = {",".join(m for m in MEMBERS if m != member): member for member in MEMBERS}
DETECTORS = ["auto", *WITHOUT, "linear", "context", "calendar", "linear,pca", "mscred"]
COST_ROWS = 36_000
SKAB_TRAINING_ROWS = 400
TEP_FIRST_FAULTY_ROW = 160
SYNTH_NOISES = [0.2, 0.25, 0.3, 0.4, 0.45]
MARKED_TABLES = re.compile(r"(?<=<!-- quality -->\n).*(?=<!-- end of quality -->)", re.DOTALL)

Item = TypeVar("Item")
Result = TypeVar("Result")
Figures = dict[str, str]
Baseline = Callable[[Values], Scorer]


def mscred(*arguments: str | Path) -> Any:
    command = [PROGRAM, *map(str, arguments), "--json", "--quiet"]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def in_parallel(job: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return list(pool.map(job, items))


def column(path: Path, name: str, delimiter: str = ",") -> Values:
    """A row without a score counts as 0."""
    with path.open(newline="") as file:
        return np.array(
            [float(row[name] or 0) for row in csv.DictReader(file, delimiter=delimiter)]
        )


@contextmanager
def scratch() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder)


@dataclass
class Trial:
    """One detector, with one thread for each file."""

    flags: list[str]

    def train(self, rows: Path, folder: Path, *flags: str) -> Path:
        model = folder / "model.mscred"
        mscred("train", rows, "-o", model, "--threads", "1", *self.flags, *flags)
        return model

    def detect(self, model: Path, rows: Path, name: str) -> Values:
        with scratch() as folder:
            mscred("detect", model, rows, "--scores", folder / "scores.csv", "--threads", "1")
            return column(folder / "scores.csv", name)

    def evaluate(self, data: Path) -> Any:
        with scratch() as folder:
            model = self.train(data / "train.csv", folder)
            known = ("--labels", "anomaly", "--causes", str(data / "causes.csv"))
            result = mscred("evaluate", model, data / "test.csv", *known, "--threads", "1")
        keys = ("auc_pr", "f1", "false_alarm_rate", "incidents_caught", "false_events")
        print(data.name, *(f"{key} {result[key]:.3g}" for key in keys), file=sys.stderr)
        return result


def mean(results: list[Any], key: str, weight: str = "") -> float:
    weights = [result[weight] for result in results] if weight else None
    return float(np.average([result[key] for result in results], weights=weights))


def servers(data: Path, trial: Trial) -> Figures:
    results = in_parallel(trial.evaluate, sorted(p.parent for p in data.glob("*/train.csv")))
    caught = np.mean([result["incidents_caught"] / result["incident_count"] for result in results])
    return {
        "AUC-PR": f"{mean(results, 'auc_pr'):.3f}",
        "VUS-PR": f"{mean(results, 'vus_pr'):.3f}",
        "F1": f"{mean(results, 'f1'):.3f}",
        "False alarms": f"{mean(results, 'false_alarm_rate'):.1%}",
        "Incidents caught": f"{caught:.0%}",
        "False events a day": f"{mean(results, 'false_events_per_day'):.2f}",
        "Blame": f"{mean(results, 'blame_hit_rate', 'causes_judged'):.3f}",
    }


def servers_baseline(data: Path, baseline: Baseline) -> Figures:
    def precision(server: Path) -> float:
        scores = baseline(signals_of(server / "train.csv"))(signals_of(server / "test.csv"))
        return float(average_precision_score(column(server / "test.csv", "anomaly"), scores))

    return {"AUC-PR": f"{np.mean([precision(p.parent) for p in data.glob('*/train.csv')]):.3f}"}


def skab(data: Path, trial: Trial) -> Figures:
    def judged_rows(run: Path) -> Values:
        with scratch() as folder:
            start = run.read_bytes().splitlines(keepends=True)[: 1 + SKAB_TRAINING_ROWS]
            (folder / "train.csv").write_bytes(b"".join(start))
            model = trial.train(folder / "train.csv", folder, "--ignore", "anomaly,changepoint")
            # The logger skips a second now and then, and only the file's own rows are judged.
            times = np.loadtxt(run, "datetime64[s]", delimiter=";", skiprows=1, usecols=0)
            alarms = trial.detect(model, run, "alarm")[(times - times[0]).astype(int)]
            pairs = np.stack([column(run, "anomaly", ";"), alarms])
        return pairs[:, SKAB_TRAINING_ROWS:]

    runs = sorted(run for run in data.glob("*/*.csv") if run.parent.name != "anomaly-free")
    labels, alarms = np.concatenate(in_parallel(judged_rows, runs), axis=1)
    return {
        "F1": f"{2 * (labels * alarms).sum() / (labels.sum() + alarms.sum()):.3f}",
        "False alarms": f"{alarms[labels == 0].mean():.1%}",
    }


def tep(data: Path, trial: Trial) -> Figures:
    with scratch() as folder:
        model = trial.train(data / "train.csv", folder)
        files = [data / "normal.csv", *sorted(data.glob("fault-*.csv"))]
        normal, *faults = in_parallel(lambda rows: trial.detect(model, rows, "score"), files)
    return share_detected(normal, faults)


def tep_baseline(data: Path, baseline: Baseline) -> Figures:
    scorer = baseline(signals_of(data / "train.csv"))
    faults = [scorer(signals_of(path)) for path in data.glob("fault-*.csv")]
    return share_detected(scorer(signals_of(data / "normal.csv")), faults)


def share_detected(normal: Values, faults: list[Values]) -> Figures:
    threshold = np.quantile(normal[normal > 0], 0.99)
    shares = [(scores[TEP_FIRST_FAULTY_ROW:] > threshold).mean() for scores in faults]
    return {"Faulty rows detected": f"{np.mean(shares):.3f}"}


def synth(_data: Path, trial: Trial) -> Figures:
    def evaluate(seed: int) -> Any:
        with scratch() as folder:
            mscred(
                "synth", "--out", folder, "--seed", str(seed), "--noise", str(SYNTH_NOISES[seed])
            )
            return trial.evaluate(folder)

    def event_f1(result: Any) -> float:
        recall = result["incidents_caught"] / result["incident_count"]
        precision = 1 - result["false_events"] / max(1, len(result["events"]))
        return float(2 * precision * recall / (precision + recall)) if recall else 0.0

    results = in_parallel(evaluate, range(len(SYNTH_NOISES)))
    return {
        "Event F1": f"{np.mean([event_f1(result) for result in results]):.2f}",
        "Blame": f"{mean(results, 'blame_hit_rate'):.2f}",
    }


def timed(fit: Callable[[Path], Result], score: Callable[[Result, Path], object]) -> Figures:
    with scratch() as folder:
        mscred("synth", "--out", folder, "--rows", str(2 * COST_ROWS))
        start = time.perf_counter()
        fitted = fit(folder / "train.csv")
        middle = time.perf_counter()
        score(fitted, folder / "test.csv")
        end = time.perf_counter()
    return {"Training, s": f"{middle - start:.2f}", "Scoring, s": f"{end - middle:.2f}"}


def cost(_data: Path, trial: Trial) -> Figures:
    return timed(
        lambda rows: trial.train(rows, rows.parent),
        lambda model, rows: mscred("detect", model, rows, "--ignore", "anomaly", "--threads", "1"),
    )


def cost_baseline(_data: Path, baseline: Baseline) -> Figures:
    return timed(
        lambda rows: baseline(signals_of(rows)), lambda scorer, rows: scorer(signals_of(rows))
    )


PROTOCOLS = {"asd": servers, "smd": servers, "skab": skab, "tep": tep, "synth": synth, "cost": cost}
FOR_BASELINES = {
    "asd": servers_baseline,
    "smd": servers_baseline,
    "tep": tep_baseline,
    "cost": cost_baseline,
}
WITHOUT_DATA = {"synth": "`synth`", "cost": "Cost"}


def table(title: str, by_detector: dict[str, Figures]) -> str:
    names = list(next(iter(by_detector.values())))
    lines = [" | ".join([title, *names]), "|".join(["---", *["--:"] * len(names)])]
    for detector, figures in by_detector.items():
        label = f"without `{WITHOUT[detector]}`" if detector in WITHOUT else f"`{detector}`"
        cells = [figures.get(name, "") for name in names]
        lines.append(" | ".join([detector if detector in BASELINES else label, *cells]))
    return "".join(f"| {line} |\n" for line in lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("data", type=Path, help="the folder that holds asd/, smd/, skab/ and tep/")
    parser.add_argument("--sets", default=",".join(PROTOCOLS))
    parser.add_argument("--detectors", nargs="+", default=DETECTORS)
    parser.add_argument("--write", type=Path, help="a page whose marked tables to replace")
    arguments, flags = parser.parse_known_args()
    sets = arguments.sets.split(",")
    for name in sets:
        if name not in PROTOCOLS or not (name in WITHOUT_DATA or (arguments.data / name).is_dir()):
            parser.error(f"{arguments.data} holds no known set named {name}")

    tables = []
    for name in sets:
        figures = {
            detector: PROTOCOLS[name](
                arguments.data / name, Trial(["--detector", detector, *flags])
            )
            for detector in arguments.detectors
        }
        for peer, baseline in BASELINES.items() if name in FOR_BASELINES else ():
            figures[peer] = FOR_BASELINES[name](arguments.data / name, baseline)
        tables.append(table(WITHOUT_DATA.get(name, name.upper()), figures))
        print(tables[-1], flush=True)
    if arguments.write:
        page, found = MARKED_TABLES.subn("\n".join(tables), arguments.write.read_text())
        if not found:
            parser.error(f"{arguments.write} has no place marked for the tables")
        arguments.write.write_text(page)


if __name__ == "__main__":
    main()
