"""The estimators under scikit-learn. It needs nothing else here, so any version can run it."""

import pickle

import mscred
import numpy as np
import pandas as pd
import pytest
import sklearn
from mscred import Classifier, Detector
from sklearn.exceptions import NotFittedError
from sklearn.metrics import average_precision_score
from sklearn.model_selection import GridSearchCV
from sklearn.utils.estimator_checks import check_estimator

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
has_tags = pytest.mark.skipif(
    sklearn.__version__.split(".")[:2] in (["1", "4"], ["1", "5"]),
    reason="before 1.6, the checks are only for its own base class",
)

# docs/library.md gives the reasons.
LISTED = {
    "check_methods_sample_order_invariance",
    "check_methods_subset_invariance",
    "check_outliers_train",
    "check_pipeline_consistency",
}


@pytest.fixture(scope="module")
def plant():
    random = np.random.default_rng(0)
    load = np.sin(np.arange(3000) / 20)
    rows = pd.DataFrame({name: random.normal(load, 0.05) for name in "abc"})
    labels = (rows.index > 2000) & (rows.index % 300 < 20)
    rows.loc[labels, "b"] += 1
    return rows, labels.astype(int)


def failures(estimator):
    results = check_estimator(estimator, on_fail=None)
    assert len(results) > 30
    return {each["check_name"]: each["exception"] for each in results if each["status"] == "failed"}


class Repeating(Detector):
    """The checks' data is shorter than any history, so this one learns from it over and over."""

    def fit(self, X, y=None):
        try:
            return super().fit(X)
        except mscred.InputError as error:
            if "at least 100 rows" not in str(error):
                raise
        return super().fit(np.tile(np.asarray(X), (100, 1)))


@has_tags
def test_the_detector_fails_only_the_listed_checks():
    def causes(error):
        return f"{error} {causes(error.__cause__ or error.__context__)}" if error else ""

    for name, error in failures(Detector()).items():
        assert name in LISTED or "at least 100 rows" in causes(error), name
    assert failures(Repeating()).keys() <= LISTED


@has_tags
def test_the_classifier_fails_only_the_listed_check():
    assert failures(Classifier()).keys() <= {"check_supervised_y_2d"}


def test_a_search_scores_its_candidates(plant):
    rows, labels = plant
    split = [(np.arange(2000), np.arange(2000, 3000))]
    grid = {"detector": ["auto", "linear,pca"]}
    search = GridSearchCV(Detector(), grid, scoring="average_precision", cv=split, refit=False)
    scores = Detector().fit(rows[:2000]).decision_function(rows[2000:])
    results = search.fit(rows, labels).cv_results_["mean_test_score"]
    assert results[0] == pytest.approx(average_precision_score(labels[2000:], scores))
    assert (results > 0.5).all()


def test_a_fitted_detector_has_the_usual_attributes(plant, tmp_path):
    rows = plant[0].assign(unused=np.nan)
    assert mscred.NotFittedError is NotFittedError
    for estimator in Detector(), Classifier():
        with pytest.raises(NotFittedError):
            estimator.predict(rows)
        assert not hasattr(estimator, "n_features_in_")
    detector = pickle.loads(pickle.dumps(Detector(detector="linear").fit(rows)))
    assert (detector.n_features_in_, list(detector.feature_names_in_)) == (4, list(rows))
    np.testing.assert_array_equal(detector.decision_scores_, detector.decision_function(rows))
    np.testing.assert_array_equal(detector.labels_, detector.predict(rows))
    detector.save(tmp_path / "model")
    assert list(mscred.load(tmp_path / "model").feature_names_in_) == ["a", "b", "c"]
    assert not hasattr(detector.fit(rows.to_numpy()), "feature_names_in_")
