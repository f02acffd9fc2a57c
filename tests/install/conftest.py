import shutil

import pytest

pytest.register_assert_rewrite("trial")

from trial import run  # noqa: E402


@pytest.fixture(scope="session")
def as_root():
    if run("id", "-u").strip() != "0":
        pytest.skip("debootstrap and chroot need root")


@pytest.fixture(scope="session")
def bare_debian(as_root, tmp_path_factory):
    """A Debian 12 with Python, and with no compiler and none of the libraries that mscred links."""
    root = tmp_path_factory.mktemp("debian") / "root"
    run("debootstrap", "--variant=minbase", "--include=python3-venv", "bookworm", root)
    assert not list(root.glob("usr/lib/*/libtbb*"))
    yield root
    shutil.rmtree(root)


@pytest.fixture
def root(bare_debian, tmp_path):
    run("cp", "-a", bare_debian, tmp_path / "root")
    yield tmp_path / "root"
    shutil.rmtree(tmp_path / "root")
