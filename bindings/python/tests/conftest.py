"""Devices, libraries and contexts. What is missing skips a test, unless GPUFRAME_REQUIRE names it."""

import os
import signal
import sys

import gpuframe as gf
import pytest
from support import lacks, library, need

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
# A shell's background job starts with Ctrl-C ignored.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def cuda():
    return need("cuda", lambda: gf.Device("cuda"))


@pytest.fixture(params=["cpu", "cuda"])
def device(request):
    return gf.Device("cpu") if request.param == "cpu" else request.getfixturevalue("cuda")


@pytest.fixture
def torch():
    return library("torch")


@pytest.fixture
def cupy(cuda):
    return library("cupy")


@pytest.fixture
def gl():
    moderngl = library("moderngl")
    backend = {} if sys.platform == "win32" else {"backend": "egl"}
    try:
        context = moderngl.create_context(standalone=True, **backend)
    except Exception as error:  # noqa: BLE001, as ModernGL raises nothing narrower
        lacks("gl", error)
    yield context
    context.release()


@pytest.fixture
def nvrtc(cuda):
    need("nvrtc", lambda: gf.Kernel.compile_ptx("__global__ void f() {}", "f"))
