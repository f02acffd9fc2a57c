"""The guides, as they are written, from an empty folder to an alert or an incident."""

import contextlib
import json
import os
import re
import signal
import subprocess
import time
import urllib.request
from pathlib import Path

import pandas as pd
import pytest
from machines import WEEK, machine, shifted
from s3_servers import free_ports
from services import Alertmanager, MailServer, Mosquitto, MqttPeer, Prometheus
from serving import wait_for
from test_docs import ROOT, blocks


@pytest.fixture
def follow(program, tmp_path):
    """`follow(page, changes)` runs a guide, and returns its folder once its commands have ended."""
    folder = tmp_path / "empty"
    folder.mkdir()
    (port,) = free_ports(1)

    def run(page, changes):
        script = "".join(blocks(page, "sh")) + "echo $! >pid"
        setting = (
            {"[server]": f"[server]\nport={port}"}
            if "[server]" in script
            else {"serve ": f"serve --port {port} "}
        )
        for old, new in (changes | {":8080": f":{port}"} | setting).items():
            assert old in script
            script = script.replace(old, new)
        path = os.pathsep.join([str(Path(program).parent), os.environ["PATH"]])
        shell = subprocess.Popen(
            ["bash", "-ec", script], cwd=folder, env=os.environ | {"PATH": path}, process_group=0
        )
        ends.callback(os.killpg, shell.pid, signal.SIGKILL)
        assert shell.wait(120) == 0
        return folder, port

    with contextlib.ExitStack() as ends:
        yield run


def test_watch_a_prometheus(follow, started, receiver, tmp_path):
    frame = machine(10 * 1440)
    frame.index = (int(time.time()) // 60 - frame.index)[::-1] * 60
    history = {}
    for instance, leak in ("web-1", 0), ("web-2", 3e9):
        used = shifted(frame.assign(used=1e8 * frame.temp), "used", leak, -30).used
        for name, values in {
            'node_cpu_seconds_total{mode="idle",': (60 - 0.5 * frame.load).cumsum(),
            "node_memory_MemAvailable_bytes{": 1e10 - used,
            "node_memory_MemTotal_bytes{": 0 * used + 1e10,
            "node_network_receive_bytes_total{": (1e4 * frame.flow).cumsum(),
            "node_load1{": frame.vib,
        }.items():
            history[f'{name}instance="{instance}"}}'] = values
    prometheus, hook = started(Prometheus(tmp_path, history)), receiver()
    manager = started(Alertmanager(tmp_path, hook.url))
    # It starts two hours behind, so that those can pass in a moment.
    behind = 'delay = "2h"\n'
    folder, port = follow(
        "docs/watch-prometheus.md",
        {
            ":9090": f":{prometheus.port}",
            ":9093": f":{manager.port}",
            "backfill =": behind + "backfill =",
            "grep '^mscred_learning": "grep '^mscred_learning.*web-2",
        },
    )
    file = folder / "mscred.toml"
    file.write_text(file.read_text().replace(behind, ""))
    os.kill(int((folder / "pid").read_text()), signal.SIGHUP)
    (alert,) = hook.wait(1)[0]["alerts"]
    assert (alert["labels"]["stream"], alert["annotations"]["signal"]) == ("web-2", "memory")
    assert re.match(
        r"memory: observed 0\.\d+, expected 0\.\d+", alert["annotations"]["description"]
    )
    assert alert["annotations"]["link"] == f"http://127.0.0.1:{port}/#/incidents/1"


def test_watch_an_mqtt_broker(follow, mscred, started, tmp_path):
    broker, mail = started(Mosquitto(tmp_path)), started(MailServer())
    folder, port = follow(
        "docs/watch-mqtt.md", {":1883": f":{broker.port}", ":25": f":{mail.port}"}
    )
    assert "test" in wait_for(lambda: mail.mails)[0]["Subject"]
    token = mscred("token", "create", "--data", folder / "data", "--role", "viewer").stdout.strip()

    def shows(metric):
        headers = {"Authorization": f"Bearer {token}"}
        request = urllib.request.Request(f"http://127.0.0.1:{port}/metrics", headers=headers)
        with urllib.request.urlopen(request) as reply:
            return f"\n{metric}\n" in reply.read().decode()

    def publish(rows):
        for row in rows.to_dict("records"):
            when = pd.Timestamp(row.pop("time"), tz="UTC").isoformat()
            for name, value in row.items():
                peer.publish(f"plant/pump-1/{name}", {"time": when, "value": value})

    wait_for(lambda: shows('mscred_source_up{source="mqtt"} 1'))
    frame, peer = shifted(machine(WEEK + 130), "temp", 12, WEEK + 100), started(MqttPeer(broker))
    publish(frame[: WEEK + 10])
    wait_for(lambda: shows('mscred_learning{stream="pump-1"} 0'), 120)
    publish(frame[WEEK + 10 :])
    alert = wait_for(lambda: mail.mails[1:])[0]
    assert alert["Subject"].startswith("[mscred] pump-1: temp - incident 1 opened")
    assert re.search(r"^temp: observed [\d.]+, expected [\d.]+ ", alert.get_content(), re.MULTILINE)


def test_watch_a_network(follow):
    folder, _ = follow("docs/watch-network.md", {"examples/": f"{ROOT}/examples/"})
    (incident,) = json.loads((folder / "build/office/incidents.json").read_text())["incidents"]
    assert incident["source"] == "10.0.0.66"
    assert [incident["summary"] + "\n"] == blocks("docs/watch-network.md", "text")
