"""Accounts, tokens, and who may call what."""

import re
import stat
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import websocket
from contract import OPERATIONS
from feeds import OPEN
from serving import PASSWORD

ROLES = {"ingest", "viewer", "operator", "admin"}
# Written apart from the server and its document, so that widening a route takes a change here.
CALLERS = [
    (
        ROLES | {None},
        """GET openapi.json, GET session, POST session, DELETE session,
        GET /v2/health/live, GET /v2/health/ready, GET /ping""",
    ),
    (
        ROLES,
        """GET /v2, GET /v2/models/{model}, GET /v2/models/{model}/ready,
        POST /v2/models/{model}/infer""",
    ),
    (
        {"ingest", "admin"},
        """POST streams/{model}/rows, POST streams/{model}/records, POST write, POST /write,
        POST /api/v2/write, GET /query, POST /query, POST streams/{model}/capture""",
    ),
    (
        {"viewer", "operator", "admin"},
        """PUT session/password, GET settings, GET streams, GET streams/{model},
        GET streams/{model}/rows, GET streams/{model}/drift, GET streams/{model}/graph,
        GET streams/{model}/exclusions.csv, GET feed, GET feed.csv, GET incidents,
        GET incidents/{id}, GET incidents/{id}/report, GET trends, GET models, GET rules,
        GET alerts, GET status, GET live, GET /metrics, GET classifiers, GET hosts, GET places,
        GET responses, GET blocks, GET blocklist.txt, GET allowlist, GET audit, GET health,
        GET streams/{model}/readings.csv, GET streams/{model}/models, GET streams/{model}/mutes,
        GET streams/{model}/models/{version}/file, GET jobs, GET training-settings,
        GET sources""",
    ),
    (
        {"operator", "admin"},
        """PATCH incidents/{id}, POST incidents/{id}/notes, DELETE blocks/{id},
        POST incidents/{id}/accept, DELETE incidents/{id}/accept, POST streams/{model}/train,
        POST streams/{model}/models/{version}/promote, POST streams/{model}/mutes,
        DELETE streams/{model}/mutes/{id}""",
    ),
    (
        {"admin"},
        """GET users, POST users, PATCH users/{id}, DELETE users/{id}, GET tokens, POST tokens,
        DELETE tokens/{id}, PATCH settings, DELETE streams/{model}/rows, POST rules,
        PATCH rules/{id}, DELETE rules/{id}, POST rules/{id}/test, POST responses,
        PATCH responses/{id}, DELETE responses/{id}, POST allowlist, DELETE allowlist/{id},
        PUT training-settings, DELETE streams/{model}, POST sources/{name}/start,
        POST sources/{name}/stop""",
    ),
]


def account(name, **fields):
    return {"name": name, "password": PASSWORD} | fields


def add_user(server, name, role):
    return server.patch(f"users/{server.post('users', account(name))['id']}", {"role": role})


def who(server, caller):
    user = server.get("session", **caller)["user"]
    return user and (user["name"], user["role"])


def test_every_route_admits_its_roles_and_no_others(server, feed):
    admitted = {
        tuple(route.split()): roles for roles, routes in CALLERS for route in routes.split(",")
    }
    assert set(admitted) == {(verb, path.removeprefix("/api/v1/")) for verb, path in OPERATIONS}
    server.send("pump", feed[:OPEN].csv)
    callers = [(role, {"role": role}) for role in (None, *sorted(ROLES))]
    callers.append((None, {"role": None, "headers": {"Authorization": "Bearer guess"}}))
    callers.append((None, {"role": None, "headers": {"Cookie": "mscred_session=guess"}}))
    for role in ("admin", "operator", "viewer"):
        add_user(server, role, role)
        callers.append((role, server.sign_in(role)))
    # Signing out comes last, and no edit finds its object.
    for method, template in sorted(admitted, key=lambda route: route == ("DELETE", "session")):
        path = template.format(
            model="pump", name="none", version=1, id=1 if method == "GET" else 999
        )
        body = None if method in ("GET", "DELETE") else {}
        if path == "users" and body is not None:
            body = account("viewer")
        for role, caller in callers:
            status = server.call(method, path, body, status="any", **caller).status
            if role in admitted[method, template]:
                assert status not in (401, 403, 405), (method, path, caller)
                assert status < 500, (method, path, caller)
            else:
                assert status == (403 if role else 401), (method, path, caller)


