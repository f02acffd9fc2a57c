"""Turns the public NSL-KDD files into train.csv and test.csv.

    python3 examples/nsl_kdd.py FOLDER OUT

FOLDER holds KDDTrain+.txt and KDDTest+.txt. The column `class` is the usual five-class grouping
of the attacks. The data and its labels are by Tavallaee, Bagheri, Lu and Ghorbani (2009).
"""

import argparse
import csv
import sys
from collections.abc import Iterable
from pathlib import Path

FEATURES = (
    "duration,protocol_type,service,flag,src_bytes,dst_bytes,land,wrong_fragment,urgent,hot,"
    "num_failed_logins,logged_in,num_compromised,root_shell,su_attempted,num_root,"
    "num_file_creations,num_shells,num_access_files,num_outbound_cmds,is_host_login,"
    "is_guest_login,count,srv_count,serror_rate,srv_serror_rate,rerror_rate,srv_rerror_rate,"
    "same_srv_rate,diff_srv_rate,srv_diff_host_rate,dst_host_count,dst_host_srv_count,"
    "dst_host_same_srv_rate,dst_host_diff_srv_rate,dst_host_same_src_port_rate,"
    "dst_host_srv_diff_host_rate,dst_host_serror_rate,dst_host_srv_serror_rate,"
    "dst_host_rerror_rate,dst_host_srv_rerror_rate"
)
ATTACKS = {
    "normal": "normal",
    "DoS": "back land neptune pod smurf teardrop apache2 mailbomb processtable udpstorm",
    "Probe": "ipsweep nmap portsweep satan mscan saint",
    "R2L": "ftp_write guess_passwd imap multihop phf spy warezclient warezmaster sendmail named "
    "snmpgetattack snmpguess xlock xsnoop worm",
    "U2R": "buffer_overflow loadmodule perl rootkit httptunnel ps sqlattack xterm",
}
CLASS_OF = {attack: group for group, attacks in ATTACKS.items() for attack in attacks.split()}
ATTACK_FIELD = FEATURES.count(",") + 1


def read(path: Path) -> list[list[str]]:
    """Each record's features and then its attack's name, without the rating of its difficulty."""
    rows = [row[: ATTACK_FIELD + 1] for row in csv.reader(path.read_text().splitlines()) if row]
    for number, row in enumerate(rows, 1):
        if len(row) <= ATTACK_FIELD or row[-1] not in CLASS_OF:
            sys.exit(f"error: {path}, record {number}: field 42 names none of NSL-KDD's attacks.")
    return rows


def write(rows: Iterable[list[str]], path: Path) -> Path:
    """The attack's name stays out, as it would give the class away."""
    lines = [",".join([*row[:-1], CLASS_OF[row[-1]]]) for row in rows]
    path.write_text("\n".join([FEATURES + ",class", *lines, ""]))
    return path


def convert(folder: Path, out: Path) -> None:
    out.mkdir(parents=True, exist_ok=True)
    write(read(folder / "KDDTrain+.txt"), out / "train.csv")
    write(read(folder / "KDDTest+.txt"), out / "test.csv")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Turn NSL-KDD into CSV files")
    parser.add_argument("folder", type=Path)
    parser.add_argument("out", type=Path)
    convert(**vars(parser.parse_args()))
