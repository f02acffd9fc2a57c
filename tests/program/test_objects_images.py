"""How images are read. A drawing with no box shows the pixels that the network was given."""

import struct
import zlib

import numpy as np
import pytest
import tifffile
from drawn_harbour import png
from PIL import Image, ImageOps

COLOUR = np.random.default_rng(0).integers(0, 256, (37, 45, 3), np.uint8)
GREY = COLOUR[:, :, 0]
WIDE = COLOUR.astype(np.uint16) * 257


@pytest.fixture
def pixels(mscred, objects_model, tmp_path):
    def read(*flags):
        mscred(
            "objects",
            "predict",
            objects_model,
            "in",
            "--draw=out",
            "--confidence=1",
            *flags,
            cwd=tmp_path,
        )
        return {file.stem: np.asarray(Image.open(file)) for file in (tmp_path / "out").iterdir()}

    (tmp_path / "in").mkdir()
    return read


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
def test_a_cut_image_is_named_and_leaves_no_result(mscred, objects_model, tmp_path, ending):
    file = tmp_path / f"cut.{ending}"
    Image.fromarray(COLOUR).save(file)
    file.write_bytes(file.read_bytes()[:-400])
    done = mscred(
        "objects", "predict", objects_model, file, "--out", tmp_path / "boxes.csv", status=2
    )
    assert file.name in done.stderr
    assert list(tmp_path.iterdir()) == [file]


def test_what_cannot_be_read_is_refused_with_its_cause(mscred, objects_model, tmp_path):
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
                "objects", "predict", objects_model, *arguments.split(), cwd=tmp_path, status=2
            ).stderr
        )


def test_no_data_is_black_and_sets_no_white(pixels, tmp_path):
    scene = np.pad(np.full((20, 20), 4095, np.uint16), 4, constant_values=65535)
    tifffile.imwrite(tmp_path / "in/scene.tif", scene, extratags=[(42113, "s", 0, "65535")])
    assert np.array_equal(pixels()["scene"][:, :, 0], (scene == 4095) * 255)


def test_a_tiff_whose_jpeg_has_a_hole_is_refused(mscred, objects_model, tmp_path):
    file = tmp_path / "a.tif"
    Image.fromarray(COLOUR).save(file, compression="jpeg")
    mscred("objects", "predict", objects_model, file)
    with tifffile.TiffFile(file) as tiff:
        end = tiff.pages[0].dataoffsets[0] + tiff.pages[0].databytecounts[0]
    whole = file.read_bytes()
    file.write_bytes(whole[: end - 300] + b"\xff\xd9" * 150 + whole[end:])
    assert "a.tif" in mscred("objects", "predict", objects_model, file, status=2).stderr
