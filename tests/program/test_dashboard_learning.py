"""Learning streams, versions, feedback and health, as a browser shows them."""

import re

import pytest
from dashboard import add_users
from feeds import CLOSED, OPEN, Feed
from playwright.sync_api import expect
from serving import wait_for

TRAINING_MILLISECONDS = 60_000


@pytest.fixture
def empty(serve):
    """It has no stream. The admin is ada, and vic is a viewer."""
    server = serve({})
    add_users(server, "ada", "vic")
    return server


def test_no_page_lets_a_learning_stream_pass_for_a_sound_one(visit, empty, feed):
    tab = visit(empty, user="vic")
    main = tab.page.locator("main")
    expect(tab.card("No streams yet")).to_be_visible()
    empty.send("fan", feed[:100].csv)
    expect(tab.page.locator(".tile")).to_contain_text("Not watched yet")
    for path, text in [
        ("", "a fault raises no alarm: fan"),
        ("streams/fan", "a fault in the machine raises no alarm"),
        ("health", "Not known"),
        ("incidents", "a fault raises no alarm: fan"),
        ("trends?range=year", "a fault raises no alarm: fan"),
        ("relations", "fan is still learning"),
        ("models", "has no model yet"),
    ]:
        tab.go(path)
        expect(main).to_contain_text(text)
        expect(main.locator(".badge", has_text="Normal")).to_have_count(0)
        expect(main).not_to_contain_text(re.compile("null|NaN|undefined"))
        expect(main.get_by_role("button")).to_have_text(
            ["Newer", "Older"] if path == "incidents" else []
        )


def test_a_stream_is_trained_from_its_page_which_then_shows_scores(visit, empty, quick):
    history = Feed.read(quick.train)
    empty.call("PUT", "training-settings", {"settings": [{"stream": "*", "detector": "linear"}]})
    empty.send("fan", history[:5].csv)
    tab = visit(empty, "streams/fan")
    expect(tab.card("The signals").locator("figcaption")).to_have_count(5)
    tab.button("Train now").click()
    expect(tab.card("Learning")).to_contain_text("The last training failed")
    empty.send("fan", history[5:].csv)
    tab.button("Train now").click()
    expect(tab.card("Drift")).to_be_visible(timeout=TRAINING_MILLISECONDS)
    expect(tab.card("Learning")).to_have_count(0)
    tab.page.get_by_role("link", name="Model", exact=True).click()
    expect(tab.card("Versions").locator(".badge")).to_have_text(["In use", "Young"])
    expect(tab.card("Recent trainings").locator(".badge")).to_have_text(["Done", "Failed"])


def test_a_deleted_stream_leaves_other_screens_and_returns_with_its_rows(visit, empty, feed):
    empty.send("fan", (feed[:50] + feed[51:100]).csv)
    empty.send("fan", feed[50:51].csv)
    tab, wall = visit(empty, "streams/fan"), visit(empty, "streams/fan", user="vic")
    expect(wall.card("Readings")).to_contain_text("Late1")
    assert len(tab.download("Download readings")) == 100
    tab.button("Delete the stream…").click()
    tab.button("Delete stream").click()
    expect(tab.card("No streams yet")).to_be_visible()
    expect(wall.page.get_by_role("alert")).to_contain_text("There is no stream fan")
    expect(wall.card("The signals")).to_have_count(0)
    empty.send("fan", feed[:10].csv)
    expect(wall.card("Learning")).to_be_visible(timeout=10_000)
    for each in (tab, wall):
        each.forgive("status of 404", "WebSocket connection")


def test_an_earlier_version_is_downloaded_and_put_back_in_use(visit, plant, quick, small):
    (plant.models / "new").write_bytes(small.model.read_bytes())
    (plant.models / "new").replace(plant.models / "pump.mscred")
    wait_for(lambda: plant.get("streams/pump")["version"] == 2)
    tab = visit(plant, "models")
    tab.button("Use this version").click()
    expect(tab.card("Versions").locator(".badge")).to_have_text(["Used before", "In use"])
    assert plant.get("streams/pump")["version"] == 1
    with tab.page.expect_download() as started:
        tab.page.get_by_role("link", name="Download").last.click()
    assert started.value.path().read_bytes() == quick.model.read_bytes()


def test_an_incident_is_accepted_only_once_confirmed_and_shows_what_came_of_it(visit, plant):
    tab = visit(plant, "incidents/1")
    tab.button("Accept as the new normal…").click()
    tab.button("Cancel").click()
    assert plant.get("incidents/1")["accepted_by"] is None
    tab.button("Accept as the new normal…").click()
    tab.button("Accept and train").click()
    main = tab.page.locator("main")
    expect(main).to_contain_text("ada accepted it as the new normal")
    expect(tab.card("Timeline")).to_contain_text("Accepted as the new normal by ada")
    expect(tab.button("Accept as the new normal…")).to_have_count(0)
    outcome = re.compile("has been learnt|has not been learnt|The last training failed")
    expect(main).to_contain_text(outcome, timeout=TRAINING_MILLISECONDS)


