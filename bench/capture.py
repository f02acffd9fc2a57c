"""Times `mscred capture` beside NFStream, and measures its memory under a flood.

    PYTHONPATH=examples build/venv/bin/python bench/capture.py

The traffic is simulated, and only ever in files.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import numpy as np
from network_traffic import START, SYN, Frame, office, pcap, tcp

PROGRAM = os.environ.get("MSCRED_PROGRAM", str(Path(__file__).parents[1] / "build/bin/mscred"))
PCAP_HEADER = 24
# Neither looks into payloads, and both count IP bytes and measure sizes and gaps.
PEER = """
import sys, time, nfstream
start = time.perf_counter()
flows = nfstream.NFStreamer(sys.argv[1], n_meters=int(sys.argv[3]), n_dissections=0,
    accounting_mode=1, statistical_analysis=True, decode_tunnels=False)
print(flows.to_csv(sys.argv[2]), time.perf_counter() - start)
"""


def write_traffic(path: Path) -> None:
    """The office's hours, with payloads, and a hundred times as fast."""
    with path.open("wb") as file:
        file.write(pcap([]))
        for part in range(40):
            frames = office(0, 24, seed=part)
            start = START + 900 * part
            whole = (
                Frame(start + one.time / 100, one.headers + bytes(one.payload_size))
                for one in frames
            )
            file.write(pcap(whole)[PCAP_HEADER:])


def write_flood(path: Path, millions: int) -> None:
    """A million SYNs a second, each from another address."""
    record = pcap([tcp(START, ("10.0.0.1", 1024), ("10.0.0.2", 80), SYN)])[PCAP_HEADER:]
    records = np.tile(np.frombuffer(record, np.uint8), (10**6, 1))
    numbers = np.arange(len(records))
    with path.open("wb") as file:
        file.write(pcap([]))
        for second in range(millions):
            fields = {
                0: (START + second + 0 * numbers, "<u4"),
                4: (numbers, "<u4"),
                42: (2**28 + second * 10**6 + numbers, ">u4"),
            }
            for place, (values, kind) in fields.items():
                records[:, place : place + 4] = values.astype(kind).view(np.uint8).reshape(-1, 4)
            file.write(records.tobytes())


def ours(path: Path, out: Path) -> tuple[dict[str, int], float, float]:
    """Its counts, seconds and peak megabytes."""
    start, peak = time.perf_counter(), 0
    command = [PROGRAM, "capture", str(path), "--out", str(out), "--json", "--quiet"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        assert process.stdout
        # The system's own count would include this process's memory before the fork.
        while process.poll() is None:
            words = Path(f"/proc/{process.pid}/status").read_text().partition("VmHWM:")[2].split()
            peak = int(words[0]) if words else peak
            time.sleep(0.01)
        return json.load(process.stdout), time.perf_counter() - start, peak / 1000


def peer(path: Path, out: Path, meters: int) -> list[float]:
    command = [sys.executable, "-c", PEER, str(path), str(out), str(meters)]
    return [float(word) for word in subprocess.check_output(command).split()[-2:]]


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        path, out = Path(folder, "capture.pcap"), Path(folder, "out.csv")
        write_traffic(path)
        counts = ours(path, out)[0]
        seconds = median(ours(path, out)[1] for _ in range(3))
        flows, theirs = min(
            (peer(path, out, meters) for meters in {1, len(os.sched_getaffinity(0))}),
            key=lambda each: each[1],
        )
        print(f"{counts['packets']:,} packets in {path.stat().st_size / 1e6:,.0f} MB")
        print(f"mscred: {counts['connections']:,} connections, {seconds:.2f} s")
        print(f"NFStream: {flows:,.0f} flows, {theirs:.2f} s; ratio {theirs / seconds:.1f}")
        for millions in 1, 10:
            write_flood(path, millions)
            counts, seconds, megabytes = ours(path, Path(os.devnull))
            evicted = f"{counts['evicted']:,} of {counts['connections']:,} half-open evicted"
            print(f"{evicted}: {seconds:.1f} s, {megabytes:.0f} MB")


if __name__ == "__main__":
    main()
