"""Alerts to a real Alertmanager, mail server and broker."""

import re

import pytest
from feeds import CLOSED, OPEN
from services import Alertmanager, MailServer, Mosquitto, MqttPeer
from serving import wait_for

ODD = "pümp +#1\nBcc: a@b"


def rule_of(server):
    return server.get("rules")["rules"][0]


def check_blame(text, incident):
    leader = incident["blame"][0]
    found = re.search(rf"^{leader['signal']}: observed (\S+), expected (\S+) ", text, re.MULTILINE)
    assert float(found[1]) != float(found[2])


@pytest.fixture
def alertmanager(started, receiver, tmp_path):
    hook = receiver()
    return started(Alertmanager(tmp_path, hook.url)), hook


def test_an_alert_fires_in_alertmanager_over_restarts_until_it_closes(server, alertmanager, feed):
    manager, hook = alertmanager
    rule = {"name": "am", "kind": "alertmanager", "url": manager.url, "labels": {"team": "a"}}
    server.post("rules", rule)
    server.send("pump", feed[:OPEN].csv)
    (alert,), (incident,) = wait_for(manager.firing), server.incidents()
    assert alert["labels"] == {
        "alertname": "MscredIncident",
        "stream": "pump",
        "kind": "anomaly",
        "incident": "1",
        "team": "a",
    }
    assert alert["annotations"]["signal"] == incident["causes"][0]
    check_blame(alert["annotations"]["description"], incident)
    assert alert["generatorURL"] == f"{server.url}/#/incidents/1"
    assert hook.wait(1)[0]["status"] == "firing"
    manager.stop()
    wait_for(lambda: rule_of(server)["failing"], 30)
    server.kill()
    manager.start()
    server.start()
    assert [one["fingerprint"] for one in wait_for(manager.firing, 30)] == [alert["fingerprint"]]
    wait_for(lambda: not rule_of(server)["failing"])
    server.send("pump", feed[OPEN:CLOSED].csv)
    wait_for(lambda: hook.messages[-1]["status"] == "resolved")
    assert manager.firing() == []


def test_an_incident_within_alertmanagers_outage_is_still_told(server, alertmanager, feed):
    manager, hook = alertmanager
    manager.stop()
    server.post("rules", {"name": "am", "kind": "alertmanager", "url": manager.url + "/"})
    server.send("pump", feed[:CLOSED].csv)
    manager.start()
    wait_for(lambda: server.get("status")["pending_alerts"] == 0, 60)
    assert [alert["labels"].get("past") for alert in manager.firing()] == ["true"]
    wait_for(lambda: any(message["status"] == "firing" for message in hook.messages))


def test_a_mail_is_plain_text_whatever_its_names(serve, started, certificates, quick, feed):
    mail = started(MailServer(certificates.good, "s3cr3t"))
    mail.stop()
    server = serve({ODD: quick.model})
    rule = {"name": "mail", "kind": "email", "url": mail.url, "ca_file": str(certificates.ca)}
    rule |= {"to": ["a@example.com", "b@example.com"], "username": "plant", "password": "s3cr3t"}
    assert "s3cr3t" not in server.call("POST", "rules", rule).text
    server.send(ODD, feed[:OPEN].csv)
    wait_for(lambda: rule_of(server)["failing"])
    server.kill()
    mail.start()
    server.start()
    message, (incident,) = wait_for(lambda: mail.mails, 60)[0], server.incidents()
    assert wait_for(lambda: mail.recipients[:2] == [[address] for address in rule["to"]])
    assert (message.get_content_type(), message["Bcc"], message.defects) == ("text/plain", None, [])
    assert "pümp +#1" in message["Subject"]
    assert incident["causes"][0] in message["Subject"]
    check_blame(message.get_content(), incident)
    assert f"{server.url}/#/incidents/1" in message.get_content()


def test_no_password_goes_to_a_mail_server_that_is_not_verified(server, started, certificates):
    plain = started(MailServer(password="s3cr3t"))
    misnamed = started(MailServer(certificates.misnamed, "s3cr3t"))
    rule = {"kind": "email", "to": "a@example.com", "username": "plant", "password": "s3cr3t"}
    for number, (mail, fault) in enumerate([(plain, "STARTTLS"), (misnamed, "certificate")]):
        server.post("rules", rule | {"name": "m", "url": mail.url, "ca_file": str(certificates.ca)})
        server.call("POST", f"rules/{number + 1}/test")
        assert fault in wait_for(lambda at=number: server.get("rules")["rules"][at]["error"])
        assert (mail.logins, mail.mails) == ([], [])
    changed = server.patch("rules/1", {"username": None, "password": None, "ca_file": None})
    assert changed["options"] == ["to"]
    assert "test" in wait_for(lambda: plain.mails)[0]["Subject"]
    server.patch("rules/1", {"to": "a@b>\r\nRCPT TO:<c@d"}, status=400)


def test_a_refused_recipient_shows_and_costs_no_other_a_mail(server, started, certificates):
    mail = started(MailServer(certificates.misnamed, insists=False))
    mail.refusals["b@example.com"] = "450 greylisted"
    to = ["a@example.com", "b@example.com"]
    server.post("rules", {"name": "m", "kind": "email", "url": mail.url, "to": to})
    server.call("POST", "rules/1/test")
    assert "450 for recipient 2" in wait_for(lambda: rule_of(server)["error"])
    mail.refusals.clear()
    wait_for(lambda: not rule_of(server)["failing"])
    assert mail.recipients == [[address] for address in to]


def test_incidents_and_health_go_to_a_broker(serve, started, quick, feed, tmp_path):
    broker = started(Mosquitto(tmp_path))
    server = serve({"pümp 1": quick.model, "a+#": quick.model, "other": quick.model})
    rule = {"name": "bus", "kind": "mqtt", "url": broker.url, "topic": "x/y", "stream": "[pa]*"}
    server.post("rules", rule)
    peer = started(MqttPeer(broker, "#"))
    for stream in "pümp 1", "a+#":
        server.send(stream, feed[:OPEN].csv)
    for level in "pümp 1", "a%2B%23":
        opened = wait_for(lambda level=level: peer.received(f"x/y/{level}/incident"))[0]
        assert opened["event"] == "opened"
        assert opened["incident"]["blame"][0]["expected"] is not None
    wait_for(lambda: any(one["open_incidents"] for one in peer.received("x/y/pümp 1/health")), 30)
    assert not peer.received("x/y/other/health")
    broker.stop()
    server.send("pümp 1", feed[OPEN:CLOSED].csv)
    wait_for(lambda: rule_of(server)["failing"])
    broker.start()
    wait_for(lambda: server.get("status")["pending_alerts"] == 0, 60)
    assert {alert["state"] for alert in server.get("alerts")["alerts"]} == {"sent"}


def test_a_webhook_gets_its_headers_and_nobody_else_does(server, receiver):
    hook = receiver()
    rule = {"name": "h", "kind": "webhook", "url": hook.url}
    server.post("rules", rule | {"headers": {"A": "b\r\nC: d"}}, status=400)
    server.post("rules", rule | {"headers": {"Authorization": "Key s3cr3t"}})
    server.patch("rules/1", {"name": "renamed"})
    server.call("POST", "rules/1/test")
    hook.wait(1)
    assert hook.headers[0]["Authorization"] == "Key s3cr3t"
    assert "s3cr3t" not in server.call("GET", "rules").text
