"""The dashboard, as a browser shows it."""

import re
from urllib.parse import quote

import pytest
from dashboard import (
    GATEWAY,
    HOSTILE,
    LEARNER,
    add_users,
)
from feeds import CLOSED, OPEN
from playwright.sync_api import expect
from serving import PASSWORD, wait_for

GROUNDS = {"light": "rgb(244, 246, 249)", "dark": "rgb(17, 22, 29)"}
# What each page shows once it has loaded, on a server whose every name is hostile.
PAGES = {
    "": [".tile h2", "td"],
    f"streams/{quote(HOSTILE)}": ["h1", "figcaption", "[aria-label=Drift] td", ".notice"],
    f"streams/{quote(LEARNER)}": ["h1", "figcaption"],
    f"streams/{quote(GATEWAY)}": ["h1", "[aria-label='Latest records'] td"],
    "health": ["td"],
    "incidents": ["td"],
    "incidents/1": [".lead", ".timeline li", "figcaption", "td"],
    "incidents?kind=attack": ["td"],
    "feed?verdict=block": ["td"],
    "hosts": [".map title", "td"],
    "responses": [
        f"[aria-label='{it}'] td" for it in ("Rules", "Block list", "Allow list", "Audit log")
    ],
    "feed?alarms=1": ["td"],
    f"trends?stream={quote(HOSTILE)}": ["[aria-label='Most often blamed'] td"],
    "relations?incident=1": ["svg title", "td"],
    "models": ["figcaption", ".compared th", "[aria-label='Failed files'] td"],
    "alerts": ["[aria-label=Rules] td"],
    "settings": ["[aria-label=Training] td"],
    "users": ["[aria-label=Accounts] td", "[aria-label=Tokens] td"],
}
PLAIN_PAGES = {"status": "GET /api/v1/session", "sources": "<img src=x onerror=alert(1)>"}


@pytest.mark.parametrize(("theme", "width"), [("light", 1280), ("dark", 380)])
def test_every_page_fits_and_keeps_names_as_text(visit, hostile, theme, width):
    tab = visit(hostile, color_scheme=theme, viewport={"width": width, "height": 800})
    page = tab.page
    for path in PAGES | PLAIN_PAGES:
        tab.go(path)
        for selector in PAGES.get(path, []):
            expect(page.locator(selector, has_text=HOSTILE).first).to_be_attached()
        expect(page.locator("main")).to_contain_text(PLAIN_PAGES.get(path, HOSTILE))
        for plot in page.locator(".plot:visible").all():
            expect(plot.locator("canvas").first).to_be_visible()
        expect(page.locator("img")).to_have_count(0)
        expect(page.get_by_role("alert")).to_have_count(0)
        expect(page.locator("body")).to_have_css("background-color", GROUNDS[theme])
        assert page.evaluate("document.documentElement.scrollWidth") <= width, path
        unlabelled = page.locator("input:visible, select:visible, textarea:visible").evaluate_all(
            "all => all.filter(it => !it.labels.length && !it.ariaLabel).map(it => it.name)"
        )
        assert unlabelled == [], path


def test_the_theme_follows_the_system_until_one_is_chosen(visit, hostile):
    tab = visit(hostile, user=None, color_scheme="light")
    body = tab.page.locator("body")
    tab.page.emulate_media(color_scheme="dark")
    expect(body).to_have_css("background-color", GROUNDS["dark"])
    tab.button("Light theme").click()
    tab.page.reload()
    expect(tab.button("Dark theme")).to_be_visible()
    expect(body).to_have_css("background-color", GROUNDS["light"])


def test_the_first_account_is_the_admin_and_is_shown_how_to_begin(visit, serve):
    server = serve({}, "--url", "http://plant.example")
    tab = visit(server, user=None)
    tab.submit("Create account", Name="ada", Password=PASSWORD, Setup_code="wrong")
    expect(tab.page.get_by_role("alert")).to_contain_text("code")
    tab.forgive("status of 40[13]")
    tab.submit("Create account", Setup_code=server.setup_code)
    expect(tab.page.locator("#user")).to_have_text("ada admin")
    expect(tab.card("No streams yet")).to_contain_text(f"{server.url}/api/v1/streams/pump/rows")


def test_the_printed_link_fills_in_the_code_and_then_drops_it(visit, serve):
    server = serve({})
    tab = visit(server, user=None)
    tab.page.goto(server.setup_link)
    expect(tab.field("Setup code")).to_have_value(server.setup_code)
    tab.submit("Create account", Name="ada", Password=PASSWORD)
    expect(tab.card("No streams yet")).to_be_visible()
    assert tab.page.url == f"{server.url}/#/"


def test_a_failing_rule_is_shown_until_it_delivers(visit, plant, receiver):
    webhook = receiver(*[404] * 99)
    rule = plant.post("rules", {"name": "Pager", "kind": "webhook", "url": webhook.url})
    plant.call("POST", f"rules/{rule['id']}/test")
    tab = visit(plant)
    expect(tab.page.locator("main")).to_contain_text("1 rule cannot send")
    tab.go("alerts")
    expect(tab.card("Rules")).to_contain_text(re.compile("Failing.*HTTP 404"))
    webhook.answers.clear()
    tab.button("Test").click()
    expect(tab.card("Rules")).to_contain_text("Enabled")


