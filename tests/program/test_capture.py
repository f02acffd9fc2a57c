"""`mscred capture`, on files that the tests write."""

import gzip
import json
import struct
from types import SimpleNamespace

import pandas as pd
import pytest
from network_traffic import (
    ACK,
    FIN,
    RST,
    START,
    SYN,
    UDP,
    Frame,
    icmp,
    ip,
    office,
    pcap,
    session,
    slow_scan,
    tcp,
    udp,
)
from nsl_kdd import FEATURES

A, B = ("10.0.0.1", 40000), ("10.0.0.2", 8081)
TALK = session(START, A, B, 100, [1460, 50])
VOLUME = ["source_packets", "destination_packets", "source_ip_bytes", "destination_ip_bytes"]


@pytest.fixture
def capture(mscred, tmp_path):
    def run(content, *flags):
        (tmp_path / "in").write_bytes(pcap(content) if isinstance(content, list) else content)
        done = mscred("capture", tmp_path / "in", "--out", tmp_path / "out.csv", "--json", *flags)
        rows = pd.read_csv(tmp_path / "out.csv").sort_values(
            "time", kind="stable", key=lambda times: pd.to_datetime(times, format="ISO8601")
        )
        return SimpleNamespace(rows=rows.reset_index(drop=True), **json.loads(done.stdout))

    return run


@pytest.mark.parametrize(
    ("name", "zeeks"),
    [
        ("wikipedia", [34, 126, 22896]),
        ("ftp-ipv6", [6, 136, 14575]),
        ("mixed-vlan-mpls", [3, 47, 15327]),
        ("q-in-q", [2, 4, 700]),
    ],
)
def test_connections_packets_and_bytes_are_zeeks(capture, public_data, name, zeeks):
    rows = capture((public_data / f"pcaps/{name}.pcap").read_bytes()).rows
    assert [len(rows), rows[VOLUME[:2]].sum().sum(), rows[VOLUME[2:]].sum().sum()] == zeeks


def test_a_connection_has_its_ends_sizes_and_gaps(capture):
    assert capture(TALK).rows.to_dict("records") == [
        {
            "time": "2026-03-02T00:00:00Z",
            "source": A[0],
            "source_port": A[1],
            "destination": B[0],
            "destination_port": B[1],
            "protocol": "tcp",
            "duration": 0.08,
            "source_packets": 5,
            "destination_packets": 4,
            "source_ip_bytes": 300,
            "destination_ip_bytes": 1670,
            "service": "other",
            "state": "SF",
            "source_flags": "SAF",
            "destination_flags": "SAF",
            "source_mean_size": 60,
            "destination_mean_size": 417,
            "source_largest": 140,
            "destination_largest": 1500,
            "mean_gap": 0.01,
            "longest_gap": 0.01,
            "recent_connections": 1,
            "recent_destinations": 1,
            "recent_ports": 1,
            "recent_unanswered": 0,
        }
    ]


LINKS = {
    "vlans": (1, "00" * 12 + "88a8 0001 8100 0002 0800"),
    "mpls": (1, "00" * 12 + "8847 00001040 00002140"),
    "pseudowire": (1, "00" * 12 + "8847 00002140 00000000" + "00" * 12 + "0800"),
    "pppoe": (1, "00" * 12 + "8100 0002 8864 11000001 05dc 0021"),
    "snap": (1, "00" * 12 + "0100 aaaa03 000000 0800"),
    "cooked": (113, "00" * 14 + "0800"),
    "cooked 2": (276, "0800" + "00" * 18),
    "loopback": (0, "02000000"),
    "ppp": (9, "ff03 0021"),
    "raw": (101, ""),
}


@pytest.mark.parametrize("link", LINKS)
def test_the_link_changes_nothing(capture, link):
    kind, header = LINKS[link]
    frames = [one._replace(headers=bytes.fromhex(header) + one.headers[14:]) for one in TALK]
    pd.testing.assert_frame_equal(capture(pcap(frames, kind)).rows, capture(TALK).rows)


def pcapng(frames):
    def block(kind, body):
        body += bytes(-len(body) % 4)
        return struct.pack("<II", kind, len(body) + 12) + body + struct.pack("<I", len(body) + 12)

    blocks = [
        block(0x0A0D0D0A, struct.pack("<IHHq", 0x1A2B3C4D, 1, 0, -1)),
        block(1, struct.pack("<HHI", 1, 0, 0)),
    ]
    for time, headers, size in frames:
        head = struct.pack(
            "<5I", 0, *divmod(round(time * 1e6), 2**32), len(headers), len(headers) + size
        )
        blocks.append(block(6, head + headers))
    return b"".join(blocks)


