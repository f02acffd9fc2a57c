"""Hundreds of signals, and the benchmark's bookkeeping. Nothing here is timed."""

import json
import resource
import signal
import subprocess

import pytest


def test_the_incidents_among_300_signals_are_found_and_blamed(mscred, tmp_path):
    mscred("synth", "--out", tmp_path, "--signals", 300)
    mscred("train", tmp_path / "train.csv", "-o", tmp_path / "model", "--detector", "linear,pca")
    flags = ["--labels", "anomaly", "--causes", tmp_path / "causes.csv", "--json"]
    found = json.loads(mscred("evaluate", tmp_path / "model", tmp_path / "test.csv", *flags).stdout)
    assert (found["incidents_caught"], found["false_events"]) == (5, 0)
    assert found["blame_hit_rate"] > 0.9


def test_waves_that_move_together_by_chance_raise_nothing_when_they_part(mscred, tmp_path):
    mscred("synth", "--out", tmp_path, "--signals", 250, "--rows", 4000)
    members = ["--detector", "linear,context,calendar"]
    mscred("train", tmp_path / "train.csv", "-o", tmp_path / "model", *members)
    flags = ["--labels", "anomaly", "--json"]
    found = json.loads(mscred("evaluate", tmp_path / "model", tmp_path / "test.csv", *flags).stdout)
    assert found["incidents_caught"] >= 4
    assert found["false_events"] <= 1


def test_a_grouped_model_resumes_and_explains_its_events(mscred, program, tmp_path):
    mscred("synth", "--out", tmp_path, "--signals", 70, "--rows", 2000, "--noise", 0.1)
    train = ["train", tmp_path / "train.csv", "--epochs", 1, "--batch", 2]
    train += ["--detector", "mscred,linear,autoencoder,context", "-o"]
    mscred(*train, tmp_path / "unbroken")
    command = [program, *map(str, train), tmp_path / "model"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as running:
        # The last group's autoencoder has then ended, and calibration is to come.
        next(line for line in running.stderr if line.startswith("autoencoder"))
        running.send_signal(signal.SIGINT)
        assert "--resume" in running.stderr.read()
    assert "epoch" not in mscred(*train, tmp_path / "model", "--resume").stderr
    assert (tmp_path / "model").read_bytes() == (tmp_path / "unbroken").read_bytes()

    info = json.loads(mscred("info", tmp_path / "model", "--json").stdout)
    groups = [{info["signals"][i] for i in group} for group in info["groups"]]
    flags = ["--json", "--report", tmp_path / "report.html"]
    events = json.loads(mscred("detect", tmp_path / "model", tmp_path / "test.csv", *flags).stdout)
    pairs = [set(pair["signals"]) for event in events["events"] for pair in event["broken_pairs"]]
    assert len(groups) > 1
    assert pairs
    assert all(any(pair <= group for group in groups) for pair in pairs)


def test_a_long_file_gives_the_same_results_in_pieces(mscred, demo, tmp_path):
    mscred("synth", "--out", tmp_path, "--rows", 160_000)

    def detect(*flags):
        flags += ("--scores", tmp_path / "scores.csv", "--json")
        found = json.loads(mscred("detect", demo.model, tmp_path / "test.csv", *flags).stdout)
        return found["events"], (tmp_path / "scores.csv").read_bytes()

    # A report needs all rows at once.
    in_pieces, whole = detect(), detect("--report", tmp_path / "report.html")
    assert in_pieces[0] == whole[0] != []
    assert in_pieces[1] == whole[1]


def test_the_paper_preset_refuses_a_matrix_that_cannot_fit(mscred, tmp_path):
    def limit_memory():
        resource.setrlimit(resource.RLIMIT_AS, (4 << 30, 4 << 30))

    mscred("synth", "--out", tmp_path, "--signals", 1000, "--rows", 2000)
    flags = ["-o", tmp_path / "model", "--preset", "paper", "--threads", 1]
    done = mscred("train", tmp_path / "train.csv", *flags, status=2, preexec_fn=limit_memory)
    assert "1000 signals at width 32 need about" in done.stderr


def test_bench_accounts_for_every_stage_and_nests_its_trace(mscred, tmp_path):
    flags = ["--signals", 8, "--width", 2, "--repeats", 1, "--live", "--trace", tmp_path / "trace"]
    found = json.loads(mscred("bench", *flags, "--json").stdout)
    stages = {(stage["stage"], stage["pass"]): stage for stage in found["train"]["stages"]}
    layers = ["encoder", "ConvLSTM", "decoder"]
    assert list(stages) == [
        *((name, "forward") for name in ["signatures", *layers, "scoring"]),
        *((name, "backward") for name in [*layers, "optimiser"]),
        ("all", ""),
    ]
    # 20 frames through 3x3, 3x3, 2x2 and 2x2 kernels, on sides of 8, 4, 2 and 1.
    products = 20 * (64 * 9 * 3 * 2 + 16 * 9 * 2 * 4 + 4 * 4 * 4 * 8 + 4 * 8 * 16)
    encoder = stages["encoder", "forward"]
    assert encoder["gflops"] * encoder["seconds"] * 1e9 == pytest.approx(2 * products)
    assert encoder["share_of_peak"] == pytest.approx(encoder["gflops"] / found["peak_gflops"])
    assert 0 < found["live_row_seconds"]["median"] <= found["live_row_seconds"]["p99"]

    events = json.loads((tmp_path / "trace").read_text())["traceEvents"]
    (whole,) = (event for event in events if event["name"] == "train")
    spans = [(int(1000 * e["ts"]), int(1000 * e["ts"]) + int(1000 * e["dur"])) for e in events]
    assert not any(a < c < b < d for a, b in spans for c, d in spans)
    steps = [event for event in events if event["name"] == "LstmStepGradient"]
    assert len(steps) == 4 * 5
    assert all(whole["ts"] < step["ts"] < whole["ts"] + whole["dur"] for step in steps)
