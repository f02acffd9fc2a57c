"""Rows to stream, and what `detect` makes of them."""

import csv
import io
import itertools
import json
import tempfile
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import pytest

# In the test file of the `quick` and `small` fixtures, the first incident is open after this many
# rows, and closed after that many. The second has not begun.
OPEN, CLOSED = 240, 520


@dataclass
class Feed:
    rows: list[dict]

    @classmethod
    def read(cls, path):
        return cls.parse(Path(path).read_text())

    @classmethod
    def parse(cls, text):
        rows = list(csv.DictReader(text.splitlines()))
        signals = [name for name in rows[0] if name not in ("time", "anomaly")]
        return cls([{"time": row["time"]} | {s: float(row[s]) for s in signals} for row in rows])

    def __len__(self):
        return len(self.rows)

    def __getitem__(self, part):
        return Feed(self.rows[part])

    def __add__(self, other):
        return Feed(self.rows + other.rows)

    @property
    def csv(self):
        text = io.StringIO()
        writer = csv.DictWriter(text, list(self.rows[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(self.rows)
        return text.getvalue()

    @property
    def times(self):
        """As the program writes them."""
        return [row["time"].replace(" ", "T") for row in self.rows]

    def pieces(self, *sizes):
        start = 0
        for size in itertools.cycle(sizes):
            if start >= len(self):
                return
            yield self[start : start + size]
            start += size

    def changed(self, change):
        """`change(index, row)` gives the cells to replace or add."""
        return Feed([row | change(index, row) for index, row in enumerate(self.rows)])

    def with_a_mild_fault(self):
        """Well before the first incident, and of low severity for the `quick` model."""
        return self.changed(lambda i, row: {"m02": row["m02"] + 0.7 * (70 <= i < 80)})

    def without(self, name):
        return Feed([{k: v for k, v in row.items() if k != name} for row in self.rows])

    def renamed(self, names):
        return Feed([{names.get(k, k): v for k, v in row.items()} for row in self.rows])

    def delayed(self, seconds):
        """`seconds` is one number, or one for each row."""
        delays = np.broadcast_to(seconds, len(self))

        def later(index, row):
            delay = timedelta(seconds=int(delays[index]))
            return {"time": str(datetime.fromisoformat(row["time"]) + delay)}

        return self.changed(later)

    def train(self, mscred, model, *flags):
        mscred("train", "-", "-o", model, "--detector", "linear,pca", *flags, input=self.csv)
        return model

    def detect(self, mscred, model):
        with tempfile.TemporaryDirectory() as folder:
            scores = Path(folder, "scores.csv")
            flags = ("--scores", scores, "--contributions", "--json")
            done = mscred("detect", model, "-", *flags, input=self.csv)
            lines = csv.DictReader(scores.read_text().splitlines())
        return Detected(list(map(result_of, lines)), json.loads(done.stdout)["events"])


def rows_of(path):
    with open(path, newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def result_of(line):
    time, score, alarm, status = (line.pop(key) for key in ("time", "score", "alarm", "status"))
    blame = {signal: float(part or 0) for signal, part in line.items()}
    return {
        "time": time,
        "score": float(score) if score else None,
        "alarm": alarm == "1",
        "status": status,
        "causes": sorted(blame, key=blame.get, reverse=True)[:3] if alarm == "1" else [],
        "blame": blame,
    }


@dataclass
class Detected:
    results: list[dict]
    events: list[dict]


def assert_same_results(found, expected):
    assert len(found) == len(expected)
    for ours, theirs in zip(found, expected, strict=True):
        for key in ("time", "status", "alarm", "causes"):
            assert ours[key] == theirs[key], ours
        assert ours["score"] == (theirs["score"] and pytest.approx(theirs["score"], rel=1e-3)), ours


def assert_same_incidents(incidents, events):
    incidents = sorted(incidents, key=lambda incident: incident["start_at"])
    keys = ("start", "end", "peak_time", "severity", "first_mover")
    assert [[i[key] for key in keys] for i in incidents] == [
        [e[key] for key in keys] for e in events
    ]
    for incident, event in zip(incidents, events, strict=True):
        assert incident["peak_score"] == pytest.approx(event["peak_score"], rel=1e-3)
        assert incident["summary"] == event["summary"]
        assert incident["causes"][0] == event["causes"][0]["signal"]
        for key in ("share", "observed", "expected"):
            assert incident["blame"][0][key] == pytest.approx(event["causes"][0][key], rel=1e-3)


def jittered(train, test):
    random = np.random.default_rng(0)
    return [feed.delayed(random.integers(-9, 10, len(feed))) for feed in (train, test)], []


def off_the_minute(train, test):
    return [train, test.delayed(17)], []


def with_gaps(train, test):
    """Two lost rows, an outage, and a sensor that is gone for a while."""
    test = test.changed(lambda index, _: {"m02": None} if 420 <= index < 440 else {})
    return [train, test[:60] + test[62:100] + test[130:]], []


def several_rows_a_step(train, test):
    return [train, test], ["--step", "3min"]


def with_a_stop(train, test):
    def speed(index, _):
        return {"rpm": 0 if 70 <= index < 100 else 1500}

    flags = ["--off-when", "rpm<100", "--ignore", "rpm"]
    return [train.changed(speed), test.changed(speed)], flags


def with_a_running_total(train, test):
    """The meter is reset once."""

    def metered(feed):
        total = np.cumsum([2 + row["m01"] for row in feed.rows]).round(4)
        return feed.changed(lambda i, _: {"energy": float(total[i] - (i >= 120) * total[119])})

    return [metered(train), metered(test)], []


def long_layout(train, test):
    def melted(feed):
        return Feed(
            [
                {"time": row["time"], "tag": name, "value": row[name]}
                for row in feed.rows
                for name in row
                if name != "time"
            ]
        )

    return [melted(train), melted(test)], []


def day_first_into_february(train, test):
    """By themselves, the rows of 01/02 could be of January."""

    def dated(feed, start):
        times = [f"{start + timedelta(minutes=i):%d/%m/%Y %H:%M}" for i in range(len(feed))]
        return feed.changed(lambda index, _: {"time": times[index]})

    return [dated(train, datetime(2021, 1, 20)), dated(test, datetime(2021, 1, 31, 22))], []


def over_a_clock_change(train, test):
    """The hour from 02:00 comes twice, and only the order of the rows tells which is which."""

    def dated(feed, start):
        instants = (start + timedelta(minutes=i) for i in range(len(feed)))
        times = [str(t - timedelta(hours=t >= datetime(2021, 10, 31, 3))) for t in instants]
        return feed.changed(lambda index, _: {"time": times[index]})

    feeds = [dated(train, datetime(2021, 10, 20)), dated(test, datetime(2021, 10, 31, 1))]
    return feeds, ["--timezone", "Europe/Brussels"]


def without_times(train, test):
    return [train.without("time"), test.without("time")], []


# Each turns a training feed and a live one into awkward ones, and gives the flags for `train`.
AWKWARD = [
    jittered,
    off_the_minute,
    with_gaps,
    several_rows_a_step,
    with_a_stop,
    with_a_running_total,
    long_layout,
    day_first_into_february,
    over_a_clock_change,
    without_times,
]
