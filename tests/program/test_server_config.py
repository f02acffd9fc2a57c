"""The settings file, and TLS."""

import http.client
import json
import shutil
import signal
import socket
import ssl

import pytest
import websocket
from feeds import OPEN
from serving import PASSWORD, Server, wait_for


def hook_rule(url, name="on call"):
    return f'[[rule]]\nname = "{name}"\nkind = "webhook"\nurl = "{url}"\n'


def test_check_names_a_mistakes_line_and_touches_nothing(mscred, tmp_path):
    file = tmp_path / "a.toml"
    text = '[server]\ndata = "data"\n' + hook_rule("http://hook.invalid/")
    for saved in text.encode(), text.replace("\n", "\r\n").encode("utf-8-sig"):
        file.write_bytes(saved)
        assert "1 rule" in mscred("serve", "--config", file, "--check").stdout
    file.write_text(text + 'severity = "grave"\n')
    for flags in ["--check"], []:
        assert "a.toml line 7: " in mscred("serve", "--config", file, *flags, status=2).stderr
    assert list(tmp_path.iterdir()) == [file]


def test_a_reload_changes_rules_and_a_mistake_leaves_them(configured, receiver, quick, feed):
    away, hook = receiver(listening=False), receiver()
    server = configured(hook_rule("${HOOK}"), {"pump": quick.model}, environment={"HOOK": away.url})
    server.post("rules", {"name": "own", "kind": "slack", "url": away.url, "enabled": False})
    server.send("pump", feed[:OPEN].csv)
    wait_for(lambda: server.get("rules")["rules"][0]["failing"])
    server.patch("rules/1", {"enabled": False}, status=409)
    server.call("DELETE", "rules/1", status=409)
    before = [rule["name"] for rule in server.get("rules")["rules"]]

    assert "line 5: " in server.reload(hook_rule(hook.url, "new") + "urgent = true\n")
    assert [rule["name"] for rule in server.get("rules")["rules"]] == before
    assert "line 5: " in server.get("status")["config_error"]
    assert server.metric("mscred_config_failing")[0].value == 1

    settings = '[server]\nmax_streams = 7\n[[stream]]\nname = "p*"\nfalse_alarms = "1/week"\n'
    assert "reloaded" in server.reload(hook_rule(hook.url) + settings)
    assert hook.wait(1)[0]["event"] == "opened"
    assert server.get("status")["config_error"] is None
    assert server.get("settings")["max_streams"] == 7
    stored = server.call("PUT", "training-settings", server.get("training-settings")).json
    assert stored == {"settings": [], "from_file": [{"stream": "p*", "false_alarms": "1/week"}]}

    assert "restart" in server.reload('[server]\nurl = "https://mscred.invalid"\n')
    assert [rule["name"] for rule in server.get("rules")["rules"]] == ["own"]


def test_a_renamed_rule_hears_of_an_open_incident_and_its_end(configured, receiver, quick, feed):
    hook = receiver()
    server = configured(hook_rule(hook.url), {"pump": quick.model})
    server.send("pump", feed[:OPEN].csv)
    hook.wait(1)
    for _ in range(2):
        server.reload(hook_rule(hook.url, "on-call"))
    server.send("pump", feed[OPEN:].csv)
    wait_for(lambda: any(message["event"] == "closed" for message in hook.messages))
    told = [(one["rule"], one["event"]) for one in hook.messages if one["incident"]["id"] == 1]
    assert [one for one in told if one[1] != "worsened"] == [
        ("on call", "opened"),
        ("on-call", "opened"),
        ("on-call", "closed"),
    ]


def test_a_reload_without_a_file_stops_nothing(serve):
    server = serve({})
    server.process.send_signal(signal.SIGHUP)
    wait_for(lambda: "reloaded" in server.stderr)
    assert server.get("status")["config_error"] is None


def test_the_server_speaks_tls_and_takes_a_renewed_certificate(program, certificates, tmp_path):
    shutil.copy(certificates.good, tmp_path / "own.pem")
    file = tmp_path / "a.toml"
    file.write_text('[server]\ndata = "data"\ntls_cert = "own.pem"\ntls_key = "own.pem"\n')
    context = certificates.client_context()
    with Server(program, data=tmp_path / "data", flags=["--config", file]) as server:

        def ask(method, path, body=None):
            connection = http.client.HTTPSConnection("127.0.0.1", server.port, context=context)
            connection.request(method, path, body, server.authorization())
            reply = connection.getresponse()
            return reply, reply.read()

        assert server.setup_link.startswith("https://")
        with pytest.raises((ConnectionError, http.client.HTTPException)):
            server.get("streams")
        with socket.create_connection(("127.0.0.1", server.port)):
            account = json.dumps({"name": "ada", "password": PASSWORD})
            ask("POST", "/api/v1/users", account)
            assert "; Secure" in ask("POST", "/api/v1/session", account)[0].headers["Set-Cookie"]
        live = websocket.create_connection(
            f"wss://127.0.0.1:{server.port}/api/v1/live",
            header=server.authorization(),
            sslopt={"context": context},
            timeout=20,
        )
        lines = "".join(f"m v={second} {second}\n" for second in range(20_000))
        assert ask("POST", "/write?precision=s", lines)[0].status == 204
        assert json.loads(live.recv())["stream"] == "m"
        assert ask("GET", "/api/v1/streams/m/readings.csv")[1].count(b"\n") == 20_001
        live.close()

        (tmp_path / "own.pem").write_text("half written")
        assert "line 3: " in server.reload(file.read_text())
        assert ask("GET", "/ping")[0].status == 204
        shutil.copy(certificates.misnamed, tmp_path / "own.pem")
        server.reload(file.read_text())
        with pytest.raises(ssl.SSLCertVerificationError):
            ask("GET", "/ping")
        server.stop()
