"""Quality on public data, a little below what docs/benchmarks.md measures."""

import json

import numpy as np
import pytest

MEMBERS = "linear,context,calendar,shape,sensor"


@pytest.mark.parametrize(
    ("name", "auc_pr", "blame", "false_alarms"),
    [("asd", 0.54, 0.88, 0.07), ("smd", 0.55, 0.75, 0.23)],
)
def test_servers_incidents_are_ranked_and_blamed(
    mscred, public_data, tmp_path, name, auc_pr, blame, false_alarms
):
    def evaluated(server):
        mscred("train", server / "train.csv", "-o", tmp_path / "m", "--detector", MEMBERS)
        known = ("--labels", "anomaly", "--causes", server / "causes.csv", "--json")
        return json.loads(mscred("evaluate", tmp_path / "m", server / "test.csv", *known).stdout)

    results = [evaluated(train.parent) for train in (public_data / name).glob("*/train.csv")]
    figure = {key: [result[key] for result in results] for key in results[0]}
    assert np.mean(figure["auc_pr"]) > auc_pr
    assert np.average(figure["blame_hit_rate"], weights=figure["causes_judged"]) > blame
    assert np.mean(figure["false_alarm_rate"]) < false_alarms
