"""Large, slow and idle clients hold nobody up, and SIGTERM drains."""

import contextlib
import http.client
import json
import resource
import signal
import socket

import pytest
from feeds import CLOSED, OPEN, Feed
from serving import wait_for


def connect(server):
    return socket.create_connection(("127.0.0.1", server.port), timeout=45)


def head(server, target, *lines):
    lines = [f"{target} HTTP/1.1", "Host: 127.0.0.1", *lines]
    return "\r\n".join([*lines, f"Authorization: Bearer {server.token()}", "", ""]).encode()


def reply(connection):
    with http.client.HTTPResponse(connection) as response:
        response.begin()
        return response.status, response.read()


@pytest.fixture(scope="module", autouse=True)
def idlers(serve_for_module):
    """A mute client and one that stops within its headers. They wait while the other tests run."""
    server = serve_for_module({})
    with connect(server) as mute, connect(server) as halting:
        halting.sendall(b"GET /v2/health/live HTTP/1.1\r\nHost: 127.")
        yield mute, halting


@pytest.mark.parametrize(
    ("target", "limit"),
    [
        ("POST /api/v1/streams/pump/rows", 16 << 20),
        ("POST /v2/models/pump/infer", 16 << 20),
        ("POST /api/v1/session", 64 << 10),
    ],
)
def test_a_body_over_the_limit_is_refused_before_it_is_sent(server, target, limit):
    with connect(server) as connection:
        connection.sendall(head(server, target, f"Content-Length: {limit + 1}"))
        assert reply(connection)[0] == 413
    server.call(*target.split(), b"{" + b" " * (limit - 1), status=400)


def test_chunks_are_read_and_count_towards_the_limit(server, feed):
    chunks = (line.encode() for line in feed[:10].csv.splitlines(keepends=True))
    assert server.send("pump", chunks)["accepted"] == 10
    server.call("POST", "session", iter([b" " * 1024] * 65), status=413)


def test_requests_that_make_no_sense_are_refused(server):
    server.get("status", headers={"X-Padding": "x" * (16 << 10)}, status=431)
    assert server.get("nowhere", status=404)["error"]
    assert server.call("PUT", "streams", {}, status=405).json["error"]
    server.get("live", status=426)
    server.call("GET", "/assets/../../data/mscred.db", status=404)
    server.get("incidents/99999999999999999999999", status=404)
    with connect(server) as connection:
        connection.sendall(b"hello\r\n\r\n")
        assert reply(connection)[0] == 400


def open_all_connections(server, stack, request):
    hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))
    for _ in range(4000):
        connection = stack.enter_context(connect(server))
        connection.sendall(request)
        yield connection


def test_at_the_limit_the_longest_idle_connection_makes_room(server):
    request = head(server, "GET /v2/health/live")
    with contextlib.ExitStack() as stack:
        opened = open_all_connections(server, stack, request)
        first, second, *_ = [each for each in opened if reply(each)[0] == 200]
        first.sendall(request)
        assert reply(first)[0] == 200
        server.call("GET", "/v2/health/live", role=None)
        assert second.recv(1) == b""
        first.sendall(request)
        assert reply(first)[0] == 200


def test_a_connection_is_turned_away_while_all_others_are_busy(server):
    request = head(server, "POST /api/v1/session", "Content-Length: 2", "Expect: 100-continue")
    with contextlib.ExitStack() as stack:
        for connection in open_all_connections(server, stack, request):
            assert connection.recv(1000).startswith(b"HTTP/1.1 100")
        server.call("GET", "/v2/health/live", role=None, status=503)
    wait_for(lambda: server.call("GET", "/v2/health/live", status="any").status == 200)


