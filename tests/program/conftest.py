"""Fixtures for the tests that run the built program as a user would."""

import contextlib
import lzma
import os
import shutil
import subprocess
from pathlib import Path
from types import SimpleNamespace

import pytest
from playwright.sync_api import sync_playwright

pytest.register_assert_rewrite("contract", "dashboard", "feeds", "services", "serving")

from dashboard import classifier, gateway, hostile, plant, visit  # noqa: E402, F401
from feeds import AWKWARD, CLOSED, Feed  # noqa: E402
from machines import WEEK, machine  # noqa: E402
from services import Certificates  # noqa: E402
from serving import Receiver, Server  # noqa: E402

ROOT = Path(__file__).parents[2]
PROGRAM = os.environ.get("MSCRED_PROGRAM", str(ROOT / "build/bin/mscred"))
# These tests expect the CPU's exact results, also on a machine that has a GPU.
os.environ["CUDA_VISIBLE_DEVICES"] = ""
os.environ["no_proxy"] = "127.0.0.1"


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


@pytest.fixture(scope="session")
def networks(mscred, tmp_path_factory):
    """The data of `small`, and a model in which both networks score."""
    flags = "--signals 5 --rows 4000 --noise 0.05"
    detector = "--detector mscred,linear,pca,autoencoder"
    return trained(mscred, tmp_path_factory.mktemp("networks"), flags, detector)


@pytest.fixture(scope="session")
def objects_model(tmp_path_factory):
    """Its weights repeat, so that it packs small. Its boxes mean nothing."""
    file = tmp_path_factory.mktemp("model") / "objects.mscred"
    packed = Path(__file__).parent / "formats/objects-v1.mscred.xz"
    file.write_bytes(lzma.decompress(packed.read_bytes()))
    return file


@pytest.fixture(scope="session")
def feed(quick):
    return Feed.read(quick.test)


@pytest.fixture(scope="session")
def undated_model(mscred, quick, tmp_path_factory):
    model = tmp_path_factory.mktemp("undated") / "model.mscred"
    return Feed.read(quick.train).without("time").train(mscred, model)


@pytest.fixture(scope="session")
def machine_model(mscred, tmp_path_factory):
    """With the default settings, of the first week of `machines.machine`."""
    model = tmp_path_factory.mktemp("machine") / "model.mscred"
    mscred("train", "-", "-o", model, input=machine(3 * WEEK)[:WEEK].to_csv(index=False))
    return model


@pytest.fixture(scope="session", params=AWKWARD, ids=lambda case: case.__name__)
def awkward(request, mscred, quick, feed, tmp_path_factory):
    """A model, a feed that is hard to take in pieces, and what `detect` finds in it."""
    (train, live), flags = request.param(Feed.read(quick.train), feed[:CLOSED])
    model = train.train(mscred, tmp_path_factory.mktemp("awkward") / "model.mscred", *flags)
    detected = live.detect(mscred, model)
    assert detected.events
    off_grid = request.param.__name__ in ("jittered", "several_rows_a_step")
    return SimpleNamespace(model=model, feed=live, detected=detected, off_grid=off_grid)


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


@pytest.fixture
def server(serve, quick):
    """A new server with one stream, "pump", which takes the rows of `feed`."""
    return serve({"pump": quick.model})


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def receiver():
    """`receiver()` starts a mock of a webhook, which ends with the test."""
    with contextlib.ExitStack() as receivers:
        yield lambda *answers, **options: receivers.enter_context(Receiver(*answers, **options))


@pytest.fixture
def started():
    """`started(Mosquitto(...))` gives that service, which ends with the test."""
    with contextlib.ExitStack() as services:
        yield services.enter_context


@pytest.fixture(scope="session")
def certificates(tmp_path_factory):
    return Certificates(tmp_path_factory.mktemp("certificates"))


@pytest.fixture
def configured(serve, tmp_path):
    """`configured(toml, models)` starts a server with that text as its settings file."""

    def start(text, models=None, **options):
        (tmp_path / "mscred.toml").write_text(text)
        return serve(models or {}, "--config", tmp_path / "mscred.toml", **options)

    return start


@pytest.fixture(scope="session")
def public_data():
    folder = ROOT.parent / "shared/data"
    if not folder.is_dir():
        pytest.skip("the public data is not in ../shared/data")
    return folder
