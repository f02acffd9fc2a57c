"""A simulated machine with a row every ten minutes, and waiting for its stream's training."""

import numpy as np
import pandas as pd
from serving import wait_for

DAY, WEEK = 144, 1008


def machine(rows, air=0, seed=0):
    """All follows the load and the air, to which `air` is added."""
    random, day = np.random.default_rng(seed), np.arange(rows) / DAY
    load = 60 + 15 * np.sin(2 * np.pi * day) + 5 * np.sin(7.3 * day)
    ambient = 5 + 3 * np.sin(2 * np.pi * (day - 0.3)) + np.sin(1.1 * day) + air
    means = {
        "load": (load, 0.5),
        "flow": (2 * load, 1),
        "current": (10 + 0.4 * load, 0.3),
        "ambient": (ambient, 0.1),
        "temp": (20 + 0.3 * load + 0.8 * ambient, 0.3),
        "vib": (1 + 0.02 * load, 0.03),
    }
    columns = {name: random.normal(mean, noise).round(3) for name, (mean, noise) in means.items()}
    times = pd.date_range("2023-01-02", periods=rows, freq="10min")
    return pd.DataFrame({"time": times.strftime("%Y-%m-%dT%H:%M:%S"), **columns})


def shifted(frame, name, amount, first, end=None):
    frame = frame.copy()
    frame.iloc[first:end, frame.columns.get_loc(name)] += amount
    return frame


def post(server, frame, stream="m"):
    return server.send(stream, frame.to_csv(index=False))


def versions(server, stream="m"):
    return server.get(f"streams/{stream}/models")["models"]


def idle(server):
    """Returns the last job."""
    wait_for(lambda: all(job["finished"] for job in server.get("jobs")["jobs"]), 120)
    return server.get("jobs")["jobs"][0]


def train(server, stream="m"):
    """Returns the new version."""
    server.post(f"streams/{stream}/train", status=202)
    assert idle(server)["error"] is None
    return versions(server, stream)[-1]


def about(server, signal, **query):
    """The incidents that it leads, the oldest first."""
    return [one for one in server.incidents(**query)[::-1] if one["causes"][:1] == [signal]]
