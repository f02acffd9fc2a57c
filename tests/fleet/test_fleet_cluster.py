"""Fleets on a cluster that is already running."""

import csv
import gzip
import json
import os
import subprocess

import psutil
from rig import PROGRAM, QUICK, Fleet, ended, is_gone, until


def program(*arguments):
    done = subprocess.run([PROGRAM, *arguments, "--json"], check=True, capture_output=True)
    return json.loads(done.stdout)


def test_nothing_is_lost_when_a_worker_and_then_its_node_are_killed(
    cluster, joined, sample, folder_with, tmp_path
):
    names = [f"pump{number}" for number in range(6)]
    data = folder_with("data", {f"{name}.csv": sample.train for name in names})
    gate, models = cluster.gate, tmp_path / "models"
    gate.shut()
    with cluster.node("second"):
        driver = joined.start("train", data, "-o", models, *QUICK, "--json")
        until(lambda: {run.node for run in gate.runs()} == {"head", "second"})
        (first,) = [run for run in gate.runs() if run.node == "second"]
        child = psutil.Process(first.pid)
        psutil.Process(first.worker).kill()
        until(lambda: is_gone(child))
        until(lambda: [run.node for run in gate.runs()].count("second") == 2)
    gate.open()

    assert ended(driver).statuses == dict.fromkeys(names, "done")
    assert len(gate.runs()) == len(names) + 2
    for name in names:
        assert (models / f"{name}.mscred").read_bytes() == sample.model.read_bytes()


def test_bad_assets_stop_no_other_and_each_gets_its_reason(
    cluster, joined, sample, folder_with, tmp_path
):
    awkward = ["=SUM(A1);x", "--force", "Kühler 1.5", "line\nbreak\x1b[2J", os.fsdecode(b"caf\xe9")]
    files = {f"{name}.csv": sample.train for name in [*awkward, "crashes", "twice"]}
    files |= {"twice/a.csv": sample.train, "nested/2021/a.CSV": sample.train, "broken.csv": "x\n"}
    files |= {"short.csv": "".join(sample.train.read_text().splitlines(keepends=True)[:300])}
    litter = [".DS_Store", "._nested.csv", "~$open.csv", "__MACOSX/a.csv", "Thumbs.db"]
    data, models = folder_with("data", files | dict.fromkeys(litter, "")), tmp_path / "models"
    (data / "packed.csv.gz").write_bytes(gzip.compress(sample.train.read_bytes()))
    (data / "dangling.csv").symlink_to("nowhere")

    done = joined("train", *QUICK, "data", "-o", "models", "--json", status=1, cwd=tmp_path)

    good = [*awkward, "nested", "packed", "short"]
    bad = dict.fromkeys(["twice", "broken", "dangling"], "bad_input") | {"crashes": "failed"}
    assert done.statuses == dict.fromkeys(good, "done") | bad
    assert {file.stem for file in models.glob("*.mscred")} == set(good)
    assert "twice.csv and twice/" in done.assets["twice"]["error"]
    assert "no rows of data" in done.assets["broken"]["error"]
    assert "signal: Killed" in done.assets["crashes"]["error"]
    assert sum("crashes" in run.line for run in cluster.gate.runs()) == 4
    assert done.assets["short"]["rank"] == 1
    assert done.assets["short"]["notes"]
    assert "Thumbs.db" in done.errors
    assert "\x1b" not in done.errors
    with (models / "summary.csv").open(newline="") as file:
        written = {row["asset"] for row in csv.DictReader(file)}
    assert len(written) == len(done.assets)
    assert {"'=SUM(A1);x", "'--force", "Kühler 1.5", "line\nbreak\x1b[2J"} < written


def test_the_summary_ranks_what_the_program_finds(joined, sample, folder_with, tmp_path):
    lines = sample.test.read_text().splitlines(keepends=True)
    rows = {"a_calm": sample.train, "b_mild": "".join(lines[:400]), "c_worst": sample.test}
    data = folder_with("new", {f"{name}.csv": rows[name] for name in rows} | {"novel.csv": "x"})
    models = folder_with("models", {f"{name}.mscred": sample.model for name in [*rows, "silent"]})
    out = tmp_path / "out"
    command = ["detect", models, data, "-o", out, "--scores", "--contributions", "--report"]
    command += ["--expected"]

    done = joined(*command, "--json", status=2)

    assert [(name, row["rank"], row["status"]) for name, row in done.assets.items()] == [
        ("c_worst", 1, "done"),
        ("b_mild", 2, "done"),
        ("a_calm", 3, "done"),
        ("novel", None, "no_model"),
        ("silent", None, "no_data"),
    ]
    scores, events = tmp_path / "scores.csv", tmp_path / "events.csv"
    flags = ["--scores", scores, "--contributions", "--events", events, "--device=cpu"]
    found = program("detect", sample.model, sample.test, *flags)
    assert (out / "c_worst.scores.csv").read_bytes() == scores.read_bytes()
    assert (out / "c_worst.events.csv").read_bytes() == events.read_bytes()
    assert "<html" in (out / "c_worst.html").read_text()
    worst, row = max(found["events"], key=lambda event: event["peak_score"]), done.assets["c_worst"]
    assert row["peak_ratio"] == round(worst["peak_score"] / found["threshold"], 3)
    assert (row["peak_time"], row["cause"]) == (worst["peak_time"], worst["causes"][0]["signal"])
    assert row["events"] == len(found["events"])
    assert row["health"] == found["health"] < done.assets["a_calm"]["health"] <= 100
    assert "m01 expected" in (out / "c_worst.expected.csv").read_text()[:200]

    # Skipped assets keep their alarms, and an asset without a model does not hide them.
    again = joined(*command, "--fail-on-alarm", status=3)
    assert [line.split()[1] for line in again.out.splitlines()[1:4]] == list(done.assets)[:3]
    assert "3 skipped" in again.out


