import http.client
import io
import json
import re
import ssl
import time
import urllib.error
import urllib.parse
import urllib.request
import uuid
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ._messages import InputError, warn
from ._results import cause_columns
from ._tables import Table, given, times_of, with_workbooks_read

# These keep a batch well under the server's 16 MiB, and its transaction short.
BATCH_ROWS, BATCH_CELLS = 5_000, 300_000
# Before each further try.
PAUSES = (0.5, 1, 2, 4)
INCIDENT_COLUMNS = [
    *("id", "stream", "kind", "event_kind", "severity", "open", "start", "end", "peak_time"),
    *("peak_score", "first_mover", "summary", "acknowledged_by", "false_alarm", "silenced"),
]
STREAM_COLUMNS = ["name", "state", "health", "open_incidents"]


class ServerError(OSError):
    """The server did not answer, refused the token, or failed."""


class NoRedirects(urllib.request.HTTPRedirectHandler):
    """They would take the token along."""

    def redirect_request(self, *_: Any, **__: Any) -> None:
        return None


class Client:
    """Talks to `mscred serve`. `ca_file` stands in for the system's certificates."""

    def __init__(
        self, url: str, token: str, *, timeout: float = 120, ca_file: str | None = None
    ) -> None:
        if not re.fullmatch(r"https?://[^\s@?#]+", url):
            raise InputError("the URL must be a plain one, such as http://127.0.0.1:8080.")
        if not re.fullmatch(r"[!-~]+", token.strip()):
            raise InputError("that is no token. `mscred token create` makes one.")
        self.url, self.timeout, self._token = url.rstrip("/"), timeout, token.strip()
        https = urllib.request.HTTPSHandler(context=ssl.create_default_context(cafile=ca_file))
        self._opener = urllib.request.build_opener(NoRedirects, https)

    def __repr__(self) -> str:
        return f"Client({self.url!r})"

    def send(self, stream: str, X: Table, **options: str) -> Any:
        """Stores the rows, and returns a frame of the results of those that are new.

        `options` are `time_column`, `time_format` and `timezone`. After an error, rows that have
        times may all be sent again.
        """
        data = with_workbooks_read(given(X), None)
        if data.paths:
            raise InputError("a client sends frames. Read the file first, or post it with curl.")
        receipts, sent = [], 0
        for frame in batches(data.frame(), options.get("time_column")):
            body = frame.to_csv(index=False).encode()
            try:
                receipts.append(json.loads(self._call(stream_path(stream, "rows"), options, body)))
            except (InputError, ServerError) as fault:
                raise type(fault)(f"{fault} {sent:,} of {data.rows:,} rows were sent.") from None
            sent += len(frame)
        warn(receipt_notes(receipts))
        results = [result for receipt in receipts for result in receipt["results"]]
        frame = pd.DataFrame(results, columns=["time", "score", "alarm", "status"])
        frame = frame.astype({"score": float, "alarm": bool}).assign(
            time=parsed_times(frame["time"], data.zone),
            **cause_columns([result["causes"] for result in results]),
        )
        return data.result(frame)

    def readings(self, stream: str, *, from_: object = None, to: object = None) -> pd.DataFrame:
        """The stored readings, with a column of times, as `Detector.fit` takes them."""
        ends = {"from": from_, "to": to}
        query = {
            name: re.sub(r"(?<=\d) (?=\d)", "T", str(end))
            for name, end in ends.items()
            if end is not None
        }
        text = self._call(stream_path(stream, "readings.csv"), query)
        frame = pd.read_csv(io.BytesIO(text.strip() or b"time"))
        # The server guards names against spreadsheets.
        frame = frame.rename(columns=lambda name: re.sub(r"^'(?=[-=+@])", "", name))
        return frame.assign(**{frame.columns[0]: parsed_times(frame.iloc[:, 0])})

    def incidents(self, stream: str | None = None, **filters: str | None) -> pd.DataFrame:
        """Newest first. `filters` are `state` ("open" or "closed"), `kind` and least `severity`."""
        query: dict[str, object] = {name: text for name, text in filters.items() if text}
        query["limit"] = 1000
        if stream is not None:
            # An unknown name must not pass for a stream without incidents.
            self._call(stream_path(stream, "").rstrip("/"), {})
            query["stream"] = stream
        found = []
        while query.get("before", 0) is not None:
            page = json.loads(self._call("incidents", query))
            found += page["incidents"]
            query["before"] = page["next"]
        frame = pd.DataFrame(found, columns=INCIDENT_COLUMNS).astype({"peak_score": float})
        times = {name: parsed_times(frame[name]) for name in ("start", "end", "peak_time")}
        return frame.assign(**times, **cause_columns([each["causes"] for each in found]))

    def streams(self) -> pd.DataFrame:
        """Each stream's state and health, the worst first."""
        streams = json.loads(self._call("health", {"days": 1}))["streams"]
        return pd.DataFrame(streams, columns=STREAM_COLUMNS).astype({"health": float})

    def _call(self, path: str, query: Mapping[str, object], body: bytes | None = None) -> bytes:
        url = f"{self.url}/api/v1/{path}?{urllib.parse.urlencode(query)}"
        headers = {"Authorization": f"Bearer {self._token}"}
        if body is not None:
            headers |= {"Content-Type": "text/csv", "Idempotency-Key": uuid.uuid4().hex}
        for pause in (0, *PAUSES):
            time.sleep(pause)
            try:
                with self._opener.open(
                    urllib.request.Request(url, body, headers), timeout=self.timeout
                ) as reply:
                    return bytes(reply.read())
            except urllib.error.HTTPError as refusal:
                reason = reason_of(refusal)
                if refusal.code in (400, 404, 409, 413):
                    raise InputError(reason) from None
                if refusal.code not in (429, 502, 503, 504):
                    break
            except (OSError, http.client.HTTPException) as fault:
                reason = f"{getattr(fault, 'reason', fault)}."
        raise ServerError(f"{self.url}: {reason}")


