"""The guide to objects, and what its model can then do."""

import json
import os
import pickle
import random
import signal
import subprocess
import sys

import mscred as package
import numpy as np
import onnxruntime
import pandas as pd
import pytest
from drawn_harbour import CLASSES, draw, some_shapes
from PIL import Image
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
from safetensors.numpy import load_file, save_file
from test_docs import NOT_RUN, ROOT, run_page

EDGES = ["left", "top", "right", "bottom"]
QUICK = ["--size=64", "--batch=8"]


@pytest.fixture(scope="module")
def harbour(program, tmp_path_factory):
    folder = tmp_path_factory.mktemp("guide")
    (folder / "examples").symlink_to(ROOT / "examples")
    with pytest.MonkeyPatch.context() as patch:
        patch.delitem(NOT_RUN, "docs/objects.md")
        run_page("docs/objects.md", folder, program, seconds=500)
    return folder


@pytest.fixture(scope="module")
def detector(harbour):
    return package.load(harbour / "ships.mscred")


@pytest.fixture(scope="module")
def few(harbour, tmp_path_factory):
    folder = tmp_path_factory.mktemp("few")
    for part, ending in (("images", "png"), ("labels", "txt")):
        (folder / part).mkdir()
        for number in range(20):
            name = f"{part}/{number}.{ending}"
            (folder / name).symlink_to(harbour / "ships" / name)
    return folder


def share_found(shapes, boxes):
    """Of the shapes, and of the boxes."""
    corners = boxes[EDGES].to_numpy()
    close = np.array(
        [
            (boxes["class"] == CLASSES[kind]) & (abs(corners - [x, y, x + w, y + h]).max(1) < 6)
            for kind, x, y, w, h in shapes
        ]
    )
    return close.any(1).mean(), close.any(0).sum() / max(len(boxes), len(shapes))


def test_the_guide_ends_with_boxes_around_unseen_objects(harbour):
    chance = random.Random(1)
    scenes = [some_shapes(chance) for _ in range(164)]
    boxes = pd.read_csv(harbour / "boxes.csv")
    assert list(boxes) == ["image", "class", "confidence", *EDGES]
    shares = [
        share_found(scenes[n], boxes[boxes.image == f"harbour/new/{n}.png"])
        for n in range(160, 164)
    ]
    assert np.mean(shares) > 0.8
    for number in range(160, 164):
        drawn = np.asarray(Image.open(harbour / f"drawn/{number}.png"))
        assert np.ptp(drawn, axis=2).max() > 100
    assert sorted(file.name for file in harbour.glob("ships.mscred*")) == [
        "ships.mscred",
        "ships.mscred.html",
        "ships.mscred.last",
    ]


def test_the_report_shows_curves_and_samples(harbour, browser):
    page = browser.new_page()
    page.goto((harbour / "ships.mscred.html").as_uri())
    assert page.locator("svg").count() == 3
    assert page.evaluate("[...document.images].map(image => image.naturalWidth)") == [400] * 6
    assert "mAP50" in page.inner_text("#verdict")


def test_map_equals_that_of_pycocotools(mscred, harbour, detector):
    truth = COCO(harbour / "harbour/coco.json")
    truth.dataset["info"] = {}
    for annotation in truth.anns.values():
        annotation.update(iscrowd=0, area=1)
    boxes = detector.predict(harbour / "ships/images", confidence=0.001)
    found = [
        {
            "image_id": int(os.path.basename(image)[:-4]),
            "category_id": CLASSES.index(name) + 1,
            "score": score,
            "bbox": [left, top, right - left, bottom - top],
        }
        for image, name, score, left, top, right, bottom in boxes.itertuples(index=False)
    ]
    theirs = COCOeval(truth, truth.loadRes(found), "bbox")
    theirs.evaluate()
    theirs.accumulate()
    theirs.summarize()
    ours = json.loads(
        mscred("objects", "evaluate", "ships.mscred", "ships", "--json", cwd=harbour).stdout
    )
    assert [ours["map50_95"], ours["map50"]] == pytest.approx(theirs.stats[:2], abs=1e-6)
    assert ours["map50"] > 0.9
    assert detector.evaluate(harbour / "ships")["map50_95"] == ours["map50_95"]


def test_a_large_scene_is_searched_in_tiles(detector, tmp_path):
    chance = random.Random(2)
    places = [(x, y) for x in range(3, 650, 59) for y in range(5, 440, 61)]
    shapes = [(kind, x, y, w, h) for x, y in places for kind, _, _, w, h in some_shapes(chance)[:1]]
    (tmp_path / "scene.png").write_bytes(draw(shapes, chance, 700, 480))
    with pytest.warns(package.DataWarning, match="in tiles of 96 pixels"):
        assert min(share_found(shapes, detector.predict(tmp_path / "scene.png"))) > 0.85
    assert len(detector.predict(tmp_path / "scene.png", tile_size=0)) < len(shapes) / 2


def test_the_same_view_with_more_pixels_shows_the_same_objects(harbour, detector, tmp_path):
    (tmp_path / "images").mkdir()
    (tmp_path / "labels").symlink_to(harbour / "ships/labels")
    for number in range(8):
        image = Image.open(harbour / f"ships/images/{number}.png")
        image.resize((6 * image.width, 6 * image.height)).save(tmp_path / f"images/{number}.png")

    def found(**options):
        return sum(one["found"] for one in detector.evaluate(tmp_path, **options)["classes"])

    with pytest.warns(package.DataWarning) as notes:
        assert found() >= 0.8 * found(tile_size=0) > 2 * found(tile_size=96)
    assert any("both whole and in tiles" in str(note.message) for note in notes)


