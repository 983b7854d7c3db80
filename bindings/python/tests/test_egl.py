"""EGL's images, streams and adopted frames."""

import contextlib
import ctypes
import sys

import gpuframe as gf
import pytest
from support import need, on, picture, same

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="EGL is only on Linux")


def test_an_image_is_linked(gl, device):
    egl, pointer = ctypes.CDLL("libEGL.so.1"), ctypes.c_void_p
    egl.eglGetCurrentDisplay.restype = egl.eglGetCurrentContext.restype = pointer
    egl.eglCreateImage.restype = pointer
    display, context = pointer(egl.eglGetCurrentDisplay()), pointer(egl.eglGetCurrentContext())
    scene, gl_texture_2d = gl.texture((37, 23), 4, picture().tobytes()), 0x30B1
    image = pointer(egl.eglCreateImage(display, context, gl_texture_2d, pointer(scene.glo), None))
    with gf.egl.link(display, image, device=device) as texture:
        same(texture.to_image(), picture())
    assert egl.eglDestroyImage(display, image)


def test_a_stream_carries_frames(cuda):
    stream = need("egl-streams", gf.egl.Stream)
    assert stream.handle and stream.display
    with stream.consume() as source, stream.produce((64, 48), "rgba8") as producer:
        for seed in range(6):
            assert producer.copy_from(on(cuda, picture(64, 48, seed=seed))).content == (
                0,
                0,
                64,
                48,
            )
            same(source.next(5), picture(64, 48, seed=seed))


def test_an_adopted_frame_is_released_once_after_its_last_use(cuda):
    image, released = on(cuda, picture()), []
    memory, pool = image.export(), gf.egl.Pool()
    pitched, abgr, bytes_ = 1, 0x0E, 1
    # A CUeglFrame: three planes, then its nine words.
    frame = (ctypes.c_uint * 16)(*[0] * 6, 37, 23, 1, memory.pitch, 1, 4, pitched, abgr, bytes_)
    ctypes.c_uint64.from_buffer(frame).value = memory.address
    captured = pool.adopt(ctypes.addressof(frame), lambda: released.append(1), timestamp=2.5)
    assert captured.timestamp == 2.5
    part = captured.crop((1, 2, 9, 7))
    del captured
    same(part, picture()[2:9, 1:10])
    assert not released
    del part
    assert released == [1]
    pool.forget()


def test_a_link_does_not_take_a_new_context_of_its_share_group_for_its_own(gl):
    egl, pointer = ctypes.CDLL("libEGL.so.1"), ctypes.c_void_p
    for name in ("eglGetCurrentDisplay", "eglGetCurrentContext", "eglCreateContext"):
        getattr(egl, name).restype = pointer
    display, group = pointer(egl.eglGetCurrentDisplay()), pointer(egl.eglGetCurrentContext())
    scene = gl.texture((37, 23), 4, picture().tobytes())
    gl.finish()

    @contextlib.contextmanager
    def another_context():
        context = pointer(egl.eglCreateContext(display, None, group, None))
        assert egl.eglMakeCurrent(display, None, None, context)
        yield context.value
        assert egl.eglMakeCurrent(display, None, None, group)
        assert egl.eglDestroyContext(display, context)

    # The allocator soon gives a handle again.
    links = {}
    for _ in range(50):
        with another_context() as handle:
            if handle in links:
                with pytest.raises(gf.WrongContextError):
                    links[handle].to_image()
                return same(gf.gl.link(scene, device="cpu").to_image(), picture()[::-1])
            links[handle] = gf.gl.link(scene, device="cpu")
    pytest.skip("this EGL gave no handle twice")
