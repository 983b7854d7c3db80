"""Each keyword reaches the conversion. Expected pixels are OpenCV's, Pillow's and NumPy's."""

import gpuframe as gf
import numpy as np
import pytest
from support import library, nchw, on, picture, same

STEP = 1.01 / 255


def resized(pixels, size, filter):
    cv2, _ = library("cv2"), library("PIL")
    from PIL import Image

    if filter in ("bilinear", "area"):
        flag = cv2.INTER_AREA if filter == "area" else cv2.INTER_LINEAR
        return cv2.resize(pixels, size, interpolation=flag)
    kind = {"nearest": Image.NEAREST, "antialias": Image.BILINEAR, "bicubic": Image.BICUBIC}
    return np.asarray(Image.fromarray(pixels).resize(size, kind[filter]))


@pytest.mark.parametrize("filter", ["nearest", "bilinear", "area", "antialias", "bicubic"])
def test_filters(device, filter):
    pixels = picture(101, 67, 3) // 2 + 60
    tensor = on(device, pixels).to_tensor(size=(43, 29), filter=filter.upper())
    assert (tensor.shape, tensor.dtype, tensor.device) == ((1, 3, 29, 43), "float32", device)
    same(tensor, nchw(resized(pixels, (43, 29), filter)), STEP)


def test_letterbox_and_normalisation(device):
    pixels, mean, std = picture(128, 72, 3), np.array([0.1, 0.2, 0.3]), np.array([0.5, 0.6, 0.7])
    expected = np.full((64, 64, 3), (1, 2, 250))
    expected[14:50] = resized(pixels, (64, 36), "bilinear")
    options = {"layout": "NHWC", "channels": "bgr", "mean": mean, "std": tuple(std)}
    tensor = on(device, pixels).to_tensor(size=64, fit="letterbox", pad=(1, 2, 250), **options)
    same(tensor, (expected[None, ..., ::-1] / 255 - mean) / std, 2 * STEP)
    assert tensor.transform.content == (0, 14, 64, 36)


def test_colour_keywords(device):
    grey = np.full((3, 5), 128, np.uint8)
    same(on(device, grey).to_tensor(transfer="srgb_to_linear"), np.full((1, 3, 3, 5), 0.2159), 1e-3)
    deep = on(device, np.full((3, 5), 4095, np.uint16)).with_color(gf.Color(bits=12))
    assert deep.color == gf.Color(bits=12)
    same(deep.to_image("gray8"), np.full((3, 5), 255))
    red = on(device, np.tile(np.uint8([255, 0, 0]), (2, 4, 1)))
    same(red.to_image("nv12", color=gf.Color(matrix="bt709")).plane(0), np.full((2, 4), 63), 1)
    same(on(device, picture()).with_orientation("rotate-90"), np.rot90(picture(), -1))


@pytest.mark.parametrize("dtype", ["f16", "Float16", "half", np.float16, np.dtype("f2")])
def test_dtypes_are_taken_as_people_write_them(dtype):
    assert np.asarray(gf.frame(picture()).to_tensor(dtype=dtype)).dtype == np.float16


def test_boxes_go_back_through_every_crop_turn_and_flip(device):
    random = np.random.default_rng(5)
    for _ in range(40):
        left, top, width, height = random.integers([10, 10, 3, 3], [25, 20, 20, 12])
        pixels = np.zeros((41, 59), np.uint8)
        pixels[top : top + height, left : left + width] = 255
        turns, flip = random.integers(-1, 4), random.choice(["none", "horizontal", "vertical"])
        frame = on(device, pixels, desktop=(-1920, 7)).crop((3, 2, 55, 37))
        steps = {"crop": (1, 4, 48, 32), "rotate": 90 * turns, "flip": str(flip)}
        turned = np.rot90(pixels[6:38, 4:52], -turns)
        expected = {"none": turned, "horizontal": turned[:, ::-1], "vertical": turned[::-1]}[flip]
        same(frame.to_image(**steps), expected)
        image = frame.to_image(size=96, fit="letterbox", filter="nearest", pad=0, **steps)
        rows, columns = np.nonzero(image.numpy())
        found = [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]
        box = np.array([left, top, left + width, top + height])
        same(image.transform.map_boxes(np.array([[*found, 0.75]])), [[*box, 0.75]], 1e-9)
        same(image.transform.to_desktop().map_boxes([found]), [box + [-1920, 7] * 2], 1e-9)


