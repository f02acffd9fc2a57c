"""The Python package's detector, beside the command line."""

import ast
import io
import json
import pickle
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import matplotlib.pyplot as plt
import mscred as package
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from mscred import DataWarning, Detector, InputError
from pandas.testing import assert_frame_equal
from playwright.sync_api import expect
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

pytestmark = pytest.mark.filterwarnings("ignore::mscred.DataWarning")
FAST = {"detector": "linear,pca"}


def read(path, **options):
    return pd.read_csv(path, **options)


@pytest.fixture(scope="module")
def train(quick):
    return read(quick.train, parse_dates=["time"], index_col="time")


@pytest.fixture(scope="module")
def labelled(quick):
    return read(quick.test, parse_dates=["time"], index_col="time")


@pytest.fixture(scope="module")
def rows(labelled):
    return labelled.drop(columns="anomaly")


@pytest.fixture(scope="module")
def detector(quick):
    return package.load(quick.model)


def assert_as_in_file(frame, path):
    expected = read(path)
    for name in {"time", "start", "end", "peak_time"} & set(expected):
        if frame[name].dtype.kind == "M":
            expected[name] = pd.to_datetime(expected[name], format="ISO8601")
    expected = expected.astype(frame.dtypes)
    assert_frame_equal(frame.fillna(np.nan), expected.fillna(np.nan), rtol=1e-5)


def test_the_default_model_has_the_bytes_of_train(small, train, tmp_path):
    Detector(seed=0).fit(train).save(tmp_path / "model")
    assert (tmp_path / "model").read_bytes() == small.model.read_bytes()


@pytest.mark.parametrize(
    "form", ["texts", "text index", "polars", "lazy", "arrow", "csv", "parquet", "xlsx"]
)
def test_each_form_of_a_table_trains_the_same_model(quick, train, form, tmp_path):
    path = tmp_path / f"table.{form}"
    table = {
        "texts": lambda: read(quick.train),
        "text index": lambda: read(quick.train, index_col=0).rename_axis(None),
        "polars": lambda: pl.read_csv(quick.train, try_parse_dates=True),
        "lazy": lambda: pl.scan_csv(quick.train),
        "arrow": lambda: pa.table(train).to_reader(),
        "csv": lambda: quick.train,
        "parquet": lambda: train.to_parquet(path) or path,
        "xlsx": lambda: train.to_excel(path) or str(path),
    }[form]()
    Detector(**FAST).fit(table).save(tmp_path / "model")
    assert (tmp_path / "model").read_bytes() == quick.model.read_bytes()


def test_scores_and_events_are_those_of_detect(mscred, quick, detector, rows, tmp_path):
    # With an outage too long for a series to hold.
    rows = rows.set_axis(rows.index + pd.to_timedelta(2 * (np.arange(len(rows)) > 1500), "D"))
    rows.to_csv(tmp_path / "in.csv")
    outputs = ["--scores", tmp_path / "scores.csv", "--events", tmp_path / "events.csv"]
    mscred("detect", quick.model, tmp_path / "in.csv", *outputs, "--contributions")
    assert_as_in_file(detector.score(rows, contributions=True), tmp_path / "scores.csv")
    events = detector.events(rows)
    assert len(events) > 2
    assert_as_in_file(events, tmp_path / "events.csv")
    assert list(detector.events(rows[:60])) == list(events)


def test_awkward_frames_score_as_their_files_do(mscred, awkward, tmp_path):
    (tmp_path / "in.csv").write_text(awkward.feed.csv)
    mscred("detect", awkward.model, tmp_path / "in.csv", "--scores", tmp_path / "scores.csv")
    scores = package.load(awkward.model).score(read(tmp_path / "in.csv"))
    assert_as_in_file(scores, tmp_path / "scores.csv")


def test_results_follow_the_inputs_library_and_zone(detector, rows):
    zoned = rows.tz_localize("Asia/Kolkata")
    scores = detector.score(zoned)
    assert scores["time"].tolist() == zoned.index.tolist()
    assert str(scores["time"].dt.tz) == "Asia/Kolkata"
    polars = pl.from_pandas(zoned.reset_index())
    assert_frame_equal(detector.score(polars).to_pandas(), scores, check_dtype=False)
    assert detector.events(polars)["cause_1"].to_list() == detector.events(rows)["cause_1"].tolist()


