"""The HTML report, as a browser shows it."""

import base64
import csv
import json
import os
import re
from datetime import datetime, timedelta

import numpy as np
import pytest
from feeds import rows_of
from playwright.sync_api import expect

START = datetime(2021, 3, 27, 22)
HOSTILE_NAMES = [
    "</script><img src=x onerror=alert(1)>",
    """<!--<script> "it's" &amp; \\""",
    "{data} {0} @script@ ${page} °C",
]


def waves(rows, signals=3, faults=()):
    """Noisy sine waves, all thrown far out of range for 40 rows at each fault."""
    noise = np.random.default_rng(0).normal(0, 0.05, (rows, signals))
    values = np.sin(np.arange(rows)[:, None] / (9 + np.arange(signals))) + noise
    for row in faults:
        values[row : row + 40] += 4
    return values.round(3)


def write_table(path, values, names=None, times=None):
    header = names or [f"s{i}" for i in range(values.shape[1])]
    rows = values.tolist()
    if times:
        header = ["time", *header]
        rows = [[times(i), *row] for i, row in enumerate(rows)]
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([header, *rows])
    return path


def listed_events(page):
    return page.locator("#event-rows tr").evaluate_all(
        "rows => rows.map(row => [...row.cells].map(cell => cell.textContent))"
    )


def drawn_scores(page):
    points = page.evaluate("page.scoreChart.chart.rawData_")
    return np.array([score for _, score, _ in points], dtype=float)


def picture(canvas):
    return canvas.evaluate("canvas => canvas.toDataURL()")


@pytest.fixture
def visit(browser):
    """Opens a report far from UTC, and fails the test on any error or request."""
    page = browser.new_page(timezone_id="Asia/Kolkata")
    problems = []
    page.on("console", lambda message: problems.append(message.text))
    page.on("pageerror", lambda error: problems.append(error.stack))
    page.on("request", lambda r: r.is_navigation_request() or problems.append(r.url))

    def open_report(path):
        page.goto(path.as_uri())
        return page

    yield open_report
    page.close()
    assert problems == []


@pytest.fixture(scope="module")
def train(mscred, tmp_path_factory):
    def train_on_waves(signals, names=None, rows=2000):
        folder = tmp_path_factory.mktemp("model")
        table = write_table(folder / "train.csv", waves(rows, signals), names)
        mscred("train", table, "-o", folder / "waves.mscred", "--epochs", "1")
        return folder / "waves.mscred"

    return train_on_waves


@pytest.fixture(scope="module")
def model(train):
    return train(3)


@pytest.fixture
def report(mscred, visit, tmp_path):
    def detect_and_visit(model, table, *flags):
        mscred("detect", model, table, "--report", tmp_path / "report.html", *flags)
        return visit(tmp_path / "report.html")

    return detect_and_visit


