"""PyTorch's eager forms. It resizes no bytes on a GPU, so they widen to halves, which is the least."""

from collections.abc import Callable
from functools import partial

import torch
import torch.nn.functional as F

from .contest import Form
from .job import Job
from .pictures import BT601, HEIGHT, OUT_HEIGHT, OUT_WIDTH, WIDTH


def forms(job: Job) -> list[Callable[[], Form]]:
    if job.format == "nv12":
        return [partial(nv12, job)]
    return [partial(rgb, job, "channels_last"), partial(rgb, job, "contiguous_format")]


def shrink(job: Job, planes: torch.Tensor, order: str) -> torch.Tensor:
    halves = planes.to(torch.float16, memory_format=getattr(torch, order))
    mode = "bicubic" if job.filter == "bicubic" else "bilinear"
    return F.interpolate(halves, (OUT_HEIGHT, OUT_WIDTH), mode=mode, antialias=not job.is_planar)


def rgb(job: Job, order: str) -> Form:
    output = job.output()

    def call(planes: torch.Tensor) -> None:
        small = shrink(job, planes, order)
        if job.is_planar:
            torch.div(small, 255, out=output)
        else:
            output.copy_(small.round_().permute(0, 2, 3, 1))

    calls = [partial(call, batch.permute(0, 3, 1, 2)) for batch in job.inputs]
    return Form(order, calls, partial(job.steps, output))


def nv12(job: Job) -> Form:
    """Shrinks first, so that the colours are found for a ninth of the pixels."""
    output = job.output()
    y, u, v, offset = (output.new_tensor(BT601) / 255).T.reshape(4, 3, 1, 1)

    def call(luma: torch.Tensor, chroma: torch.Tensor) -> None:
        torch.addcmul(offset, shrink(job, luma, "contiguous_format"), y, out=output)
        small = shrink(job, chroma, "contiguous_format")
        output.addcmul_(small[:, :1], u).addcmul_(small[:, 1:], v).clamp_(0, 1)

    def planes(batch: torch.Tensor) -> list[torch.Tensor]:
        chroma = batch[:, HEIGHT:].reshape(job.frames, HEIGHT // 2, WIDTH // 2, 2)
        return [plane.permute(0, 3, 1, 2) for plane in (batch[:, :HEIGHT], chroma)]

    calls = [partial(call, *planes(batch)) for batch in job.inputs]
    return Form("shrinking first", calls, partial(job.steps, output))
