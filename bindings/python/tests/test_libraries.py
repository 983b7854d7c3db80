"""PyTorch, CuPy and JAX, both ways."""

import gc
import os
import runpy
import sys
import weakref
from types import SimpleNamespace

import gpuframe as gf
import numpy as np
import pytest
from support import EXAMPLES, library, nchw, on, on_thread, picture, run_code, same


@pytest.fixture(params=["torch-cpu", "torch-cuda", "cupy-cuda", "jax-cpu", "jax-cuda"])
def peer(request):
    """A library on a device: `put` and `get` move a NumPy array, and `take` is its from_dlpack."""
    name, _, where = request.param.partition("-")
    device = request.getfixturevalue("cuda") if where == "cuda" else gf.Device("cpu")
    it = library(name)
    if name == "torch":
        own, take = it.device(where), it.from_dlpack
        put, get = lambda a: it.tensor(a, device=own), lambda a: a.cpu().numpy()
    elif name == "cupy":
        own, take, put, get = it.cuda.Device(0), it.from_dlpack, it.asarray, it.asnumpy
    else:
        own, take, get = it.devices(where)[0], it.numpy.from_dlpack, np.asarray
        put = lambda a: it.device_put(a, own)
    half = it.numpy.float16 if name == "jax" else it.float16
    return SimpleNamespace(
        name=name, device=device, own=own, put=put, get=get, take=take, half=half
    )


def test_an_array_goes_in_and_its_result_comes_back(peer):
    tensor = gf.frame(peer.put(picture()), format="rgba8").to_tensor(dtype=peer.half)
    assert tensor.device == peer.device == gf.Device(peer.own)
    result = peer.take(tensor)
    del tensor
    assert result.dtype == peer.half
    same(peer.get(result), nchw(picture()), 1e-3)


def test_views_give_the_right_pixels(peer):
    pixels = picture()
    views = [
        lambda a: a[3:19, 5:30],
        lambda a: a[1::2, ::3],
        lambda a: a[..., 1:],
        lambda a: a[..., 2],
    ]
    views += [lambda a: a.swapaxes(0, 1), lambda a: a.swapaxes(0, 2).swapaxes(1, 2)]
    if peer.name != "torch":
        views += [lambda a: a[::-1], lambda a: a[:, ::-1, 2::-1], lambda a: a.swapaxes(0, 1)[::-1]]
    for view in views:
        expected = pixels if view(pixels).shape[0] == 4 else view(pixels)
        same(gf.frame(view(peer.put(pixels))).to_image(), expected)


def test_padded_rows_are_honoured_both_ways(peer):
    stored = np.full((4, 1376, 4), 0xEE, np.uint8)
    stored[:, :1366] = np.arange(1, 5)[:, None, None]
    frame = gf.frame(peer.put(stored)[:, :1366], "bgra8")
    image = frame.to_image(out=gf.Image((1366, 4), "bgra8", device=peer.device, pitch=5504))
    # JAX takes only dense arrays.
    result = peer.take(
        image.to_tensor(dtype="u8", layout="hwc", channels="bgra") if peer.name == "jax" else image
    )
    same(peer.get(result).reshape(4, 1366, 4), stored[:, :1366])
    if peer.name != "jax":
        assert (result.stride() if peer.name == "torch" else result.strides) == (5504, 4, 1)
        floats = peer.put(np.full((9, 128), 1000, np.float32))
        floats[:, :27] = 1
        assert gf.frame(floats[:, :27].reshape(9, 9, 3)).to_tensor().numpy().sum() == 243


@pytest.mark.parametrize("offset", [0, 1])
def test_a_permuted_tensor_goes_into_a_texture(peer, gl, offset):
    whole = np.zeros((3, 2 + offset, 4 + offset), np.uint8)
    whole[:, offset:, offset:] = np.arange(24).reshape(3, 2, 4)
    permuted, scene = (
        peer.put(whole)[:, offset:, offset:].swapaxes(0, 1).swapaxes(1, 2),
        gl.texture((4, 2), 4),
    )
    with gf.gl.link(scene, device=peer.own, orientation="top-down") as texture:
        texture.copy_from_tensor(permuted, layout="hwc")
        texture.context.close()
    pixels = np.frombuffer(scene.read(), np.uint8).reshape(2, 4, 4)
    assert (pixels[0, 0, :3].tolist(), pixels[1, 3, :3].tolist()) == ([0, 8, 16], [7, 15, 23])


def test_out_is_filled_in_place_unless_it_is_immutable(peer):
    frame, out = on(peer.device, picture()), peer.put(np.zeros((2, 3, 23, 37), np.float16))
    if peer.name == "jax":
        with pytest.raises(gf.ReadOnlyError):
            frame.to_tensor(out=out[1])
    else:
        frame.to_tensor(out=out[1])
        same(peer.get(out), [np.zeros((3, 23, 37)), nchw(picture())[0]], 1e-3)


def test_a_buffer_that_is_too_short_is_refused(peer):
    with pytest.raises(gf.BufferTooSmallError, match="has 100 bytes"):
        gf.frame(peer.put(np.zeros(4096, np.uint8))[:100], "rgba8", size=(6, 5))


