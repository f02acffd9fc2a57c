"""Measures the classifier, by the protocols in docs/benchmarks.md, and prints Markdown tables.

    python bench/classify.py DATA [--parts kdd,unsw,attack,mnist,tables,latency,server] [flags]
    python bench/classify.py DATA --parts choice [flags]

DATA holds nsl_kdd/, unsw_nb15/ and mnist/. Other flags go to `classify train`.
`choice` is for choosing settings, and never opens KDDTest+.
"""

import argparse
import csv
import json
import os
import random
import runpy
import subprocess
import tempfile
import timeit
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from http.client import HTTPConnection
from pathlib import Path
from statistics import mean, median
from typing import Any

import numpy as np
from speed import ROOT, cpu_name

PROGRAM = Path(os.environ.get("MSCRED_PROGRAM", ROOT / "build/bin/mscred"))
KDD = runpy.run_path(str(ROOT / "examples/nsl_kdd.py"))
SEEDS = (0, 1, 2)
KDD_FLAGS = ("--label", "class", "--normal", "normal")
MNIST_FLAGS = (
    "--label digit --hidden 128 --loss cross-entropy --class-weights none --epochs 3 --batch 64 "
    "--learning-rate 0.001 --schedule constant --weight-decay 0"
)
# Each trial hides one of these groups from training, and thins the next. Every other type is split.
HIDDEN = (
    "back teardrop nmap guess_passwd imap phf buffer_overflow",
    "smurf land satan warezmaster ftp_write spy rootkit perl",
    "pod portsweep ipsweep warezclient multihop loadmodule",
)
THINNED_ROWS = 20
MOST_ROWS_OF_A_TYPE = 400

Figures = dict[str, float]
Rows = list[list[str]]


def mscred(*arguments: object) -> Any:
    command = [str(PROGRAM), "classify", *map(str, arguments), "--json", "--quiet"]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


@dataclass
class Bench:
    data: Path
    folder: Path
    flags: list[str]

    def train(self, table: Path, seed: int, *flags: object) -> Path:
        model = self.folder / "model.mscred"
        mscred("train", table, "-o", model, "--seed", seed, *flags, *self.flags)
        return model

    def kdd(self, name: str) -> Rows:
        return list(KDD["read"](self.data / f"nsl_kdd/KDD{name}+.txt"))

    def table(self, name: str, rows: Rows) -> Path:
        return Path(KDD["write"](rows, self.folder / f"{name}.csv"))


def print_table(title: str, lines: Iterable[tuple[str, Figures]]) -> None:
    for number, (name, figures) in enumerate(lines):
        if number == 0:
            print(f"\n| {title} | {' | '.join(figures)} |\n|---|{'--:|' * len(figures)}")
        cells = [f"{x:.3f}" if "F1" in key else f"{x:.1%}" for key, x in figures.items()]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


def mean_of(trials: list[Figures]) -> Figures:
    return {key: mean(trial[key] for trial in trials) for key in trials[0]}


def print_trials(title: str, trials: list[Figures]) -> None:
    lines = [(f"Seed {seed}", trial) for seed, trial in zip(SEEDS, trials, strict=True)]
    print_table(title, [*lines, ("Mean", mean_of(trials))])


def intrusion_figures(bench: Bench, train: Rows, test: Rows, seed: int) -> Figures:
    model = bench.train(bench.table("train", train), seed, *KDD_FLAGS)
    out = bench.folder / "predictions.csv"
    result = mscred("evaluate", model, bench.table("test", test), "--out", out)
    flagged = [row["verdict"] != "pass" for row in csv.DictReader(out.read_text().splitlines())]
    seen = {row[-1] for row in train}
    by_kind = defaultdict(list)
    for row, flag in zip(test, flagged, strict=True):
        by_kind[row[-1] if row[-1] in seen else "unseen"].append(flag)
    return {
        "Accuracy": result["accuracy"],
        "Macro-F1": result["macro_f1"],
        **{row["label"]: row["recall"] for row in result["labels"]},
        "Unseen types flagged": mean(by_kind["unseen"]),
        "Normal flagged": mean(by_kind["normal"]),
    }


