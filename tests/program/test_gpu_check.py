"""`make gpu-check`, as far as it goes without a GPU."""

import json
import os
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def test_the_table_has_every_version_and_target(program):
    stages = Path(program).with_name("mscred_stages_emulated")
    size = "--rows 100 --signals 2 --width 1 --repeats 1"
    command = [sys.executable, ROOT / "bench/gpu_table.py", stages, *size.split()]
    done = subprocess.run(command, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stderr

    lines = [line for line in done.stdout.splitlines() if line.startswith("|")]
    rows = [[cell.strip() for cell in line.split("|")[1:-1]] for line in lines]
    versions = ["CPU", "global", "shared 8", "shared 16", "shared 32"]
    versions += ["tensor, tf32", "tensor, bf16", "tensor, fp16"]
    timed = [row for row in rows if len(row) == 5 and row[-1][0].isdigit()]
    assert [row[0] for row in timed] == versions * 2
    verdicts = {row[0]: row[2] for row in rows if len(row) == 3}
    assert verdicts["An epoch in 0.25 s with bf16"] in ("met", "missed")
    assert verdicts["Scoring: shared memory ahead of global"] in ("met", "missed")
    assert verdicts["Scoring: 3 times as fast as PyTorch plain, tf32"] == "not measured"


def test_the_autoencoders_table_has_every_device_at_about_the_same_loss(program):
    timer = Path(program).with_name("mscred_autoencoder_emulated")
    flags = "--devices cpu tf32 bf16 fp16 --rows 50 --signals 3 --epochs 1 --rounds 1 --alone"
    command = [sys.executable, ROOT / "bench/autoencoder.py", "--program", timer, *flags.split()]
    done = subprocess.run(command, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stderr

    rows = [line.split("|") for line in done.stdout.splitlines() if line.startswith("| mscred")]
    for row, device in zip(rows, ["cpu", "tf32", "bf16", "fp16"], strict=True):
        assert device in row[1]
        assert float(row[5]) == pytest.approx(float(rows[0][5]), rel=0.02)


def run_script(name, bundle, *arguments):
    environment = {**os.environ, "GPU_BUNDLE": str(bundle), "GPU_CHECK_OUT": str(bundle.parent)}
    command = [ROOT / "scripts" / name, *arguments]
    return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=600)


def test_the_bundle_fits_and_without_a_gpu_its_check_stops_and_says_so(mscred, program, tmp_path):
    if json.loads(mscred("doctor", "--json").stdout)["cuda"]["runtime"] == "none":
        pytest.skip("built without CUDA")
    bundle = tmp_path / "bundle"
    made = run_script("gpu-bundle.sh", bundle, Path(program).parents[1])
    assert made.returncode == 0, made.stderr
    with tarfile.open(bundle / "programs.tar.gz") as archive:
        assert {"bin/mscred", "bin/gpu_test", "lib/libsqlite3.so.0"} <= set(archive.getnames())

    done = run_script("gpu-check.sh", bundle)
    assert done.returncode == 1
    assert "will use the CPU" in done.stdout
    assert "there is no usable GPU, so nothing was checked" in done.stderr
    assert "== suite" not in done.stdout
    assert os.listdir(bundle) == ["programs.tar.gz"]


def test_a_missing_or_damaged_bundle_is_named(tmp_path):
    bundle = tmp_path / "bundle"
    bundle.mkdir()
    missing = run_script("gpu-check.sh", bundle)
    assert missing.returncode == 1
    assert "holds no programs" in missing.stderr

    (bundle / "programs.tar.gz").write_text("not an archive")
    damaged = run_script("gpu-check.sh", bundle)
    assert damaged.returncode == 1
    assert "is damaged" in damaged.stderr
