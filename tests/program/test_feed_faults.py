"""A wrong time, a failed sensor or an odd way to write numbers costs a feed no good row."""

import json

import pytest
from feeds import Feed, assert_same_results
from serving import wait_for

HOUR, DAY, YEARS = 3600, 86_400, 40 * 365 * 86_400


def watched(mscred, model, text, *flags, **options):
    done = mscred("watch", model, *flags, input=text, **options)
    return [json.loads(line) for line in done.stdout.splitlines()], done.stderr


@pytest.fixture(scope="module")
def expected(mscred, quick, feed):
    return feed[:200].detect(mscred, quick.model).results


@pytest.mark.parametrize("ahead", [HOUR, DAY + 17, YEARS])
@pytest.mark.parametrize("place", [0, 1, 100])
def test_a_row_that_is_sent_alone_with_a_wrong_time_costs_no_other(
    server, feed, expected, ahead, place
):
    if place:
        server.send("pump", feed[:place].csv)
    wrong = feed[place : place + 1].delayed(ahead)
    said = server.call("POST", "streams/pump/rows", wrong.csv, status="any").text
    for piece in feed[place:200].pieces(1, 1, 200):
        server.kill()
        server.start()
        receipt = server.send("pump", piece.csv)
        assert receipt["accepted"] == len(piece)
        said += " ".join(receipt["notes"])
    assert wrong.times[0] in said
    assert_same_results(server.stored("pump"), expected)
    assert server.get("streams/pump")["rows"] == 200


@pytest.mark.parametrize("ahead", [DAY, YEARS])
def test_a_wrong_time_inside_a_batch_costs_no_other_row(server, feed, expected, ahead):
    wrong = feed[50:51].delayed(ahead)
    receipt = server.send("pump", (feed[:50] + wrong + feed[50:100]).rows)
    assert (receipt["future"], receipt["waiting_times"]) == (
        (1, []) if ahead == YEARS else (0, wrong.times)
    )
    assert server.send("pump", feed[100:200].csv)["accepted"] == 100
    assert_same_results(server.stored("pump"), expected)


def test_a_wrong_numeric_time_costs_no_other_row(mscred, serve, quick, feed, tmp_path):
    def numbered(part):
        return part.changed(lambda index, _: {"time": index / 2})

    model = numbered(Feed.read(quick.train)).train(mscred, tmp_path / "model.mscred")
    server, live = serve({"pump": model}), numbered(feed[:200])
    wrong = live[:1].changed(lambda *_: {"time": 5000})
    for batch in wrong, live[:50] + wrong + live[50:100], live[100:]:
        server.send("pump", batch.csv)
    assert_same_results(server.stored("pump"), live.detect(mscred, model).results)


def test_the_row_after_an_outage_outlives_a_crash_and_counts_once(mscred, server, quick, feed):
    server.send("pump", feed[:60].csv)
    receipt = server.send("pump", feed[100:101].csv)
    assert (receipt["accepted"], receipt["waiting_times"]) == (1, feed[100:101].times)
    server.kill()
    server.start()
    assert server.send("pump", feed[100:101].csv)["duplicates"] == 1
    server.send("pump", feed[101:102].csv)
    server.kill()
    server.start()
    server.send("pump", feed[102:200].csv)
    whole = feed[:60] + feed[100:200]
    assert_same_results(server.stored("pump"), whole.detect(mscred, quick.model).results)


def test_a_stream_whose_stored_rows_end_in_a_wrong_time_recovers(server, feed):
    server.send("pump", feed[:100].csv)
    wrong = feed[100:102].delayed(DAY)
    server.send("pump", wrong.csv)
    server.call("DELETE", "streams/pump/rows", **{"from": server.stored("pump")[-1]["at"]})
    assert server.stored("pump")[-1]["time"] == wrong.times[0]
    receipt = server.send("pump", feed[50:200].csv)
    assert (receipt["accepted"], receipt["duplicates"]) == (100, 50)
    assert [row["time"] for row in server.stored("pump")] == feed[:200].times


@pytest.mark.parametrize("place", [0, 100])
def test_watch_gets_over_a_wrong_time_at_the_end_of_a_run(
    mscred, quick, feed, expected, tmp_path, place
):
    state = ("--state", tmp_path / "state")
    so_far = feed[:place] + feed[place : place + 1].delayed(DAY)
    found, _ = watched(mscred, quick.model, so_far.csv, *state)
    later, said = watched(mscred, quick.model, (so_far + feed[place:200]).csv, *state)
    assert so_far.times[-1] in said
    assert_same_results(found[:place] + later, expected)
    assert watched(mscred, quick.model, (so_far + feed[place:200]).csv, *state)[0] == []


