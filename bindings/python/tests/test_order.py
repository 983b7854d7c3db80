"""Streams stay in order across libraries.

Each test stalls the side that must be waited for. Each has a control with the wait removed, which must go
wrong, to show that the stall would catch a fault.
"""

import _thread
import contextlib
import gc
import threading
import weakref
from types import SimpleNamespace

import gpuframe as gf
import numpy as np
import pytest
from support import library, on

CONVERT = gf.Convert(channels="gray", dtype="uint8")


def stall(handle, milliseconds):
    torch = library("torch")
    with torch.cuda.stream(torch.cuda.ExternalStream(handle)):
        torch.cuda._sleep(milliseconds * 2_000_000)


def pause(n):
    return 50 if n <= 4 else 1


class Unheard:
    """Hides the consumer's stream, and so removes the wait."""

    def __init__(self, tensor):
        self.tensor, self.__dlpack_device__ = tensor, tensor.__dlpack_device__

    def __dlpack__(self, stream=None, **asked):
        return self.tensor.__dlpack__(**asked)


@pytest.fixture(params=["torch", "cupy", "torch-interface", "cupy-interface"])
def side(request, cuda, torch):
    """A library at work on a non-blocking stream of its own."""
    by_interface = request.param.endswith("interface")
    if request.param.startswith("torch"):
        stream = torch.cuda.Stream()
        it = SimpleNamespace(handle=stream.cuda_stream, current=lambda: torch.cuda.stream(stream))
        it.dlpack, it.interface = torch.from_dlpack, lambda x: torch.as_tensor(x, device="cuda")
        it.zeros = lambda *shape: torch.zeros(shape, dtype=torch.uint8, device="cuda")
        it.fill = torch.Tensor.fill_
    else:
        cupy = library("cupy")
        stream = cupy.cuda.Stream(non_blocking=True)
        it = SimpleNamespace(handle=stream.ptr, current=lambda: stream)
        it.dlpack, it.interface = cupy.from_dlpack, cupy.asarray
        it.zeros, it.fill = lambda *shape: cupy.zeros(shape, "u1"), cupy.ndarray.fill
    it.take = it.interface if by_interface else it.dlpack
    it.take_unheard = lambda tensor: it.dlpack(Unheard(tensor))
    yield it
    torch.cuda.synchronize()


@pytest.fixture
def numbered(cuda):
    return [on(cuda, np.full((64, 64), n, np.uint8)) for n in range(201)]


def wrong(sums):
    library("torch").cuda.synchronize()
    return sum(int(total) != 4096 * n for n, total in enumerate(sums, 1))


def warmed(run):
    """Loading a kernel or growing a pool waits for the whole GPU, which would hide a race."""
    run()
    return run()


def test_a_consumer_waits_for_a_slow_producer(side, cuda, numbered):
    def run(take, count):
        sums = []
        with side.current():
            for n in range(1, count + 1):
                stall(cuda.stream.handle, pause(n))
                sums.append(take(CONVERT.run(numbered[n])).sum())
        return wrong(sums)

    assert warmed(lambda: run(side.take_unheard, 3)) > 0
    assert run(side.take, 200) == 0


def test_reuse_waits_for_a_slow_consumer(side, cuda, numbered):
    def run(take, count, out=None):
        sums = []
        with side.current():
            for n in range(1, count + 1):
                taken = take(CONVERT.run(numbered[n], out=out))
                stall(side.handle, pause(n))
                sums.append(taken.sum())
                del taken
        return wrong(sums)

    # The pool waits even for streams that it has not heard of, so the control does its own reusing.
    kept = gf.Tensor.zeros((1, 1, 64, 64), "uint8")
    assert warmed(lambda: run(side.take_unheard, 4, kept)) > 0
    assert run(side.take, 200) == 0


def test_a_kept_view_follows_a_buffer_that_is_filled_again(side, cuda, numbered):
    def run(take, count):
        out, sums = gf.Tensor.zeros((1, 1, 64, 64), "uint8"), []
        with side.current():
            view = take(out)
            for n in range(1, count + 1):
                CONVERT.run(numbered[n], out=out, stream=cuda.stream)
                stall(side.handle if n % 2 else cuda.stream.handle, pause(n))
                sums.append(view.sum())
        return wrong(sums)

    assert warmed(lambda: run(side.take_unheard, 3)) > 0
    assert run(side.take, 40) == 0