def test_arrays_go_by_place_and_lose_no_row(detector, train, rows):
    expected = detector.score(rows)["score"]
    assert detector.score(np.asfortranarray(rows))["score"].equals(expected)
    by_place = Detector(**FAST).fit(train.to_numpy())
    values = rows.to_numpy(copy=True)
    values[0], values[100] = range(5), np.nan
    for table in (values, pd.DataFrame(values), values.tolist(), values.astype("f4")):
        assert by_place.score(table)["time"].tolist() == list(range(len(values)))
    numbered = pd.DataFrame(train.to_numpy(), columns=[1001, 1002, 1003, 1004, 1005])
    assert Detector(**FAST).fit(numbered).signals_ == ["1001", "1002", "1003", "1004", "1005"]


def test_an_array_keeps_the_columns_that_its_model_left_out(detector, train, rows):
    def padded(table):
        return np.insert(table.to_numpy(), [1, 5], np.nan, axis=1)

    by_place = pickle.loads(pickle.dumps(Detector(**FAST).fit(padded(train))))
    expected = detector.score(rows)["score"]
    named = pd.DataFrame(rows.to_numpy(), columns=by_place.signals_)
    for table in (padded(rows), pd.DataFrame(padded(rows), rows.index), named.iloc[:, ::-1]):
        assert by_place.score(table)["score"].equals(expected)
    np.testing.assert_allclose(by_place.stream().push(padded(rows))["score"], expected, rtol=1e-5)
    with pytest.raises(InputError, match="has 6 features"):
        by_place.score(padded(rows)[:, 1:])


def test_masked_values_are_missing(detector, rows):
    masked = np.ma.masked_greater(rows.to_numpy(), 0.9)
    assert masked.mask.any()
    assert_frame_equal(detector.score(masked), detector.score(masked.filled(np.nan)))


def test_an_index_of_times_is_the_time(detector, train, rows):
    clock = rows.assign(time=rows.index.strftime("%H:%M:%S"))
    assert_frame_equal(detector.score(clock), detector.score(rows))
    elapsed = train.set_axis((train.index - train.index[0]).rename("since start"))
    assert Detector(**FAST).fit(elapsed).signals_ == list(train)
    zoned = rows.tz_localize("Asia/Kolkata").reset_index()
    arrow = zoned.convert_dtypes(dtype_backend="pyarrow")
    assert str(detector.score(arrow)["time"].dt.tz) == "Asia/Kolkata"


def test_a_signal_may_have_the_name_of_a_result(train, rows):
    names = {"m01": "status"}
    detector = Detector(**FAST).fit(train.rename(columns=names))
    scores = detector.score(pl.from_pandas(rows.rename(columns=names)), contributions=True)
    assert scores.columns[3:6] == ["status", "status (2)", "m02"]


def test_a_workbook_is_not_misread_in_silence(train, tmp_path):
    with pd.ExcelWriter(path := tmp_path / "book.xlsx") as book:
        train[:400].to_excel(book, sheet_name="January")
        train[400:410].to_excel(book, sheet_name="February")
    with pytest.raises(InputError, match='"January", "February". Choose one with sheet='):
        Detector(**FAST).fit(path)
    detector = Detector(**FAST, sheet="January").fit(path)
    assert len(detector.score(path, sheet="February")) == 10
    assert len(detector.predict(path)) == 400
    train[:400].to_excel(path, startrow=2, startcol=1)
    assert Detector(**FAST).fit(path).threshold_ == detector.threshold_


def test_options_take_pandas_values(train, rows, tmp_path):
    options = {"step": pd.Timedelta("2min"), "timezone": "Asia/Kolkata", "off_when": ["1<-1"]}
    detector = Detector(**FAST, ignore=[0], **options).fit(train.set_axis(range(5), axis=1))
    assert detector.signals_ == ["1", "2", "3", "4"]
    assert detector.info()["alignment"]["step_ns"] == options["step"].value
    detector.save(tmp_path / "model")
    loaded = package.load(tmp_path / "model")
    assert (loaded.timezone, loaded.off_when) == (options["timezone"], options["off_when"])
    tall = train.reset_index().melt("time", var_name="what")
    detector = Detector(**FAST, long="what,value").fit(tall)
    tall = rows.reset_index().melt("time", var_name="what")
    assert detector.score(tall, from_=rows.index[100])["time"][0] == rows.index[100]
    with pytest.raises(InputError, match="slice the data"):
        detector.predict(tall, to=rows.index[100])