def test_watch_scores_a_last_row_after_an_outage(mscred, quick, feed):
    part = feed[:60] + feed[100:101]
    found, _ = watched(mscred, quick.model, part.csv)
    assert_same_results(found, part.detect(mscred, quick.model).results)


def test_a_failed_sensor_is_missing_and_named_in_each_reply(mscred, server, quick, feed):
    assert server.send("pump", feed[:60].csv)["missing"] == []
    parts = list(feed[60:72].pieces(2))
    bodies = [
        parts[0].without("m02").csv,
        parts[1].without("m02").rows,
        parts[2].renamed({"m02": "m2"}).csv,
        parts[3].changed(lambda *_: {"m02": "ERR"}).csv,
        parts[4].changed(lambda *_: {"m02": "Over Range"}).rows,
        parts[5].changed(lambda *_: {"m02": "E01"}).rows,
    ]
    for body in bodies:
        receipt = server.send("pump", body)
        assert (len(receipt["results"]), receipt["missing"]) == (2, ["m02"])
        assert '"m02"' in " ".join(receipt["notes"])
    gapped = feed[:72].changed(lambda index, _: {"m02": None} if index >= 60 else {})
    assert_same_results(server.stored("pump"), gapped.detect(mscred, quick.model).results)


def test_a_row_may_come_a_sensor_at_a_time(server, feed, expected):
    server.send("pump", feed[:60].csv)
    row = dict(feed.rows[60])
    time = row.pop("time")
    for name, value in row.items():
        assert server.send("pump", {"time": time, name: value})["accepted"] == 1
    assert_same_results(server.stored("pump"), expected[:61])


def test_the_server_keeps_a_feeds_decimal_mark_over_a_crash(server, feed):
    server.send("pump", feed[:10].csv)
    server.send("pump", feed[10:11].csv.replace(",", ";").replace(".", ","))
    server.kill()
    server.start()
    whole = feed[11:12].changed(lambda _, row: dict.fromkeys(list(row)[1:], 0) | {"m01": "1.140"})
    server.send("pump", whole.csv.replace(",", ";"))
    assert server.get("streams/pump/rows", signal="m01")["rows"][-1]["values"] == [1140]


def test_cells_are_converted_to_the_models_unit_in_files_and_feeds(
    mscred, serve, quick, feed, expected, tmp_path
):
    def in_unit(part, unit, size):
        return part.changed(lambda _, row: {"m01": f"{row['m01'] / size:.12f} {unit}"})

    model = in_unit(Feed.read(quick.train), "MiB", 1).train(mscred, tmp_path / "model.mscred")
    live = in_unit(feed[:200], "GiB", 1024)
    assert_same_results(live.detect(mscred, model).results, expected)
    assert_same_results(watched(mscred, model, live.csv)[0], expected)
    assert_same_results(serve({"pump": model}).send("pump", live.rows)["results"], expected)


def test_several_stray_times_in_a_batch_cost_no_other_row(server, feed, expected):
    strays = [feed[row : row + 1].delayed(8 * HOUR) for row in (10, 40, 70)]
    server.send("pump", (feed[:30] + strays[0] + strays[1] + feed[30:90] + strays[2]).csv)
    assert server.send("pump", feed[90:200].csv)["late"] == 0
    assert [row["time"] for row in server.stored("pump")] == feed.times[:200]


def test_a_clock_that_was_reset_deletes_no_history(server, feed):
    server.send("pump", feed[:100].delayed(YEARS).csv)
    assert server.send("pump", feed[:2].csv)["backlog"] == 2
    assert [row["time"] for row in server.stored("pump")[-100:]] == feed[:100].delayed(YEARS).times


def test_a_first_row_from_a_clock_that_was_not_set_costs_no_other(server, feed, expected):
    server.send("pump", feed[:1].changed(lambda *_: {"time": 0}).csv)
    assert server.send("pump", feed[:200].csv)["accepted"] == 200
    assert_same_results(server.stored("pump"), expected)


def test_rows_without_values_are_a_silence(serve, undated_model, feed):
    server, rows = serve({"pump": undated_model}), feed.without("time")
    dead = rows[:10].changed(lambda _, row: dict.fromkeys(list(row)[1:], "ERR"))
    server.patch("settings", {"silence_seconds": 1})
    server.send("pump", rows[:10].csv)
    [incident] = wait_for(lambda: server.send("pump", dead.rows) and server.incidents())
    assert (incident["kind"], incident["open"]) == ("silence", True)
    server.patch("settings", {"silence_seconds": 300})
    server.send("pump", rows[10:20].csv)
    assert server.incidents(state="open") == []
