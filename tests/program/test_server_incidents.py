"""Incidents, silence, drift, and the views of what was stored."""

import csv
import json
import re

import pytest
from feeds import CLOSED, OPEN, Feed
from serving import wait_for


def table(reply):
    return list(csv.reader(reply.text.splitlines()))


def happenings(incident):
    return [entry["what"] for entry in incident["timeline"] if entry["what"] != "worsened"]


def pages(server, path, key, **query):
    page = server.get(path, **query)
    return page[key] + (
        pages(server, path, key, **query | {"before": page["next"]}) if page["next"] else []
    )


@pytest.fixture(scope="module")
def history(serve_for_module, quick, feed):
    """For tests that only read: "pump" has had all the rows, and "fan" is in its first incident."""
    server = serve_for_module({"pump": quick.model, "fan": quick.model})
    server.send("pump", feed.with_a_mild_fault().csv)
    server.send("fan", feed[:OPEN].csv)
    return server


def test_the_timeline_tells_what_happened_and_who_did_it(server, feed):
    server.post("users", {"name": "ada", "password": "a long password"})
    ada = server.sign_in("ada", "a long password")
    server.send("pump", feed[:OPEN].csv)
    [incident] = server.incidents(state="open", acknowledged=0)
    path, note = f"incidents/{incident['id']}", 'Seal <b>"worn"</b>\nreplaced \u2713'
    assert server.patch(path, {"acknowledged": True}, **ada)["acknowledged_by"] == "ada"
    server.patch(path, {"acknowledged": True}, **ada)
    assert server.incidents(acknowledged=0) == []
    server.post(f"{path}/notes", {"text": note}, **ada)
    assert server.patch(path, {"false_alarm": True}, **ada)["false_alarm"]
    server.send("pump", feed[OPEN:CLOSED].csv)
    assert server.get(path)["false_alarm"]
    incident = server.patch(path, {"acknowledged": False, "false_alarm": False}, **ada)
    assert happenings(incident)[:5] == ["opened", "acknowledged", "note", "marked_false", "closed"]
    assert set(happenings(incident)[5:]) == {"unacknowledged", "marked_real"}
    [entry] = [entry for entry in incident["timeline"] if entry["what"] == "note"]
    assert (entry["who"], entry["text"]) == ("ada", note)
    assert (incident["open"], incident["acknowledged_by"]) == (False, None)
    assert incident["closed"] >= incident["opened"]


def test_bad_edits_of_an_incident_change_nothing(history):
    path = f"incidents/{history.incidents()[0]['id']}"
    before = history.get(path)
    history.patch(path, {"acknowledged": True, "false_alarm": "yes"}, status=400)
    for text in ("", "x" * 4001, 7):
        history.post(f"{path}/notes", {"text": text}, status=400)
    history.post("incidents/999999/notes", {"text": "lost"}, status=404)
    assert history.get(path) == before


def test_incidents_are_filtered_and_paged(history):
    everything = history.incidents()
    assert {incident["severity"] for incident in everything} >= {"low", "high"}
    for query, wanted in [
        ({}, lambda _: True),
        ({"stream": "fan"}, lambda incident: incident["stream"] == "fan"),
        ({"state": "open"}, lambda incident: incident["open"]),
        ({"state": "closed"}, lambda incident: not incident["open"]),
        ({"severity": "medium"}, lambda incident: incident["severity"] != "low"),
        ({"kind": "silence"}, lambda _: False),
    ]:
        found = pages(history, "incidents", "incidents", limit=2, **query)
        assert found == list(filter(wanted, everything)), query


