"""Two plain detectors to compare with. Each fits on normal rows, and gives a score for each row."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.ensemble import IsolationForest

Values = NDArray[np.float64]
Scorer = Callable[[Values], Values]


def signals_of(path: Path) -> Values:
    table = pd.read_csv(path).drop(columns=["time", "anomaly"], errors="ignore")
    return table.to_numpy(np.float64)


def isolation_forest(normal: Values) -> Scorer:
    forest = IsolationForest(random_state=0).fit(normal)
    return lambda rows: -forest.score_samples(rows)


def regression(normal: Values) -> Scorer:
    """The mean squared standardised error of a ridge forecast from the row before."""
    mean, deviation = normal.mean(axis=0), normal.std(axis=0)
    deviation[deviation == 0] = 1
    past, now = (normal[:-1] - mean) / deviation, (normal[1:] - mean) / deviation
    penalty = 0.01 * len(past) * np.eye(len(mean))
    weights = np.linalg.solve(past.T @ past + penalty, past.T @ now)
    unit = (now - past @ weights).std(axis=0) + 0.02

    def scores(rows: Values) -> Values:
        standard = (rows - mean) / deviation
        errors = (standard[1:] - standard[:-1] @ weights) / unit
        return np.append(0, (errors**2).mean(axis=1))

    return scores


BASELINES = {"Isolation forest": isolation_forest, "Ridge forecast": regression}
