"""Bad input raises an error that says which thing is wrong."""

import inspect
import pickle
import random
import sys

import gpuframe as gf
import numpy as np
import pytest
from support import on, picture, run_code, same

FRAME = gf.frame(picture())
FROZEN = np.frombuffer(bytes(4 * 3 * 23 * 37), np.float32).reshape(3, 23, 37)
SPLIT = np.lib.stride_tricks.as_strided(np.zeros(99, np.uint16), (5, 5), (11, 2))
CASES = [
    (gf.WrongTypeError, "dtype is float64", lambda: gf.frame(np.zeros((5, 7, 3)))),
    (gf.WrongTypeError, "dtype is complex64", lambda: gf.tensor(np.zeros((5, 7), np.complex64))),
    (gf.WrongTypeError, "dtype is >u2", lambda: gf.frame(np.zeros((5, 7), ">u2"))),
    (gf.WrongTypeError, "dtype is object", lambda: gf.frame(np.zeros((5, 7), object))),
    (
        gf.WrongTypeError,
        "float32, and rgba8 has uint8",
        lambda: gf.frame(picture(dtype="f4"), "rgba8"),
    ),
    (gf.WrongTypeError, "dtype float64", lambda: FRAME.to_tensor(dtype=float)),
    (
        gf.WrongTypeError,
        "makes f16.*holds f32",
        lambda: FRAME.to_tensor(dtype="f16", out=FROZEN.copy()),
    ),
    (gf.WrongTypeError, "bfloat16", lambda: FRAME.to_tensor(dtype="bfloat16").numpy()),
    (gf.WrongTypeError, "a str is no array", lambda: gf.frame("photo.png")),
    (gf.WrongTypeError, 'no option "sise".*size', lambda: gf.Convert(sise=None)),
    (gf.WrongTypeError, r"size is \(6.5, 4\)", lambda: FRAME.to_tensor(size=(6.5, 4))),
    (gf.WrongTypeError, r"crop is \(0\.333.*round", lambda: FRAME.crop((1 / 3,) * 4)),
    (gf.WrongTypeError, "stream is 'x'", lambda: FRAME.to_tensor(stream="x")),
    (gf.InvalidArgumentError, r"size is \(-6, 4\)", lambda: FRAME.to_tensor(size=(-6, 4))),
    (gf.InvalidArgumentError, r"shape \[7\]", lambda: gf.frame(np.zeros(7, np.uint8))),
    (gf.InvalidArgumentError, r"shape \[0, 7\]", lambda: gf.frame(np.zeros((0, 7), np.uint8))),
    (gf.InvalidArgumentError, "has 5 channels", lambda: gf.frame(picture(channels=5))),
    (gf.InvalidArgumentError, "4 channels, and rgb8 has 3", lambda: gf.frame(picture(), "rgb8")),
    (gf.InvalidArgumentError, "is a batch", lambda: gf.frame(np.zeros((2, 5, 7, 3), np.uint8))),
    (gf.InvalidArgumentError, "planes of nv12", lambda: gf.frame(picture(channels=1), "nv12")),
    (
        gf.InvalidArgumentError,
        "plane 1 has the shape",
        lambda: gf.frame([picture(channels=1)] * 2, "nv12"),
    ),
    (gf.InvalidArgumentError, r"strides \(11, 2\)", lambda: gf.frame(SPLIT)),
    (
        gf.InvalidArgumentError,
        "not rows of yuyv",
        lambda: gf.frame(picture(8, 6, 2)[:, ::-1], "yuyv"),
    ),
    (
        gf.InvalidArgumentError,
        r"shape \[3, 23, 37\]",
        lambda: FRAME.to_tensor(size=9, out=FROZEN.copy()),
    ),
    (gf.InvalidArgumentError, "letterbox", lambda: FRAME.to_tensor(fit="contain")),
    (gf.InvalidArgumentError, 'rotation "45"', lambda: FRAME.to_tensor(rotate=45)),
    (gf.InvalidArgumentError, "outside the 37x23", lambda: FRAME.crop((30, 0, 8, 1))),
    (gf.InvalidArgumentError, "0 frames", lambda: gf.Convert().run([])),
    (gf.InvalidArgumentError, 'device "tpu"', lambda: gf.Device("tpu")),
    (gf.InvalidArgumentError, "timeout is -1", lambda: gf.Feed("cpu").source.next(-1)),
    (gf.BufferTooSmallError, "has 9 bytes", lambda: gf.frame(bytes(9), "rgb8", size=(2, 2))),
    (gf.LimitExceededError, "40000x1", lambda: gf.frame(np.zeros((1, 40000), np.uint8))),
    (gf.ReadOnlyError, "only be read", lambda: FRAME.to_tensor(out=FROZEN)),
    (gf.WrongDeviceError, "CPU", lambda: gf.Kernel("", "f", device="cpu")),
    (gf.WrongDeviceError, "CPU", lambda: FRAME.to_tensor(stream=1)),
    (gf.UnavailableError, "(?i)cuda", lambda: gf.Device("cuda:99")),
]