def test_coordinates_keep_their_shape_and_enough_precision():
    transform = gf.frame(np.zeros((2160, 3840), np.uint8)).to_tensor(size=(1280, 720)).transform
    same(transform.map_points(np.float16([[[1279, 719]]])), [[[3837, 2157]]])
    assert transform.map_boxes(np.zeros((0, 6), np.int32)).shape == (0, 6)
    assert transform.map_boxes([]) == []
    assert transform.matrix == [[3, 0, 0], [0, 3, 0]]
    with pytest.raises(gf.InvalidArgumentError, match="has 3 values; give 4"):
        transform.map_boxes(np.zeros((2, 3)))


def test_a_batch_of_unlike_frames_is_one_launch(device):
    a, b = picture(37, 23, 3), picture(64, 41, 4, seed=1)
    frames = [on(device, a), on(device, b, "bgra8").crop((9, 5, 37, 23))]
    launches = device.stats().launches
    batch = gf.Convert().run(frames)
    assert device.stats().launches == launches + 1
    same(batch, np.concatenate([nchw(a), nchw(b[5:28, 9:46, 2::-1])]), 1e-6)
    assert [it.map_points((0, 0)) for it in batch.transforms] == [[0, 0], [9, 5]]


def test_a_kept_buffer_is_filled_with_no_allocation(device):
    out, image = (
        gf.Tensor.zeros((1, 3, 23, 37), device=device),
        gf.Image((37, 23), "bgr8", device=device),
    )
    frame, convert, to_bgr = on(device, picture(50, 40)), gf.Convert(), gf.Convert("bgr8")
    allocations = device.stats().allocations
    for left in range(5):
        assert convert.run(frame.crop((left, 1, 37, 23)), out=out) is out
        assert to_bgr.run(frame.crop((left, 1, 37, 23)), out=image) is image
    assert device.stats().allocations == allocations
    same(out, nchw(picture(50, 40)[1:24, 4:41]), 1e-6)
    same(image, picture(50, 40)[1:24, 4:41, 2::-1])
    assert out.transform.map_points((0, 0)) == image.transform.map_points((0, 0)) == [4, 1]


def test_a_repeated_call_sees_each_change_to_what_it_is_given(device):
    pixels, out = picture(23, 23), gf.Tensor.zeros((1, 3, 20, 20), device=device)
    frame, part = on(device, pixels), (0, 0, 20, 20)
    for source, options, expected in [
        (frame.crop(part), {}, pixels),
        (frame.crop(part), {}, pixels),
        (frame.crop((1, 2, 20, 20)), {}, pixels[2:, 1:]),
        (frame.crop(part), {}, pixels),
        (frame.crop(part), {"channels": "bgr"}, pixels[..., 2::-1]),
        (frame.crop(part), {}, pixels),
        (frame.with_orientation("bottom-up").crop(part), {}, pixels[::-1]),
        (frame.crop(part), {}, pixels),
        (on(device, 255 - pixels).crop(part), {}, 255 - pixels),
    ]:
        same(source.to_tensor(out=out, **options), nchw(expected[:20, :20]), 1e-6)
    source, host = gf.frame(pixels), np.zeros((3, 23, 23), np.float32)
    for view in (host, host.swapaxes(1, 2)):
        source.to_tensor(out=view)
        same(view, nchw(pixels)[0], 1e-6)


def test_the_way_back_undoes_the_way_there(device):
    options = {"size": (37, 41), "fit": "letterbox", "mean": 0.5, "std": 0.25, "channels": "bgr"}
    tensor = on(device, picture()).to_tensor(**options)
    first, second = (gf.Image((37, 23), "rgb8", device=device) for _ in range(2))
    gf.Convert(**options).run_back(tensor, first, stream=gf.Stream(device))
    second.copy_from_tensor(tensor, **options)
    same(first, picture()[..., :3])
    same(second, picture()[..., :3])