def test_a_signal_is_muted_from_its_incident_and_lifted_on_its_stream(visit, plant, feed):
    tab = visit(plant, "incidents/1")
    tab.button("Mute this signal…").click()
    tab.field("Length").select_option("Until it is lifted")
    tab.submit("Mute", Reason="Loose cable")
    expect(tab.page.get_by_role("dialog")).to_have_count(0)
    [mute] = plant.get("streams/pump/mutes")["mutes"]
    assert (mute["signal"], mute["end"]) == (plant.incidents()[0]["causes"][0], None)
    plant.send("pump", feed[OPEN:CLOSED].csv)
    tab.go("streams/pump")
    expect(tab.page.locator(".notice", has_text="Muted")).to_contain_text(mute["signal"])
    tab.button("Lift").click()
    expect(tab.card("Mutes and maintenance").locator(".badge")).to_have_text("Over")
    expect(tab.page.locator(".notice", has_text="Muted")).to_have_count(0)


def test_a_window_is_in_the_streams_time_and_marks_its_incidents(visit, server, feed):
    add_users(server, "ada")
    server.send("pump", feed[:100].csv)
    start, end = (feed.times[row][:16] for row in (110, CLOSED))
    tab = visit(server, "streams/pump")
    tab.button("Plan maintenance…").click()
    tab.field("Length").select_option("Until a given end")
    tab.submit("Save window", Start=start, End=end)
    expect(tab.card("Mutes and maintenance").locator(".badge")).to_have_text("Planned")
    [window] = server.get("streams/pump/mutes")["mutes"]
    assert (window["start"][:16], window["end"][:16]) == (start, end)
    server.send("pump", feed[100:OPEN].csv)
    expect(tab.card("Latest incidents")).to_contain_text("In maintenance")
    tab.go("incidents/1")
    expect(tab.page.locator("main")).to_contain_text("The fault may still be real")


def test_each_mark_of_an_incident_is_explained(visit, plant):
    marks = {"past": True, "provisional": True, "withdrawn": True, "silenced": "false_alarm"}
    incident = plant.get("incidents/1") | marks
    tab = visit(plant)
    tab.page.route("**/api/v1/incidents/1", lambda route: route.fulfill(json=incident))
    tab.go("incidents/1")
    names = ["Like a false alarm.", "Past.", "Provisional.", "Withdrawn."]
    expect(tab.page.locator(".notice b")).to_have_text(names)
    expect(tab.card("Feedback")).to_have_count(0)


def test_a_stopped_sensor_is_named_and_offers_no_retraining(visit, server, feed):
    add_users(server, "ada")
    server.send("pump", feed[:30].csv)
    for piece in feed[30:170].without("m02").pieces(10):
        server.send("pump", piece.csv)
    [incident] = wait_for(lambda: server.incidents(kind="sensor"))
    tab = visit(server, "incidents?kind=sensor")
    expect(tab.page.locator("tbody")).to_contain_text("No readings from m02")
    tab.go(f"incidents/{incident['id']}")
    expect(tab.card("Diagnosis")).to_contain_text("The readings stopped")
    expect(tab.page.locator("figcaption b")).to_have_text(["m02"])
    expect(tab.card("Feedback")).to_have_count(0)


def test_the_least_healthy_machine_comes_first(visit, serve, quick, feed):
    server = serve({"a": quick.model, "b": quick.model})
    add_users(server, "ada")
    server.send("a", feed[:100].csv)
    server.send("b", feed[:CLOSED].csv)
    server.send("c", feed[:100].csv)
    tab = visit(server, "health")
    expect(tab.page.locator("tbody td:first-child")).to_have_text(["b", "a", "c"])
    health = server.get("streams/b")["health"]
    expect(tab.page.locator("tbody .figure").first).to_have_text(str(int(health)))
    tab.field("Period").select_option("Last 365 days")
    tab.page.locator("tbody").get_by_role("link", name="Trends").first.click()
    expect(tab.card("Health").locator("canvas").first).to_be_visible()
    assert tab.page.url.endswith("stream=b&range=year")


def test_only_the_settings_that_changed_are_sent(visit, empty):
    tab = visit(empty, "settings")
    for label, name in [
        ("Most_streams", "max_streams"),
        ("Megabytes_for_readings", "storage_megabytes"),
        ("Seconds_between_reminders", "reminder_seconds"),
    ]:
        with tab.page.expect_response(lambda it: it.request.method == "PATCH") as reply:
            tab.submit("Save settings", **{label: "77"})
        assert reply.value.request.post_data_json == {name: 77}
        assert reply.value.finished() is None


def test_training_settings_keep_what_the_form_does_not_touch(visit, empty):
    first = {"stream": "fan-*", "detector": "linear", "angles": [], "step": "5min"}
    empty.call("PUT", "training-settings", {"settings": [first]})
    tab = visit(empty, "settings")
    tab.button("Edit").click()
    tab.field("Trains by itself").select_option("No")
    tab.submit("Save", Conditions="load, net\nspeed", Step="", False_alarms="often")
    expect(tab.page.get_by_role("dialog").get_by_role("alert")).to_contain_text("often")
    tab.forgive("status of 400")
    tab.submit("Save", False_alarms="1/week")
    expect(tab.card("Training")).to_contain_text("1/week")
    tab.button("Add settings").click()
    tab.submit("Save", Off_when="rpm<100")
    tab.button("Move up").click()
    expect(tab.card("Training").locator("td:first-child")).to_have_text(["All", "fan-*"])
    del first["step"]
    first |= {"conditions": ["load, net", "speed"], "false_alarms": "1/week", "learn": False}
    second = {"stream": "*", "off_when": ["rpm<100"]}
    assert empty.get("training-settings")["settings"] == [second, first]
    tab.button("Delete").first.click()
    tab.button("Delete settings").click()
    expect(tab.card("Training").locator("td:first-child")).to_have_text(["fan-*"])
