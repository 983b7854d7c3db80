from typing_extensions import Unpack

from ._native import Context, Texture
from ._types import Handle, LinkOptions

__all__ = ["before_reset", "link", "retarget"]

def link(resource: Handle, **options: Unpack[LinkOptions]) -> Texture: ...
def retarget(texture: Texture, resource: Handle, *, layer: int = 0) -> None: ...
def before_reset(context: Context) -> None: ...
