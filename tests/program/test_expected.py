"""What users are shown of expected values, kinds of event and slow faults."""

import csv
import json
import re
from types import SimpleNamespace

import matplotlib.pyplot as plt
import mscred as package
import numpy as np
import onnxruntime
import pandas as pd
import pytest
from playwright.sync_api import expect
from serving import PASSWORD

pytestmark = pytest.mark.filterwarnings("ignore::mscred.DataWarning")
OIL, BEARING, FLOW = "gear_oil", "gear_bearing", "=flow"
WATCHED = [OIL, BEARING, FLOW]
DRIFT = 4


def machine(start, rows):
    """Three signals that follow a load, a row every ten minutes."""
    random = np.random.default_rng(start)
    steps = np.arange(start, start + rows)
    load = 50 + 20 * np.sin(steps / 37) + 10 * np.sin(steps / 11)
    frame = pd.DataFrame({"time": pd.Timestamp("2021-01-01") + pd.to_timedelta(10 * steps, "m")})
    for name, gain in {"load": 1, OIL: 0.5, BEARING: 0.8, FLOW: 0.3}.items():
        frame[name] = (gain * load + random.normal(0, 0.3, rows)).round(3)
    return frame


@pytest.fixture(scope="module")
def plant(mscred, tmp_path_factory):
    """The oil drifts upwards through the second half of the new rows."""
    folder = tmp_path_factory.mktemp("plant")
    normal, new = machine(0, 3000), machine(3000, 1200)
    healthy = new[OIL].copy()
    new.loc[600:, OIL] += np.linspace(0, DRIFT, 600)
    files = SimpleNamespace(
        train=folder / "train.csv", test=folder / "test.csv", model=folder / "model.mscred"
    )
    normal.to_csv(files.train, index=False)
    new.to_csv(files.test, index=False)
    flags = ["--conditions", "load", "--epochs", 1]
    printed = mscred("train", files.train, "-o", files.model, *flags).stdout
    return SimpleNamespace(**vars(files), normal=normal, new=new, healthy=healthy, printed=printed)


@pytest.fixture(scope="module")
def detected(mscred, plant):
    expected, report = plant.test.with_name("expected.csv"), plant.test.with_name("report.html")
    flags = ["--expected", expected, "--report", report, "--json"]
    events = json.loads(mscred("detect", plant.model, plant.test, *flags).stdout)["events"]
    return SimpleNamespace(expected=expected, report=report, events=events)


@pytest.fixture
def page(browser):
    """Fails the test on any error in a script."""
    page = browser.new_page()
    problems = []
    page.on("pageerror", lambda error: problems.append(error.stack))
    yield page
    page.close()
    assert problems == []


def test_the_band_holds_normal_readings_and_does_not_follow_a_fault(plant, detected):
    table = pd.read_csv(detected.expected)
    parts = ("", " expected", " low", " high")
    assert list(table) == ["time"] + [n + p for n in (OIL, BEARING, f"'{FLOW}") for p in parts]
    np.testing.assert_allclose(table[OIL], plant.new[OIL])
    inside = table[OIL].between(table[f"{OIL} low"], table[f"{OIL} high"])
    assert inside[:600].mean() > 0.95
    assert not inside[-100:].any()
    assert (table[f"{OIL} expected"] - plant.healthy)[-100:].abs().mean() < DRIFT / 4


def test_expected_has_the_rows_of_the_scores_through_an_outage(mscred, plant, tmp_path):
    plant.new.drop(range(100, 500)).to_csv(tmp_path / "gap.csv", index=False)
    outputs = ["--scores", tmp_path / "scores.csv", "--expected", tmp_path / "expected.csv"]
    mscred("detect", plant.model, tmp_path / "gap.csv", *outputs)
    scores, expected = (pd.read_csv(path) for path in outputs[1::2])
    assert list(expected.time) == list(scores.time)
    assert list(expected[f"{OIL} low"].notna()) == list(scores.status == "ok")
    with outputs[3].open() as file:
        assert {len(row) for row in csv.reader(file)} == {13}


def test_expected_never_replaces_an_input(mscred, plant):
    done = mscred("detect", plant.model, plant.test, "--expected", plant.test, status=2)
    assert "named twice" in done.stderr