@pytest.mark.parametrize("side", ["torch", "cupy"], indirect=True)
@pytest.mark.parametrize("slow", ["library", "ours"])
@pytest.mark.parametrize("kept", [False, True])
def test_an_input_is_read_between_its_librarys_writes(side, cuda, torch, slow, kept):
    pixels, outs = side.zeros(64, 64), [gf.Tensor.zeros((1, 1, 64, 64), "u8") for _ in range(20)]

    def run(count, **options):
        # Made while another stream is current.
        frame = gf.frame(pixels, **options)
        torch.cuda.synchronize()
        with side.current():
            for n in range(1, count + 1):
                stall(side.handle if slow == "library" else cuda.stream.handle, pause(n))
                side.fill(pixels, n)
                source = frame if kept or options else gf.frame(pixels)
                CONVERT.run(source, out=outs[n - 1], stream=cuda.stream)
        return wrong([out.numpy().sum() for out in outs[:count]])

    # Told that the array is used on our stream, we wait for no other.
    assert warmed(lambda: run(3, stream=cuda.stream)) > 0
    assert run(20) == 0


def test_jax_waits_and_is_waited_for(cuda, numbered, torch):
    jax, sums = library("jax"), []
    # The result hangs on an argument's products, so the compiler cannot leave them out.
    ones = jax.numpy.ones((8192, 8192))
    slow = jax.jit(lambda x, w: jax.numpy.where((w @ w @ w @ w).min() > 0, x, 0))
    blank = jax.numpy.zeros((1, 1, 64, 64), "uint8")
    slow(blank, ones).block_until_ready()
    assert not slow(blank, ones).is_ready(), "JAX does not stall"
    for n in range(1, 21):
        stall(cuda.stream.handle, pause(n))
        there = slow(jax.numpy.from_dlpack(CONVERT.run(numbered[n])), ones)
        sums.append(CONVERT.run(there[0, 0]))
    assert wrong([total.numpy().sum() for total in sums]) == 0


def test_a_stream_that_its_owner_destroys_is_not_kept(cuda, cupy, torch, numbered):
    for n in range(1, 41):
        stream = cupy.cuda.Stream(non_blocking=True)
        external = torch.cuda.stream(torch.cuda.ExternalStream(stream.ptr))
        with stream, external if n % 2 else contextlib.nullcontext():
            array = (torch if n % 2 else cupy).from_dlpack(CONVERT.run(numbered[n]))
            result = CONVERT.run(gf.frame(array), stream=stream.ptr if n % 3 else None)
        del stream, external
        gc.collect(0)
        del array
        assert result.numpy().sum() == 4096 * n


def test_a_stream_that_is_given_is_kept_alive(cuda, cupy, numbered):
    class Owner:
        def __init__(self):
            self.stream = cupy.cuda.Stream()
            self.ptr = self.stream.ptr

    owner = Owner()
    alive, frame = weakref.ref(owner), numbered[7].on(owner)
    del owner
    result = CONVERT.run(frame)
    assert alive() is not None
    del frame
    assert result.numpy().sum() == 4096 * 7
    assert alive() is None


def test_a_conversion_is_captured_in_torchs_graph(cuda, torch):
    pixels, out = (torch.zeros(64, 64, dtype=torch.uint8, device="cuda") for _ in range(2))
    CONVERT.run(pixels, out=out)
    frame, graph = gf.frame(pixels), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        CONVERT.run(frame, out=out)
    pixels.fill_(5)
    assert out.sum() == 0
    graph.replay()
    assert out.sum() == 4096 * 5


def test_an_antialiased_batch_is_captured_with_no_warm_up(cuda, torch):
    def noise(height, width):
        return torch.randint(0, 256, (height, width, 3), dtype=torch.uint8, device="cuda")

    def shrunk(pixels):
        planes = pixels.permute(2, 0, 1)[None].float().cpu() / 255
        return torch.nn.functional.interpolate(planes, (24, 32), mode="bilinear", antialias=True)

    sources, out = [noise(90, 120), noise(61, 75)], torch.zeros(2, 3, 24, 32, device="cuda")
    convert = gf.Convert(size=(32, 24), filter="antialias")
    graph, stream = torch.cuda.CUDAGraph(), torch.cuda.Stream()
    with torch.cuda.graph(graph, stream=stream):
        convert.run(sources, out=out)
    with torch.cuda.stream(stream):
        for size in (50, 70):
            convert.run([noise(size, 200), noise(200, size), noise(size, size)])
            for source in sources:
                source.random_(0, 256)
            graph.replay()
            wanted = torch.cat([shrunk(source) for source in sources])
            assert (out.cpu() - wanted).abs().max() < 1.5 / 255


@pytest.mark.parametrize("wait", ["synchronize", "tensor", "frame"])
def test_a_wait_for_the_gpu_hears_ctrl_c(cuda, torch, numbered, wait):
    tensor, stream = CONVERT.run(numbered[1]), torch.cuda.ExternalStream(cuda.stream.handle)
    call = {
        "synchronize": cuda.stream.synchronize,
        "tensor": tensor.numpy,
        "frame": numbered[1].numpy,
    }[wait]
    call()
    stall(cuda.stream.handle, 700)
    with pytest.raises(KeyboardInterrupt):
        threading.Timer(0.05, _thread.interrupt_main).start()
        call()
    assert not stream.query(), "it did not wait for the end"
    stream.synchronize()
