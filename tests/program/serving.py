"""Starts `mscred serve` on a free loopback port, and calls it as a client would."""

import contextlib
import http.client
import io
import json
import os
import re
import signal
import sqlite3
import subprocess
import tempfile
import threading
import time
from dataclasses import dataclass
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import quote, urlencode

import pandas as pd
import websocket
from contract import check_message, check_reply
from prometheus_client.parser import text_string_to_metric_families

PASSWORD = "correct horse battery"


def wait_for(condition, seconds=20):
    """Polls until the condition gives something true, and returns that."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still {value!r} after {seconds} s"
        time.sleep(0.03)
    return value


@dataclass
class Reply:
    status: int
    headers: Message
    body: bytes

    @property
    def text(self):
        return self.body.decode()

    @property
    def json(self):
        return json.loads(self.body)

    @property
    def cookie(self):
        """The header that a browser would send after this reply."""
        return {"Cookie": self.headers["Set-Cookie"].split(";")[0]}


class Server:
    """A running server. Without folders, pass `--demo`. It keeps its port over a restart."""

    def __init__(self, program, models=None, data=None, flags=(), environment=None):
        self.program = program
        self.models = models
        self.data = data
        self.flags = [str(flag) for flag in flags]
        self.environment = {**os.environ, **(environment or {})}
        self.port = 0
        self.setup_code = self.setup_link = None
        self._tokens = {}
        self._logs = tempfile.TemporaryDirectory()
        self.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()
        self._logs.cleanup()

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    @property
    def stdout(self):
        """What it has printed since it last started."""
        return Path(self._logs.name, "stdout").read_text()

    @property
    def stderr(self):
        """What it has logged, over all its runs."""
        return Path(self._logs.name, "stderr").read_text()

    def start(self):
        command = [self.program, "serve", "--port", str(self.port), *self.flags]
        if self.models:
            command += ["--models", self.models, "--data", self.data]
        logs = Path(self._logs.name)
        with (logs / "stdout").open("w") as stdout, (logs / "stderr").open("a") as stderr:
            self.process = subprocess.Popen(
                command, stdout=stdout, stderr=stderr, env=self.environment
            )
        try:
            self.port = int(wait_for(self._address, 120).rpartition(":")[2])
        except BaseException:
            self.kill()
            raise
        self.setup_code = self._printed("Setup code: ")
        self.setup_link = self._printed("Make the first account at ")

    def _printed(self, start):
        lines = self.stdout.split("\n")[:-1]
        return next((line.removeprefix(start) for line in lines if line.startswith(start)), None)

    def _address(self):
        assert self.process.poll() is None, self.stderr
        return self._printed("Listening on ")

    def stop(self):
        self.process.send_signal(signal.SIGTERM)
        assert self.process.wait(30) == 0, self.stderr

    def kill(self):
        self.process.kill()
        self.process.wait()

    def restart(self):
        self.stop()
        self.start()

    @contextlib.contextmanager
    def database(self):
        with contextlib.closing(sqlite3.connect(self.data / "mscred.db")) as database, database:
            yield database

    def token(self, role="admin"):
        if role not in self._tokens:
            command = [self.program, "token", "create", "--data", self.data, "--role", role]
            self._tokens[role] = subprocess.check_output(command, text=True).strip()
        return self._tokens[role]

    def authorization(self, role="admin"):
        return {"Authorization": f"Bearer {self.token(role)}"}

    def call(self, method, path, body=None, *, role="admin", headers=None, status=None, **query):
        """One request, with a token of `role` unless that is None.

        A path without a leading slash is under /api/v1. A body that is not text or bytes is sent
        as JSON. The reply's status must be `status`: by default a success, and any if it is "any".
        The reply must also be as the OpenAPI document says.
        """
        path, _, written = (path if path.startswith("/") else f"/api/v1/{path}").partition("?")
        fields = "&".join(filter(None, [written, urlencode(query, doseq=True)]))
        target = quote(path) + (f"?{fields}" if fields else "")
        sent = self.authorization(role) if role else {}
        if isinstance(body, dict | list):
            body, sent["Content-Type"] = json.dumps(body), "application/json"
        if isinstance(body, str):
            body = body.encode()
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)
        with contextlib.closing(connection):
            connection.request(method, target, body, sent | (headers or {}))
            response = connection.getresponse()
            reply = Reply(response.status, response.headers, response.read())
        if status != "any":
            expected = reply.status == status if status else 200 <= reply.status < 300
            assert expected, f"{method} {target}: {reply.status} {reply.body[:500]!r}"
        check_reply(method, path, reply)
        return reply

    def get(self, path, **options):
        return self.call("GET", path, **options).json

    def post(self, path, body=None, **options):
        return self.call("POST", path, body, **options).json

    def patch(self, path, body, **options):
        return self.call("PATCH", path, body, **options).json

    def send(self, stream, rows, **options):
        return self.post(f"streams/{stream}/rows", rows, **options)

    def sign_in(self, name, password=PASSWORD):
        """Options for `call` that make a request as that user."""
        reply = self.call("POST", "session", {"name": name, "password": password}, role=None)
        return {"role": None, "headers": reply.cookie}

    def reload(self, text):
        """Changes its settings file, and returns what it logs of that."""
        before = len(self.stderr)
        Path(self.flags[self.flags.index("--config") + 1]).write_text(text)
        self.process.send_signal(signal.SIGHUP)
        return wait_for(lambda: re.search("the settings .*\n", self.stderr[before:]))[0]

    def source(self, name):
        return next(one for one in self.get("sources")["sources"] if one["name"] == name)

    def readings(self, stream):
        """An empty frame until there is such a stream."""
        reply = self.call("GET", f"streams/{stream}/readings.csv", status="any")
        return pd.read_csv(io.StringIO(reply.text)) if reply.status == 200 else pd.DataFrame()

    def metric(self, name):
        """Its samples."""
        families = text_string_to_metric_families(self.call("GET", "/metrics").text)
        return [one for family in families for one in family.samples if one.name == name]

    def incidents(self, **query):
        return self.get("incidents", **query)["incidents"]

    def stored(self, stream):
        return self.get(f"streams/{stream}/rows", limit=5000)["rows"]

    def follow(self, headers=None, origin=None, **query):
        """A WebSocket to /api/v1/live, by default with a viewer's token."""
        connection = websocket.create_connection(
            f"ws://127.0.0.1:{self.port}/api/v1/live?{urlencode(query)}",
            timeout=20,
            header=self.authorization("viewer") if headers is None else headers,
            origin=origin or self.url,
            skip_utf8_validation=True,
        )
        return contextlib.closing(Follower(connection))


