"""DLPack and the array interfaces, as their specifications have them."""

import ctypes

import gpuframe as gf
import numpy as np
import pytest
from support import driver, nchw, on, on_thread, picture, same


class Legacy:
    """An array from before DLPack had versions."""

    def __init__(self, array):
        self.array = array

    def __dlpack__(self, stream=None):
        return self.array.__dlpack__(stream=stream)

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()


class Versioned(Legacy):
    def __dlpack__(self, **asked):
        return self.array.__dlpack__(**asked)


class Interface:
    def __init__(self, array):
        self.array, self.__cuda_array_interface__ = array, array.__cuda_array_interface__


def header(capsule):
    """The major version and the flags."""
    get = ctypes.pythonapi["PyCapsule_GetPointer"]
    get.restype = ctypes.POINTER(ctypes.c_uint32)
    words = get(ctypes.py_object(capsule), b"dltensor_versioned")
    return words[0], words[6]


@pytest.mark.parametrize("form", [Legacy, Versioned])
def test_both_forms_go_both_ways(form):
    pixels = picture()[::-1, 3:]
    same(gf.frame(form(pixels)), pixels)
    same(np.from_dlpack(form(gf.frame(pixels).to_tensor())), nchw(pixels), 1e-6)


@pytest.mark.parametrize("form", [Legacy, Versioned, Interface])
def test_gpu_memory_comes_back_in_by_each_protocol(cuda, form):
    part = on(cuda, picture()).crop((5, 2, 9, 11))
    frame = gf.frame(form(part))
    assert frame.device == cuda
    same(frame, picture()[2:13, 5:14])


def test_a_capsule_is_versioned_only_if_that_is_allowed(device):
    tensor = gf.Tensor.zeros((2, 3), device=device)
    assert '"dltensor"' in repr(tensor.__dlpack__())
    assert '"dltensor"' in repr(tensor.__dlpack__(max_version=(0, 8)))
    assert header(tensor.__dlpack__(max_version=(2, 0))) == (1, 0)
    assert header(tensor.__dlpack__(max_version=(1, 0), copy=True)) == (1, 2)
    assert tensor.__dlpack_device__() == (2 if device.is_cuda else 1, 0)


def test_a_capsule_is_taken_once():
    capsule = picture().__dlpack__()
    same(gf.frame(capsule), picture())
    with pytest.raises(gf.WrongTypeError, match="unused DLPack capsule"):
        gf.frame(capsule)


def test_results_are_views_of_one_memory():
    tensor = gf.frame(picture()).to_tensor()
    views = [np.asarray(tensor), np.from_dlpack(tensor), tensor.numpy()]
    copies = [np.array(tensor), np.from_dlpack(tensor, copy=True), np.asarray(tensor, float)]
    views[0][...] = 5
    assert [(array == 5).all() for array in views + copies] == [True] * 3 + [False] * 3
    assert not hasattr(tensor, "__cuda_array_interface__")


def test_read_only_memory_stays_so():
    pixels = picture()
    pixels.flags.writeable = False
    frame = gf.frame(pixels)
    assert header(frame.__dlpack__(max_version=(1, 0))) == (1, 1)
    assert not np.asarray(frame).flags.writeable
    assert not gf.frame(Versioned(pixels)).is_writable
    # A legacy consumer cannot be told, so it gets a copy.
    assert not np.shares_memory(np.from_dlpack(Legacy(frame)), pixels)
    with pytest.raises(BufferError, match="read-only"):
        frame.__dlpack__(copy=False)


def test_impossible_requests_are_buffer_errors(device):
    flipped = on(device, picture(), orientation="bottom-up")
    same(flipped, picture()[::-1])
    with pytest.raises(BufferError, match="not stored upright"):
        flipped.__dlpack__(copy=False)
    with pytest.raises(BufferError, match=r"\(7, 0\)"):
        flipped.__dlpack__(dl_device=(7, 0))
    with pytest.raises(BufferError, match=r"plane\(n\)"):
        flipped.to_image("nv12").__dlpack__()


def test_gpu_memory_reaches_the_host_only_when_asked(cuda):
    tensor = on(cuda, picture()).to_tensor()
    with pytest.raises(gf.WrongDeviceError, match=r"numpy\(\)"):
        np.asarray(tensor)
    with pytest.raises(BufferError, match="only as a copy"):
        tensor.__dlpack__(dl_device=(1, 0), copy=False)
    with pytest.raises(gf.InvalidArgumentError, match="no stream 0"):
        tensor.__dlpack__(stream=0)
    same(np.from_dlpack(tensor, device="cpu"), nchw(picture()), 1e-6)
    same(gf.tensor(tensor.__dlpack__(copy=True, stream=-1)), nchw(picture()), 1e-6)
    download = on(cuda, picture()).download()
    same(np.asarray(download.wait()), picture())
    assert download.is_done