def test_python_gives_the_same_frame_and_kinds_and_plots_the_band(plant, detected):
    detector = package.load(plant.model)
    assert (detector.conditions, detector.angles) == (["load"], None)
    frame, table = detector.expected(plant.new), pd.read_csv(detected.expected)
    assert list(frame) == [name.removeprefix("'") for name in table]
    np.testing.assert_allclose(frame.iloc[:, 1:], table.iloc[:, 1:], rtol=1e-6)
    assert list(detector.events(plant.new).kind) == [event["kind"] for event in detected.events]
    assert detected.events[-1]["kind"] == "lasting"
    figure = detector.plot(plant.new, [OIL, "load"])
    assert [(len(a.lines), len(a.collections)) for a in figure.axes[1:]] == [(2, 1), (1, 0)]
    plt.close(figure)


def test_python_trains_with_conditions(plant):
    detector = package.Detector(conditions="load", epochs=1).fit(plant.normal)
    assert detector.info()["conditions"] == ["load"]
    with pytest.raises(package.InputError, match="lode"):
        package.Detector(conditions="lode").fit(plant.normal)


def test_info_says_what_is_watched(mscred, plant):
    summary = json.loads(mscred("info", plant.model, "--json").stdout)
    assert (summary["conditions"], summary["angles"]) == (["load"], [])
    text = mscred("info", plant.model).stdout
    assert "--conditions load" in text
    assert "--angles" not in text
    assert re.search(r"^load .* condition$", text, re.MULTILINE)


def test_info_and_train_give_the_smallest_faults(mscred, plant):
    summary = json.loads(mscred("info", plant.model, "--json").stdout)
    assert [signal["name"] for signal in summary["sensitivity"]] == ["load", *WATCHED]
    load, oil, *_ = summary["sensitivity"]
    assert load["step"] is load["offset"] is None
    for shown in mscred("info", plant.model).stdout, plant.printed:
        assert re.search(rf"^{OIL} +{oil['step']:.3g} +{oil['offset']:.3g}$", shown, re.MULTILINE)
        assert 'cannot watch "load"' not in shown


def test_a_horizon_makes_an_early_event_a_warning(mscred, plant, detected, tmp_path):
    failure = plant.new.time.iloc[-5]
    (tmp_path / "labels.csv").write_text(f"start,end\n{failure},{plant.new.time.iloc[-1]}\n")
    command = ["evaluate", plant.model, plant.test, "--labels", tmp_path / "labels.csv"]
    plain = json.loads(mscred(*command, "--json").stdout)
    assert (plain["incidents_caught"], plain["mean_lead_seconds"]) == (0, None)
    warned = json.loads(mscred(*command, "--horizon", "1h", "--json").stdout)
    lead = (failure - pd.Timestamp(detected.events[-1]["start"])).total_seconds()
    assert warned["incidents"][0]["lead_seconds"] == warned["mean_lead_seconds"] == lead
    assert (warned["incidents_caught"], warned["false_events"]) == (1, plain["false_events"] - 1)
    assert "warned" in mscred(*command, "--horizon", "1h").stdout
    assert "--horizon takes a length" in mscred(*command, "--horizon", "soon", status=2).stderr
    detector = package.load(plant.model)
    figures = detector.evaluate(plant.new, tmp_path / "labels.csv", horizon=pd.Timedelta("1h"))
    assert figures["mean_lead_seconds"] == lead


def test_the_report_opens_with_what_is_wrong_and_that_it_worsens(page, detected):
    page.goto(detected.report.as_uri())
    expect(page.locator("#verdict")).to_contain_text("still goes on")
    _, signal, since, amount, course = page.locator("#finding-rows td").all_text_contents()[:5]
    assert signal.startswith(OIL)
    assert since == detected.events[-1]["start"].replace("T", " ")
    assert float(re.fullmatch(r"(\S+) above expected", amount)[1]) == pytest.approx(DRIFT, rel=0.3)
    assert course.startswith("Getting worse")
    expect(page.locator("#components")).to_contain_text("gear ")
    assert "mscred" not in page.locator("#member-charts b").all_text_contents()


def test_the_report_has_a_trend_for_each_signal_but_the_conditions(page, detected):
    page.goto(detected.report.as_uri())
    assert page.locator("#signal option").all_text_contents() == WATCHED
    last_offset = "page.health.charts[1].rawData_.at(-1)[1]"
    assert page.evaluate(last_offset) == pytest.approx(DRIFT, rel=0.3)
    page.locator("#signal").select_option(label=FLOW)
    assert abs(page.evaluate(last_offset)) < 1


