"""What people tell the server about its incidents."""

import time

import pytest
from machines import DAY, WEEK, about, idle, machine, post, shifted, versions
from serving import wait_for

ROWS = machine(3 * WEEK)[WEEK:].reset_index(drop=True)


@pytest.fixture
def watched(serve, machine_model, receiver):
    """A server with the stream "m", and what its rule has sent."""
    server, hook = serve({"m": machine_model}), receiver()
    server.post("rules", {"name": "all", "kind": "webhook", "url": hook.url})

    def sent():
        wait_for(lambda: server.get("status")["pending_alerts"] == 0)
        return [(message["event"], message["incident"]["id"]) for message in hook.messages]

    return server, sent


def opened(sent):
    return [incident for event, incident in sent() if event == "opened"]


@pytest.mark.parametrize("rows_since", [60, 600])
def test_an_accepted_change_closes_and_blinds_nothing(watched, rows_since):
    server, _ = watched
    rows = shifted(shifted(ROWS, "vib", -0.5, 400), "vib", 0.3, 1500, 1540)
    post(server, rows[: 400 + rows_since])
    [change] = about(server, "vib")
    assert server.post(f"incidents/{change['id']}/accept", status=202)["accepted_by"]
    idle(server)
    assert versions(server)[-1]["active"], versions(server)[-1]["reason"]
    assert (server.get("streams/m")["state"], server.incidents(state="open")) == ("ok", [])
    post(server, rows[:1600])
    alarms = [row["alarm"] for row in server.stored("m")]
    assert sum(alarms[400 + rows_since : 1500]) <= 10
    assert sum(alarms[1500:1540]) >= 35
    assert server.call("DELETE", f"incidents/{change['id']}/accept").json["accepted_by"] is None


def test_the_like_of_a_false_alarm_sends_no_alert_but_a_worse_one_does(watched):
    server, sent = watched
    rows = ROWS
    for first, size in (100, 12), (400, 12), (700, 40), (1000, -12):
        rows = shifted(rows, "flow", size, first, first + 20)
    post(server, rows[:300])
    [first] = about(server, "flow")
    server.patch(f"incidents/{first['id']}", {"false_alarm": True})
    post(server, rows[:1200])
    found = about(server, "flow")
    assert [one["silenced"] for one in found] == [None, "false_alarm", None, None]
    assert found[1]["id"] not in opened(sent)
    assert {found[2]["id"], found[3]["id"]} <= set(opened(sent))


def test_a_false_alarm_that_grows_loses_its_mark(watched):
    server, _ = watched
    rows = shifted(shifted(ROWS, "flow", 12, 100), "flow", 100, 110)
    post(server, rows[:110])
    [incident] = about(server, "flow")
    server.patch(f"incidents/{incident['id']}", {"false_alarm": True})
    post(server, rows[:150])
    assert not server.get(f"incidents/{incident['id']}")["false_alarm"]


def test_a_muted_signal_alerts_once_the_mute_is_lifted(watched):
    server, sent = watched
    rows = shifted(ROWS, "vib", 0.5, 100)
    post(server, rows[:50])
    mute = server.post("streams/m/mutes", {"signal": "vib"}, status=201)
    post(server, rows[:200])
    [incident] = about(server, "vib")
    assert (incident["silenced"], sent()) == ("muted", [])
    assert server.get("streams/m")["muted"]["signals"] == ["vib"]
    server.call("DELETE", f"streams/m/mutes/{mute['id']}")
    post(server, rows[:202])
    assert sent() == [("opened", incident["id"])]


def test_a_maintenance_window_silences_only_what_ends_in_it(watched):
    server, sent = watched
    rows = shifted(shifted(ROWS, "flow", 30, 110, 130), "vib", 0.5, 100 + DAY - 10)
    post(server, rows[:100])
    server.post("streams/m/mutes", {}, status=400)
    window = server.post("streams/m/mutes", {"minutes": 1440, "note": "New seals"}, status=201)
    post(server, rows[: 100 + DAY - 2])
    assert ({one["silenced"] for one in server.incidents()}, sent()) == ({"maintenance"}, [])
    post(server, rows[: 110 + DAY])
    assert opened(sent) == [about(server, "vib")[0]["id"]]
    exclusions = server.call("GET", "streams/m/exclusions.csv").text
    assert f"{window['start']},{window['end']}" in exclusions


def test_an_incident_is_recalled_until_someone_acknowledges_it(watched):
    server, sent = watched
    server.patch("settings", {"reminder_seconds": 1})
    post(server, shifted(ROWS, "vib", 0.5, 100)[:150])
    [incident] = server.incidents()
    wait_for(lambda: sent().count(("reminder", incident["id"])) >= 2)
    server.patch(f"incidents/{incident['id']}", {"acknowledged": True})
    before = sent()
    time.sleep(2.5)
    assert sent() == before


def test_health_falls_before_a_slow_fault_alarms_and_ranks_the_machines(serve, machine_model):
    server = serve({"sound": machine_model, "worn": machine_model})
    worn = ROWS.assign(vib=ROWS.vib + 0.08 * (ROWS.index / len(ROWS)) ** 2)
    for name, rows in ("sound", ROWS), ("worn", worn), ("young", ROWS[:50]):
        post(server, rows, name)
    first, second, last = server.get("health")["streams"]
    assert [one["name"] for one in (first, second, last)] == ["worn", "sound", "young"]
    assert second["health"] > 90
    [incident] = about(server, "vib", stream="worn")
    before = [
        day["health"] for day in first["days"] if day["at"] < incident["start_at"] - 86_400_000
    ]
    assert before[-1] < before[0] - 10
    year = server.get("trends", range="year", stream="worn")["buckets"]
    assert (len(year), year[-1]["health"]) == (365, first["days"][-1]["health"])
