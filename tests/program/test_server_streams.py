"""Posted rows get the results of `detect`, count once, and are refused whole when bad."""

import json
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest
from feeds import CLOSED, OPEN, assert_same_incidents, assert_same_results


def streamed(server, bodies, stream="pump"):
    return [result for body in bodies for result in server.send(stream, body)["results"]]


def counts(receipt):
    return receipt["accepted"], receipt["duplicates"], receipt["late"]


@pytest.mark.parametrize(("size", "form"), [(1, "csv"), (1, "rows"), (7, "csv"), (7, "rows")])
def test_pieces_get_the_scores_and_events_of_detect(mscred, serve, small, feed, size, form):
    server, feed = serve({"pump": small.model}), feed[:CLOSED]
    found = streamed(server, (getattr(piece, form) for piece in feed.pieces(size)))
    detected = feed.detect(mscred, small.model)
    assert_same_results(found, detected.results)
    assert_same_results(server.stored("pump"), detected.results)
    assert_same_incidents(server.incidents(), detected.events)


def test_a_whole_file_gets_the_scores_and_events_of_detect(mscred, serve, small, feed):
    server = serve({"pump": small.model})
    receipt = server.send("pump", small.test.read_text())
    detected = feed.detect(mscred, small.model)
    assert counts(receipt) == (len(feed), 0, 0)
    assert any("anomaly" in note for note in receipt["notes"])
    assert_same_results(receipt["results"], detected.results)
    assert len(detected.events) >= 5
    assert_same_incidents(server.incidents(), detected.events)


@pytest.mark.parametrize("form", ["csv", "rows"])
def test_awkward_feeds_get_the_results_of_detect_over_a_restart(serve, awkward, form):
    server = serve({"pump": awkward.model})
    bodies = [getattr(piece, form) for piece in awkward.feed.pieces(1, 1, 1, 7, 2, 31)]
    found = streamed(server, bodies[:16])
    server.restart()
    found += streamed(server, bodies[16:])
    expected = awkward.detected.results
    stored = server.stored("pump")
    if awkward.off_grid:
        # The first answers come before the grid is known, and the last step is still open.
        expected = expected[: len(expected) - (found[-1]["time"] != expected[-1]["time"])]
        found = stored[:3] + found[3 - len(stored) :]
    assert_same_results(stored, expected)
    assert_same_results(found, expected)
    assert_same_incidents(server.incidents(), awkward.detected.events)


def test_every_form_of_json_and_a_european_export_read_alike(mscred, server, quick, feed):
    part = list(feed[:80].pieces(10))
    lines = ["".join(json.dumps(row) + "\n" for row in piece.rows) for piece in part]
    table = {"columns": list(feed.rows[0]), "rows": [list(row.values()) for row in part[1].rows]}
    export = part[4].csv.replace(",", ";").replace(".", ",").replace("\n", "\r\n")
    backwards = [dict(reversed(row.items())) for row in part[5].rows]
    bodies = [{"rows": part[0].rows}, table, *part[2].rows, lines[3], export, backwards]
    found = streamed(server, bodies)
    found += server.send("pump", lines[6], headers={"Content-Type": "application/x-ndjson"})[
        "results"
    ]
    found += server.send("pump", part[7].csv.encode("utf-16"), encoding="utf-16")["results"]
    assert_same_results(found, feed[:80].detect(mscred, quick.model).results)


def test_the_query_says_how_to_read_times(server):
    body = "sent,taken,m01,m02,m03,m04,m05\n2020-01-01 00:00,03/02/2021 10:00,0,0,0,0,0\n"
    receipt = server.send("pump", body, time_column="taken", time_format="%d/%m/%Y %H:%M")
    assert receipt["results"][0]["time"] == "2021-02-03T10:00:00"


def test_streams_fed_at_once_do_not_mix(mscred, serve, quick, feed):
    feeds = {f"pump-{index}": feed[index * 300 :][:300] for index in range(6)}
    server = serve(dict.fromkeys(feeds, quick.model))
    server.token()
    with ThreadPoolExecutor(len(feeds)) as pool:
        found = pool.map(
            lambda name: streamed(server, (p.csv for p in feeds[name].pieces(9)), name), feeds
        )
    for (name, part), results in zip(feeds.items(), found, strict=True):
        expected = part.detect(mscred, quick.model).results
        assert_same_results(results, expected)
        assert_same_results(server.stored(name), expected)


