"""Streams train and retrain themselves, and never learn a fault."""

import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from machines import DAY, WEEK, about, idle, machine, post, shifted, train, versions
from serving import wait_for

TURBINE = Path(__file__).parents[3] / "shared/data/plants/turbine_power_loss"


@pytest.fixture
def empty(serve):
    """It trains only on request, so that a test decides when."""
    server = serve({})
    server.call("PUT", "training-settings", {"settings": [{"stream": "*", "learn": False}]})
    return server


def live_through(server, frame, first=0):
    """Week by week, with a training after each."""
    for start in range(first, len(frame), WEEK):
        post(server, frame[start : start + WEEK])
        train(server)


def test_a_new_stream_trains_at_one_two_and_four_weeks_of_its_own_time(serve):
    server, rows = serve({}), shifted(machine(4 * WEEK + DAY), "flow", 30, 4 * WEEK + 50)
    server.send("m", rows[: 3 * DAY].to_csv(index=False), role="ingest")
    server.get("streams/m", role="ingest", status=403)
    progress = wait_for(lambda: server.get("streams/m")["learning"]["progress"])
    assert (server.get("streams/m")["state"], progress) == ("learning", pytest.approx(3 / 7))
    for weeks, count in (1, 1), (2, 2), (3, 2), (4, 3):
        post(server, rows[: weeks * WEEK])
        time.sleep(1.5 * (weeks == 3))
        wait_for(lambda count=count: [one["active"] for one in versions(server)][count - 1 :], 60)
        assert len(versions(server)) == count
    assert [one["young"] for one in versions(server)] == [True, True, False]
    post(server, rows)
    assert [one["open"] for one in about(server, "flow") if one["severity"] == "high"] == [True]
    assert {row["score"] for row in server.stored("m")[:WEEK]} == {None}


def test_each_row_is_judged_by_the_version_of_its_time(mscred, empty, tmp_path):
    rows = shifted(machine(2 * WEEK), "flow", 30, 1400, 1450)
    post(empty, rows[:WEEK])
    train(empty)
    post(empty, pd.concat([rows[WEEK:1390], rows[1460:1700]]))
    before = empty.stored("m")
    assert train(empty)["active"]
    assert empty.stored("m") == before
    post(empty, rows[1700:])
    post(empty, rows[1390:1460])
    scores = np.array([row["score"] for row in empty.stored("m")], float)
    rows.to_csv(tmp_path / "rows.csv", index=False)
    for version, part in (1, slice(WEEK, 1700)), (2, slice(1700, None)):
        model = tmp_path / "model.mscred"
        model.write_bytes(empty.call("GET", f"streams/m/models/{version}/file").body)
        mscred("detect", model, tmp_path / "rows.csv", "--scores", tmp_path / "scores.csv")
        expected = pd.read_csv(tmp_path / "scores.csv").score[part]
        np.testing.assert_allclose(scores[part], expected, rtol=1e-4)


def test_a_fault_is_not_learnt_and_its_incident_outlives_the_promotion(empty):
    rows = shifted(machine(6 * WEEK), "vib", 0.4, 5 * WEEK + 3 * DAY)
    post(empty, rows[: 4 * WEEK])
    train(empty)
    post(empty, rows[4 * WEEK : -DAY])
    [incident] = about(empty, "vib", state="open")
    assert train(empty)["active"]
    post(empty, rows[-DAY:])
    [still] = about(empty, "vib", state="open")
    assert (still["id"], still["end"]) == (incident["id"], rows.time.iloc[-1])


def test_a_blind_candidate_is_refused_with_the_reason_and_can_be_forced(empty):
    rows = machine(2 * WEEK)
    post(empty, rows[:WEEK])
    train(empty)
    post(empty, shifted(rows, "flow", 30, 1500, 1520)[WEEK:])
    empty.call(
        "PUT",
        "training-settings",
        {
            "settings": [
                {"stream": "m", "learn": False, "detector": "sensor,linear", "min_length": 200}
            ]
        },
    )
    candidate = train(empty)
    assert (candidate["active"], candidate["promoted"]) == (False, False)
    assert "It misses" in candidate["reason"]
    for version in 2, 1:
        listed = empty.post(f"streams/m/models/{version}/promote")["models"]
        assert [one["version"] for one in listed if one["active"]] == [version]
    empty.post("streams/m/models/3/promote", status=404)


def test_a_young_models_lasting_incident_is_provisional_and_then_learnt(empty):
    rows = shifted(machine(2 * WEEK + DAY), "vib", 0.5, WEEK + 3 * DAY)
    live_through(empty, rows[: 2 * WEEK])
    post(empty, rows[2 * WEEK :])
    assert [(one["provisional"], one["open"]) for one in about(empty, "vib")] == [(True, False)]


def test_an_incident_of_a_persons_model_never_becomes_provisional(serve, machine_model):
    server, rows = serve({"m": machine_model}), shifted(machine(3 * WEEK)[WEEK:], "temp", 15, 600)
    post(server, rows[:800])
    train(server)
    post(server, rows)
    train(server)
    assert [(one["provisional"], one["open"]) for one in about(server, "temp")] == [(False, True)]


def test_a_lone_signal_that_runs_away_is_no_season(empty):
    days = np.arange(7 * WEEK) / DAY
    rows = machine(len(days), air=8 * np.clip(days - 42, 0, None)).drop(columns="temp")
    post(empty, rows[: 6 * WEEK])
    train(empty)
    live_through(empty, rows, 6 * WEEK)
    assert about(empty, "ambient", state="open")