def test_the_feed_and_its_export_are_filtered_alike(history):
    everything = history.stored("pump") + history.stored("fan")
    start, end = everything[200]["at"], everything[230]["at"]
    for query, wanted in [
        ({"stream": "fan"}, lambda row: row["stream"] == "fan"),
        ({"alarms": 1}, lambda row: row["alarm"]),
        ({"status": "warming_up"}, lambda row: row["status"] == "warming_up"),
        ({"min_score": 6}, lambda row: (row["score"] or 0) >= 6),
        ({"cause": "m01"}, lambda row: "m01" in row["causes"]),
        ({"from": start, "to": end}, lambda row: start <= row["at"] <= end),
    ]:
        expected = list(filter(wanted, everything))[::-1]
        path = "feed?" + "&".join(f"{name}={value}" for name, value in query.items())
        found = pages(history, path + "&limit=70", "rows")
        assert [row["id"] for row in found] == [row["id"] for row in expected] != [], query
        header, *lines = table(history.call("GET", path.replace("feed", "feed.csv")))
        assert ",".join(header[:8]) == "stream,time,score,alarm,status,cause_1,cause_2,cause_3"
        assert sorted(line[:2] for line in lines) == sorted(
            [row["stream"], row["time"]] for row in expected
        )


@pytest.mark.parametrize(
    "path",
    [
        "feed?limit=ten",
        "feed?limit=-1",
        "feed?min_score=nan",
        "feed?status=asleep",
        "incidents?severity=dire",
        "streams/pump/rows?from=noon",
        "trends?range=eon",
    ],
)
def test_a_bad_query_is_refused_by_name(history, path):
    assert path.partition("?")[2].partition("=")[0] in history.get(path, status=400)["error"]