def test_labels_whose_index_differs_get_a_warning(detector, labelled, rows):
    with pytest.warns(DataWarning, match="their index differs"):
        detector.evaluate(rows, labelled["anomaly"][::-1])
    with pytest.raises(InputError, match="needs labels"):
        detector.evaluate(rows, None)


def test_evaluate_gives_the_figures_of_the_command(mscred, quick, detector, labelled, rows):
    flags = ["--labels", "anomaly", "--causes", quick.causes, "--json"]
    expected = json.loads(mscred("evaluate", quick.model, quick.test, *flags).stdout)
    causes = read(quick.causes, parse_dates=["start", "end"])
    pairs = list(zip(causes["start"], causes["end"], strict=True))
    for labels in (
        "anomaly",
        labelled["anomaly"] == 1,
        labelled[["anomaly"]],
        causes,
        pairs,
        quick.causes,
    ):
        table = labelled if isinstance(labels, str) else rows
        figures = detector.evaluate(table, labels, causes=causes)
        assert figures | {"warnings": []} == expected | {"warnings": []}
    lists = causes.assign(signals=causes["signals"].str.split())
    assert detector.evaluate(rows, pairs, causes=lists) == detector.evaluate(
        rows, pairs, causes=causes
    )


def test_options_and_exclusions_act_as_flags(mscred, quick, train, tmp_path):
    (tmp_path / "bad.csv").write_text(f"{train.index[100]},{train.index[300]}\n")
    flags = "--detector linear --false-alarms 2/day --min-length 3 --ignore m05 --off-when m02<-1"
    flags += f" --step 2min --exclude {tmp_path / 'bad.csv'}"
    mscred("train", quick.train, "-o", tmp_path / "expected", *flags.split())
    options = {"false_alarms": "2/day", "min_length": np.int64(3), "off_when": "m02<-1"}
    detector = Detector(detector="linear", ignore=("m05",), step="2min", **options)
    detector.fit(train, exclude=[tuple(train.index[[100, 300]])]).save(tmp_path / "model")
    assert (tmp_path / "model").read_bytes() == (tmp_path / "expected").read_bytes()


def test_a_bad_range_is_named_by_its_row(rows):
    ranges = [tuple(map(str, rows.index[[1, 5]])), (str(rows.index[9]), "soon")]
    with pytest.raises(InputError, match="row 1"):
        Detector(detector="linear").fit(rows, exclude=ranges)


def test_a_stream_gives_the_same_scores_in_any_pieces(mscred, quick, detector, rows, tmp_path):
    stream = detector.stream()
    pieces = [stream.push(row) for _, row in rows[:30].iterrows()]
    with pytest.raises(InputError, match='"m01"'):
        stream.push(rows[30:40].assign(m01="1.2.3"))
    pieces += [stream.push(row) for row in rows[30:60].reset_index().to_dict("records")]
    assert stream.push(rows[:0]).shape == (0, pieces[0].shape[1])
    stream = pickle.loads(pickle.dumps(stream))
    with pytest.warns(DataWarning, match="skipped 10 rows"):
        pieces.append(stream.push(rows[50:500]))
    pieces += [detector.stream(stream.state()).push(rows[500:])]
    joined = pd.concat(pieces, ignore_index=True)
    assert_frame_equal(joined.iloc[:, :4], detector.score(rows), rtol=1e-5)
    assert stream.flush().empty
    (tmp_path / "state").write_bytes(stream.state())
    lines = mscred("watch", quick.model, "--state", tmp_path / "state", input=rows[500:].to_csv())
    causes = [json.loads(line)["causes"] for line in lines.stdout.splitlines()]
    assert [row.dropna().tolist() for _, row in pieces[-1].iloc[:, 4:].iterrows()] == causes
    assert detector.stream().push(rows.to_numpy()[0])["status"].tolist() == ["warming_up"]


def test_a_stream_has_the_events_of_its_rows(detector, rows):
    whole = detector.events(rows)
    stream = detector.stream()
    assert list(stream.events()) == [*whole, "open"]
    stream.push(rows[: whole["peak_time"][1]])
    assert stream.events()["open"].tolist() == [False, True]
    assert detector.stream(stream.state()).events()["start"].tolist() == [whole["start"][1]]
    stream.push(rows[rows.index > whole["peak_time"][1]])
    assert_frame_equal(stream.events().drop(columns="open"), whole, rtol=1e-4)