def test_a_sensor_that_overheats_and_dies_stays_in_the_model(empty):
    rows = shifted(machine(3 * WEEK), "temp", 30, WEEK + 200)
    rows.loc[WEEK + 260 :, "temp"] = np.nan
    post(empty, rows[:WEEK])
    train(empty)
    post(empty, rows[WEEK:])
    for incident in empty.incidents():
        empty.patch(f"incidents/{incident['id']}", {"acknowledged": True})
    train(empty)
    assert about(empty, "temp", state="open")


@pytest.mark.parametrize("cause", ["season", "wear"])
def test_a_season_is_learnt_and_a_slow_fault_is_not(empty, cause):
    days = np.arange(13 * WEEK) / DAY
    creep = np.clip(days - 42, 0, 24)
    rows = machine(len(days), air=creep * (cause == "season"))
    rows.vib += 0.002 * np.clip(days - 42, 0, None) * (cause == "wear")
    post(empty, rows[: 6 * WEEK])
    train(empty)
    live_through(empty, rows, 6 * WEEK)
    lasting = [one for one in empty.incidents() if one["event_kind"] == "lasting"]
    assert lasting
    assert [one["causes"][0] for one in lasting if one["open"]] == ["vib"] * (cause == "wear")


@pytest.mark.skipif(not TURBINE.exists(), reason="the turbine's data is absent")
def test_a_turbines_slow_loss_of_power_ends_as_an_open_incident(empty):
    parts = [pd.read_csv(TURBINE / f"{name}.csv.gz") for name in ("train", "test")]
    rows = pd.concat(parts)[["time", "power", "wind", "direction"]]
    weeks = (pd.to_datetime(rows.time) - pd.Timestamp("2018-01-01")).dt.days // 7
    for number, week in rows.groupby(weeks.to_numpy()):
        post(empty, week)
        if number + 1 in (1, 2, 4) or number >= 7:
            train(empty)
    # With no conditions named, the wind's sensor may as well be at fault.
    loss = empty.incidents(state="open")[-1]
    assert (loss["event_kind"], set(loss["causes"][:2])) == ("lasting", {"power", "wind"})
    assert loss["start"] < "2018-09-21"
    health = [day["health"] for day in empty.get("health")["streams"][0]["days"]]
    assert np.mean(health) < 50


def test_new_and_vanished_signals_are_taken_up_and_settings_go_by_pattern(empty):
    settings = [
        {"stream": "*", "learn": False, "conditions": ["load", "absent"]},
        {"stream": "other-*", "ignore": ["flow"]},
    ]
    empty.call("PUT", "training-settings", {"settings": settings})
    rows = machine(2 * WEEK)
    post(empty, rows[:WEEK].drop(columns="vib"))
    train(empty)
    post(empty, rows[WEEK:].drop(columns="current"))
    assert empty.get("streams/m")["unused"] == ["vib"]
    assert about(empty, "current", state="open")
    version = train(empty)
    reason = version["reason"]
    assert version["active"], reason
    assert 'name "absent"' in reason
    assert 'takes up "vib"' in reason
    assert 'leaves out "current"' in reason
    [model] = empty.get("models")["models"]
    assert model["signals"] == ["load", "flow", "ambient", "temp", "vib"]
    assert model["conditions"] == ["load"]
    for bad in {"conditions": "load"}, {"false_alarms": "often"}, {"colour": "red"}:
        body = {"settings": [{"stream": "*"} | bad]}
        assert next(iter(bad)) in empty.call("PUT", "training-settings", body, status=400).text


def test_a_job_shows_its_failure_and_outlives_a_kill(empty):
    rows = machine(4 * WEEK)
    post(empty, rows[:20])
    empty.post("streams/m/train", status=202)
    assert "20 rows" in idle(empty)["error"]
    assert 'mscred_training_failing{stream="m"} 1' in empty.call("GET", "/metrics").text
    post(empty, rows)
    empty.post("streams/m/train", status=202)
    wait_for(lambda: empty.get("streams/m")["job"]["state"] != "queued")
    empty.kill()
    empty.start()
    assert idle(empty)["state"] == "done"
    assert empty.get("streams/m")["state"] == "ok"


def test_a_persons_model_is_not_replaced_unasked(mscred, serve, tmp_path):
    rows = machine(3 * WEEK)
    mscred("train", "-", "-o", tmp_path / "model", input=rows[:WEEK].to_csv(index=False))
    server = serve({"m": tmp_path / "model"})
    post(server, rows[WEEK:])
    time.sleep(1.5)
    assert server.get("jobs")["jobs"] == []
    assert train(server)["active"]
    server.restart()
    assert [(one["origin"], one["active"]) for one in versions(server)] == [
        ("file", False),
        ("trained", True),
    ]
    assert (server.models / "m.mscred").read_bytes() == (tmp_path / "model").read_bytes()


def test_streams_are_made_only_by_sound_batches_with_sound_names_up_to_the_limit(empty):
    csv = machine(5).to_csv(index=False)
    empty.patch("settings", {"max_streams": 1})
    for name in "..", ".hidden", "a\\b", "line\nend", "x" * 201:
        assert "cannot name a stream" in empty.send(name, csv, status=400)["error"]
    empty.send("typo", "no table", status=400)
    empty.send("Pumpe ü 1", csv)
    assert "max_streams" in empty.send("second", csv, status=409)["error"]
    empty.call("DELETE", "streams/Pumpe ü 1")
    empty.send("second", csv)
    empty.restart()
    assert [stream["name"] for stream in empty.get("streams")["streams"]] == ["second"]
    assert {file.name.split("-")[0] for file in empty.data.iterdir()} == {"mscred.db"}
