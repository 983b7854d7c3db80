"""OpenGL and the CUDA driver by their bare calls, for a loop's drawing and its floor."""

import ctypes
import random
from collections.abc import Callable
from ctypes import byref, c_float, c_uint, c_void_p
from functools import cache

import gpuframe as gf

from .pictures import HEIGHT, WIDTH

TEXTURE_2D, MIN_FILTER, LINEAR = 0x0DE1, 0x2801, 0x2601
RGBA8, RGBA, UNSIGNED_BYTE = 0x8058, 0x1908, 0x1401
FRAMEBUFFER, COLOR_ATTACHMENT0, COLOR_BUFFER_BIT = 0x8D40, 0x8CE0, 0x4000


@cache
def context() -> gf.gl.Headless:
    return gf.gl.Headless(device="cuda")


@cache
def gl(name: str) -> Callable[..., object]:
    return ctypes.CFUNCTYPE(None)(context().proc_address(f"gl{name}"))


@cache
def driver() -> ctypes.CDLL:
    return ctypes.CDLL("libcuda.so.1")


def cu(name: str, *arguments: object) -> None:
    if status := getattr(driver(), f"cu{name}")(*arguments):
        raise RuntimeError(f"cu{name} gave CUDA error {status}")


class Target:
    """An RGBA8 texture, and a framebuffer that draws to it."""

    def __init__(self, is_mutable: bool) -> None:
        name, self.framebuffer = c_uint(), c_uint()
        gl("GenTextures")(1, byref(name))
        gl("BindTexture")(TEXTURE_2D, name)
        if is_mutable:
            gl("TexImage2D")(TEXTURE_2D, 0, RGBA8, WIDTH, HEIGHT, 0, RGBA, UNSIGNED_BYTE, None)
        else:
            gl("TexStorage2D")(TEXTURE_2D, 1, RGBA8, WIDTH, HEIGHT)
        gl("TexParameteri")(TEXTURE_2D, MIN_FILTER, LINEAR)
        gl("GenFramebuffers")(1, byref(self.framebuffer))
        gl("BindFramebuffer")(FRAMEBUFFER, self.framebuffer)
        gl("FramebufferTexture2D")(FRAMEBUFFER, COLOR_ATTACHMENT0, TEXTURE_2D, name, 0)
        self.name = name.value
        self.clear()

    def clear(self) -> None:
        """A new colour each time, so that the driver cannot skip it."""
        gl("BindFramebuffer")(FRAMEBUFFER, self.framebuffer)
        gl("ClearColor")(*map(c_float, (random.random(), 0.5, 0.25, 1)))
        gl("Clear")(COLOR_BUFFER_BIT)

    def read(self, address: int) -> None:
        gl("BindFramebuffer")(FRAMEBUFFER, self.framebuffer)
        gl("ReadPixels")(0, 0, WIDTH, HEIGHT, RGBA, UNSIGNED_BYTE, c_void_p(address))

    def copy_to(self, other: "Target") -> None:
        whole = (TEXTURE_2D, 0, 0, 0, 0)
        gl("CopyImageSubData")(self.name, *whole, other.name, *whole, WIDTH, HEIGHT, 1)


class Registered(Target):
    """CUDA's context is current for all its calls."""

    def __init__(self) -> None:
        super().__init__(is_mutable=False)
        self.resource = c_void_p()
        cu("GraphicsGLRegisterImage", byref(self.resource), self.name, TEXTURE_2D, 0)

    def hand_over(self, stream: int, work: Callable[[], object]) -> None:
        cu("GraphicsMapResources", 1, byref(self.resource), c_void_p(stream))
        work()
        cu("GraphicsUnmapResources", 1, byref(self.resource), c_void_p(stream))