def test_results_for_each_row_join_to_the_input(small, rows):
    detector = package.load(small.model)
    given = rows.reset_index().drop(range(200, 260)).sample(frac=1, random_state=0)
    for method in detector.score, detector.expected:
        joined = given.join(method(given, per_row=True))
        by_time = method(rows[rows.index.isin(given["time"])]).set_index("time").loc[given["time"]]
        assert_frame_equal(joined.set_index("time")[list(by_time)], by_time, check_index_type=False)
    assert len(detector.score(pl.from_pandas(given), per_row=True)) == len(given)
    for table in given, rows, rows.reset_index()[100:]:
        scores = detector.score(pa.table(table), per_row=True, contributions=True)
        assert table.join(scores)["m01 contribution"].notna().all()


def test_columns_that_no_model_wants_may_hold_anything(detector, rows):
    never = rows.assign(until=np.datetime64("9999-12-31", "s"))
    nested = pl.from_pandas(rows.reset_index()).with_columns(both=pl.struct("m01", "m02"))
    for table in never, nested:
        np.testing.assert_array_equal(detector.score(table)["score"], detector.score(rows)["score"])


def test_a_note_keeps_a_name_that_looks_like_a_place(detector, rows):
    with pytest.warns(DataWarning, match='"line 2 speed"'):
        detector.score(rows.assign(**{"line 2 speed": 1}))


def test_a_stream_outlives_a_wrong_time_and_a_failed_sensor(detector, rows):
    stream = detector.stream()
    pieces = [stream.push(rows[:60])]
    with pytest.warns(DataWarning, match="waits"):
        assert stream.push(rows[60:61].shift(freq="1D")).empty
    stream = detector.stream(stream.state())
    with pytest.warns(DataWarning, match="set aside"):
        pieces.append(stream.push(rows[60:70]))
    with pytest.warns(DataWarning, match='no column "m01"'):
        pieces.append(stream.push(rows[70:72].drop(columns="m01")))
    with pytest.warns(DataWarning, match='"m01", such as "ERR"'):
        pieces.append(stream.push(rows[72:74].assign(m01="ERR")))
    gapped = pd.concat([rows[:70], rows[70:74].assign(m01=np.nan)])
    joined = pd.concat(pieces, ignore_index=True)
    assert_frame_equal(joined.iloc[:, :4], detector.score(gapped), rtol=1e-5)


def test_a_single_row_keeps_its_names_and_its_time(detector, train, rows):
    stream = detector.stream(time_column="stamp")
    pieces = [stream.push(row) for row in rows.iloc[:60, ::-1].itertuples()]
    joined = pd.concat(pieces, ignore_index=True)
    assert_frame_equal(joined.iloc[:, :4], detector.score(rows[:60]), rtol=1e-5)
    seconds = train.set_axis(np.arange(len(train)) / 2).rename_axis("time")
    with pytest.warns(DataWarning, match="this row has no time"):
        Detector(**FAST).fit(seconds).stream().push(seconds.iloc[0])


def test_it_follows_scikit_learn(detector, train, rows):
    fresh = clone(detector)
    assert fresh.get_params() == detector.get_params()
    with pytest.raises(ValueError, match="not fitted"):
        fresh.score(rows)
    assert pickle.loads(pickle.dumps(fresh)).fit(train).score(rows).equals(detector.score(rows))
    assert pickle.loads(pickle.dumps(detector)).score(rows).equals(detector.score(rows))
    assert repr(Detector().set_params(epochs=2)) == "Detector(epochs=2)"
    pipeline = make_pipeline(StandardScaler(), Detector(**FAST)).fit(train)
    assert (pipeline.predict(rows) == detector.predict(rows)).mean() > 0.999
    np.testing.assert_array_equal(pipeline.score(rows)["alarm"], pipeline.predict(rows, unscored=0))


def test_pyods_methods_answer_for_each_row_of_the_input(detector, rows):
    scores = detector.score(rows).set_index("time")
    given = pd.concat([rows, rows[::7]]).sort_index(kind="stable")[::-1]
    expected = scores.loc[given.index]
    found = detector.decision_function(given, unscored=np.nan)
    np.testing.assert_array_equal(found, expected["score"])
    np.testing.assert_array_equal(detector.predict(given, unscored=0), expected["alarm"])
    assert expected["score"].max() > detector.threshold_


