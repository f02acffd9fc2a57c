"""The wheel and the Debian package in build/dist, and pip's build from a git URL."""

import shutil
import subprocess
import sys
import zipfile

from trial import BUILD, ROOT, entering, repeat_in_python, run, train_and_detect


def made(pattern):
    (file,) = (BUILD / "dist").glob(pattern)
    return file


def test_the_wheel_works_on_a_bare_system(root):
    wheel = made("mscred-*manylinux*.whl")
    run(sys.executable, "-m", "pip", "download", "--dest", root / "wheels", wheel)
    inside = entering(root)
    run(*inside, "python3", "-m", "venv", "/venv")
    run(*inside, "/venv/bin/pip", "install", "--no-index", "--find-links=/wheels", "mscred")

    train_and_detect([*inside, "/venv/bin/mscred"], "/work")
    assert repeat_in_python([*inside, "/venv/bin/python"], "/work").startswith("/venv/")
    assert "Ray" in run(*inside, "/venv/bin/mscred-fleet", "--help")


def test_the_wheel_has_its_types_and_the_licences_of_what_it_holds():
    with zipfile.ZipFile(made("mscred-*.whl")) as wheel:
        names = wheel.namelist()
        (notices,) = [wheel.read(name).decode() for name in names if name.endswith("/NOTICES")]
    assert {"mscred/py.typed", "mscred/_native.pyi"} < set(names)
    for source in ("curl", "onetbb", "dygraphs", "nanobind"):
        assert f"======== {source}" in notices


def test_the_debian_package_brings_what_it_needs(root):
    shutil.copy(made("mscred_*.deb"), root / "mscred.deb")
    inside = entering(root)
    run(*inside, "apt-get", "update")
    run(*inside, "apt-get", "install", "-y", "--no-install-recommends", "/mscred.deb")

    train_and_detect([*inside, "mscred"], "/work")
    unit = (root / "usr/lib/systemd/system/mscred.service").read_text()
    assert "ExecStart=/usr/bin/mscred serve" in unit
    assert (root / "usr/include/mscred/mscred.h").exists()


def test_pip_builds_the_last_commit_on_a_bare_system_once_its_advice_is_taken(root):
    inside = entering(root)
    run("git", "clone", "--quiet", ROOT, root / "src")
    run(*inside, "apt-get", "update")
    install = [*inside, "apt-get", "install", "-y", "--no-install-recommends"]
    run(*install, "git")
    run(*inside, "python3", "-m", "venv", "/venv")
    tools = ["scikit-build-core", "nanobind", "cmake", "ninja", made("mscred-*manylinux*.whl")]
    run(sys.executable, "-m", "pip", "download", "--dest", root / "wheels", *tools)
    # Debian 12's pip refuses a URL that has no host.
    pip = [*inside, "/venv/bin/pip", "install", "--no-index", "--find-links=/wheels"]
    pip.append("mscred @ git+file://localhost/src")

    refusal = subprocess.run(pip, capture_output=True, text=True).stderr
    run(*install, *refusal.partition("--no-install-recommends")[2].splitlines()[0].split())
    # It has the same compiler, so a copy of the cache spares most of the work.
    shutil.copytree(run("ccache", "--get-config", "cache_dir").strip(), root / "ccache")
    run(*pip, variables={"CCACHE_DIR": "/ccache", "CCACHE_BASEDIR": "/tmp", "TMPDIR": "/tmp"})

    train_and_detect([*inside, "/venv/bin/mscred"], "/work")
    assert repeat_in_python([*inside, "/venv/bin/python"], "/work").startswith("/venv/")


def test_a_build_without_a_library_says_what_to_install(tmp_path):
    command = [
        "cmake",
        "-S",
        ROOT,
        "-B",
        tmp_path,
        "-GNinja",
        "-DCMAKE_DISABLE_FIND_PACKAGE_hwy=ON",
    ]
    done = subprocess.run(command, capture_output=True, text=True)
    message = " ".join(done.stderr.split())
    assert done.returncode == 1
    assert "did not find: hwy." in message
    assert "sudo apt-get install --no-install-recommends g++" in message
    assert "libhwy-dev" in message
