"""`mscred objects convert`."""

import json

import numpy as np
import pytest
from PIL import Image

# The same two boxes in each format, in an image of 200 x 100.
BOXES = [[0, 0.2, 0.3, 0.2, 0.2], [1, 0.75, 0.5, 0.5, 1]]


def coco(*annotations, images=("a.png",)):
    return json.dumps(
        {
            "categories": [{"id": 7, "name": "ship"}, {"id": 9, "name": "buoy"}],
            "images": [{"id": number, "file_name": name} for number, name in enumerate(images)],
            "annotations": [{"image_id": 0, "category_id": 7} | one for one in annotations],
        }
    )


VOC = """<annotation><filename>old.jpg</filename>
<object><name>ship</name>
<bndbox><xmin>20</xmin><ymin>20</ymin><xmax>60.0</xmax><ymax>40</ymax></bndbox></object>
<object><name>buoy</name>
<polygon><x1>100</x1><y1>0</y1><x2>200</x2><y2>9</y2><x3>150</x3><y3>100</y3></polygon></object>
</annotation>"""
YOLO = "0 0.2 0.3 0.2 0.2\r\n\r\n1 0.5 0 1 0.1 0.75 1\r\n"
POLYGON = {"category_id": 9, "segmentation": [[100, 0, 200, 9], [150, 100]]}
FORMATS = {
    "annotations/coco.json": {
        "annotations/coco.json": coco(
            {"bbox": [20, 20, 40, 20]}, POLYGON, images=["C:\\old\\a.png"]
        )
    },
    "Annotations": {"Annotations/a.xml": VOC},
    "named.csv": {
        "named.csv": "\ufefffilename;class;xmin;ymin;xmax;ymax\n"
        "a.png;ship;20;20;60;40\na;buoy;100;0;200;100\n"
    },
    "bare.csv": {"bare.csv": "a.png,20,20,60,40,ship\na.png,100,0,200,100,buoy\n"},
    "points.csv": {
        "points.csv": "image_id,name,file_name,x1,y1,x2,y2,x3,y3,class\n"
        "1,Aida,a.png,20,20,60,25,30,40,ship\n1,Nine,a.png,100,0,200,9,150,100,buoy\n"
    },
    "halved.csv": {
        "halved.csv": "filename,width,height,class,xmin,ymin,xmax,ymax\n"
        "a.png,100,50,ship,10,10,30,20\na.png,100,50,buoy,50,0,100,50\n"
    },
    "sized.csv": {
        "sized.csv": "filename,width,height,class,xmin,ymin,xmax,ymax\n"
        "a.png,41,21,ship,20,20,60,40\na.png,101,101,buoy,100,0,200,100\n"
    },
    "pose.yaml": {
        "labels/a.txt": "0 0.2 0.3 0.2 0.2 0.1 0.1 0.9 0.9\n1 0.75 0.5 0.5 1 0 0 0 0",
        "pose.yaml": "train: images\nnames: [ship, buoy]\nkpt_shape: [2, 2]",
    },
    "labels": {"labels/a.txt": YOLO, "classes.txt": "ship\nbuoy\n"},
    "data.yaml": {
        "labels/a.txt": YOLO,
        "data.yaml": "path: /gone\ntrain: ../images\nnames: {1: buoy, 0: ship}",
    },
}


@pytest.fixture
def convert(mscred, tmp_path):
    def run(files, *arguments, images=("images/a.png",), status=0):
        folder = tmp_path / "set"
        for name in (*files, *images):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
        for name, text in files.items():
            (folder / name).write_bytes(text.encode(errors="surrogateescape"))
        for name in images:
            Image.new("L", (200, 100), ord(name[-5])).save(folder / name)
        done = mscred(
            "objects", "convert", *arguments, "--out=../out", "--json", cwd=folder, status=status
        )
        return done.stderr if status else json.loads(done.stdout)

    return run


