# The keywords and the loose types that the other stubs share. There is no such module at run time.

from collections.abc import Sequence
from typing import Any, TypeAlias, TypedDict

from ._native import CameraMode
from ._records import Color

# Other libraries' objects, which cannot be named without depending on those libraries.
ArrayLike: TypeAlias = Any
DeviceLike: TypeAlias = Any
DTypeLike: TypeAlias = Any
StreamLike: TypeAlias = Any
Handle: TypeAlias = Any
# A Frame, a Texture or an array.
Picture: TypeAlias = Any

Size: TypeAlias = int | Sequence[int]
Rect: TypeAlias = Sequence[int]

class Steps(TypedDict, total=False):
    size: Size | None
    fit: str | None
    filter: str | None
    pad: int | Sequence[int] | None
    crop: Rect | None
    rotate: int | None
    flip: str | None
    transfer: str | None
    nearest_chroma: bool | None

class Samples(TypedDict, total=False):
    layout: str | None
    channels: str | None
    mean: float | Sequence[float] | None
    std: float | Sequence[float] | None

class TensorOptions(Steps, Samples, total=False):
    dtype: DTypeLike
    tiles: Sequence[int] | None

class ImageOptions(Steps, total=False):
    color: Color | None

class Meaning(TypedDict, total=False):
    visible: Rect | None
    orientation: str | None
    color: Color | None

class Padding(TypedDict, total=False):
    pitch: int | None
    stored_rows: int | None

class Description(Meaning, Padding, total=False):
    desktop: Sequence[int] | None

class ArrayDescription(Description, total=False):
    layout: str | None

class Routing(TypedDict, total=False):
    device: DeviceLike
    allow_host_copy: bool | None
    always_copy: bool | None
    fixed_storage: bool | None

class ImageLinkOptions(Routing, Meaning, total=False):
    level: int | None
    layer: int | None
    all_layers: bool | None

class LinkOptions(ImageLinkOptions, total=False):
    format: str | None

class BufferLinkOptions(Routing, Meaning, Padding, total=False): ...

class EglFrameOptions(Meaning, total=False):
    format: str | None
    chroma_pitch: int | None

class EglLinkOptions(Routing, EglFrameOptions, total=False): ...

class VulkanImageOptions(TypedDict, total=False):
    levels: int | None
    layers: int | None
    samples: int | None
    image_type: int | None
    flags: int | None

class SourceOptions(TypedDict, total=False):
    device: DeviceLike
    region: Rect | None
    cursor: bool | None
    size: Size | None
    format: str | None
    rate: float | None
    mode: CameraMode | None
    depth: int | None
