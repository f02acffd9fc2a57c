"""A classifier in the server: its records, incidents, window detectors, hosts and places."""

import csv
import shutil

import pytest
from connections import FLOOD, GATEWAY, LEAK, ORDINARY, START, as_csv, office, record, send
from mmdb_writer import MMDBWriter
from netaddr import IPSet
from serving import wait_for


@pytest.fixture
def server(serve):
    return serve({"gateway": GATEWAY})


def test_records_get_the_verdicts_of_predict_and_survive_a_kill(server, mscred, tmp_path):
    records = [record(kind) for kind in (ORDINARY, FLOOD, LEAK)]
    (tmp_path / "in.csv").write_text(as_csv(records))
    mscred("classify", "predict", GATEWAY, tmp_path / "in.csv", "--out", tmp_path / "out.csv")
    expected = list(csv.DictReader((tmp_path / "out.csv").read_text().splitlines()))
    assert [row["verdict"] for row in expected] == ["pass", "block", "suspect"]
    with server.follow(stream="gateway") as messages:
        for body in (records, as_csv(records)):
            results = send(server, body)["results"]
            for result, row in zip(results, expected, strict=True):
                assert (result["class"], result["verdict"]) == (row["class"], row["verdict"])
                assert result["novelty"] == pytest.approx(float(row["novelty"]), rel=1e-4)
        told = next(message for message in messages if message["type"] == "rows")["results"]
    server.kill()
    server.start()
    stored = server.get("feed", stream="gateway")["rows"][::-1]
    assert [{key: row[key] for key in told[0]} for row in stored[:3]] == told
    assert "seconds" in stored[2]["causes"]
    counts = {"pass": 2, "suspect": 2, "known": 0, "block": 2}
    assert server.get("classifiers")["classifiers"][0]["verdicts"] == counts
    buckets = server.get("trends", range="hour")["buckets"]
    assert {name: sum(one["verdicts"][name] for one in buckets) for name in counts} == counts


def test_a_batch_sent_twice_counts_once(server):
    key = {"headers": {"Idempotency-Key": "first"}}
    replies = [send(server, [record(FLOOD)], **key) for _ in range(2)]
    assert [(reply["accepted"], reply["duplicates"]) for reply in replies] == [(1, 0), (0, 1)]
    assert replies[0]["results"] == replies[1]["results"]
    send(server, [record(LEAK)], status=409, **key)
    assert (
        'mscred_records_total{stream="gateway",verdict="block"} 1\n'
        in server.call("GET", "/metrics").text
    )


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ({"seconds": "long"}, 'row 2: column "seconds" holds numbers, but has "long"'),
        ({"source": "10.0.0.0/8"}, 'row 2: "10.0.0.0/8" in column "source" is no IP address'),
        ({"destination": "1.2.3.4; reboot"}, "is no IP address"),
        ({"time": "2200-01-01T00:00:00Z"}, "more than a day ahead"),
        ({"time": "noon"}, 'row 2: "noon"'),
    ],
)
def test_a_bad_batch_is_refused_whole(server, fault, words):
    assert words in send(server, [record(FLOOD), record(FLOOD) | fault], status=400)["error"]
    assert (server.get("feed")["rows"], server.incidents()) == ([], [])


def test_a_missing_column_and_a_wrong_route_are_named(serve, quick):
    server = serve({"gateway": GATEWAY, "pump": quick.model})
    short = {name: value for name, value in ORDINARY.items() if name != "state"}
    assert 'no column "state"' in send(server, [short], status=400)["error"]
    assert "/records" in server.send("gateway", [ORDINARY], status=404)["error"]
    assert "/rows" in server.post("streams/pump/records", [ORDINARY], status=404)["error"]


def test_the_feed_pages_through_records_in_any_order_of_time(server):
    seconds = [5, 1, 5, 9, 1, 5, 3]
    send(
        server,
        [record(FLOOD, f"::FFFF:192.0.2.{i}", time=START + s) for i, s in enumerate(seconds)],
    )
    send(server, [ORDINARY | {"time": "2023-11-14 23:13:20"}], timezone="Europe/Paris")
    rows, before = [], ""
    while before is not None:
        page = server.get("feed", stream="gateway", limit=2, before=before)
        rows, before = rows + page["rows"], page["next"]
    assert [row["at"] / 1000 - START for row in rows] == [*sorted(seconds, reverse=True), 0]
    assert len(server.get("feed", verdict="pass")["rows"]) == 1
    (row,) = csv.DictReader(server.call("GET", "feed.csv", source="192.0.2.3").text.splitlines())
    assert (row["verdict"], row["class"], row["source"]) == ("block", "flood", "192.0.2.3")


