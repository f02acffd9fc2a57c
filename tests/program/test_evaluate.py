"""evaluate, against scikit-learn and the vus package."""

import json
import sys
from types import SimpleNamespace
from unittest import mock

import numpy as np
import pytest
from feeds import rows_of
from sklearn import metrics

# vus is installed without its dependencies. Its metrics import these two, and use neither.
with mock.patch.dict(sys.modules, pandas=mock.Mock(), tqdm=mock.Mock()):
    from vus.utils.metrics import metricor


def column(rows, name):
    return np.array([float(row[name] or 0) for row in rows])


def vus_pr(labels, scores, buffer):
    return metricor().RangeAUC_volume_opt(labels, scores, buffer)[-1]


@pytest.fixture(scope="module")
def evaluate(mscred, small):
    def run(labels, *flags, table=small.test):
        done = mscred("evaluate", small.model, table, "--labels", labels, "--json", *flags)
        return json.loads(done.stdout)

    return run


@pytest.fixture(scope="module")
def judged(evaluate, small, tmp_path_factory):
    scores = tmp_path_factory.mktemp("judged") / "scores.csv"
    result = evaluate("anomaly", "--causes", small.causes, "--scores", scores, "--contributions")
    labels = column(rows_of(small.test), "anomaly")
    return SimpleNamespace(result=result, rows=rows_of(scores), labels=labels)


def test_the_figures_are_those_of_scikit_learn_and_vus(judged):
    labels, scores, alarms = judged.labels, *(column(judged.rows, c) for c in ("score", "alarm"))
    expected = {
        "precision": metrics.precision_score(labels, alarms),
        "recall": metrics.recall_score(labels, alarms),
        "f1": metrics.f1_score(labels, alarms),
        "false_alarm_rate": alarms[labels == 0].mean(),
        "auc_pr": metrics.average_precision_score(labels, scores),
        "vus_pr": vus_pr(labels, scores, 100),
    }
    assert 0 < expected["f1"] < 1
    assert {name: judged.result[name] for name in expected} == pytest.approx(expected, abs=1e-12)
    assert not any("anomaly" in note for note in judged.result["warnings"])


@pytest.mark.parametrize(("stride", "buffer"), [(1, 0), (1, 11), (7, 6)])
def test_rankings_agree_for_tied_scores_and_crowded_incidents(
    evaluate, small, tmp_path, stride, buffer
):
    times = [row["time"] for row in rows_of(small.test)]
    starts = np.random.default_rng(buffer).integers(0, len(times) - 4, 40)
    ranges = [(0, 2), (len(times) - 1,) * 2, *((start, start + start % 4) for start in starts)]
    labels = np.zeros(len(times))
    for first, last in ranges:
        labels[first : last + 1] = 1
    file, out = tmp_path / "ranges.csv", tmp_path / "scores.csv"
    file.write_text("".join(f"{times[first]},{times[last]}\n" for first, last in ranges))

    result = evaluate(file, "--stride", stride, "--vus-buffer", buffer, "--scores", out)
    scores = column(rows_of(out), "score")
    expected = metrics.average_precision_score(labels, scores), vus_pr(labels, scores, buffer)
    assert (result["auc_pr"], result["vus_pr"]) == pytest.approx(expected, abs=1e-12)


def test_the_blame_hit_rate_follows_from_the_contributions(evaluate, judged, small, tmp_path):
    # Two of these are guesses, so that the rate is neither 0 nor 1.
    causes = rows_of(small.causes)
    signals = list(judged.rows[0])[4:]
    causes[0]["signals"], causes[1]["signals"] = " ".join(signals[:4]), " ".join(signals[1:])
    file = tmp_path / "causes.csv"
    file.write_text("".join(",".join(cause.values()) + "\n" for cause in causes))
    rates = []
    for cause in causes:
        start, end = (cause[key].replace(" ", "T") for key in ("start", "end"))
        inside = [row for row in judged.rows if start <= row["time"] <= end]
        ranked = sorted(signals, key=lambda name: -column(inside, name).mean())
        guilty = cause["signals"].split()
        rates.append(np.isin(guilty, ranked[: len(guilty)]).mean())
    assert 0 < np.mean(rates) < 1
    assert evaluate("anomaly", "--causes", file)["blame_hit_rate"] == pytest.approx(np.mean(rates))


def test_ranges_give_what_the_column_gives(evaluate, judged, small):
    result = evaluate(small.causes, "--causes", small.causes, "--ignore", "anomaly")
    assert result == judged.result
    assert result["incident_count"] == 5
    assert result["mean_delay_seconds"] == pytest.approx(60 * result["mean_delay_rows"])


def test_the_output_files_are_those_of_detect(mscred, small, tmp_path):
    written = []
    for command, *flags in (["detect"], ["evaluate", "--labels", "anomaly"]):
        scores, events = tmp_path / f"{command}-scores.csv", tmp_path / f"{command}-events.csv"
        mscred(command, small.model, small.test, *flags, "--scores", scores, "--events", events)
        written.append((scores.read_text(), events.read_text()))
    assert written[0] == written[1]


def test_undefined_figures_are_null_and_explained(mscred, evaluate, small, tmp_path):
    table, labels = tmp_path / "undated.csv", tmp_path / "none.csv"
    lines = small.train.read_text().splitlines()[:200]
    table.write_text("\n".join(line.partition(",")[2] for line in lines))
    labels.write_text("start,end\n")
    result = evaluate(labels, table=table)
    undefined = ["recall", "f1", "auc_pr", "vus_pr", "mean_delay_rows", "false_events_per_day"]
    assert [result[name] for name in undefined] == [None] * len(undefined)
    text = mscred("evaluate", small.model, table, "--labels", labels).stdout
    assert "no row is labelled" in text
    assert "no dates" in text


def test_an_output_cannot_replace_the_labels(mscred, small, tmp_path):
    labels = tmp_path / "labels.csv"
    labels.write_text("start,end\n")
    flags = ["--labels", labels, "--events", labels]
    assert "overwritten" in mscred("evaluate", small.model, small.test, *flags, status=2).stderr
