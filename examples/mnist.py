"""Turns the public MNIST files into train.csv and test.csv.

    python3 examples/mnist.py FOLDER OUT

FOLDER holds the four idx-ubyte.gz files. The digits and their labels are by LeCun, Cortes and
Burges.
"""

import argparse
import gzip
from pathlib import Path

PIXELS = 28 * 28
# The files' headers are this many bytes long.
IMAGES_START, LABELS_START = 16, 8


def convert(folder: Path, out: Path) -> None:
    out.mkdir(parents=True, exist_ok=True)
    texts = [str(value) for value in range(256)]
    for source, target in (("train", "train.csv"), ("t10k", "test.csv")):
        images = gzip.decompress((folder / f"{source}-images-idx3-ubyte.gz").read_bytes())
        labels = gzip.decompress((folder / f"{source}-labels-idx1-ubyte.gz").read_bytes())
        with (out / target).open("w") as file:
            print(*(f"p{pixel}" for pixel in range(PIXELS)), "digit", sep=",", file=file)
            for row, label in enumerate(labels[LABELS_START:]):
                start = IMAGES_START + row * PIXELS
                pixels = ",".join([texts[value] for value in images[start : start + PIXELS]])
                print(pixels, label, sep=",", file=file)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Turn MNIST into CSV files")
    parser.add_argument("folder", type=Path)
    parser.add_argument("out", type=Path)
    convert(**vars(parser.parse_args()))