@pytest.fixture(scope="module")
def demo_results(mscred, demo, tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo-report")
    outputs = ["--report", folder / "report.html", "--events", folder / "events.csv"]
    mscred("detect", demo.model, demo.test, *outputs)
    return folder


@pytest.fixture
def demo_page(visit, demo_results):
    return visit(demo_results / "report.html")


def test_lists_the_events_of_the_events_file(demo_page, demo_results):
    expected = [
        (
            event["start"].replace("T", " "),
            event["end"].replace("T", " "),
            event["severity"],
            ", ".join(event[f"cause_{i}"] for i in (1, 2, 3)),
        )
        for event in rows_of(demo_results / "events.csv")
    ]
    assert expected
    assert [(row[1], row[2], row[4], row[6]) for row in listed_events(demo_page)] == expected


def test_dragging_zooms_and_show_all_undoes_it(demo_page):
    shown = demo_page.locator("#shown")
    whole = shown.text_content()
    demo_page.locator("#score-chart").scroll_into_view_if_needed()
    box = demo_page.locator("#score-chart").bounding_box()
    demo_page.mouse.move(box["x"] + 300, box["y"] + 100)
    demo_page.mouse.down()
    demo_page.mouse.move(box["x"] + 330, box["y"] + 100, steps=3)
    demo_page.mouse.up()
    expect(shown).not_to_have_text(whole)
    first, last = demo_page.evaluate("page.scoreChart.rowsInView()")
    assert len(drawn_scores(demo_page)) == last - first + 1 < 500

    demo_page.get_by_label("Log scale").click()
    expect(shown).not_to_have_text(whole)
    demo_page.get_by_role("button", name="Show all").click()
    expect(shown).to_have_text(whole)


def test_shift_dragging_pans_and_a_click_chooses_the_event_under_it(demo_page):
    demo_page.locator("#event-rows tr").first.click()
    demo_page.get_by_role("button", name="Show on the score chart").click()
    before = demo_page.evaluate("page.scoreChart.rowsInView()")
    demo_page.locator("#event-rows tr").last.click()
    chart = demo_page.locator("#score-chart")
    x = demo_page.evaluate(
        "page.scoreChart.chart.toDomXCoord(page.report.timeline.x(page.report.events[0].peak))"
    )
    chart.click(position={"x": x, "y": 100})
    expect(demo_page.locator("#event-title")).to_contain_text("Event 1:")

    demo_page.keyboard.down("Shift")
    chart.drag_to(chart, target_position={"x": 200, "y": 100})
    assert demo_page.evaluate("page.scoreChart.rowsInView()")[0] > before[0]


def test_choosing_an_event_shows_its_traces_and_heat_maps(demo_page, demo_results):
    residuals = set()
    for number, event in enumerate(rows_of(demo_results / "events.csv")[:2], 1):
        demo_page.locator("#event-rows tr").nth(number - 1).click()
        expect(demo_page.locator("#event-title")).to_contain_text(f"Event {number}:")
        traced = demo_page.locator("#traces b").all_text_contents()
        assert traced[:3] == [event[f"cause_{i}"] for i in (1, 2, 3)]
        expect(demo_page.locator(".trace:has(canvas)")).to_have_count(len(traced))
        maps = demo_page.get_by_role("img", name="heat map").all()
        assert len({picture(canvas) for canvas in maps}) == 3
        residuals.add(picture(maps[2]))
    demo_page.locator("#scale").select_option(index=2)
    assert len(residuals | {picture(maps[2])}) == 3


def test_a_heat_map_cell_is_the_product_of_the_signals_it_names(report, model, tmp_path):
    values = waves(600)
    values[300:340, 1] += 2
    events = tmp_path / "events.csv"
    page = report(model, write_table(tmp_path / "new.csv", values), "--events", events)
    peak = int(max(rows_of(events), key=lambda event: float(event["peak_score"]))["peak_time"])
    fitted = waves(2000)
    scaled = (values - fitted.min(0)) / np.ptp(fitted, axis=0)

    canvas = page.locator("#observed")
    box = canvas.bounding_box()
    canvas.hover(position={"x": 0.9 * box["width"], "y": 0.45 * box["height"]})
    readout = page.locator("#cell-readout").text_content()
    observed = float(re.match(r"s1 and s2: observed (\S+),", readout)[1])
    assert observed == pytest.approx(scaled[peak - 1 : peak + 1, 1:].prod(1).mean(), abs=0.05)


def test_a_narrow_window_needs_no_sideways_scrolling(demo_page):
    demo_page.set_viewport_size({"width": 375, "height": 700})
    expect(demo_page.locator("html")).to_have_js_property("scrollWidth", 375)


def test_hostile_names_stay_text(report, train, tmp_path):
    table = tmp_path / os.fsdecode(b"<img src=x>\xff.csv")
    write_table(table, waves(600, faults=[300]), HOSTILE_NAMES)
    page = report(train(3, HOSTILE_NAMES), table)
    for chart in page.locator(".trace, #residual").all():
        chart.hover()
    assert sorted(page.locator("#traces b").all_text_contents()) == sorted(HOSTILE_NAMES)
    expect(page.locator("h1")).to_contain_text("<img src=x>\ufffd.csv")
    expect(page.locator("img")).to_have_count(0)
    expect(page.locator("script")).to_have_count(3)


@pytest.mark.parametrize(
    ("times", "period"),
    [
        (None, "row 0 to row 599"),
        (lambda i: i / 4 - 1.5, "-1.5 to 148.25"),
        (lambda i: START + timedelta(minutes=i), "2021-03-27 22:00:00 to 2021-03-28 07:59:00"),
        (
            lambda i: f"{START + timedelta(seconds=i / 8):%FT%T.%f}+01:00",
            "2021-03-27 21:00:00 to 2021-03-27 21:01:14.875 UTC",
        ),
        (
            lambda i: START + timedelta(seconds=10 * i + i % 3, days=i // 400),
            "2021-03-27 22:00:00 to 2021-03-28 23:40:00",
        ),
    ],
    ids=["rows", "numbers", "local", "utc", "irregular"],
)
def test_times_are_the_files_own(report, model, tmp_path, times, period):
    table = write_table(tmp_path / "new.csv", waves(600, faults=[300]), times=times)
    expect(report(model, table).locator("#shown")).to_have_text(f"Showing {period}")


def test_a_million_rows_are_thinned_without_losing_the_peak(report, train, tmp_path):
    table = tmp_path / "long.csv"
    values = waves(1_000_000, 1, faults=[654_321])
    table.write_text("\n".join(["s0", *map(str, values[:, 0].tolist())]))
    events = tmp_path / "events.csv"
    page = report(train(1), table, "--stride", "35", "--events", events)
    drawn = drawn_scores(page)
    assert len(drawn) < 2500
    peak = max(float(event["peak_score"]) for event in rows_of(events))
    assert np.nanmax(drawn) == pytest.approx(peak, rel=1e-4)
    assert (tmp_path / "report.html").stat().st_size < 7e6


def test_only_the_worst_of_many_events_have_details(report, model, tmp_path):
    values = waves(48_400, faults=range(200, 48_200, 400))
    page = report(model, write_table(tmp_path / "new.csv", values))
    assert page.evaluate("page.report.events.filter(event => event.detail).length") == 100
    page.locator("#order").select_option(label="Worst first")
    expect(page.locator("#event-rows tr").first).to_have_attribute("aria-current", "true")
    while page.locator("#next").is_enabled():
        page.locator("#next").click()
    page.locator("#event-rows tr").last.click()
    expect(page.locator("#no-detail")).to_be_visible()
    expect(page.locator("#detail")).to_be_hidden()


def test_heat_maps_of_many_signals_keep_the_blamed_one(report, train, tmp_path):
    values = waves(100, 45)
    values[70:, 44] += 4
    page = report(train(45, rows=400), write_table(tmp_path / "new.csv", values))
    expect(page.locator("#maps-note")).to_contain_text("40 closely involved of the 45 signals")
    assert 44 in page.evaluate("page.eventView.heatMaps.detail.mapped")


def test_a_quiet_file_has_a_chart_and_no_events(report, model, tmp_path):
    page = report(model, write_table(tmp_path / "new.csv", waves(2000)[1700:1800]))
    expect(page.locator("#verdict")).to_contain_text("No events")
    expect(page.locator("#events")).to_be_hidden()
    drawn = drawn_scores(page)
    assert np.isfinite(drawn).all()


def test_too_few_rows_are_not_reported_as_normal(mscred, report, tmp_path):
    rows = write_table(tmp_path / "normal.csv", waves(400))
    mscred("train", rows, "-o", tmp_path / "linear", "--detector", "linear")
    page = report(tmp_path / "linear", write_table(tmp_path / "new.csv", waves(10)))
    expect(page.locator("#verdict")).to_contain_text("No row could be scored")
    expect(page.locator("#scores")).to_be_hidden()


@pytest.fixture(scope="module")
def labelled_report(mscred, model, tmp_path_factory):
    """Two faults, of which the first is labelled, and a labelled range with no fault."""
    folder = tmp_path_factory.mktemp("labelled")
    table = write_table(folder / "new.csv", waves(1200, faults=[300, 900]))
    (folder / "labels.csv").write_text("295,345\n600,650\n")
    flags = ["--labels", folder / "labels.csv", "--report", folder / "report.html", "--json"]
    result = json.loads(mscred("evaluate", model, table, *flags).stdout)
    return folder / "report.html", result


def shaded_rows(page):
    """The rows behind which the top of the score chart has the colour of an incident."""
    return page.evaluate(
        """() => {
          const {chart} = page.scoreChart;
          const {data, width} = chart.hidden_ctx_.getImageData(0, 20, chart.width_, 6);
          const colour = (x, y) => `#${data.subarray(4 * (y * width + x)).slice(0, 3)
              .reduce((digits, part) => digits + part.toString(16), '')}`;
          // A grid line may cover one height.
          return [...page.report.scores.keys()].filter((row) => [0, 2, 5].some(
              (y) => colour(Math.floor(chart.toDomXCoord(row)), y) === INCIDENT_COLOUR));
        }"""
    )


def test_labels_are_shaded_and_each_event_is_inside_or_outside(visit, labelled_report):
    path, result = labelled_report
    page = visit(path)
    expected = ["outside" if event["incident"] is None else "inside" for event in result["events"]]
    assert set(expected) == {"inside", "outside"}
    assert [row[6] for row in listed_events(page)] == expected
    expect(page.locator("#figures")).to_contain_text(f"AUC-PR{result['auc_pr']:.3f}")
    assert set(range(602, 649)) <= set(shaded_rows(page)) <= {*range(293, 348), *range(598, 653)}


def test_without_labels_the_page_does_not_speak_of_them(demo_page):
    expect(demo_page.locator(".labelled:visible")).to_have_count(0)


def test_detectors_are_compared_on_the_score_charts_time_axis(visit, labelled_report, tmp_path):
    markup = labelled_report[0].read_text()
    old = re.search(r'id="data">(.*?)</script>', markup)[1]
    data = json.loads(old)
    peaks = 9 * np.eye(3, 1200, 600, dtype="<f4")
    members = [
        {"name": name, "scores": base64.b64encode(scores).decode()}
        for name, scores in zip(HOSTILE_NAMES, peaks, strict=True)
    ]
    data["members"] = {"rowsPerPoint": 1, "list": members}
    data["evaluation"]["standings"] = [{"name": HOSTILE_NAMES[0], "aucPr": "0.1", "vusPr": "0.2"}]
    path = tmp_path / "members.html"
    path.write_text(markup.replace(old, json.dumps(data).replace("<", "\\u003c")))

    page = visit(path)
    assert page.locator("#member-charts b").all_text_contents() == HOSTILE_NAMES
    assert page.locator("#standings td").all_text_contents() == [HOSTILE_NAMES[0], "0.1", "0.2"]
    chart = page.locator(".member").first
    chart.drag_to(
        chart, source_position={"x": 500, "y": 40}, target_position={"x": 700, "y": 40}, steps=3
    )
    expect(page.locator("#reset")).to_be_enabled()
    shown = page.evaluate("page.scoreChart.chart.xAxisRange()")
    drawn = page.evaluate("page.memberCharts.charts.map(c => [c.xAxisRange(), c.rawData_])")
    assert [period for period, _ in drawn] == [shown] * 3
    assert [max(points, key=lambda point: point[1])[0] for _, points in drawn] == [600, 601, 602]
