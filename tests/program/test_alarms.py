"""Detectors, thresholds and blame, from the command line."""

import csv
import json

import numpy as np
import pytest

QUICK = ("--detector", "linear,pca")


def result(mscred, *arguments):
    return json.loads(mscred(*arguments, "--json").stdout)


@pytest.mark.parametrize("detector", ["mscred", "linear", "pca", "autoencoder", "mscred,pca"])
def test_each_detector_goes_through_every_command(mscred, small, tmp_path, detector):
    model, report = tmp_path / "model", tmp_path / "report.html"
    mscred("train", small.train, "-o", model, "--detector", detector, "--epochs", 3)
    assert result(mscred, "info", model)["detector"] == detector
    assert ("--width" in mscred("info", model).stdout) == ("mscred" in detector)
    found = result(mscred, "evaluate", model, small.test, "--labels", "anomaly", "--report", report)
    assert found["auc_pr"] > 0.4
    assert found["incidents_with_alarm"] >= 3
    assert [member["name"] for member in found["detectors"]] == {
        "mscred,pca": ["mscred", "pca"],
        "linear": ["linear", "range"],
    }.get(detector, [])
    assert all(event["summary"].split('"')[1] in report.read_text() for event in found["events"])


def test_detect_sets_the_threshold_that_training_would(mscred, small, tmp_path):
    rate = ("--false-alarms", "3/day")
    default, chosen = tmp_path / "default", tmp_path / "chosen"
    mscred("train", small.train, "-o", default, *QUICK)
    trained = result(mscred, "train", small.train, "-o", chosen, *QUICK, *rate)
    assert trained["warnings"] == []
    assert result(mscred, "detect", default, small.test, *rate) == result(
        mscred, "detect", chosen, small.test
    )
    thresholds = [
        result(mscred, "detect", chosen, small.test, "--false-alarms", rate)["threshold"]
        for rate in ("10/day", "3/day", "1/week", "1/year")
    ]
    assert thresholds[1] == trained["threshold"]
    assert thresholds == sorted(set(thresholds))


def test_a_history_too_short_for_the_rate_is_pointed_out(mscred, small):
    said = mscred("detect", small.model, small.test, "--false-alarms", "1/week").stderr
    assert "too short to support --false-alarms 1/week: that takes 21 days" in said


def test_a_rate_in_time_needs_dates(mscred, small, tmp_path):
    lines = small.train.read_text().splitlines()
    (tmp_path / "bare.csv").write_text("".join(line.partition(",")[2] + "\n" for line in lines))
    train = ("train", tmp_path / "bare.csv", "-o", tmp_path / "model", *QUICK, "--false-alarms")
    assert "such as 1/10000rows" in mscred(*train, "1/day", status=2).stderr
    mscred(*train, "1/500rows")


def test_a_shift_of_thirty_days_at_jittered_times_is_one_open_event(mscred, tmp_path):
    random = np.random.default_rng(0)

    def write(name, first_day, days, shift):
        rows = np.arange(first_day * 288, (first_day + days) * 288)
        seconds = rows * 300 + random.integers(-20, 21, len(rows))
        times = np.datetime64("2024-01-01T00:00:00") + seconds.astype("timedelta64[s]")
        load = np.sin(rows * 2 * np.pi / 288)
        values = load[:, None] * [1, 2, 3, 4] + random.normal(0, 0.2, (len(rows), 4))
        values[288:, 1] += shift
        with open(tmp_path / name, "w", newline="") as file:
            lines = ([time, *row] for time, row in zip(times, values.round(4), strict=True))
            csv.writer(file).writerows([["time", *"abcd"], *lines])
        return times

    write("train.csv", 0, 10, 0)
    times = write("test.csv", 10, 31, 3)
    mscred("train", tmp_path / "train.csv", "-o", tmp_path / "model", "--epochs", 2)
    [event] = result(mscred, "detect", tmp_path / "model", tmp_path / "test.csv")["events"]
    step = np.timedelta64(5, "m")
    assert times[288] <= np.datetime64(event["start"]) <= times[290] + step
    assert times[-1] <= np.datetime64(event["end"]) < times[-1] + step
    assert event["first_mover"] == event["causes"][0]["signal"] == "b"


def test_a_signal_far_off_through_a_whole_file_of_unrelated_waves_is_blamed(mscred, demo, tmp_path):
    lines = [line.split(",") for line in demo.test.read_text().splitlines()[:600]]
    for cells in lines[1:]:
        cells[7] = str(float(cells[7]) + 7.7)
    (tmp_path / "off.csv").write_text("".join(",".join(cells) + "\n" for cells in lines))
    found = result(mscred, "detect", demo.model, tmp_path / "off.csv")
    assert found["alarm_rows"] >= found["rows"] - 4
    [event] = found["events"]
    cause = event["causes"][0]
    assert cause["signal"] == "m07"
    assert cause["observed"] > 6 > 2 > abs(cause["expected"])
