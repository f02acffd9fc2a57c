"""What `make release` made, on a system that is nothing but RHEL 8's C library."""

import json
import os
import shutil
import ssl
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
import trustme
from trial import BUILD, ROOT, entering, repeat_in_python, run, train_and_detect

RELEASE = BUILD / "release"


def sysroot(processor):
    return ROOT / f"build/portable/{processor}/tools/{processor}-conda-linux-gnu/sysroot"


def unpacked(processor, folder):
    (archive,) = RELEASE.glob(f"*-{processor}.tar.gz")
    run("tar", "--extract", "--file", archive, "--directory", folder)
    return archive.name.removesuffix(".tar.gz") + "/bin/mscred"


@pytest.fixture
def old_root(as_root, tmp_path):
    root = tmp_path / "root"
    for folder in "proc", "tmp", "dev", "lib64":
        (root / folder).mkdir(parents=True)
    run("cp", "-a", *(sysroot("x86_64") / "lib64").glob("*.so*"), root / "lib64")
    run("cp", "-a", "/dev/null", "/dev/urandom", "/dev/stdin", root / "dev")
    assert (root / "lib64/libc-2.28.so").exists()
    yield root
    shutil.rmtree(root)


def test_the_archive_needs_only_the_c_library(old_root):
    program = [*entering(old_root), "/" + unpacked("x86_64", old_root)]
    train_and_detect(program, "/work")
    flags = ["--timezone=Europe/Brussels", "--json"]
    found = json.loads(run(*program, "detect", "/work/model.mscred", "/work/test.csv", *flags))
    assert found["events"][0]["start"].endswith("Z")

    class Store(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            self.wfile.write((old_root / "work/model.mscred").read_bytes())

        def finish(self):
            super().finish()
            self.request.unwrap()

    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    (old_root / "etc/pki/tls/certs").mkdir(parents=True)
    authority.cert_pem.write_to_path(old_root / "etc/pki/tls/certs/ca-bundle.crt")
    with HTTPServer(("127.0.0.1", 0), Store) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.handle_request, daemon=True).start()
        variables = {
            "AWS_ACCESS_KEY_ID": "a",
            "AWS_SECRET_ACCESS_KEY": "b",
            "PATH": os.environ["PATH"],
        }
        variables["AWS_ENDPOINT_URL"] = f"https://127.0.0.1:{server.server_port}"
        assert "m01" in run(*program, "info", "s3://bucket/model", "--json", env=variables)


def test_the_archive_for_arm_finds_the_same_events(tmp_path):
    program = ["qemu-aarch64", "-L", sysroot("aarch64"), tmp_path / unpacked("aarch64", tmp_path)]
    theirs = train_and_detect(program, tmp_path)
    files = tmp_path / "model.mscred", tmp_path / "test.csv"
    ours = json.loads(run(tmp_path / unpacked("x86_64", tmp_path), "detect", *files, "--json"))
    assert [each["start"] for each in theirs] == [each["start"] for each in ours["events"]]


@pytest.mark.parametrize(
    ("python", "packages"),
    [
        ("3.10", "numpy==1.26.* pandas==2.0.* pyarrow==15.* scikit-learn==1.4.*"),
        ("3.11", "pyarrow scikit-learn==1.7.*"),
        ("3.14", "pyarrow scikit-learn"),
    ],
)
def test_the_wheels_work_from_the_oldest_versions_to_the_newest(old_root, python, packages):
    # Its files hold their own path, so that is the same inside.
    prefix = old_root / "python"
    run(
        "micromamba",
        "create",
        "--quiet",
        "-y",
        "-c",
        "conda-forge",
        "-p",
        prefix,
        f"python={python}",
        "pip",
        "libstdcxx",
    )
    inner = old_root / prefix.relative_to("/")
    inner.parent.mkdir(parents=True)
    inner.symlink_to("/python")
    wanted = ["mscred", "pytest", *packages.split()]
    platforms = [
        f"--platform=manylinux{each}_x86_64" for each in ("_2_28", "_2_27", "_2_24", "2014")
    ]
    fetch = ["download", "--only-binary=:all:", *platforms, f"--find-links={RELEASE}"]
    wheel = next(RELEASE.glob(f"*-cp{min(python, '3.12').replace('.', '')}-*.whl"))
    run(
        prefix / "bin/python",
        "-m",
        "pip",
        *fetch,
        "--dest",
        old_root / "wheels",
        wheel,
        *wanted[1:],
    )
    inside = [*entering(old_root), "/python/bin/python"]
    run(*inside, "-m", "pip", "install", "--no-index", "--find-links=/wheels", *wanted)
    # Every system that wheels are for has these.
    run("cp", "-L", prefix / "lib/libz.so.1", old_root / "lib64")

    program = [*inside, "/python/bin/mscred"]
    events = train_and_detect(program, "/work")
    assert "/python/" in repeat_in_python(inside, "/work")
    run(
        *inside,
        "-c",
        "import pandas; pandas.read_csv('/work/test.csv').to_parquet('/test.parquet')",
    )
    found = json.loads(run(*program, "detect", "/work/model.mscred", "/test.parquet", "--json"))
    assert [each["start"] for each in found["events"]] == [each["start"] for each in events]
    shutil.copy(ROOT / "tests/python/test_scikit_learn.py", old_root / "work")
    run(*inside, "-m", "pytest", "/work")
