"""Live capture, on a veth pair in a network namespace of the test's own."""

import ctypes
import json
import signal
import socket
import subprocess

import pandas as pd
import pytest
from connections import GATEWAY
from network_traffic import Frame, session, udp
from serving import wait_for

NEW_NETWORK = 0x40000000
CLIENT = "10.0.0.1", 40000
TALK = [*session(0, CLIENT, ("10.0.0.2", 80), 100, [1460]), udp(0, CLIENT, ("10.0.0.2", 514))]


@pytest.fixture
def replay():
    """Moves this thread, and so all that it starts. `replay(frames)` sends them to "tap"."""
    libc = ctypes.CDLL(None)
    with open("/proc/thread-self/ns/net") as home:
        if libc.unshare(NEW_NETWORK) != 0:
            pytest.skip("a network namespace needs root")
        try:
            for words in (
                "add wire type veth peer name tap",
                "set wire up",
                "set tap up",
                "set lo up",
            ):
                subprocess.run(["ip", "link", *words.split()], check=True)
            with socket.socket(socket.AF_PACKET, socket.SOCK_RAW) as wire:
                wire.bind(("wire", 0))
                yield lambda frames: [
                    wire.send(one.headers + bytes(one.payload_size)) for one in frames
                ]
        finally:
            assert libc.setns(home.fileno(), NEW_NETWORK) == 0


def test_it_needs_cap_net_raw_alone(program, replay, tmp_path):
    command = [program, "capture", "-i", "tap", "--filter", "tcp", "-o", tmp_path / "out", "--json"]
    refused = subprocess.run(["setpriv", "--bounding-set=-all", *command], capture_output=True)
    assert (refused.returncode, b"CAP_NET_RAW" in refused.stderr) == (2, True)

    with subprocess.Popen(
        ["setpriv", "--bounding-set=-all,+net_raw", *command], stdout=subprocess.PIPE
    ) as process:
        try:
            wait_for((tmp_path / "out").exists)
            replay(TALK)
            # It is written once its connection is over, with no further packet.
            wait_for(lambda: "10.0.0.1" in (tmp_path / "out").read_text())
        finally:
            process.send_signal(signal.SIGINT)
        counts = json.load(process.stdout)
    assert (process.returncode, counts["packets"], counts["drops"]) == (0, 8, 0)
    rows = pd.read_csv(tmp_path / "out")
    assert rows[["state", "destination_ip_bytes"]].values.tolist() == [["SF", 1580]]


def test_an_admin_stops_and_starts_a_capture(replay, configured):
    server = configured(
        '[[source]]\nname = "office"\nkind = "capture"\ninterface = "tap"\nfilter = "ip"'
    )
    wait_for(lambda: server.source("office")["state"] == "waiting")
    replay(TALK)
    wait_for(lambda: server.source("office").get("packets") == 9)
    assert server.source("office")["open_connections"] == 2
    assert [one.value for one in server.metric("mscred_source_drops_total")] == [0]

    server.post("sources/office/stop", role="operator", status=403)
    assert server.post("sources/office/stop")["state"] == "stopped"
    assert [row["source"] for row in server.get("feed")["rows"]] == [CLIENT[0]] * 2
    server.restart()
    assert server.source("office")["state"] == "stopped"
    server.post("sources/office/start")
    wait_for(lambda: server.source("office")["state"] == "waiting")
    server.post("sources/line_protocol/stop", status=409)

    server.patch("settings", {"silence_seconds": 1})
    subprocess.run(["ip", "link", "delete", "tap"], check=True)
    (outage,) = wait_for(lambda: server.incidents(kind="source"))
    assert '"tap"' in outage["summary"]


@pytest.mark.parametrize(
    ("frames", "models", "cause"),
    [
        ([Frame(0, bytes(12) + b"\x88\xcc", 50)], {}, "never brought"),
        (TALK, {"capture": GATEWAY}, "cannot store"),
    ],
    ids=["no IP", "another model"],
)
def test_a_capture_that_watches_nothing_is_an_incident(replay, configured, frames, models, cause):
    source = '[[source]]\nkind = "capture"\ninterface = "tap"\nfilter = "not ip6"'
    server = configured(f"[server]\nsilence_seconds = 3\n{source}", models)
    (outage,) = wait_for(lambda: replay(frames) and server.incidents(kind="source"))
    assert cause in outage["summary"]
    with server.database() as database:
        assert database.execute("SELECT * FROM networks").fetchall() == []
