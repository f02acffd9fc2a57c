"""A stream keeps every reading, in whatever order it comes."""

import io
import time

import numpy as np
import pandas as pd
import pytest
from feeds import Feed, assert_same_incidents, assert_same_results
from machines import WEEK, about, machine, post, shifted
from serving import wait_for

ROWS = machine(3 * WEEK)[WEEK:].reset_index(drop=True)


@pytest.fixture
def server(serve, machine_model):
    return serve({"m": machine_model})


@pytest.fixture
def hook(server, receiver):
    made = receiver()
    server.post("rules", {"name": "all", "kind": "webhook", "url": made.url})
    return made


def all_sent(server, hook):
    wait_for(lambda: server.get("status")["pending_alerts"] == 0)
    return hook.messages


def assert_ends_as_detect(mscred, server, model, rows):
    wait_for(lambda: not server.get("streams/m")["rescoring"])
    detected = Feed(rows.to_dict("records")).detect(mscred, model)
    assert_same_results(server.stored("m"), detected.results[-5000:])
    assert_same_incidents(server.incidents(), detected.events)


def readings(server):
    text = server.call("GET", "streams/m/readings.csv").text
    return pd.read_csv(io.StringIO(text), float_precision="round_trip")


def test_an_incident_in_a_backlog_alerts_once_as_past(mscred, server, hook, machine_model):
    rows = shifted(shifted(ROWS, "flow", 8, 300, 330), "flow", 60, 330, 360)[:1100]
    post(server, rows[:100])
    post(server, rows[1080:])
    for first in range(100, 1080, 35):
        assert post(server, rows[first : min(first + 35, 1080)])["backlog"] > 0
    assert_ends_as_detect(mscred, server, machine_model, rows)
    messages = all_sent(server, hook)
    assert sorted(one["incident"]["id"] for one in messages) == sorted(
        one["id"] for one in server.incidents()
    )
    assert all("is past" in one["text"] and one["incident"]["past"] for one in messages)
    assert 'mscred_late_readings_total{stream="m"} 980' in server.call("GET", "/metrics").text


def test_rescoring_keeps_an_incidents_id_note_and_acknowledgement(server):
    rows = shifted(ROWS, "flow", 30, 200, 260)[:500]
    post(server, pd.concat([rows[:190], rows[230:]]))
    [before] = about(server, "flow")
    server.patch(f"incidents/{before['id']}", {"acknowledged": True})
    server.post(f"incidents/{before['id']}/notes", {"text": "A valve."})
    post(server, rows[190:230])
    [after] = about(server, "flow")
    assert (after["id"], after["start"] < before["start"]) == (before["id"], True)
    assert after["acknowledged_by"]
    assert "A valve." in str(server.get(f"incidents/{after['id']}")["timeline"])


def test_an_incident_that_late_readings_disprove_is_withdrawn(server, hook):
    post(server, ROWS[:100])
    post(server, ROWS[100:200].drop(columns="temp"))
    [dead] = server.incidents()
    post(server, ROWS[100:200][["time", "temp"]])
    assert server.incidents() == []
    assert server.get(f"incidents/{dead['id']}")["withdrawn"]
    assert "show no such incident" in all_sent(server, hook)[-1]["text"]


@pytest.mark.parametrize("lag", [2, 18])
def test_a_sensor_that_lags_is_waited_for(mscred, server, hook, machine_model, lag):
    rows = shifted(ROWS, "flow", 30, 120, 150)[:200]
    others, flow = (
        rows.drop(columns="flow").to_dict("records"),
        rows[["time", "flow"]].to_dict("records"),
    )
    for index in range(len(rows) + lag):
        answers = server.send("m", others[index])["results"] if index < len(rows) else []
        if index >= lag:
            answers = server.send("m", flow[index - lag])["results"]
        if index > 3 * lag:
            assert [row["time"] for row in answers] == [flow[index - lag]["time"]]
    assert [one["signal"] for one in server.get("streams/m")["lags"]] == ["flow"]
    assert_ends_as_detect(mscred, server, machine_model, rows)
    assert {one["incident"]["causes"][0] for one in all_sent(server, hook)} == {"flow"}