def test_a_link_to_an_incident_leads_there_after_signing_in_by_keyboard(visit, plant):
    tab = visit(plant, "incidents/1", user=None)
    expect(tab.field("Name")).to_be_focused()
    expect(tab.button("Register")).to_have_count(0)
    tab.page.keyboard.type("ada")
    tab.page.keyboard.press("Tab")
    tab.page.keyboard.type("not her password\n")
    refusal = plant.post("session", {"name": "ada", "password": "wrong"}, role=None, status=401)
    expect(tab.page.get_by_role("alert")).to_have_text(refusal["error"], ignore_case=True)
    tab.forgive("status of 401")
    tab.submit("Sign in", Password=PASSWORD)
    expect(tab.card("Diagnosis")).to_contain_text(plant.get("incidents/1")["summary"])


def test_a_live_stream_follows_new_rows_and_outlasts_a_restart(visit, server, feed):
    add_users(server, "ada")
    server.send("pump", feed[:100].csv)
    tab = visit(server, "streams/pump")
    expect(tab.card("Score")).to_contain_text("Live")

    def send_and_see(start, end):
        time = server.send("pump", feed[start:end].csv)["results"][-1]["time"]
        wait_for(lambda: tab.last_point().startswith(time.replace("T", " ")))

    send_and_see(100, OPEN)
    expect(tab.card("Latest incidents")).to_contain_text("Open")
    cause = server.incidents()[0]["causes"][0]
    expect(tab.card("The blamed signals").locator("figcaption b").first).to_have_text(cause)

    server.stop()
    expect(tab.card("Score")).to_contain_text("Reconnecting")
    expect(tab.page.get_by_role("alert")).to_contain_text("connection to the server is lost")
    server.start()
    expect(tab.card("Score")).to_contain_text("Live")
    expect(tab.page.get_by_role("alert")).to_have_count(0)
    send_and_see(OPEN, CLOSED)
    tab.forgive("net::ERR_", "WebSocket connection", "status of 503")


def test_an_incident_is_acknowledged_annotated_and_marked_false(visit, plant):
    tab = visit(plant, "streams/pump")
    assert len(tab.download("Download exclusions")) == 1
    expect(tab.page.get_by_title("Open and not acknowledged")).to_have_text("1")
    tab.page.get_by_role("link", name="No. 1").click()
    tab.button("Acknowledge").click()
    expect(tab.button("Withdraw acknowledgement")).to_be_focused()
    expect(tab.page.get_by_title("Open and not acknowledged")).to_have_count(0)
    tab.submit("Add note", Note="The seal was worn.")
    expect(tab.field("Note")).to_be_empty()
    tab.button("Mark as false").click()
    steps = ["Acknowledged by ada", "The seal was worn.", "Marked as a false alarm by ada"]
    expect(tab.card("Timeline").get_by_role("listitem")).to_contain_text(steps)
    with tab.page.expect_popup() as report:
        tab.page.get_by_role("link", name="Open the full report").click()
    expect(report.value.locator("#event-blame")).to_contain_text("blame")
    tab.go("incidents")
    expect(tab.page.locator("tbody")).to_contain_text("False alarm")
    tab.field("Acknowledged").select_option("No")
    expect(tab.page.locator("main")).to_contain_text("No incident matches.")


def test_the_graph_marks_the_links_that_an_incident_broke(visit, hostile):
    links = hostile.get(f"streams/{HOSTILE}/graph", incident=1)["links"]
    broken = sum(link["broken"] for link in links)
    assert broken > 0
    tab = visit(hostile, "incidents/1")
    tab.page.get_by_role("link", name="Show on the graph").click()
    expect(tab.page.locator(".graph circle")).to_have_count(5)
    expect(tab.page.locator(".graph line")).to_have_count(len(links))
    expect(tab.page.locator(".graph line.broken")).to_have_count(broken)


def test_the_feed_is_paged_filtered_and_exported(visit, plant):
    rows = plant.stored("pump")[::-1]
    times = [row["time"].replace("T", " ") for row in rows]
    tab = visit(plant, "feed")
    shown = tab.page.locator("tbody td:first-child")
    expect(shown).to_have_text(times[:50])
    tab.button("Older").click()
    expect(shown).to_have_text(times[50:100])
    tab.field("From").fill(rows[29]["time"][:16])
    expect(shown).to_have_text(times[:30])
    tab.field("Alarms only").check()
    alarms = [row["time"] for row in rows[:30] if row["alarm"]]
    assert 0 < len(alarms) < 30
    tab.page.reload()
    expect(shown).to_have_count(len(alarms))
    assert sorted(line["time"] for line in tab.download("Export CSV")) == sorted(alarms)


