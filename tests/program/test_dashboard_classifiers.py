"""Verdicts, hosts and responses, as a browser shows them."""

import re

from contract import check_message
from dashboard import (
    ATTACKER,
    HOSTILE,
    add_users,
    geoip,
    send_traffic,
)
from playwright.sync_api import expect


def test_a_server_of_classifiers_leads_from_the_first_record_to_its_verdicts(visit, gateway):
    tab = visit(gateway)
    expect(tab.card("No records have arrived yet")).to_contain_text("streams/gateway/records")
    send_traffic(gateway, "gateway")
    verdicts = gateway.get("classifiers")["classifiers"][0]["verdicts"]
    assert verdicts["block"] == 25
    tab.page.reload()
    tab.page.locator(".tile", has_text="25 block").click()
    flagged = f"Of 75 records, {75 - verdicts['pass']} did not pass"
    expect(tab.card("Verdicts")).to_contain_text(flagged)
    tab.page.locator("main").get_by_role("link", name="Trends").click()
    expect(tab.page.locator(".stats dt").first).to_have_text("Records")
    expect(tab.card("Verdicts")).to_contain_text(flagged)
    expect(tab.card("Scores")).to_have_count(0)
    tab.go("models")
    expect(tab.page.get_by_role("row", name="Block 25 (33%)")).to_be_visible()
    expect(tab.page.get_by_role("rowheader", name="Members")).to_have_count(0)
    tab.go("relations")
    tab.card("No signals").get_by_role("link").click()
    expect(tab.card("Where all sources are")).to_contain_text("--geoip")


def test_an_attack_is_followed_from_its_incident_to_the_graph_and_the_feed(visit, hostile):
    [attack] = hostile.incidents(kind="attack")
    tab = visit(hostile, f"incidents/{attack['id']}")
    expect(tab.page.locator(".lead")).to_have_text(attack["summary"])
    expect(tab.card("As the classifier saw them").locator("td")).to_have_text([HOSTILE, "25", ""])
    records = tab.card("The source’s records in that time")
    expect(records.get_by_role("link")).to_have_text([ATTACKER] * 15)
    tab.page.get_by_role("link", name="Show on the graph").click()
    dots = tab.page.locator(".graph .dot")
    expect(dots).to_have_count(2)
    expect(tab.page.locator(".graph line.flagged")).to_have_count(1)
    tab.page.locator(".graph .blocked", has_text=ATTACKER).locator("circle").click()
    expect(dots).to_have_count(4)
    tab.card("Sources").get_by_role("link", name=ATTACKER).click()
    expect(tab.page.locator("tbody .badge")).to_have_text(["Block"] * 25)
    assert {line["source"] for line in tab.download("Export CSV")} == {ATTACKER}
    tab.field("Verdict").select_option("Pass")
    expect(tab.page.locator("main")).to_contain_text("No row matches.")
    tab.field("Source").clear()
    tab.field("Source").press_sequentially("10.0.0.2\n")
    expect(tab.page.locator("tbody tr").last).to_contain_text("10.0.0.2")
    expect(tab.page.locator("tbody")).not_to_contain_text("192.0.2.1")


def test_the_map_puts_a_city_on_land_and_a_ship_at_sea(visit, hostile):
    tab = visit(hostile, "hosts")
    expect(tab.card("Where all sources are")).to_contain_text("no place for 1 source")
    expect(tab.page.locator(".map .land")).to_have_attribute("d", re.compile("^M"))
    on_land = """disc => {
        const {e, f} = disc.transform.baseVal[0].matrix;
        return document.querySelector('.land').isPointInFill(new DOMPoint(e, f));
    }"""
    assert tab.page.locator(".map circle", has_text="Alice Springs").evaluate(on_land)
    assert not tab.page.locator(".map circle.flagged", has_text=HOSTILE).evaluate(on_land)


def test_a_database_of_countries_gives_a_table_without_a_map(visit, serve, classifier, tmp_path):
    chile = {"country": {"iso_code": "CL", "names": {"en": "Chile"}}}
    server = serve({"gateway": classifier}, *geoip(tmp_path, {"203.0.113.0/24": chile}))
    add_users(server, "ada")
    send_traffic(server, "gateway")
    tab = visit(server, "hosts")
    expect(tab.card("Where all sources are").locator("td")).to_have_text(["Chile", "1", "25", "25"])
    expect(tab.page.locator(".map")).to_be_hidden()


def test_a_response_is_tried_out_then_blocks_and_is_overruled(visit, gateway):
    def listed():
        return gateway.call("GET", "blocklist.txt").text.split()

    tab = visit(gateway, "responses")
    tab.button("Add rule").click()
    expect(tab.field("URL")).to_be_hidden()
    tab.submit("Save rule", Name="Edge", Minutes="90")
    expect(tab.card("Rules")).to_contain_text("1 h 30 min")
    send_traffic(gateway, "gateway")
    tab.button("Edit").click()
    tab.page.get_by_label("Dry run").uncheck()
    assert listed() == []
    tab.button("Save rule").click()
    expect(tab.card("Rules")).to_contain_text("Acting")
    send_traffic(gateway, "gateway")
    assert listed() == [ATTACKER]
    tab.button("Lift").first.click()
    tab.button("Lift block").click()
    expect(tab.card("Block list")).to_contain_text("No address is blocked.")
    assert listed() == []

    tab.button("Add network").click()
    tab.submit("Allow", Network="203.0.113.0/99")
    expect(tab.page.get_by_role("dialog").get_by_role("alert")).to_contain_text("IP address")
    tab.forgive("status of 400")
    tab.submit("Allow", Network="203.0.113.0/24")
    tab.button("Remove").click()
    tab.button("Remove network").click()
    expect(tab.card("Allow list")).to_contain_text("It is empty")
    deeds = ["No longer allowed", "Allowed", "Lifted", "Blocked", "Rule changed", "Would block"]
    expect(tab.card("Audit log").locator(".badge")).to_contain_text(deeds)


def test_a_response_calls_a_webhook_and_is_deleted(visit, gateway, receiver):
    webhook = receiver()
    tab = visit(gateway, "responses")
    tab.button("Add rule").click()
    tab.field("Action").select_option("webhook")
    tab.page.get_by_label("Dry run").uncheck()
    tab.submit("Save rule", Name="Edge", URL=webhook.url)
    tab.button("Edit").click()
    tab.submit("Save rule", Name="Border")
    expect(tab.card("Rules")).to_contain_text("Border")
    send_traffic(gateway, "gateway")
    [call] = webhook.wait(1)
    check_message("ResponseCall", call)
    assert call["rule"] == "Border"
    tab.go("alerts")
    expect(tab.card("Recent alerts")).to_contain_text("Response")
    tab.go("responses")
    tab.button("Delete").click()
    tab.button("Delete rule").click()
    expect(tab.card("Rules")).to_contain_text("There is no rule")


def test_a_viewer_reads_the_responses_but_cannot_change_them(visit, hostile):
    tab = visit(hostile, "responses", user=HOSTILE)
    expect(tab.card("Block list")).to_contain_text(ATTACKER)
    expect(tab.page.locator("main").get_by_role("button")).to_have_text(["Newer", "Older"])
