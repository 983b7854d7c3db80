"""Vulkan's queue, resources, imports and functions."""

import ctypes
import os

import gpuframe as gf
import numpy as np
import pytest
from support import nchw, need, on, picture, same

R8G8B8A8_UNORM, STORAGE, UNDEFINED, GENERAL, ADDRESSED = 37, 8, 0, 1, 0x20000


@pytest.fixture
def queue(device):
    with need("vulkan", lambda: gf.vulkan.Headless(device)) as queue:
        yield queue


def linked(queue, image, device):
    texture = queue.link(image, GENERAL, device=device)
    gf.vulkan.set_layouts(texture, UNDEFINED, GENERAL)
    texture.copy_from(on(device, picture()))
    return texture


def test_raw_handles_reach_the_same_image(queue, device):
    image = queue.create_image((37, 23), R8G8B8A8_UNORM)
    assert linked(queue, image, device).route.api == "vulkan"
    handles = {k: v if k == "family" else ctypes.c_void_p(v) for k, v in queue.handles.items()}
    made_with = {"extensions": gf.vulkan.DEVICE_EXTENSIONS, "timeline_semaphores": True}
    with gf.vulkan.Queue(**handles, **(made_with if device.is_cuda else {})) as adopted:
        assert adopted.adapter_name == queue.adapter_name
        borrowed = gf.vulkan.Image.from_raw(image.handle, (37, 23), R8G8B8A8_UNORM, image.usage)
        texture = adopted.link(borrowed, GENERAL, device=device)
        same(texture.to_tensor(), nchw(picture()), 1e-6)
    with pytest.raises(gf.ClosedError):
        texture.to_tensor()
    with pytest.raises(gf.ClosedError, match="queue was closed"):
        adopted.create_buffer(16)


def test_a_buffer_is_linked_at_an_offset_and_a_pitch(queue, device):
    buffer = queue.create_buffer(64 * 40 * 4)
    queue.link_buffer(buffer, (64, 40), "rgba8", device=device).copy_from(
        on(device, picture(64, 40))
    )
    borrowed = gf.vulkan.Buffer.from_raw(buffer.handle, buffer.nbytes, 3)
    part = queue.link_buffer(borrowed, (37, 23), "rgba8", offset=256 * 2, pitch=256, device=device)
    same(part.to_image(), picture(64, 40)[2:25, :37])


def test_a_link_keeps_its_device(device):
    queue = need("vulkan", lambda: gf.vulkan.Headless(device))
    texture = linked(queue, queue.create_image((37, 23), R8G8B8A8_UNORM), device)
    del queue
    same(texture.to_image(), picture())


def test_an_import_leaves_the_descriptor_to_its_owner():
    with open(os.devnull) as file:
        imported = gf.vulkan.Import(file.fileno(), 4096, bytes(16), dedicated=False)
        with pytest.raises(gf.Error, match="(?i)cuda"):
            imported.link_buffer((8, 8), "rgba8")
        del imported
        assert file.read() == ""
    with pytest.raises(gf.InvalidResourceError, match="not open"):
        gf.vulkan.Import(10**6, 4096, bytes(16), dedicated=False)


@pytest.mark.parametrize("device", ["cuda"], indirect=True)
def test_kernels_run_inside_the_queue(queue, device, nvrtc):
    source = """extern "C" __global__ void fill(unsigned char* to, int n, double step) {
        if (threadIdx.x < n) to[threadIdx.x] = threadIdx.x * step;
    }"""
    function = gf.vulkan.Function(queue, gf.Kernel.compile_ptx(source, "fill"), "fill")
    row = queue.link_buffer(queue.create_buffer(50, ADDRESSED), (50, 1), "gray8")
    assert function.launch(row, 50, np.float64(3), blocks=1, threads=64).is_in_queue
    same(row.to_image(), [np.arange(50) * 3])
    texture = linked(queue, queue.create_image((37, 23), R8G8B8A8_UNORM, STORAGE), device)
    swap = gf.Kernel("float4 swap(float4 c) { return {c.y, c.x, c.z, c.w}; }", "swap")
    assert texture.apply(swap) == gf.Dispatch(is_in_queue=True, reason=None)
    same(texture.to_image(), picture()[..., [1, 0, 2, 3]])