def batches(frame: pd.DataFrame, time_column: str | None) -> Iterator[pd.DataFrame]:
    """Oldest first, and with no time split, as the server answers only for rows that are new."""
    frame = frame.reset_index(drop=True).apply(
        lambda each: each.dt.total_seconds() if each.dtype.kind == "m" else each
    )
    size = max(1, min(BATCH_ROWS, BATCH_CELLS // (frame.shape[1] + 1)))
    places = np.arange(len(frame))
    if len(frame) > size and (times := times_of(frame, time_column)) is not None:
        frame = frame.loc[times.sort_values(kind="stable").index]
        places = np.sort(times.rank(method="min", na_option="bottom") - 1).astype(int)
    return (batch for _, batch in frame.groupby(places // size))


def stream_path(stream: str, part: str) -> str:
    return f"streams/{urllib.parse.quote(str(stream), safe='')}/{part}"


def reason_of(refusal: urllib.error.HTTPError) -> str:
    with refusal:
        try:
            return str(json.load(refusal)["error"])
        except (ValueError, KeyError, TypeError):
            return f"HTTP {refusal.code} {refusal.reason}."


def receipt_notes(receipts: Sequence[dict[str, Any]]) -> list[str]:
    notes = [note for receipt in receipts for note in receipt["notes"]]
    for name, fate in [
        ("late", "change no result, as they are too old or their times have other values"),
        ("backlog", "are older than others, so results here may lack them. See incidents()"),
        ("future", "were dropped, as they lie in the future"),
    ]:
        if count := sum(receipt[name] for receipt in receipts):
            notes.append(f"{count:,} of the rows {fate}.")
    return list(dict.fromkeys(notes))


def parsed_times(texts: "pd.Series[Any]", zone: Any = None) -> Any:
    """Streams may differ in their kind of time, and each time then keeps its own."""
    if texts.dtype.kind in "if":
        return texts
    texts = texts.astype(str)
    are_dates, are_utc = texts.str.contains("T"), texts.str.endswith("Z")
    if are_utc.all() and len(texts):
        return pd.to_datetime(texts, format="ISO8601").dt.tz_convert(zone or "UTC")
    if are_dates.all() and not are_utc.any():
        return pd.to_datetime(texts, format="ISO8601")
    return texts.map(lambda text: pd.Timestamp(text) if "T" in text else float(text))