def shifted_split(rows: Rows, trial: int) -> tuple[Rows, Rows]:
    """A random split is too easy, so the part that judges has new types, and rare ones galore."""
    by_type = defaultdict(list)
    for row in random.Random(trial).sample(rows, len(rows)):
        by_type[row[-1]].append(row)
    normal = by_type.pop("normal")
    train, judged = [], []
    for attack, own in by_type.items():
        kept = len(own) - min(len(own) // 3, MOST_ROWS_OF_A_TYPE)
        if attack in HIDDEN[trial].split():
            kept = 0
        elif attack in HIDDEN[(trial + 1) % len(HIDDEN)].split():
            kept = min(THINNED_ROWS, kept)
        train += own[:kept]
        judged += own[kept:][:MOST_ROWS_OF_A_TYPE]
    return train + normal[len(judged) :], judged + normal[: len(judged)]


def choice(bench: Bench) -> None:
    rows = bench.kdd("Train")
    trials = [intrusion_figures(bench, *shifted_split(rows, seed), seed) for seed in SEEDS]
    print_trials("Splits of KDDTrain+", trials)


def kdd(bench: Bench) -> None:
    train, test = bench.kdd("Train"), bench.kdd("Test")
    print_trials("KDDTest+", [intrusion_figures(bench, train, test, seed) for seed in SEEDS])


def unsw(bench: Bench) -> None:
    """A random quarter is judged, beside class-balanced gradient boosting."""
    import pandas as pd
    from sklearn.ensemble import HistGradientBoostingClassifier
    from sklearn.metrics import f1_score
    from sklearn.model_selection import train_test_split

    flows = pd.read_csv(bench.data / "unsw_nb15/flows.csv.gz")
    x, y = pd.get_dummies(flows.drop(columns="attack_cat")), flows["attack_cat"]
    train, test, out = (bench.folder / f"{name}.csv" for name in ("train", "test", "out"))

    def figures(truth: Any, classes: Any, confidence: Any, flagged: Any) -> Figures:
        errors = np.bincount((10 * confidence).astype(int), (classes == truth) - confidence)
        return {
            "Macro-F1": f1_score(truth, classes, average="macro"),
            "Attacks flagged": flagged[truth != "Normal"].mean(),
            "Normal flagged": flagged[truth == "Normal"].mean(),
            "Calibration error": abs(errors).sum() / len(truth),
        }

    ours, theirs = [], []
    for seed in SEEDS:
        learnt, judged = train_test_split(
            flows.index, test_size=0.25, random_state=seed, stratify=y
        )
        flows.loc[learnt].to_csv(train, index=False)
        flows.loc[judged].to_csv(test, index=False)
        model = bench.train(train, seed, "--label", "attack_cat", "--normal", "Normal")
        mscred("predict", model, test, "--out", out)
        found, truth = pd.read_csv(out), y[judged].to_numpy()
        ours.append(figures(truth, found["class"], found["confidence"], found["verdict"] != "pass"))
        peer = HistGradientBoostingClassifier(class_weight="balanced", random_state=seed)
        shares = peer.fit(x.loc[learnt], y[learnt]).predict_proba(x.loc[judged])
        classes = peer.classes_[shares.argmax(1)]
        theirs.append(figures(truth, classes, shares.max(1), classes != "Normal"))
    print_table("UNSW-NB15", [("mscred", mean_of(ours)), ("Gradient boosting", mean_of(theirs))])


def attack(bench: Bench) -> None:
    train, test = bench.table("train", bench.kdd("Train")), bench.table("test", bench.kdd("Test"))

    def accuracies(adversary: str, seed: int) -> Figures:
        model = bench.train(train, seed, "--label", "class", "--adversarial", adversary)
        figures = {}
        for epsilon in (0.1, 0.3):
            result = mscred("evaluate", model, test, "--epsilon", epsilon)
            figures["No attack"] = result["accuracy"]
            for name, attacked in result["attacks"].items():
                figures[f"{name.upper()}, {epsilon}"] = attacked["accuracy"]
        return figures

    print_table(
        "`--adversarial`",
        (
            (f"`{name}`", mean_of([accuracies(name, seed) for seed in SEEDS]))
            for name in ("none", "fgsm", "pgd")
        ),
    )


def mnist(bench: Bench) -> None:
    runpy.run_path(str(ROOT / "examples/mnist.py"))["convert"](bench.data / "mnist", bench.folder)

    def trial(seed: int) -> Figures:
        model = bench.train(bench.folder / "train.csv", seed, *MNIST_FLAGS.split())
        return {"Accuracy": mscred("evaluate", model, bench.folder / "test.csv")["accuracy"]}

    print_trials("MNIST", [trial(seed) for seed in SEEDS])


def tables(bench: Bench) -> None:
    """The small tables that come with scikit-learn, beside its own network."""
    from sklearn import datasets
    from sklearn.model_selection import StratifiedKFold
    from sklearn.neural_network import MLPClassifier
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    def folds(name: str) -> Iterator[Figures]:
        x, y = getattr(datasets, f"load_{name}")(return_X_y=True)
        header = ",".join([*(f"x{i}" for i in range(x.shape[1])), "y"])
        paths = bench.folder / "train.csv", bench.folder / "test.csv"
        for train, test in StratifiedKFold(shuffle=True, random_state=0).split(x, y):
            for path, rows in zip(paths, (train, test), strict=True):
                np.savetxt(path, np.c_[x, y][rows], "%g", ",", header=header, comments="")
            ours = mscred("evaluate", bench.train(paths[0], 0, "--label", "y"), paths[1])
            network = MLPClassifier((128, 64), max_iter=1000, random_state=0)
            peer = make_pipeline(StandardScaler(), network).fit(x[train], y[train])
            yield {"mscred": ours["accuracy"], "scikit-learn": peer.score(x[test], y[test])}

    names = ("iris", "wine", "breast_cancer", "digits")
    print_table("Accuracy", ((name, mean_of(list(folds(name)))) for name in names))


def latency(bench: Bench) -> None:
    import sklearn
    from safetensors.numpy import load_file
    from sklearn.neural_network import MLPClassifier
    from threadpoolctl import threadpool_limits

    rows = bench.kdd("Train")
    model = bench.train(bench.table("train", rows), 0, *KDD_FLAGS)
    command = [PROGRAM.with_name("mscred_judge"), model, bench.table("test", rows[:20_000])]
    tensors = sorted(load_file(model).items())
    shapes = [t.shape for name, t in tensors if name.startswith("classifier.") and t.ndim == 2]
    *hidden, classes = [outputs for outputs, _ in shapes]
    x = np.random.default_rng(0).random((classes, shapes[0][1]), dtype=np.float32)
    peer = MLPClassifier(hidden).partial_fit(x, range(classes), classes=range(classes))
    ours, theirs = [], []
    for _ in range(5):
        ours.append(json.loads(subprocess.check_output(command)))
        with threadpool_limits(1):
            seconds = timeit.repeat(partial(peer.predict_proba, x[:1]), number=1, repeat=5000)
        theirs.append((1000 * np.percentile(seconds, [50, 99])).tolist())
    print(f"\n| One record, on {cpu_name()} | Median, ms | 99%, ms |\n|---|--:|--:|")
    ratios = np.divide(theirs, ours).tolist()
    lines = {"mscred": ours, f"scikit-learn {sklearn.__version__}": theirs, "Ratio": ratios}
    for name, rounds in lines.items():
        print("|", name, *(f"| {median(each):.3g}" for each in zip(*rounds, strict=True)), "|")


def server(bench: Bench) -> None:
    """One record a request, and the incidents that normal records open."""
    model = bench.train(bench.table("train", bench.kdd("Train")), 0, *KDD_FLAGS)
    normal = [row for row in bench.kdd("Test") if row[-1] == "normal"]
    header, *lines = bench.table("test", normal).read_text().splitlines()
    chance = random.Random(0)
    data = ["--data", str(bench.folder / "data")]
    command = [str(PROGRAM), "token", "create", "--role", "admin", "--quiet", *data]
    headers = {"Authorization": f"Bearer {subprocess.check_output(command, text=True).strip()}"}
    command = [str(PROGRAM), "serve", "--models", str(model.parent), "--port", "0", "--json", *data]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process, ExitStack() as ending:
        ending.callback(process.terminate)
        assert process.stdout
        client = HTTPConnection(
            json.loads(process.stdout.readline())["url"].removeprefix("http://")
        )
        seconds = defaultdict(list)

        def ask(method: str, path: str, body: bytes | None = None) -> Any:
            start = timeit.default_timer()
            client.request(method, path, body, headers)
            reply = client.getresponse()
            text = reply.read()
            seconds[f"{method} {path}"].append(timeit.default_timer() - start)
            assert reply.status == 200, text
            return json.loads(text)

        for second, line in enumerate(lines, 1_700_000_000):
            ends = f"10.0.1.{chance.randrange(50)},10.0.0.{chance.randrange(10)}"
            body = f"time,source,destination,{header}\n{second},{ends},{line}\n"
            ask("POST", "/api/v1/streams/model/records", body.encode())
            ask("GET", "/v2/health/live")
        print(
            f"\n| {len(lines):,} requests, on {cpu_name()} | Median, ms | 99%, ms |\n|---|--:|--:|"
        )
        for name, each in seconds.items():
            print(f"| `{name}`", *(f"| {1000 * x:.2f}" for x in np.percentile(each, [50, 99])), "|")
        incidents = ask("GET", "/api/v1/incidents?limit=1000")["incidents"]
        print("\nIncidents:", dict(Counter(incident["kind"] for incident in incidents)))


PARTS = {
    part.__name__: part for part in (choice, kdd, unsw, attack, mnist, tables, latency, server)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument(
        "data", type=Path, help="the folder that holds nsl_kdd/, unsw_nb15/ and mnist/"
    )
    parser.add_argument("--parts", default=",".join(PARTS))
    arguments, flags = parser.parse_known_args()
    names = arguments.parts.split(",")
    if not set(names) <= set(PARTS):
        parser.error(f"the parts are {', '.join(PARTS)}")
    if not (arguments.data / "nsl_kdd").is_dir():
        parser.error(f"{arguments.data} holds no nsl_kdd/")
    with tempfile.TemporaryDirectory() as folder:
        for name in names:
            PARTS[name](Bench(arguments.data, Path(folder), flags))


if __name__ == "__main__":
    main()
