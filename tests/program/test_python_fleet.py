"""A model for each machine of a long frame, and the client of the server."""

import json
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
import s3_servers
from machines import DAY, WEEK, machine, shifted
from mscred import Client, DataWarning, Detector, Fleet, InputError, ServerError, load
from pandas.testing import assert_frame_equal
from werkzeug import Request, Response

pytestmark = pytest.mark.filterwarnings("ignore::mscred.DataWarning")
NAMES = ["pump 1", "../2%"]


def dated(frame):
    return frame.assign(time=pd.to_datetime(frame["time"]).dt.as_unit("ns"))


@pytest.fixture(scope="module")
def plant():
    """The second machine runs in warmer air, lacks a sensor, and overheats."""
    second = shifted(machine(2 * WEEK, air=20, seed=1), "temp", 9, WEEK + 300, WEEK + 400)
    frames = [machine(2 * WEEK), second.drop(columns="vib")]
    rows = pd.concat(
        dated(each).assign(unit=name) for each, name in zip(frames, NAMES, strict=True)
    )
    rows = rows.sort_values("time", kind="stable", ignore_index=True)
    return rows[: 2 * WEEK], rows[2 * WEEK :]


@pytest.fixture(scope="module")
def fleet(plant):
    return Fleet("unit", Detector(detector="linear,context")).fit(plant[0])


def test_each_machine_is_judged_by_its_own_model(fleet, plant):
    train, test = plant
    scores, flags = test.join(fleet.score(test, per_row=True)), fleet.predict(test)
    for name in NAMES:
        own, new = (each[each["unit"] == name].drop(columns="unit") for each in (train, test))
        alone = Detector(detector="linear,context").fit(own)
        assert_frame_equal(scores.loc[new.index].iloc[:, -3:], alone.score(new, per_row=True))
        np.testing.assert_array_equal(flags[test["unit"] == name], alone.predict(new))
    events = fleet.events(test)
    assert set(zip(events["unit"], events["cause_1"], strict=True)) == {(NAMES[1], "temp")}
    assert_frame_equal(fleet.events(test.set_index(["unit", "time"])), events)
    assert fleet.events(pl.from_pandas(test))["unit"].to_list() == events["unit"].tolist()


def test_a_fleet_is_saved_inside_its_folder(fleet, plant, tmp_path):
    fleet.save(tmp_path / "models")
    assert len(list(tmp_path.glob("models/[!.]*"))) == 2
    for again in Fleet.load(tmp_path / "models", "unit"), pickle.loads(pickle.dumps(fleet)):
        assert_frame_equal(again.expected(plant[1]), fleet.expected(plant[1]))


def test_no_machine_goes_unwatched_in_silence(fleet, plant):
    test = plant[1]
    with pytest.raises(InputError, match="no model for 'new'"):
        fleet.events(test.replace({"unit": {NAMES[0]: "new"}}))
    with pytest.warns(DataWarning, match="no rows of 'pump 1'"):
        events = fleet.events(test[test["unit"] == NAMES[1]])
    assert silences(events) == [(NAMES[0], test["time"].min(), test["time"].max())]
    with pytest.raises(InputError, match="row 3 names no machine"):
        fleet.events(test.assign(unit=test["unit"].mask(test.index == test.index[3])))
    with pytest.raises(InputError, match='^pump 1: .*"flow"'):
        fleet.events(test.drop(columns="flow"))


def silences(events):
    return list(events[events["kind"] == "silence"].iloc[:, :3].itertuples(index=False, name=None))


@pytest.mark.parametrize("written", [lambda times: times, lambda times: times.dt.strftime("%F %R")])
def test_a_machine_that_falls_silent_has_an_event(fleet, plant, written):
    test = plant[1]
    times = test["time"].unique()
    gaps = [times[:50], times[200:300], times[-80:]]
    cut = test["time"].isin(np.concatenate(gaps)) & (test["unit"] == NAMES[0])
    # Neither a short pause nor a shutdown of the whole plant is a silence.
    cut |= test["time"].isin(times[500:600]) | (test.index == test.index[1500])
    events = fleet.events(test[~cut].assign(time=written(test["time"])))
    spans = [(times[0], times[50]), (times[199], times[300]), (times[-81], times[-1])]
    found = silences(events)
    assert [name for name, _, _ in found] == [NAMES[0]] * 3
    # The first missing rows are bridged.
    off = np.array([span for _, *span in found]) - np.array(spans)
    assert abs(off).max() <= 5 * (times[1] - times[0])
    assert "temp" in set(events["cause_1"])
    assert set(events[events["kind"] == "silence"]["severity"]) == {"high"}