class Follower:
    def __init__(self, connection):
        self.connection = connection

    def __iter__(self):
        """The messages, until the server ends the connection."""
        with contextlib.suppress(websocket.WebSocketConnectionClosedException, ConnectionError):
            while text := self.connection.recv():
                message = json.loads(text)
                check_message("LiveMessage", message)
                yield message

    def close(self):
        self.connection.shutdown()


class Receiver(ThreadingHTTPServer):
    """A webhook on loopback. It gives its answers in turn, and then 200.

    An answer is a status, a status and headers, or None for never answering.
    """

    SECRET = "T0000/B0000/s3cr3tPath"

    def __init__(self, *answers, listening=True):
        super().__init__(("127.0.0.1", 0), Receiving, bind_and_activate=False)
        self.server_bind()
        self.answers = list(answers)
        self.messages = []
        self.arrivals = []
        self.headers = []
        self.ended = threading.Event()
        self.url = f"http://127.0.0.1:{self.server_port}/{self.SECRET}"
        self.thread = threading.Thread(target=self.serve_forever, args=[0.02])
        if listening:
            self.listen()

    def listen(self):
        self.server_activate()
        self.thread.start()

    def __exit__(self, *_):
        self.ended.set()
        if self.thread.is_alive():
            self.shutdown()
        self.server_close()

    def wait(self, count):
        wait_for(lambda: len(self.messages) >= count)
        return self.messages


class Receiving(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        answer = self.server.answers.pop(0) if self.server.answers else 200
        is_json = self.headers.get_content_type() == "application/json"
        self.server.arrivals.append(time.monotonic())
        self.server.headers.append(self.headers)
        self.server.messages.append(json.loads(body) if is_json and body else body)
        if answer is None:
            self.server.ended.wait()
            return
        status, headers = answer if isinstance(answer, tuple) else (answer, {})
        self.send_response(status if self.path == f"/{Receiver.SECRET}" else 404)
        for name, value in (headers | {"Content-Length": "0"}).items():
            self.send_header(name, value)
        self.end_headers()

    # A client that follows a redirect may change the method.
    do_GET = do_POST

    def log_message(self, *_):
        pass