@pytest.mark.parametrize("labels", FORMATS)
def test_every_format_gives_the_same_layout(convert, tmp_path, labels):
    result = convert(FORMATS[labels], labels)
    assert result["classes"] == {"ship": 1, "buoy": 1}
    assert len(result["warnings"]) == (labels == "halved.csv")
    assert np.loadtxt(tmp_path / "out/labels/a.txt") == pytest.approx(np.array(BOXES))
    assert (tmp_path / "out/images/a.png").exists()
    assert "exists already" in convert({}, labels, status=2)


@pytest.mark.parametrize(
    ("choice", "counts", "numbers"),
    [
        ("buoy,ship", {"buoy": 1, "ship": 1}, [1, 0]),
        ("buoy", {"buoy": 1}, [0]),
        ("any: thing=ship+buoy", {"any: thing": 2}, [0, 0]),
    ],
)
def test_classes_are_renumbered_dropped_and_merged(
    mscred, convert, tmp_path, choice, counts, numbers
):
    assert convert(FORMATS["bare.csv"], "bare.csv", "--classes", choice)["classes"] == counts
    assert list(np.loadtxt(tmp_path / "out/labels/a.txt", ndmin=2)[:, 0]) == numbers
    again = mscred("objects", "convert", "out", "--out=again", "--json", cwd=tmp_path)
    assert json.loads(again.stdout)["classes"] == counts


def test_numbered_classes_take_names_in_order(convert):
    assert convert({"labels/a.txt": YOLO}, ".", "--classes=ship,buoy")["classes"] == {
        "ship": 1,
        "buoy": 1,
    }


def test_problems_are_reported_and_mended(convert, tmp_path):
    boxes = [[5, 5, 0, 9], [300, 0, 9, 9], [190, 0, 20, 9], [1, 1, 5, 5], [1, 1, 5, 5]]
    files = {
        "train.json": coco(*({"bbox": box} for box in boxes), images=["a.png", "gone.png"]),
        "val.json": coco({"bbox": boxes[3], "iscrowd": 1}, images=["b.png", "copy_of_a.png"]),
    }
    result = convert(files, *files, images=["a.png", "b.png", "copy_of_a.png"])
    assert {kind: places for kind, places in result["problems"].items() if places} == {
        "missing_images": ["gone.png, named in train.json"],
        "in_both_parts": ["./copy_of_a.png"],
        "empty_boxes": ["train.json, annotation 1"],
        "out_of_frame_boxes": ["train.json, annotation 2"],
        "clipped_boxes": ["train.json, annotation 3"],
        "repeated_boxes": ["train.json, annotation 5"],
        "crowds": ["val.json, annotation 1"],
    }
    assert len(result["warnings"]) == 7
    assert np.loadtxt(tmp_path / "out/labels/train/a.txt")[:, 3] == pytest.approx([0.05, 0.025])
    assert [file.name for file in (tmp_path / "out/images/val").iterdir()] == ["b.png"]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("labels/a.txt", "0 .5 .5 .1 .1\n0 .5 x .1 .1", 'a.txt, line 2: "x"'),
        ("labels/a.txt", "0 .5 .5 .1", "a.txt, line 1 has 4 numbers"),
        ("labels/a.txt", "0 50 50 10 10", "line 1 seems to be in pixels"),
        ("labels/a.txt", "-1 .5 .5 .1 .1", "line 1: the class"),
        ("data.yaml", "train: images\nnames: [a,\n", "data.yaml, line"),
        ("a.json", '{"images":\n[,', "line 2"),
        ("a.json", coco({"bbox": [1, 2]}), "annotation 1"),
        ("a.json", coco({"bbox": [1, 2, 3, 4], "image_id": 5}), 'image_id "5" is not listed'),
        ("a.json", coco(images=["b.png"]), "--images"),
        ("a.xml", VOC.replace("60.0", "wide"), "a.xml, line 2, xmax"),
        ("a.xml", VOC[:99], "a.xml, line 3"),
        ("a.csv", "image,left,top,right,bottom\na.png,1,2,3,4\na.png,1,2,,4\n", "a.csv, line 3"),
        ("a.csv", "image,x,y,w,h\na.png,1,2,3,4\n", "needs the columns"),
    ],
    ids=lambda text: text[:12],
)
def test_a_damaged_label_names_its_place(convert, tmp_path, name, text, cause):
    assert cause in convert({name: text}, name.removesuffix("/a.txt"), status=2)
    assert not (tmp_path / "out").exists()


