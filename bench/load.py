"""Holds many live streams on one server, and prints its latency, memory and disk use as Markdown.

    build/venv/bin/python bench/load.py [--streams 1000] [--seconds 120]

Each stream is a copy of the default model of 30 signals, and posts a row a second over its own
connection. Latency counts from when a request was due, so a stall is charged to every request that
it delays. Meanwhile one more stream trains again and again, incidents open and close, one
WebSocket client reads and one never does, and alerts go to a webhook that never answers. The same
client also asks for /v2/health/live, which shows how much of the latency is the client's and the
machine's. Linux only.
"""

from __future__ import annotations

import argparse
import asyncio
import gc
import json
import math
import os
import random
import resource
import shutil
import socket
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from statistics import linear_regression
from typing import Any, NamedTuple

import websocket
from speed import ROOT, cpu_name

HOST = "127.0.0.1"
# Posted before the clock starts, so that every timed row is scored.
WARM_UP_ROWS = 60
HEALTH_CLIENTS = 20
HISTORY_ROWS = 10_000
LATENCY_LIMIT = 0.05


class Connection:
    """Just enough HTTP/1.1, because the client shares the cores with the server."""

    def __init__(self, streams: tuple[asyncio.StreamReader, asyncio.StreamWriter], token: str):
        self.reader, self.writer = streams
        self.headers = f"Host: {HOST}\r\nAuthorization: Bearer {token}\r\n"

    async def call(self, target: str, body: str = "") -> tuple[int, bytes]:
        head = f"{target} HTTP/1.1\r\n{self.headers}Content-Length: {len(body)}\r\n\r\n"
        self.writer.write((head + body).encode())
        reply = (await self.reader.readuntil(b"\r\n\r\n")).lower()
        length = int(reply.partition(b"content-length:")[2].partition(b"\r")[0] or 0)
        return int(reply.split()[1]), await self.reader.readexactly(length)


@dataclass
class Timings:
    seconds: list[float] = field(default_factory=list)
    errors: int = 0

    async def keep_pace(
        self, connection: Connection, target: str, bodies: Iterable[str], start: float
    ) -> None:
        for due, body in enumerate(bodies):
            await asyncio.sleep(start + due - time.monotonic())
            status, _ = await connection.call(target, body)
            self.seconds.append(time.monotonic() - start - due)
            self.errors += status != 200

    def percentile(self, share: float) -> float:
        return sorted(self.seconds)[math.ceil(share * len(self.seconds)) - 1]

    def table_row(self, name: str) -> str:
        times = " | ".join(f"{self.percentile(share) * 1000:.1f}" for share in (0.5, 0.99, 1))
        return f"| {name} | {len(self.seconds):,} | {self.errors} | {times} |"


class Usage(NamedTuple):
    cpu_seconds: float
    megabytes: float


def usage_of(pid: int) -> Usage:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    ticks, pages = int(fields[11]) + int(fields[12]), int(fields[21])
    return Usage(ticks / os.sysconf("SC_CLK_TCK"), pages * resource.getpagesize() / 1e6)


async def sample_usage(pid: int, start: float, seconds: int) -> list[Usage]:
    samples = []
    for due in range(seconds + 1):
        await asyncio.sleep(start + due - time.monotonic())
        samples.append(usage_of(pid))
    return samples


def database_bytes(path: Path) -> int:
    """Counts pages, as the write-ahead log holds some of them and has a size of its own."""
    with closing(sqlite3.connect(f"file:{path}?mode=ro", uri=True)) as database:
        query = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
        return int(database.execute(query).fetchone()[0])


class Recording:
    """The test file of `synth`, over and over."""

    def __init__(self, path: Path):
        header, *lines = path.read_text().splitlines()
        self.header = header.removesuffix(",anomaly")
        self.values = [line.partition(",")[2].rpartition(",")[0] for line in lines]
        self.first_incident = next(row for row, line in enumerate(lines) if line.endswith(",1"))

    def batch(self, rows: range, first_second: int) -> str:
        def line(index: int, row: int) -> str:
            stamp = datetime.fromtimestamp(first_second + index, UTC)
            return f"{stamp:%Y-%m-%dT%H:%M:%SZ},{self.values[row % len(self.values)]}\n"

        return f"{self.header}\n" + "".join(line(*pair) for pair in enumerate(rows))

    def singly(self, rows: range, first_second: int) -> Iterable[str]:
        return (self.batch(rows[i : i + 1], first_second + i) for i in range(len(rows)))

    def rows_of(self, stream: int, count: int) -> range:
        """The first stream meets an incident as soon as it is warm; the others begin anywhere."""
        anywhere = random.Random(stream).randrange(len(self.values))
        first = anywhere if stream else self.first_incident - WARM_UP_ROWS
        return range(first, first + count)


