"""Run by `make test-torch`, which names a Python that has PyTorch."""

import csv
import os
import subprocess
from pathlib import Path

import pytest

PYTHON = os.environ.get("MSCRED_TORCH_PYTHON")
REFERENCE = Path(__file__).parents[2] / "reference/mscred_reference.py"


@pytest.mark.skipif(not PYTHON, reason="needs PyTorch: make test-torch")
@pytest.mark.parametrize("signals", [7, 30])
def test_the_reference_gives_a_paper_models_scores(mscred, tmp_path, signals):
    mscred("synth", "--out", tmp_path, "--signals", signals, "--rows", 2000)
    flags = ["--preset", "paper", "--epochs", 3, "--batch", 4]
    mscred("train", "train.csv", "-o", "model", *flags, cwd=tmp_path)
    lines = (tmp_path / "test.csv").read_text().splitlines()
    (tmp_path / "plain.csv").write_text("".join(line.rpartition(",")[0] + "\n" for line in lines))
    mscred("detect", "model", "plain.csv", "--scores", "scores.csv", cwd=tmp_path)
    with open(tmp_path / "scores.csv") as file:
        ours = [row["score"] for row in csv.DictReader(file)]

    command = [PYTHON, REFERENCE, "score", tmp_path / "model", tmp_path / "plain.csv"]
    printed = subprocess.check_output(command, text=True, timeout=300)
    theirs = dict(map(int, line.split(",")) for line in printed.split())
    assert list(theirs) == list(range(99, 1000, 10))
    assert len(set(theirs.values())) > 5
    # A residual within rounding of the limit may be counted by one side only.
    assert sum(abs(int(ours[row]) - score) for row, score in theirs.items()) <= 1
