"""Python says when it has used the CPU instead of a GPU, or has scored nothing."""

import os
import subprocess
import sys
from pathlib import Path

import mscred
import numpy as np
import pandas as pd
import pytest

CALLS = """
import sys, warnings, mscred
model, rows = mscred.load(sys.argv[1]), sys.argv[2]
with warnings.catch_warnings(record=True) as caught:
    warnings.simplefilter("always")
    for call in sys.argv[3:]:
        eval(call)
        print(sum(each.category is mscred.DeviceWarning for each in caught))
print(*(each.message for each in caught), file=sys.stderr)
"""


def test_a_fallback_to_the_cpu_is_told_once_and_only_for_work_that_is_worth_a_gpu(quick):
    much = "mscred.Detector(detector='mscred', epochs=100_000, patience=1, learning_rate=1e-12)"
    calls = ["model.score(rows)", f"{much}.fit(rows)", f"{much}.fit(rows)"]
    done = subprocess.run(
        [sys.executable, "-c", CALLS, quick.model, quick.test, *calls],
        env=os.environ | {"PYTHONPATH": str(Path(mscred.__file__).parents[1])},
        capture_output=True,
        text=True,
    )
    assert done.stdout.split() == ["0", "1", "1"], done.stderr
    assert "using the CPU, as " in done.stderr


@pytest.mark.filterwarnings("ignore::mscred.DataWarning", "ignore::mscred.DeviceWarning")
def test_rows_that_are_all_warming_up_do_not_pass_for_normal(quick):
    detector, rows = mscred.load(quick.model), pd.read_csv(quick.test, nrows=3)
    assert set(detector.score(rows)["status"]) == {"warming_up"}
    for method in detector.predict, detector.decision_function, detector.events:
        with pytest.raises(mscred.InputError, match="no row could be scored"):
            method(rows)


@pytest.mark.filterwarnings("ignore::mscred.DataWarning")
def test_an_outage_and_the_warm_up_after_it_count_as_alarms(quick):
    detector, rows = mscred.load(quick.model), pd.read_csv(quick.train, index_col="time")
    rows.iloc[500:900] = np.nan
    unscored = (detector.score(rows)["status"] != "ok").to_numpy()
    assert unscored[[0, 899, 900]].all()
    with pytest.warns(mscred.DataWarning, match=f"{unscored.sum()} of 2,000 rows"):
        assert detector.predict(rows)[unscored].all()
    assert (detector.decision_function(rows)[unscored] > detector.threshold_).all()
    np.testing.assert_array_equal(np.isnan(detector.predict(rows, unscored=np.nan)), unscored)
    assert not detector.predict(rows.fillna(-9), off_when="m01<-8")[600:900].any()