def test_boxes_stay_in_their_library(peer):
    transform = on(peer.device, picture(128, 72)).to_tensor(size=64, fit="letterbox").transform
    boxes = peer.put(np.float16([[1, 14, 33, 50, 0.5, 7]]))
    mapped = transform.map_boxes(boxes)
    assert type(mapped) is type(boxes) and mapped.device == boxes.device
    same(peer.get(mapped), [[2, 0, 66, 72, 0.5, 7]])


def test_a_kept_tensor_outlives_its_source_and_its_thread(peer):
    feed, kept = gf.Feed(peer.device, depth=3), []
    for n in range(1, 41):
        feed.push(np.full((64, 64), n, np.uint8))
        kept.append(peer.take(feed.source.next().to_tensor(dtype="uint8")))
        on_thread(lambda: kept.__delitem__(slice(1, None)))
    feed.source.close()
    gc.collect()
    peer.device.trim()
    assert (peer.get(kept[0]) == 1).all()


def test_torch_edits_a_texture_in_place(torch, gl, device):
    scene = gl.texture((37, 23), 4, picture()[::-1].tobytes())
    with gf.gl.link(scene, device=device) as texture:
        with texture.edit("rgb8") as frame:
            torch.from_dlpack(frame)[2:5, :, 0] = 9
        texture.context.close()
    expected = picture()
    expected[2:5, :, 0] = 9
    same(np.frombuffer(scene.read(), np.uint8).reshape(23, 37, 4)[::-1], expected)


def test_a_torch_out_is_followed_as_it_changes_and_is_not_kept(torch, device):
    frame, out = on(device, picture(23, 23)), torch.zeros(3, 23, 23, device=str(device))
    for change in (torch.zero_, torch.zero_, lambda x: x.transpose_(1, 2), lambda x: x.set_(x * 0)):
        change(out)
        result = frame.to_tensor(out=out)
        same(out.cpu(), nchw(picture(23, 23))[0], 1e-6)
    alive = weakref.ref(out)
    del out
    view = torch.from_dlpack(result)
    del result
    same(view.cpu(), nchw(picture(23, 23))[0], 1e-6)
    del view
    assert alive() is None


def test_torchs_odd_tensors(torch, device):
    tensor = on(device, picture()).to_tensor(dtype=torch.bfloat16)
    result = torch.from_dlpack(tensor)
    same(result.float().cpu(), nchw(picture()), 2**-8)
    same(gf.frame(result.clone().requires_grad_()).to_image("rgb8"), picture()[..., :3], 1)
    assert torch.from_dlpack(tensor, copy=True).data_ptr() != result.data_ptr()
    for odd in (
        torch.zeros(5, 7, device="meta"),
        torch.zeros(5, 7).to_sparse(),
        torch.zeros(5, 7).double(),
    ):
        with pytest.raises(gf.WrongTypeError):
            gf.frame(odd)


def test_the_cuda_array_interface_goes_both_ways(cuda, cupy, torch):
    image = on(cuda, picture())
    for result in (cupy.asarray(image).get(), torch.as_tensor(image, device="cuda").cpu()):
        same(result, picture())
    flipped = cupy.asarray(picture())[::-1]
    only = SimpleNamespace(__cuda_array_interface__=flipped.__cuda_array_interface__)
    same(gf.frame(only), picture()[::-1])


def test_arrays_that_are_left_at_exit_do_no_harm(cuda, cupy, torch):
    code = """
        import cupy, torch, gpuframe as gf
        frames = [gf.frame(torch.ones(9, 9, device="cuda")), gf.frame(cupy.ones((9, 9), "f4"))]
        with cupy.cuda.Stream() as stream:
            left = [take(f.to_tensor(stream=stream)) for f in frames for take in (torch.from_dlpack, cupy.from_dlpack, cupy.asarray)]
        left += [left, gf.frame(left[0]), gf.Stream.from_raw(stream)]
        print(int(left[0].sum()))
    """
    assert run_code(code) == "243\n"


def test_photographs_drawn_with_gl_are_classified_as_through_pillow(cuda, gl, monkeypatch, capsys):
    library("timm")
    folder = library("skimage").data.data_dir
    names = ["astronaut.png", "chelsea.png", "coffee.png", "rocket.jpg", "motorcycle_left.png"]
    weights = [f"--weights={it}" for it in [os.environ.get("GPUFRAME_RESNET")] if it]
    monkeypatch.setattr(
        sys, "argv", ["", *weights, *(os.path.join(folder, name) for name in names)]
    )
    runpy.run_path(str(EXAMPLES / "classify_gl.py"))["gl"].release()
    rows = [line.split("\t")[1:] for line in capsys.readouterr().out.splitlines()]
    print(*rows, sep="\n")
    routes, ours, pillows = zip(*rows, strict=True)
    # ModernGL's textures are mutable.
    assert all(it.startswith("gl to cuda:0: read: 1 GPU copy; write: 1 GPU copy") for it in routes)
    assert ours == pillows and len(set(ours)) == len(names)
    assert "cat" in ours[1] and "espresso" in ours[2]