def test_an_image_that_could_be_either_of_two_is_refused(convert):
    refusal = convert(FORMATS["bare.csv"], "bare.csv", images=["x/a.png", "y/a.png"], status=2)
    assert "could be ./x/a.png or ./y/a.png" in refusal


def test_a_missing_image_is_not_replaced_by_a_namesake(convert):
    files = {"a.json": coco(images=["x/a.png", "x/b.png", "y/a.png", "x/c.jpg"])}
    result = convert(files, "a.json", images=["x/a.png", "x/b.png", "masks/c.png"])
    assert (result["images"], len(result["problems"]["missing_images"])) == (2, 2)


def test_files_of_labels_split_images_that_share_a_folder(convert):
    files = {"train.json": coco(), "val.json": coco(images=["b.png"])}
    assert convert(files, *files, images=["train/a.png", "train/b.png"])["validation_images"] == 1


def test_classes_that_are_numbers_keep_their_order(convert, tmp_path):
    files = {"a.csv": "image,x1,y1,x2,y2,class_id\na.png,1,2,3,4,10\na.png,5,6,7,8,9\n"}
    assert "a name for each" in convert(files, "a.csv", "--classes=ship", status=2)
    convert(files, "a.csv", "--classes=ship,buoy")
    assert list(np.loadtxt(tmp_path / "out/labels/a.txt")[:, 0]) == [1, 0]


@pytest.mark.parametrize(
    "names",
    [
        {"labels/more/classes.txt": "ship\nbuoy"},
        {"set.yml": "valid: list.txt\nnames: [ship, buoy]", "list.txt": "/old/data/images/a.png"},
    ],
)
def test_names_are_found_where_tools_leave_them(convert, tmp_path, names):
    convert({"labels/a.txt": YOLO} | names, ".", "--classes=buoy")
    assert list(np.loadtxt(tmp_path / "out/labels/a.txt")[1:]) == BOXES[1][1:]


@pytest.mark.parametrize(
    ("labels", "files", "advice"),
    [
        ("a.csv", {"a.csv": "a.png,20,20,60,40,F\udce4hre\n"}, "Save it as UTF-8."),
        ("labels", {"labels/a.txt": YOLO, "classes.txt": "F\udce4hre\n"}, "Save it as UTF-8."),
        (
            "a.csv",
            {"a.csv": "image,x1,y1,x2,y2\n" + "a,1,1,9,9\n" * 3 + "a,1,1,x,9"},
            "Correct it.",
        ),
    ],
)
def test_advice_names_no_flag_that_the_command_lacks(convert, labels, files, advice):
    assert convert(files, labels, status=2).rstrip().endswith(advice)


def test_folders_far_above_the_labels_give_their_parts(convert):
    names = [f"{part}/annotations/default.json" for part in ("train", "val")]
    files = dict.fromkeys(names, coco({"bbox": [20, 20, 40, 20]}, images=["a.png", "b.png"]))
    result = convert(files, *names, images=["train/images/a.png", "val/images/b.png"])
    assert (result["images"], result["validation_images"]) == (2, 1)


@pytest.mark.parametrize(
    ("labels", "text", "cause"),
    [
        ("a.json", coco({"bbox": [0.1, 0.1, 0.2, 0.3]}), "fractions"),
        ("a.csv", "a.png,10,20,90,80,0.91,ship\n", "7 columns and no header"),
    ],
)
def test_what_would_be_misread_is_refused(convert, labels, text, cause):
    assert cause in convert({labels: text}, labels, status=2)
