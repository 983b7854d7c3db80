"""Arrays of any layout as frames and tensors."""

import array
import ctypes
import gc
import weakref

import gpuframe as gf
import numpy as np
import pytest
from support import library, nchw, on, picture, same


def test_padding_never_reaches_the_output(device):
    stored = np.full((4, 5504), 0xEE, np.uint8)
    stored[:, :5464] = np.arange(1, 5)[:, None]
    expected = np.broadcast_to(np.arange(1, 5)[:, None, None], (4, 1366, 4))
    flat = on(device, stored.tobytes(), "bgra8", size=(1366, 4), pitch=5504)
    same(flat.to_image("rgba8"), expected)
    same(on(device, stored.reshape(4, -1, 4)[:, :1366], "bgra8").to_image("rgba8"), expected)
    with pytest.raises(gf.BufferTooSmallError, match="pitch of 5460"):
        gf.frame(stored, "bgra8", size=(1366, 4), pitch=5460)


def test_dlpack_tells_the_pitch():
    image = gf.Image((1366, 4), "bgra8", device="cpu", pitch=5504)
    assert np.from_dlpack(image).strides == (5504, 4, 1)


def test_padded_floats_are_read_by_their_strides():
    stored = np.full((9, 128), 1000, np.float32)
    ones = np.lib.stride_tricks.as_strided(stored, (9, 9, 3), (512, 12, 4))
    ones[...] = 1
    assert np.asarray(gf.frame(ones).to_tensor()).sum() == 243
    assert np.from_dlpack(gf.tensor(ones)).strides == (512, 12, 4)


@pytest.mark.parametrize("offset", [0, 1])
def test_a_permuted_tensor_is_written_back_by_its_strides(offset):
    whole = np.zeros((3, 2 + offset, 4 + offset), np.uint8)
    whole[:, offset:, offset:] = np.arange(24).reshape(3, 2, 4)
    image = gf.Image((4, 2), "rgb8", device="cpu")
    image.copy_from_tensor(whole[:, offset:, offset:].transpose(1, 2, 0), layout="hwc")
    assert image.numpy()[0, 0].tolist() == [0, 8, 16]
    assert image.numpy()[1, 3].tolist() == [7, 15, 23]
    assert np.asarray(image.to_tensor()).flags.c_contiguous


def scrambled(pixels, random):
    """A view with a random order of storage, and random crops, steps and directions."""
    order = random.permutation(pixels.ndim) if random.random() < 0.5 else np.arange(pixels.ndim)
    view = np.ascontiguousarray(pixels.transpose(order)).transpose(np.argsort(order))
    for axis in range(2):
        cut = slice(random.integers(3), view.shape[axis] - random.integers(3))
        step = slice(None, None, random.choice([1, 1, -1, -1, 2, -3]))
        view = view[(slice(None),) * axis + (cut,)][(slice(None),) * axis + (step,)]
    return view[..., ::-1] if view.ndim == 3 and random.random() < 0.3 else view


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float16, np.float32])
@pytest.mark.parametrize("channels", [1, 3, 4])
def test_any_strides_give_the_right_pixels(dtype, channels):
    random = np.random.default_rng(channels)
    for seed in range(60):
        view = scrambled(picture(29, 23, channels, dtype, seed), random)
        frame = gf.frame(view)
        view[...] = picture(*view.shape[1::-1], channels, dtype, seed + 100)
        names = {1: "gray", 3: "rgb", 4: "rgba"}
        tensor = frame.to_tensor(layout="hwc", channels=names[channels], dtype=dtype)
        same(tensor, view.reshape(1, *view.shape[:2], channels), 1e-6)
        assert tensor.transform.map_points([2, 1]) == [2, 1]


@pytest.mark.parametrize("format", [None, "rgb8", "bgr8"])
def test_reversed_channels_come_back_as_they_were_given(format):
    view = picture(channels=3)[..., ::-1]
    frame = gf.frame(view, format)
    assert frame.format == (format or "rgb8")
    for back in (frame.numpy(), np.from_dlpack(frame), frame.to_image()):
        same(back, view)
    with pytest.raises(gf.ExportError, match="not in rows"):
        frame.__dlpack__(copy=False)