def test_the_first_account_is_the_admin_and_later_ones_are_viewers(server):
    assert server.get("session", role=None)["setup"]
    first = server.call("POST", "users", account("ada", code=server.setup_code), role=None)
    ada = {"role": None, "headers": first.cookie}
    assert who(server, ada) == ("ada", "admin")
    assert not server.get("session", role=None)["setup"]
    server.post("users", account("eve"), role=None, status=401)
    added = server.call("POST", "users", account("bob"), **ada)
    assert added.json["role"] == "viewer"
    assert "Set-Cookie" not in added.headers
    server.patch("settings", {"signup": True}, **ada)
    server.call("POST", "users", account("eve", role="admin"), role=None, status="any")
    server.post("users", account("cy"), role=None)
    users = server.get("users")["users"]
    assert [user["name"] for user in users if user["role"] != "viewer"] == ["ada"]


def test_only_one_of_several_first_accounts_at_once_is_made(server):
    def register(name):
        fields = account(name, code=server.setup_code)
        return server.call("POST", "users", fields, role=None, status="any").status

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(register, "abcd")).count(201) == 1
    assert len(server.get("users")["users"]) == 1


def test_a_server_that_is_run_with_tokens_alone_makes_no_caller_its_admin(server):
    server.patch("settings", {"signup": True})
    old_code = server.setup_code
    server.restart()
    assert server.stdout.startswith("Listening on ")
    assert server.setup_link == f"{server.url}/#/setup?code={server.setup_code}"
    for role in (None, "ingest", "viewer", "operator"):
        for fields in ({}, {"code": old_code}):
            server.post("users", account("eve", **fields), role=role, status=403)
    assert server.get("users")["users"] == []
    assert server.setup_code not in server.call("GET", "session", role=None).text + server.stderr


def test_under_a_public_url_the_first_account_needs_the_printed_code(serve):
    server = serve({}, "--url", "https://plant.example")
    assert server.setup_link.startswith("https://plant.example/#")
    assert server.get("session", role=None)["needs_code"]
    for fields in ({}, {"code": ""}, {"code": server.setup_code[:-1]}):
        server.post("users", account("eve", **fields), role=None, status=403)
    public = {"Host": "plant.example", "Origin": "https://plant.example"}
    code = server.setup_code
    reply = server.call("POST", "users", account("ada", code=code), role=None, headers=public)
    assert reply.json["role"] == "admin"
    assert "Secure" in reply.headers["Set-Cookie"].split("; ")
    server.post("users", account("eve", code=code), role=None, status=401)
    server.restart()
    assert server.setup_code is None


def test_it_listens_only_on_loopback_by_default(server):
    sockets = [line.split() for line in Path("/proc/net/tcp").read_text().splitlines()]
    listening = [s[1] for s in sockets if s[1].endswith(f":{server.port:04X}") and s[3] == "0A"]
    assert listening == [f"0100007F:{server.port:04X}"]


def test_names_and_passwords_are_checked(server):
    server.post("users", account("Ada"))
    server.post("users", account("aDA"), status=409)
    for bad in ("", "x" * 65, 7):
        server.post("users", account(bad), status=400)
    for bad in ("x" * 7, "x" * 1025, None):
        server.post("users", account("bob", password=bad), status=400)
    assert [user["name"] for user in server.get("users")["users"]] == ["Ada"]


def test_a_session_outlives_a_restart_and_ends_at_sign_out(server):
    server.post("users", account("ada"))
    reply = server.call("POST", "session", account("ada"), role=None)
    flags = set(reply.headers["Set-Cookie"].split("; "))
    assert {"HttpOnly", "SameSite=Strict", "Path=/"} <= flags
    assert "Secure" not in flags
    ada = {"role": None, "headers": reply.cookie}
    server.restart()
    assert who(server, ada) == ("ada", "admin")
    with server.follow(reply.cookie) as live:
        server.call("DELETE", "session", **ada)
        server.get("streams", status=401, **ada)
        assert list(live) == []


def test_a_new_role_or_a_deletion_holds_at_once(server):
    server.post("users", account("ada"))
    path = f"users/{add_user(server, 'bob', 'admin')['id']}"
    bob = server.sign_in("bob")
    server.get("users", **bob)
    server.patch(path, {"role": "viewer"})
    server.get("users", status=403, **bob)
    server.patch(path, {"role": "ingest"}, status=400)
    server.call("DELETE", path)
    server.post("users", account("cy"))
    server.get("streams", status=401, **bob)


def test_the_last_admin_stays(server):
    path = f"users/{server.post('users', account('ada'))['id']}"
    server.patch(path, {"role": "viewer"}, status=409)
    server.call("DELETE", path, status=409)
    add_user(server, "bob", "admin")
    server.call("DELETE", path)