def test_a_machine_that_cannot_be_scored_has_an_event_and_hides_no_fault(plant):
    test = plant[1]
    warming = Fleet("unit", Detector(detector="linear,pca")).fit(plant[0])
    brief = test[(test["unit"] == NAMES[1]) | (test.index < test.index[4])]
    with pytest.warns(DataWarning, match="pump 1: no row could be scored"):
        events = warming.events(brief)
    assert "temp" in set(events["cause_1"])
    assert silences(events) == [(NAMES[0], test["time"].min(), test["time"].max())]
    dead = test.copy()
    dead.loc[dead["unit"] == NAMES[0], dead.columns.difference(["time", "unit"])] = np.nan
    assert silences(warming.events(dead)) == silences(events)
    assert warming.predict(brief)[brief["unit"] == NAMES[0]].all()
    with pytest.raises(InputError, match="no row could be scored"):
        warming.events(test[:4])


def test_a_client_sends_any_order_as_detect_reads_it(serve, machine_model):
    server = serve({"back": machine_model, "long": machine_model})
    client = Client(server.url, server.token())
    assert client.readings("back").empty
    rows = shifted(machine(6 * WEEK), "temp", 9, 300, 400)
    alarms = load(machine_model).score(rows)["alarm"].tolist()
    assert client.send("back", rows[::-1])["alarm"].tolist() == alarms
    assert client.send("long", dated(rows).melt("time", var_name="tag"))["alarm"].tolist() == alarms


def test_a_client_sends_frames_and_fetches_them(serve, machine_model):
    server = serve({"m 1": machine_model})
    client = Client(server.url, server.token())
    rows = dated(shifted(machine(6 * WEEK), "temp", 9, 2 * WEEK, 2 * WEEK + DAY))
    rows["=extra"] = np.random.default_rng(0).random(len(rows))
    results, detector = client.send("m 1", rows), load(machine_model)
    assert_frame_equal(results.iloc[:, :4], detector.score(rows), rtol=1e-4, check_dtype=False)
    assert client.send("m 1", rows[-9:]).empty
    assert_frame_equal(client.readings("m 1"), rows, check_dtype=False, rtol=1e-14)
    assert len(client.readings("m 1", from_=rows["time"][10], to=rows["time"][19])) == 10
    incidents = client.incidents("m 1", kind="anomaly")
    assert incidents["start"].tolist()[::-1] == detector.events(rows)["start"].tolist()
    assert "temp" in set(incidents["cause_1"])
    assert list(client.incidents(kind="source")) == list(incidents)
    assert client.streams()["name"].tolist() == ["m 1"]
    with pytest.warns(DataWarning, match="1 of the rows change no result"):
        client.send("m 1", rows[-1:].assign(temp=0))
    with pytest.raises(InputError, match="m 2"):
        client.incidents("m 2")
    with pytest.raises(ServerError, match="0 of 1 rows were sent"):
        Client(server.url, server.token("viewer")).send("m 1", rows[:1])


def test_a_client_tries_again_under_one_key_and_follows_no_redirect():
    calls = []

    @Request.application
    def busy(request):
        calls.append((request.path, request.headers.get("Idempotency-Key")))
        if request.method == "GET":
            return Response(status=302, headers={"Location": "/elsewhere"})
        receipt = {"notes": [], "late": 0, "backlog": 0, "future": 0, "results": []}
        return Response(json.dumps(receipt), 503 if len(calls) == 1 else 200)

    with s3_servers.serving(busy) as url:
        client = Client(url, "secret")
        assert client.send("m", np.ones((2, 2))).empty
        with pytest.raises(ServerError, match="302"):
            client.streams()
    assert calls[0] == calls[1]
    assert len(calls) == 3
    assert "secret" not in repr(client)
