"""The caller's own CUDA C++, and Python's values as its arguments."""

import ctypes

import gpuframe as gf
import numpy as np
import pytest
from support import driver, need, on, picture, same

DIM = """float4 dim(float4 c, gf::Pixel at, float gain, int from) {
    return at.x < from ? c : float4{c.x * gain, c.y * gain, c.z * gain, c.w};
}"""


def dimmed():
    expected = picture().astype(float)
    expected[:, 11:, :3] /= 2
    return expected


def test_source_compiles_with_no_gpu_and_errors_give_its_lines():
    assert ".entry dim" in need("nvrtc", lambda: gf.Kernel.compile_ptx(DIM, "dim"))
    with pytest.raises(gf.InvalidArgumentError, match=r"kernel\.cu\(2\)"):
        gf.Kernel.compile_ptx("__global__ void f() {\n nonsense; }", "f")
    assert "GF_EXPORT" in gf.Kernel.HEADER


def test_a_function_runs_on_frames_and_textures(cuda, nvrtc, gl):
    for kernel in (
        gf.Kernel(DIM, "dim"),
        gf.Kernel.from_code(gf.Kernel.compile_ptx(DIM, "dim"), "dim"),
    ):
        image = on(cuda, picture())
        kernel.apply(image, 0.5, 11)
        same(image, dimmed(), 0.51)
    scene = gl.texture((37, 23), 4, picture().tobytes())
    with gf.gl.link(scene) as texture:
        dispatch = texture.apply(kernel, np.float32(0.5), ctypes.c_int(11))
        assert dispatch.reason and not dispatch.is_in_queue
    same(np.frombuffer(scene.read(), np.uint8).reshape(23, 37, 4), dimmed(), 0.51)
    with pytest.raises(gf.WrongTypeError, match="argument 1"):
        kernel.apply(image, 0.5, 0.5)
    with pytest.raises(gf.WrongDeviceError, match="cpu"):
        kernel.apply(picture(), 0.5, 11)


def test_the_grid_is_that_of_the_frame_that_is_written(cuda, nvrtc):
    source = """__global__ void tile(gf::Image<const uchar2> from, gf::Image<float> to, float gain, float2 add) {
        int2 p = gf::position();
        if (to.contains(p.x, p.y)) to.set(p.x, p.y, gain * from.get(p.x % 5, p.y % 3).y + add.y);
    }"""
    chroma = picture(5, 3, 2)
    video, floats = on(cuda, [picture(10, 6, 1), chroma], "nv12"), gf.Image((100, 30), "r32f")
    gf.Kernel(source, "tile").launch(video.plane(1), floats, 2, (ctypes.c_float * 2)(0, 0.5))
    same(floats, np.tile(chroma[..., 1], (10, 20)) * 2.0 + 0.5)


def test_arrays_are_pointers_in_order_with_their_library(cuda, nvrtc, torch):
    source = """__global__ void add(const float* a, const int* b, float* sum, bool negate) {
        int i = blockIdx.x * blockDim.x + threadIdx.x;
        sum[i] = (a[i] + b[i]) * (negate ? -1 : 1);
    }"""
    kernel, a = gf.Kernel(source, "add"), torch.rand(96, device="cuda")
    b, total = torch.arange(96, dtype=torch.int32, device="cuda"), torch.empty_like(a)
    kernel.launch(a, b, total, True, blocks=3, threads=(32, 1))
    assert torch.equal(total, -(a + b))
    with pytest.raises(gf.WrongTypeError, match="strides"):
        kernel.launch(a[::2], b, total, True, blocks=1, threads=32)
    with pytest.raises(gf.WrongTypeError, match="int64, and the kernel takes f32"):
        kernel.launch(b.long(), b, total, True, blocks=1, threads=32)
    with pytest.raises(gf.WrongTypeError, match="argument 0"):
        kernel.launch(a.half(), b, total, True, blocks=1, threads=32)


def test_a_rigs_set_and_a_list_are_texture_objects(cuda, nvrtc):
    source = """__global__ void mix(gf::Array<gf::TextureObjects, 2> cameras, cudaTextureObject_t third, gf::Image<float> to) {
        int2 p = gf::position();
        float a = tex2D<float>(cameras[0].textures[0], p.x, p.y), b = tex2D<float>(cameras[1].textures[0], p.x, p.y);
        if (to.contains(p.x, p.y)) to.set(p.x, p.y, 255 * (a - 2 * b + 3 * tex2D<float>(third, p.x, p.y)));
    }"""
    a, b, c = (picture(channels=1, seed=seed) for seed in range(3))
    feeds = [gf.Feed(), gf.Feed()]
    rig = gf.Rig([feed.source for feed in feeds], 10)
    feeds[0].push(a)
    feeds[1].push(b)
    frames = rig.next(5)
    for cameras in (frames, list(frames)):
        out = gf.Image((37, 23), "r32f")
        gf.Kernel(source, "mix").launch(cameras, gf.Arg.texture(on(cuda, c)), out)
        same(out, a - 2.0 * b + 3.0 * c, 1e-2)
    source = """__global__ void less(gf::Array<gf::Colors, 2> cameras, gf::Image<float> out) {
        int2 p = gf::position();
        if (!out.contains(p.x, p.y)) return;
        out.set(p.x, p.y, 255 * (cameras[0].get(p.x, p.y).x - cameras[1].get(p.x, p.y).y));
    }"""
    gf.Kernel(source, "less").launch(frames, out)
    same(out, a - 1.0 * b, 1e-2)
    with frames.export() as memory:
        assert (
            np.frombuffer(memory.texture_objects(), np.uint32).reshape(2, 14)[:, 12:].tolist()
            == [[37, 23]] * 2
        )


def test_a_cuda_array_is_a_frame_and_a_surface(cuda, nvrtc, torch):
    torch.zeros(1, device="cuda")
    handle, bytes_, load_store = ctypes.c_void_p(), 1, 2
    desc = (ctypes.c_uint64 * 5)(37, 23, 0, bytes_ | 1 << 32, load_store)
    assert driver().cuArray3DCreate_v2(ctypes.byref(handle), desc) == 0
    frame = gf.Frame.from_cuda_arrays([handle], (37, 23), "gray8")
    source = """__global__ void ramp(cudaSurfaceObject_t to) {
        int2 p = gf::position();
        if (p.x < 37 && p.y < 23) surf2Dwrite<unsigned char>(p.x + 5 * p.y, to, p.x, p.y);
    }"""
    gf.Kernel(source, "ramp").launch(gf.Arg.surface(frame))
    same(frame, np.arange(37) + 5 * np.arange(23)[:, None])
    assert frame.export().planes[0].array == handle.value
    del frame
    assert driver().cuArrayDestroy(handle) == 0