def prepare(program: Path, folder: Path, streams: int) -> Recording:
    def run(*arguments: object, text: str | None = None) -> None:
        subprocess.check_output([program, *map(str, arguments)], input=text, text=True)

    run("synth", "--out", folder)
    header, *lines = (folder / "train.csv").read_text().splitlines()
    # The same rows, a second apart.
    rows = (f"{1_600_000_000 + i},{line.partition(',')[2]}" for i, line in enumerate(lines))
    run("train", "-", "-o", folder / "model", "--quiet", text="\n".join([header, *rows]))
    (folder / "models").mkdir()
    for index in range(streams):
        shutil.copy(folder / "model", folder / f"models/{index}.mscred")
    return Recording(folder / "test.csv")


def count_results(live: websocket.WebSocket, wanted: int) -> int:
    count = 0
    with suppress(websocket.WebSocketException, OSError):
        while count < wanted and (message := live.recv()):
            count += len(json.loads(message).get("results", []))
    return count


@dataclass
class Server:
    pid: int
    port: int
    token: str
    database: Path

    async def connect(self) -> Connection:
        return Connection(await asyncio.open_connection(HOST, self.port), self.token)

    async def json(self, target: str, body: str = "") -> Any:
        connection = await self.connect()
        with closing(connection.writer):
            status, reply = await connection.call(target, body)
        if status >= 300:
            sys.exit(f"error: {target} got {status}: {reply.decode()}")
        return json.loads(reply)

    def follow(self) -> websocket.WebSocket:
        return websocket.create_connection(
            f"ws://{HOST}:{self.port}/api/v1/live",
            timeout=20,
            header=[f"Authorization: Bearer {self.token}"],
            http_no_proxy=[HOST],
            skip_utf8_validation=True,
            # Otherwise the kernel would take megabytes on behalf of a client that does not read.
            sockopt=[(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)],
        )


@contextmanager
def serving(program: Path, folder: Path) -> Iterator[Server]:
    data = ["--data", str(folder / "data")]
    token = subprocess.check_output(
        [program, "token", "create", "--role", "admin", *data], text=True
    )
    command = [str(program), "serve", "--models", str(folder / "models"), "--port", "0", *data]
    environment = {**os.environ, "no_proxy": HOST}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as process:
        try:
            if not process.stdout or not (line := process.stdout.readline()):
                sys.exit("error: the server did not start.")
            port = int(line.rpartition(":")[2])
            yield Server(process.pid, port, token.strip(), folder / "data/mscred.db")
        finally:
            process.terminate()


async def keep_training(server: Server, start: float, seconds: int) -> int:
    """Returns the number of trainings that were done in that time."""
    for due in range(seconds):
        await asyncio.sleep(start + due - time.monotonic())
        await server.json("POST /api/v1/streams/learner/train")
    return sum(job["state"] == "done" for job in (await server.json("GET /api/v1/jobs"))["jobs"])