@pytest.mark.parametrize(("kind", "words", "call"), CASES, ids=[case[1] for case in CASES])
def test_an_error_names_its_cause(kind, words, call):
    with pytest.raises(kind, match=words):
        call()
    same(FRAME, picture())


def test_two_devices_are_both_named(cuda):
    with pytest.raises(gf.WrongDeviceError, match=r"cuda:0.*cpu"):
        on(cuda, picture()).to_tensor(out=FROZEN.copy())
    with pytest.raises(gf.WrongDeviceError, match=r"cuda:0.*cpu"):
        FRAME.to_tensor(stream=cuda.stream)


def test_each_code_has_one_exception_that_survives_pickling():
    kinds = gf.Error.__subclasses__()
    assert sorted(kind.code for kind in kinds) == list(range(1, 21))
    for kind in kinds:
        assert getattr(gf, kind.__name__) is kind
        assert str(pickle.loads(pickle.dumps(kind("why")))) == "why"
    assert issubclass(gf.TimeoutError, TimeoutError) and issubclass(gf.ClosedError, ValueError)


def test_another_systems_module_is_explained():
    with pytest.raises(AttributeError, match="only on"):
        getattr(gf, "egl" if sys.platform == "win32" else "d3d11")


def test_no_other_package_is_needed():
    code = """
        import sys
        import gpuframe.gl, gpuframe as gf
        tensor = gf.frame(bytes(24), "rgb8", size=(4, 2)).to_tensor(dtype="float16")
        print(tensor.shape, tensor.transform.map_points([1, 2]), "numpy" in sys.modules)
    """
    assert run_code(code).strip() == "(1, 3, 2, 4) [1.0, 2.0] False"


def test_every_public_name_has_a_docstring():
    modules = [module for name, module in sys.modules.items() if name.startswith("gpuframe")]
    public = [getattr(m, name) for m in modules for name in getattr(m, "__all__", ())]
    named = [item for item in public if callable(item)]
    members = [
        getattr(item, name)
        for item in named
        if inspect.isclass(item)
        for name in vars(item)
        if name[0] != "_"
    ]
    described = [it for it in members if callable(it) or inspect.isdatadescriptor(it)]
    assert len(described) > 100
    assert [item for item in named + described if not item.__doc__] == []


def test_odd_values_raise_only_our_errors():
    values = [None, 0, -1, 3, 90, 2**31, 2**64, 0.5, float("nan"), "", "nv12", "hwc", b"", True]
    values += [(), (0, 0), (3, 5), (1, 2, 3), (1, 1, 4, 4), (2**32 - 1,) * 4, gf.Color(bits=3)]
    steps = ["size", "fit", "pad", "crop", "rotate", "flip", "transfer", "nearest_chroma"]
    told = ["format", "size", "pitch", "stored_rows", "visible", "color", "desktop", "layout"]
    arrays = [picture(), picture(12, 9, 1), picture(8, 6, 2)[::-1], bytes(99), []]
    calls = [
        (FRAME.to_tensor, [*steps, "dtype", "layout", "mean", "std", "out"]),
        (FRAME.to_image, [*steps, "format", "color", "out"]),
        (lambda **options: gf.frame(rng.choice(arrays), **options).to_image("rgb8"), told),
    ]
    rng, outcomes = random.Random(3), set()
    for _ in range(6000):
        call, names = rng.choice(calls)
        try:
            call(**{name: rng.choice(values) for name in rng.sample(names, rng.randint(1, 3))})
            outcomes.add(0)
        except gf.Error as error:
            outcomes.add(error.code)
    assert outcomes >= {0, 1, 3, 4}


def test_names_that_would_mislead_are_refused():
    assert "TimeoutError" not in gf.__all__
    # NumPy's is 64 bits, and PyTorch's 32.
    with pytest.raises(gf.WrongTypeError, match="dtype float;"):
        gf.Convert(dtype="float")
    with pytest.raises(TypeError, match="positional"):
        gf.Color("bt709")
