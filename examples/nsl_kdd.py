"""Turns the public NSL-KDD files into train.csv and test.csv.

    python3 examples/nsl_kdd.py FOLDER OUT

FOLDER holds KDDTrain+.txt, KDDTest+.txt and field_names.csv, as in github.com/defcom17/NSL_KDD.
The column `class` is the usual five-class grouping, and `attack` the attack's own name. The
data and its labels are by Tavallaee, Bagheri, Lu and Ghorbani (2009).
"""

import argparse
import csv
from pathlib import Path

ATTACKS = {
    "normal": "normal",
    "DoS": "back land neptune pod smurf teardrop apache2 mailbomb processtable udpstorm",
    "Probe": "ipsweep nmap portsweep satan mscan saint",
    "R2L": "ftp_write guess_passwd imap multihop phf spy warezclient warezmaster sendmail named "
    "snmpgetattack snmpguess xlock xsnoop worm",
    "U2R": "buffer_overflow loadmodule perl rootkit httptunnel ps sqlattack xterm",
}
CLASS_OF = {attack: group for group, attacks in ATTACKS.items() for attack in attacks.split()}
FEATURES = 41


def convert(folder: Path, out: Path) -> None:
    names = [row[0] for row in csv.reader((folder / "field_names.csv").read_text().splitlines())]
    out.mkdir(parents=True, exist_ok=True)
    for source, target in (("KDDTrain+.txt", "train.csv"), ("KDDTest+.txt", "test.csv")):
        with (folder / source).open(newline="") as lines, (out / target).open("w") as file:
            writer = csv.writer(file, lineterminator="\n")
            writer.writerow([*names[:FEATURES], "attack", "class"])
            # The last field rates a record's difficulty, and would give its class away.
            writer.writerows([*row[:-1], CLASS_OF[row[FEATURES]]] for row in csv.reader(lines))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Turn NSL-KDD into CSV files")
    parser.add_argument("folder", type=Path)
    parser.add_argument("out", type=Path)
    convert(**vars(parser.parse_args()))
