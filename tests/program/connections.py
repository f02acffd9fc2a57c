"""Records for formats/gateway-v1.mscred, which is a classifier that `serve --demo` trained."""

import random
from pathlib import Path

GATEWAY = Path(__file__).parent / "formats/gateway-v1.mscred"
COLUMNS = ["service", "state", "seconds", "bytes_in", "bytes_out", "failed_logins", "recent"]
ORDINARY = dict(zip(COLUMNS, ["https", "closed", 2, 900, 8000, 0, 2], strict=True))
FLOOD = dict(zip(COLUMNS, ["https", "half-open", 0.01, 60, 1, 0, 300], strict=True))
LEAK = ORDINARY | {"seconds": 900, "bytes_out": 90_000_000}
COMMON = ["https"] * 5 + ["http", "http", "dns", "dns", "smtp", "ssh"]
RARE = ["ftp", "ldap", "ntp", "rdp", "smb", "snmp", "sql", "telnet"]
START = 1_700_000_000


def record(kind, source="203.0.113.7", destination="10.0.0.1", **more):
    return kind | {"source": source, "destination": destination} | more


def office(first, end, scan_every=None):
    """A record a second from ten desks to three servers, and perhaps a slow scan among them."""
    chance = random.Random(first)
    records = []
    for second in range(first, end):
        ends = f"10.0.1.{chance.randrange(10)}", f"10.0.0.{chance.randrange(3)}"
        records.append(record(ORDINARY, *ends, service=chance.choice(COMMON), time=START + second))
        if scan_every and second % scan_every == 0:
            ends = "198.51.100.77", f"10.0.2.{second // scan_every % 250}"
            records.append(
                record(ORDINARY, *ends, service=chance.choice(RARE), time=START + second)
            )
    return records


def as_csv(records):
    return "".join(
        ",".join(map(str, row)) + "\n" for row in [records[0], *map(dict.values, records)]
    )


def send(server, records, **options):
    return server.post("streams/gateway/records", records, role="ingest", **options)
