"""How many readings a second the server stores and scores, by each way of writing them.

    python bench/write.py [--streams N] [--rows N] [--at-once N...]

The peer is the same rows as CSV, one request for each stream. Bodies are made beforehand, so that
the sender leaves the cores to the server.
"""

import argparse
import csv
import gzip
import http.client
import json
import os
import shutil
import struct
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import cramjam

PROGRAM = os.environ.get("MSCRED_PROGRAM", "build/bin/mscred")
SIGNALS = [f"m.s{number}" for number in range(30)]
START = 1_700_000_000
SENDERS = 4
BATCH_READINGS = 6000

Row = tuple[int, list[str]]
Request = tuple[str, bytes]


def as_csv(streams: list[str], rows: list[Row]) -> list[Request]:
    lines = [",".join(["time", *SIGNALS])]
    lines += [",".join([iso_time(second), *values]) for second, values in rows]
    return [(f"/api/v1/streams/{name}/rows", "\n".join(lines).encode()) for name in streams]


def iso_time(second: int) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(second))


def as_lines(streams: list[str], rows: list[Row]) -> list[Request]:
    ends = [
        ",".join(f"s{signal}={value}" for signal, value in enumerate(values)) + f" {second}\n"
        for second, values in rows
    ]
    text = "".join(f"m,stream={name} {end}" for end in ends for name in streams)
    return [("/api/v2/write?precision=s", gzip.compress(text.encode(), 1))]


def varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number % 128 + 128]) + varint(number // 128)


def part(number: int, body: bytes) -> bytes:
    return varint(8 * number + 2) + varint(len(body)) + body


def as_remote_write(streams: list[str], rows: list[Row]) -> list[Request]:
    """Prometheus repeats the labels with every sample."""

    def label(name: str, value: str) -> bytes:
        return part(1, part(1, name.encode()) + part(2, value.encode()))

    names = [label("__name__", name) for name in SIGNALS]
    places = [label("stream", name) for name in streams]
    series = []
    for second, values in rows:
        when = b"\x10" + varint(1000 * second)
        samples = [part(2, b"\x09" + struct.pack("<d", float(value)) + when) for value in values]
        for place in places:
            series += [part(1, a + place + b) for a, b in zip(names, samples, strict=True)]
    return [("/api/v1/write", bytes(cramjam.snappy.compress_raw(b"".join(series))))]


def run(*arguments: object) -> str:
    return subprocess.check_output([PROGRAM, *map(str, arguments), "--quiet"], text=True)


def prepare(folder: Path, streams: list[str]) -> list[Row]:
    """Trains the default detector for each stream, and returns the rows that follow."""
    run("synth", "--out", folder, "--signals", len(SIGNALS))
    with (folder / "train.csv").open() as file:
        values = [line[1:] for line in csv.reader(file)][1:]
    rows = [(START + number, line[: len(SIGNALS)]) for number, line in enumerate(values)]
    half = len(rows) // 2
    (folder / "history.csv").write_bytes(as_csv([""], rows[:half])[0][1])
    run("train", folder / "history.csv", "-o", folder / "model")
    (folder / "models").mkdir()
    for name in streams:
        shutil.copy(folder / "model", folder / "models" / f"{name}.mscred")
    return rows[half:]


@contextmanager
def serving(folder: Path) -> Iterator[Callable[[list[Request]], bytes]]:
    """Gives a function that sends requests in turn. One with no body is a GET."""
    shutil.rmtree(folder / "data", ignore_errors=True)
    token = run("token", "create", "--data", folder / "data", "--role", "admin").strip()
    command = [PROGRAM, "serve", "--json", "--port", "0"]
    command += ["--data", str(folder / "data"), "--models", str(folder / "models")]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as server:
        assert server.stdout
        port = int(json.loads(server.stdout.readline())["url"].rpartition(":")[2])

        def send(requests: list[Request]) -> bytes:
            connection = http.client.HTTPConnection("127.0.0.1", port)
            for path, body in requests:
                headers = {"Authorization": f"Bearer {token}"}
                connection.request("POST" if body else "GET", path, body, headers)
                reply = connection.getresponse()
                text = reply.read()
                assert reply.status < 300, text
            return text

        try:
            yield send
        finally:
            server.kill()


def rate(
    folder: Path,
    streams: list[str],
    rows: list[Row],
    at_once: int,
    encode: Callable[[list[str], list[Row]], list[Request]],
) -> float:
    """Each sender has streams of its own, and a request has `at_once` rows of several."""
    together = max(1, BATCH_READINGS // (at_once * len(SIGNALS)))
    queues = [
        [
            request
            for first in range(0, len(rows), at_once)
            for at in range(0, len(own), together)
            for request in encode(own[at : at + together], rows[first : first + at_once])
        ]
        for own in (streams[sender::SENDERS] for sender in range(SENDERS))
    ]
    with serving(folder) as send, ThreadPoolExecutor(SENDERS) as pool:
        began = time.perf_counter()
        list(pool.map(send, queues))
        seconds = time.perf_counter() - began
        for stream in json.loads(send([("/api/v1/streams", b"")]))["streams"]:
            assert (stream["rows"], stream["last"]["status"]) == (len(rows), "ok"), stream
    return len(streams) * len(rows) * len(SIGNALS) / seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--streams", type=int, default=200)
    parser.add_argument("--rows", type=int, default=300, help="for each stream")
    parser.add_argument("--at-once", type=int, nargs="+", default=[10, 1])
    options = parser.parse_args()
    streams = [f"m{number}" for number in range(options.streams)]
    print(
        "| Rows of a stream at once | Way | Readings a second | Ratio to CSV |\n|--:|---|--:|--:|"
    )
    ways = {"CSV": as_csv, "Line protocol": as_lines, "Remote write": as_remote_write}
    with tempfile.TemporaryDirectory() as name:
        rows = prepare(Path(name), streams)[: options.rows]
        for at_once in options.at_once:
            rates = {way: rate(Path(name), streams, rows, at_once, ways[way]) for way in ways}
            for way, found in rates.items():
                print(
                    f"| {at_once} | {way} | {round(found, -2):,.0f} | {found / rates['CSV']:.2f} |"
                )


if __name__ == "__main__":
    main()
