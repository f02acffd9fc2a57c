"""Compares what scoring a frame costs with an isolation forest, and prints a Markdown table.

    PYTHONPATH=build/python build/venv/bin/python bench/frames.py

Each figure is from a new process. Memory is the rise of its peak, over the frame's size.
"""

import subprocess
import sys

MEASURE = """
import sys, time, warnings, numpy as np, pandas as pd, mscred
from sklearn.ensemble import IsolationForest
from sklearn.metrics import average_precision_score
def peak():
    return 1024 * int(open("/proc/self/status").read().partition("VmHWM:")[2].split()[0])
warnings.simplefilter("ignore")
who, kind, order, job = sys.argv[1:]
values = np.random.default_rng(0).standard_normal((360_000, 30), dtype=kind)
times = pd.date_range("2021", periods=len(values), freq="min")[:: int(order)]
frame = pd.DataFrame(values, times, copy=False)
labels = np.arange(len(frame)) % 5000 > 4900
model = (mscred.Detector() if who == "ours" else IsolationForest(n_jobs=-1)).fit(frame[:5000])
open("/proc/self/clear_refs", "w").write("5")
before, start = peak(), time.perf_counter()
if job == "score":
    model.decision_function(frame)
elif who == "ours":
    model.evaluate(frame, labels)
else:
    average_precision_score(labels, -model.decision_function(frame))
print(time.perf_counter() - start, (peak() - before) / values.nbytes)
"""
FRAMES = {
    "float64, 86 MB": ("float64", "1", "score"),
    "float32, 43 MB": ("float32", "1", "score"),
    "float64, newest first": ("float64", "-1", "score"),
    "float64, evaluated": ("float64", "1", "evaluate"),
}


def main() -> None:
    print("| Frame | mscred, s | Peer, s | Ratio | mscred, memory | Peer, memory |")
    print("|---|--:|--:|--:|--:|--:|")
    for name, arguments in FRAMES.items():
        commands = ([sys.executable, "-c", MEASURE, who, *arguments] for who in ("ours", "peer"))
        ours, peer = (list(map(float, subprocess.check_output(each).split())) for each in commands)
        cells = [ours[0], peer[0], peer[0] / ours[0], ours[1], peer[1]]
        print(f"| {name} | {' | '.join(f'{cell:.2f}' for cell in cells)} |")


if __name__ == "__main__":
    main()