def test_flipped_and_transposed_arrays_are_written_in_place():
    for view in (lambda a: a[::-1], lambda a: a[2:9, ::-1], lambda a: a.swapaxes(0, 1)[::-1, 3:]):
        pixels, expected = picture(channels=3), picture(channels=3)
        source = picture(*view(pixels).shape[1::-1], 3, seed=1)
        gf.frame(view(pixels), copy=False).copy_from(source)
        view(expected)[...] = source
        same(pixels, expected)


def test_a_channels_first_array_is_a_live_view():
    planar = np.ascontiguousarray(picture(channels=3).transpose(2, 0, 1))
    frame, bgr = gf.frame(planar, copy=False), gf.frame(planar[None], "bgr8")
    crop, copy = frame.crop((3, 2, 9, 7)), gf.frame(planar, copy=True)
    later = picture(channels=3, seed=1)
    planar[...] = later.transpose(2, 0, 1)
    same(frame, later)
    same(crop, later[2:9, 3:12])
    same(bgr.to_image("rgb8"), later[..., ::-1])
    same(gf.Convert()([frame, later]), np.concatenate([nchw(later)] * 2), 1e-6)
    same(copy, picture(channels=3))
    assert sum(gf.ops.histogram(crop).counts()) == 63
    launches = frame.device.stats().launches
    frame.to_tensor(size=8)
    assert frame.device.stats().launches == launches + 1


@pytest.mark.parametrize("dtype", [np.uint8, np.float32])
def test_a_channels_first_array_is_written_in_place(dtype):
    pixels, white = picture(channels=3, dtype=dtype), 255 if dtype == np.uint8 else 1
    planar = np.ascontiguousarray(pixels.transpose(2, 0, 1))
    gf.ops.invert(gf.frame(planar).crop((3, 2, 9, 7)))
    pixels[2:9, 3:12] = white - pixels[2:9, 3:12]
    same(planar.transpose(1, 2, 0), pixels, 1e-6)
    gf.ops.threshold(planar, 100)
    same(planar.transpose(1, 2, 0), (pixels / white * 255 > 100) * white)
    gf.frame(planar).copy_from(pixels)
    same(planar.transpose(1, 2, 0), pixels)
    with pytest.raises(gf.ReadOnlyError):
        gf.ops.invert(np.lib.stride_tricks.as_strided(planar, strides=(0, 4, 4)))


def test_a_copy_has_opaque_alpha_and_takes_what_is_said_of_it():
    floats = picture(channels=3, dtype=np.float32)
    same(gf.frame(floats).numpy()[..., 3], np.ones((23, 37)))
    stepped = picture()[:, ::2]
    same(gf.frame(stepped, orientation="bottom_up", visible=(1, 2, 9, 7)), stepped[2:9, 1:10][::-1])
    mosaic = picture(channels=1)[::-1]
    same(gf.frame(mosaic, "rggb8").to_image(), gf.frame(mosaic.copy(), "rggb8").to_image().numpy())
    same(gf.frame(np.broadcast_to(np.uint8([1, 2, 3]), (5, 7, 3))), np.tile([1, 2, 3], (5, 7, 1)))


def test_a_frame_is_a_view_unless_a_copy_is_asked_for():
    pixels = picture()
    view, copy = gf.frame(pixels), gf.frame(pixels, copy=True)
    pixels[...] = 9
    same(view, pixels)
    same(copy, picture())


def test_a_frame_keeps_its_array_and_lets_it_go():
    pixels = picture()
    alive, part = weakref.ref(pixels), gf.frame(pixels).crop((3, 4, 5, 6))
    del pixels
    exported = np.from_dlpack(part)
    del part
    gc.collect()
    assert alive() is not None
    same(exported, picture()[4:10, 3:8])
    del exported
    gf.Device("cpu").trim()
    assert alive() is None


@pytest.mark.parametrize(
    "make",
    [
        bytes,
        bytearray,
        memoryview,
        lambda b: array.array("B", b),
        lambda b: (ctypes.c_ubyte * len(b))(*b),
    ],
)
def test_any_buffer_will_do(make):
    same(gf.frame(make(picture().tobytes()), "RGBA8", size=(37, 23)), picture())


