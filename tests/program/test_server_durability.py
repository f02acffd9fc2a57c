"""What survives a restart, a kill, a change of model, and the passing of time."""

import http.client
import shutil
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from feeds import CLOSED, OPEN, Feed, assert_same_incidents, assert_same_results
from serving import wait_for


def replace(server, name, content):
    (server.models / "incoming").write_bytes(content)
    (server.models / "incoming").replace(server.models / f"{name}.mscred")


def detectors(server):
    return {stream["name"]: stream["detector"] for stream in server.get("streams")["streams"]}


def test_no_acknowledged_row_is_lost_to_kills_in_the_midst_of_posting(mscred, serve, small, feed):
    server, pieces = serve({"pump": small.model}), list(feed.pieces(11))
    acknowledged = []

    def post_the_rest():
        for piece in pieces[len(acknowledged) :]:
            server.send("pump", piece.csv)
            acknowledged.append(piece)

    with ThreadPoolExecutor(1) as pool:
        # The first two are within incidents.
        for round_, count in enumerate((21, 50, 75, 100, 135)):
            posting = pool.submit(post_the_rest)
            while len(acknowledged) < count and not posting.done():
                time.sleep(0.001)
            time.sleep(round_ * 0.0007)
            server.kill()
            assert isinstance(posting.exception(), OSError | http.client.HTTPException)
            server.start()
            assert len(server.stored("pump")) - 11 * len(acknowledged) in (0, 11)
    post_the_rest()
    detected = feed.detect(mscred, small.model)
    assert_same_results(server.stored("pump"), detected.results)
    assert_same_incidents(server.incidents(), detected.events)


@pytest.mark.parametrize("ending", ["stop", "kill"])
def test_an_open_incident_goes_on_after_a_restart(mscred, server, quick, feed, ending):
    server.send("pump", feed[:OPEN].csv)
    [incident] = server.incidents()
    server.patch(f"incidents/{incident['id']}", {"acknowledged": True})
    before = server.incidents(), server.get("streams/pump")
    getattr(server, ending)()
    server.start()
    assert (server.incidents(), server.get("streams/pump")) == before
    server.send("pump", feed[OPEN:CLOSED].csv)
    [after] = server.incidents()
    assert (after["id"], after["open"]) == (incident["id"], False)
    assert after["acknowledged_by"]
    assert_same_incidents([after], feed[:CLOSED].detect(mscred, quick.model).events)


@pytest.mark.parametrize("running", [True, False], ids=["running", "killed"])
def test_a_new_model_takes_over_warm_from_the_stored_rows(mscred, server, small, feed, running):
    for piece in feed[:OPEN].pieces(70):
        server.send("pump", piece.csv)
    before = detectors(server)
    if not running:
        server.kill()
    replace(server, "pump", small.model.read_bytes())
    if not running:
        server.start()
    wait_for(lambda: detectors(server) != before)
    assert [incident["open"] for incident in server.incidents()] == [False]
    receipt = server.send("pump", feed[:CLOSED].csv)
    assert (receipt["duplicates"], receipt["late"]) == (OPEN, 0)
    expected = feed[:CLOSED].detect(mscred, small.model).results
    assert_same_results(receipt["results"], expected[OPEN:])
    assert len(server.stored("pump")) == server.get("streams/pump")["rows"] == CLOSED


def test_a_new_model_of_other_signals_starts_afresh(mscred, server, quick, feed, tmp_path):
    model = Feed.read(quick.train).renamed({"m01": "flow"}).train(mscred, tmp_path / "model")
    server.send("pump", feed[:OPEN].csv)
    replace(server, "pump", model.read_bytes())
    wait_for(lambda: "flow" in server.get("streams/pump")["names"])
    later = feed[OPEN:CLOSED].renamed({"m01": "flow"})
    found = server.send("pump", later.csv)["results"]
    assert_same_results(found, later.detect(mscred, model).results)
    rows = server.get("streams/pump/rows", signal=["flow", "m02"])["rows"]
    assert rows[0]["values"] == [None, pytest.approx(feed.rows[0]["m02"])]
    assert "m01" in server.call("GET", "incidents/1/report").text


