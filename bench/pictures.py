"""The frames that every rival is given, as arrays of bytes with a channel axis."""

import math

import numpy as np
from numpy.typing import NDArray

Bytes = NDArray[np.uint8]

WIDTH, HEIGHT = 1920, 1080
OUT_WIDTH, OUT_HEIGHT = 640, 360
CHANNELS = {"rgb8": 3, "bgra8": 4}
# From limited-range BT.601, for bytes: a row for each of R, G and B, with the offset last.
BT601 = [
    [1.16438, 0.0, 1.59603, -222.922],
    [1.16438, -0.39176, -0.81297, 135.575],
    [1.16438, 2.01723, 0.0, -276.836],
]


def shape(format: str) -> tuple[int, int, int]:
    return (HEIGHT * 3 // 2, WIDTH, 1) if format == "nv12" else (HEIGHT, WIDTH, CHANNELS[format])


def waves(rows: int, columns: int, channels: int, swing: int) -> Bytes:
    """Each channel has its own phase. A row is whole waves, so it stays smooth when rolled."""
    y, x, channel = np.ogrid[:rows, :columns, :channels]
    across = np.sin(4 * np.pi * x / columns + 2 * channel).astype(np.float32)
    down = np.cos(5 * y / rows + channel).astype(np.float32)
    return np.asarray(128 + swing / 2 * (across + down), np.uint8)


def smooth(format: str) -> Bytes:
    """A picture on which the libraries' ways of sampling make little difference."""
    if format != "nv12":
        return waves(*shape(format), swing=120)
    chroma = waves(HEIGHT // 2, WIDTH // 2, 2, swing=25).reshape(-1, WIDTH, 1)
    return np.concatenate([waves(HEIGHT, WIDTH, 1, swing=60), chroma])


def sampled_bytes(format: str, filter: str) -> int:
    """The bytes of the source rows that have any weight."""
    if filter != "bilinear":
        return math.prod(shape(format))

    def taps(places: list[float], rows: int) -> set[int]:
        ends = (end(place) for place in places for end in (math.floor, math.ceil))
        return {min(max(row, 0), rows - 1) for row in ends}

    rows = taps([(row + 0.5) * HEIGHT / OUT_HEIGHT - 0.5 for row in range(OUT_HEIGHT)], HEIGHT)
    if format != "nv12":
        return len(rows) * WIDTH * CHANNELS[format]
    return (len(rows) + len(taps([row / 2 - 0.25 for row in rows], HEIGHT // 2))) * WIDTH