def test_a_batch_sent_twice_counts_once(mscred, server, quick, feed):
    assert counts(server.send("pump", feed[:OPEN].csv)) == (OPEN, 0, 0)
    again = server.send("pump", feed[:OPEN].rows)
    assert (counts(again), again["results"]) == ((0, OPEN, 0), [])
    overlapping = server.send("pump", feed[OPEN - 10 : CLOSED].csv)
    assert counts(overlapping) == (CLOSED - OPEN, 10, 0)
    detected = feed[:CLOSED].detect(mscred, quick.model)
    assert_same_results(server.stored("pump"), detected.results)
    assert_same_incidents(server.incidents(), detected.events)
    assert server.get("streams/pump")["rows"] == CLOSED


def test_a_batch_sent_by_several_clients_at_once_counts_once(server, feed):
    server.token()
    with ThreadPoolExecutor(4) as pool:
        receipts = pool.map(lambda body: server.send("pump", body), [feed[:OPEN].csv] * 4)
    assert sorted(map(counts, receipts)) == [(0, OPEN, 0)] * 3 + [(OPEN, 0, 0)]


def test_a_key_makes_rows_without_times_count_once(serve, undated_model, feed):
    server, body = serve({"pump": undated_model}), feed[:10].without("time").csv
    assert counts(server.send("pump", body, headers={"Idempotency-Key": "a"})) == (10, 0, 0)
    assert counts(server.send("pump", body, headers={"Idempotency-Key": "b"})) == (10, 0, 0)
    server.kill()
    server.start()
    assert counts(server.send("pump", body, headers={"Idempotency-Key": "a"})) == (0, 10, 0)
    assert counts(server.send("pump", body)) == (10, 0, 0)
    assert [row["time"] for row in server.stored("pump")] == [str(row) for row in range(30)]


def test_late_rows_are_kept_and_change_the_results_after_them(mscred, server, quick, feed):
    server.send("pump", (feed[:20] + feed[50:100]).csv)
    receipt = server.send("pump", (feed[20:50] + feed[100:200]).csv)
    assert (counts(receipt), receipt["backlog"]) == ((130, 0, 0), 30)
    expected = feed[:200].detect(mscred, quick.model).results
    assert_same_results(receipt["results"], expected[100:])
    assert_same_results(server.stored("pump"), expected)


def test_a_row_sent_again_with_other_values_does_not_replace_the_first(server, feed):
    server.send("pump", feed[:100].csv)
    before = server.get("streams/pump/rows", signal="m01")
    receipt = server.send("pump", feed[99:100].changed(lambda *_: {"m01": 50}).csv)
    assert (receipt["accepted"], receipt["duplicates"] + receipt["late"]) == (0, 1)
    assert server.get("streams/pump/rows", signal="m01") == before


def test_a_bad_batch_is_refused_whole_with_the_reason(mscred, server, quick, feed):
    def ending_in(**cells):
        return feed[100:110].changed(lambda index, _: cells if index == 9 else {})

    next_week = f"{datetime.now(UTC) + timedelta(days=7):%Y-%m-%d %H:%M:00}"
    batches = [
        (feed[100:110].renamed({f"m0{i}": f"x{i}" for i in range(1, 6)}), "m01"),
        (ending_in(m02="1.2.3"), "1.2.3"),
        (ending_in(time="2021-13-45 10:00:00"), "2021-13-45"),
        (feed[100:101].changed(lambda *_: {"time": next_week}), next_week[:10]),
        (feed[100:110].without("time"), "time"),
        (feed[100:110].changed(lambda index, _: {"time": index / 4}), "time"),
    ]
    bodies = [(body, reason) for batch, reason in batches for body in (batch.csv, batch.rows)]
    bodies += [
        (feed[100:110].csv + "2021-01-02 11:10:00,1,2\n" + feed[111:112].csv, "line 12"),
        (json.dumps(feed[100:110].rows)[:-20], "JSON"),
        (ending_in(m02=[1]).rows, "m02"),
        ([*feed[100:110].rows, 7], ""),
        ({"columns": list(feed.rows[0]), "rows": [["2021-01-02 11:00:00", 1]]}, ""),
        ("[" * 100_000, ""),
        (bytes(range(256)), ""),
        ("", ""),
    ]
    server.send("pump", feed[:100].csv)
    for body, reason in bodies:
        assert reason in server.send("pump", body, status=400)["error"]
    assert counts(server.send("pump", feed[100:200].csv)) == (100, 0, 0)
    assert_same_results(server.stored("pump"), feed[:200].detect(mscred, quick.model).results)


def test_gaps_count_towards_the_rows_that_a_batch_may_make(server, feed):
    sparse = feed[:300].delayed([index * 86_400 for index in range(300)])
    assert "200,000" in server.send("pump", sparse.csv, status=400)["error"]
    assert counts(server.send("pump", feed[:10].csv)) == (10, 0, 0)
    assert len(server.stored("pump")) == 10


