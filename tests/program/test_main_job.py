"""From a CSV file to events: synth, train, detect and info."""

import csv
import gzip
import itertools
import json
import os
import pty
import re
import subprocess

import numpy as np
import pytest
from feeds import rows_of
from safetensors import safe_open

RELEASE = 0.8


def test_the_demo_finds_and_blames_every_incident(mscred, demo, tmp_path):
    table = mscred("detect", demo.model, demo.test, "--events", tmp_path / "events.csv").stdout
    events = rows_of(tmp_path / "events.csv")
    blamed = [
        event
        for incident in rows_of(demo.causes)
        for event in events
        if incident["start"] <= event["start"].replace("T", " ") <= incident["end"]
        and {event[f"cause_{rank}"] for rank in "123"} == set(incident["signals"].split())
    ]
    assert len(blamed) == len(events) == 5
    assert all(event["start"] in table for event in events)
    for event, incident in zip(events, rows_of(demo.causes), strict=True):
        inside = [
            r for r in rows_of(demo.test) if incident["start"] <= r["time"] <= incident["end"]
        ]
        assert float(event["observed"]) in {float(row[event["first_mover"]]) for row in inside}


def test_synth_labels_the_rows_of_its_causes_and_repeats_by_seed(mscred, small, tmp_path):
    causes, test = rows_of(small.causes), rows_of(small.test)
    assert (len(rows_of(small.train)), len(test), len(causes)) == (2000, 2000, 5)
    for row in test:
        assert int(row["anomaly"]) == any(c["start"] <= row["time"] <= c["end"] for c in causes)
    for seed, same in (0, True), (1, False):
        flags = f"--signals 5 --rows 4000 --noise 0.05 --seed {seed}"
        mscred("synth", "--out", tmp_path, *flags.split())
        assert ((tmp_path / "test.csv").read_bytes() == small.test.read_bytes()) == same


def test_scores_events_and_json_tell_one_story(mscred, small, tmp_path):
    scores, events = tmp_path / "scores.csv", tmp_path / "events.csv"
    outputs = ["--scores", scores, "--contributions", "--events", events]
    done = mscred("detect", small.model, small.test, *outputs, "--json")
    result, rows = json.loads(done.stdout), rows_of(scores)
    assert "anomaly" in done.stderr
    assert ",".join(rows[0]) == "time,score,alarm,status,m01,m02,m03,m04,m05"
    assert rows[0]["time"] == "2021-01-02T09:20:00"
    assert [row["status"] for row in rows] == ["ok"] * 2000
    for before, row in itertools.pairwise(rows):
        earlier, score = (float(one["score"]) / result["threshold"] for one in (before, row))
        alarm = score > RELEASE if before["alarm"] == "1" else min(earlier, score) > 1
        assert int(row["alarm"]) == alarm
    assert result["alarm_rows"] == sum(int(row["alarm"]) for row in rows) > 0

    score_at = {row["time"]: row["score"] for row in rows}
    assert events.read_text().startswith(
        "start,end,peak_time,peak_score,severity,cause_1,cause_2,cause_3,"
    )
    for line, event in zip(rows_of(events), result["events"], strict=True):
        assert line["peak_score"] == score_at[event["peak_time"]]
        assert line["cause_1"] == event["causes"][0]["signal"]
        assert all(line[key] == event[key] for key in ("start", "end", "first_mover", "summary"))


def test_signals_are_matched_by_name(mscred, small, tmp_path):
    reordered = tmp_path / "reordered.csv"
    lines = (line.split(",") for line in small.test.read_text().splitlines())
    reordered.write_text("".join(",".join([cells[0], *cells[:0:-1]]) + "\n" for cells in lines))
    assert (
        mscred("detect", small.model, reordered).stdout
        == mscred("detect", small.model, small.test).stdout
    )


def test_gzip_standard_input_and_spaces_give_the_same_scores(mscred, small, tmp_path):
    def scores(source, **options):
        mscred("detect", small.model, source, "--scores", "out", cwd=tmp_path, **options)
        return (tmp_path / "out").read_text()

    text = "".join(small.test.read_text().splitlines(True)[:300])
    (tmp_path / "plain").write_text(text)
    (tmp_path / "aligned").write_text(text.replace(",", "   "))
    packed = gzip.compress(text[:999].encode()) + gzip.compress(text[999:].encode())
    (tmp_path / "packed").write_bytes(packed)
    expected = scores("plain")
    assert scores("aligned") == scores("packed") == scores("-", input=text) == expected
    with open(tmp_path / "packed", "rb") as file:
        assert scores("-", stdin=file) == expected
    (tmp_path / "cut").write_bytes(packed[:-200])
    assert "cut short" in mscred("detect", small.model, tmp_path / "cut", status=2).stderr


