"""InfluxDB's line protocol and Prometheus's remote write, from their own clients."""

import gzip
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import influxdb
import influxdb_client
import numpy as np
import pytest
from influxdb_client.client.write_api import SYNCHRONOUS
from machines import WEEK, about, idle, machine, shifted
from s3_servers import free_ports
from services import Prometheus
from serving import wait_for

START = 1_700_000_000


@pytest.fixture
def server(serve):
    return serve({})


def write(server, body, path="/api/v2/write", **options):
    return server.call("POST", path, body, **{"role": "ingest", "precision": "s"} | options)


def lines_of(frame, measurement="m"):
    fields = frame.drop(columns="time").to_dict("records")
    return "".join(
        f"{measurement} {','.join(f'{k}={v}' for k, v in row.items())} {START + 600 * number}\n"
        for number, row in zip(frame.index, fields, strict=True)
    )


def test_the_second_versions_client_writes_packed_points(server):
    point = influxdb_client.Point("the pump").tag("host", "a b").tag("line", "x,y=z")
    point = point.field("flow", 1.5).field("starts", 3).field("on", True).field("note", 'a "b"\nc')
    options = {"token": server.token("ingest"), "org": "plant", "enable_gzip": True}
    with influxdb_client.InfluxDBClient(server.url, **options) as client:
        assert client.ping()
        client.write_api(SYNCHRONOUS).write("bucket", record=point.time(START * 1000 + 5, "ms"))
    values = {"flow": 1.5, "on": 1, "starts": 3}
    assert server.readings("a b").to_dict("records") == [
        {"time": "2023-11-14T22:13:20.005Z"}
        | {f'the pump.{name}{{line="x,y=z"}}': value for name, value in values.items()}
    ]


def test_the_first_versions_client_sends_the_token_as_its_password(server):
    def client(password):
        return influxdb.InfluxDBClient("127.0.0.1", server.port, "any", password, "db", gzip=True)

    points = [{"measurement": "fan", "fields": {"rpm": 900}, "time": START}]
    good = client(server.token("ingest"))
    good.ping()
    influxdb.InfluxDBClient("127.0.0.1", server.port, "a", server.token("ingest")).create_database(
        "d"
    )
    good.write_points(points, time_precision="s")
    assert server.readings("fan")["fan.rpm"].tolist() == [900]
    for password, code in ("wrong", 401), (server.token("viewer"), 403):
        with pytest.raises(influxdb.exceptions.InfluxDBClientError) as refusal:
            client(password).write_points(points)
        assert refusal.value.code == code
    write(server, "fan rpm=1", "/write", role=None, p=server.token("ingest"))
    server.call("POST", "/query", "q=CREATE+DATABASE+%22telegraf%22", role="ingest")
    server.call("GET", "/query", role="ingest", q="SELECT * FROM fan", status=400)
    server.call("GET", "streams", role=None, p=server.token("admin"), status=401)


def test_a_bad_line_is_counted_and_asks_for_no_retry(server):
    reply = write(server, f"m v=1 {START}\nm v= {START}\nm v=2 {START + 1}", status=400)
    assert reply.json["message"].startswith("partial write: stored 2 readings")
    assert server.readings("m")["m.v"].tolist() == [1, 2]
    source = server.source("line_protocol")
    assert (source["state"], source["readings"], source["skipped"]) == ("up", 2, 1)
    assert source["error"].startswith("line 2 ")
    assert server.metric("mscred_source_skipped_total")[0].value == 1


def test_no_reading_is_dropped_unsaid(server):
    write(server, "m v=1\nm v=2\nm v=90")
    assert server.readings("m")["m.v"].tolist() == [1, 2, 90]
    write(server, f"n v=1 {START}")
    assert "no UTF-8" in write(server, b"n t\xb0=1", status=400).text
    assert "other values" in write(server, f"n v=2 {START}", status=400).text


def test_a_machine_that_a_limit_keeps_out_opens_an_incident(server):
    server.patch("settings", {"max_streams": 1, "silence_seconds": 1})
    write(server, f"old v=1 {START}\npump v=1 {START}", status=400)
    (incident,) = wait_for(lambda: [one for one in server.incidents() if one["kind"] == "source"])
    assert "more than the limits allow" in incident["summary"]