def test_an_address_will_do():
    pixels = picture()
    for address in (pixels.ctypes.data, [(pixels.ctypes.data_as(ctypes.c_void_p), 37 * 4)]):
        frame = gf.Frame.from_address(address, (37, 23), "rgba8", device="cpu", owner=pixels)
        same(frame.to_tensor(), nchw(picture()), 1e-6)
        assert not frame.is_writable


def test_an_exports_address_is_that_of_the_picture(device):
    image = on(device, picture())
    with image.crop((5, 3, 9, 7)).export() as memory:
        view = gf.Frame.from_address(
            memory.address, (9, 7), "rgba8", device=device, pitch=memory.pitch
        )
        same(view, picture()[3:10, 5:14])
        assert memory.planes[0].address == image.export().address
    with pytest.raises(gf.ExportError, match="not stored upright"):
        _ = gf.frame(picture()[::-1]).export().address
    with pytest.raises(gf.ExportError, match="splits chroma"):
        _ = gf.frame(picture(8, 4, 2), "yuyv").crop((1, 0, 4, 4)).export().address


def test_an_export_says_whether_it_writes(device):
    image = on(device, picture())
    with image.export(writes=False) as reading, image.export(writes=True) as writing:
        assert reading.address == writing.address
    fixed = gf.frame(picture().tobytes(), "rgba8", size=(37, 23))
    assert fixed.export().address == fixed.export(writes=False).address
    with pytest.raises(gf.ReadOnlyError):
        fixed.export(writes=True)


def test_a_device_address_will_do(cuda):
    image = on(cuda, picture())
    with image.export() as memory:
        view = gf.Frame.from_address(
            memory.address, (37, 23), "rgba8", device=cuda, pitch=memory.pitch
        )
        same(view, picture())
    with pytest.raises(gf.ClosedError, match="export"):
        _ = memory.address


def test_a_pillow_image_will_do():
    library("PIL")
    from PIL import Image

    same(gf.frame(Image.fromarray(picture())), picture())


def test_yuv_is_taken_stacked_padded_or_as_planes(device):
    y, uv = np.full((6, 10), 120, np.uint8), np.full((3, 5, 2), 128, np.uint8)
    uv[2, 4] = 90, 170
    stacked = np.vstack([y, uv.reshape(3, 10)])
    padded = np.pad(stacked, ((0, 0), (0, 6)))[:, :10]
    planar = np.concatenate([y.ravel(), uv[..., 0].ravel(), uv[..., 1].ravel()]).reshape(9, 10)
    expected = np.full((6, 10, 3), 121)
    expected[4:, 8:] = 196, 107, 41
    forms = [(stacked, "nv12"), (padded, "nv12"), ([y, uv], "nv12"), (planar, "i420")]
    for given, format in [*forms, ([y, uv[..., 0].copy(), uv[..., 1].copy()], "i420")]:
        frame = on(device, given, format, color=gf.Color(matrix="bt709"))
        same(frame.to_image("rgb8", nearest_chroma=True), expected, 1)
    frame = on(device, stacked, "nv12")
    same(frame.plane(1), uv)
    same(frame.crop((4, 2, 6, 4)).plane(1), uv[1:, 2:])
    same(frame.crop((4, 2, 5, 3)).plane(0), y[2:5, 4:9])


def test_packed_words_are_read():
    words = np.array([[1023, 1023 << 10, 1023 << 20]], np.uint32)
    same(gf.frame(words, "rgb10a2").to_image("rgb8"), 255 * np.eye(3)[None])


def test_out_takes_any_strides_and_settles_the_dtype():
    whole = np.full((3, 50, 80), 7, np.float16)
    result = gf.frame(picture()).to_tensor(out=whole[::-1, 45::-2, 3:40])
    same(whole[::-1, 45::-2, 3:40], nchw(picture())[0], 1e-3)
    assert (whole == 7).sum() == whole.size - 3 * 23 * 37
    assert result.transform.content == (0, 0, 37, 23)
