"""Queries of a real Prometheus."""

import time

import pandas as pd
import pytest
from machines import WEEK, idle, machine, shifted, versions
from services import Prometheus
from serving import wait_for

SIGNALS = ["load", "flow", "current"]


def source(prometheus, queries, **settings):
    fields = "".join(f'{name} = "{value}"\n' for name, value in settings.items())
    table = "".join(f'{name} = "{query}"\n' for name, query in queries.items())
    start = f'[[source]]\nkind = "prometheus"\nurl = "{prometheus.url}"\n'
    return f"{start}{fields}[source.queries]\n{table}"


@pytest.fixture(scope="module")
def history(tmp_path_factory):
    """Three weeks of two machines up to now. One had a fault 20 hours ago."""
    frame = machine(3 * WEEK)
    frame.index = (int(time.time()) // 600 - frame.index)[::-1] * 600
    frames = {"a": frame, "b": shifted(frame, "flow", 40, -120, -110)}
    series = {
        f'plant_{name}{{pump="{pump}"}}': rows[name]
        for pump, rows in frames.items()
        for name in SIGNALS
    }
    # Each of these two is there for a while, and they meet once.
    series['twin{n="1"}'], series['twin{n="2"}'] = frame.load[:-50], frame.load[-51:]
    with Prometheus(tmp_path_factory.mktemp("history"), series) as prometheus:
        yield prometheus, frame


def test_a_history_is_learnt_whole_and_a_missed_incident_is_past(configured, history):
    prometheus, frame = history
    queries = {name: f"plant_{name}" for name in SIGNALS}
    settings = {"step": "10min", "stream_label": "pump"}
    server = configured(source(prometheus, queries, delay="2d", **settings))
    wait_for(lambda: len(server.get("jobs")["jobs"]) == 2)
    assert idle(server)["error"] is None
    assert len(versions(server, "b")) == 1
    assert server.incidents() == []
    assert "reloaded" in server.reload(source(prometheus, queries, delay="0s", **settings))
    wait_for(lambda: len(server.readings("a")) >= len(frame))
    assert server.readings("a").flow.tolist() == frame.flow.tolist()
    (incident,) = wait_for(server.incidents)
    assert (incident["stream"], incident["causes"][0], incident["past"]) == ("b", "flow", True)


def test_a_query_that_fails_holds_up_no_other(configured, history):
    prometheus, frame = history
    queries = {
        "broken": "rate(",
        "flow": "sum(plant_flow{pump='a'})",
        "joined": "sum(plant_flow{pump='a'}) * on() twin",
    }
    text = source(prometheus, queries, step="10min", delay="0s", stream="all")
    server = configured(text)
    wait_for(lambda: server.source("prometheus")["state"] == "down")
    assert 'the query "broken" fails' in server.source("prometheus")["error"]
    readings = server.readings("all")
    assert (readings.flow.count(), readings.joined.count()) == (len(frame), len(frame) - 1)
    server.reload(text.replace("rate(", "no_such_metric"))
    wait_for(lambda: "never given a series" in (server.source("prometheus")["error"] or ""))


def test_a_rate_has_no_value_where_scrapes_are_missing(configured, started, tmp_path):
    now = int(time.time()) // 60 * 60
    times = pd.Index(range(now - 6 * 3600 + 7, now, 15))
    away = (now - times).to_series(index=times)
    times = times[~(away.between(3600, 3780) | away.between(7200, 14400)).to_numpy()]
    series = {'up{instance="a"}': pd.Series(1, times), 'sent{instance="a"}': times.to_series() * 2}
    prometheus = started(Prometheus(tmp_path, series))
    server = configured(source(prometheus, {"net": "rate(sent[5m])"}, backfill="7h"))
    rates = wait_for(lambda: server.readings("a").get("net", pd.Series()).tolist())
    assert rates == pytest.approx([2] * len(rates), rel=0.06)
    assert len(rates) > 210


def test_an_outage_on_either_side_leaves_no_gap(configured, started, receiver, tmp_path):
    prometheus, hook = started(Prometheus(tmp_path)), receiver()
    server = configured(
        f'[server]\nsilence_seconds = 1\n[[rule]]\nkind = "webhook"\nurl = "{hook.url}"\n'
        + source(prometheus, {"clock": "vector(time())"}, step="1s", backfill="2h")
    )

    def catches_up():
        now = time.time()
        return wait_for(lambda: server.readings("prometheus").get("clock", pd.Series()).max() > now)

    catches_up()
    prometheus.stop()
    (down,) = wait_for(lambda: server.incidents(kind="source"))
    assert (down["stream"], down["severity"]) == ("source/prometheus", "high")
    assert server.metric("mscred_source_up")[0].value == 0
    wait_for(lambda: any("is down" in message["text"] for message in hook.messages))
    server.kill()
    server.start()
    assert server.incidents(kind="source", state="open")
    prometheus.start()
    catches_up()
    wait_for(lambda: not server.incidents(kind="source", state="open"))
    clock = server.readings("prometheus").clock
    assert len(clock) > 7200
    assert set(clock.diff().dropna()) == {1}
    assert server.source("prometheus")["lag_seconds"] < 60
