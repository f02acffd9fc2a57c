"""Compares the default `detect` and `train` with pandas and scikit-learn, and prints Markdown.

    build/venv/bin/python bench/commands.py [--rounds 5] [--write docs/benchmarks.md]

They take turns, each in a new process with all cores. Ours is the whole command. The peers' times
leave out Python's start and imports, but their memory includes them.
"""

import argparse
import json
import re
import tempfile
from importlib.metadata import version
from pathlib import Path
from statistics import median

from read import Cost, compared, cost_of_peer, run
from speed import ROOT, checked_arguments, cpu_name

MARKED_TABLES = re.compile(r"(?<=<!-- commands -->\n).*(?=<!-- end of commands -->)", re.DOTALL)
PEER = """
import pickle, sys, time, warnings
from pathlib import Path
import pandas as pd
from sklearn.ensemble import IsolationForest
from sklearn.neural_network import MLPRegressor
warnings.simplefilter("ignore")
job, file, forest = sys.argv[1], sys.argv[2], Path(sys.argv[3])
start = time.perf_counter()
rows = pd.read_csv(file, parse_dates=["time"], index_col="time").filter(regex="^m")
if job == "prepare":
    forest.write_bytes(pickle.dumps(IsolationForest(n_jobs=-1, random_state=0).fit(rows)))
if job == "detect":
    scores = -pickle.loads(forest.read_bytes()).score_samples(rows)
    pd.Series(scores, rows.index, name="score").to_csv(forest.with_name("peer.csv"))
if job == "train":
    rows = (rows - rows.mean()) / rows.std()
    network = MLPRegressor(hidden_layer_sizes=(64, 32, 64), batch_size=32, max_iter=10)
    network.fit(rows, rows)
print(time.perf_counter() - start)
"""


def table_row(name: str, rounds: list[tuple[Cost, Cost]]) -> str:
    ratios = [peer.seconds / ours.seconds for ours, peer in rounds]
    sides = list(zip(*rounds, strict=True))
    times = [f"{median(cost.seconds for cost in side):.2f}" for side in sides]
    return f"| {name} | {' | '.join(times)} | {compared(sides, ratios)} |"


def command_rows(program: Path, folder: Path, rounds: int, longest: int) -> list[str]:
    def ours(*arguments: object) -> Cost:
        return run([str(program), *map(str, arguments), "--quiet"])[0]

    def peer(job: str, file: Path) -> Cost:
        return cost_of_peer(PEER, job, file, folder / "forest")

    train, test, model = folder / "train.csv", folder / "long/test.csv", folder / "model"
    ours("synth", "--out", folder, "--rows", 72_000)
    peer("prepare", train)
    costs = [(ours("train", train, "-o", model), peer("train", train)) for _ in range(rounds)]
    lines = [table_row("`train`, 36,000 × 30", costs)]  # noqa: RUF001
    for rows, count in (360_000, rounds), (longest, 1):
        ours("synth", "--out", test.parent, "--rows", 2 * rows)
        detect = ["detect", model, test, "--scores", folder / "scores.csv"]
        costs = [(ours(*detect), peer("detect", test)) for _ in range(count)]
        lines.append(table_row(f"`detect --scores`, {rows:,} × 30", costs))  # noqa: RUF001
    return lines


def live_row(program: Path, signals: int) -> str:
    flags = f"--live --signals {signals} --width 1 --repeats 1 --json".split()
    times = json.loads(run([str(program), "bench", *flags])[1])["live_row_seconds"]
    cells = [f"{1e6 * times[name]:,.1f}" for name in ("mean", "p99", "in_file")]
    return f"| {signals:,} | {' | '.join(cells)} | {times['mean'] / times['in_file']:.2f} |"


def main() -> None:
    parser = argparse.ArgumentParser(description="Whole commands, beside pandas and scikit-learn")
    parser.add_argument("--program", type=Path, default=ROOT / "build/bin/mscred")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--longest", type=int, default=1_440_000, help="rows of the second file")
    parser.add_argument("--write", type=Path, help="a page whose marked tables are replaced")
    args = checked_arguments(parser, "rounds", "longest")
    with tempfile.TemporaryDirectory() as folder:
        lines = [
            f"On {cpu_name()}, with pandas {version('pandas')} and scikit-learn "
            f"{version('scikit-learn')}. Medians of {args.rounds} rounds, but for the last file.\n",
            "| Command | mscred, s | Peer, s | Ratio | Ratio's range | mscred, MB | Peer, MB |",
            "|---|--:|--:|--:|--:|--:|--:|",
            *command_rows(args.program, Path(folder), args.rounds, args.longest),
            "\n| Signals | A live row, µs | At 99% | A row of a file | Ratio |",
            "|--:|--:|--:|--:|--:|",
            *(live_row(args.program, signals) for signals in (30, 300, 1000)),
        ]
    tables = "\n".join(lines) + "\n"
    print(tables)
    if args.write:
        args.write.write_text(MARKED_TABLES.sub(lambda _: tables, args.write.read_text()))


if __name__ == "__main__":
    main()