def test_a_long_rescoring_outlives_kills_while_live_rows_are_answered(mscred, serve, tmp_path):
    rows = shifted(machine(44_000), "flow", 30, 41_000, 41_050)
    rows["time"] = pd.date_range("2023-01-02", periods=len(rows), freq="10s").strftime(
        "%Y-%m-%dT%H:%M:%S"
    )
    model = tmp_path / "model"
    mscred("train", "-", "-o", model, "--detector", "linear", input=rows[:3000].to_csv(index=False))
    server = serve({"m": model})
    post(server, pd.concat([rows[:100], rows[200:-3]]))
    post(server, rows[100:200])
    assert server.get("streams/m")["rescoring"]
    for index in -3, -2, -1:
        assert len(post(server, rows.iloc[[index]])["results"]) == 1
        time.sleep(0.25)
        server.kill()
        server.start()
    assert_ends_as_detect(mscred, server, model, rows)


def test_readings_beyond_the_limit_are_kept_but_not_scored(server):
    rows = machine(4 * WEEK)
    for first in range(0, len(rows), 200):
        post(server, rows[first : first + 200].drop(index=[10, 3 * WEEK], errors="ignore"))
    before = server.stored("m")
    receipt = post(server, rows[10:11])
    assert (receipt["accepted"], receipt["late"], server.stored("m")) == (1, 1, before)
    assert post(server, rows[3 * WEEK :][:1])["late"] == 0
    assert server.stored("m") != before
    pd.testing.assert_frame_equal(readings(server), rows)


def test_refused_readings_are_counted(server):
    post(server, ROWS[:10])
    post(server, shifted(ROWS, "flow", 1, 0)[:3])
    server.send("m", "time,flow\nnever,1\n", status=400)
    assert 'mscred_refused_readings_total{stream="m"} 4' in server.call("GET", "/metrics").text


def test_rows_without_values_open_an_incident_by_their_own_times(server):
    post(server, ROWS[:50])
    post(server, ROWS[50:80][["time"]].assign(flow=np.nan))
    assert [(one["kind"], one["open"]) for one in server.incidents()] == [("silence", True)]
    post(server, ROWS[80:90])
    assert server.incidents(state="open") == []


def test_a_dead_sensor_is_an_incident_under_a_model_that_does_not_watch_sensors(serve, quick, feed):
    server = serve({"pump": quick.model})
    server.send("pump", feed[:20].csv)
    server.send("pump", feed[20:60].without("m02").csv)
    assert [(one["kind"], one["causes"]) for one in server.incidents()] == [("sensor", ["m02"])]
    server.send("pump", feed[60:70].csv)
    assert server.incidents(state="open") == []


@pytest.mark.parametrize(("digits", "most_bytes"), [(4, 200), (None, 300)])
def test_a_scored_row_of_30_signals_is_stored_compactly_and_exactly(
    mscred, serve, tmp_path, digits, most_bytes
):
    mscred("synth", "--out", tmp_path, "--rows", 44_000)
    rows = pd.read_csv(tmp_path / "train.csv")
    values = rows.iloc[:, 1:] + np.random.default_rng(0).normal(0, 0.01, (len(rows), 30))
    rows.iloc[:, 1:] = values.round(digits) if digits else values
    mscred("train", "-", "-o", tmp_path / "model", input=rows[:2000].to_csv(index=False))
    server, sizes = serve({"m": tmp_path / "model"}), []
    for part in rows[:4000], rows[4000:]:
        for first in range(0, len(part), 500):
            post(server, part[first : first + 500])
        server.stop()
        sizes.append((server.data / "mscred.db").stat().st_size)
        server.start()
    assert (sizes[1] - sizes[0]) / (len(rows) - 4000) <= most_bytes
    np.testing.assert_array_equal(readings(server).iloc[:, 1:], rows.iloc[:, 1:])


def test_older_readings_are_thinned_to_stay_within_the_disk_limit(serve):
    server, rows = serve({}), machine(60_000)
    rows["time"] = pd.date_range("2023-01-02", periods=len(rows), freq="3min").strftime(
        "%Y-%m-%dT%H:%M:%S"
    )
    server.call("PUT", "training-settings", {"settings": [{"stream": "*", "learn": False}]})
    post(server, rows)
    server.patch("settings", {"storage_megabytes": 2})
    server.restart()
    wait_for(lambda: len(readings(server)) < 32_000)
    kept = rows.time.isin(readings(server).time)
    assert kept[-7000:].all()
    assert kept[:25_000].any()
