"""A browser tab and the servers that the dashboard's tests look at."""

import contextlib
import csv
import random
import re

import pytest
from feeds import OPEN, Feed
from mmdb_writer import MMDBWriter
from netaddr import IPSet
from playwright.sync_api import expect
from serving import PASSWORD, wait_for

expect.set_options(timeout=6_000)

# Short, as names are limited, and without a slash, so that it can name a file.
HOSTILE = "<img src=x onerror=alert(1)> #%41&'\""
GATEWAY = f"gate {HOSTILE}"
LEARNER = f"new {HOSTILE}"
ATTACKER = "203.0.113.9"


class Tab:
    """A page far from UTC, which notes errors, refusals and requests to other origins."""

    def __init__(self, context, server):
        self.page = context.new_page()
        self.server = server
        self.problems = []
        self.page.on("console", lambda m: m.type == "error" and self.problems.append(m.text))
        self.page.on("pageerror", lambda error: self.problems.append(error.stack))
        self.page.on("dialog", lambda dialog: self.problems.append(dialog.message))
        self.page.on("request", lambda request: self.check_origin(request.url))
        self.page.on("websocket", lambda socket: self.check_origin(socket.url))

    def check_origin(self, url):
        if not re.match(rf"(http|ws)://127\.0\.0\.1:{self.server.port}/", url):
            self.problems.append(url)

    def go(self, path):
        self.page.goto(f"{self.server.url}/#/{path}")

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def field(self, label):
        return self.page.get_by_label(label, exact=True)

    def card(self, title):
        return self.page.get_by_role("region", name=title, exact=True)

    def submit(self, button, **fields):
        for label, text in fields.items():
            self.field(label.replace("_", " ")).fill(text)
        self.button(button).click()

    def download(self, link):
        with self.page.expect_download() as started:
            self.page.get_by_role("link", name=link).click()
        return list(csv.DictReader(started.value.path().read_text().splitlines()))

    def last_point(self):
        """What the score chart says of its rightmost point."""
        plot = self.card("Score").get_by_role("img")
        plot.hover()
        plot.hover(position={"x": plot.bounding_box()["width"] - 2, "y": 50})
        return self.card("Score").locator(".readout").inner_text()

    def forgive(self, *patterns):
        self.problems = [p for p in self.problems if not re.search("|".join(patterns), p)]


@pytest.fixture
def visit(browser):
    """`visit(server, path, user)` opens a tab. Any problem in it fails the test."""
    tabs = []
    with contextlib.ExitStack() as contexts:

        def open_tab(server, path="", user="ada", **options):
            context = browser.new_context(timezone_id="Asia/Kolkata", **options)
            contexts.callback(context.close)
            if user:
                account = {"name": user, "password": PASSWORD}
                assert context.request.post(f"{server.url}/api/v1/session", data=account).ok
            tabs.append(Tab(context, server))
            tabs[-1].go(path)
            return tabs[-1]

        yield open_tab
    assert [problem for tab in tabs for problem in tab.problems] == []


def add_users(server, *names):
    return [server.post("users", {"name": name, "password": PASSWORD}) for name in names]


@pytest.fixture
def plant(server, feed):
    """The admin is ada, vic is a viewer, and "pump" is in its first incident."""
    add_users(server, "ada", "vic")
    server.send("pump", feed[:OPEN].csv)
    return server


def connections(count, flood=False, **more):
    draw = random.Random(count).gauss
    size, rate = (40, 900) if flood else (500, 5)
    return [{"size": draw(size, 10), f"rate {HOSTILE}": draw(rate, 1)} | more for _ in range(count)]


def send_traffic(server, stream):
    """Two clients talk to one host, which a third then floods."""
    for source, count in [("192.0.2.1", 30), ("10.0.0.2", 20), (ATTACKER, 25)]:
        ends = {"source": source, "destination": "10.0.0.1"}
        server.post(f"streams/{stream}/records", connections(count, source == ATTACKER, **ends))


@pytest.fixture(scope="module")
def classifier(mscred, tmp_path_factory):
    model = tmp_path_factory.mktemp("classifier") / "model.mscred"
    records = Feed(connections(1500, label="normal") + connections(500, True, label=HOSTILE))
    flags = ("--label", "label", "--normal", "normal", "-o", model)
    mscred("classify", "train", "-", *flags, input=records.csv)
    return model


def geoip(folder, places):
    writer = MMDBWriter(database_type=HOSTILE)
    for network, place in places.items():
        writer.insert_network(IPSet([network]), place)
    writer.to_db_file(str(folder / "places.mmdb"))
    return "--geoip", folder / "places.mmdb"


def city(name, latitude, longitude):
    location = {"latitude": latitude, "longitude": longitude}
    return {"city": {"names": {"en": name}}, "location": location}


@pytest.fixture
def gateway(serve, classifier):
    """Its only stream is the classifier "gateway". The admin is ada."""
    server = serve({"gateway": classifier})
    add_users(server, "ada")
    return server


@pytest.fixture(scope="module")
def hostile(serve_for_module, mscred, quick, feed, classifier, tmp_path_factory):
    names = {name: f"{name} {HOSTILE}" for name in feed.rows[0] if name != "time"}
    model = tmp_path_factory.mktemp("hostile") / "model.mscred"
    training = Feed.read(quick.train).renamed(names)
    mscred("train", "-", "-o", model, "--epochs", "2", input=training.csv)
    places = {
        "192.0.2.0/24": city("Alice Springs", -23.7, 133.9),
        "203.0.113.0/24": city(HOSTILE, 0.0, -140.0),
    }
    server = serve_for_module({HOSTILE: model, GATEWAY: classifier}, *geoip(model.parent, places))
    (server.models / f"broken {HOSTILE}.mscred").write_text("not a model")
    add_users(server, "ada", HOSTILE)
    server.send(HOSTILE, feed.renamed(names).csv)
    server.send(LEARNER, feed[:100].renamed(names).csv)
    server.post(f"streams/{HOSTILE}/mutes", {"signal": names["m01"], "note": HOSTILE})
    server.call(
        "PUT", "training-settings", {"settings": [{"stream": HOSTILE, "ignore": [HOSTILE]}]}
    )
    server.post("incidents/1/notes", {"text": HOSTILE})
    server.call("POST", "/write", precision=HOSTILE, status=400)
    server.post("tokens", {"name": HOSTILE, "role": "ingest"})
    rule = {"name": HOSTILE, "kind": "slack", "url": server.url, "enabled": False}
    server.post("rules", rule)
    server.post("responses", {"name": HOSTILE, "action": "blocklist", "dry_run": False})
    server.post("allowlist", {"network": "10.0.0.0/8", "note": HOSTILE})
    send_traffic(server, GATEWAY)
    wait_for(lambda: server.get("models")["failed"])
    return server
