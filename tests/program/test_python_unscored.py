"""Python says when it has used the CPU instead of a GPU, or has scored nothing."""

import os
import subprocess
import sys
from pathlib import Path

import mscred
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