@pytest.mark.parametrize("tile", [0, 2000])
def test_a_scene_takes_less_memory_than_its_pixels(program, harbour, tmp_path, tile):
    Image.new("L", (3000, 30000), 40).save(tmp_path / "scene.png", compress_level=1)
    command = [
        program,
        "objects",
        "predict",
        harbour / "ships.mscred",
        tmp_path / "scene.png",
        f"--tile-size={tile}",
        "--device=cpu",
    ]
    # A child counts its parent's memory until it starts, so that parent must be small.
    measure = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"""
    kilobytes = int(subprocess.check_output([sys.executable, "-c", measure, *command]).split()[-1])
    assert kilobytes * 1024 < 3 * 3000 * 30000


def test_onnx_gives_the_same_best_box(harbour, detector):
    image = np.asarray(Image.open(harbour / "harbour/new/160.png"))
    square = np.pad(image, ((8, 8), (0, 0)), constant_values=114).astype(np.float32) / 255
    session = onnxruntime.InferenceSession(harbour / "ships.onnx")
    (output,) = session.run(None, {"images": np.tile(square, (2, 3, 1, 1))})
    x, y, w, h, *scores = output[1, :, output[1, 4:].max(0).argmax()]
    best = detector.predict(image).iloc[0]
    expected = [
        max(scores),
        *np.clip([x - w / 2, y - 8 - h / 2, x + w / 2, y - 8 + h / 2], 0, [96, 80] * 2),
    ]
    assert list(best[["confidence", *EDGES]]) == pytest.approx(expected, abs=1e-2)
    assert best["class"] == CLASSES[np.argmax(scores)]


@pytest.mark.parametrize("start", ["ships.mscred", "ships.onnx", "half.safetensors"])
def test_training_starts_from_earlier_weights(harbour, few, start):
    halves = {
        f"model.{name}": one.astype(np.float16)
        for name, one in load_file(harbour / "ships.mscred").items()
    }
    save_file(halves, harbour / "half.safetensors")
    tuned = package.ObjectDetector(
        size=96, epochs=2, learning_rate=1e-4, start=harbour / start
    ).fit(few)
    assert tuned.evaluate(harbour / "ships")["map50"] > 0.85


def test_weights_that_do_not_fit_are_refused(mscred, harbour, few, tmp_path):
    def refusal(start, *flags):
        return mscred(
            "objects", "train", few, "-o", tmp_path / "m", "--start", start, *flags, status=2
        ).stderr

    assert "variant n" in refusal(harbour / "ships.onnx", "--variant=s")
    assert "boxes.csv" in refusal(harbour / "boxes.csv")
    weights = load_file(harbour / "ships.mscred")
    del weights["model.9.cv1.conv.weight"]
    save_file(weights, tmp_path / "other")
    assert "lacks model.9.cv1.conv.weight" in refusal(tmp_path / "other")


def test_an_interrupted_run_resumes_to_the_same_model(mscred, program, few, tmp_path):
    train = ["objects", "train", str(few), *QUICK, "--epochs=6", "-o"]
    mscred(*train, tmp_path / "whole", "--threads=1")
    with subprocess.Popen(
        [program, *train, tmp_path / "cut"], stderr=subprocess.PIPE, text=True
    ) as process:
        next(line for line in process.stderr if line.startswith("epoch 1/"))
        process.send_signal(signal.SIGINT)
        assert "--resume" in process.stderr.read()
    assert not (tmp_path / "cut").exists()
    for checkpoint in ("cut.last", "cut.best"):
        assert "YOLOv8" in mscred("info", tmp_path / checkpoint).stdout
    assert "unfinished" in mscred(*train, tmp_path / "cut", status=2).stderr
    assert (
        "other settings"
        in mscred(*train, tmp_path / "cut", "--resume", "--seed=1", status=2).stderr
    )
    mscred(*train, tmp_path / "cut", "--resume")
    assert (tmp_path / "cut").read_bytes() == (tmp_path / "whole").read_bytes()


def test_a_model_keeps_the_white_of_its_training_images(few, tmp_path):
    (tmp_path / "images").mkdir()
    (tmp_path / "labels").symlink_to(few / "labels")
    for file in (few / "images").iterdir():
        Image.fromarray(np.asarray(Image.open(file), np.uint16) * 16).save(
            tmp_path / "images" / file.name
        )
    Image.fromarray(np.full((80, 96), 640, np.uint16)).save(tmp_path / "sea.png")
    with pytest.warns(package.DataWarning, match="finds none"):
        detector = package.ObjectDetector(size=64, epochs=1).fit(tmp_path)
    detector.predict(tmp_path / "sea.png", draw=tmp_path / "drawn")
    assert np.median(Image.open(tmp_path / "drawn/sea.png")) == 40


def test_python_pickles_saves_and_refuses(harbour, detector, tmp_path):
    image = harbour / "harbour/new/161.png"
    pickle.loads(pickle.dumps(detector)).save(tmp_path / "copy")
    pd.testing.assert_frame_equal(
        package.load(tmp_path / "copy").predict([image]), detector.predict(image)
    )
    assert detector.classes_ == CLASSES
    with pytest.raises(package.InputError, match="no labelled object"):
        detector.evaluate(harbour / "ships", part="val")
    with pytest.raises(package.InputError, match="uint8"):
        detector.predict(np.zeros((9, 9)))
    with pytest.raises(package.InputError, match="size="):
        package.ObjectDetector(size=100).fit(harbour / "ships")
    with pytest.raises(package.NotFittedError):
        package.ObjectDetector().predict(image)
