"""How images are read. A drawing with no box shows the pixels that the network was given."""

import lzma
import struct
import zlib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import tifffile
from drawn_harbour import png
from PIL import Image, ImageOps

FORMATS = Path(__file__).parent / "formats"
COLOUR = np.random.default_rng(0).integers(0, 256, (37, 45, 3), np.uint8)
GREY = COLOUR[:, :, 0]
WIDE = COLOUR.astype(np.uint16) * 257


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    file = tmp_path_factory.mktemp("model") / "objects.mscred"
    file.write_bytes(lzma.decompress((FORMATS / "objects-v1.mscred.xz").read_bytes()))
    return file


@pytest.fixture
def pixels(mscred, model, tmp_path):
    def read(*flags):
        mscred(
            "objects", "predict", model, "in", "--draw=out", "--confidence=1", *flags, cwd=tmp_path
        )
        return {file.stem: np.asarray(Image.open(file)) for file in (tmp_path / "out").iterdir()}

    (tmp_path / "in").mkdir()
    return read


def test_a_stored_model_gives_its_old_boxes(mscred, model, tmp_path):
    (tmp_path / "a.png").write_bytes(
        png([bytearray(x * y % 256 for x in range(90)) for y in range(70)])
    )
    mscred(
        "objects", "predict", model, "a.png", "--out=boxes.csv", "--confidence=0.001", cwd=tmp_path
    )
    old = pd.read_csv(FORMATS / "objects-v1.boxes.csv")
    new = pd.read_csv(tmp_path / "boxes.csv")[: len(old)]
    assert list(new.confidence) == pytest.approx(list(old.confidence), rel=1e-4)
    pd.testing.assert_frame_equal(new, old, atol=0.02)


def test_every_way_of_saving_gives_the_same_pixels(pixels, tmp_path):
    folder = tmp_path / "in"
    planes = {"planarconfig": "separate", "photometric": "rgb"}
    tiffs = {
        "plain": (COLOUR, {}),
        "wide": (WIDE, {"byteorder": ">", "compression": "zlib", "rowsperstrip": 5}),
        "tiles": (WIDE, {"tile": (16, 32), "bigtiff": True}),
        "planes": (WIDE.transpose(2, 0, 1), planes | {"rowsperstrip": 8}),
        "tiled_planes": (COLOUR.transpose(2, 0, 1), planes | {"tile": (16, 16)}),
        "bands": (np.dstack([WIDE, WIDE]), {"photometric": "minisblack", "planarconfig": "contig"}),
        "grey_12_bits": (np.round(GREY * (4095 / 255)).astype(np.uint16), {}),
        "grey_8_bits": (np.where(GREY > 0, GREY.astype(np.int16), -9999), {}),
        "grey_inverted": (255 - GREY, {"photometric": "miniswhite", "rowsperstrip": 7}),
    }
    for name, (values, options) in tiffs.items():
        tifffile.imwrite(folder / f"{name}.tif", values, **options)
    Image.fromarray(np.dstack([COLOUR, GREY])).save(folder / "alpha.PNG")
    Image.fromarray(WIDE[:, :, 0]).save(folder / "grey_wide.png")
    Image.fromarray(GREY).convert("P").save(folder / "grey_palette.png")
    Image.fromarray(COLOUR).save(folder / "misnamed.jpg", "PNG")
    found = pixels()
    assert len(found) == 13
    for name, values in found.items():
        assert (values == (np.dstack([GREY] * 3) if "grey" in name else COLOUR)).all(), name
    assert pixels("--white=65535")["grey_12_bits"].max() == 16


def test_a_photograph_is_turned_upright(pixels, tmp_path):
    for orientation in range(1, 9):
        exif = Image.Exif()
        exif[0x112] = orientation
        Image.fromarray(GREY).save(
            tmp_path / f"in/{orientation}.jpg", exif=exif, progressive=orientation % 2
        )
    found = pixels()
    assert len(found) == 8
    for name, values in found.items():
        upright = np.asarray(ImageOps.exif_transpose(Image.open(tmp_path / f"in/{name}.jpg")), int)
        assert abs(values[:, :, 0] - upright).max() <= 2, name


@pytest.mark.parametrize("ending", ["jpg", "png", "tif"])
def test_a_cut_image_is_named_and_leaves_no_result(mscred, model, tmp_path, ending):
    file = tmp_path / f"cut.{ending}"
    Image.fromarray(COLOUR).save(file)
    file.write_bytes(file.read_bytes()[:-400])
    done = mscred("objects", "predict", model, file, "--out", tmp_path / "boxes.csv", status=2)
    assert file.name in done.stderr
    assert list(tmp_path.iterdir()) == [file]


def test_what_cannot_be_read_is_refused_with_its_cause(mscred, model, tmp_path):
    huge = bytearray(png([bytearray(1)]))
    huge[16:24] = struct.pack(">II", 60000, 60000)
    huge[29:33] = struct.pack(">I", zlib.crc32(huge[12:29]))
    (tmp_path / "huge.png").write_bytes(huge)
    (tmp_path / "empty.png").touch()
    (tmp_path / "other").mkdir()
    Image.fromarray(GREY).save(tmp_path / "other/a.bmp")
    tifffile.imwrite(tmp_path / "float.tif", GREY / 2)
    Image.fromarray(GREY).save(tmp_path / "good.png")
    for arguments, cause in {
        "huge.png": "60000 x 60000",
        "empty.png": "not a JPEG",
        "other": "a.bmp is not a JPEG",
        "float.tif": "whole numbers",
        "absent.png": "No such file",
        "good.png --draw=.": "could replace",
        "good.png --out=good.png": "overwritten",
        "good.png --confidence=25": "--confidence",
    }.items():
        assert (
            cause
            in mscred(
                "objects", "predict", model, *arguments.split(), cwd=tmp_path, status=2
            ).stderr
        )


def test_looking_for_an_object_detector_leaves_a_piped_model_whole(mscred):
    piped = (FORMATS / "model-v2.mscred").read_bytes().decode("latin-1")
    assert "Threshold" in mscred("info", "/dev/stdin", input=piped, encoding="latin-1").stdout
