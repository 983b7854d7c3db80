"""Times 1080p H.264 to letterboxed tensors beside torchcodec and PyNvVideoCodec, and prints one table.

The folder is one that `python -m bench.video_clips` has made. It exits with 1 if a row could not be measured.
"""

import argparse
import multiprocessing
import os
import socket
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import gpuframe as gf
import torch

from . import row, table, worker
from .row import Row
from .video_cameras import serve
from .video_clips import GOP, RATE, repeat
from .video_rivals import SIDE, Ours, PyNvVideoCodec, TorchCodec

CAMERAS = 16
LEGEND = "Ratio: the peer's time over ours. Apart: what 99% of samples are within, in 8-bit steps."

Work = Callable[[Path], Any]


class Contest:
    """With `engines` of 1, every library has one thread and one decoder, as suits a GPU with one engine."""

    def __init__(self, clips: str, scratch: str, device: str, engines: str) -> None:
        self.clips, self.scratch, self.device = Path(clips), Path(scratch), device
        self.short = self.clips / "short.mp4"
        self.threads = 1 if engines == "1" else min(14, len(os.sched_getaffinity(0)))
        self.suffix, self.note = (".one", ", one engine") if engines == "1" else ("", "")
        # One engine is slow, and its pace does not vary.
        self.rounds = 1 if engines == "1" else 3
        os.environ["GPUFRAME_NVDEC_ENGINES"] = engines
        self.ours = Ours(device)

    def peers(self, threads: int) -> list[Any]:
        """In this order, since PyNvVideoCodec would load its own FFmpeg, which has no decoders, for both."""
        return [TorchCodec(self.device, threads), PyNvVideoCodec()][: 1 + (self.device != "cpu")]

    def seconds(self, work: Work, paths: list[Path], threads: int) -> float:
        """The median for each frame, or for each call that gives a tensor, after a round to warm up."""

        def count(path: Path) -> int:
            result = work(path)
            return result if isinstance(result, int) else 1

        def lap() -> float:
            start = time.perf_counter()
            done = sum(pool.map(count, paths))
            if self.device != "cpu":
                torch.cuda.synchronize()
            return (time.perf_counter() - start) / done

        with ThreadPoolExecutor(threads) as pool:
            return statistics.median([lap() for _ in range(1 + self.rounds)][1:])

    def beside(self, ours: Row, peer: str, time_it: Callable[[], float], goal: float) -> Row:
        """A peer that fails costs only its own row."""
        key = f"video.{ours.key}.{peer.split()[0].lower()}{self.suffix}"
        result = Row(key, ours.work + self.note, ours.ours, ours.unit, peer)
        try:
            result.theirs = time_it() * {"us": 1e6, "ms": 1e3}[ours.unit]
        except Exception as error:  # noqa: BLE001 - it becomes a row
            result.error = f"{type(error).__name__}: {error}"
        # The targets are for a GPU with several engines.
        return result.aim(goal if self.device != "cpu" and not self.note else min(goal, 1))

    def race(
        self, ours: Row, method: str, paths: list[Path], threads: int, goal: float
    ) -> list[Row]:
        def timer(peer: Any) -> Callable[[], float]:
            return partial(self.seconds, getattr(peer, method), paths, threads)

        return [self.beside(ours, type(it).__name__, timer(it), goal) for it in self.peers(threads)]

    def order(self) -> list[Row]:
        path = self.short if self.device == "cpu" else self.scratch / "minute.mp4"
        ours = self.seconds(self.ours.plain, [path], 1) * 1e6
        return self.race(Row("order", "A frame of one file, in order", ours), "plain", [path], 1, 4)

    def files(self) -> list[Row]:
        paths, threads = [self.short] * 2 * self.threads, self.threads
        ways = self.ours.plain, self.ours.whole
        best = min(self.seconds(way, paths, threads) for way in ways) * 1e6
        ours = Row("files", f"A frame of many files, on {threads} threads", best)
        rows = self.race(ours, "whole", paths, threads, 1)
        for rival in [self.ours, *self.peers(threads)[1:]]:
            alone = partial(self.seconds, rival.decode, paths, threads)
            name = f"{type(rival).__name__}-decoding alone"
            rows.append(self.beside(ours, name, alone, 0.95).aim(0.95, "95%"))
        return rows

    def clip(self) -> list[Row]:
        rows = []
        cases = [("clip", "one call", 1, 3.0), ("clips", "many clips", self.threads, 1.3)]
        for key, words, threads, goal in cases[: 1 + (self.threads > 1)]:
            paths = [self.short] * 3 * threads
            ours = self.seconds(self.ours.eight, paths, threads) * 1e3
            work = f"Open a clip and take 8 frames, {words}"
            rows += self.race(Row(key, work, ours, "ms"), "eight", paths, threads, goal)
        if not rows[0].error:
            apart = self.ours.eight(self.short) - self.peers(1)[0].eight(self.short)
            rows[0].difference = apart.abs().float().quantile(0.99).item() * 255
        return rows

    def cameras(self) -> list[Row]:
        count, seconds = (2, 5) if self.device == "cpu" else (CAMERAS, 60)
        with socket.create_server(("127.0.0.1", 0)) as listener:
            arguments = listener, self.clips / "camera.mkv"
            server = multiprocessing.get_context("spawn").Process(target=serve, args=arguments)
            server.start()
            try:
                url = f"rtsp://127.0.0.1:{listener.getsockname()[1]}/camera"
                cores, lost = self.watch(url, count, seconds)
            finally:
                server.kill()
                server.join()
        key, work = "video.cameras", f"{count} cameras for {seconds} s"
        return [
            Row(f"{key}.cpu", work, cores, "cores", target="under 1", met=cores < 1),
            Row(f"{key}.lost", work, lost, "dropped", target="none", met=not lost),
        ]

    def watch(self, url: str, count: int, seconds: int) -> tuple[float, int]:
        """The cores that a rig uses, and the frames that it drops, once every camera has joined."""
        sources = [gf.Source(url, device=self.device) for _ in range(count)]
        with gf.Rig(sources, tolerance=0.9 / RATE) as rig:

            def take(sets: int) -> None:
                for _ in range(sets):
                    frames = rig.next(timeout=10)
                    torch.from_dlpack(frames.to_tensor(size=SIDE, fit="letterbox", dtype="float16"))

            take(2 * GOP)
            start, used, lost = time.perf_counter(), time.process_time(), sum(rig.dropped)
            take(seconds * RATE)
            cores = (time.process_time() - used) / (time.perf_counter() - start)
            if self.device != "cpu" and not all("by NVDEC" in str(it) for it in rig.routes):
                raise RuntimeError(str(rig.routes))
            return cores, sum(rig.dropped) - lost