def test_fail_on_alarm_sets_the_status(mscred, small):
    mscred("detect", small.model, small.test, "--fail-on-alarm", status=3)
    assert "No events" in mscred("detect", small.model, small.train, "--fail-on-alarm").stdout


def test_one_row_is_warming_up(mscred, quick, tmp_path):
    (tmp_path / "one.csv").write_text("m01,m02,m03,m04,m05\n1,2,3,4,5\n")
    done = mscred("detect", quick.model, "one.csv", "--scores", "scores.csv", cwd=tmp_path)
    assert "needs 45 rows" in done.stdout
    assert (tmp_path / "scores.csv").read_text().endswith("\n0,,0,warming_up\n")


def test_another_step_than_in_training_is_pointed_out(mscred, small, tmp_path):
    (tmp_path / "slow.csv").write_text("\n".join(small.test.read_text().splitlines()[::5]) + "\n")
    assert "every 5 min" in mscred("detect", small.model, tmp_path / "slow.csv").stderr


def test_a_seed_gives_the_same_bytes_on_any_number_of_threads(mscred, small, tmp_path):
    def model(*flags):
        mscred("train", small.train, "-o", tmp_path / "model", "--epochs", 1, *flags)
        return (tmp_path / "model").read_bytes()

    assert model("--threads", 1) == model("--threads", 2) != model("--seed", 1)


def test_info_shows_how_the_model_was_made(mscred, small):
    info = json.loads(mscred("info", small.model, "--json").stdout)
    record = info["training"]
    assert info["signals"] == ["m01", "m02", "m03", "m04", "m05"]
    assert (record["rows"], record["held_out_rows"], record["step_seconds"]) == (2000, 400, 60)
    assert record["best_epoch"] == np.argmin(record["held_out_losses"]) + 1
    assert mscred("--version").stdout == f"mscred {record['program_version']}\n"
    text = mscred("info", small.model).stdout
    assert all(part in text for part in (record["data_sha256"], "--seed 0", "kept", "m05"))


def test_the_paper_preset_is_the_published_recipe(mscred, small, tmp_path):
    model, scores = tmp_path / "paper.mscred", tmp_path / "scores.csv"
    done = mscred("train", small.train, "-o", model, "--epochs", 1, "--preset", "paper", "--json")
    made = json.loads(done.stdout)
    recipe = {"windows": [10, 30, 60], "gap": 10, "batch": 128, "learning_rate": 2e-4, "epochs": 1}
    assert made["weights"] == 3_206_243
    assert recipe.items() <= made["settings"].items()

    values = np.loadtxt(small.train, delimiter=",", skiprows=1, usecols=range(1, 6))
    with safe_open(model, "numpy") as file:
        assert file.metadata()["format_version"] == "2"
        assert float(file.metadata()["threshold"]) == made["threshold"]
        assert file.get_tensor("mscred.decoder.0.weight").shape == (64, 3, 3, 3)
        assert np.array_equal(file.get_tensor("scaler.offset"), values.min(0))
        assert np.array_equal(file.get_tensor("scaler.scale"), np.ptp(values, axis=0))

    mscred("detect", model, small.test, "--scores", scores)
    series = [row["score"] for row in rows_of(scores)]
    changes = [row for row in range(1, len(series)) if series[row] != series[row - 1]]
    assert changes[0] == 99
    assert {row % 10 for row in changes} == {9}


def test_a_paper_model_that_cannot_alarm_says_so(mscred, small, tmp_path):
    untrained = ["--preset", "paper", "--width", 1, "--epochs", 1]
    assert "never alarm" in mscred("train", small.train, "-o", tmp_path / "m", *untrained).stderr
    assert "never alarm" in mscred("detect", tmp_path / "m", small.test).stderr


