"""Fixtures for the tests that run the built program as a user would."""

import os
import subprocess
from pathlib import Path
from types import SimpleNamespace

import pytest

ROOT = Path(__file__).parents[2]
PROGRAM = os.environ.get("MSCRED_PROGRAM", str(ROOT / "build/bin/mscred"))
# These tests expect the CPU's exact results, also on a machine that has a GPU.
os.environ["CUDA_VISIBLE_DEVICES"] = ""


@pytest.fixture(scope="session")
def program():
    return PROGRAM


@pytest.fixture(scope="session")
def mscred():
    def run(*arguments, status=0, **options):
        done = subprocess.run(
            [PROGRAM, *map(str, arguments)], capture_output=True, text=True, timeout=600, **options
        )
        assert done.returncode == status, done.stderr
        return done

    return run


def trained(mscred, folder, synth_flags, train_flags):
    mscred("synth", "--out", folder, *synth_flags.split())
    files = SimpleNamespace(
        train=folder / "train.csv",
        test=folder / "test.csv",
        causes=folder / "causes.csv",
        model=folder / "model.mscred",
    )
    mscred("train", files.train, "-o", files.model, *train_flags.split())
    return files


@pytest.fixture(scope="session")
def demo(mscred, tmp_path_factory):
    """The data and model of `make demo`."""
    return trained(mscred, tmp_path_factory.mktemp("demo"), "", "")


@pytest.fixture(scope="session")
def small(mscred, tmp_path_factory):
    """Five quiet signals, and a model with the default settings."""
    flags = "--signals 5 --rows 4000 --noise 0.05"
    return trained(mscred, tmp_path_factory.mktemp("small"), flags, "")


@pytest.fixture(scope="session")
def public_data():
    folder = ROOT.parent / "shared/data"
    if not folder.is_dir():
        pytest.skip("the public data is not in ../shared/data")
    return folder