def test_exported_names_do_not_run_as_formulas(mscred, serve, quick, feed, tmp_path):
    names = {"m01": "=1+1", "m03": '@a,"b"', "m04": "-c"}
    model = Feed.read(quick.train).renamed(names).train(mscred, tmp_path / "model")
    server = serve({"+pump": model})
    server.send("+pump", feed[:OPEN].renamed(names).csv)
    lines = table(server.call("GET", "feed.csv", alarms=1))
    line = lines[len(lines) // 2]
    assert {line[0], *line[5:8]} == {"'+pump", "'=1+1", '\'@a,"b"', "'-c"}


def test_trends_add_up_to_the_rows_and_incidents(history):
    rows, incidents = history.stored("pump"), history.incidents(stream="pump")
    alarms = sum(row["alarm"] for row in rows)
    trends = history.get("trends", stream="pump", range="week")
    buckets = trends["buckets"]
    assert sum(bucket["rows"] for bucket in buckets) == len(rows)
    assert sum(bucket["alarms"] for bucket in buckets) == alarms
    assert sum(sum(bucket["incidents"].values()) for bucket in buckets) == len(incidents)
    peak = max(row["score"] or 0 for row in rows) / history.get("streams/pump")["threshold"]
    assert max(bucket["max_score"] or 0 for bucket in buckets) == pytest.approx(peak)
    assert trends["streams"] == [
        dict(name="pump", rows=len(rows), alarms=alarms, incidents=len(incidents), false_alarms=0)
    ]
    hour = history.get("trends", stream="pump", range="hour")["buckets"]
    assert sum(bucket["rows"] for bucket in hour) in (60, 61)


def test_the_report_and_the_graph_show_the_blamed_signals(history):
    [incident] = history.incidents(stream="fan")
    report = history.call("GET", f"incidents/{incident['id']}/report").text
    [event] = json.loads(re.search('id="data">(.*?)</script>', report)[1])["events"]
    assert event["summary"] == incident["summary"]
    graph = history.get("streams/fan/graph")
    assert graph["incidents"] == [incident["id"]]
    assert {node["name"] for node in graph["nodes"] if node["share"] > 0.1} == {"m01", "m03", "m04"}
    for link in graph["links"]:
        assert not link["broken"] or {link["source"], link["target"]} != {"m02", "m05"}


def test_models_are_listed_with_their_training_records(mscred, history, quick):
    info = json.loads(mscred("info", quick.model, "--json").stdout)
    models = {model["name"]: model for model in history.get("models")["models"]}
    assert models["fan"]["training"] == info["training"]
    assert (models["fan"]["incidents"], models["fan"]["bytes"]) == (1, quick.model.stat().st_size)


def test_train_leaves_out_the_exported_incidents_but_not_false_alarms(
    mscred, server, quick, feed, tmp_path
):
    server.send("pump", feed[:800].csv)
    false, real = server.incidents()
    server.patch(f"incidents/{false['id']}", {"false_alarm": True})
    exported = server.call("GET", "streams/pump/exclusions.csv")
    _, (start, end) = table(exported)
    assert start < real["start"] < real["end"] < end < false["start"]
    (tmp_path / "ranges.csv").write_bytes(exported.body)
    model = feed[:800].train(mscred, tmp_path / "model", "--exclude", tmp_path / "ranges.csv")
    rows = json.loads(mscred("info", model, "--json").stdout)["training"]["rows"]
    assert rows == 800 - sum(start <= time <= end for time in feed.times)


def test_a_silent_feed_is_an_incident_until_its_next_row(serve, quick, undated_model, feed):
    """Neither a stream that never began is silent, nor one whose steps are longer."""
    server = serve({"fast": undated_model, "unused": undated_model, "slow": quick.model})
    rows = feed.without("time")
    server.patch("settings", {"silence_seconds": 1})
    server.send("slow", feed[:10].csv)
    server.send("fast", rows[:10].csv)
    [incident] = wait_for(server.incidents)
    expected = dict(stream="fast", kind="silence", severity="high", open=True, start="9", blame=[])
    assert expected.items() <= incident.items()
    server.restart()
    assert server.get("streams/fast")["state"] == "silent"
    assert table(server.call("GET", "streams/fast/exclusions.csv")) == [["start", "end"]]
    server.call("GET", f"incidents/{incident['id']}/report", status=404)
    server.patch("settings", {"silence_seconds": 300})
    server.send("fast", rows[10:20].csv)
    assert [(i["id"], i["open"]) for i in server.incidents()] == [(incident["id"], False)]
    assert server.get("streams/fast")["state"] == "warming_up"


def test_retraining_is_advised_only_where_a_signal_has_drifted(mscred, serve, tmp_path):
    mscred("synth", "--out", tmp_path, "--signals", 5, "--rows", 12_000)
    normal = Feed.read(tmp_path / "train.csv")
    model = normal[:3000].train(mscred, tmp_path / "model")
    server = serve({"steady": model, "drifting": model})
    server.send("steady", normal[3000:3050].csv)
    early = server.get("streams/steady/drift")
    assert (early["ready"], early["retrain"]) == (False, False)
    for piece in normal[3050:].pieces(100):
        server.send("steady", piece.csv)
        assert not server.get("streams/steady/drift")["retrain"]
    server.send("drifting", normal[3000:].changed(lambda _, row: {"m02": row["m02"] + 0.8}).csv)
    drift = server.get("streams/drifting/drift")
    assert (drift["ready"], drift["retrain"]) == (True, True)
    assert [s["name"] for s in drift["signals"] if s["psi"] > drift["limit"]] == ["m02"]
    assert drift["signals"][0]["name"] == "m02"
    assert "m02" in drift["advice"]
    drifted = {stream["name"]: stream["drifted"] for stream in server.get("streams")["streams"]}
    assert drifted == {"steady": 0, "drifting": 1}
    assert server.get("streams/steady/drift")["ready"]
    server.restart()
    assert server.get("streams/drifting/drift") == drift


def test_settings_are_checked_and_kept(server):
    defaults = {"retention_days": 400, "silence_seconds": 300, "signup": False}
    defaults |= {"storage_megabytes": 20_000, "reminder_seconds": 86_400, "max_streams": 2000}
    defaults |= {"max_series": 100_000}
    for bad in ({"retention_days": 0}, {"silence_seconds": -1}, {"retention_days": "7"}):
        assert (
            next(iter(bad)) in server.patch("settings", bad | {"signup": True}, status=400)["error"]
        )
    assert server.get("settings") == defaults
    server.patch("settings", {"retention_days": 7})
    server.restart()
    assert server.get("settings") == defaults | {"retention_days": 7}
