"""Three libraries' ways from a video file to letterboxed tensors."""

import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import gpuframe as gf
import torch
import torch.nn.functional as F

SIDE = 640
# The peers are quickest when they convert this many frames at a time.
BATCH = 16


def spread(count: int) -> list[int]:
    """The middles of eight equal parts."""
    return [(2 * part + 1) * count // 16 for part in range(8)]


def letterbox(frames: torch.Tensor) -> torch.Tensor:
    """Of 16:9 NCHW bytes. The CPU is quickest at resizing those, and a GPU can resize only floats."""
    small = F.interpolate(frames.half() if frames.is_cuda else frames, (360, SIDE), mode="bilinear")
    return F.pad(small.half() / 255, (0, 0, 140, 140), value=114 / 255)


class Ours:
    def __init__(self, device: str) -> None:
        self.device = device
        self.convert = gf.Convert(size=SIDE, fit="letterbox", dtype="float16")

    def open(self, path: Path) -> gf.Video:
        return gf.Video(path, device=self.device)

    def check(self, video: gf.Video) -> int:
        """A figure for the CPU's decoder must not pass for NVDEC's."""
        if self.device != "cpu" and video.codec == "h264" and video.route.api != "nvdec":
            raise RuntimeError(str(video.route))
        return len(video)

    def plain(self, path: Path) -> int:
        with self.open(path) as video:
            for frame in video:
                torch.from_dlpack(self.convert(frame))
            return self.check(video)

    def whole(self, path: Path) -> int:
        with self.open(path) as video:
            for start in range(0, len(video), 60):
                self.tensor(video, range(start, min(start + 60, len(video))))
            return self.check(video)

    def decode(self, path: Path) -> int:
        with self.open(path) as video:
            return sum(1 for _ in video) and self.check(video)

    def tensor(self, video: gf.Video, indices: Sequence[int]) -> torch.Tensor:
        batch = video.to_tensor(indices, size=SIDE, fit="letterbox", dtype="float16")
        return torch.from_dlpack(batch)

    def eight(self, path: Path) -> torch.Tensor:
        with self.open(path) as video:
            batch = self.tensor(video, spread(len(video)))
            self.check(video)
            return batch


class TorchCodec:
    def __init__(self, device: str, threads: int) -> None:
        self.device, self.threads = device, threads

    def open(self, path: Path) -> Any:
        from torchcodec.decoders import VideoDecoder

        # Each of many decoders is best with one thread, and one alone with as many as FFmpeg likes.
        threads = 0 if self.threads == 1 and self.device == "cpu" else 1
        return VideoDecoder(
            path, device=self.device, seek_mode="approximate", num_ffmpeg_threads=threads
        )

    def plain(self, path: Path) -> int:
        decoder = self.open(path)
        return sum(len(letterbox(decoder[index][None])) for index in range(len(decoder)))

    def whole(self, path: Path) -> int:
        decoder = self.open(path)
        starts = range(0, len(decoder), BATCH)
        return sum(len(letterbox(decoder[start : start + BATCH])) for start in starts)

    def eight(self, path: Path) -> torch.Tensor:
        decoder = self.open(path)
        return letterbox(decoder.get_frames_at(spread(len(decoder))).data)


class PyNvVideoCodec:
    """Each thread keeps its decoder from file to file."""

    def __init__(self) -> None:
        self.local = threading.local()

    def open(self, path: Path, color: str = "RGBP") -> Any:
        import PyNvVideoCodec as nvc

        decoders = vars(self.local)
        if color in decoders:
            decoders[color].reconfigure_decoder(str(path))
        else:
            kind = getattr(nvc.OutputColorType, color)
            decoders[color] = nvc.SimpleDecoder(str(path), output_color_type=kind)
        return decoders[color]

    @staticmethod
    def tensor(frames: Sequence[Any]) -> torch.Tensor:
        return letterbox(torch.stack([torch.from_dlpack(frame) for frame in frames]))

    def batches(self, path: Path, size: int) -> int:
        decoder = self.open(path)
        count = len(decoder)
        sizes = (min(size, count - start) for start in range(0, count, size))
        return sum(len(self.tensor(decoder.get_batch_frames(size))) for size in sizes)

    def plain(self, path: Path) -> int:
        return self.batches(path, 1)

    def whole(self, path: Path) -> int:
        return self.batches(path, BATCH)

    def decode(self, path: Path) -> int:
        decoder = self.open(path, "NATIVE")
        count = len(decoder)
        sizes = (min(BATCH, count - start) for start in range(0, count, BATCH))
        return sum(len(decoder.get_batch_frames(size)) for size in sizes)

    def eight(self, path: Path) -> torch.Tensor:
        decoder = self.open(path)
        return self.tensor(decoder.get_batch_frames_by_index(spread(len(decoder))))
