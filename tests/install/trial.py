"""What every way of installing must be able to do, with nothing from the checkout."""

import json
import os
import subprocess
from pathlib import Path

from network_traffic import START, pcap, slow_scan
from PIL import Image

ROOT = Path(__file__).parents[2]
BUILD = Path(os.environ.get("MSCRED_PROGRAM", ROOT / "build/bin/mscred")).parents[1]

IN_PYTHON = """
import pathlib, sys, pandas, mscred
train, test, model, scores = sys.argv[1:]
expected = pandas.read_csv(scores)["score"].astype("float32")
for detector in (mscred.load(model), mscred.Detector(epochs=3).fit(pandas.read_csv(train))):
    pandas.testing.assert_series_equal(detector.score(test)["score"], expected, check_dtype=False)
objects = mscred.load(pathlib.Path(model).with_name("objects.mscred"))
assert len(objects.predict(pathlib.Path(model).with_name("images"), confidence=1e-9)) > 0
print(mscred.__file__)
"""


def run(*command, **options):
    leads_back = ("MSCRED_PROGRAM", "PYTHONPATH", "LD_LIBRARY_PATH")
    environment = {name: value for name, value in os.environ.items() if name not in leads_back}
    options = {"cwd": "/", "env": environment | options.pop("variables", {})} | options
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, (done.stdout + done.stderr)[-4000:]
    return done.stdout


def entering(root):
    """Like chroot, but with a /proc, from which the loader learns a program's own folder."""
    return ["unshare", f"--root={root}", "--pid", "--fork", "--mount-proc"]


def train_and_detect(program, folder):
    """`program` is a command as a list. Leaves the data, the model and its scores in `folder`."""
    run(*program, "synth", "--out", folder, "--signals=5", "--rows=4000", "--noise=0.05")
    model, scores = f"{folder}/model.mscred", f"{folder}/scores.csv"
    run(*program, "train", f"{folder}/train.csv", "-o", model, "--epochs=3")
    found = json.loads(
        run(*program, "detect", model, f"{folder}/test.csv", "--scores", scores, "--json")
    )
    assert len(found["events"]) >= 3
    packets = pcap(slow_scan(START, 5)).decode("latin-1")
    flags = ["--filter=tcp", "--out", f"{folder}/flows.csv", "--json"]
    counts = json.loads(run(*program, "capture", "-", *flags, input=packets, encoding="latin-1"))
    assert counts["connections"] == 5
    find_objects(program, folder)
    return found["events"]


def find_objects(program, folder):
    """Goes through each library that only the objects need."""
    roots = [word[len("--root=") :] for word in map(str, program) if word.startswith("--root=")]
    here = Path("".join(roots) + str(folder))
    for part in "images", "labels":
        (here / part).mkdir()
    saving = {"jpg": {}, "png": {}, "tif": {"compression": "tiff_adobe_deflate"}}
    for shade, (ending, options) in enumerate(saving.items(), 1):
        Image.new("L", (40, 32), 60 * shade).save(here / f"images/{ending}.{ending}", **options)
        (here / f"labels/{ending}.txt").write_text("0 0.5 0.5 0.5 0.5")
    (here / "data.yaml").write_text("train: images\nnames: [ship]")
    model = f"{folder}/objects.mscred"
    run(*program, "objects", "train", folder, "-o", model, "--size=64", "--epochs=1")
    flags = ["--confidence=1", "--draw", f"{folder}/drawn"]
    run(*program, "objects", "predict", model, f"{folder}/images", *flags)
    drawn = [Image.open(here / f"drawn/{ending}.png").getpixel((9, 9)) for ending in saving]
    assert drawn == [(60,) * 3, (120,) * 3, (180,) * 3]


def repeat_in_python(python, folder):
    """After `train_and_detect`. Returns where the package lies."""
    files = [f"{folder}/{name}" for name in ("train.csv", "test.csv", "model.mscred", "scores.csv")]
    return run(*python, "-c", IN_PYTHON, *files).strip()
