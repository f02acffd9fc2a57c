"""Fixtures for the tests that run the built program as a user would."""

import contextlib
import os
import shutil
import subprocess
from pathlib import Path
from types import SimpleNamespace

import pytest
from serving import Server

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
def quick(mscred, tmp_path_factory):
    """The data of `small`, and a model that trains in a moment."""
    flags = "--signals 5 --rows 4000 --noise 0.05"
    return trained(mscred, tmp_path_factory.mktemp("quick"), flags, "--detector linear,pca")


def starting_servers(tmp_path_factory):
    with contextlib.ExitStack() as servers:

        def start(models, *flags, **options):
            folder = tmp_path_factory.mktemp("server")
            (folder / "models").mkdir()
            for name, model in models.items():
                shutil.copy(model, folder / "models" / f"{name}.mscred")
            server = Server(PROGRAM, folder / "models", folder / "data", flags, **options)
            return servers.enter_context(server)

        yield start


@pytest.fixture
def serve(tmp_path_factory):
    """`serve({"pump": model_file}, *flags)` starts a server, which ends with the test."""
    yield from starting_servers(tmp_path_factory)


@pytest.fixture(scope="module")
def serve_for_module(tmp_path_factory):
    yield from starting_servers(tmp_path_factory)


@pytest.fixture(scope="session")
def public_data():
    folder = ROOT.parent / "shared/data"
    if not folder.is_dir():
        pytest.skip("the public data is not in ../shared/data")
    return folder
