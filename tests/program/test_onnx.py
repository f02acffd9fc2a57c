"""ONNX Runtime, on the graphs of `export`, against what the program itself prints."""

import base64
import csv
import json
import re

import numpy as np
import onnx
import onnxruntime
import pytest
from feeds import Feed, rows_of
from numpy.lib.stride_tricks import sliding_window_view
from safetensors.numpy import load_file

NUMBERS = ["bytes", "rate", "stamp", "still"]
CATEGORIES = ["protocol", "région"]


def assert_close(theirs, ours):
    """Within 1e-4, or that share of a value above 1."""
    ours = np.asarray(ours, float)
    assert theirs.shape == ours.shape
    assert (np.abs(theirs - ours) / np.maximum(1, np.abs(ours))).max() < 1e-4


class Graph:
    def __init__(self, mscred, model, folder, *flags):
        path = folder / "model.onnx"
        done = mscred("export", model, "--onnx", path, "--json", *flags)
        self.summary, self.notes = json.loads(done.stdout), done.stderr
        onnx.checker.check_model(path, full_check=True)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self.session = onnxruntime.InferenceSession(path, options)
        self.metadata = self.session.get_modelmeta().custom_metadata_map

    def __call__(self, **inputs):
        names = [output.name for output in self.session.get_outputs()]
        return dict(zip(names, self.session.run(None, inputs), strict=True))

    def listed(self, key):
        return json.loads(self.metadata[key])

    def rows_of(self, feed):
        return np.array([[row[name] for name in self.listed("signals")] for row in feed.rows])

    def windows_of(self, feed):
        """Window i ends on the row i + span - 1."""
        span = self.session.get_inputs()[0].shape[1]
        return sliding_window_view(self.rows_of(feed), span, axis=0).transpose(0, 2, 1).copy()