def test_a_glitch_in_the_training_rows_is_pointed_out(mscred, small, tmp_path):
    def warnings(file):
        done = mscred("train", file, "-o", tmp_path / "m", "--epochs", 3, "--json")
        return " ".join(json.loads(done.stdout)["warnings"])

    lines = small.train.read_text().splitlines()
    lines[1901] = lines[1901].rpartition(",")[0] + ",-9999"
    (tmp_path / "glitch.csv").write_text("\n".join(lines) + "\n")
    said = warnings(tmp_path / "glitch.csv")
    assert 'of "m05", as not normal, such as -9999 at 2021-01-02T07:40:00' in said
    assert warnings(small.train) == ""


def test_names_stay_text_in_spreadsheets_and_terminals(mscred, small, tmp_path):
    names = ["=1+1", 'a,"b"', "\x1b[2Jred", "@x;=y", "°C"]
    for name, source in ("train.csv", small.train), ("test.csv", small.test):
        with open(tmp_path / name, "w", newline="", encoding="utf-8") as file:
            rows = [list(row.values())[:6] for row in rows_of(source)]
            csv.writer(file, quoting=csv.QUOTE_ALL).writerows([["time", *names], *rows])
    mscred("train", "train.csv", "-o", "model", "--epochs", 2, cwd=tmp_path)
    outputs = ["--scores", "scores.csv", "--contributions", "--events", "events.csv"]
    table = mscred("detect", "model", "test.csv", *outputs, cwd=tmp_path).stdout
    safe = ["'=1+1", 'a,"b"', "\x1b[2Jred", "'@x;=y", "°C"]
    assert list(rows_of(tmp_path / "scores.csv")[0])[4:] == safe
    causes = {row[f"cause_{rank}"] for row in rows_of(tmp_path / "events.csv") for rank in "123"}
    assert {"'=1+1"} <= causes <= {*safe, ""}
    assert "\x1b" not in table + mscred("info", tmp_path / "model").stdout


def test_a_terminal_shows_a_bar_and_quiet_shows_nothing(program, mscred, small, tmp_path):
    arguments = ["train", small.train, "-o", tmp_path / "model", "--epochs", "3"]
    screen, terminal = pty.openpty()
    subprocess.run([program, *arguments], stderr=terminal, check=True)
    shown = os.read(screen, 1 << 16).decode()
    assert re.search(r"\[#+-*\] +\d+%  mscred  epoch \d/3  loss [\d.e-]+  about \d+ s left", shown)
    assert mscred(*arguments, "--quiet").stderr == ""


@pytest.mark.parametrize(
    ("train", "test", "signals"),
    [
        ("asd/omi-1/train.csv", "asd/omi-1/test.csv", 19),
        ("smd/machine-1-6/train.csv", "smd/machine-1-6/test.csv", 38),
        ("skab/valve1/0.csv", "skab/valve1/1.csv", 8),
    ],
)
def test_real_files_train_and_score(mscred, public_data, tmp_path, train, test, signals):
    model = tmp_path / "model"
    labels = ["--ignore", "anomaly,changepoint"] if "skab" in train else []
    brief = ["--epochs", 1, "--batch", 2, "--width", 1]
    made = mscred("train", public_data / train, "-o", model, *brief, *labels, "--json").stdout
    assert len(json.loads(made)["signals"]) == signals
    result = json.loads(mscred("detect", model, public_data / test, "--stride", 8, "--json").stdout)
    assert result["scored_rows"] == result["rows"] > 1000


def test_times_on_one_side_alone_get_a_note(mscred, quick, undated_model):
    def notes(model, *flags):
        return mscred("detect", model, quick.test, *flags).stderr

    assert "taken to come every 1 min," in notes(quick.model, "--ignore=time")
    assert "learnt from rows without any" in notes(undated_model)
    assert "times" not in notes(quick.model) + notes(undated_model, "--ignore=time")


def test_a_signal_named_like_a_column_of_the_scores_gets_a_number(mscred, feed, tmp_path):
    rows = feed.renamed({"m01": "status", "m02": "status (2)"})
    model, scores = rows.train(mscred, tmp_path / "model.mscred"), tmp_path / "scores.csv"
    mscred("detect", model, "-", "--scores", scores, "--contributions", input=rows.csv)
    last = rows_of(scores)[-1]
    assert list(last)[3:7] == ["status", "status (3)", "status (2)", "m03"]
    assert last["status"] == "ok"