@pytest.mark.parametrize(
    ("options", "change", "words"),
    [
        ({"epochs": -1}, None, '"epochs" takes a whole number from 0 up, not -1'),
        ({"holdout": "half"}, None, '"holdout" takes a number'),
        ({"windows": [1, 2]}, None, "windows= takes 3"),
        ({"device": "tpu"}, None, "auto, cpu or cuda"),
        ({"time_column": "when"}, None, 'no column "when", which time_column= names'),
        ({}, lambda table: table[:0], "no rows"),
        ({}, lambda table: table[:20], "20 rows"),
        ({}, lambda table: table.to_numpy()[:, 0], "2-D array"),
        ({}, lambda table: None, "not NoneType"),
        (
            {},
            lambda table: table.set_axis(table.index.where(table.index != table.index[5])),
            "row 5",
        ),
    ],
)
def test_bad_input_is_a_value_error_that_names_the_cause(train, options, change, words):
    with pytest.raises(ValueError, match=words):
        Detector(**options).fit(change(train) if change else train)


def test_other_faults_are_ordinary_exceptions(detector, quick, rows, tmp_path):
    with pytest.raises(FileNotFoundError):
        package.load(tmp_path / "none")
    with pytest.raises(InputError, match="not an mscred model"):
        package.load(quick.train)
    with pytest.raises(InputError, match='no column "m02"') as caught:
        detector.score(rows.drop(columns="m02"))
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)
    with pytest.raises(InputError, match='closest is "false_alarms"'):
        detector.score(rows, false_alarm="1/day")
    with pytest.warns(DataWarning, match='"extra"') as notes:
        detector.score(rows.assign(extra=1))
    assert notes[0].filename == __file__


def test_other_threads_run_and_ctrl_c_ends_training(train):
    """Without either, this training would outlast the time that is allowed by hours."""
    script = f"""
import os, signal, sys, threading, time, pickle, mscred
train = pickle.load(sys.stdin.buffer)
threading.Timer(1, os.kill, [os.getpid(), {signal.SIGINT:d}]).start()
try:
    mscred.Detector(epochs=10_000, patience=0, width=32).fit(train)
except KeyboardInterrupt:
    print(mscred.Detector(detector="pca").fit(train).signals_[0])
"""
    folder = Path(package.__file__).parents[1]
    options = {"cwd": folder, "input": pickle.dumps(train), "timeout": 120}
    assert subprocess.check_output([sys.executable, "-c", script], **options) == b"m01\n"


def test_threads_share_a_detector(detector, rows):
    with ThreadPoolExecutor(4) as pool:
        first, *others = pool.map(detector.score, [rows] * 8)
    assert all(first.equals(other) for other in others)


def test_plot_shows_the_score_above_the_blamed_signals(train, rows):
    names = {"m01": r"$\price$"}
    detector = Detector(**FAST).fit(train.rename(columns=names))
    rows = rows.rename(columns=names)
    figure, events = detector.plot(rows), detector.events(rows)
    top, *below = figure.axes
    np.testing.assert_array_equal(top.lines[0].get_ydata(), detector.score(rows)["score"])
    assert len(top.patches) == len(events)
    assert {panel.get_title("left") for panel in below} <= set(events["cause_1"])
    detector.plot(rows, names["m01"]).savefig(io.BytesIO())
    plt.close("all")


def test_the_report_works_inside_a_notebooks_page(detector, labelled, browser):
    report = detector.report(labelled, "anomaly")
    page = browser.new_page()
    faults = []
    page.on("pageerror", lambda error: faults.append(error))
    page.set_content(report._repr_html_())
    frame = page.frame_locator("iframe")
    expect(frame.locator("canvas").first).to_be_visible()
    expect(frame.locator("body")).to_contain_text("AUC-PR")
    assert faults == []


def test_the_stub_names_what_the_extension_has():
    stub = ast.parse(Path(package.__file__).with_name("_native.pyi").read_text())
    classes = {node.name: node for node in stub.body if isinstance(node, ast.ClassDef)}
    for name in [name for name in classes if name[0] != "_" and name != "InputError"]:
        bodies = [classes[each].body for each in (name, *(base.id for base in classes[name].bases))]
        stated = {getattr(node, "name", None) or node.target.id for body in bodies for node in body}
        assert stated - {"__init__"} == {
            each for each in dir(getattr(package._native, name)) if each[0] != "_"
        }
