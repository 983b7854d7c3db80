"""Whole loops as users write them, with no stream named: clear a texture, make a tensor, run a model."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise

import gpuframe as gf
import torch
import torch.nn.functional as F

from .bare import Registered, Target
from .pictures import HEIGHT, WIDTH
from .row import Row, beside_floor, beside_host
from .timing import Call, race

# The host waits after each frame, and after this many.
RUN = 16
SIDE = 640


def small_model() -> Callable[[torch.Tensor], torch.Tensor]:
    """Four convolutions, of which only the time matters."""
    widths = pairwise((3, 8, 8, 8, 3))
    layers = [torch.nn.Conv2d(before, after, 3, padding=1) for before, after in widths]
    model: Callable[[torch.Tensor], torch.Tensor]
    model = torch.nn.Sequential(*layers).to("cuda", torch.float16).requires_grad_(False)
    return model


class Loops:
    """Each method is one frame."""

    def __init__(self, is_mutable: bool) -> None:
        self.model, self.side = small_model(), torch.cuda.Stream()
        self.input = torch.zeros((1, 3, SIDE, SIDE), dtype=torch.float16, device="cuda")
        self.target, self.mapped = Target(is_mutable), Registered()
        self.bare = Target(is_mutable) if is_mutable else self.mapped
        self.texture = gf.gl.link(self.target.name)
        self.convert = gf.Convert(size=(SIDE, SIDE), fit="letterbox", dtype="float16")
        self.host = torch.empty((HEIGHT, WIDTH, 4), dtype=torch.uint8, pin_memory=True)

    def hand_over(self) -> None:
        """One kernel over the tensor stands for the conversion."""
        self.mapped.hand_over(torch.cuda.current_stream().cuda_stream, self.input.neg_)

    def floor(self) -> None:
        self.bare.clear()
        if self.bare is not self.mapped:
            self.bare.copy_to(self.mapped)
        self.hand_over()
        self.model(self.input)

    def floor_and_back(self) -> None:
        self.floor()
        self.hand_over()
        if self.bare is not self.mapped:
            self.mapped.copy_to(self.bare)

    def through_host(self) -> None:
        self.bare.clear()
        self.bare.read(self.host.data_ptr())
        planes = self.host.cuda().flip(0).permute(2, 0, 1)[None, :3].half()
        small = F.interpolate(planes, (360, SIDE), mode="bilinear") / 255
        self.model(F.pad(small, (0, 0, 140, 140), value=114 / 255))

    def dlpack(self) -> torch.Tensor:
        self.target.clear()
        return self.model(torch.from_dlpack(self.convert(self.texture)))

    def out(self) -> None:
        self.target.clear()
        self.convert(self.texture, out=self.input)
        self.model(self.input)

    def on_side(self) -> None:
        with torch.cuda.stream(self.side):
            self.dlpack()

    def and_back(self) -> None:
        self.convert.run_back(self.dlpack(), self.texture)


def frames(frame: Call, cadence: int) -> None:
    for count in range(1, RUN + 1):
        frame()
        if count % cadence == 0:
            torch.cuda.synchronize()


def rows(storage: str, loops: Loops, cadence: int) -> Iterator[Row]:
    ours = {"DLPack": loops.dlpack, "out=": loops.out, "a side stream": loops.on_side}
    rivals = [loops.floor, loops.through_host, loops.floor_and_back, loops.and_back, *ours.values()]
    runs = race([[partial(frames, it, cadence)] for it in rivals], torch.cuda.synchronize)
    floor, host, floor_and_back, and_back, *times = (time / RUN for time in runs)
    key, work = f"loop.python.{storage}.{cadence}", f"Python, {storage} GL, waiting every {cadence}"
    for (name, frame), time in zip(ours.items(), times):
        yield beside_floor(f"{key}.{frame.__name__}", f"{work}, {name}", time, floor)
    yield beside_host(key, f"{work}, DLPack", times[0], host)
    yield beside_floor(f"{key}.back", f"{work}, and back", and_back, floor_and_back)


def run(storage: str) -> list[Row]:
    loops = Loops(is_mutable=storage == "mutable")
    return [row for cadence in (1, RUN) for row in rows(storage, loops, cadence)]
