"""Long frames and Parquet files, which are read piece by piece."""

import json
import os
import subprocess
import sys
from pathlib import Path

import mscred as package
import numpy as np
import pandas as pd
import polars as pl
import pytest
from mscred import Classifier, Detector, InputError, _given
from pandas.testing import assert_frame_equal

pytestmark = pytest.mark.filterwarnings("ignore::mscred.DataWarning")
WITH_PYTHON = os.environ | {
    "MSCRED_PYTHON": sys.executable,
    "PYTHONPATH": str(Path(package.__file__).parents[1]),
}


@pytest.fixture(scope="module")
def rows(small):
    """With a gap, an outage, a repeated time and a word among the numbers."""
    rows = pd.read_csv(small.test, parse_dates=["time"]).drop(columns="anomaly")
    rows.loc[1200:, "time"] += pd.Timedelta("2D")
    rows.loc[700, "time"] = rows["time"][699]
    rows = rows.drop(range(300, 303)).astype({"m02": object})
    rows.loc[900, "m02"] = "ERR"
    return rows


FORMS = {
    "sorted": lambda rows: rows,
    "zoned": lambda rows: rows.set_index("time").tz_localize("Asia/Kolkata"),
    "newest first": lambda rows: rows[::-1],
    "no times": lambda rows: rows.drop(columns="time").to_numpy(),
    "polars": lambda rows: pl.from_pandas(rows.astype({"m02": str})),
}


@pytest.mark.parametrize("form", FORMS)
def test_pieces_give_what_the_whole_frame_does(small, rows, form, monkeypatch):
    detector, table = package.load(small.model), FORMS[form](rows)

    def results():
        frames = [
            detector.score(table, contributions=True),
            detector.events(table),
            detector.expected(table, per_row=True),
        ]
        model = Detector(detector="linear").fit(table)
        return [each.to_pandas() if form == "polars" else each for each in frames], model.info()

    whole, model = results()
    monkeypatch.setattr(_given, "PIECE_CELLS", 1)
    pieces, model_of_pieces = results()
    assert model_of_pieces == model
    for got, expected in zip(pieces, whole, strict=True):
        assert len(got) > 2
        assert_frame_equal(got, expected)


def test_a_late_piece_has_its_rows_numbers_and_labels(small, rows, monkeypatch):
    monkeypatch.setattr(_given, "PIECE_CELLS", 1)
    rows = rows.reset_index(drop=True)
    with pytest.raises(InputError, match="row 1500"):
        package.load(small.model).score(rows.assign(time=rows["time"].mask(rows.index == 1500)))
    with pytest.warns(package.DataWarning, match="row 897"):
        package.load(small.model).score(rows)
    kinds = np.where(rows["m01"] > 0, "high", "low")
    assert Classifier(epochs=20).fit(rows[["m01"]], kinds).score(rows[["m01"]], kinds) > 0.95


MEASURE = """
import sys, warnings, numpy as np, pandas as pd, mscred
def peak():
    return 1024 * int(open("/proc/self/status").read().partition("VmHWM:")[2].split()[0])
warnings.simplefilter("ignore")
values = np.random.default_rng(0).standard_normal((300_000, 30), dtype=sys.argv[1])
times = pd.date_range("2021", periods=len(values), freq="min")[::int(sys.argv[2])]
frame = pd.DataFrame(values, times, copy=False)
detector = mscred.Detector(detector="pca").fit(frame[:2000])
open("/proc/self/clear_refs", "w").write("5")
before = peak()
assert len(detector.score(frame, per_row=True)) == len(frame)
print((peak() - before) / values.nbytes)
"""


@pytest.mark.parametrize(("kind", "order"), [("float32", 1), ("float64", -1)])
def test_scoring_makes_no_second_copy_of_a_frame(kind, order):
    command = [sys.executable, "-c", MEASURE, kind, str(order)]
    assert float(subprocess.check_output(command, env=WITH_PYTHON)) < 1.5


@pytest.fixture(scope="module")
def long_files(mscred, tmp_path_factory):
    folder = tmp_path_factory.mktemp("long")
    mscred("synth", "--out", folder, "--signals", 5, "--rows", 80_000, "--noise", 0.05)
    frame = pd.read_csv(folder / "test.csv", parse_dates=["time"])
    frame = frame.set_index("time").rename_axis(None)
    frame.to_parquet(folder / "test.parquet", row_group_size=7000)
    (folder / "days").mkdir()
    frame[:30_000].to_parquet(folder / "days/a.parquet")
    frame[30_000:].to_parquet(folder / "days/b.parquet")
    return folder


def test_parquet_gives_what_its_csv_does(mscred, quick, long_files, tmp_path):
    def results(name):
        mscred(
            "detect", quick.model, long_files / name, "--scores", tmp_path / "s", env=WITH_PYTHON
        )
        return (tmp_path / "s").read_bytes()

    detector = package.load(quick.model)
    for name in "test.parquet", "days":
        assert results(name) == results("test.csv")
        assert_frame_equal(
            detector.score(long_files / name), detector.score(long_files / "test.csv")
        )
    by_row = detector.score(long_files / "days", per_row=True)
    assert by_row.index.equals(pd.read_parquet(long_files / "test.parquet").index)


def test_a_parquet_file_that_cannot_be_read_is_an_error(mscred, quick, long_files, tmp_path):
    file = long_files / "test.parquet"
    assert "pip installs" in mscred("inspect", file, status=2).stderr
    done = mscred("inspect", file, status=2, env=WITH_PYTHON | {"MSCRED_PYTHON": "false"})
    assert "lacks mscred[parquet]" in done.stderr
    whole = file.read_bytes()
    middle = len(whole) // 2
    for damaged in whole[:middle], whole[:middle] + bytes(200_000) + whole[middle + 200_000 :]:
        (tmp_path / "bad.parquet").write_bytes(damaged)
        done = mscred("detect", quick.model, tmp_path / "bad.parquet", status=2, env=WITH_PYTHON)
        assert "bad.parquet cannot be read" in done.stderr


def test_the_working_folder_is_not_imported_from(mscred, long_files, tmp_path):
    (tmp_path / "pandas.py").write_text("raise SystemExit")
    done = mscred("inspect", long_files / "test.parquet", "--json", cwd=tmp_path, env=WITH_PYTHON)
    assert json.loads(done.stdout)["rows"] == 40_000
