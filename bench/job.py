"""A conversion on the GPU: its inputs, which every rival shares, and its output."""

from dataclasses import dataclass
from functools import cached_property

import torch

from . import pictures
from .pictures import OUT_HEIGHT, OUT_WIDTH

# The least that a lap of the inputs holds: several times any cache.
LAP_BYTES = 256 << 20


@dataclass
class Job:
    """Bilinear to planar floats from 0 to 1, or with a wider filter to interleaved bytes."""

    format: str
    frames: int
    filter: str = "bilinear"

    @cached_property
    def inputs(self) -> list[torch.Tensor]:
        """NHWC batches: a smooth one whose frames all differ, and then noise."""
        picture = torch.from_numpy(pictures.smooth(self.format)).cuda()
        smooth = torch.stack([picture.roll(24 * frame, 1) for frame in range(self.frames)])
        torch.manual_seed(1)
        count = max(2, LAP_BYTES // smooth.numel())
        return [smooth, *(torch.randint_like(smooth, 256) for _ in range(count))]

    @property
    def is_planar(self) -> bool:
        return self.filter == "bilinear"

    def output(self) -> torch.Tensor:
        if self.is_planar:
            return torch.zeros((self.frames, 3, OUT_HEIGHT, OUT_WIDTH), device="cuda")
        return torch.zeros(
            (self.frames, OUT_HEIGHT, OUT_WIDTH, 3), dtype=torch.uint8, device="cuda"
        )

    def steps(self, output: torch.Tensor) -> torch.Tensor:
        """A copy of an output, as floats from 0 to 255."""
        return output * (255.0 if self.is_planar else 1.0)

    @property
    def moved_bytes(self) -> int:
        written = 3 * OUT_HEIGHT * OUT_WIDTH * (4 if self.is_planar else 1)
        return self.frames * (pictures.sampled_bytes(self.format, self.filter) + written)
