"""YUV and grey.

OpenCV repeats chroma and drops it where gpuframe interpolates and filters, so
colour comes in blocks here, and is compared away from their edges.
"""

import cv2
import numpy as np
import pytest
from compare import assert_within, noise

WIDTH, HEIGHT, BLOCK = 96, 64, 8


def blocks(channels, across=BLOCK, down=BLOCK):
    return noise(WIDTH // BLOCK, HEIGHT // BLOCK, channels).repeat(down, 0).repeat(across, 1)


def insides(picture):
    return picture.reshape(HEIGHT // BLOCK, BLOCK, WIDTH // BLOCK, BLOCK, 3)[:, 1:-1, :, :-1]


@pytest.mark.parametrize("name", ["nv12", "nv21", "i420", "yv12", "yuyv", "uyvy"])
def test_reading_matches_opencv(convert, name):
    # OpenCV raises luma below 16 to 16 before it converts.
    luma = noise(WIDTH, HEIGHT, 1).clip(16, 255)
    if name in ("yuyv", "uyvy"):
        planes = [luma, blocks(2, across=BLOCK // 2).reshape(luma.shape)]
        stored = np.dstack(planes if name == "yuyv" else planes[::-1])
    else:
        chroma = blocks(2, BLOCK // 2, BLOCK // 2)
        chroma = chroma if name.startswith("nv") else chroma.transpose(2, 0, 1)
        stored = np.concatenate([luma.ravel(), chroma.ravel()]).reshape(-1, WIDTH)
    found = convert(stored.tobytes(), f"--raw {name}:{WIDTH}x{HEIGHT}")
    expected = cv2.cvtColor(stored, getattr(cv2, f"COLOR_YUV2RGB_{name.upper()}"))
    assert_within(insides(found), insides(expected))


def test_full_range_matches_opencv(convert):
    y, u, v = planes = noise(WIDTH, HEIGHT).transpose(2, 0, 1)
    found = convert(planes.tobytes(), f"--raw i444:{WIDTH}x{HEIGHT} --matrix bt601 --range full")
    assert_within(found, cv2.cvtColor(np.dstack([y, v, u]), cv2.COLOR_YCrCb2RGB))


def test_writing_matches_opencv(convert):
    picture = blocks(3)
    found = convert(picture, "--to i420", "out.raw")
    wanted = cv2.cvtColor(picture, cv2.COLOR_RGB2YUV_I420).ravel().astype(float)
    # A block's first chroma sample takes a quarter of the pixel to its left.
    chroma, step = wanted[WIDTH * HEIGHT :].reshape(HEIGHT, WIDTH // 2), BLOCK // 2
    chroma[:, step::step] += (chroma[:, step - 1 : -1 : step] - chroma[:, step::step]) / 4
    assert_within(found, wanted.round().astype(np.uint8))


def test_grey_matches_opencv(convert):
    picture = noise(WIDTH, HEIGHT)
    found = convert(picture, "--to gray8", "out.png")
    assert_within(found, cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY))
