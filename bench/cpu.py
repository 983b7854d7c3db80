"""The CPU device beside OpenCV: a 1080p frame to a letterboxed 640x640 planar f32 tensor."""

import os
from collections.abc import Callable
from functools import partial
from typing import Any

import gpuframe as gf
import numpy as np

from . import pictures
from .contest import Contest, Form, Peer, named
from .pictures import BT601, HEIGHT, OUT_HEIGHT, OUT_WIDTH, WIDTH, Bytes
from .row import Row

# More than most caches hold.
LAP_BYTES = 128 << 20
SIZE, TOP = (OUT_WIDTH, OUT_HEIGHT), (OUT_WIDTH - OUT_HEIGHT) // 2
SHAPE = (1, 3, OUT_WIDTH, OUT_WIDTH)

# From a frame to the planes of its red, green and blue, shrunk, in buffers that it keeps.
Shrink = Callable[[Bytes], list[Bytes]]


def blank(*channels: int) -> Bytes:
    return np.zeros((OUT_HEIGHT, OUT_WIDTH, *channels), np.uint8)


def bgra(cv2: Any) -> Shrink:
    small, planes = blank(4), [blank() for _ in range(4)]

    def shrink(frame: Bytes) -> list[Bytes]:
        cv2.split(cv2.resize(frame, SIZE, small), planes)
        return planes[2::-1]

    return shrink


def colours_first(cv2: Any) -> Shrink:
    rgb, small, planes = np.zeros((HEIGHT, WIDTH, 3), np.uint8), blank(3), [blank() for _ in "rgb"]

    def shrink(frame: Bytes) -> list[Bytes]:
        cv2.split(cv2.resize(cv2.cvtColor(frame, cv2.COLOR_YUV2RGB_NV12, rgb), SIZE, small), planes)
        return planes

    return shrink


def shrinking_first(cv2: Any) -> Shrink:
    luma, chroma, yuv, rgb, planes = blank(), blank(2), blank(3), blank(3), [blank() for _ in "rgb"]
    matrix = np.array(BT601, np.float32)

    def shrink(frame: Bytes) -> list[Bytes]:
        cv2.resize(frame[:HEIGHT], SIZE, luma)
        cv2.resize(frame[HEIGHT:].reshape(HEIGHT // 2, WIDTH // 2, 2), SIZE, chroma)
        cv2.mixChannels([luma, chroma], [yuv], [0, 0, 1, 1, 2, 2])
        cv2.split(cv2.transform(yuv, matrix, rgb), planes)
        return planes

    return shrink


def opencv(inputs: list[Bytes], threads: int, name: str, make: Callable[[Any], Shrink]) -> Form:
    """The padding is filled once, and each plane is scaled straight into its place."""
    import cv2

    cv2.setNumThreads(threads)
    shrink, output = make(cv2), np.full(SHAPE, 114 / 255, np.float32)
    places = list(output[0, :, TOP : TOP + OUT_HEIGHT])

    def call(frame: Bytes) -> None:
        for plane, place in zip(shrink(frame), places):
            # Quicker than `multiply`, `LUT` and NumPy. Python has no `convertTo`.
            cv2.addWeighted(plane, 1 / 255, plane, 0, 0, place, cv2.CV_32F)

    calls = [partial(call, frame) for frame in inputs]
    return Form(name, calls, lambda: output * 255)


def contest(format: str) -> list[Row]:
    """Both have a thread for each core that this process may use."""
    threads, smooth = len(os.sched_getaffinity(0)), pictures.smooth(format)
    random = np.random.default_rng(1)
    count = LAP_BYTES // smooth.size
    inputs = [
        smooth,
        *(random.integers(256, size=smooth.shape, dtype=np.uint8) for _ in range(count)),
    ]
    if format == "nv12":
        frames = [gf.frame(it[..., 0], format, color=gf.Color(matrix="bt601")) for it in inputs]
        ways = {"colours first": colours_first, "shrinking first": shrinking_first}
    else:
        frames, ways = [gf.frame(it, format) for it in inputs], {"resize and split": bgra}
    convert, output = gf.Convert(size=OUT_WIDTH, fit="letterbox"), np.zeros(SHAPE, np.float32)
    calls = [partial(convert.run, frame, out=output) for frame in frames]
    forms = [partial(opencv, inputs, threads, *way) for way in ways.items()]
    work = f"CPU, {threads} core{'s' * (threads > 1)}: {format} to a letterbox"
    ours = Form("gpuframe", calls, lambda: output * 255)
    peer = Peer("opencv", named("OpenCV", "cv2"), forms, 1)
    return Contest(f"cpu.{format}.{threads}", work, ours, [peer]).run()
