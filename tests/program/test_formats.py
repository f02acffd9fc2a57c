"""Files of every released format version still open. Never regenerate those in formats/."""

import json
import shutil
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

FORMATS = Path(__file__).parent / "formats"


def scores_in(path):
    return np.genfromtxt(path, delimiter=",", skip_header=1, usecols=(1, 2, 4, 5, 6))


def test_a_version_1_model_scores_and_blames_as_it_did(mscred, tmp_path):
    model, scores = FORMATS / "model-v1.mscred", tmp_path / "scores.csv"
    mscred("detect", model, FORMATS / "rows.csv", "--scores", scores, "--contributions")
    expected = scores_in(FORMATS / "model-v1.scores.csv")
    np.testing.assert_allclose(scores_in(scores), expected, rtol=1e-3, atol=1e-5)
    info = json.loads(mscred("info", model, "--json").stdout)
    assert (info["signals"], info["training"]["rows"]) == (["m01", "m02", "m03"], 160)
    assert list(info["members"]) == ["mscred", "linear", "pca", "autoencoder"]


def test_a_version_1_checkpoint_resumes(mscred, tmp_path):
    shutil.copy(FORMATS / "checkpoint-v1", tmp_path / "model.checkpoint")
    saved = load_file(FORMATS / "checkpoint-v1")
    flags = ["--width", 1, "--resume", "--json"]
    done = mscred("train", FORMATS / "rows.csv", "-o", tmp_path / "model", *flags)
    losses = json.loads(done.stdout)["training"]["training_losses"]
    assert losses == saved["mscred.training_losses"].tolist()
    next_epoch = len(saved["autoencoder.training_losses"]) + 1
    epochs = [line.split("  loss")[0] for line in done.stderr.splitlines() if " epoch " in line]
    assert epochs[0] == f"autoencoder  epoch {next_epoch}/5" != "autoencoder  epoch 1/5"
