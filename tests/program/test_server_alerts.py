"""Rules, and the outbox that delivers their alerts."""

import pytest
from contract import check_message
from feeds import CLOSED, OPEN, Feed
from serving import Receiver, wait_for


def add_rule(server, hook, **fields):
    return server.post("rules", {"name": "on call", "kind": "webhook", "url": hook.url} | fields)


def alerts(server):
    return server.get("alerts")["alerts"][::-1]


def settled(server):
    """The alerts, oldest first, once none is pending."""
    wait_for(lambda: all(alert["state"] != "pending" for alert in alerts(server)))
    return alerts(server)


def events(hook):
    return [message["event"] for message in hook.messages]


def test_an_incident_alerts_once_when_it_opens_and_once_when_it_closes(server, receiver, feed):
    hook = receiver()
    add_rule(server, hook)
    for piece in feed[:OPEN].pieces(5):
        server.send("pump", piece.csv)
    settled(server)
    server.kill()
    server.start()
    for piece in feed[:CLOSED].pieces(20):
        server.send("pump", piece.csv)
    assert [alert["state"] for alert in settled(server)] == ["sent", "sent"]
    assert events(hook) == ["opened", "closed"]
    [incident] = server.incidents()
    for message, is_open in zip(hook.messages, (True, False), strict=True):
        check_message("Alert", message)
        assert (message["incident"]["id"], message["incident"]["open"]) == (incident["id"], is_open)
        assert "pump" in message["text"]
        assert message["link"].startswith(server.url)
    timeline = server.get(f"incidents/{incident['id']}")["timeline"]
    assert [entry["what"] for entry in timeline].count("alerted") == 2


def test_rules_choose_by_stream_and_severity(serve, quick, receiver, feed):
    server = serve({"pump-1": quick.model, "fan": quick.model})
    pumps, grave, disabled, deleted = (receiver() for _ in range(4))
    add_rule(server, pumps, stream="pump-*")
    add_rule(server, grave, severity="high")
    server.patch(f"rules/{add_rule(server, disabled)['id']}", {"enabled": False})
    server.call("DELETE", f"rules/{add_rule(server, deleted)['id']}")
    server.send("pump-1", feed.csv)
    for piece in feed.pieces(50):
        server.send("fan", piece.csv)
    settled(server)
    for hook, query in ((pumps, {"stream": "pump-1"}), (grave, {"severity": "high"})):
        told = {}
        for message in hook.messages:
            told.setdefault(message["incident"]["id"], []).append(message["event"])
        assert told == {
            incident["id"]: ["opened"] if incident["open"] else ["opened", "closed"]
            for incident in server.incidents(**query)
        }
        assert 0 < len(told) < len(server.incidents())
    assert disabled.messages == deleted.messages == []


def test_a_silence_alerts_like_any_incident(serve, undated_model, receiver, feed):
    server, hook = serve({"pump": undated_model}), receiver()
    add_rule(server, hook, severity="high")
    server.patch("settings", {"silence_seconds": 1})
    server.send("pump", feed[:1].without("time").csv)
    assert hook.wait(1)[0]["incident"]["kind"] == "silence"
    server.send("pump", feed[1:2].without("time").csv)
    assert hook.wait(2)[1]["event"] == "closed"


def test_retries_back_off_obey_retry_after_and_keep_the_order(server, receiver, feed):
    failing, busy = receiver(500, 503), receiver((429, {"Retry-After": "3"}))
    add_rule(server, failing, name="failing")
    add_rule(server, busy, name="busy")
    server.send("pump", feed[:CLOSED].csv)
    attempts = {(alert["rule"], alert["event"]): alert["attempts"] for alert in settled(server)}
    assert (attempts["failing", "opened"], attempts["busy", "opened"]) == (3, 2)
    assert events(failing) == ["opened"] * 3 + ["closed"]
    assert events(busy) == ["opened"] * 2 + ["closed"]
    ids = [message["id"] for message in failing.messages]
    assert ids[0] == ids[1] == ids[2] != ids[3]
    assert failing.arrivals[1] - failing.arrivals[0] > 0.9
    assert failing.arrivals[2] - failing.arrivals[1] > 1.9
    assert busy.arrivals[1] - busy.arrivals[0] > 2.9


