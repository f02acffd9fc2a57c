"""Choosing a device. The GPU here is the emulated one of tests/emulator/."""

import json
import os
import subprocess

import numpy as np
import pytest

TINY = "--preset paper --width 2 --windows 2,3,4 --gap 4 --steps 2 --batch 8 --learning-rate 0.02"
# So many epochs would be worth a GPU, though training ends after a few.
MUCH = ["--detector", "mscred", "--epochs", 100_000, "--patience", 1, "--learning-rate", 1e-12]


@pytest.fixture
def emulated(program, tmp_path):
    def run(*arguments, machine="", status=0):
        done = subprocess.run(
            [f"{program}_emulated", *map(str, arguments)],
            env={**os.environ, "MSCRED_EMULATOR": machine},
            cwd=tmp_path,
            capture_output=True,
            text=True,
        )
        assert done.returncode == status, done.stderr
        return done

    return run


@pytest.fixture
def short(small, tmp_path):
    path = tmp_path / "short.csv"
    path.write_text("".join(small.test.read_text().splitlines(True)[:61]))
    return path


def test_the_real_program_starts_and_says_why_it_uses_the_cpu(mscred, small, short, tmp_path):
    train = ["train", small.train, "-o", tmp_path / "model", *MUCH]
    assert "using the CPU, as " in mscred(*train).stderr
    assert "using the CPU" not in mscred(*train, "--device", "cpu").stderr
    assert "using the CPU" not in mscred("detect", small.model, short).stderr
    findings = json.loads(mscred("doctor", "--json").stdout)
    assert [check["passed"] for check in findings["self_checks"]] == [True]
    assert findings["cuda"]["problem"] in findings["advice"][-1]


@pytest.mark.parametrize(
    ("machine", "cause", "remedy"),
    [
        ("driver=0", "no NVIDIA driver", "install its driver"),
        ("driver=11080", "supports CUDA 11", "Update the driver"),
        ("gpus=0", "sees no GPU", "CUDA_VISIBLE_DEVICES"),
        ("capability=61", "is sm_61", "newer GPU"),
    ],
)
def test_an_unusable_gpu_is_explained(emulated, small, short, machine, cause, remedy):
    assert cause in emulated("train", small.train, "-o", "model", *MUCH, machine=machine).stderr
    refusal = emulated("detect", small.model, short, "--device", "cuda", machine=machine, status=2)
    for text in refusal.stderr, emulated("doctor", machine=machine).stdout:
        assert cause in text
        assert remedy in text


@pytest.mark.parametrize(
    ("machine", "cause"), [("broken_barrier=all", "self-check"), ("memory=500000", "out of memory")]
)
def test_a_gpu_that_fails_is_not_used(emulated, small, short, machine, cause):
    fallback = emulated("train", small.train, "-o", "model", *MUCH, machine=machine).stderr
    assert "using the CPU" in fallback
    assert cause in fallback
    refusal = emulated("detect", small.model, short, "--device", "cuda", machine=machine, status=1)
    assert cause in refusal.stderr
    assert "FAILED" in emulated("doctor", machine=machine, status=1).stdout


def test_doctor_lists_a_sound_gpu(emulated):
    findings = json.loads(emulated("doctor", "--json").stdout)
    assert findings["cuda"]["gpus"][0]["capability"] == 90
    assert [check["passed"] for check in findings["self_checks"]] == [True] * 5


def test_flags_choose_the_kernels(emulated, small, tmp_path):
    (tmp_path / "one.csv").write_text("m01,m02,m03,m04,m05\n1,2,3,4,5\n")
    for flags, name in {
        "": "tensor, tf32",
        "--precision bf16": "tensor, bf16",
        "--precision fp32 --tile 8": "shared 8, fp32",
        "--kernel global": "global, fp32",
    }.items():
        arguments = ["detect", small.model, "one.csv", "--device", "cuda", *flags.split()]
        assert name in emulated(*arguments).stderr


def test_a_cpu_model_finds_the_same_events_on_the_gpu(emulated, small, tmp_path):
    lines = small.test.read_text().splitlines(True)
    onset = next(row for row, line in enumerate(lines) if line.endswith(",1\n"))
    (tmp_path / "rows.csv").write_text("".join([lines[0], *lines[onset - 80 : onset + 20]]))

    def detect(device):
        flags = ["--device", device, "--scores", "scores.csv", "--json"]
        events = json.loads(emulated("detect", small.model, "rows.csv", *flags).stdout)["events"]
        scores = np.genfromtxt(tmp_path / "scores.csv", delimiter=",", skip_header=1, usecols=1)
        return [(e["start"], e["end"], e["causes"][0]["signal"]) for e in events], scores

    (cpu_events, cpu_scores), (gpu_events, gpu_scores) = detect("cpu"), detect("cuda")
    assert gpu_events == cpu_events != []
    np.testing.assert_allclose(gpu_scores, cpu_scores, rtol=0.05)


@pytest.mark.parametrize("precision", ["tf32", "fp16"])
def test_a_short_training_run_follows_the_cpus(emulated, mscred, short, tmp_path, precision):
    def record(*flags):
        arguments = ["train", short, "-o", "model", "--ignore", "anomaly", *TINY.split(), *flags]
        return json.loads(emulated(*arguments, "--epochs", 5, "--json").stdout)["training"]

    on_cpu, on_gpu = record("--device", "cpu"), record("--device", "cuda", "--precision", precision)
    assert precision in on_gpu["backend"]
    assert on_gpu["training_losses"][-1] < on_gpu["training_losses"][0] / 2
    np.testing.assert_allclose(on_gpu["training_losses"], on_cpu["training_losses"], rtol=0.02)
    assert "have a score" in mscred("detect", tmp_path / "model", short).stdout
