"""Conversions on the GPU, called from Python, beside CV-CUDA and PyTorch."""

from functools import cache, partial

import gpuframe as gf
import torch

from . import with_cvcuda, with_torch
from .contest import Contest, Form, Peer, named
from .job import Job
from .pictures import OUT_HEIGHT, OUT_WIDTH
from .row import Row
from .timing import race

# Several times any cache.
COPY_BYTES = 512 << 20


@cache
def bandwidth() -> float:
    """A device copy's bytes a microsecond, counting reads and writes."""
    source = torch.randint(256, (COPY_BYTES,), dtype=torch.uint8, device="cuda")
    copy = partial(torch.empty_like(source).copy_, source)
    return 2 * COPY_BYTES / race([[copy]], torch.cuda.synchronize)[0]


def copy() -> list[Row]:
    return [Row("copy", "A device copy, counting reads and writes", bandwidth() / 1e3, "GB/s")]


def plan(job: Job) -> gf.Convert[gf.Tensor]:
    dtype, layout = ("float32", "chw") if job.is_planar else ("uint8", "hwc")
    return gf.Convert(size=(OUT_WIDTH, OUT_HEIGHT), filter=job.filter, dtype=dtype, layout=layout)


def frames(job: Job, batch: torch.Tensor, range: str = "limited") -> list[gf.Frame]:
    if job.format == "nv12":
        return [
            gf.frame(it[..., 0], "nv12", color=gf.Color(matrix="bt601", range=range))
            for it in batch
        ]
    return [gf.frame(it, job.format) for it in batch]


def ours(job: Job, range: str = "limited") -> Form:
    convert, batches = plan(job), [frames(job, batch, range) for batch in job.inputs]
    output = gf.Tensor.zeros(job.output().shape, job.output().dtype, device=job.inputs[0].device)
    calls = [partial(convert.run, it if job.frames > 1 else it[0], out=output) for it in batches]
    return Form("gpuframe", calls, lambda: job.steps(torch.from_dlpack(output)))


def contest(key: str, work: str, job: Job, goal: float, target: str = "") -> list[Row]:
    forms = with_cvcuda.forms(job, partial(ours, job))
    peers = [
        Peer("cvcuda", named("CV-CUDA", "cvcuda"), forms, goal, target),
        Peer("torch", named("PyTorch", "torch"), with_torch.forms(job), 1),
    ]
    at_copy_speed = job.moved_bytes / bandwidth()
    return Contest(key, work, ours(job), peers, torch.cuda.synchronize, at_copy_speed).run()


def nv12() -> list[Row]:
    work = "64 NV12 frames to planar f32"
    return contest("nv12", work, Job("nv12", 64), 4.2, "4.2 times; aim 5.5")


def rgb() -> list[Row]:
    return contest("rgb", "64 RGB frames to planar f32", Job("rgb8", 64), 1.1)


def antialias() -> list[Row]:
    return contest("antialias", "64 RGB frames, antialiased", Job("rgb8", 64, "antialias"), 2)


def bicubic() -> list[Row]:
    return contest("bicubic", "64 RGB frames, bicubic", Job("rgb8", 64, "bicubic"), 1.8)


def one_rgb() -> list[Row]:
    return contest("one_rgb", "One RGB frame, from Python", Job("rgb8", 1), 1.5)


def one_nv12() -> list[Row]:
    return contest("one_nv12", "One NV12 frame, from Python", Job("nv12", 1), 1.5)


def graph() -> list[Row]:
    """A captured conversion must follow its input, which changes after the capture."""
    job = Job("nv12", 64)
    convert, output, expected = plan(job), job.output(), job.output()
    convert.run(frames(job, job.inputs[0]), out=expected)
    captured, laps = torch.cuda.CUDAGraph(), [frames(job, batch) for batch in job.inputs[1:]]
    torch.cuda.synchronize()
    with torch.cuda.graph(captured):
        for batch in laps:
            convert.run(batch, out=output)
    time = race([[captured.replay]], torch.cuda.synchronize)[0] / len(laps)
    job.inputs[-1].copy_(job.inputs[0])
    captured.replay()
    difference = float(job.steps(output - expected).abs().max())
    share = 100 * job.moved_bytes / bandwidth() / time
    work = "64 NV12 frames, in a CUDA graph"
    return [
        Row(
            "graph",
            work,
            time,
            share=share,
            difference=difference,
            target="replays",
            met=difference < 0.01,
        )
    ]
