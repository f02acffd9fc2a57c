"""Files of every released format version still open. Never regenerate those in formats/."""

import json
import shutil
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

FORMATS = Path(__file__).parent / "formats"


def scores_in(path):
    return np.genfromtxt(path, delimiter=",", skip_header=1, usecols=(1, 2))


def test_a_version_1_model_scores_as_it_did(mscred, tmp_path):
    model, scores = FORMATS / "model-v1.mscred", tmp_path / "scores.csv"
    mscred("detect", model, FORMATS / "rows.csv", "--scores", scores)
    expected = scores_in(FORMATS / "model-v1.scores.csv")
    np.testing.assert_allclose(scores_in(scores), expected, rtol=1e-3)
    info = json.loads(mscred("info", model, "--json").stdout)
    assert (info["signals"], info["training"]["rows"]) == (["m01", "m02", "m03"], 160)


def test_a_version_1_checkpoint_resumes(mscred, tmp_path):
    shutil.copy(FORMATS / "checkpoint-v1", tmp_path / "model.checkpoint")
    saved = load_file(FORMATS / "checkpoint-v1")["training_losses"].tolist()
    flags = ["--detector", "mscred", "--width", 1, "--resume", "--json"]
    done = mscred("train", FORMATS / "rows.csv", "-o", tmp_path / "model", *flags)
    losses = json.loads(done.stdout)["training"]["training_losses"]
    assert losses[: len(saved)] == saved
    assert len(losses) == 10 > len(saved)
    assert losses[-1] < saved[-1]
