"""Windows and screens on an X server of the tests' own, checked by Pillow's screenshots."""

import _thread
import ctypes
import os
import struct
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import gpuframe as gf
import numpy as np
import pytest
from support import EXAMPLES, REQUIRED, lacks, library, nchw, on, picture, run, same

PIXELS = picture(161, 97, 3)


@pytest.fixture
def window():
    if sys.platform == "win32" or "DISPLAY" not in os.environ:
        lacks("window", "there is no X server")
    library("PIL")
    with gf.Window("under test", size=(161, 97), vsync=False) as window:
        yield window


@pytest.fixture
def shown_on(device):
    if device.is_cuda and "window" not in REQUIRED:
        lacks("window", "the GPU is not known to serve the display")
    return device


def listed(title="under test"):
    return next(info for info in gf.Source.windows() if info.title == title)


def soon(holds):
    end = time.monotonic() + 15
    while not holds():
        assert time.monotonic() < end
        time.sleep(0.01)


def shows(expected):
    from PIL import ImageGrab

    (x, y), (height, width) = listed().position, expected.shape[:2]
    soon(lambda: np.array_equal(ImageGrab.grab((x, y, x + width, y + height)), expected))


def press(keysym, title="under test"):
    x11, pointer, word = ctypes.CDLL("libX11.so.6"), ctypes.c_void_p, ctypes.c_ulong
    x11.XOpenDisplay.restype = pointer
    display, target = pointer(x11.XOpenDisplay(None)), int(listed(title).name.partition(":")[2], 0)
    code = x11.XKeysymToKeycode(display, word(keysym)) & 0xFF
    x11.XSetInputFocus(display, word(target), 1, word(0))
    for kind in (2, 3):
        event = struct.pack("iLiPLLLLiiiiIIi", kind, 0, 1, 0, target, *[0] * 8, code, 1)
        x11.XSendEvent(display, word(target), 0, ctypes.c_long(0), event.ljust(192, b"\0"))
    x11.XCloseDisplay(display)


def test_frames_and_tensors_reach_the_screen(window, shown_on):
    assert window.route is None
    assert window.show(on(shown_on, PIXELS))
    shows(PIXELS)
    assert window.route.write.host_copies == (not shown_on.is_cuda)
    window.show(on(shown_on, PIXELS[::-1]).to_tensor(mean=0.5, layout="hwc"), mean=0.5)
    shows(PIXELS[::-1])


def test_arrays_and_textures_reach_the_screen(window, gl):
    window.show(PIXELS, channels="bgr")
    shows(PIXELS[..., ::-1])
    window.show(nchw(PIXELS).astype(np.float32))
    shows(PIXELS)
    with gf.gl.link(gl.texture((161, 97), 3, PIXELS.tobytes()), device="cpu") as texture:
        window.show(texture)
    shows(PIXELS[::-1])


def test_a_window_of_ones_own_is_drawn_into(window):
    with gf.Window.from_raw(int(listed().name.partition(":")[2], 0), vsync=False) as borrowed:
        borrowed.show(PIXELS)
        shows(PIXELS)
        with pytest.raises(gf.UnsupportedError, match="own event loop"):
            borrowed.show_until_key(PIXELS)


def test_keys_size_title_and_closing(window):
    assert window.next_key() is None
    for keysym, name in [(ord("q"), "q"), (0xFF1B, "escape"), (0xFFC2, "f5"), (0xFF55, "page-up")]:
        press(keysym)
        soon(lambda name=name: window.next_key() == name)
        press(keysym)
        assert window.show_until_key(PIXELS) == name
    window.resize((80, 45))
    window.set_title("renamed")
    soon(lambda: window.size == (80, 45) and "renamed" in [it.title for it in gf.Source.windows()])
    with pytest.raises(KeyboardInterrupt):
        threading.Timer(0.1, _thread.interrupt_main).start()
        window.show_until_key(PIXELS)
    window.close()
    assert not window.is_open
    with pytest.raises(gf.ClosedError, match="window was closed"):
        window.show(PIXELS)


def test_a_screen_is_iterated_and_maps_back_to_the_desktop(window, device):
    window.show(PIXELS)
    shows(PIXELS)
    x, y = listed().position
    assert gf.Source.screens()[0].size >= (161, 97)
    with gf.Source("Screen", device=device, region=(x + 9, y + 5, 64, 32), cursor=False) as screen:
        frames = [frame for frame, _ in zip(screen, range(2))]
    assert [frame.is_new for frame in frames] == [True, False]
    feed = gf.Feed(device)
    feed.push(frames[1])
    assert feed.source.next(5).is_new
    same(frames[1].to_image("rgb8"), PIXELS[5:37, 9:73])
    transform = frames[0].to_tensor(size=32, fit="letterbox").transform
    assert transform.to_desktop().map_boxes([0, 8, 32, 24]) == [x + 9, y + 5, x + 73, y + 37]


@pytest.mark.parametrize("device", ["cuda"], indirect=True)
def test_the_example_shows_a_source_through_a_kernel(window, shown_on, nvrtc):
    from PIL import ImageGrab

    def is_embossed():
        found = [it for it in gf.Source.windows() if it.title == "emboss"]
        # Where the source is flat, its right half turns mid-grey.
        points = [(it.position[0] + it.size[0] * 2 // 3, it.position[1] + 5) for it in found]
        return any(ImageGrab.grab().getpixel(point) in [(127,) * 3, (128,) * 3] for point in points)

    window.show(np.zeros_like(PIXELS))
    with ThreadPoolExecutor(1) as pool:
        example = pool.submit(run, EXAMPLES / "camera_to_window.py", "window:under test")
        try:
            soon(is_embossed)
        finally:
            press(0xFF1B, "emboss")
        example.result()
