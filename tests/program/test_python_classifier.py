"""The Python package's classifier, beside the command line and inside scikit-learn."""

import json
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from mscred import Classifier, DataWarning, InputError, load
from sklearn.datasets import load_iris
from sklearn.model_selection import GridSearchCV

pytestmark = pytest.mark.filterwarnings("ignore::mscred.DataWarning")


@pytest.fixture(scope="module")
def records():
    chance = np.random.default_rng(0)
    bad = chance.random(600) < 0.3
    columns = {
        "size": np.where(chance.random(600) < 0.05, np.nan, chance.lognormal(3 + 4 * bad)),
        "service": pd.Categorical(chance.choice(["web", 'a,"b"', "# note"], 600)),
        "secure": chance.random(600) < 0.5,
        "kind": np.where(bad, "flood", "normal"),
    }
    return pd.DataFrame(columns, index=np.arange(600) * 3)


def test_it_shares_models_and_verdicts_with_the_command_line(mscred, records, tmp_path):
    table, model, out = (tmp_path / name for name in ("in.csv", "model", "out.csv"))
    records.to_csv(table, index=False)
    mscred("classify", "train", table, "--label", "kind", "--normal", "normal", "-o", model)
    figures = json.loads(
        mscred("classify", "evaluate", model, table, "--out", out, "--causes", "--json").stdout
    )
    features, labels = records.drop(columns="kind"), records["kind"]
    for arguments in (
        (records, "kind"),
        (features, labels),
        (pl.read_csv(table), "kind"),
        (table, "kind"),
    ):
        Classifier(normal="normal").fit(*arguments).save(tmp_path / "ours")
        assert (tmp_path / "ours").read_bytes() == model.read_bytes()
    classifier = pickle.loads(pickle.dumps(load(model)))
    expected = pd.read_csv(out).set_axis(records.index)
    pd.testing.assert_frame_equal(classifier.verdicts(features), expected, check_dtype=False)
    assert classifier.evaluate(features, labels) | {"warnings": []} == figures | {"warnings": []}
    assert "Confusion" in classifier.report(records, "kind").html


def test_it_works_in_a_grid_search_and_keeps_the_labels_type():
    X, y = load_iris(return_X_y=True)
    y = np.array([10.0, 2.0, -1.0])[y]
    search = GridSearchCV(Classifier(batch=16, epochs=30), {"hidden": [(8,), (32, 16)]}, cv=2).fit(
        X, y
    )
    assert search.best_score_ > 0.9
    best = pickle.loads(pickle.dumps(search.best_estimator_))
    shares = best.predict_proba(X)
    np.testing.assert_allclose(shares.sum(1), 1, rtol=1e-5)
    np.testing.assert_array_equal(best.classes_[shares.argmax(1)], best.predict(X))
    assert best.score(X, y) == (best.predict(X) == y).mean() > 0.9


def test_the_index_is_no_feature_and_labels_go_by_place(records):
    features, labels = records.drop(columns="kind").rename_axis("packet"), records["kind"]
    classifier = Classifier(epochs=5).fit(features, labels.to_frame())
    assert classifier.info()["columns"] == list(features)
    by_index = Classifier(epochs=5).fit(records.set_index("kind"), "kind")
    np.testing.assert_array_equal(by_index.predict(features), classifier.predict(features))
    with pytest.warns(DataWarning, match="their index differs"):
        classifier.score(features, labels[::-1])


@pytest.mark.parametrize(
    ("options", "labels", "words"),
    [
        ({}, "sort", 'no column "sort"'),
        ({}, ["a"] * 600, "only one class"),
        ({}, ["a", "b"], "2 labels for 600 rows"),
        ({}, ["a", None] * 300, "row 1 has no class"),
        ({}, ["a", "b", " "] * 200, "row 2 has no class"),
        ({"loss": "hinge"}, "kind", "focal, cross-entropy"),
        ({"normal": "fine"}, "kind", 'no class "fine" for normal='),
    ],
)
def test_bad_input_is_named(records, options, labels, words):
    with pytest.raises(InputError, match=words):
        Classifier(**options).fit(records, labels)