def write_table(path, rows):
    with open(path, "w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return path


def flows(count, seed):
    random = np.random.default_rng(seed)
    return [
        {
            "bytes": round(np.exp(random.normal(4 + 2 * kind, 1.5))),
            "protocol": random.choice(["tcp", "udp", "icmp"], p=np.roll([0.8, 0.1, 0.1], kind)),
            "rate": random.normal(-3 * kind),
            "région": random.choice(["north", "Süd", "東"]),
            "stamp": 1e9 + random.normal(kind),  # too fine for float32
            "still": 7,
            "kind": ["normal", "flood", "sondé"][kind],
        }
        for kind in random.choice(3, count, p=[0.6, 0.2, 0.2])
    ]


def odd_flows():
    rows = flows(400, seed=1)
    oddities = [{"bytes": ""}, {"rate": ""}, {"bytes": -5000}, {"bytes": 1e300}, {"rate": -1e30}]
    oddities += [{"still": 9}, {"protocol": "sctp"}, {"protocol": "TCP"}, {"région": ""}]
    for index, oddity in enumerate(oddities * 10):
        rows[index] |= oddity
    return rows


def train_classifier(mscred, folder, *flags):
    model, train = folder / "flows.mscred", write_table(folder / "train.csv", flows(1500, seed=0))
    mscred("classify", "train", train, "--label", "kind", "-o", model, "--epochs", 10, *flags)
    return model


def record_inputs(graph, rows):
    numbers, categories = graph.listed("numbers"), graph.listed("categories")
    inputs = {
        "numbers": np.array([[float(str(row[n]) or "nan") for n in numbers] for row in rows]),
        "categories": np.array([[str(row[n]) for n in categories] for row in rows], object),
    }
    return {name: table for name, table in inputs.items() if table.size}


@pytest.mark.parametrize(
    ("flags", "numbers", "categories"),
    [
        (["--normal", "normal"], NUMBERS, CATEGORIES),
        (
            ["--ignore", ",".join(CATEGORIES), "--hidden", "7,5,9", "--class-weights=balanced"],
            NUMBERS,
            [],
        ),
        (["--ignore", ",".join(NUMBERS)], [], CATEGORIES),
    ],
    ids=["with_autoencoder", "numbers_alone", "categories_alone"],
)
def test_a_classifier_predicts_the_same(mscred, tmp_path, flags, numbers, categories):
    model, rows = train_classifier(mscred, tmp_path, *flags), odd_flows()
    test, out = write_table(tmp_path / "test.csv", rows), tmp_path / "out.csv"
    mscred("classify", "predict", model, test, "--out", out)
    predictions = rows_of(out)
    ours = {name: [row[name] for row in predictions] for name in predictions[0]}

    graph = Graph(mscred, model, tmp_path)
    assert (graph.listed("numbers"), graph.listed("categories")) == (numbers, categories)
    theirs = graph(**record_inputs(graph, rows))
    assert list(theirs["class"]) == ours["class"]
    assert set(ours["class"]) == set(graph.listed("classes"))
    assert_close(theirs["confidence"], ours["confidence"])
    places = [graph.listed("classes").index(name) for name in ours["class"]]
    assert_close(theirs["probabilities"][range(len(rows)), places], ours["confidence"])
    assert_close(theirs["probabilities"].sum(1), np.ones(len(rows)))
    assert_close(graph(**record_inputs(graph, rows[:1]))["confidence"], ours["confidence"][:1])
    if "--normal" not in flags:
        assert list(theirs) == ["class", "probabilities", "confidence"]
        return
    assert_close(theirs["novelty"], ours["novelty"])
    assert list(theirs["verdict"]) == ours["verdict"]
    assert set(ours["verdict"]) == {"pass", "known", "suspect", "block"}


def train_detector(mscred, folder, signals, flags):
    """The model, and rows with an incident, a wild value, and a move in a constant signal."""
    mscred("synth", "--out", folder, "--signals", max(signals, 3), "--rows", 2000, "--noise", 0.1)
    train, test = Feed.read(folder / "train.csv")[:500], Feed.read(folder / "test.csv")[:260]
    names = list(train.rows[0])[1:]
    for name in names[signals:]:
        train, test = train.without(name), test.without(name)
    train, test = (
        feed.changed(lambda _, row: {names[0]: row[names[0]] + 1e9}) for feed in (train, test)
    )
    if signals > 2:
        train = train.changed(lambda *_: {names[2]: 5.0})
        test = test.changed(lambda index, _: {names[2]: 5.01 if index > 240 else 5.0})
    test.rows[225][names[1]] = 20.0
    model = folder / "model.mscred"
    mscred("train", "-", "-o", model, "--epochs", 1, *flags.split(), input=train.csv)
    return model, test


def detect(mscred, model, feed, folder, *flags):
    """The events, and each scored row's score and contributions."""
    live, scores = folder / "live.csv", folder / "scores.csv"
    live.write_text(feed.csv)
    done = mscred("detect", model, live, "--scores", scores, "--contributions", "--json", *flags)
    scored = [list(row.values()) for row in rows_of(scores) if row["status"] == "ok"]
    table = np.array([[row[1], *row[4:]] for row in scored], float)
    return json.loads(done.stdout)["events"], table[:, 0], table[:, 1:]


def assert_close_when_averaged(theirs, ours):
    """Goes on from the first of our results, which is for row 45."""
    averages = [ours[0]]
    for value in theirs[46:]:
        averages.append(0.75 * averages[-1] + 0.25 * value)
    assert_close(np.array(averages), ours)


@pytest.mark.parametrize(
    ("signals", "flags"),
    [
        (2, ""),
        (7, "--scaling centred --windows 3,5,8 --gap 11 --steps 2 --width 3"),
        (19, ""),
        (65, "--width 2 --batch 2"),
    ],
)
def test_mscred_scores_the_same(mscred, tmp_path, signals, flags):
    model, feed = train_detector(mscred, tmp_path, signals, f"--detector mscred {flags}")
    _, scores, contributions = detect(mscred, model, feed, tmp_path)
    graph = Graph(mscred, model, tmp_path)
    windows = graph.windows_of(feed)
    theirs = graph(windows=windows)
    assert_close(theirs["score"], scores)
    assert_close(theirs["contributions"], contributions)
    assert_close(graph(windows=windows[-1:])["score"], scores[-1:])
    threshold = json.loads(mscred("info", model, "--json").stdout)["threshold"]
    assert float(graph.metadata["threshold"]) == threshold
    assert graph.notes == ""


@pytest.mark.parametrize(("signals", "flags"), [(2, ""), (7, ""), (19, "--width 8")])
def test_the_papers_counts_are_the_same(mscred, tmp_path, signals, flags):
    flags = f"--preset paper --batch 2 --learning-rate 0.002 {flags}"
    model, feed = train_detector(mscred, tmp_path, signals, flags)
    _, scores, contributions = detect(mscred, model, feed, tmp_path, "--stride", 1)
    graph = Graph(mscred, model, tmp_path)
    theirs = graph(windows=graph.windows_of(feed)[::5])
    assert len(set(scores)) > 2
    # Rounding may put a residual on the other side of the limit, so one count may be off by one.
    assert np.abs(theirs["contributions"] - contributions[::5]).sum() <= 1
    assert np.abs(theirs["score"] - scores[::5]).sum() <= 1


@pytest.mark.parametrize("signals", [2, 7, 19, 65])
def test_the_autoencoder_scores_the_same(mscred, tmp_path, signals):
    model, feed = train_detector(mscred, tmp_path, signals, "--detector autoencoder")
    events, scores, contributions = detect(mscred, model, feed, tmp_path)
    graph = Graph(mscred, model, tmp_path)
    rows = graph.rows_of(feed)
    theirs = graph(rows=rows)
    assert_close_when_averaged(theirs["contributions"], contributions)
    if signals <= 60:
        assert_close_when_averaged(theirs["score"], scores)

    # An event quotes what was expected in place of a reading, kept within the normal range.
    tensors = load_file(model)
    expected = np.clip(theirs["rebuilt"], tensors["normal.low"], tensors["normal.high"])
    causes = [cause for event in events for cause in event["causes"]]
    assert causes
    for cause in causes:
        column = graph.listed("signals").index(cause["signal"])
        quoted = expected[rows[:, column] == cause["observed"], column]
        assert np.abs(quoted - cause["expected"]).min() < 1e-4


def test_each_network_of_a_joint_model_gives_its_line_in_the_report(mscred, networks, tmp_path):
    feed, report = Feed.read(networks.test)[:400], tmp_path / "report.html"
    detect(mscred, networks.model, feed, tmp_path, "--report", report, "--stride", 1)
    data = json.loads(re.search('id="data">(.*?)</script>', report.read_text(), re.DOTALL)[1])
    ours = {
        member["name"]: np.frombuffer(base64.b64decode(member["scores"]), np.float32)[45:]
        for member in data["members"]["list"]
    }
    graph = Graph(mscred, networks.model, tmp_path)
    assert_close(graph(windows=graph.windows_of(feed))["score"], ours["mscred"])
    assert "not the joint score" in graph.notes
    assert "--network autoencoder" in graph.notes
    assert graph.metadata["threshold"] == "1"
    assert graph.summary["network"] == "mscred"
    assert graph.summary["inputs"] == [
        {"name": "windows", "type": "float64", "shape": ["batch", 46, 5]}
    ]
    graph = Graph(mscred, networks.model, tmp_path, "--network", "autoencoder")
    assert_close_when_averaged(graph(rows=graph.rows_of(feed))["score"], ours["autoencoder"])


@pytest.mark.parametrize("network", ["mscred", "autoencoder"])
def test_a_missing_reading_gives_nan_for_its_item_alone(mscred, networks, tmp_path, network):
    graph = Graph(mscred, networks.model, tmp_path, "--network", network)
    (port,) = graph.session.get_inputs()
    batch = np.zeros([3, *port.shape[1:]])
    batch[1].flat[0] = np.nan
    for output in graph(**{port.name: batch}).values():
        assert np.isnan(output[1]).all()
        assert np.isfinite(output[[0, 2]]).all()


def test_a_refusal_says_why_and_replaces_nothing(mscred, quick, tmp_path):
    out = tmp_path / "old.onnx"
    out.write_text("old")
    classifier = train_classifier(mscred, tmp_path)
    alone, _ = train_detector(mscred, tmp_path, 3, "--detector autoencoder")
    for arguments, says in [
        ([quick.model], "has no network to export: it was trained with --detector linear,pca"),
        ([alone, "--network", "mscred"], "has no mscred"),
        ([alone, "--network", "pca"], "--network"),
        ([classifier, "--network", "autoencoder"], "Leave out --network"),
        ([quick.train], str(quick.train)),
    ]:
        assert says in mscred("export", *arguments, "--onnx", out, status=2).stderr
    assert out.read_text() == "old"
    assert "would be overwritten" in mscred("export", alone, "--onnx", alone, status=2).stderr
