"""Readings from a real Mosquitto."""

import struct
import threading
import time

import pandas as pd
import pytest
from services import Mosquitto, MqttPeer
from serving import wait_for

START = 1_700_000_000


def source(broker, topic="plant/{stream}/{signal}", more=""):
    return f'[[source]]\nkind = "mqtt"\nurl = "{broker.url}"\ntopic = "{topic}"\n{more}\n'


def subscribed(server):
    wait_for(lambda: server.source("mqtt")["state"] in ("waiting", "up"), 30)
    return server


def values(server, stream, signal):
    readings = server.readings(stream)
    return list(readings[signal].dropna()) if signal in readings else []


@pytest.fixture
def broker(started, tmp_path):
    return started(Mosquitto(tmp_path))


def test_plain_values_and_json_arrive_past_what_is_malformed_or_old(configured, started, broker):
    peer = started(MqttPeer(broker))
    peer.publish("plant/pump/flow", "99", retain=True)
    server = subscribed(configured(source(broker)))
    peer.publish("plant/pump/flow", *map(str, range(300)), "dry", b"\xff\0", "{", "300")
    peer.publish("plant/fan/motor", {"time": START, "rpm": 900, "on": True})
    wait_for(lambda: len(server.readings("fan")))
    assert values(server, "pump", "flow") == list(range(301))
    assert server.readings("fan").to_dict("records") == [
        {"time": "2023-11-14T22:13:20Z", "motor.on": 1, "motor.rpm": 900}
    ]
    assert wait_for(lambda: server.source("mqtt")["readings"] == 303)
    assert server.source("mqtt")["skipped"] == 3
    assert "plant/pump/flow" in server.source("mqtt")["error"]


def test_no_message_is_lost_to_a_kill_or_to_the_brokers_restart(configured, started, broker):
    server = subscribed(configured(source(broker, "plant/{stream}")))
    peer = started(MqttPeer(broker))

    def publish(numbers):
        peer.publish("plant/m", *({"time": START + number, "n": number} for number in numbers))

    sender = threading.Thread(target=publish, args=[range(4000)])
    sender.start()
    for stored in 200, 1000:
        wait_for(lambda stored=stored: len(server.readings("m")) > stored)
        server.kill()
        server.start()
    sender.join()
    subscribed(server)
    broker.stop()
    wait_for(lambda: server.source("mqtt")["state"] == "down")
    broker.start()
    wait_for(peer.client.is_connected)
    publish(range(4000, 4100))
    wait_for(lambda: 4099 in values(server, "m", "n"), 60)
    assert values(server, "m", "n") == list(range(4100))


def test_a_message_that_cannot_be_stored_is_not_acknowledged(configured, started, broker):
    server = subscribed(configured(source(broker, "plant/{stream}")))
    with server.database() as database:
        database.execute(
            "CREATE TRIGGER full BEFORE INSERT ON chunks BEGIN SELECT RAISE(ABORT, 'full'); END"
        )
    started(MqttPeer(broker)).publish("plant/m", {"time": START, "n": 1})
    wait_for(lambda: "full" in (server.source("mqtt")["error"] or ""))
    with server.database() as database:
        database.execute("DROP TRIGGER full")
    assert wait_for(lambda: values(server, "m", "n")) == [1]


def test_an_undated_backlog_keeps_the_streams_pace(configured, started, broker):
    server, peer = subscribed(configured(source(broker))), started(MqttPeer(broker))
    first = int(time.time()) - 3000
    peer.publish("plant/pump/flow", *({"time": first + 60 * i, "value": i} for i in range(20)))
    wait_for(lambda: len(server.readings("pump")) == 20)
    server.stop()
    peer.publish("plant/pump/flow", *map(str, range(20, 45)))
    server.start()
    wait_for(lambda: len(server.readings("pump")) == 45)
    assert set(pd.to_datetime(server.readings("pump").time).diff().dropna().dt.seconds) == {60}


def test_bad_qualities_and_mscreds_own_messages_are_no_readings(configured, started, broker):
    rule = f'[[rule]]\nkind = "mqtt"\nurl = "{broker.url}"\ntopic = "plant"\n'
    server = subscribed(configured(source(broker) + rule))
    peer = started(MqttPeer(broker, "plant/+/health"))
    bad = [{"value": 0, "quality": False}, {"quality": "bad", "motor": {"temp": 3}}]
    peer.publish("plant/pump/x", *bad, {"value": 1, "q": True, "cycle": {"time": 12.5}})
    wait_for(lambda: peer.messages, 30)
    peer.publish("plant/pump/x", "2")
    wait_for(lambda: values(server, "pump", "x") == [1, 2])
    assert set(server.readings("pump")) == {"time", "x", "x.cycle.time"}


