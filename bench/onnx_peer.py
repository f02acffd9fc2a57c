"""Times the reference's MSCRED in ONNX Runtime, which scores but does not train.

    python bench/onnx_peer.py export FOLDER --signals 30 --width 32
    python bench/onnx_peer.py time FOLDER --threads 2

`time` prints windows per second as JSON: the best of three batches, as for PyTorch.
"""

from __future__ import annotations

import argparse
import json
import sys
import timeit
import warnings
from functools import partial
from pathlib import Path

import numpy as np

BATCH = 16
FORMS = ("plain", "sliding")


def export(folder: Path, signals: int, width: int) -> None:
    sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "reference"))
    import mscred_reference
    import torch
    from mscred_reference import STEPS, WINDOWS, Mscred

    # The export would round the division of a traced size the wrong way.
    padding = mscred_reference.same_padding
    mscred_reference.same_padding = lambda size, kernel, stride: padding(int(size), kernel, stride)
    model = Mscred(width)
    frame = (len(WINDOWS), signals, signals)
    inputs = {
        "plain": torch.rand(BATCH, STEPS, *frame),
        "sliding": torch.rand(BATCH + STEPS - 1, *frame),
    }
    # They say that the traced shapes are fixed, as they are meant to be.
    warnings.simplefilter("ignore")
    for form in FORMS:
        if form == "sliding":
            model.__setattr__("forward", model.sliding)
        torch.onnx.export(model, (inputs[form],), folder / f"{form}.onnx", dynamo=False)


def windows_per_second(path: Path, threads: int) -> float:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    (source,) = session.get_inputs()
    feed = {source.name: np.random.default_rng(0).random(source.shape, dtype=np.float32)}
    return BATCH / min(timeit.repeat(partial(session.run, None, feed), number=1, repeat=3))


def main() -> None:
    parser = argparse.ArgumentParser(description="MSCRED in ONNX Runtime")
    parser.add_argument("command", choices=["export", "time"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--signals", type=int, default=30)
    parser.add_argument("--width", type=int, default=32)
    parser.add_argument("--threads", type=int, default=0)
    args = parser.parse_args()
    if args.command == "export":
        export(args.folder, args.signals, args.width)
        return
    rates = {
        f"score_{form}": windows_per_second(args.folder / f"{form}.onnx", args.threads)
        for form in FORMS
    }
    print(json.dumps(rates))


if __name__ == "__main__":
    main()
