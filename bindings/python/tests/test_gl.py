"""Links, loans and rings, on ModernGL's textures, checked by OpenGL's own readback."""

import ctypes
import sys

import gpuframe as gf
import numpy as np
import pytest
from support import EXAMPLES, nchw, need, on, on_thread, picture, run, run_code, same


def texture_of(gl, pixels):
    return gl.texture(pixels.shape[1::-1], 4, pixels[::-1].tobytes())


def read(texture):
    return np.frombuffer(texture.read(), np.uint8).reshape(texture.height, texture.width, 4)[::-1]


def textures():
    """The textures that the current context has."""
    library = ctypes.CDLL("opengl32" if sys.platform == "win32" else "libGL.so.1")
    return {name for name in range(1, 200) if library.glIsTexture(name) & 0xFF}


@pytest.fixture
def linked(gl, device):
    scene = texture_of(gl, picture())
    with gf.gl.link(scene.glo, device=device) as texture:
        context = texture.context
        yield scene, texture
        context.close()


def test_a_texture_becomes_an_upright_tensor(linked, device):
    _, texture = linked
    assert (texture.size, texture.format, texture.is_writable) == ((37, 23), "rgba8", True)
    same(texture.to_tensor(dtype="float16"), nchw(picture()), 1e-3)
    same(texture.to_image("bgr8"), picture()[..., 2::-1])
    route = texture.route
    assert (route.api, route.device, route.read.host_copies) == ("gl", device, not device.is_cuda)
    assert str(route).startswith(f"gl to {device}")


def test_a_tensor_and_a_frame_go_into_a_texture(linked, device):
    scene, texture = linked
    other = picture(seed=1)
    texture.copy_from_tensor(on(device, other).to_tensor(mean=0.5), mean=0.5)
    same(read(scene), np.dstack([other[..., :3], picture()[..., 3]]))
    texture.copy_from(on(device, other))
    same(read(scene), other)
    transform = texture.copy_from(on(device, picture(11, 23)), fit="letterbox", pad=0)
    assert transform.content == (13, 0, 11, 23)
    same(read(scene)[:, 13:24], picture(11, 23))
    assert not read(scene)[:, :13, :3].any()


def test_link_options_and_other_resources(gl, device):
    scene = texture_of(gl, picture())
    options = {"orientation": "top-down", "format": "bgra8", "visible": (1, 2, 9, 7)}
    texture = gf.gl.link(scene, device=device, always_copy=True, **options)
    same(texture.to_image("rgb8"), picture()[::-1][2:9, 1:10, 2::-1])
    layers = gl.texture_array((37, 23, 2), 4, np.stack([picture(), picture(seed=1)]).tobytes())
    same(gf.gl.link(layers, device=device, layer=1).to_image(), picture(seed=1)[::-1])
    samples = gl.renderbuffer((9, 5), samples=4)
    framebuffer = gl.framebuffer(samples, gl.depth_renderbuffer((9, 5), samples=4))
    framebuffer.use()
    framebuffer.clear(10 / 255, 20 / 255, 30 / 255, 1, depth=0.25)
    for link in (gf.gl.link(samples, device=device), gf.gl.link_framebuffer(device=device)):
        same(link.to_image("rgb8"), np.tile([10, 20, 30], (5, 9, 1)))
    depth = gf.gl.link_framebuffer(depth=True, device=device)
    same(depth.to_image(), np.full((5, 9), 0.25), 1e-6)
    with pytest.raises(gf.WrongTypeError, match="Framebuffer is no texture"):
        gf.gl.link(framebuffer, device=device)
    with pytest.raises(gf.InvalidResourceError, match="9999"):
        gf.gl.link(9999, device=device)
    texture.context.close()


def test_an_edit_reaches_the_texture_unless_it_fails(linked):
    scene, texture = linked
    with texture.edit() as frame:
        gf.ops.invert(frame.crop((2, 3, 5, 7)))
    expected = picture()
    expected[3:10, 2:7, :3] ^= 255
    same(read(scene), expected)
    with pytest.raises(ZeroDivisionError), texture.edit("rgb8") as frame:
        gf.ops.invert(frame)
        raise ZeroDivisionError
    same(read(scene), expected)
    gf.ops.swap_rb(texture)
    same(read(scene), expected[..., [2, 1, 0, 3]])


def test_a_loan_with_a_format_is_an_array_that_outlives_it(linked, device):
    scene, texture = linked
    with texture.edit("bgr8") as frame:
        kept = gf.frame(frame.__dlpack__(), "bgr8")
        kept.copy_from(on(device, picture(seed=1)))
    same(read(scene)[..., :3], picture(seed=1)[..., :3])
    for _ in range(3):
        with texture.write("bgr8") as frame:
            frame.copy_from(on(device, picture(seed=2)))
    same(read(scene)[..., :3], picture(seed=2)[..., :3])
    same(kept, picture(seed=1)[..., 2::-1])


def test_a_textures_own_pixels_never_escape(linked):
    _, texture = linked
    with texture.read() as frame:
        copy, part, export = gf.frame(frame.__dlpack__()), frame.crop((1, 1, 2, 2)), frame.export()
        assert texture.size == (37, 23)
        with pytest.raises(gf.BusyError, match="on loan"):
            texture.to_tensor()
        with pytest.raises(gf.ReadOnlyError):
            gf.ops.invert(frame)
    with texture.edit() as edited:
        with pytest.raises(BufferError, match="give the loan a format"):
            edited.__dlpack__()
        gf.ops.invert(edited)
    same(copy, picture())
    for use in (frame.to_tensor, part.numpy, frame.__dlpack__, lambda: export.planes):
        with pytest.raises(gf.ClosedError, match="loan has ended"):
            use()