def test_nor_does_the_way_in_which_it_was_saved(capture, mscred, tmp_path):
    plain = capture(TALK).rows
    padded = [Frame(time, headers + bytes(size + 6)) for time, headers, size in TALK]
    for content in pcapng(TALK), gzip.compress(pcap(TALK)), padded:
        pd.testing.assert_frame_equal(capture(content).rows, plain)
    (tmp_path / "1").write_bytes(pcap(TALK[:4]))
    (tmp_path / "2").write_bytes(pcap(TALK[4:]))
    with (tmp_path / "2").open() as rest:
        mscred("capture", tmp_path / "1", "-", "--out", tmp_path / "both.csv", stdin=rest)
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "both.csv"), plain)


def exchange(steps):
    """Each is seconds, whether the server sends, flags, and perhaps a sequence number."""
    return [
        tcp(START + time, *((B, A) if back else (A, B)), flags, 0, *rest)
        for time, back, flags, *rest in steps
    ]


OPENED = [(0, 0, SYN), (0.1, 1, SYN | ACK), (0.2, 0, ACK)]
CLOSED = [*OPENED, (1, 0, FIN | ACK), (1.1, 1, FIN | ACK)]


@pytest.mark.parametrize(
    ("steps", "states"),
    [
        ([(time, 0, SYN) for time in (0, 1, 3, 7)], "S0 S0"),
        ([(0, 0, SYN, 1), (1, 0, SYN, 2)], "S0 S0"),
        ([(0, 0, SYN), (0.1, 1, RST | ACK), (0.5, 0, SYN), (0.6, 1, RST | ACK)], "REJ REJ"),
        ([*OPENED, (299, 0, ACK)], "S1"),
        ([*OPENED, (301, 0, ACK)], "S1 OTH"),
        ([*OPENED, (1, 0, RST)], "RSTO"),
        ([*OPENED, (1, 1, RST)], "RSTR"),
        ([*OPENED, (1, 0, FIN | ACK), (60, 1, ACK)], "S2"),
        ([*CLOSED, (5, 0, ACK)], "SF"),
        ([*CLOSED, (5, 0, ACK), (7, 0, ACK)], "SF OTH"),
        ([*CLOSED, (2, 0, SYN, 9)], "SF S0"),
        ([(0, 1, SYN | ACK), (0.1, 0, SYN, 5), (0.2, 0, ACK)], "S1"),
    ],
)
def test_tcp_connections_begin_and_end_as_in_zeek(capture, steps, states):
    rows = capture(exchange(steps)).rows
    assert (" ".join(rows.state), set(rows.source)) == (states, {A[0]})


def test_udp_icmp_and_ipv6(capture):
    six, names = ("2001:db8::1", 5000), ("2001:db8::2", 53)
    options = (
        ip(six[0], names[0], 0, 16) + bytes([UDP]) + bytes(7) + udp(0, six, names).headers[-8:]
    )
    frames = [
        udp(START, names, six, 9),
        Frame(START + 1, options),
        udp(START + 2, A, B),
        udp(START + 63, B, A),
    ]
    frames += [
        icmp(START + 70, A[0], B[0], 8),
        icmp(START + 71, B[0], A[0], 0),
        icmp(START + 72, B[0], A[0], 3, 1),
    ]
    assert capture(frames).rows[
        ["source", "destination_port", "service", *VOLUME]
    ].values.tolist() == [
        [six[0], 53, "dns", 1, 1, 56, 57],
        [A[0], B[1], "other", 1, 0, 28, 0],
        [B[0], A[1], "other", 1, 0, 28, 0],
        [A[0], 0, "ping", 1, 1, 84, 84],
        [B[0], 1, "icmp", 1, 0, 84, 0],
    ]