def test_operations_are_opencvs(device):
    cv2, pixels = library("cv2"), picture(61, 47, 3)
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    level, binary = cv2.threshold(grey, 0, 255, cv2.THRESH_OTSU)
    gradients = (cv2.Sobel(pixels, cv2.CV_64F, *order) for order in [(1, 0), (0, 1)])
    for op, args, expected, within in [
        (gf.ops.invert, (), 255 - pixels, 0),
        (gf.ops.swap_rb, (), pixels[..., ::-1], 0),
        (gf.ops.gray, (), np.dstack([grey] * 3), 1),
        (gf.ops.threshold, (100,), 255 * (pixels > 100), 0),
        (gf.ops.otsu, (), np.dstack([binary] * 3), 0),
        (gf.ops.blur, (1.5,), cv2.GaussianBlur(pixels, (0, 0), 1.5), 1),
        (gf.ops.sobel, (), np.minimum(np.hypot(*gradients), 255), 0.51),
    ]:
        target = on(device, pixels) if device.is_cuda else pixels.copy()
        op(target, *args)
        same(target, expected, within)
    histogram = gf.ops.histogram(on(device, pixels))
    assert histogram.counts() == np.bincount(grey.ravel(), minlength=256).tolist()
    assert histogram.otsu_level() == level


@pytest.mark.parametrize("mode", ["P", "PA", "CMYK", "YCbCr", "HSV", "RGBX", "RGBa", "LA", "1"])
def test_a_pillow_image_of_any_mode_gives_what_it_shows(mode):
    orange = library("PIL.Image").new("RGB", (8, 6), (255, 102, 0))
    image = (orange.convert("RGBA") if mode == "RGBa" else orange).convert(mode)
    shown = (image.convert("RGBA") if mode == "RGBa" else image).convert("RGB")
    same(gf.frame(image).to_image("rgb8"), np.asarray(shown))


def test_a_pillow_images_alpha_is_transparency(device):
    pixels = np.uint8([[[0, 0, 240, 255], [255, 255, 0, 0]]] * 2)
    frame = on(device, library("PIL.Image").fromarray(pixels))
    assert frame.color == gf.Color(alpha="straight")
    same(frame.to_image(size=1, filter="antialias"), [[[0, 0, 239, 128]]], 1)
    same(on(device, pixels).to_image(size=1, filter="antialias"), [[[128, 128, 120, 128]]], 1)


@pytest.mark.parametrize("channels", [3, 4])
def test_floats_may_run_to_255(device, channels):
    pixels = np.float32([[[200, 100, 50, 255][:channels]]])
    frame = on(device, pixels, color=gf.Color(maximum=255))
    same(frame.to_image("rgb8"), [[[200, 100, 50]]])
    same(
        frame.to_tensor(size=(1, 3), fit="letterbox").numpy()[0, 0] * 255,
        [[114], [200], [114]],
        1e-3,
    )


def test_options_are_taken_as_people_type_them():
    typed = gf.Convert(layout="NHWC", channels="grey", pad=(114.0, np.uint8(0), np.float32(7)))
    assert typed == gf.Convert(layout="hwc", channels="gray", pad=(114, 0, 7))
    assert gf.Convert("Grey8", pad=np.float64(9)) == gf.Convert("gray8", pad=9)
    with pytest.raises(gf.InvalidArgumentError, match="whole numbers from 0 to 255"):
        gf.Convert(pad=0.447)


def test_ids_keep_every_bit_and_are_never_blended(device):
    ids = np.array([[7, 16777216], [16777217, -314572805]], np.int32)
    frame = on(device, ids)
    assert frame.format == "r32i"
    tensor = frame.to_tensor(size=(4, 6), fit="letterbox", dtype="int32", channels="gray")
    wanted = np.pad(ids.repeat(2, 0).repeat(2, 1), ((1, 1), (0, 0)))
    assert tensor.numpy().dtype == np.int32
    assert np.array_equal(tensor.numpy()[0, 0], wanted)
    assert np.array_equal(frame.to_image("r32u").numpy(), ids.view(np.uint32))
    with pytest.raises(gf.WrongTypeError, match="convert a picture to uint8"):
        gf.frame(np.zeros((5, 7, 3), np.int32))