def test_an_asset_with_no_scored_row_is_no_all_clear(joined, sample, folder_with, tmp_path):
    few = "".join(sample.train.read_text().splitlines(keepends=True)[:4])
    data = folder_with("new", {"brief.csv": few})
    models = folder_with("models", {"brief.mscred": sample.model})
    command = ["detect", models, data, "-o", tmp_path / "out"]
    assert joined(*command, "--json").assets["brief"]["scored_rows"] == 0
    assert "brief: no row was scored" in joined(*command, "--fail-on-alarm", status=2).errors

    (data / "brief.csv").rename(data / "brief.old")
    (data / "calm.csv").write_bytes(sample.train.read_bytes())
    (models / "calm.mscred").write_bytes(sample.model.read_bytes())
    rare = [*command, "--false-alarms", "1/year", "--fail-on-alarm"]
    assert "brief: no row was scored" in joined(*rare, status=2).errors
    (models / "brief.mscred").unlink()
    joined(*rare)


def test_a_rerun_does_only_what_changed(cluster, joined, sample, folder_with, tmp_path):
    names = ["same", "grown", "retrained", "deleted", "edited", "damaged"]
    data = folder_with("new", {f"{name}/1.csv": sample.train for name in names})
    models = folder_with("models", {f"{name}.mscred": sample.model for name in names})
    out = tmp_path / "out"
    command = ["detect", models, data, "-o", out, "--json"]
    before = joined(*command).assets

    folder_with("new", {"grown/2.csv": sample.test, "same/.lock.csv": "", "same/photo.jpg": ""})
    program("train", sample.train, "-o", models / "retrained.mscred", "--detector=pca")
    (out / "deleted.events.csv").unlink()
    (out / "edited.events.csv").write_text("mine")
    (out / ".fleet/damaged.json").write_text("[")
    cluster.gate.forget()
    after = joined(*command)

    assert after.statuses == dict.fromkeys(names, "done") | {"same": "skipped"}
    assert len(cluster.gate.runs()) == len(names) - 1
    assert after.assets["same"]["rows"] == before["same"]["rows"] == 2000
    assert after.assets["grown"]["rows"] == 4000


def test_a_fleet_in_s3_is_trained_scored_and_skipped(cluster, joined, sample):
    s3 = cluster.store.client()
    s3.create_bucket(Bucket="plant")
    keys = ["a.csv", "b c+d.csv", "e/1.csv", "e/.hidden/2.csv", "._a.csv", "f.csv"]
    for key in [f"old/{key}" for key in keys] + ["older/z.csv"]:
        s3.put_object(Bucket="plant", Key=key, Body=sample.train.read_bytes())
    s3.put_object(Bucket="plant", Key="old/", Body=b"")
    s3.put_object(Bucket="plant", Key="new/e/1.csv", Body=sample.test.read_bytes())
    train = ["train", "s3://plant/old", "-o", "s3://plant/models", *QUICK, "--json"]
    names = ["a", "b c+d", "e", "f"]

    assert joined(*train).statuses == dict.fromkeys(names, "done")
    s3.put_object(Bucket="plant", Key="old/f.csv", Body=sample.test.read_bytes())
    assert joined(*train).statuses == dict.fromkeys(names, "skipped") | {"f": "done"}
    joined("detect", "s3://plant/models/", "s3://plant/new/", "-o", "s3://plant/out")

    def stored(key):
        return s3.get_object(Bucket="plant", Key=key)["Body"].read()

    assert stored("models/b c+d.mscred") == sample.model.read_bytes()
    assert stored("out/summary.csv").splitlines()[1].startswith(b'1,"e","done",')
    assert len(stored("out/e.events.csv").splitlines()) > 1
    assert "NoSuchBucket" in joined("train", "s3://absent", "-o", "s3://plant/m", status=2).errors
    with Fleet(AWS_ENDPOINT_URL=cluster.store.url) as stranger:
        assert "AWS_ACCESS_KEY_ID" in stranger(*train, status=2).errors


def test_a_gpu_that_no_node_has_is_an_error_unless_one_is_awaited(
    cluster, joined, sample, folder_with, tmp_path
):
    command = ["train", folder_with("data", {"a.csv": sample.train}), "-o", tmp_path / "models"]
    refused = joined(*command, "--gpus=0.5", status=2)
    assert "--gpus 0.5 (CPUs: 1, GPUs: 0)" in refused.errors

    driver = joined.start(*command, "--gpus=0.5", "--wait=60", "--json")
    assert "--gpus 1 " in joined(*command, "--gpus=1", "--wait=0.1", status=1).errors
    assert driver.poll() is None
    # Ray takes a node's word for its GPUs. No machine has this one, so the program refuses it.
    with cluster.node("gpu", gpu="99"):
        driver.communicate(timeout=60)
    (run,) = cluster.gate.runs()
    assert (run.node, run.gpus) == ("gpu", "99")
    assert "--threads=1 --device=cuda" in run.line
