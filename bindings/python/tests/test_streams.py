"""With no stream named, our work goes where the caller's does, and memory is safe on any."""

import threading

import gpuframe as gf
import numpy as np
import pytest
from support import library, on

CONVERT = gf.Convert(channels="gray", dtype="uint8")


def test_memory_from_dlpack_is_safe_on_a_side_stream(torch, cuda):
    numbered, side = (
        [on(cuda, np.full((64, 64), n, np.uint8)) for n in range(201)],
        torch.cuda.Stream(),
    )

    def wrong(take, count):
        sums = []
        for n in range(1, count + 1):
            y = take(numbered[n])
            side.wait_stream(torch.cuda.current_stream())
            y.record_stream(side)
            with torch.cuda.stream(side):
                torch.cuda._sleep(2_000_000)
                sums.append(y.sum())
            del y
        was_ahead = not side.query()
        torch.cuda.synchronize()
        return sum(int(total) != 4096 * n for n, total in enumerate(sums, 1)), was_ahead

    # The control keeps one buffer, as a pool that did not wait would.
    kept = gf.Tensor.zeros((1, 1, 64, 64), "uint8")
    for _ in range(2):
        unsafe = wrong(lambda frame: torch.from_dlpack(CONVERT(frame, out=kept)), 10)
        wrong(lambda frame: torch.from_dlpack(CONVERT(frame)), 10)
    allocations = cuda.stats().allocations
    assert unsafe[0] > 0
    assert wrong(lambda frame: torch.from_dlpack(CONVERT(frame)), 200) == (0, True)
    assert cuda.stats().allocations == allocations


def test_another_threads_capture_survives_our_exports(torch, cuda):
    frame, turn = on(cuda, np.full((64, 64), 3, np.uint8)), threading.Barrier(2, timeout=60)
    graph, x, replayed = torch.cuda.CUDAGraph(), torch.ones(4, device="cuda"), []

    def capture():
        turn.wait()
        with torch.cuda.graph(graph, capture_error_mode="relaxed"):
            x.add_(1)
            turn.wait()
            turn.wait()
        graph.replay()
        replayed.extend(x.tolist())

    thread = threading.Thread(target=capture)
    thread.start()
    torch.from_dlpack(CONVERT(frame))
    turn.wait()
    turn.wait()
    for _ in range(5):
        torch.from_dlpack(CONVERT(frame))
    turn.wait()
    thread.join()
    assert replayed == [2] * 4


@pytest.mark.parametrize("name", ["torch", "cupy"])
def test_a_texture_works_on_the_current_stream_from_the_first_frame(gl, torch, cuda, name):
    """Work that went on the device's own stream would be held up there."""
    scene = gl.texture((64, 64), 1, bytes([5]) * 4096)
    if name == "torch":
        side = torch.cuda.Stream()
        current, take = torch.cuda.stream(side), torch.from_dlpack
    else:
        current = side = library("cupy").cuda.Stream(non_blocking=True)
        take = library("cupy").from_dlpack

    out = gf.Tensor.zeros((1, 1, 64, 64), "uint8")

    def use(texture):
        gf.ops.invert(texture)
        CONVERT(texture, out=out)
        return int(view.max())

    with current:
        view = take(out)
        assert use(gf.gl.link(scene)) == 250
        texture, own = gf.gl.link(scene), torch.cuda.ExternalStream(cuda.stream.handle)
        torch.cuda.synchronize()
        with torch.cuda.stream(own):
            torch.cuda._sleep(1_000_000_000)
        assert (use(texture), own.query()) == (5, False)
    torch.cuda.synchronize()