def test_a_damaged_file_is_listed_while_the_last_good_model_goes_on(mscred, server, quick, feed):
    model = quick.model.read_bytes()
    server.send("pump", feed[:100].csv)
    replace(server, "pump", model[: len(model) // 2])
    [failure] = wait_for(lambda: server.get("models")["failed"])
    assert failure["file"].endswith("pump.mscred")
    server.send("pump", feed[100:200].csv)
    replace(server, "pump", model)
    wait_for(lambda: not server.get("models")["failed"])
    server.send("pump", feed[200:300].csv)
    assert_same_results(server.stored("pump"), feed[:300].detect(mscred, quick.model).results)


def test_streams_come_and_go_with_their_files(server, quick, feed):
    server.send("pump", feed[:OPEN].csv)
    (server.models / "notes.txt").write_text("not a model")
    (server.models / "pump.mscred").unlink()
    shutil.copy(quick.model, server.models / "fan.mscred")
    wait_for(lambda: list(detectors(server)) == ["fan"])
    assert server.get("models")["failed"] == []
    assert "pump" in server.get("streams/pump", status=404)["error"]
    assert server.send("fan", feed[:10].csv)["accepted"] == 10
    assert [(i["stream"], i["open"]) for i in server.incidents()] == [("pump", False)]
    server.send("pump", feed[OPEN:CLOSED].csv)
    assert (server.get("streams/pump")["state"], len(server.stored("pump"))) == ("learning", CLOSED)


def test_the_retention_goes_by_the_streams_own_times(server, feed):
    server.patch("settings", {"retention_days": 2})
    first, last = feed[:CLOSED], feed[CLOSED:800].delayed(3 * 86_400)
    server.send("pump", first.csv)
    # A few rows may be wrongly dated.
    server.send("pump", last[:20].csv)
    server.restart()
    time.sleep(1.5)
    assert server.get("incidents/1")["has_report"]
    server.send("pump", last[20:].csv)
    server.restart()
    wait_for(lambda: server.stored("pump")[0]["time"] > first.times[-1])
    assert Feed.parse(server.call("GET", "streams/pump/readings.csv").text).times == last.times
    assert not server.get("incidents/1")["has_report"]
    server.call("GET", "incidents/1/report", status=404)


def test_rows_without_dates_expire_by_their_arrival(serve, undated_model, feed):
    server, rows = serve({"pump": undated_model}), feed.without("time")
    server.send("pump", rows[:100].csv)
    server.stop()
    with server.database() as database:
        database.execute("UPDATE chunks SET received = received - 401 * 86400")
    server.start()
    wait_for(lambda: not server.stored("pump"))
    assert server.send("pump", rows[100:110].csv)["results"][0]["status"] == "ok"
    assert server.get("streams/pump")["rows"] == 110


def serve_again(mscred, server):
    folders = ("--models", server.models, "--data", server.data)
    return mscred("serve", *folders, "--port", 0, status=2).stderr


def test_the_database_is_in_wal_mode_and_one_of_a_later_version_is_refused(mscred, server):
    version = server.get("status")["schema_version"]
    server.stop()
    with server.database() as database:
        assert database.execute("PRAGMA journal_mode").fetchone() == ("wal",)
        assert database.execute("PRAGMA user_version").fetchone() == (version,)
        database.execute(f"PRAGMA user_version = {version + 1}")
    assert "mscred.db" in serve_again(mscred, server)


def test_a_file_that_is_no_database_is_refused_and_left_as_it_is(mscred, server):
    server.stop()
    (server.data / "mscred.db").write_text("shopping list\n" * 100)
    assert "mscred.db" in serve_again(mscred, server)
    assert (server.data / "mscred.db").read_text() == "shopping list\n" * 100


def test_a_second_server_cannot_share_the_data(mscred, server):
    assert str(server.data) in serve_again(mscred, server)


def test_rows_after_a_wrong_time_can_be_deleted_and_the_stream_goes_on(mscred, server, quick, feed):
    server.send("pump", feed[:100].csv)
    wrong = feed[100:115].delayed(86_400 * 300)
    server.send("pump", wrong.csv)
    assert server.send("pump", feed[100:110].csv)["backlog"] == 10
    server.call("DELETE", "streams/pump/rows", **{"from": feed.times[100]})
    server.restart()
    found = server.send("pump", feed[100:150].csv)["results"]
    assert [row["time"] for row in server.stored("pump")] == feed.times[:150]
    assert {row["status"] for row in found} == {"ok"}


def test_an_incident_is_not_doubled_when_its_model_leaves_and_returns(server, quick, feed):
    server.send("pump", feed[:OPEN].csv)
    (server.models / "pump.mscred").unlink()
    wait_for(lambda: not server.incidents(state="open"))
    replace(server, "pump", quick.model.read_bytes())
    wait_for(lambda: "pump" in detectors(server))
    server.send("pump", feed[OPEN:CLOSED].csv)
    starts = [incident["start"] for incident in server.incidents()]
    assert len(starts) == len(set(starts)) > 0


def test_a_model_with_another_step_has_the_grid_of_detect(mscred, server, quick, feed, tmp_path):
    server.send("pump", feed[:101].csv)
    model = Feed.read(quick.train).train(mscred, tmp_path / "model", "--step", "3min")
    replace(server, "pump", model.read_bytes())
    wait_for(lambda: server.get("streams/pump")["step_seconds"] == 180)
    found = server.send("pump", feed[101:400].csv)["results"]
    assert_same_results(found, feed[101:400].detect(mscred, model).results[: len(found)])