# The driver gives each camera's decoder whichever engine it likes, so only files can be held to one.
OF_FILES = ["order", "files", "clip"]
PARTS = [*OF_FILES, "cameras"]


def run(part: str, *arguments: str) -> list[Row]:
    rows: list[Row] = getattr(Contest(*arguments), part)()
    return rows


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m bench.video", description=__doc__)
    parser.add_argument("clips", type=Path, metavar="FOLDER")
    parser.add_argument("--device", choices=["cuda", "cpu"], default="cuda")
    parser.add_argument("--only", nargs="+", choices=PARTS, help="(default: all)")
    parser.add_argument("--one-engine", action="store_true", help="read files with one engine")
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write the rows there")
    args = parser.parse_args()
    possible = OF_FILES if args.one_engine else PARTS
    parts = args.only or possible
    if not set(parts) <= set(possible):
        parser.error(f"--one-engine has only the parts {', '.join(possible)}")
    cores = sorted(os.sched_getaffinity(0))
    machine = f"{gf.Device(args.device).name}, {len(cores)} CPU cores"
    rows: list[Row] = []
    with tempfile.TemporaryDirectory() as scratch:
        repeat(args.clips / "short.mp4", Path(scratch, "minute.mp4"), 6)
        for part in parts:
            settings = str(args.clips), scratch, args.device, "1" * args.one_engine
            rows += worker.run([("video", "run", part, *settings)], cores)
            if args.json:
                row.save(args.json, machine, rows)
    print(table.render(machine, rows, LEGEND), flush=True)
    return int(any(it.failure for it in rows))


if __name__ == "__main__":
    sys.exit(main())
