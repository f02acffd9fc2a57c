"""Run by `make test-torch`, or with PYTHONPATH naming the folder that holds mscred_torch."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
import torch

ROOT = Path(__file__).parents[2]
sys.path.insert(0, str(ROOT / "reference"))


@pytest.fixture(params=["cpu", "cuda"] if torch.cuda.is_available() else ["cpu"])
def device(request):
    return request.param


@pytest.fixture(autouse=True)
def _repeatable_in_float32(monkeypatch):
    torch.manual_seed(0)
    monkeypatch.setattr(torch.backends.cudnn, "allow_tf32", False)


@pytest.fixture(scope="session")
def mscred():
    program = Path(os.environ.get("MSCRED_PROGRAM", ROOT / "build/bin/mscred")).absolute()

    def run(*arguments, cwd):
        return subprocess.check_output([program, *map(str, arguments)], cwd=cwd, timeout=120)

    return run


@pytest.fixture(scope="session")
def trained(mscred, tmp_path_factory):
    """A folder with train.csv, test.csv, and two small models: standard and paper."""
    folder = tmp_path_factory.mktemp("trained")
    mscred("synth", "--out", ".", "--signals", 7, "--rows", 2000, cwd=folder)
    train = ["train", "train.csv", "--width", 2, "--device", "cpu", "--quiet"]
    mscred(*train, "-o", "standard", "--steps", 3, "--epochs", 1, cwd=folder)
    mscred(*train, "-o", "paper", "--preset", "paper", "--epochs", 3, "--batch", 4, cwd=folder)
    return folder