def test_resetting_a_stream_cures_a_clock_that_ran_ahead(mscred, serve, quick, feed):
    server = serve({"pump": quick.model, "fan": quick.model})
    server.send("fan", feed[:10].csv)
    server.send("pump", feed[:OPEN].delayed(86_400).csv)
    assert server.send("pump", feed[:100].csv)["backlog"] == 100
    server.call("DELETE", "streams/pump/rows")
    assert [incident["open"] for incident in server.incidents()] == [False]
    server.restart()
    assert counts(server.send("pump", feed[:100].csv)) == (100, 0, 0)
    assert_same_results(server.stored("pump"), feed[:100].detect(mscred, quick.model).results)
    assert len(server.stored("fan")) == 10


def test_a_stream_shows_its_state_and_whom_it_blames(server, feed):
    states = [server.get("streams/pump")["state"]]
    for part in (feed[:10], feed[10:100], feed[100:OPEN]):
        server.send("pump", part.csv)
        states.append(server.get("streams/pump")["state"])
    assert states == ["waiting", "warming_up", "ok", "alarm"]
    stream, rows = server.get("streams/pump"), server.stored("pump")
    assert (stream["rows"], stream["open_incidents"], stream["step_seconds"]) == (OPEN, 1, 60)
    assert stream["last"]["time"] == feed.times[OPEN - 1]
    assert stream["recent"] == pytest.approx([row["score"] for row in rows[-60:]])
    assert {part["signal"] for part in stream["blame"][:3]} == set(stream["last"]["causes"])
    [listed] = server.get("streams")["streams"]
    assert listed.items() <= stream.items()


def test_stored_rows_are_chosen_by_range_and_come_with_their_values(server, feed):
    server.send("pump", feed[:100].changed(lambda i, _: {"m02": None} if i == 58 else {}).rows)
    at = [row["at"] for row in server.stored("pump")]
    assert at[0] == datetime.fromisoformat(feed.times[0] + "Z").timestamp() * 1000
    query = {"from": at[10], "to": at[59], "limit": 3, "signal": ["m05", "m02"]}
    rows = server.get("streams/pump/rows", **query)["rows"]
    assert [row["time"] for row in rows] == feed[57:60].times
    assert rows[2]["values"] == pytest.approx([feed.rows[59]["m05"], feed.rows[59]["m02"]])
    assert rows[1]["values"][1] is None
    assert "m09" in server.get("streams/pump/rows", signal="m09", status=400)["error"]


def test_results_and_incidents_go_out_over_websocket(serve, quick, feed):
    server = serve({"pump": quick.model, "fan": quick.model})
    with server.follow() as everything, server.follow(stream="pump") as pump_only:
        server.send("fan", feed[:5].csv)
        posted = streamed(server, [feed[:OPEN].csv, feed[OPEN:].csv])
        assert next(iter(everything))["stream"] == "fan"
        results, incidents = [], []
        for message in pump_only:
            if message["type"] == "rows":
                results += message["results"]
            else:
                incidents.append((message["incident"]["id"], message["incident"]["open"]))
            if len(results) == len(feed) and incidents and (incidents[0][0], False) in incidents:
                break
    assert_same_results(results, posted)
    assert incidents[0] == (server.incidents()[-1]["id"], True)


def test_a_key_that_comes_with_other_rows_is_a_conflict(server, feed):
    key = {"Idempotency-Key": "one"}
    server.send("pump", feed[:5].csv, headers=key)
    server.send("pump", feed[5:10].csv, headers=key, status=409)
    assert len(server.stored("pump")) == 5


def test_pandas_split_json_keeps_its_times(server, feed):
    rows = feed[:5].without("time").rows
    body = {"columns": list(rows[0]), "index": feed.times[:5]}
    found = server.send("pump", body | {"data": [list(row.values()) for row in rows]})
    assert [row["time"] for row in found["results"]] == feed.times[:5]


def test_the_usual_slips_with_curl_are_told_the_right_flag(server, feed):
    def error(body, status=400, **options):
        return server.send("pump", body, status=status, **options)["error"]

    rows = feed[:50].csv
    form = {"Content-Type": "multipart/form-data; boundary=x"}
    assert "--data-binary @FILE" in error("".join(rows.splitlines()))
    assert "--data-binary @FILE" in error("today.csv")
    assert "--data-binary @FILE" in error(f"--x\r\n\r\n{rows}\r\n--x--\r\n", 415, headers=form)
    assert "curl" not in error(feed[:50].changed(lambda *_: {"m03": "1.2.3"}).csv)


def test_a_name_in_two_objects_of_a_row_is_refused(server, feed):
    row = feed.rows[0] | {"limits": {"m01": 99}}
    assert '"m01" twice' in server.send("pump", [row], status=400)["error"]


def test_rows_without_times_for_a_dated_model_get_a_note(server, feed):
    assert "numbered" in " ".join(server.send("pump", feed[:5].without("time").csv)["notes"])