def test_options_are_given_by_name():
    for call in (
        lambda: gf.Image((4, 2), "rgb8", "cpu"),
        lambda: gf.Tensor.zeros((2, 3), "uint8", "cpu"),
        lambda: gf.Kernel("", "f", "cpu"),
        lambda: gf.Stream.from_raw(0, "cpu"),
        lambda: gf.Feed("cpu").push(picture(), 1.0),
    ):
        with pytest.raises(TypeError, match="positional argument"):
            call()


def test_every_class_is_known_by_its_public_name():
    classes = {name: it for name in gf.__all__ if isinstance(it := getattr(gf, name), type)}
    assert {"Color", "Plane", "PlaneView"} <= classes.keys()
    assert [f"{it.__module__}.{it.__name__}" for it in classes.values()] == [
        f"gpuframe.{name}" for name in classes
    ]


def test_the_cuda_array_interface_counts_bytes(cuda):
    image = gf.Image((9, 5), "rgba32f", pitch=512)
    fields = image.__cuda_array_interface__
    assert fields.pop("data") == (image.export().address, False)
    expected = {"version": 3, "typestr": "<f4", "shape": (5, 9, 4), "strides": (512, 16, 4)}
    assert fields == {**expected, "stream": None}


def test_memory_is_reused_only_after_its_last_array(device):
    convert = gf.Convert(dtype="uint8", channels="gray")
    frames = [on(device, np.full((64, 64), n, np.uint8)) for n in range(1, 41)]
    kept = convert.run(frames[0]).__dlpack__()
    for frame in frames[1:3]:
        convert.run(frame).__dlpack__()
    allocations = device.stats().allocations
    for frame in frames[3:]:
        convert.run(frame).__dlpack__()
    assert device.stats().allocations == allocations, "an unused capsule gives its memory back"
    assert (gf.tensor(kept).numpy() == 1).all()


def test_the_callers_cuda_context_is_left_as_found(cuda):
    def current():
        context = ctypes.c_void_p()
        assert driver().cuCtxGetCurrent(ctypes.byref(context)) == 0
        return context.value

    def work():
        before = current()
        gf.frame(Interface(on(cuda, picture()))).to_tensor().numpy()
        return before, current()

    assert on_thread(work) == (None, None)


def exchanging(array):
    """The array behind DLPack's C exchange API alone, as PyTorch offers it; with a count of its loans."""
    api, pointer, slot = ctypes.pythonapi, ctypes.c_void_p, ctypes.POINTER(ctypes.c_void_p)
    get, new, used = api["PyCapsule_GetPointer"], api["PyCapsule_New"], b"used_dltensor_versioned"
    get.restype, new.restype = pointer, ctypes.py_object

    def managed(it):
        it.capsule = it.array.__dlpack__(max_version=(1, 0))
        return get(ctypes.py_object(it.capsule), b"dltensor_versioned")

    @ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.py_object, slot)
    def lend(it, out):
        out[0], it.loans = managed(it), it.loans + 1
        return api["PyCapsule_SetName"](ctypes.py_object(it.capsule), used)

    @ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.py_object, pointer)
    def describe(it, out):
        ctypes.memmove(out, managed(it) + 32, 48)
        return 0

    ask = ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.c_int, ctypes.c_int, slot)(lambda *_: 0)
    calls = [ctypes.cast(call, pointer) for call in (lend, 0, describe, ask)]
    table, name = (pointer * 7)(1 | 3 << 32, 0, 0, *calls), b"dlpack_exchange_api"
    kept = {"__dlpack_c_exchange_api__": new(table, name, None), "kept": (table, calls, used, name)}
    it = type("Exchanging", (), kept)()
    it.array, it.loans = array, 0
    return it


def test_the_exchange_api_is_used_and_an_out_is_borrowed_again_only_when_it_changes():
    # Not dense: older NumPy then leaves out the strides, which this API must give.
    first, second = np.zeros((2, 3, 23, 24), np.float32)[..., :23]
    frame, out = gf.frame(exchanging(picture(23, 23))), exchanging(first)
    for loans, array in enumerate([first, first.swapaxes(1, 2), second], 1):
        out.array = array
        for _ in range(3):
            array[...] = 0
            result = frame.to_tensor(out=out)
            same(array, nchw(picture(23, 23))[0], 1e-6)
        assert out.loans == loans
    view = np.asarray(result)
    assert out.loans == 4 and np.shares_memory(view, array), (
        "an array of the result owns its memory"
    )
