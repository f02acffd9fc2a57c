"""Files of every released format version still open. Never regenerate those in formats/."""

import contextlib
import gzip
import io
import json
import resource
import shutil
import sqlite3
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from connections import FLOOD, GATEWAY, START, record, send
from network_traffic import pcap, slow_scan
from safetensors.numpy import load_file
from serving import Server

FORMATS = Path(__file__).parent / "formats"


def scores_in(path):
    return np.genfromtxt(path, delimiter=",", skip_header=1, usecols=(1, 2, 4, 5, 6))


@pytest.mark.parametrize("version", [1, 2])
def test_a_model_scores_and_blames_as_it_did(mscred, tmp_path, version):
    model, scores = FORMATS / f"model-v{version}.mscred", tmp_path / "scores.csv"
    mscred("detect", model, FORMATS / "rows.csv", "--scores", scores, "--contributions")
    expected = scores_in(FORMATS / f"model-v{version}.scores.csv")
    np.testing.assert_allclose(scores_in(scores), expected, rtol=1e-3, atol=1e-5)
    info = json.loads(mscred("info", model, "--json").stdout)
    assert (info["signals"], info["training"]["rows"]) == (["m01", "m02", "m03"], 160)
    assert info["format_version"] == version
    assert list(info["members"]) == ["mscred", "linear", "pca", "autoencoder", "range"]


def test_a_version_2_model_with_evidence_scores_and_blames_as_it_did(mscred, tmp_path):
    model, scores = FORMATS / "model-v2-evidence.mscred", tmp_path / "scores.csv"
    mscred("detect", model, FORMATS / "rows.csv", "--scores", scores, "--contributions")
    expected = scores_in(FORMATS / "model-v2-evidence.scores.csv")
    np.testing.assert_allclose(scores_in(scores), expected, rtol=1e-3, atol=1e-4)
    assert expected[:, 1].any()


@pytest.mark.parametrize("version", [1, 2])
def test_a_classifier_judges_as_it_did(mscred, tmp_path, version):
    model, out = FORMATS / f"classifier-v{version}.mscred", tmp_path / "out.csv"
    mscred("classify", "predict", model, FORMATS / "records.csv", "--out", out, "--causes")
    actual, expected = (
        np.loadtxt(path, str, delimiter=",", skiprows=1)
        for path in (out, FORMATS / f"classifier-v{version}.predictions.csv")
    )
    np.testing.assert_equal(actual[:, [0, 3, 4]], expected[:, [0, 3, 4]])
    np.testing.assert_allclose(actual[:, 1:3].astype(float), expected[:, 1:3].astype(float), 1e-3)


def test_a_version_1_checkpoint_resumes(mscred, tmp_path):
    shutil.copy(FORMATS / "checkpoint-v1", tmp_path / "model.checkpoint")
    saved = load_file(FORMATS / "checkpoint-v1")
    flags = ["--width", 1, "--resume", "--json"]
    done = mscred("train", FORMATS / "rows.csv", "-o", tmp_path / "model", *flags)
    losses = json.loads(done.stdout)["training"]["training_losses"]
    assert losses == saved["mscred.training_losses"].tolist()
    next_epoch = len(saved["autoencoder.training_losses"]) + 1
    epochs = [line.split("  loss")[0] for line in done.stderr.splitlines() if " epoch " in line]
    assert epochs[0] == f"autoencoder  epoch {next_epoch}/5" != "autoencoder  epoch 1/5"


def later_rows():
    header, *lines = (FORMATS / "rows.csv").read_text().splitlines(keepends=True)
    return header + "".join(lines[100:])


def assert_scores_go_on(results):
    expected = scores_in(FORMATS / "model-v1.scores.csv")[100:, 0]
    np.testing.assert_allclose([row["score"] for row in results], expected, rtol=1e-3)


def assert_readings_are_whole(server, with_fault=False):
    rows = pd.read_csv(FORMATS / "rows.csv")[:100]
    if with_fault:
        rows.loc[80:, "m03"] = 50.0
    stored = pd.read_csv(io.StringIO(server.call("GET", "streams/pump/readings.csv").text))
    pd.testing.assert_frame_equal(stored, rows)
    charted = server.get("streams/pump/rows", signal="m02")["rows"]
    assert [row["values"] for row in charted] == [[value] for value in rows.m02]


