"""The detector of objects beside Ultralytics and ONNX Runtime.

    python bench/objects.py DATA [--parts agreement,train,infer,quality]

DATA holds ships/, in the YOLO layout.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

PROGRAM = Path(os.environ.get("MSCRED_PROGRAM", "build/bin/mscred")).resolve()
PROBE = PROGRAM.with_name("mscred_objects_probe")
CORES = len(os.sched_getaffinity(0))
SIZE = 256


def run(*command: object) -> str:
    return subprocess.check_output(list(map(str, command)), text=True)


def table(*rows: list[str]) -> None:
    lines = [rows[0], ["---"] + ["--:"] * (len(rows[0]) - 1), *rows[1:]]
    print("\n".join(f"| {' | '.join(line)} |" for line in lines) + "\n", flush=True)


def subset(ships: Path, folder: Path, wanted: Callable[[str], bool]) -> Path:
    for part in ("images", "labels"):
        (folder / part).mkdir(parents=True)
        for file in (ships / part).iterdir():
            if wanted(file.stem):
                shutil.copy(file, folder / part)
    return folder


def real_batch(ships: Path, classes: int) -> tuple[Any, Any]:
    """Images, and rows of image, class, x, y, width and height. The classes take turns."""
    from PIL import Image

    files = sorted((ships / "images").iterdir())[::58]
    images = [np.asarray(Image.open(file).convert("RGB").resize((SIZE, SIZE))) for file in files]
    rows = np.array(
        [
            [number, *row]
            for number, file in enumerate(files)
            for row in np.loadtxt(ships / "labels" / f"{file.stem}.txt", ndmin=2)
        ],
        np.float32,
    )
    rows[:, 1] = np.arange(len(rows)) % classes
    return np.stack(images).astype(np.float32) / 255, rows


def step_errors(ships: Path, folder: Path, variant: str, classes: int, batch: int) -> list[float]:
    import torch
    from safetensors.torch import load_file, save_file
    from ultralytics.cfg import get_cfg
    from ultralytics.nn.tasks import DetectionModel

    images, rows = map(torch.from_numpy, real_batch(ships, classes))
    images, rows = images[:batch].contiguous(), rows[rows[:, 0] < batch]
    torch.manual_seed(0)
    peer = DetectionModel(f"yolov8{variant}.yaml", nc=classes, verbose=False).train()
    peer.args = get_cfg()
    # Untrained boxes are so large that they would leave most anchors without a target.
    for branch in peer.model[-1].cv2:
        branch[-1].bias.data = -torch.arange(16.0).repeat(4) / 2
    edges = SIZE * torch.cat([rows[:, 2:4] - rows[:, 4:] / 2, rows[:, 2:4] + rows[:, 4:] / 2], 1)
    given = {"images": images, "objects": torch.cat([rows[:, :2], edges], 1)}
    save_file(peer.state_dict() | given, folder / "in")
    run(PROBE, "step", folder / "in", folder / "out")
    ours = load_file(folder / "out")

    peer.double()
    outputs = peer(images.permute(0, 3, 1, 2).double())
    labels = {"batch_idx": rows[:, 0], "cls": rows[:, 1:2], "bboxes": rows[:, 2:]}
    in_floats = outputs | {name: outputs[name].float() for name in ("boxes", "scores")}
    in_floats["feats"] = [level.float() for level in outputs["feats"]]
    losses = peer.loss(labels, in_floats)[0]
    losses.sum().backward()
    learnt = {name: one.grad for name, one in peer.named_parameters() if one.grad is not None}
    pairs = [
        (ours["outputs"], torch.cat([outputs["boxes"], outputs["scores"]], 1).transpose(1, 2)),
        (ours["losses"], losses / batch),
        (
            torch.cat([ours[name].flatten() for name in learnt]),
            torch.cat([one.flatten() for one in learnt.values()]),
        ),
    ]
    return [((mine - theirs).norm() / theirs.norm()).item() for mine, theirs in pairs]


def agreement(ships: Path, folder: Path) -> None:
    cases = [("n", 1, 16), ("n", 80, 4), ("s", 3, 2), ("m", 3, 2), ("l", 3, 2), ("x", 3, 2)]
    table(
        ["Variant, classes, images", "Outputs", "Losses", "Gradients"],
        *(
            [
                ", ".join(map(str, case)),
                *(f"{error:.0e}" for error in step_errors(ships, folder, *case)),
            ]
            for case in cases
        ),
    )


def train(ships: Path, folder: Path) -> None:
    """One epoch with mosaics, without the start and the validation."""
    import torch
    from ultralytics import YOLO

    data = subset(ships, folder / "data", lambda _: True)
    count = len(list((data / "images").iterdir()))
    flags = [f"--size={SIZE}", "--epochs=100", "--holdout=0", "-o", str(folder / "model")]
    with subprocess.Popen(
        [PROGRAM, "objects", "train", data, *flags], stderr=subprocess.PIPE, text=True
    ) as ours:
        assert ours.stderr
        ends = (time.perf_counter() for line in ours.stderr if line.startswith("epoch"))
        our_rate = count / -(next(ends) - next(ends))
        ours.kill()

    (data / "data.yaml").write_text(f"path: {data}\ntrain: images\nval: images\nnames: [ship]\n")
    marks = []

    def mark(_: object) -> None:
        torch.set_num_threads(CORES)
        marks.append(time.perf_counter())
        if len(marks) == 2:
            raise StopIteration

    peer = YOLO("yolov8n.yaml")
    peer.add_callback("on_train_epoch_start", mark)
    peer.add_callback("on_train_epoch_end", mark)
    options = {"imgsz": SIZE, "batch": 16, "optimizer": "AdamW", "lr0": 0.002, "cache": "ram"}
    try:
        peer.train(data=data / "data.yaml", project=folder, plots=False, amp=False, **options)
    except StopIteration:
        their_rate = count / (marks[1] - marks[0])
    table(
        ["Training", "mscred", "Ultralytics", "Ratio"],
        ["Images a second", f"{our_rate:.1f}", f"{their_rate:.1f}", f"{our_rate / their_rate:.2f}"],
    )


def runtime_seconds(onnx: Path, size: int) -> float:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = CORES
    session = onnxruntime.InferenceSession(onnx, options)
    image = np.full((1, 3, size, size), 0.45, np.float32)
    marks = [time.perf_counter()]
    for _ in range(41):
        session.run(None, {"images": image})
        marks.append(time.perf_counter())
    return float(np.median(np.diff(marks)))


def infer(ships: Path, folder: Path) -> None:
    data = subset(ships, folder / "data", lambda stem: int(stem) < 4)
    model, onnx = folder / "model", folder / "model.onnx"
    rows = []
    for variant, size in (("n", SIZE), ("n", 640), ("l", SIZE)):
        flags = [f"--variant={variant}", f"--size={size}", "--epochs=1", "--batch=1", "--quiet"]
        run(PROGRAM, "objects", "train", data, "-o", model, *flags)
        run(PROGRAM, "export", model, "--onnx", onnx)
        turns = [
            (float(run(PROBE, "infer", model)), runtime_seconds(onnx, size))
            for _ in range(15 if variant == "n" else 5)
        ]
        ratios = [theirs / ours for ours, theirs in turns]
        rows.append(
            [
                f"{variant}, {size}",
                *(f"{1e3 * statistics.median(side):.1f}" for side in zip(*turns, strict=True)),
                f"{statistics.median(ratios):.2f}",
                f"{min(ratios):.2f} to {max(ratios):.2f}",
            ]
        )
    table(["One image, ms", "mscred", "ONNX Runtime", "Ratio", "Ratio's range"], *rows)


def quality(ships: Path, folder: Path, epochs: int = 15, size: int = SIZE) -> None:
    """Judged on the images whose number ends in 5, which training never sees."""
    judged = subset(ships, folder / "judged", lambda stem: stem.endswith("5"))
    learnt = subset(ships, folder / "learnt", lambda stem: not stem.endswith("5"))
    model = folder / "model"
    run(PROGRAM, "objects", "train", learnt, "-o", model, f"--size={size}", f"--epochs={epochs}")
    result = json.loads(run(PROGRAM, "objects", "evaluate", model, judged, "--json"))
    table(
        ["Epochs, size", "mAP50", "mAP50-95"],
        [f"{epochs}, {size}", f"{result['map50']:.3f}", f"{result['map50_95']:.3f}"],
    )


def longer(ships: Path, folder: Path) -> None:
    quality(ships, folder, 40, 320)


def main() -> None:
    parts: list[Callable[[Path, Path], None]] = [agreement, train, infer, quality, longer]
    by_name = {part.__name__: part for part in parts}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--parts", default=",".join(by_name))
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        # Else Ultralytics would send usage data, and install packages.
        os.environ.update(
            YOLO_OFFLINE="true",
            YOLO_AUTOINSTALL="false",
            YOLO_VERBOSE="false",
            YOLO_CONFIG_DIR=scratch,
        )
        for name in arguments.parts.split(","):
            (Path(scratch) / name).mkdir()
            by_name[name](arguments.data / "ships", Path(scratch) / name)


if __name__ == "__main__":
    main()
