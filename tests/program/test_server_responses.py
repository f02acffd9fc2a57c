"""Response rules: the block list, webhooks, dry runs, the allow list and the audit log."""

import pytest
from connections import FLOOD, GATEWAY, LEAK, ORDINARY, START, record, send
from serving import wait_for


@pytest.fixture
def server(serve):
    return serve({"gateway": GATEWAY})


def blocking(server, **more):
    return server.post(
        "responses", {"name": "wall", "action": "blocklist", "dry_run": False} | more
    )


def blocked(server):
    return server.call("GET", "blocklist.txt", role="viewer").text.splitlines()


def story(server):
    return [entry["what"] for entry in server.get("audit")["entries"]][::-1]


def test_a_rule_is_a_dry_run_until_it_is_armed(server):
    rule = server.post("responses", {"name": "wall", "action": "blocklist"})
    records = [record(FLOOD), record(ORDINARY, "10.0.1.1"), record(LEAK, "10.0.1.2"), FLOOD]
    send(server, records)
    assert blocked(server) == []
    assert [block["dry_run"] for block in server.get("blocks")["blocks"]] == [True]
    server.patch(f"responses/{rule['id']}", {"dry_run": False})
    for _ in range(2):
        send(server, records)
    server.kill()
    server.start()
    assert blocked(server) == ["203.0.113.7"]
    server.patch(f"responses/{rule['id']}", {"enabled": False})
    send(server, records)
    assert blocked(server) == []
    assert story(server) == [
        "rule_added",
        "would_block",
        "rule_changed",
        "blocked",
        "rule_changed",
        "lifted",
    ]


def test_a_block_expires_or_is_lifted_or_goes_with_its_rule(server):
    rule = blocking(server, minutes=1)
    send(server, [record(FLOOD, f"192.0.2.{i}") for i in range(3)])
    with server.database() as database:
        database.execute("UPDATE holds SET expires = expires - 60 WHERE address = '192.0.2.0'")
    assert blocked(server) == ["192.0.2.1", "192.0.2.2"]
    wait_for(lambda: story(server)[-1] == "expired")
    server.call("DELETE", f"blocks/{server.get('blocks')['blocks'][0]['id']}", role="operator")
    assert blocked(server) == ["192.0.2.1"]
    server.call("DELETE", f"responses/{rule['id']}")
    assert blocked(server) == []
    assert story(server)[-3:] == ["lifted", "rule_deleted", "lifted"]


def test_the_allow_list_lifts_and_spares_however_an_address_is_spelt(server):
    blocking(server)
    send(server, [record(FLOOD), record(FLOOD, "192.0.2.1")])
    entry = server.post("allowlist", {"network": "203.0.113.99/24", "note": "our scanner"})
    assert entry["network"] == "203.0.113.0/24"
    send(server, [record(FLOOD, "::ffff:cb00:7107")] * 2)
    assert blocked(server) == ["192.0.2.1"]
    assert story(server)[-3:] == ["allowed", "lifted", "spared"]
    server.post("allowlist", {"network": "203.0.113.0/24"}, status=409)
    server.post("allowlist", {"network": "everyone"}, status=400)
    server.call("DELETE", f"allowlist/{entry['id']}")
    send(server, [record(FLOOD)])
    assert blocked(server) == ["192.0.2.1", "203.0.113.7"]


def test_a_webhook_is_called_once_for_an_address_and_never_in_a_dry_run(server, receiver):
    live, dry = receiver(503), receiver()
    calling = {"action": "webhook", "trigger": "suspect"}
    rule = server.post("responses", calling | {"name": "live", "url": live.url, "dry_run": False})
    server.post("responses", calling | {"name": "dry", "url": dry.url})
    blocking(server, stream="other-*")
    for _ in range(3):
        send(server, [record(FLOOD), *[record(LEAK, "10.0.1.2")] * 5])
    wait_for(lambda: [alert["state"] for alert in server.get("alerts")["alerts"]] == ["sent"])
    first, retried = live.messages
    assert first == retried
    assert (first["event"], first["address"], first["stream"]) == (
        "response",
        "10.0.1.2",
        "gateway",
    )
    assert (dry.messages, blocked(server)) == ([], [])
    assert story(server)[-2:] == ["called", "would_call"]
    for route in ("responses", "audit", "alerts"):
        assert live.SECRET not in server.call("GET", route).text
    assert server.get("rules")["rules"] == []
    server.call("DELETE", f"rules/{rule['id']}", status=404)
    server.patch(f"rules/{rule['id']}", {"kind": "slack"}, status=404)


@pytest.mark.parametrize(
    "fields",
    [
        {"action": "webhook"},
        {"action": "webhook", "url": "file:///x"},
        {"minutes": 0},
        {"trigger": "mix"},
    ],
)
def test_a_wrong_rule_is_refused(server, fields):
    server.post("responses", {"name": "wall", "action": "blocklist"} | fields, status=400)
    assert (server.get("responses")["responses"], story(server)) == ([], [])


def test_old_records_and_addresses_that_are_nobodys_are_not_blocked(server):
    blocking(server)
    nobodys = ["0.0.0.0", "::", "::1", "127.0.0.1", "255.255.255.255", "224.0.0.1"]
    send(server, [record(FLOOD, source) for source in nobodys])
    send(server, [record(FLOOD, time=START)])
    assert (blocked(server), story(server)[1:]) == ([], ["spared"] * len(nobodys))


def test_a_queued_call_is_given_up_once_its_address_is_allowed(server, receiver):
    hook = receiver(listening=False)
    blocking(server, action="webhook", url=hook.url)
    send(server, [record(FLOOD), record(FLOOD, "192.0.2.1")])
    server.post("allowlist", {"network": "192.0.2.1"})
    assert [alert["state"] for alert in server.get("alerts")["alerts"]] == ["failed", "pending"]