def test_undelivered_alerts_survive_a_kill(server, receiver, feed):
    hook = receiver(listening=False)
    add_rule(server, hook)
    server.send("pump", feed[:CLOSED].csv)
    wait_for(lambda: alerts(server)[0]["error"])
    assert server.get("status")["pending_alerts"] == 2
    server.kill()
    hook.listen()
    server.start()
    assert [alert["state"] for alert in settled(server)] == ["sent", "sent"]
    assert events(hook) == ["opened", "closed"]


@pytest.mark.parametrize("status", [302, 307, 404])
def test_a_redirect_or_a_refusal_fails_at_once(server, receiver, feed, status):
    elsewhere = receiver()
    hook = receiver((status, {"Location": elsewhere.url}))
    add_rule(server, hook)
    server.send("pump", feed[:OPEN].csv)
    [alert] = settled(server)
    assert (alert["state"], alert["attempts"]) == ("failed", 1)
    assert str(status) in alert["error"]
    assert elsewhere.messages == []
    assert server.get(f"incidents/{alert['incident']}")["timeline"][-1]["what"] == "alert_failed"


def test_slack_gets_escaped_text_at_most_once_a_second(
    mscred, serve, quick, receiver, feed, tmp_path
):
    names = {name: f"<!channel> & {name}" for name in ("m01", "m03", "m04")}
    model = Feed.read(quick.train).renamed(names).train(mscred, tmp_path / "model")
    server, slack = serve({"<pump>": model}), receiver()
    add_rule(server, slack, kind="slack")
    server.send("<pump>", feed[:CLOSED].renamed(names).csv)
    opened, closed = slack.wait(2)
    assert list(opened) == list(closed) == ["text"]
    assert "&lt;pump&gt;" in opened["text"]
    assert "&lt;!channel&gt; &amp; m0" in opened["text"]
    assert "<!channel>" not in opened["text"] + closed["text"]
    assert slack.arrivals[1] - slack.arrivals[0] > 0.9


def test_a_test_message_goes_to_the_rules_present_url(server, receiver):
    old, new = receiver(), receiver()
    path = f"rules/{add_rule(server, old)['id']}"
    server.patch(path, {"url": new.url})
    assert server.patch(path, {"name": "night shift"})["host"].startswith("127.0.0.1")
    server.call("POST", f"{path}/test")
    [message] = new.wait(1)
    check_message("Alert", message)
    assert (message["event"], message["rule"], message["incident"]) == ("test", "night shift", None)
    assert old.messages == []


def test_a_rules_url_is_never_shown_or_logged(server, receiver, feed):
    hooks = [receiver(), receiver(403), receiver(listening=False)]
    shown = [add_rule(server, hook) for hook in hooks]
    shown.append(add_rule(server, hooks[0], url=hooks[0].url.replace("//", "//me:s3cr3t@")))
    server.send("pump", feed[:OPEN].csv)
    wait_for(lambda: all(alert["attempts"] for alert in alerts(server)))
    incident = f"incidents/{server.incidents()[0]['id']}"
    for path in ("rules", "alerts", "status", "/metrics", incident):
        shown.append(server.call("GET", path).text)
    server.stop()
    assert "s3cr3t" in Receiver.SECRET
    assert "s3cr3t" not in repr([shown, server.stdout, server.stderr, hooks[0].messages])


def test_a_rule_needs_an_http_url_and_known_words(server, receiver, tmp_path):
    hook = receiver()
    good = {"name": "on call", "kind": "webhook", "url": hook.url}
    rule = server.post("rules", good)
    urls = [(tmp_path / "file").as_uri(), hook.url.replace("http", "ftp"), "http://", ""]
    urls += [hook.url.removeprefix("http://"), hook.url + "\r\nX-Extra: 1"]
    for bad in [*({"url": url} for url in urls), {"kind": "fax"}, {"severity": "dire"}]:
        server.post("rules", good | bad, status=400)
        server.patch(f"rules/{rule['id']}", bad, status=400)
    assert server.get("rules")["rules"] == [rule]