def test_a_rule_is_made_tested_edited_and_deleted(visit, plant, receiver):
    webhook = receiver()
    tab = visit(plant, "alerts")
    tab.button("Add rule").click()
    tab.submit("Save rule", Name="Pager", URL="ftp://127.0.0.1/")
    expect(tab.page.get_by_role("dialog").get_by_role("alert")).to_contain_text("http")
    tab.forgive("status of 400")
    tab.submit("Save rule", URL=webhook.url, Streams="fan-*")
    tab.button("Edit").click()
    tab.submit("Save rule", Name="Night pager")
    expect(tab.card("Rules")).to_contain_text("Night pager")
    tab.button("Test").click()
    expect(tab.card("Recent alerts")).to_contain_text("Sent")
    assert [(sent["event"], sent["rule"]) for sent in webhook.messages] == [("test", "Night pager")]
    tab.button("Delete").click()
    tab.button("Delete rule").click()
    expect(tab.card("Rules")).to_contain_text("There is no rule")


def test_an_admin_manages_roles_tokens_and_settings(visit, plant, feed):
    tab = visit(plant, "users")
    tab.field("Role of vic").select_option("operator")
    expect(tab.page.get_by_role("status")).to_contain_text("vic now has the operator role")
    tab.field("Role of ada").select_option("viewer")
    expect(tab.page.get_by_role("status")).to_contain_text("admin")
    expect(tab.field("Role of ada")).to_have_value("admin")
    tab.forgive("status of 409")
    assert [user["role"] for user in plant.get("users")["users"]] == ["admin", "operator"]

    tab.button("Add token").click()
    tab.submit("Create token", Name="historian")
    bearer = {"Authorization": f"Bearer {tab.page.get_by_label('Copy the token').input_value()}"}
    plant.send("pump", feed[OPEN:CLOSED].csv, role=None, headers=bearer)

    tab.go("settings")
    tab.page.get_by_label("may register").check()
    tab.submit("Save settings", Days_to_keep_rows="7")
    wait_for(lambda: plant.get("settings")["retention_days"] == 7)
    tab.submit("Change password", Current_password=PASSWORD, New_password="another long one")
    expect(tab.page.get_by_role("status")).to_contain_text("Your password is changed")
    plant.sign_in("ada", "another long one")

    tab.go("")
    tab.button("Sign out").click()
    tab.button("Register").click()
    tab.submit("Create account", Name="newcomer", Password=PASSWORD)
    expect(tab.page.locator("#user")).to_have_text("newcomer viewer")
    tab.forgive("status of 401")


def test_a_viewer_has_no_controls_and_is_signed_out_when_deleted(visit, plant):
    plant.post("rules", {"name": "Pager", "kind": "slack", "url": plant.url, "enabled": False})
    tab = visit(plant, user="vic")
    main = tab.page.locator("main")
    for path, text in [
        ("streams/pump", "No. 1"),
        ("incidents/1", "Timeline"),
        ("models", "From a file"),
        ("alerts", "Pager"),
        ("users", "needs the admin role"),
    ]:
        tab.go(path)
        expect(main).to_contain_text(text)
        expect(main.get_by_role("button")).to_have_count(0)
    expect(tab.page.get_by_role("link", name="Users")).to_have_count(0)
    tab.go("settings")
    expect(tab.field("Days to keep rows")).to_be_disabled()

    [vic] = [user for user in plant.get("users")["users"] if user["name"] == "vic"]
    plant.call("DELETE", f"users/{vic['id']}")
    tab.go("feed")
    expect(tab.button("Sign in")).to_be_visible()
    expect(tab.page.get_by_role("status")).to_contain_text("Your session has ended")
    tab.forgive("status of 401")


def test_among_200_streams_the_worst_comes_first_and_any_is_found(visit, serve, quick, feed):
    server = serve({f"pump-{number}": quick.model for number in range(200)})
    add_users(server, "ada")
    server.send("pump-9", feed[:100].csv)
    server.send("pump-150", feed[:OPEN].csv)
    tab = visit(server)
    tiles = tab.page.locator(".tile h2")
    tab.button("Show all 200 streams").click()
    expect(tiles).to_have_count(200)
    assert tiles.all_inner_texts()[:3] == ["pump-150", "pump-9", "pump-0"]
    tab.field("Search").fill("P-199")
    expect(tiles).to_have_text(["pump-199"])


def test_a_stream_without_dates_is_charted_by_row(visit, serve, undated_model, feed):
    server = serve({"pump": undated_model})
    add_users(server, "ada")
    server.send("pump", feed[:OPEN].without("time").csv)
    tab = visit(server, "incidents/1")
    wait_for(lambda: tab.last_point().startswith(f"{OPEN - 1}: score"))
    tab.go("feed?stream=pump")
    tab.field("To").fill("2")
    expect(tab.page.locator("tbody td:first-child")).to_have_text(["2", "1", "0"])
    tab.go("streams/gone")
    expect(tab.page.get_by_role("alert")).to_contain_text("gone")
    tab.forgive("status of 404")
