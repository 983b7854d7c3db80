"""Times one 1080p RGBA frame on the GPU to a letterboxed 640x640 float16 tensor, beside PyTorch.

Calls are made back to back and the GPU is waited for, so a figure is the slower of the host and the GPU.
"""

import statistics
import time
from collections.abc import Callable

import cupy
import gpuframe as gf
import torch
import torch.nn.functional as F

CALLS, ROUNDS = 2000, 11

pixels = torch.randint(0, 256, (1080, 1920, 4), dtype=torch.uint8, device="cuda")
ours = gf.Tensor.zeros((1, 3, 640, 640), "float16")
theirs = torch.zeros((1, 3, 640, 640), dtype=torch.float16, device="cuda")
padded = torch.full_like(theirs, 114 / 255)
frame, image, view = gf.frame(pixels), gf.frame(pixels).to_image(), gf.tensor(theirs)
of_cupy = gf.frame(cupy.from_dlpack(pixels))
convert = gf.Convert(size=(640, 640), fit="letterbox", dtype="float16")


def keywords(source: gf.Frame, out: object) -> gf.Tensor:
    return source.to_tensor(size=(640, 640), fit="letterbox", dtype="float16", out=out)


def in_torch() -> object:
    x = pixels.permute(2, 0, 1)[None, :3].half() / 255
    x = F.interpolate(x, size=(360, 640), mode="bilinear")
    return theirs.copy_(F.pad(x, (0, 0, 140, 140), value=114 / 255))


def in_torch_tuned() -> object:
    """Scales after shrinking, and straight into a buffer whose padding is filled once."""
    x = F.interpolate(pixels.permute(2, 0, 1)[None, :3].half(), size=(360, 640), mode="bilinear")
    torch.div(x, 255, out=padded[:, :, 140:500])
    return padded


CASES: dict[str, Callable[[], object]] = {
    "PyTorch": in_torch,
    "PyTorch, padding kept": in_torch_tuned,
    "convert.run(frame, out=ours)": lambda: convert.run(frame, out=ours),
    "convert.run(frame, out=torch)": lambda: convert.run(frame, out=theirs),
    "convert.run(frame, out=gf.tensor)": lambda: convert.run(frame, out=view),
    "convert.run(image, out=ours)": lambda: convert.run(image, out=ours),
    "convert.run(torch, out=torch)": lambda: convert.run(pixels, out=theirs),
    "frame.to_tensor(..., out=ours)": lambda: keywords(frame, ours),
    "frame.to_tensor(..., out=torch)": lambda: keywords(frame, theirs),
    "gf.frame(torch).to_tensor(..., out=torch)": lambda: keywords(gf.frame(pixels), theirs),
    "torch.from_dlpack(convert.run(frame))": lambda: torch.from_dlpack(convert.run(frame)),
    "convert.run(frame of CuPy, out=ours)": lambda: convert.run(of_cupy, out=ours),
}


def microseconds(call: Callable[[], object]) -> float:
    torch.cuda.synchronize()
    start = time.perf_counter()
    for _ in range(CALLS):
        call()
    torch.cuda.synchronize()
    return (time.perf_counter() - start) / CALLS * 1e6


expected = torch.from_dlpack(in_torch()).clone()
for name, call in CASES.items():
    theirs.zero_()
    error = (torch.from_dlpack(call()) - expected).abs().max().item()
    assert error < 1 / 255, f"{name} is {error} from PyTorch's result"

# Interleaved, so that a change of clocks falls on all alike.
rounds = [{name: microseconds(call) for name, call in CASES.items()} for _ in range(ROUNDS)]
medians = {name: statistics.median(times[name] for times in rounds) for name in CASES}
print(f"{gf.Device('cuda').name}, torch {torch.__version__}: us a call, median (least to most)")
for name, median in medians.items():
    least, most = (pick(times[name] for times in rounds) for pick in (min, max))
    gains = (medians[peer] / median for peer in ("PyTorch", "PyTorch, padding kept"))
    print(f"{name:43}{median:7.2f} ({least:.2f} to {most:.2f})", *(f"{g:5.1f}x" for g in gains))