def test_a_closed_link_or_context_says_so(linked, gl, device):
    _, texture = linked
    other = gf.gl.link(texture_of(gl, picture()), device=device)
    tensor = other.to_tensor()
    other.close()
    with pytest.raises(gf.ClosedError, match="texture was closed"):
        other.to_tensor()
    texture.context.close()
    with pytest.raises(gf.ClosedError, match="context"):
        texture.to_tensor()
    same(tensor, nchw(picture()), 1e-6)


def test_many_textures_share_a_hand_over(linked, gl, device):
    scene, first = linked
    target = texture_of(gl, picture(seed=1))
    second, context = gf.gl.link(target, device=device), first.context
    assert second.context == context
    expected = np.concatenate([nchw(picture(seed=seed)) for seed in (0, 2, 1)])
    same(gf.Convert().run([first, on(device, picture(seed=2)), second]), expected, 1e-6)
    with context.read([first, second]) as frames:
        same(gf.Convert().run(frames), expected[::2], 1e-6)
    with context.read_and_edit([first], [second]) as ([source], [sink]):
        sink.copy_from(source, flip="horizontal")
    same(read(target), picture()[:, ::-1])
    first.copy_from(second)
    same(read(scene), picture()[:, ::-1])
    with pytest.raises(gf.BusyError, match="twice"), context.edit([first, first]):
        pass


def test_a_ring_lends_its_unread_frames_in_order(gl, device):
    scenes = [texture_of(gl, picture()) for _ in range(3)]
    links = [gf.gl.link(scene, device=device) for scene in scenes]
    context = links[0].context
    with gf.Ring(links) as ring:
        for seeds in [(1, 2), (3, 4), (5, 6, 7)]:
            for seed in seeds:
                scenes[ring.acquire()].write(picture(seed=seed)[::-1].tobytes())
            assert ring.unread == len(seeds)
            with ring.read() as frames:
                batch = gf.Convert().run(frames)
            same(batch, np.concatenate([nchw(picture(seed=seed)) for seed in seeds]), 1e-6)
    context.close()


def test_another_thread_is_refused_and_may_collect_the_link(linked, gl, device):
    _, texture = linked
    with pytest.raises(gf.WrongContextError, match="context"):
        on_thread(texture.to_tensor)
    # A multisampled texture's link has a texture of its own, to resolve into.
    scene = gl.texture((37, 23), 4, samples=4)
    texture.to_tensor()
    before, links = textures(), [gf.gl.link(scene, device=device)]
    links[0].to_tensor()
    with_link = textures()
    assert with_link > before
    on_thread(links.clear)
    assert textures() == with_link
    same(texture.to_tensor(), nchw(picture()), 1e-6)
    assert textures() == before, "the next call on the context's thread releases it"
    assert gl.error == "GL_NO_ERROR"


def test_a_headless_context_is_its_own_threads(device):
    with need("gl", lambda: gf.gl.Headless(device=device, size=(7, 5))) as context:
        assert context.renderer
        ctypes.CFUNCTYPE(None, *[ctypes.c_float] * 4)(context.proc_address("glClearColor"))(
            1, 0, 0.2, 1
        )
        ctypes.CFUNCTYPE(None, ctypes.c_uint)(context.proc_address("glClear"))(0x4000)
        texture = gf.gl.link_framebuffer(device=device)
        same(texture.to_image("rgb8"), np.tile([255, 0, 51], (5, 7, 1)))
        with pytest.raises(gf.WrongContextError, match="another thread"):
            on_thread(context.make_current)
    with pytest.raises(gf.ClosedError):
        texture.to_image()


@pytest.mark.parametrize("ending", ["", "gl.release()"])
def test_whatever_is_left_at_exit_does_no_harm(gl, device, ending):
    code = f"""
        import os, sys, threading, time, moderngl, gpuframe as gf
        gl = moderngl.create_context(standalone=True, **{{"linux": {{"backend": "egl"}}}}.get(sys.platform, {{}}))
        texture, lent = (gf.gl.link(gl.texture((9, 5), 4), device="{device}") for _ in range(2))
        tensor, feed = texture.to_tensor(), gf.Feed("{device}")
        cycle = [tensor, tensor.__dlpack__(), tensor.numpy(), gf.frame(tensor), texture.context]
        cycle.append(cycle)
        loan = lent.edit()
        frame = loan.__enter__()
        threading.Thread(target=feed.source.next, daemon=True).start()
        threading.Thread(target=lambda: [cycle[3].to_tensor() for _ in iter(int, 1)], daemon=True).start()
        {ending}
        class Late:
            # It draws the shutdown out, so that the waiting thread looks for Ctrl-C during it.
            def __del__(self, sleep=time.sleep, write=os.write):
                sleep(0.3)
                write(1, b"done")
        sys.late = Late()
    """
    assert run_code(code) == "done"


def test_the_example_runs(gl, device):
    printed = run(EXAMPLES / "gl_to_tensor.py", device)
    assert f"[1, 3, 640, 640] on {device}> [1. " in printed and "[960.0, 540.0]" in printed


def test_a_link_shows_which_kind_of_name_it_took(gl):
    texture, renderbuffer = gl.texture((4, 2), 4), gl.renderbuffer((6, 3))
    assert f"4x2 rgba8 of texture {texture.glo}," in repr(gf.gl.link(texture.glo, device="cpu"))
    link = gf.gl.link(renderbuffer.glo, renderbuffer=True, device="cpu")
    assert f"6x3 rgba8 of renderbuffer {renderbuffer.glo}," in repr(link)
