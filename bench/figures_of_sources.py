"""The manual's tables for video, GStreamer and other processes."""

from .cells import Rows, Table, beside, measured, number, times, with_peer

VIDEO = {
    "order.{}": "A frame of one file, in a plain loop",
    "files.{}": "A frame of many files, on 14 threads",
    "clip.{}": "Opening a clip and taking 8 frames, in ms",
    "clips.{}": "The same for many clips, on 14 threads, in ms",
    "order.{}.one": "With one engine: a frame of one file",
    "files.{}.one": "With one engine: a frame of many files, in batches",
    "clip.{}.one": "With one engine: a clip's 8 frames, in ms",
}


def video(rows: Rows) -> Table:
    table = [["Work", "gpuframe", "torchcodec", "Times as fast", "PyNvVideoCodec", "Times as fast"]]
    for key, name in VIDEO.items():
        first, second = (rows[f"video.{key.format(it)}"] for it in ("torchcodec", "pynvvideocodec"))
        table.append([name, *with_peer(first), *with_peer(second)[1:]])
    return table


def cameras(rows: Rows) -> Table:
    cores, lost = rows["video.cameras.cpu"], rows["video.cameras.lost"]
    return [
        ["Work", "CPU cores used", "Frames dropped"],
        [cores.work, number(cores.ours), f"{measured(lost.ours):.0f}"],
    ]


def gstreamer(rows: Rows) -> Table:
    return beside("Into `fakesink`", rows, {"gstreamer": "A 1080p frame from `nvh264dec`"})


def processes(rows: Rows) -> Table:
    figures = {
        "frame": "A frame, until all four have answered",
        "latency": "Its latency, until the last has read it",
        "write": "The writer's part of that",
    }
    peers = ["Shared host memory", "Times as fast", "`torch.multiprocessing`", "Times as fast"]
    table = [["Time", "gpuframe", *peers]]
    for key, name in figures.items():
        host, torch = (rows[f"processes.{key}.{it}"] for it in ("host", "torch"))
        table.append([name, *with_peer(host), number(torch.theirs), times(torch)])
    return table