@pytest.mark.parametrize("ends", [(A, B), (("2001:db8::1", 1), ("2001:db8::2", 2))])
def test_fragments_count_as_their_datagram_in_any_order(capture, ends):
    (source, _), (to, _) = ends
    whole = tcp(START, *ends, SYN, 1000)
    body = whole.headers[-20:] + bytes(1000)

    def fragment(first, end):
        more = end < len(body)
        if ":" in source:
            header = ip(source, to, 44, 8 + end - first) + struct.pack(
                "!BBHI", 6, 0, first | more, 7
            )
        else:
            header = ip(source, to, 6, end - first, first // 8 | more << 13)
        return Frame(START, header + body[first:end])

    parts = [fragment(512, 1020), fragment(0, 8), fragment(8, 512)]
    pd.testing.assert_frame_equal(capture(parts).rows, capture([whole]).rows)
    assert (capture(parts[:2]).connections, capture(parts[:2]).skipped) == (0, 2)
    overlapping = capture([fragment(0, 24), *parts], "--features", "kdd").rows
    assert overlapping.wrong_fragment.tolist() == [2]


def test_cut_and_malformed_packets_are_counted_and_skipped(capture):
    headers = tcp(START, ("10.9.9.9", 1), B, SYN).headers
    bad = [Frame(START, headers[:size], 54 - size) for size in (0, 13, 30, 53)]
    bad += [
        Frame(START, headers[:place] + bytes([value]) + headers[place + 1 :])
        for place, value in [(14, 0x41), (14, 0x75), (16, 9), (46, 0x10), (46, 0xF0)]
    ]
    found = capture([*bad, Frame(START, bytes(12) + b"\x08\x06" + bytes(28)), *TALK])
    assert (found.connections, found.skipped, found.not_ip) == (1, len(bad), 1)
    assert "skipped 9 packets" in found.warnings[0]


@pytest.mark.parametrize("save", [pcap, pcapng])
def test_a_cut_file_gives_what_it_holds(capture, save):
    found = capture(save(TALK)[:-20])
    assert (found.rows[VOLUME[:2]].sum().sum(), len(found.warnings)) == (8, 1)
    assert "cut short or damaged after 8 packets" in found.warnings[0]


def test_a_cut_archive_does_too(capture):
    frames = office(START, 8, seed=0)
    found = capture(gzip.compress(pcap(frames))[:-5000])
    assert len(frames) / 2 < found.packets < len(frames)
    assert "cut short" in found.warnings[0]


def test_a_wrong_time_does_not_join_what_follows(capture):
    frames = [udp(START + 10**8, A, B), udp(START, A, B), udp(START + 100, A, B)]
    assert capture(frames).connections == 3


@pytest.mark.parametrize(
    ("content", "flags", "cause"),
    [
        (b"", [], "is empty"),
        (b"time,flow\n1,2\n" * 9, [], "no pcap or pcapng"),
        (pcap(TALK, 105), [], "802.11"),
        (pcap(TALK), ["--filter", "port ("], "filter"),
    ],
    ids=["empty", "csv", "wireless", "filter"],
)
def test_a_refusal_names_its_cause_and_keeps_the_old_output(
    mscred, tmp_path, content, flags, cause
):
    (tmp_path / "in").write_bytes(content)
    (tmp_path / "out").write_text("old")
    assert (
        cause
        in mscred("capture", tmp_path / "in", "--out", tmp_path / "out", *flags, status=2).stderr
    )
    assert (tmp_path / "out").read_text() == "old"


def test_a_filter_chooses_packets(capture):
    assert set(capture(office(START, 1, seed=0), "--filter", "udp port 53").rows.service) == {"dns"}


def test_counts_follow_the_order_of_starts(capture):
    scan = capture(slow_scan(START, 30, pause=10)).rows
    assert scan.recent_ports.tolist() == scan.recent_unanswered.tolist() == list(range(1, 31))
    assert set(scan.recent_destinations) == {1}

    flood = [tcp(START + 0.3 + i / 8, (A[0], 1000 + i), (B[0], 80), SYN) for i in range(30)]
    rows = capture([udp(START, A, (B[0], 123)), *flood], "--features", "kdd").rows
    names = FEATURES.split(",")
    assert set(names[:9] + names[22:]) == set(names) & set(rows)
    wanted = [
        "count",
        "srv_count",
        "serror_rate",
        "same_srv_rate",
        "diff_srv_rate",
        "dst_host_count",
    ]
    assert rows.loc[[3, 30], wanted].values.tolist() == [
        [4, 3, 0.75, 0.75, 0.5, 4],
        [17, 17, 1, 1, 0, 31],
    ]
    assert rows.loc[:1, ["service", "flag"]].values.tolist() == [["ntp_u", "SF"], ["http", "S0"]]


ZEEK = {
    "ts": START + 0.5,
    "uid": "C1",
    "id.orig_h": A[0],
    "id.orig_p": A[1],
    "id.resp_h": B[0],
    "id.resp_p": 80,
    "proto": "tcp",
    "service": "http",
    "duration": 0.25,
    "orig_bytes": 100,
    "resp_bytes": 1510,
    "conn_state": "SF",
    "local_orig": True,
    "history": "ShADdFf",
    "orig_pkts": 5,
    "orig_ip_bytes": 300,
    "resp_pkts": 4,
    "resp_ip_bytes": 1670,
}
REFUSED = {name: value for name, value in ZEEK.items() if name not in ("service", "duration")}
REFUSED |= {"history": "Sr", "conn_state": "REJ", "orig_pkts": 1, "resp_pkts": 1, "ts": START + 1}


def zeek_json(records):
    return "".join(json.dumps(one) + "\n" for one in records).encode()


def zeek_tabs(records):
    lines = ["#separator \\x09", "#path\tconn", "\t".join(["#fields", *ZEEK])]
    lines += [
        "\t".join(str(one.get(name, "-")).replace("True", "T") for name in ZEEK) for one in records
    ]
    return "\n".join([*lines, "#close\t2026-03-02-01-00-00", ""]).encode()


def suricata(records):
    def event(one):
        start, end = (
            pd.Timestamp(one["ts"] + late, unit="s", tz="Europe/Paris").strftime(
                "%Y-%m-%dT%H:%M:%S.%f%z"
            )
            for late in (0, one.get("duration", 0))
        )
        flow = {"start": start, "end": end, "age": 0, "state": "closed"}
        for way, side in ("toserver", "orig"), ("toclient", "resp"):
            flow[f"pkts_{way}"] = one[f"{side}_pkts"]
            flow[f"bytes_{way}"] = one[f"{side}_ip_bytes"] + 14 * one[f"{side}_pkts"]
        flags = ("02", "14") if one["conn_state"] == "REJ" else ("1b", "1b")
        ends = {"src_ip": A[0], "src_port": A[1], "dest_ip": B[0], "dest_port": 80, "proto": "TCP"}
        tcp = {"tcp_flags_ts": flags[0], "tcp_flags_tc": flags[1], "state": "closed"}
        return {"timestamp": end, "event_type": "flow", **ends, "flow": flow, "tcp": tcp}

    return zeek_json(
        [
            {"timestamp": "2026-03-02T00:00:00", "event_type": "stats", "stats": {}},
            *map(event, records),
        ]
    )


@pytest.mark.parametrize("log", [zeek_tabs, zeek_json, suricata])
def test_a_log_gives_the_same_connections(capture, log):
    rows = capture(gzip.compress(log([ZEEK, REFUSED]))).rows
    assert rows[
        ["time", "duration", "state", "service", *VOLUME, "recent_unanswered"]
    ].values.tolist() == [
        ["2026-03-02T00:00:00.5Z", 0.25, "SF", "http", 5, 4, 300, 1670, 0],
        ["2026-03-02T00:00:01Z", 0, "REJ", "http", 1, 1, 300, 1670, 1],
    ]


@pytest.mark.parametrize("log", [zeek_tabs, zeek_json, suricata])
def test_a_log_is_records_too(mscred, tmp_path, log):
    usual = [
        ZEEK | {"uid": f"C{i}", "ts": START + 900 * i, "resp_ip_bytes": 1600 + i % 99}
        for i in range(200)
    ]
    (tmp_path / "usual.log").write_bytes(log(usual))
    (tmp_path / "new.log").write_bytes(log([REFUSED | {"ts": START + 10**6}]))
    mscred("capture", "usual.log", "--out", "usual.csv", cwd=tmp_path)
    for source in "usual.log", "usual.csv":
        mscred("classify", "train", source, "-o", "model", cwd=tmp_path)
        for name, least, most in ("usual.log", 0, 20), ("new.log", 1, 1):
            done = mscred("classify", "predict", "model", name, "--json", cwd=tmp_path)
            assert least <= json.loads(done.stdout)["verdicts"]["suspect"] <= most


def test_a_fault_in_a_log_names_its_line(mscred, tmp_path):
    (tmp_path / "conn.log").write_bytes(zeek_tabs([ZEEK, ZEEK | {"id.resp_p": 70000}]))
    done = mscred("capture", tmp_path / "conn.log", "--out", tmp_path / "out", status=2)
    assert 'line 5: "id.resp_p" is "70000"' in done.stderr


@pytest.mark.parametrize("log", [zeek_tabs, zeek_json, suricata])
def test_a_cut_log_gives_its_whole_lines(capture, log):
    content = log([ZEEK, REFUSED]).partition(b"#close")[0]
    found = capture(content[:-30])
    assert (found.connections, "cut short" in found.warnings[0]) == (1, True)
    assert (capture(content[:-1]).connections, capture(content[:-1]).warnings) == (2, [])


def test_other_logs_and_events_are_no_connections(capture, mscred, tmp_path):
    assert "no connections" in capture(zeek_tabs([])).warnings[0]
    lookups = zeek_json([{"timestamp": "", "flow_id": 1, "event_type": "dns"}] * 5000)
    assert capture(lookups + suricata([ZEEK])).connections == 1
    (tmp_path / "dns.log").write_bytes(zeek_tabs([ZEEK]).replace(b"conn_state", b"query"))
    assert (
        "another of Zeek's logs"
        in mscred("capture", tmp_path / "dns.log", "-o", tmp_path / "o", status=2).stderr
    )