def test_bombs_and_floods_are_refused(server):
    write(server, gzip.compress(b"\n" * 40_000_000), status=413)
    flood = "".join(f"m,id={number} v=1 {START}\n" for number in range(120_000))
    assert "100,000 series" in write(server, flood, status=413).json["error"]
    assert "limit of 2,000" in write(server, flood[: flood.index("m,id=5000 ")], status=400).text
    assert server.get("streams/m")["signals"] == 2000
    write(server, f"m,id=1 v=2 {START + 60}")
    write(server, "no snappy", "write", status=400)
    kind = "application/x-protobuf;proto=io.prometheus.write.v2.Request"
    write(server, b"\0", "write", headers={"Content-Type": kind}, status=415)


def test_no_acknowledged_line_is_lost_to_a_kill(server):
    acknowledged = []

    def send():
        for second in range(10_000):
            body = "".join(f"m,host=h{host} v={second} {START + second}\n" for host in range(5))
            try:
                write(server, body)
            except Exception:
                return
            acknowledged.append(second)

    server.token("ingest")
    sender = threading.Thread(target=send)
    sender.start()
    wait_for(lambda: len(acknowledged) > 50)
    server.kill()
    sender.join()
    server.start()
    for host in range(5):
        assert set(server.readings(f"h{host}")["m.v"]) >= set(acknowledged)


def test_a_counter_that_starts_again_is_no_incident_but_a_change_of_its_pace_is(configured):
    server = configured('[[stream]]\nname = "m"\nexport_bands = true\n')
    frame = shifted(machine(WEEK + 400), "flow", 80, WEEK + 300)
    restarts = frame.index // 190
    frame["litres_total"] = frame.pop("flow").groupby(restarts).cumsum()
    frame["errors_total"] = np.where(frame.index < WEEK + 100, 4, 0)
    write(server, lines_of(frame[:WEEK]))
    wait_for(lambda: server.get("jobs")["jobs"])
    assert idle(server)["error"] is None
    write(server, lines_of(frame[WEEK : WEEK + 300]))
    assert server.incidents() == []
    assert server.metric("mscred_alarm_cause") == []
    write(server, lines_of(frame[WEEK + 300 : WEEK + 320]))
    assert about(server, "m.litres_total", state="open")
    labels = {"stream": "m", "signal": "m.litres_total"}
    assert [one.labels for one in server.metric("mscred_alarm_cause")] == [labels]
    low, expected, high, observed = (
        next(one.value for one in server.metric(f"mscred_{name}") if one.labels == labels)
        for name in ("expected_low", "expected", "expected_high", "observed")
    )
    assert low < expected < high < observed
    assert observed - expected == pytest.approx(80, abs=15)


class Exporter(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.scrapes += 1
        lines = [f"scrapes_total {self.server.scrapes}", 'temp{zone="a"} 20', 'temp{zone="b"} 30']
        lines += ["brief 1"] if self.server.scrapes < 4 else []
        self.send_response(200)
        self.end_headers()
        self.wfile.write("\n".join([*lines, ""]).encode())

    def log_message(self, *_):
        pass


def test_prometheus_writes_what_is_kept_and_makes_up_for_a_kill(configured, started, tmp_path):
    server = configured(
        '[[source]]\nkind = "remote_write"\nkeep = ["scrapes_*", "temp", "brief"]\n'
        "drop = ['*zone=\"b\"*']\n"
    )
    exporter = started(ThreadingHTTPServer(("127.0.0.1", free_ports(1)[0]), Exporter))
    exporter.scrapes = 0
    threading.Thread(target=exporter.serve_forever, daemon=True).start()
    target = f"127.0.0.1:{exporter.server_port}"
    config = {
        "global": {"scrape_interval": "250ms"},
        "scrape_configs": [{"job_name": "j", "static_configs": [{"targets": [target]}]}],
        "remote_write": [
            {
                "url": f"{server.url}/api/v1/write",
                "authorization": {"credentials": server.token("ingest")},
                "queue_config": {"batch_send_deadline": "200ms", "min_shards": 3},
            }
        ],
    }
    started(Prometheus(tmp_path, config=config))
    counter = 'scrapes_total{job="j"}'

    def counts():
        return server.readings(target).get(counter, default=np.array([]))

    wait_for(lambda: len(counts()) > 6, 60)
    server.kill()
    time.sleep(2)
    server.start()
    wanted = exporter.scrapes + 2
    wait_for(lambda: wanted in set(counts()), 60)
    exporter.shutdown()
    readings = server.readings(target)
    assert set(readings) <= {"time", counter, 'temp{job="j",zone="a"}', 'brief{job="j"}'}
    assert set(readings[counter].dropna().diff().dropna()) == {1}
    assert server.source("remote_write")["skipped"] == 0
