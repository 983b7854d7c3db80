"""Makes the clips that `bench.video` reads, with the `av` package: python -m bench.video_clips FOLDER."""

import argparse
import itertools
from pathlib import Path

import av
import numpy as np

WIDTH, HEIGHT, RATE, GOP = 1920, 1080, 30, 60
# Each file's codec, format, options and frames. The bit rate keeps them small enough to carry about.
H264 = {"g": str(GOP), "sc_threshold": "0", "b": "4M", "preset": "veryfast", "colorspace": "bt709"}
CLIPS = {
    "short.mp4": ("libx264", "yuv420p", H264 | {"bf": "2", "b_strategy": "0"}, 300),
    "camera.mkv": ("libx264", "yuv420p", H264 | {"bf": "0"}, GOP),
}


def encode(path: Path) -> None:
    """A pan across soft colours with a fine grain, which differs in every frame."""
    codec, pixels, options, count = CLIPS[path.name]
    y, x = np.mgrid[:HEIGHT, :WIDTH]
    waves = np.dstack([np.sin(x / 97 + y / 211), np.sin(x / 53) * np.cos(y / 71), np.cos(y / 131)])
    grain = np.random.default_rng(1).integers(-12, 13, (HEIGHT // 4, WIDTH // 4, 1))
    picture = (128 + 90 * waves + grain.repeat(4, 0).repeat(4, 1)).astype(np.uint8)
    with av.open(str(path), "w") as file:
        stream = file.add_stream(codec, RATE, options, width=WIDTH, height=HEIGHT, pix_fmt=pixels)
        for number in range(count):
            frame = av.VideoFrame.from_ndarray(np.roll(picture, 3 * number, 1), "rgb24")
            file.mux(stream.encode(frame))
        file.mux(stream.encode(None))


def repeat(source: Path, target: Path, times: int) -> None:
    """Copies the packets of a clip of closed GOPs, that many times over."""
    with av.open(str(target), "w") as file:
        with av.open(str(source)) as clip:
            stream = file.add_stream_from_template(clip.streams.video[0])
        for lap in range(times):
            with av.open(str(source)) as clip:
                shift = lap * clip.streams.video[0].duration
                for packet in itertools.takewhile(lambda it: it.size, clip.demux()):
                    packet.pts, packet.dts = packet.pts + shift, packet.dts + shift
                    packet.stream = stream
                    file.mux(packet)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m bench.video_clips", description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    for name in CLIPS:
        encode(folder / name)
