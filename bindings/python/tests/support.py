"""What the tests need, and pictures for them."""

import ctypes
import importlib
import os
import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import gpuframe as gf
import numpy as np
import pytest

REQUIRED = {name.strip() for name in os.environ.get("GPUFRAME_REQUIRE", "").lower().split(",")}
EXAMPLES = Path(__file__).parent.parent / "examples"


def lacks(name, reason):
    """Skips, or fails if GPUFRAME_REQUIRE names what is lacking."""
    (pytest.fail if name.lower() in REQUIRED else pytest.skip)(f"no {name}: {reason}")


def need(name, make):
    try:
        return make()
    except (ImportError, gf.UnavailableError) as error:
        lacks(name, error)


def library(name):
    return need(name, lambda: importlib.import_module(name))


def picture(width=37, height=23, channels=4, dtype=np.uint8, seed=0):
    """Noise, so that no flip, shift or exchange of channels goes unseen."""
    random, shape = np.random.default_rng(seed), (height, width, channels)[: 2 + (channels > 1)]
    if np.dtype(dtype).kind == "f":
        return random.random(shape).astype(dtype)
    return random.integers(0, np.iinfo(dtype).max, shape, dtype, endpoint=True)


def on(device, array, format=None, **options):
    frame = gf.frame(array, format, **options)
    return frame.upload(device) if device.is_cuda else frame


def nchw(pixels):
    return pixels[..., :3].transpose(2, 0, 1)[None] / 255


def same(got, expected, within=0):
    got = got.numpy() if isinstance(got, gf.Frame | gf.Tensor | gf.PlaneView) else np.asarray(got)
    assert got.shape == np.shape(expected)
    np.testing.assert_allclose(got.astype(float), np.asarray(expected, float), 0, within)


def on_thread(work):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(work).result()


def run(*args):
    """Runs Python, which must succeed with nothing on stderr; gives what it printed."""
    done = subprocess.run(
        [sys.executable, *map(str, args)], capture_output=True, text=True, timeout=120, check=False
    )
    assert (done.returncode, done.stderr) == (0, ""), done.stderr
    return done.stdout


def run_code(code):
    return run("-c", textwrap.dedent(code))


def driver():
    return ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
