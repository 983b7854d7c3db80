"""Plain data that the library takes and gives. Fields are given by name, so that more can come."""

from __future__ import annotations

import functools
from dataclasses import dataclass, field
from typing import Any

from ._native import CameraMode, Device


class _Record:
    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle holds the constructor's arguments, so that later releases open it."""
        return functools.partial(type(self), **vars(self)), ()


@dataclass(frozen=True, kw_only=True)
class Color(_Record):
    """How a frame's values are to be understood. The defaults suit ordinary RGB and video."""

    matrix: str | None = None
    """For YUV: "bt601", "bt709" or "bt2020". None is BT.709 from 1280 columns or above 576 rows, else BT.601."""
    range: str = "limited"
    """For YUV: "limited" or "full"."""
    siting: str = "left"
    """For subsampled YUV: "left", "center" or "top-left"."""
    white_nits: float | None = None
    """Tags RGB as scRGB, as on an HDR desktop, with ordinary white at this many nits."""
    bits: int | None = None
    """For 16-bit words: how many of their low bits hold a sample."""
    alpha: str = "data"
    """Give "straight" if the fourth channel is transparency, so that hidden colours do not show in a resize."""
    maximum: float | None = None
    """For floats: the value of white and of opaque, if that is not 1, such as 255."""


@dataclass(frozen=True, kw_only=True)
class Cost(_Record):
    """What one direction of a hand-over costs, beyond the work that you ask for."""

    gpu_copies: int
    host_copies: int
    host_waits: int


@dataclass(frozen=True, kw_only=True)
class Route(_Record):
    """What a link, a source or a window does for each frame, and why. It prints as one line."""

    api: str
    device: Device
    read: Cost
    write: Cost | None
    """None if the resource cannot be written."""
    reasons: tuple[str, ...]
    _text: str = field(repr=False, compare=False)

    def __str__(self) -> str:
        return self._text


@dataclass(frozen=True, kw_only=True)
class Dispatch(_Record):
    """How a kernel reached a texture."""

    is_in_queue: bool
    """Whether it ran inside Vulkan's queue."""
    reason: str | None
    """If not, why it took a hand-over."""


@dataclass(frozen=True, kw_only=True)
class Stats(_Record):
    """Running totals for one device. In a steady loop only `launches` grows."""

    allocations: int
    registrations: int
    texture_objects: int
    launches: int
    compilations: int


@dataclass(frozen=True, kw_only=True)
class SourceInfo(_Record):
    """A screen, a window or a camera that can be opened."""

    name: str
    """What `Source` takes for it."""
    title: str
    position: tuple[int, int]
    size: tuple[int, int]
    modes: tuple[CameraMode, ...]


@dataclass(frozen=True, kw_only=True)
class Plane(_Record):
    """Where a plane is: at an address with a pitch in bytes, or in a CUDA array with its objects."""

    address: int | None
    pitch: int | None
    array: int | None = None
    texture: int | None = None
    surface: int | None = None


for _kind in (Color, Cost, Route, Dispatch, Stats, SourceInfo, Plane):
    _kind.__module__ = "gpuframe"


def of_values(name: str, values: tuple[object, ...]) -> object:
    kind = globals()[name]
    return kind(**dict(zip(kind.__dataclass_fields__, values, strict=False)))