def test_a_failed_sensor_is_named_as_text(mscred, page, plant, tmp_path):
    hostile = {OIL: "<img src=x>_oil", BEARING: "<img src=x>_bearing"}
    frozen = plant.new[:500].copy()
    frozen.loc[300:, OIL] = frozen[OIL][300]
    for name, frame in {"train.csv": plant.normal[:1500], "new.csv": frozen}.items():
        frame.rename(columns=hostile).to_csv(tmp_path / name, index=False)
    mscred("train", "train.csv", "-o", "model", "--epochs", 1, cwd=tmp_path)
    table = mscred("detect", "model", "new.csv", "--report", "report.html", cwd=tmp_path).stdout
    assert "  sensor  " in table
    page.goto((tmp_path / "report.html").as_uri())
    expect(page.locator("#finding-rows")).to_contain_text(f'"{hostile[OIL]}" is frozen')
    expect(page.locator("img")).to_have_count(0)


def test_a_model_without_bands_is_shown_with_its_normal_range(mscred, page, quick, tmp_path):
    outputs = ["--report", tmp_path / "report.html", "--expected", tmp_path / "expected.csv"]
    mscred("detect", quick.model, quick.test, *outputs)
    assert pd.read_csv(tmp_path / "expected.csv")["m01 low"].nunique() == 1
    page.goto((tmp_path / "report.html").as_uri())
    expect(page.locator("#finding-rows")).to_contain_text("Up to")
    expect(page.locator("#about-range")).to_be_visible()
    expect(page.locator("#health")).to_be_hidden()


def test_components_leave_out_the_start_that_all_names_share(page, detected):
    page.goto(detected.report.as_uri())
    names = ["a.pump.flow", "a.pump.oil temp", "a.fan: rpm", "a.fan: load", "a.mill_x", "a.pump"]
    found = page.evaluate("names => componentsOf(names)", names)
    assert found == ["pump", "pump", "fan", "fan", None, None]


def test_the_server_keeps_bands_and_kinds(serve, page, plant, detected):
    server = serve({"gear": plant.model})
    server.send("gear", plant.test.read_text())
    (row,) = server.get("streams/gear/rows", signal=[OIL, "load"], limit=1)["rows"]
    band = pd.read_csv(detected.expected).iloc[-1, 2:5]
    # It is stored in steps of up to a tenth of its width.
    assert row["expected"] == [pytest.approx(list(band), abs=np.ptp(band) / 10), None]
    incident = server.incidents()[0]
    assert (incident["kind"], incident["event_kind"]) == ("anomaly", "lasting")

    account = {"name": "ada", "password": PASSWORD}
    server.post("users", account)
    assert page.request.post(f"{server.url}/api/v1/session", data=account).ok
    page.goto(f"{server.url}/#/incidents/{incident['id']}")
    expect(page.get_by_text("The green line is what was expected")).to_be_visible()
    expect(page.get_by_text("Lasting", exact=True)).to_be_visible()
    page.goto(f"{server.url}/api/v1/incidents/{incident['id']}/report")
    expect(page.locator("#finding-rows")).to_contain_text("Getting worse")


def test_a_default_models_graph_gives_the_mean_of_its_squares(mscred, plant, tmp_path):
    mscred("export", plant.model, "--onnx", tmp_path / "model.onnx")
    session = onnxruntime.InferenceSession(tmp_path / "model.onnx")
    assert "threshold" not in session.get_modelmeta().custom_metadata_map
    rows, span = plant.new.drop(columns="time").to_numpy(), session.get_inputs()[0].shape[1]
    windows = np.stack([rows[start : start + span] for start in range(0, 500, 10)])
    scores, contributions = session.run(None, {"windows": windows})
    np.testing.assert_allclose(scores, contributions.mean(1), rtol=1e-5)
    assert 0.2 < np.median(scores) < 5


def test_a_model_with_an_angle_is_not_exported(mscred, plant, tmp_path):
    table, model = tmp_path / "train.csv", tmp_path / "model.mscred"
    plant.normal[:500].assign(heading=7 * np.arange(500) % 360).to_csv(table, index=False)
    mscred("train", table, "-o", model, "--angles", "heading", "--epochs", 1)
    assert json.loads(mscred("info", model, "--json").stdout)["angles"] == ["heading"]
    done = mscred("export", model, "--onnx", tmp_path / "model.onnx", status=2)
    assert 'an angle or a trend in "heading"' in done.stderr
