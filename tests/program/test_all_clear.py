"""`detect` never says that all is well about rows that it has not judged."""

import json

import pandas as pd
import pytest


@pytest.mark.parametrize("rows", [slice(30), slice(None, None, 10)], ids=["short", "sparse"])
def test_fail_on_alarm_fails_when_no_row_was_scored(mscred, quick, tmp_path, rows):
    pd.read_csv(quick.test)[rows].to_csv(tmp_path / "few.csv", index=False)
    arguments = ("detect", quick.model, tmp_path / "few.csv", "--scores", tmp_path / "scores.csv")
    done = mscred(*arguments, "--fail-on-alarm", "--quiet", status=2)
    assert "no row was scored" in done.stderr
    assert pd.read_csv(tmp_path / "scores.csv").score.isna().all()


@pytest.mark.parametrize("timed", [True, False], ids=["times", "row numbers"])
def test_from_warms_up_on_the_rows_before_it(mscred, small, tmp_path, timed):
    table = pd.read_csv(small.test)
    first = int(table.anomaly.idxmax())
    table.drop(columns=[] if timed else ["time"]).to_csv(tmp_path / "all.csv", index=False)

    def evaluated(*flags):
        outputs = ("--scores", tmp_path / "scores.csv", "--report", tmp_path / "report.html")
        arguments = (small.model, tmp_path / "all.csv", "--labels", "anomaly", *outputs)
        found = json.loads(mscred("evaluate", *arguments, "--json", *flags).stdout)
        return found, pd.read_csv(tmp_path / "scores.csv")

    whole, all_scores = evaluated()
    part, scores = evaluated("--from", table.time[first] if timed else first)
    pd.testing.assert_frame_equal(scores, all_scores[first:].reset_index(drop=True))
    assert set(scores.status) == {"ok"}
    assert part["incidents"] == whole["incidents"]
    assert part["events"][0] == whole["events"][0]


def test_severity_follows_the_peak_also_inside_another_event(mscred, small, tmp_path):
    table = pd.read_csv(small.train)
    table.iloc[200:, 1] += 30
    table.iloc[700:720, 2] += 2
    table.to_csv(tmp_path / "faults.csv", index=False)
    found = json.loads(mscred("detect", small.model, tmp_path / "faults.csv", "--json").stdout)
    outer, inner = found["events"]
    assert outer["start"] < inner["start"] <= inner["end"] < outer["end"]
    assert inner["peak_score"] > 5 * found["threshold"]
    assert inner["severity"] == outer["severity"] == "high"


def test_a_faults_end_is_no_event_of_its_own(mscred, quick):
    found = json.loads(mscred("detect", quick.model, quick.test, "--json").stdout)
    assert len(found["events"]) == len(pd.read_csv(quick.causes))


@pytest.mark.parametrize("wild", [-9999, 1e6])
def test_wild_readings_blind_no_signal_that_is_averaged(mscred, quick, tmp_path, wild):
    history, later = pd.read_csv(quick.train), pd.read_csv(quick.train)
    history.loc[::23, "m02"] = wild
    later.loc[1000:1200, "m02"] += 10
    training = ("train", "-", "-o", tmp_path / "m", "--detector", "linear,pca", "--step", "5min")
    assert 'range of "m02"' in mscred(*training, input=history.to_csv(index=False)).stderr
    mscred("detect", tmp_path / "m", "-", "--fail-on-alarm", input=later.to_csv(), status=3)
