"""Ranks the assets, and writes that as CSV, as JSON and for a terminal."""

import csv
import io
from collections import Counter
from typing import Any

from .errors import printable
from .task import Outcome

FIGURES = {
    "train": ["signals", "rows", "held_out_rows"],
    "detect": [
        *("peak_ratio", "peak_time", "severity", "cause"),
        *("events", "alarm_rows", "scored_rows", "rows", "health"),
    ],
}
IN_TEXT = {
    "train": FIGURES["train"],
    "detect": ["health", "peak_ratio", "peak_time", "severity", "cause", "events"],
}
SHOWN = 20

Row = dict[str, Any]


def urgency(row: Row) -> tuple[float, ...]:
    """As in the server: the silent first, then those with events, and each kind by its health."""
    if "held_out_rows" in row:
        return len(row["notes"]), -row["held_out_rows"]
    return row["health"] is None, row["events"] > 0, -(row["health"] or 0), row["peak_ratio"] or 0


def ranked(command: str, outcomes: list[Outcome]) -> list[Row]:
    """The assets that most need a look come first, and those without a result last."""
    rows: list[Row] = [
        {"rank": None, "asset": each.asset, "status": each.status}
        | {name: each.figures.get(name) for name in FIGURES[command]}
        | {"error": each.error or None, "notes": each.notes}
        for each in sorted(outcomes, key=lambda each: each.asset)
    ]
    finished = sorted((row for row in rows if not row["error"]), key=urgency, reverse=True)
    for rank, row in enumerate(finished, 1):
        row["rank"] = rank
    return finished + [row for row in rows if row["error"]]


def counts(rows: list[Row]) -> dict[str, int]:
    return dict(sorted(Counter(row["status"] for row in rows).items()))


def as_csv(rows: list[Row]) -> bytes:
    def cell(value: object) -> object:
        if isinstance(value, list):
            value = " ".join(value)
        is_formula = isinstance(value, str) and value.startswith(tuple("=+-@\t\r"))
        return f"'{value}" if is_formula else value

    text = io.StringIO()
    text.write(",".join(rows[0]) + "\n")
    # Quotes keep a name whole where a spreadsheet splits at semicolons or tabs.
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    writer.writerows([cell(value) for value in row.values()] for row in rows)
    return text.getvalue().encode(errors="backslashreplace")


def as_text(command: str, rows: list[Row], place: str) -> str:
    columns = ["rank", "asset", *IN_TEXT[command], "notes"]
    finished = [row | {"notes": len(row["notes"])} for row in rows if row["rank"]]
    table = [columns] * bool(finished) + [
        ["-" if row[name] is None else printable(str(row[name])) for name in columns]
        for row in finished[:SHOWN]
    ]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    lines = ["  ".join(map(str.ljust, cells, widths)).rstrip() for cells in table]
    if len(finished) > SHOWN:
        lines.append(f"and {len(finished) - SHOWN:,} more")
    tally = ", ".join(f"{count:,} {status}" for status, count in counts(rows).items())
    return "\n".join([*lines, printable(f"Assets: {tally}. All are in {place}.")])