def test_a_source_that_has_never_read_opens_an_incident(configured, started, broker):
    server = subscribed(configured("[server]\nsilence_seconds = 2\n" + source(broker)))
    (incident,) = wait_for(server.incidents)
    assert "never brought a reading" in incident["summary"]
    started(MqttPeer(broker)).publish("plant/pump/flow", "1")
    wait_for(lambda: server.get("incidents/1")["closed"])


def test_a_changed_topic_ends_the_old_subscription(configured, started, broker):
    server = subscribed(configured(source(broker)))
    server.reload(source(broker, "office/{stream}/{signal}"))
    subscribed(server)
    peer = started(MqttPeer(broker))
    peer.publish("plant/a/x", "1")
    peer.publish("office/b/x", "1")
    wait_for(lambda: values(server, "b", "x"))
    assert server.source("mqtt")["skipped"] == 0


def test_tls_and_passwords_are_checked_and_never_shown(configured, started, certificates, tmp_path):
    secret = "s3cr3t:/@word"
    broker = started(Mosquitto(tmp_path, certificates.good, secret))
    login = 'username = "plant"\npassword = "${SECRET}"\n'
    trust = f'ca_file = "{certificates.ca}"\n'
    server = configured(source(broker, more=login + trust), environment={"SECRET": secret})
    peer = started(MqttPeer(broker, context=certificates.client_context(), password=secret))
    subscribed(server)
    peer.publish("plant/m/n", *map(str, range(2000)))
    wait_for(lambda: len(values(server, "m", "n")) == 2000)

    def refused(text):
        server.reload(text)
        wait_for(lambda: server.source("mqtt")["state"] == "down")
        return server.source("mqtt")["error"]

    assert "certificate verify failed" in refused(source(broker, more=login))
    assert "not authorised" in refused(source(broker, more=login.replace("}", "}x") + trust))
    (tmp_path / "other").mkdir()
    misnamed = started(Mosquitto(tmp_path / "other", certificates.misnamed))
    assert "host name" in refused(source(misnamed, more=login + trust))
    misnamed.stop()
    assert "refused" in refused(source(misnamed, "plant/{stream}", login + trust))
    shown = [server.call("GET", path).text for path in ("sources", "status", "/metrics")]
    stored = [file.read_bytes().decode("latin-1") for file in server.data.glob("mscred.db*")]
    assert not any("s3cr3t" in text for text in [*shown, *stored, server.stderr, server.stdout])


def varint(number):
    return bytes([number]) if number < 128 else bytes([number % 128 + 128]) + varint(number // 128)


def field(number, value):
    if isinstance(value, int):
        return varint(8 * number) + varint(value % 2**64)
    if isinstance(value, float):
        return varint(8 * number + 5) + struct.pack("<f", value)
    return varint(8 * number + 2) + varint(len(value)) + value


def sparkplug(second, *metrics):
    """Each metric maps the numbers of its fields to their values."""
    parts = [b"".join(field(*item) for item in metric.items()) for metric in metrics]
    return field(1, 1000 * (START + second)) + b"".join(field(2, part) for part in parts)


def test_sparkplugs_aliases_are_asked_for_and_outlast_a_kill(configured, started, broker):
    server = subscribed(configured(source(broker, "spBv1.0/#")))
    node = started(MqttPeer(broker, "spBv1.0/+/NCMD/+"))
    node.publish("spBv1.0/g/DDATA/n/d", sparkplug(0, {2: 1, 12: 9.0}))
    (command,) = wait_for(lambda: node.messages)
    assert command.topic == "spBv1.0/g/NCMD/n"
    assert field(1, b"Node Control/Rebirth") + field(4, 11) + field(14, 1) in command.payload
    node.publish("spBv1.0/g/NBIRTH/n", sparkplug(1, {1: b"bdSeq", 4: 4, 11: 0}))
    birth = [{1: b"Flow", 2: 1, 4: 9, 12: 0.1}, {1: b"Air/Temp", 2: 2, 4: 3, 10: 5}]
    node.publish("spBv1.0/g/DBIRTH/n/d", sparkplug(1, *birth))
    wait_for(lambda: values(server, "g.n.d", "Flow"))
    server.kill()
    node.publish("spBv1.0/g/DDATA/n/d", sparkplug(2, {2: 1, 7: 1}, {2: 2, 10: 2**32 - 5}))
    for second, code in (3, 0), (4, 500), (5, 192):
        quality = field(1, b"Quality") + field(2, field(1, 3) + field(3, code))
        node.publish("spBv1.0/g/DDATA/n/d", sparkplug(second, {2: 2, 9: quality, 10: code}))
    server.start()
    wait_for(lambda: values(server, "g.n.d", "Air/Temp") == [5, -5, 192])
    assert values(server, "g.n.d", "Flow") == [0.1]
    assert [stream["name"] for stream in server.get("streams")["streams"]] == ["g.n.d"]
