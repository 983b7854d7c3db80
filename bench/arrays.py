"""Batches that are one array of four axes, as users hold them, beside PyTorch."""

from functools import partial

import gpuframe as gf
import torch
import torch.nn.functional as F

from . import pictures
from .contest import Contest, Form, Peer, named
from .gpu import bandwidth
from .job import LAP_BYTES
from .row import Row

Size = tuple[int, int]


def inputs(count: int, size: Size, channels: int, is_planar: bool) -> list[torch.Tensor]:
    """A smooth batch whose frames all differ, and then noise."""
    picture = torch.from_numpy(pictures.waves(size[1], size[0], channels, swing=120)).cuda()
    smooth = torch.stack([picture.roll(frame, 1) for frame in range(count)])
    smooth = smooth.permute(0, 3, 1, 2).contiguous() if is_planar else smooth
    torch.manual_seed(1)
    return [smooth, *(torch.randint_like(smooth, 256) for _ in range(LAP_BYTES // smooth.numel()))]


def in_torch(batches: list[torch.Tensor], output: torch.Tensor, order: str) -> Form:
    """`batches` are viewed as NCHW. PyTorch resizes no bytes on a GPU, so they widen to halves."""

    def call(planes: torch.Tensor) -> None:
        if planes.shape != output.shape:
            halves = planes.to(torch.float16, memory_format=getattr(torch, order))
            planes = F.interpolate(halves, output.shape[2:], mode="bilinear")
        torch.div(planes, divisor, out=output)

    divisor = output.new_tensor(255)
    return Form(order, [partial(call, it) for it in batches], lambda: output.float() * 255)


def contest(
    key: str, count: int, size: Size, channels: int, to: Size, goal: float, is_planar: bool = False
) -> list[Row]:
    batches = inputs(count, size, channels, is_planar)
    outputs = torch.zeros((3, count, 3, to[1], to[0]), dtype=torch.float16, device="cuda")
    convert, output = gf.Convert(size=to, dtype="float16"), outputs[0]
    calls = [partial(convert, it, out=output) for it in batches]
    ours = Form("gpuframe", calls, lambda: output.float() * 255)
    planes = [(it if is_planar else it.permute(0, 3, 1, 2))[:, :3] for it in batches]
    orders = zip(outputs[1:], ("channels_last", "contiguous_format"))
    forms = [partial(in_torch, planes, *order) for order in orders]
    peer = Peer("torch", named("PyTorch", "torch"), forms, goal)
    work = f"One {'NCHW' if is_planar else 'NHWC'} array of {count} {size[0]}x{size[1]}, to {to[0]}"
    at_copy_speed = (batches[0].nbytes + output.nbytes) / bandwidth()
    return Contest(f"array.{key}", work, ours, [peer], torch.cuda.synchronize, at_copy_speed).run()


def nhwc() -> list[Row]:
    return contest("nhwc", 256, (320, 240), 3, (224, 224), 3)


def nchw() -> list[Row]:
    return contest("nchw", 256, (320, 240), 3, (224, 224), 3, is_planar=True)


def small() -> list[Row]:
    return contest("small", 1024, (84, 84), 4, (84, 84), 2.5)
