import secrets
import subprocess
import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace

import pytest

sys.path.append(str(Path(__file__).parents[1] / "program"))
pytest.register_assert_rewrite("rig")

import s3_servers  # noqa: E402
from mscred_fleet.cluster import LOCAL_VARIABLES  # noqa: E402
from rig import PROGRAM, QUICK, Cluster, Fleet, Gate  # noqa: E402


@pytest.fixture(scope="session")
def sample(tmp_path_factory):
    """A history, new rows with incidents, and the model that the program trains by itself."""
    folder = tmp_path_factory.mktemp("sample")
    files = SimpleNamespace(
        train=folder / "train.csv", test=folder / "test.csv", model=folder / "model.mscred"
    )
    for arguments in [
        ["synth", "--out", folder, "--signals=5", "--rows=4000", "--noise=0.05"],
        ["train", files.train, "-o", files.model, *QUICK, "--device=cpu"],
    ]:
        subprocess.run([PROGRAM, *arguments], check=True, capture_output=True)
    return files


@pytest.fixture
def folder_with(tmp_path):
    """`folder_with("data", {"a/b.csv": file or text})`"""

    def make(name, files):
        (tmp_path / name).mkdir(exist_ok=True)
        for below, source in files.items():
            file = tmp_path / name / below
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(source.read_bytes() if isinstance(source, Path) else source.encode())
        return tmp_path / name

    return make


@pytest.fixture
def short_folder():
    """For Ray's sockets, whose paths are limited."""
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder)


@pytest.fixture
def alone(tmp_path_factory, short_folder):
    """The command with a Ray of its own."""
    gate = Gate(tmp_path_factory.mktemp("gate"))
    with Fleet(MSCRED_PROGRAM=gate.program, TMPDIR=short_folder) as fleet:
        fleet.gate = gate
        yield fleet


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """A head node and an S3 server. `cluster.node(name)` adds a node."""
    gate = Gate(tmp_path_factory.mktemp("gate"))
    with s3_servers.moto() as store, tempfile.TemporaryDirectory() as sockets:
        variables = LOCAL_VARIABLES | store.keys
        variables |= {
            "AWS_ENDPOINT_URL": store.url,
            "MSCRED_PROGRAM": gate.program,
            "RAY_AUTH_MODE": "token",
            "RAY_AUTH_TOKEN": secrets.token_hex(32),
            "RAY_TMPDIR": sockets,
            # By default, a dead node takes half a minute to be noticed.
            "RAY_health_check_initial_delay_ms": 0,
            "RAY_health_check_period_ms": 300,
        }
        with Cluster(variables) as cluster:
            cluster.gate, cluster.store = gate, store
            yield cluster


@pytest.fixture
def joined(cluster):
    """The command on that cluster."""
    cluster.gate.open()
    cluster.gate.forget()
    with Fleet("--address", cluster.address, **cluster.variables) as fleet:
        yield fleet
