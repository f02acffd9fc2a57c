"""What stored object detectors must go on giving."""

import json
import lzma
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from safetensors.numpy import load_file, save_file

FORMATS = Path(__file__).parent / "formats"


def pattern(seed=0):
    return (np.outer(np.arange(70) + seed, np.arange(90)) % 256).astype(np.uint8)


def write_patterns(folder):
    for part in ("images", "labels"):
        (folder / part).mkdir(parents=True)
    for number in range(4):
        # Not compressed, as a checkpoint knows the sizes of its files.
        Image.fromarray(pattern(number)).save(folder / f"images/{number}.tif")
        (folder / f"labels/{number}.txt").write_text(f"{number % 2} 0.5 0.4 0.3 0.5")


def one_batch():
    """Images, and rows of image, class and edges."""
    images = np.stack(
        [np.dstack([pattern(7 * i + c)[:64, :64] for c in range(3)]) for i in range(4)]
    )
    rows = [
        [0, 0, 4, 6, 34, 26],
        [0, 1, 20, 18, 60, 58],
        [1, 1, 9, 30, 29, 52],
        [3, 0, 1, 1, 63, 41],
    ]
    return {"images": images.astype(np.float32) / 255, "objects": np.float32(rows)}


@pytest.mark.parametrize(("ending", "device"), [("", "cpu"), ("_emulated", "cuda")])
def test_a_model_gives_its_old_boxes(program, objects_model, tmp_path, ending, device):
    Image.fromarray(pattern()).save(tmp_path / "a.png")
    flags = ["--out=boxes.csv", "--confidence=0.001", f"--device={device}"]
    command = [f"{program}{ending}", "objects", "predict", objects_model, "a.png", *flags]
    subprocess.run(command, cwd=tmp_path, check=True)
    old = pd.read_csv(FORMATS / "objects-v1.boxes.csv")
    new = pd.read_csv(tmp_path / "boxes.csv")[: len(old)]
    assert list(new.confidence) == pytest.approx(list(old.confidence), rel=1e-4)
    pd.testing.assert_frame_equal(new, old, atol=0.02)


def test_an_unfinished_run_goes_on(mscred, tmp_path):
    write_patterns(tmp_path / "data")
    packed = (FORMATS / "objects-v1.unfinished.xz").read_bytes()
    (tmp_path / "model.last").write_bytes(lzma.decompress(packed))
    before = json.loads(mscred("info", "model.last", "--json", cwd=tmp_path).stdout)["history"]
    flags = ["--size=64", "--epochs=6", "--learning-rate=1e-30", "--resume", "--json"]
    done = mscred("objects", "train", "data", "-o", "model", *flags, cwd=tmp_path)
    after = json.loads(done.stdout)["history"]
    assert 0 < len(before) < len(after) == 6
    assert after[: len(before)] == before


def test_losses_and_gradients_are_those_of_ultralytics(program, objects_model, tmp_path):
    """The figures are what Ultralytics 8.4 gives for these weights and this batch, in float64."""
    save_file(load_file(objects_model) | one_batch(), tmp_path / "in")
    subprocess.run([f"{program}_objects_probe", "step", "in", "out"], cwd=tmp_path, check=True)
    ours = load_file(tmp_path / "out")
    assert list(ours["losses"]) == pytest.approx([3.10379, 3.66067, 2.50085], rel=1e-4)
    theirs = {
        "0.conv.weight": 0.078489,
        "5.conv.weight": 0.17044,
        "9.cv1.bn.bias": 0.0035534,
        "15.cv2.bn.weight": 0.68049,
        "22.cv2.0.2.weight": 0.17482,
        "22.cv3.1.2.weight": 0.020203,
    }
    norms = {name: np.linalg.norm(ours[f"model.{name}"]) for name in theirs}
    assert norms == pytest.approx(theirs, rel=5e-3)


def test_a_model_of_any_kind_comes_through_a_pipe(mscred, objects_model):
    for file, word in (FORMATS / "model-v2.mscred", "Threshold"), (objects_model, "YOLOv8"):
        piped = file.read_bytes().decode("latin-1")
        assert word in mscred("info", "/dev/stdin", input=piped, encoding="latin-1").stdout
