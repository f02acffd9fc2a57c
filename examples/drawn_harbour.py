"""Draws noisy images of ships and oil platforms, with their boxes in COCO's format.

python3 examples/drawn_harbour.py FOLDER
"""

import json
import random
import struct
import sys
import zlib
from pathlib import Path

CLASSES = ["ship", "platform"]
WIDTH, HEIGHT = 96, 80

Shape = tuple[int, int, int, int, int]  # class, left, top, width, height


def png(rows: list[bytearray]) -> bytes:
    """In grey, and with no package to install."""

    def chunk(content: bytes) -> bytes:
        return (
            struct.pack(">I", len(content) - 4) + content + struct.pack(">I", zlib.crc32(content))
        )

    header = struct.pack(">IIBBBBB", len(rows[0]), len(rows), 8, 0, 0, 0, 0)
    pixels = zlib.compress(b"".join(b"\0" + row for row in rows))
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        map(chunk, (b"IHDR" + header, b"IDAT" + pixels, b"IEND"))
    )


def draw(
    shapes: list[Shape], chance: random.Random, width: int = WIDTH, height: int = HEIGHT
) -> bytes:
    """A ship is a long ellipse, and a platform a ring."""
    rows = [bytearray(chance.choices(range(20, 70), k=width)) for _ in range(height)]
    for kind, left, top, across, down in shapes:
        for y in range(down):
            for x in range(across):
                radius = abs(complex((2 * x + 1) / across - 1, (2 * y + 1) / down - 1))
                if 0.6 * kind <= radius <= 1:
                    rows[top + y][left + x] = chance.randrange(180, 256)
    return png(rows)


def some_shapes(chance: random.Random) -> list[Shape]:
    """At most one in each quarter of the image."""
    shapes = []
    for quarter in chance.sample(range(4), chance.randint(1, 3)):
        kind, length = chance.randrange(2), chance.randint(20, 34)
        across, down = chance.sample([length, length if kind else length // 2], 2)
        left = quarter % 2 * WIDTH // 2 + chance.randrange(WIDTH // 2 - across)
        top = quarter // 2 * HEIGHT // 2 + chance.randrange(HEIGHT // 2 - down)
        shapes.append((kind, left, top, across, down))
    return shapes


def main(folder: Path) -> None:
    """Writes images/ with coco.json, and new/ with no labels."""
    chance = random.Random(1)
    scenes = [some_shapes(chance) for _ in range(164)]
    for number, shapes in enumerate(scenes):
        image = folder / ("images" if number < 160 else "new") / f"{number}.png"
        image.parent.mkdir(parents=True, exist_ok=True)
        image.write_bytes(draw(shapes, chance))
    boxes = [(number, shape) for number in range(160) for shape in scenes[number]]
    coco = {
        "categories": [{"id": kind + 1, "name": name} for kind, name in enumerate(CLASSES)],
        "images": [{"id": number, "file_name": f"{number}.png"} for number in range(160)],
        "annotations": [
            {"id": count + 1, "image_id": number, "category_id": kind + 1, "bbox": box}
            for count, (number, (kind, *box)) in enumerate(boxes)
        ],
    }
    (folder / "coco.json").write_text(json.dumps(coco))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