def test_an_attack_is_one_incident_over_a_restart_and_closes_when_quiet(server, receiver):
    hook = receiver()
    server.post("rules", {"name": "all", "kind": "webhook", "url": hook.url})
    send(server, [record(FLOOD, time=START + second) for second in range(30)])
    hook.wait(1)
    server.restart()
    send(server, [record(FLOOD, time=START + 60)])
    (incident,) = server.incidents(kind="attack")
    assert (incident["severity"], incident["classes"]) == ("high", {"flood": 31})
    assert incident["summary"] == '31 records from 203.0.113.7 are classed as "flood".'
    with server.database() as database:
        database.execute("UPDATE incidents SET found = found - 901")
    assert [message["event"] for message in hook.wait(2)] == ["opened", "closed"]
    send(server, [record(FLOOD, time=START + second) for second in (100, 5000)])
    assert [one["open"] for one in server.incidents()] == [True, False, False]


@pytest.mark.parametrize(("flagged", "kind"), [(LEAK, "suspect"), (FLOOD, "attack")])
def test_a_few_flags_among_passes_are_no_incident_but_many_are(server, flagged, kind):
    send(server, [record(flagged if i % 10 == 9 else ORDINARY, "10.0.1.1") for i in range(100)])
    assert server.incidents() == []
    send(server, [record(flagged, "10.0.1.1")] * 9)
    assert [(one["kind"], one["records"]) for one in server.incidents()] == [(kind, 12)]


def test_an_old_record_does_not_join_todays_incident(server):
    send(server, [record(FLOOD)])
    send(server, [record(FLOOD, time=START)])
    assert [(one["open"], one["records"]) for one in server.incidents()] == [(False, 1), (True, 1)]


def test_addresses_are_found_among_other_uses_of_their_names(server):
    sources = ["fe80::1%eth0", "N/A", "192.0.2.1"]
    send(server, [ORDINARY | {"source": "firewall", "SRC_IP": source} for source in sources])
    assert [row["source"] for row in server.get("feed")["rows"]] == ["192.0.2.1", None, "fe80::1"]


def test_a_feature_called_time_is_no_time(serve, mscred, tmp_path):
    meals = [{"time": ["lunch", "dinner"][i % 2], "guests": i, "busy": i % 2} for i in range(60)]
    (tmp_path / "meals.csv").write_text(as_csv(meals))
    mscred("classify", "train", tmp_path / "meals.csv", "--label", "busy", "-o", tmp_path / "m")
    results = send(serve({"gateway": tmp_path / "m"}), meals[:2])["results"]
    assert [result["class"] for result in results] == ["0", "1"]


def test_an_attack_from_many_addresses_opens_a_bounded_number_of_incidents(server):
    send(server, [record(FLOOD, f"2001:db8::{i + 1:x}") for i in range(500)])
    crowd, *single = server.incidents(limit=1000)
    assert (len(single), crowd["source"], crowd["records"]) == (100, None, 400)


def test_both_window_detectors_see_a_slow_scan_whose_every_record_passes(server):
    send(server, office(0, 3000)[::-1])
    assert server.incidents() == []
    results = send(server, office(3000, 4000, scan_every=12))["results"]
    assert {result["verdict"] for result in results} == {"pass"}
    found = {incident["kind"]: incident for incident in server.incidents()}
    assert set(found) == {"host", "mix"}
    assert found["host"]["source"] == "198.51.100.77"
    assert "reached 50 destinations within ten minutes, where 3 " in found["host"]["summary"]
    assert found["mix"]["causes"] == ["service"]
    graph = server.get("hosts")
    assert graph["total_links"] == 30 + 84
    assert [host["address"] for host in graph["hosts"] if host["incident"]] == ["198.51.100.77"]
    assert sum(link["records"] for link in graph["links"]) == len(results) + 3000


def test_silence_and_a_removed_classifier_are_noticed(server):
    send(server, [record(FLOOD)])
    server.patch("settings", {"silence_seconds": 1})
    wait_for(lambda: server.incidents(kind="silence"))
    server.patch("settings", {"silence_seconds": 0})
    send(server, [ORDINARY])
    assert [one["kind"] for one in server.incidents(state="open")] == ["attack"]
    (server.models / "gateway.mscred").unlink()
    wait_for(lambda: not server.incidents(state="open"))
    shutil.copy(GATEWAY, server.models / "gateway.mscred")
    wait_for(lambda: "results" in send(server, [ORDINARY], status="any"))


def test_sources_are_placed_by_the_users_database(serve, mscred, tmp_path):
    writer = MMDBWriter(database_type="Test-City")
    place = {
        "country": {"names": {"en": "Iceland"}},
        "location": {"latitude": 64.1, "longitude": -21.9},
    }
    writer.insert_network(IPSet(["203.0.113.0/24"]), place)
    writer.to_db_file(str(tmp_path / "city.mmdb"))
    server = serve({"gateway": GATEWAY}, "--geoip", tmp_path / "city.mmdb")
    sources = ["203.0.113.1", "203.0.113.1", "203.0.113.2", "10.0.0.9", "2001:db8::1"]
    send(server, [record(FLOOD, source) for source in sources])
    iceland = {"country": "Iceland", "city": None, "sources": 2, "records": 3, "flagged": 3}
    places = [iceland | place["location"]]
    assert server.get("places") == {"database": "Test-City", "places": places, "unplaced": 2}
    assert ".mmdb" in mscred("serve", "--demo", "--geoip", GATEWAY, status=2).stderr
