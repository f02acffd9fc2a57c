"""Writes captures of a simulated office. It sends nothing.

    python3 examples/network_traffic.py FOLDER

ordinary.pcap has a day and two hours. In scan.pcap, the next three hours, 10.0.0.66 also tries a
port of a server about once a minute. As with `tcpdump -s`, the files hold only the headers.
"""

import argparse
import ipaddress
import random
import struct
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

START = 1_772_409_600
HOUR = 3600
SCANNER = "10.0.0.66"
FIN, SYN, RST, PSH, ACK = 1, 2, 4, 8, 16
ICMP, TCP, UDP = 1, 6, 17
ETHERNET = 1

End = tuple[str, int]


class Frame(NamedTuple):
    time: float
    headers: bytes
    payload_size: int = 0


@cache
def packed(address: str) -> bytes:
    return ipaddress.ip_address(address).packed


def ip(source: str, destination: str, protocol: int, size: int, fragment: int = 0) -> bytes:
    """The Ethernet and IP headers before `size` bytes."""
    ends = packed(source) + packed(destination)
    if ":" in source:
        return bytes(12) + struct.pack("!HIHBB", 0x86DD, 6 << 28, size, protocol, 64) + ends
    header = struct.pack("!HHHHHBBH", 0x0800, 0x4500, 20 + size, 1, fragment, 64, protocol, 0)
    return bytes(12) + header + ends


def tcp(time: float, source: End, to: End, flags: int, size: int = 0, sequence: int = 0) -> Frame:
    header = struct.pack("!HHIIBBHI", source[1], to[1], sequence, 0, 0x50, flags, 65535, 0)
    return Frame(time, ip(source[0], to[0], TCP, 20 + size) + header, size)


def udp(time: float, source: End, to: End, size: int = 0) -> Frame:
    header = struct.pack("!HHHH", source[1], to[1], 8 + size, 0)
    return Frame(time, ip(source[0], to[0], UDP, 8 + size) + header, size)


def icmp(time: float, source: str, to: str, kind: int, code: int = 0, size: int = 56) -> Frame:
    return Frame(time, ip(source, to, ICMP, 8 + size) + bytes([kind, code]) + bytes(6), size)


def pcap(frames: Iterable[Frame], link_type: int = ETHERNET) -> bytes:
    parts = [struct.pack("<IHHQII", 0xA1B2C3D4, 2, 4, 0, 65535, link_type)]
    for time, headers, payload_size in frames:
        seconds, microseconds = divmod(round(time * 1e6), 10**6)
        sizes = len(headers), len(headers) + payload_size
        parts += [struct.pack("<IIII", seconds, microseconds, *sizes), headers]
    return b"".join(parts)


def session(
    time: float, client: End, server: End, asked: int, answers: Iterable[int], delay: float = 0.01
) -> list[Frame]:
    """A whole TCP connection."""
    ways = (client, server), (server, client)
    steps = [(0, SYN, 0), (1, SYN | ACK, 0), (0, ACK, 0), (0, PSH | ACK, asked)]
    steps += [(1, ACK, size) for size in answers]
    steps += [(0, FIN | ACK, 0), (1, FIN | ACK, 0), (0, ACK, 0)]
    return [
        tcp(time + number * delay, *ways[way], flags, size)
        for number, (way, flags, size) in enumerate(steps)
    ]


def visit(time: float, host: str, draw: random.Random) -> Iterator[Frame]:
    """A look-up, and a few connections to the web, of which one in fifty fails."""
    client, names = (host, draw.randrange(32768, 61000)), ("10.0.0.2", 53)
    yield udp(time, client, names, draw.randrange(28, 60))
    yield udp(time + draw.uniform(0.001, 0.05), names, client, draw.randrange(60, 300))
    for _ in range(draw.randint(1, 4)):
        time += draw.uniform(0.05, 2)
        client = host, draw.randrange(32768, 61000)
        server = f"198.51.100.{draw.randrange(1, 200)}", draw.choice([443, 443, 443, 80])
        if draw.random() < 0.02:
            yield from (tcp(time + retry, client, server, SYN) for retry in (0, 1, 3))
            continue
        answers = [1460] * int(draw.expovariate(0.4)) + [draw.randrange(100, 1400)]
        delay = draw.lognormvariate(-4, 0.7)
        yield from session(time, client, server, draw.randrange(200, 900), answers, delay)


def office(start: float, hours: int, seed: int) -> list[Frame]:
    draw = random.Random(seed)
    frames: list[Frame] = []
    for time in range(int(start), int(start) + hours * HOUR, 20):
        host, port = f"10.0.0.{draw.randrange(10, 30)}", draw.randrange(32768, 61000)
        if draw.random() < (0.7 if 8 <= time // HOUR % 24 < 18 else 0.25):
            frames += visit(time + draw.uniform(0, 20), host, draw)
        if draw.random() < 0.1:
            answers = [1460] * draw.randrange(2, 12)
            frames += session(time + 3, (host, port), ("10.0.0.3", 445), 300, answers, 0.001)
        if time % 600 == 0:
            frames += [icmp(time, "10.0.0.4", host, 8), icmp(time + 0.001, host, "10.0.0.4", 0)]
    return sorted(frames)


def slow_scan(start: float, probes: int, seed: int = 0, pause: float = 60) -> list[Frame]:
    """Most ports are closed, and the firewall drops what comes for the others."""
    draw = random.Random(seed)
    frames = []
    for number, port in enumerate(draw.sample(range(1, 10_000), probes)):
        time = start + pause * (number + draw.random())
        scanner, target = (SCANNER, draw.randrange(32768, 61000)), ("10.0.0.3", port)
        frames.append(tcp(time, scanner, target, SYN))
        if draw.random() < 0.8:
            frames.append(tcp(time + 0.001, target, scanner, RST | ACK))
    return frames


def write(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "ordinary.pcap").write_bytes(pcap(office(START, 26, seed=0)))
    later = START + 26 * HOUR
    frames = office(later, 3, seed=1) + slow_scan(later + HOUR, 100)
    (folder / "scan.pcap").write_bytes(pcap(sorted(frames)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Write captures of a simulated office")
    parser.add_argument("folder", type=Path)
    write(parser.parse_args().folder)