def test_a_version_1_state_goes_on_with_no_warm_up(mscred, tmp_path):
    state = shutil.copy(FORMATS / "state-v1", tmp_path)
    done = mscred("watch", FORMATS / "model-v1.mscred", "--state", state, input=later_rows())
    assert_scores_go_on(map(json.loads, done.stdout.splitlines()))


@pytest.mark.parametrize("journal", ["whole", "swept"])
def test_a_version_1_database_opens_whole(program, tmp_path, journal):
    shutil.copy(FORMATS / "model-v1.mscred", tmp_path / "pump.mscred")
    (tmp_path / "mscred.db").write_bytes(gzip.decompress((FORMATS / "database-v1.gz").read_bytes()))
    if journal == "swept":
        with contextlib.closing(sqlite3.connect(tmp_path / "mscred.db")) as database, database:
            database.execute("DELETE FROM readings WHERE number <= 70")
    with Server(program, tmp_path, tmp_path) as server:
        owner = server.sign_in("owner")
        assert server.get("settings", **owner)["retention_days"] == 3650
        assert [token["role"] for token in server.get("tokens", **owner)["tokens"]] == ["admin"]
        assert [rule["stream"] for rule in server.get("rules")["rules"]] == ["kiln-*"]
        timeline = server.get("incidents/1")["timeline"]
        assert "The cable was loose." in [entry["text"] for entry in timeline]
        assert_readings_are_whole(server)
        assert_scores_go_on(server.send("pump", later_rows())["results"])


def test_an_upgrade_that_runs_out_of_disk_loses_nothing(program, tmp_path):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (40_000, 40_000))

    shutil.copy(FORMATS / "model-v1.mscred", tmp_path / "pump.mscred")
    (tmp_path / "mscred.db").write_bytes(gzip.decompress((FORMATS / "database-v1.gz").read_bytes()))
    command = [program, "serve", "--data", tmp_path, "--port", "0"]
    done = subprocess.run(command, capture_output=True, preexec_fn=limit_files, timeout=20)
    assert (done.returncode, b"mscred.db" in done.stderr) == (2, True)
    with Server(program, tmp_path, tmp_path) as server:
        assert_readings_are_whole(server)


def test_a_version_2_database_opens_whole(program, tmp_path):
    shutil.copy(GATEWAY, tmp_path / "gateway.mscred")
    (tmp_path / "mscred.db").write_bytes(gzip.decompress((FORMATS / "database-v2.gz").read_bytes()))
    with Server(program, tmp_path, tmp_path) as server:
        assert [row["verdict"] for row in server.get("feed")["rows"]] == ["pass", "block", "block"]
        assert server.get("hosts")["total_links"] == 3
        assert [entry["note"] for entry in server.get("allowlist")["allowed"]] == ["the office"]
        assert len(server.get("audit")["entries"]) == 4
        send(server, [record(FLOOD, time=START), record(FLOOD, "192.0.2.1")])
        assert server.get("incidents/1")["records"] == 2
        assert server.call("GET", "blocklist.txt").text == "192.0.2.1\n203.0.113.7\n"


def test_a_version_3_database_opens_whole(program, tmp_path):
    shutil.copy(FORMATS / "model-v2.mscred", tmp_path / "pump.mscred")
    (tmp_path / "mscred.db").write_bytes(gzip.decompress((FORMATS / "database-v3.gz").read_bytes()))
    with Server(program, tmp_path, tmp_path) as server:
        assert [rule["error"] for rule in server.get("rules")["rules"]] == ["HTTP 404"]
        assert [alert["event"] for alert in server.get("alerts")["alerts"]] == ["opened"]
        assert_readings_are_whole(server, with_fault=True)
        assert server.send("pump", later_rows())["results"][0]["alarm"]
        assert [incident["causes"][0] for incident in server.incidents()] == ["m03"]


@pytest.mark.parametrize("version", [4, 5])
def test_a_later_database_opens_whole(program, tmp_path, version):
    shutil.copy(FORMATS / "model-v1.mscred", tmp_path / "pump.mscred")
    packed = (FORMATS / f"database-v{version}.gz").read_bytes()
    (tmp_path / "mscred.db").write_bytes(gzip.decompress(packed))
    with Server(program, tmp_path, tmp_path) as server:
        assert_readings_are_whole(server)
        assert_scores_go_on(server.send("pump", later_rows())["results"])
        # Version 5 has seen the first ten probes.
        server.post("streams/office/capture", pcap(slow_scan(START + 600, 10, seed=1)))
        assert len(server.incidents(stream="office")) == version - 4