def test_a_new_password_ends_the_other_sessions(server):
    path = f"users/{server.post('users', account('ada'))['id']}"
    here, there = server.sign_in("ada"), server.sign_in("ada")
    change = {"current": PASSWORD, "password": "a new password"}
    server.call("PUT", "session/password", change | {"current": "not this one"}, status=403, **here)
    server.call("PUT", "session/password", change, status=400)
    server.call("PUT", "session/password", change, **here)
    assert (who(server, here), who(server, there)) == (("ada", "admin"), None)
    server.post("session", account("ada"), role=None, status=401)
    server.sign_in("ada", "a new password")
    server.patch(path, {"password": "set by an admin"})
    assert who(server, here) is None
    server.sign_in("ada", "set by an admin")


def test_failed_logins_lock_a_name_and_then_the_address(server):
    def fail(name):
        return server.post("session", account(name, password="not this one"), role=None, status=401)

    for name in ("ada", "bob"):
        server.post("users", account(name))
    refusals = [fail(name) for name in ("ada", "Ada", "ADA", "aDa", "adA")]
    locked = server.call("POST", "session", account("ada"), role=None, status=429)
    assert 0 < int(locked.headers["Retry-After"]) <= 300
    server.sign_in("bob")
    refusals += [fail(f"nobody {index}") for index in range(15)]
    server.post("session", account("bob"), role=None, status=429)
    assert all(refusal == refusals[0] for refusal in refusals)


def test_a_token_is_shown_once_and_revoked_at_once(server):
    made = server.post("tokens", {"name": "wall screen", "role": "viewer"})
    bearer = {"Authorization": f"Bearer {made['token']}"}
    assert made["token"] not in server.call("GET", "tokens").text
    server.post("tokens", {"name": "boss", "role": "owner"}, status=400)
    with server.follow(bearer) as live:
        server.call("DELETE", f"tokens/{made['id']}")
        server.get("streams", headers=bearer, status=401)
        assert list(live) == []


def test_secrets_are_stored_only_as_hashes_in_a_private_file(server):
    for name in ("ada", "bob"):
        server.post("users", account(name))
    session = server.sign_in("ada")["headers"]["Cookie"].partition("=")[2]
    server.kill()
    stored = b"".join(file.read_bytes() for file in server.data.iterdir())
    for secret in (PASSWORD, server.token(), session):
        assert secret.encode() not in stored
        assert secret not in server.stdout + server.stderr
    with server.database() as database:
        assert len(set(re.findall(r"\$argon2id\$[^']+", "".join(database.iterdump())))) == 2
    modes = [path.stat().st_mode for path in (server.data, server.data / "mscred.db")]
    assert not all(mode & stat.S_IRWXO for mode in modes)


def test_another_origin_can_neither_write_nor_follow(server):
    server.post("users", account("ada"))
    cookie = server.sign_in("ada")["headers"]
    own = server.url
    for origin in ("https://other.example", "null", f"{own}0", f"{own}.other.example"):
        caller = {"role": None, "headers": cookie | {"Origin": origin}, "status": 403}
        server.patch("settings", {"signup": True}, **caller)
        server.post("session", account("ada"), **caller)
        with pytest.raises(websocket.WebSocketBadStatusException, match="403"):
            server.follow(cookie, origin)
    assert not server.patch("settings", {}, role=None, headers=cookie | {"Origin": own})["signup"]
    with pytest.raises(websocket.WebSocketBadStatusException, match="401"):
        server.follow({})


def test_a_foreign_name_for_the_loopback_address_cannot_claim_the_first_account(server):
    for name in ("other.example", "localhost.other.example", "127.0.0.1.other.example"):
        host = f"{name}:{server.port}"
        headers = {"Host": host, "Origin": f"http://{host}"}
        fields = account("eve", code=server.setup_code)
        server.post("users", fields, role=None, headers=headers, status=403)
    server.get("streams", headers={"Host": "other.example"})
    assert server.get("session", role=None, headers={"Host": f"localhost:{server.port}"})["setup"]


def test_behind_a_proxy_one_client_does_not_lock_out_the_others(serve, quick):
    server = serve({"pump": quick.model}, "--url", "https://plant.example")
    server.post("users", {"name": "owner", "password": PASSWORD})

    def attempt(chain, password):
        account, headers = {"name": "owner", "password": password}, {"X-Forwarded-For": chain}
        reply = server.call("POST", "session", account, role=None, headers=headers, status="any")
        return reply.status

    guesses = [attempt(f"198.51.100.{n}, 203.0.113.7", "a wrong guess") for n in range(6)]
    assert guesses == [401] * 5 + [429]
    assert attempt("203.0.113.8", PASSWORD) == 200


def test_health_is_told_under_any_host_name(server):
    server.call("GET", "/v2/health/ready", role=None, headers={"Host": "pod-7"})
