"""Memory that is not ours moves, overlaps, or is watched by autograd."""

import gc
import weakref

import gpuframe as gf
import numpy as np
import pytest
from support import nchw, on, picture, same


@pytest.fixture
def placed(device, request):
    """Puts an array on the device, as one of NumPy or of PyTorch."""
    if not device.is_cuda:
        return np.copy
    return lambda array: request.getfixturevalue("torch").tensor(array, device="cuda")


def test_a_source_may_overlap_its_target(placed):
    pixels = picture(131, 97)
    array = placed(pixels)
    gf.frame(array).to_image(rotate=180, out=array)
    same(gf.frame(array), pixels[::-1, ::-1])

    array = placed(pixels)
    gf.frame(array[10:]).copy_from(array[:-10])
    same(gf.frame(array), np.concatenate([pixels[:10], pixels[:-10]]))

    array, options = placed(pixels), {"layout": "hwc", "channels": "rgba", "flip": "vertical"}
    gf.frame(array).to_tensor(out=array, **options)
    same(gf.frame(array), pixels[::-1])
    gf.frame(array).copy_from_tensor(array, **options)
    same(gf.frame(array), pixels)


def test_one_crop_of_an_image_fills_another(device):
    pixels = picture(40, 23)
    image = on(device, pixels).to_image()
    image.crop((0, 0, 20, 23)).copy_from(image.crop((20, 0, 20, 23)))
    image.crop((1, 0, 39, 23)).copy_from(image.crop((0, 0, 39, 23)))
    same(image, pixels[:, [20, *range(20, 40), *range(20, 39)]])


def test_a_batch_fills_other_items_of_its_array_but_not_itself(placed):
    pixels = np.stack([picture(channels=3, seed=seed) for seed in range(4)])
    array, convert = placed(pixels), gf.Convert(layout="hwc", dtype="uint8", flip="horizontal")
    convert(array[:2], out=array[2:])
    same(gf.tensor(array), np.concatenate([pixels[:2], pixels[:2, :, ::-1]]))
    with pytest.raises(gf.InvalidArgumentError, match="overlap"):
        convert(array[:2], out=array[1:3])


@pytest.mark.parametrize("change", ["grow", "grow its base", "set", "free"])
def test_a_view_of_a_tensor_that_has_moved_is_an_error(torch, device, change):
    base = torch.zeros((2, 23, 37, 3), dtype=torch.uint8, device=str(device))
    tensor = base[1:] if change == "grow its base" else base
    batch, view = gf.batch(tensor), gf.tensor(tensor)
    item = tensor[0] if change != "set" else tensor[0].clone()
    frame = gf.frame(item).crop((1, 2, 9, 7))
    if change == "set":
        tensor.set_(tensor.clone()), item.set_(item.clone())
    elif change == "free":
        base.untyped_storage().resize_(0)
    else:
        base.resize_(4096, 4096, 3)
    uses = [lambda: gf.ops.invert(frame), frame.numpy, batch.to_tensor, view.numpy]
    for use in uses:
        with pytest.raises(gf.InvalidResourceError, match="view it again"):
            use()


WRITES = {
    "out": lambda x, black: gf.Convert()(black, out=x),
    "a kept out": lambda x, black: gf.Convert()(black, out=gf.tensor(x)),
    "copy_from": lambda x, black: gf.frame(x[0]).copy_from(black),
    "an image's out": lambda x, black: black.to_image(out=x[0]),
    "run_back": lambda x, black: gf.Convert().run_back(black.to_tensor(), x[0]),
    "an op": lambda x, _: gf.ops.invert(x[0]),
}


@pytest.mark.parametrize("write", WRITES)
def test_autograd_hears_of_a_write(torch, device, write):
    black = on(device, np.zeros((23, 37, 3), np.uint8))
    x = torch.ones((1, 3, 23, 37), device=str(device))
    weight = torch.ones((), device=str(device), requires_grad=True)
    loss = (weight * x).mean()
    gf.frame(x[0]).to_tensor()
    loss.backward(retain_graph=True)
    WRITES[write](x, black)
    assert (weight.grad.item(), x.max().item()) == (pytest.approx(1), 0)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


def test_tensors_of_inference_and_with_gradients_are_taken(torch, device):
    frame = on(device, picture())
    with torch.inference_mode():
        x = torch.empty((1, 3, 23, 37), device=str(device))
    frame.to_tensor(out=x)
    same(x.cpu(), nchw(picture()), 1e-6)
    back = on(device, np.zeros((23, 37, 3), np.uint8))
    back.copy_from_tensor(x.clone().requires_grad_() * 1)
    same(back, picture()[..., :3])


def test_an_owner_that_keeps_its_frame_is_collected():
    class Decoder:
        def __init__(self):
            self.pixels = picture()
            address = self.pixels.ctypes.data
            self.frame = gf.Frame.from_address(address, (37, 23), "rgba8", device="cpu", owner=self)
            self.views = self.frame.crop((0, 0, 5, 5)).crop((1, 1, 2, 2)), self.frame.plane(0)

    decoder = Decoder()
    alive, part = weakref.ref(decoder), decoder.frame.crop((1, 2, 9, 7))
    del decoder
    gc.collect()
    assert alive() is not None
    same(part, picture()[2:9, 1:10])
    del part
    gc.collect()
    assert alive() is None


def test_an_array_is_filled_in_the_format_that_is_asked_for():
    pixels, nv12, bgr = picture(38, 24, 3), np.zeros((36, 38), np.uint8), picture(38, 24, 3, seed=1)
    gf.frame(pixels).to_image("nv12", out=nv12)
    same(nv12[:24], pixels @ [0.257, 0.504, 0.098] + 16, 1)
    gf.frame(pixels).to_image("bgr8", out=bgr)
    same(bgr, pixels[..., ::-1])


def test_the_collector_walks_every_kind_of_array(device):
    frame = gf.frame(picture())
    with gf.Feed(device) as feed:
        feed.push(frame)
        arrays = [frame, frame.plane(0), frame.to_image(), frame.to_tensor(), feed.source.next(5)]
    assert [gc.get_referents(it).count(type(it)) for it in arrays] == [1] * 5