def test_a_stalled_websocket_is_dropped_and_another_misses_nothing(
    mscred, serve, quick, feed, tmp_path
):
    # Each row in alarm names three signals, so long names soon fill the buffers.
    names = {f"m0{index}": f"{index}" + "x" * 1000 for index in range(1, 6)}
    model = Feed.read(quick.train).without("time").renamed(names).train(mscred, tmp_path / "model")
    faulty = feed[:1000].without("time").changed(lambda *_: dict(m01=9, m02=9, m03=9))
    server, body = serve({"pump": model}), faulty.renamed(names).csv
    with server.follow() as stalled, server.follow() as healthy:
        results = (r for message in healthy for r in message.get("results", []))
        for batch in range(10):
            assert server.send("pump", body)["accepted"] == 1000
            times = [next(results)["time"] for _ in range(1000)]
            assert times == [str(batch * 1000 + row) for row in range(1000)]
        wait_for(lambda: server.get("status")["websockets"] == 1)
        assert sum(len(message.get("results", [])) for message in stalled) < 10_000


def test_a_webhook_that_never_answers_delays_nobody_and_is_tried_again(server, receiver, feed):
    dead, alive = receiver(None), receiver()
    for hook in (dead, alive):
        server.post("rules", {"name": "on call", "kind": "webhook", "url": hook.url})
    server.send("pump", feed[:OPEN].csv)
    dead.wait(1)
    server.send("pump", feed[OPEN:CLOSED].csv)
    alive.wait(2)
    assert [alert["error"] for alert in server.get("alerts")["alerts"]] == [None] * 4
    assert [message["event"] for message in dead.wait(3)] == ["opened", "opened", "closed"]


def refuses_connections(server):
    try:
        connect(server).close()
    except ConnectionError:
        return True
    return False


def test_sigterm_finishes_the_request_in_flight_and_waits_for_no_idler(server, receiver, feed):
    dead, body = receiver(None), feed[OPEN:CLOSED].csv.encode()
    server.post("rules", {"name": "on call", "kind": "webhook", "url": dead.url})
    server.send("pump", feed[:OPEN].csv)
    dead.wait(1)
    lines = (f"Content-Length: {len(body)}", "Expect: 100-continue")
    with connect(server), server.follow(), connect(server) as posting:
        posting.sendall(head(server, "POST /api/v1/streams/pump/rows", *lines))
        assert posting.recv(1000).startswith(b"HTTP/1.1 100")
        server.process.send_signal(signal.SIGTERM)
        wait_for(lambda: refuses_connections(server))
        posting.sendall(body)
        status, receipt = reply(posting)
        assert (status, json.loads(receipt)["accepted"]) == (200, CLOSED - OPEN)
        assert server.process.wait(20) == 0
    server.start()
    assert len(server.stored("pump")) == CLOSED
    assert [message["event"] for message in dead.wait(3)] == ["opened", "opened", "closed"]


def test_an_unfinished_head_is_given_up_long_before_an_idle_connection(idlers):
    idle, halting = idlers
    with contextlib.suppress(ConnectionResetError):
        assert halting.recv(1000) == b""
    idle.sendall(b"GET /v2/health/live HTTP/1.1\r\nHost: 127.0.0.1\r\n\r\n")
    assert reply(idle)[0] == 200


def test_inference_has_a_limit_on_rows(server):
    tensor = {"name": "rows", "datatype": "FP64", "shape": [200_001, 5], "data": [0] * 1_000_005}
    reply = server.post("/v2/models/pump/infer", {"inputs": [tensor]}, status=400)
    assert "200,000 rows" in reply["error"]


def test_a_server_whose_only_model_is_damaged_is_not_ready(serve, tmp_path):
    (tmp_path / "damaged").write_text("no model")
    serve({"pump": tmp_path / "damaged"}).call("GET", "/v2/health/ready", role=None, status=503)


def test_the_demo_stays_out_of_a_folder_of_real_models(mscred, tmp_path):
    (tmp_path / "kiln.mscred").touch()
    done = mscred("serve", "--demo", "--port", 0, "--models", tmp_path, status=2)
    assert "kiln.mscred" in done.stderr
    assert [file.name for file in tmp_path.iterdir()] == ["kiln.mscred"]