def print_usage(samples: list[Usage]) -> None:
    seconds = len(samples) - 1
    cores = (samples[-1].cpu_seconds - samples[0].cpu_seconds) / seconds
    print(f"- CPU: {cores:.0%} of one core")
    marks = sorted({seconds * quarter // 4 for quarter in range(5)})
    course = ", ".join(f"{samples[mark].megabytes:.1f} MB at {mark} s" for mark in marks)
    later = [sample.megabytes for sample in samples[seconds // 2 :]]
    slope = linear_regression(range(len(later)), later).slope * 60
    print(f"- Resident memory: {course}; {slope:+.2f} MB a minute in the second half")


async def measure(server: Server, recording: Recording, streams: int, seconds: int) -> bool:
    """Prints the results, and says whether all was answered, and in time."""
    targets = [f"POST /api/v1/streams/{index}/rows" for index in range(streams)]
    rows = [recording.rows_of(index, WARM_UP_ROWS + seconds) for index in range(streams)]
    now = int(time.time())
    stalled = server.follow()
    for target, own in zip(targets, rows, strict=True):
        await server.json(target, recording.batch(own[:WARM_UP_ROWS], now - WARM_UP_ROWS))
    megabytes = usage_of(server.pid).megabytes
    history = recording.batch(range(HISTORY_ROWS), now - HISTORY_ROWS)
    await server.json("POST /api/v1/streams/learner/rows", history)

    live = server.follow()
    following = asyncio.create_task(asyncio.to_thread(count_results, live, streams * seconds))
    connections = [await server.connect() for _ in range(streams + HEALTH_CLIENTS)]
    size_before = database_bytes(server.database)
    posts, checks = Timings(), Timings()
    jobs = [
        (posts, target, recording.singly(own[WARM_UP_ROWS:], now))
        for target, own in zip(targets, rows, strict=True)
    ]
    jobs += [(checks, "GET /v2/health/live", [""] * seconds)] * HEALTH_CLIENTS
    gc.disable()  # Its pauses would be charged to the server.
    # Like independent machines, each has its own moment within the second.
    start, phases = time.monotonic() + 0.5, random.Random(0)
    async with asyncio.TaskGroup() as tasks:
        usage = tasks.create_task(sample_usage(server.pid, start, seconds))
        trainings = tasks.create_task(keep_training(server, start, seconds))
        for connection, (timings, target, bodies) in zip(connections, jobs, strict=True):
            tasks.create_task(
                timings.keep_pace(connection, target, bodies, start + phases.random())
            )

    status = await server.json("GET /api/v1/status")
    models = (await server.json("GET /api/v1/models"))["models"]
    followed, posted = await following, len(posts.seconds)
    for client in (stalled, live):
        client.close(timeout=0)
    for connection in connections:
        connection.writer.close()

    print("| Request | Count | Errors | Median, ms | 99%, ms | Worst, ms |")
    print("|---|---:|---:|---:|---:|---:|")
    print(posts.table_row("A row of 30 signals, scored and stored"))
    print(checks.table_row("`/v2/health/live`"), end="\n\n")
    print_usage(usage.result())
    print(f"- Before that, with no training: {megabytes / streams:.2f} MB a stream, with its model")
    print(f"- Trainings done: {trainings.result()}")
    print(f"- Disk: {(database_bytes(server.database) - size_before) / posted:,.0f} bytes a row")
    print(f"- Incidents: {sum(model['incidents'] for model in models)}", end="; ")
    print(f"alerts waiting for the dead webhook: {status['pending_alerts']}")
    print(f"- The reading WebSocket client got {followed:,} of {posted:,} results", end="; ")
    print(f"{status['websockets']} of the 2 clients were still connected at the end")
    errors = posts.errors + checks.errors + posted - followed
    return errors == 0 and posts.percentile(0.99) < LATENCY_LIMIT


def main() -> None:
    parser = argparse.ArgumentParser(description="Latency and memory of the server under load")
    parser.add_argument("--program", type=Path, default=ROOT / "build/bin/mscred")
    parser.add_argument("--streams", type=int, default=1000)
    parser.add_argument("--seconds", type=int, default=120)
    parser.add_argument("--folder", type=Path, default=ROOT / "build", help="on the disk to test")
    args = parser.parse_args()
    if not 1 <= args.streams <= 1990 or args.seconds < 2:
        parser.error("--streams must be from 1 to 1,990, and --seconds at least 2")
    if not args.program.is_file():
        parser.error(f"{args.program} is missing; build it with make")

    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    cores = len(os.sched_getaffinity(0))
    print(f"{cpu_name()}, {cores} cores; {args.streams} streams for {args.seconds} s\n", flush=True)
    # The kernel completes the webhook's connections, and nothing ever reads them.
    with (
        tempfile.TemporaryDirectory(dir=args.folder) as name,
        socket.create_server((HOST, 0), backlog=4096) as webhook,
    ):
        program, folder = args.program.resolve(), Path(name)
        recording = prepare(program, folder, args.streams)
        with serving(program, folder) as server:
            url = f"http://{HOST}:{webhook.getsockname()[1]}/"
            rule = json.dumps({"name": "dead", "kind": "webhook", "url": url})
            asyncio.run(server.json("POST /api/v1/rules", rule))
            met = asyncio.run(measure(server, recording, args.streams, args.seconds))
    if not met:
        sys.exit(f"error: there were errors, or over 1% took {LATENCY_LIMIT * 1000:.0f} ms.")


if __name__ == "__main__":
    main()
