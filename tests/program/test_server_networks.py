"""Streams of captured connections, which learn by themselves."""

import gzip

import pytest
from network_traffic import (
    ACK,
    HOUR,
    SCANNER,
    START,
    SYN,
    Frame,
    icmp,
    office,
    pcap,
    session,
    slow_scan,
    tcp,
    udp,
)
from serving import wait_for

LATER = START + 26 * HOUR


def upload(server, frames, stream="office", **options):
    return server.post(f"streams/{stream}/capture", pcap(sorted(frames)), role="ingest", **options)


def network(server):
    return next(one for one in server.get("classifiers")["classifiers"] if one["name"] == "office")


def found(server):
    return [(one["kind"], one["source"]) for one in server.incidents()]


@pytest.fixture(scope="module")
def day():
    return office(START, 26, seed=0)


@pytest.fixture
def taught(serve, day):
    server = serve({})
    upload(server, day)
    wait_for(lambda: network(server).get("version") == 1, 60)
    return server


@pytest.mark.parametrize("port", [5555, 53])
def test_a_network_learns_and_names_only_the_scanner(taught, port):
    assert found(taught) == []
    # A closed UDP port answers with ICMP, which is new too, and no fault of its sender's.
    probes = [udp(LATER + 90 * i, (SCANNER, port), ("10.0.0.2", 2000 + i)) for i in range(200)]
    answers = [icmp(one.time + 0.01, "10.0.0.2", SCANNER, 3, 3) for one in probes]
    upload(taught, office(LATER, 6, seed=1) + probes + answers)
    assert found(taught) == [("host", SCANNER)]


def test_new_kinds_of_connection_are_suspect_and_are_not_learnt_unless_marked_false(taught):
    def copying(start):
        ends = [(("10.0.0.77", 40000 + i), ("203.0.113.9", 4444)) for i in range(60)]
        return [
            frame
            for i, pair in enumerate(ends)
            for frame in session(start + 30 * i, *pair, 1400, [90] * 60, 0.4)
        ]

    def rows_learnt(version):
        taught.post("streams/office/train")
        wait_for(lambda: network(taught)["version"] == version, 60)
        return network(taught)["training"]["rows"]

    before = network(taught)["training"]["rows"]
    upload(taught, copying(LATER))
    assert found(taught) == [("suspect", "10.0.0.77")]
    assert rows_learnt(2) == before
    taught.patch("incidents/1", {"false_alarm": True})
    assert rows_learnt(3) == before + 60

    taught.post("streams/office/models/1/promote")
    taught.restart()
    assert [one["active"] for one in taught.get("streams/office/models")["models"]] == [
        True,
        False,
        False,
    ]
    assert b"mscred-classifier" in taught.call("GET", "streams/office/models/2/file").body


@pytest.mark.parametrize("end", ["stop", "kill"])
def test_a_scan_is_seen_while_learning_and_across_a_restart(serve, end):
    server, scan = serve({}), slow_scan(START, 20)
    upload(server, [one for one in scan if one.time < START + 600])
    assert (found(server), network(server)["learning"]["seconds"]) == ([], HOUR)

    def is_saved():
        with server.database() as database:
            return database.execute("SELECT count(*) FROM window_states").fetchone()[0]

    wait_for(lambda: end == "stop" or is_saved())
    getattr(server, end)()
    server.start()
    upload(server, [one for one in scan if one.time >= START + 600])
    assert found(server) == [("host", SCANNER)]


@pytest.mark.parametrize("is_open", [False, True])
@pytest.mark.parametrize("is_forged", [False, True])
def test_a_flood_is_one_incident(serve, is_forged, is_open):
    server = serve({})
    sources = [f"172.16.{i // 250}.{i % 250}" if is_forged else SCANNER for i in range(3000)]
    flood, target = [], ("10.0.0.3", 80)
    for i, source in enumerate(sources):
        time, end = START + HOUR + i / 100, (source, 2000 + i)
        flood += [tcp(time, end, target, SYN), tcp(time + 0.001, target, end, SYN | ACK)][
            : 1 + is_open
        ]
    upload(server, office(START, 2, seed=0) + flood)
    assert found(server) == [("host", None if is_forged else SCANNER)]


def test_whole_minutes_of_totals_become_a_sensor_stream_and_no_payload_is_kept(serve):
    server, secret = serve({}), b"the secret payload"
    frames = [
        udp(START + 30 + i, ("10.0.0.1", 5000), ("10.0.0.2", 514), len(secret)) for i in range(300)
    ]
    frames = [Frame(one.time, one.headers + secret) for one in frames]
    key = {"Idempotency-Key": "second"}
    upload(server, frames[:100])
    assert [
        upload(server, frames[100:150] + frames[210:], headers=key)["duplicates"] for _ in range(2)
    ] == [0, 2]
    totals = server.readings("office traffic")
    assert totals[["udp_packets", "udp_bytes"]].values.tolist() == [
        [count, 46 * count] for count in (60, 60, 0, 60)
    ]
    server.stop()
    assert not any(secret in file.read_bytes() for file in server.data.glob("mscred.db*"))


def test_a_model_from_the_command_line_finds_the_scan_in_records_and_in_packets(
    mscred, serve, day, tmp_path
):
    scan = sorted(office(LATER, 3, seed=1) + slow_scan(LATER, 100))
    for name, frames in ("day", day), ("scan", scan):
        (tmp_path / name).write_bytes(pcap(frames))
        mscred("capture", name, "--out", f"{name}.csv", cwd=tmp_path)
    mscred("classify", "train", "day.csv", "-o", "model", cwd=tmp_path)
    server = serve({"records": tmp_path / "model", "packets": tmp_path / "model"})
    server.post("streams/records/records", (tmp_path / "scan.csv").read_text())
    server.post("streams/packets/capture", gzip.compress(pcap(scan)))
    assert found(server) == [("host", SCANNER)] * 2


def test_a_network_shares_no_name_and_can_be_deleted(server, feed):
    scan = slow_scan(START, 30)
    upload(server, scan, "pump", status=409)
    cut = [Frame(one.time, one.headers[:40], 14) for one in scan]
    for body in b"no capture", pcap(cut):
        server.post("streams/office/capture", body, status=400)
    assert server.get("classifiers")["classifiers"] == []
    upload(server, scan)
    server.send("office", feed[:5].csv, status=400)
    server.post("streams/office/train")
    wait_for(lambda: "needs 100" in (network(server)["job"]["error"] or ""))
    server.call("DELETE", "streams/office")
    assert server.get("classifiers")["classifiers"] == server.incidents(state="open") == []
