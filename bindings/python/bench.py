"""Times one 1080p RGBA frame on the GPU to a letterboxed 640x640 float16 tensor, beside PyTorch.

Calls are made back to back and the GPU is waited for, so a figure is the slower of the host and the GPU.
"""

import statistics
import time
import timeit

import cupy
import gpuframe as gf
import torch
import torch.nn.functional as F

CALLS, ROUNDS = 1000, 21

pixels = torch.randint(0, 256, (1080, 1920, 4), dtype=torch.uint8, device="cuda")
ours = gf.Tensor.zeros((1, 3, 640, 640), "float16")
theirs = torch.zeros((1, 3, 640, 640), dtype=torch.float16, device="cuda")
padded = torch.full_like(theirs, 114 / 255)
frame, image = gf.frame(pixels), gf.frame(pixels).to_image()
of_cupy = gf.frame(cupy.from_dlpack(pixels))
convert = gf.Convert(size=(640, 640), fit="letterbox", dtype="float16")


def in_torch() -> object:
    x = pixels.permute(2, 0, 1)[None, :3].half() / 255
    x = F.interpolate(x, size=(360, 640), mode="bilinear")
    return theirs.copy_(F.pad(x, (0, 0, 140, 140), value=114 / 255))


def in_torch_tuned() -> object:
    """Scales after shrinking, and straight into a buffer whose padding is filled once."""
    x = F.interpolate(pixels.permute(2, 0, 1)[None, :3].half(), size=(360, 640), mode="bilinear")
    torch.div(x, 255, out=padded[:, :, 140:500])
    return padded


STEPS = 'size=(640, 640), fit="letterbox", dtype="float16"'
PEERS = ["in_torch()", "in_torch_tuned()"]
CASES = [
    *PEERS,
    "convert.run(frame, out=ours)",
    "convert.run(frame, out=theirs)",
    "convert.run(image, out=ours)",
    f"frame.to_tensor({STEPS}, out=ours)",
    f"frame.to_tensor({STEPS}, out=theirs)",
    f"gf.frame(pixels).to_tensor({STEPS}, out=theirs)",
    "convert.run(of_cupy, out=ours)",
    "torch.from_dlpack(convert.run(frame))",
]


def microseconds(statement: str) -> float:
    timer = timeit.Timer(statement, globals=globals())
    torch.cuda.synchronize()
    start = time.perf_counter()
    timer.timeit(CALLS)
    torch.cuda.synchronize()
    return (time.perf_counter() - start) / CALLS * 1e6


expected = torch.from_dlpack(in_torch()).clone()
for name in CASES:
    theirs.zero_()
    error = (torch.from_dlpack(eval(name)) - expected).abs().max().item()
    assert error < 1 / 255, f"{name} is {error} from PyTorch's result"

# Interleaved, so that a change of clocks falls on all alike.
rounds = [{name: microseconds(name) for name in CASES} for _ in range(ROUNDS)]
medians = {name: statistics.median(times[name] for times in rounds) for name in CASES}
print(
    f"{gf.Device('cuda').name}, torch {torch.__version__}: us a call, median (least to most), gains"
)
for name, median in medians.items():
    least, most = (pick(times[name] for times in rounds) for pick in (min, max))
    gains = (medians[peer] / median for peer in PEERS)
    print(
        f"{name.replace(STEPS, '...'):45}{median:7.2f} ({least:.2f} to {most:.2f})",
        *(f"{g:5.1f}x" for g in gains),
    )

graph = torch.cuda.CUDAGraph()
with torch.cuda.graph(graph):
    for _ in range(20):
        convert.run(frame, out=theirs)
print(f"the GPU's part alone, in a CUDA graph: {microseconds('graph.replay()') / 20:.2f}")
