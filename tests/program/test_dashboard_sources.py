"""Sources and the kinds of alert rule, as a browser shows them."""

from dashboard import add_users
from network_traffic import SCANNER, START, pcap, slow_scan
from playwright.sync_api import expect
from s3_servers import free_ports
from services import MailServer
from serving import wait_for


def test_a_source_that_is_down_shows_everywhere(visit, configured):
    url = f"mqtt://plant:s3cr3t@127.0.0.1:{free_ports(1)[0]}"
    server = configured(
        f'[server]\nsilence_seconds = 1\n[[source]]\nname = "hall"\nkind = "mqtt"\nurl = "{url}"\n'
        'topic = "{stream}"\n'
    )
    add_users(server, "ada")
    wait_for(server.incidents)
    server.reload("mistake")
    tab = visit(server)
    expect(tab.page.locator("main")).to_contain_text("No readings come from hall")
    expect(tab.page.locator("main")).to_contain_text("mscred.toml line 1")
    tab.go("incidents/1")
    expect(tab.card("Diagnosis")).to_contain_text("Connection refused")
    tab.go("incidents")
    tab.page.get_by_role("link", name="source/hall").click()
    expect(tab.card("Sources")).to_contain_text("MQTT at 127.0.0.1Down")
    expect(tab.page.locator("main")).not_to_contain_text("s3cr3t")


def test_a_rule_for_mail_is_made_and_keeps_its_fields_when_edited(visit, server, started):
    mail = started(MailServer())
    add_users(server, "ada")
    tab = visit(server, "alerts")
    tab.button("Add rule").click()
    tab.field("Kind").select_option("Mail")
    tab.submit("Save rule", Name="mail", URL=mail.url, To="a@example.com, b@example.com")
    tab.button("Edit").click()
    tab.submit("Save rule", From="mscred@example.com")
    expect(tab.page.get_by_role("dialog")).to_have_count(0)
    tab.button("Test").click()
    assert wait_for(lambda: mail.mails)[0]["From"] == "mscred@example.com"
    assert wait_for(lambda: mail.recipients == [["a@example.com"], ["b@example.com"]])


def test_a_capture_is_stopped_and_started_and_its_network_shows_that_it_learns(visit, configured):
    server = configured('[[source]]\nname = "office"\nkind = "capture"\ninterface = "absent0"')
    add_users(server, "ada")
    server.post("streams/office/capture", pcap(slow_scan(START, 30)))
    tab = visit(server, "sources")
    expect(tab.card("Sources")).to_contain_text("Packet capture at absent0Down")
    tab.button("Stop…").click()
    tab.button("Stop it").click()
    expect(tab.card("Sources")).to_contain_text("Stopped")
    tab.button("Start").click()
    expect(tab.card("Sources")).to_contain_text("Down")
    tab.go("")
    expect(tab.page.locator("main")).to_contain_text("Only scans and floods are seen yet")
    tab.go("streams/office")
    expect(tab.page.locator("main")).to_contain_text("judges no connection")
    expect(tab.card("Latest incidents")).to_contain_text(SCANNER)
    tab.go("models?stream=office")
    expect(tab.card("Versions")).to_contain_text("still learning")
