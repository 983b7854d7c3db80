"""Batches as users hold them: one array, the tiles of one picture, or the layers of one texture."""

import gpuframe as gf
import numpy as np
import pytest
from support import library, nchw, on, picture, same


def stack(count=5, width=37, height=23, channels=3, dtype=np.uint8):
    return np.stack([picture(width, height, channels, dtype, seed) for seed in range(count)])


def placed(device, array):
    """The array on the device, with the same strides."""
    return library("torch").from_numpy(array).cuda() if device.is_cuda else array


@pytest.mark.parametrize("layout", ["nhwc", "nchw"])
@pytest.mark.parametrize("channels", [3, 4])
@pytest.mark.parametrize("dtype", [np.uint8, np.float32])
def test_an_array_of_four_axes_is_resized_as_opencv_does_it(device, layout, channels, dtype):
    cv2, pictures = library("cv2"), stack(5, 37, 23, channels, dtype)
    array = pictures if layout == "nhwc" else np.ascontiguousarray(pictures.transpose(0, 3, 1, 2))
    launches = device.stats().launches
    batch = gf.Convert(size=(20, 31))(placed(device, array))
    assert device.stats().launches == launches + 1
    units = pictures[..., :3].astype(np.float32) / (255 if dtype == np.uint8 else 1)
    expected = np.stack([cv2.resize(it, (20, 31)) for it in units]).transpose(0, 3, 1, 2)
    same(batch, expected, 1e-4)
    assert [it.map_points([20, 31]) for it in batch.transforms] == [pytest.approx([37, 23])] * 5


def test_any_strides_of_a_batch_are_read_in_place():
    random, convert = np.random.default_rng(0), gf.Convert(layout="hwc", dtype="uint8")
    for _ in range(100):
        order = random.permutation(4)
        stored = np.ascontiguousarray(stack(9, 13, 11, 3).transpose(order))
        steps = [slice(None, None, int(random.choice([1, -1, 2, -2]))) for _ in range(3)]
        view = stored.transpose(np.argsort(order))[
            (*steps, slice(None, None, random.choice([1, -1])))
        ]
        same(convert(gf.batch(view, layout="hwc")), view)
    repeated = np.broadcast_to(picture(channels=3), (4, 23, 37, 3))
    same(convert(repeated), repeated)


def test_a_batch_is_told_what_its_shape_cannot_say(device):
    cv2, bgr = library("cv2"), stack()
    batch = gf.batch(placed(device, bgr), "bgr8")
    assert repr(batch) == f"<Batch of 5 37x23 bgr8 on {device}>"
    assert (len(batch), batch.size, batch.format, batch.device) == (5, (37, 23), "bgr8", device)
    same(batch.to_tensor(layout="hwc", dtype="uint8"), bgr[..., ::-1])
    grey = stack(channels=1)
    same(gf.batch(placed(device, grey)).to_tensor(channels="gray", dtype="u8"), grey[:, None])
    ambiguous = stack(2, 4, 3, 3).transpose(0, 3, 1, 2).copy()
    same(gf.batch(placed(device, ambiguous), layout="nchw").to_tensor(dtype="u8"), ambiguous)
    # Pictures of 18 x 15 bytes are not all aligned alike.
    nv12 = stack(3, 18, 15, 1) // 2 + 64
    rgb = np.stack([cv2.cvtColor(it, cv2.COLOR_YUV2RGB_NV12) for it in nv12])
    options = {"layout": "hwc", "dtype": "uint8", "nearest_chroma": True}
    same(gf.batch(placed(device, nv12), "nv12").to_tensor(**options), rgb, 1)


def test_a_kept_batch_is_live_and_fills_a_target(device):
    array, out = placed(device, stack()), placed(device, np.zeros((5, 3, 23, 37), np.uint8))
    batch = gf.batch(array)
    array[3] = 7
    assert len(gf.Convert(dtype="uint8")(batch, out=out).transforms) == 5
    expected = stack().transpose(0, 3, 1, 2)
    expected[3] = 7
    same(gf.tensor(out), expected)


@pytest.mark.parametrize(
    ("make", "error", "words"),
    [
        (lambda: gf.batch(picture(channels=1)), gf.InvalidArgumentError, "is no batch"),
        (lambda: gf.Convert()(np.zeros((1025, 2, 2, 3), "u1")), gf.LimitExceededError, "1024"),
        (lambda: gf.Convert()(np.zeros((2, 5, 6, 7), "u1")), gf.InvalidArgumentError, "7 channels"),
        (lambda: gf.Convert("rgb8")(stack()), gf.InvalidArgumentError, "is a batch"),
        (lambda: gf.Convert(tiles=(0, 2)), gf.InvalidArgumentError, "at least one column"),
        (lambda: gf.Convert(tiles=(64, 64)), gf.LimitExceededError, "4096"),
        (lambda: gf.Convert(tiles=(2, 2))(picture()), gf.InvalidArgumentError, "37x23"),
    ],
)
def test_what_is_no_batch_is_refused(make, error, words):
    with pytest.raises(error, match=words):
        make()


def test_tiles_become_items_row_by_row_and_go_back(device):
    pixels = picture(3 * 13, 2 * 7, 3)
    tiles = pixels.reshape(2, 7, 3, 13, 3).transpose(0, 2, 4, 1, 3).reshape(6, 3, 7, 13)
    convert = gf.Convert(tiles=(3, 2), dtype="uint8")
    batch = convert(on(device, pixels))
    same(batch, tiles)
    assert batch.transforms[4].map_points([1, 2]) == [14, 9]
    same(
        on(device, pixels).to_tensor(tiles=(3, 2), crop=(1, 2, 5, 4), dtype="u8"),
        tiles[..., 2:6, 1:6],
    )
    both = convert(placed(device, np.stack([pixels, 255 - pixels])))
    same(both, np.concatenate([tiles, 255 - tiles]))
    assert both.transforms == batch.transforms * 2
    mosaic = on(device, np.zeros_like(pixels))
    convert.run_back(batch, mosaic)
    same(mosaic, pixels)


@pytest.mark.parametrize("fixed", [False, True])
def test_the_layers_of_an_array_texture_are_a_batch(gl, device, fixed):
    layers = stack(channels=4)
    array = gl.texture_array((37, 23, 5), 4, layers.tobytes())
    texture = gf.gl.link(array, all_layers=True, fixed_storage=fixed, device=device)
    upright = np.concatenate([nchw(layer[::-1]) for layer in layers])
    same(texture.to_tensor(), upright, 1e-6)
    same(
        gf.Convert()([texture, on(device, layers[0][::-1].copy())]),
        upright[[0, 1, 2, 3, 4, 0]],
        1e-6,
    )
    with texture.read("rgba8") as frames:
        same(np.stack([frame.numpy() for frame in frames]), layers[:, ::-1])
    with pytest.raises(gf.InvalidArgumentError, match="all layers"):
        texture.to_image()
    with pytest.raises(gf.ReadOnlyError, match="link the one layer"):
        gf.ops.invert(texture)
