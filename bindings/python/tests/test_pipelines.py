"""A `Convert` in the places where PyTorch's users keep their transforms."""

import copy
import pickle
import sys

import gpuframe as gf
import numpy as np
import pytest
from support import EXAMPLES, library, nchw, picture, run, run_code, same

forks = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no fork")

OPTIONS = {
    "tiles": (2, 1),
    "crop": (1, 2, 9, 8),
    "rotate": 90,
    "flip": "vertical",
    "nearest_chroma": True,
    "transfer": "raw",
    "size": (12, 10),
    "fit": "letterbox",
    "filter": "bicubic",
    "pad": (1, 2, 3),
    "dtype": "float16",
    "layout": "hwc",
    "channels": "bgr",
    "mean": (0.485, 0.456, 0.406),
    "std": (0.229,),
}


def copies(value):
    return [copy.copy(value), copy.deepcopy(value), pickle.loads(pickle.dumps(value))]


def test_a_convert_shows_its_settings_in_one_form():
    assert gf.Convert(**OPTIONS).settings == OPTIONS
    typed = gf.Convert(size=224, fit="COVER", dtype=np.float16, layout="nchw", mean=np.ones(3))
    shown = "Convert(size=(224, 224), fit='cover', dtype='float16', mean=(1.0, 1.0, 1.0))"
    assert (repr(typed), repr(gf.Convert())) == (shown, "Convert()")
    assert len({typed, gf.Convert(**typed.settings), gf.Convert()}) == 2


def test_copies_of_a_convert_do_the_same():
    image = gf.Convert("nv12", size=(8, 6), color=gf.Color(matrix="bt709"))
    for other in copies(image):
        assert (other, other(picture()).color.matrix) == (image, "bt709")
    convert = gf.Convert(**OPTIONS)
    for other in copies(convert):
        same(other(picture(38)), convert.run(picture(38)).numpy())


def test_plain_descriptions_are_copied():
    transform = gf.frame(picture(), desktop=(100, -50)).to_tensor(size=9, fit="cover").transform
    mode = gf.CameraMode((640, 480), "MJPEG", rate=30)
    values = [gf.Color(range="full"), gf.Device("cpu"), gf.Device("cpu").stats(), transform, mode]
    for value in [*values, gf.Feed(device="cpu").source.route]:
        assert copies(value) == [value] * 3
    assert copies(transform)[2].to_desktop().map_points([0, 0]) == pytest.approx(
        [100 + 2 * 37 / 14, -50]
    )


def test_stored_pickles_open():
    convert = (
        b"cfunctools\npartial\n(cgpuframe\nConvert\ntR(cgpuframe\nConvert\n(t"
        b"(dVsize\n(I224\nI224\ntsVfit\nVcover\nsNtb(tR."
    )
    assert pickle.loads(convert) == gf.Convert(size=224, fit="cover")
    color = b"ccopy_reg\n_reconstructor\n(cgpuframe\nColor\nc__builtin__\nobject\nNtR(dVrange\nVfull\nsb."
    assert pickle.loads(color) == gf.Color(range="full")


@forks
def test_a_forked_child_converts_on_threads_of_its_own():
    code = """
        import os, signal, threading, warnings, gpuframe as gf, numpy as np
        warnings.simplefilter("ignore", DeprecationWarning)
        pixels, stop = np.full((480, 640, 3), 51, np.uint8), threading.Event()
        def convert():
            gf.ops.blur(pixels, 2)
            return gf.frame(pixels).to_tensor(size=500, dtype="uint8").numpy().mean()
        def meanwhile():
            while not stop.is_set():
                gf.Tensor.zeros((2, 2), device="cpu")
        convert()
        threading.Thread(target=meanwhile).start()
        for _ in range(10):
            if os.fork() == 0:
                signal.alarm(20)
                os._exit(int(convert()))
            print(os.waitstatus_to_exitcode(os.wait()[1]))
        stop.set()
    """
    assert run_code(code).split() == ["51"] * 10


@forks
def test_threads_that_cannot_start_are_done_without():
    code = """
        import os
        os.environ.update(RUST_MIN_STACK=str(1 << 60), RAYON_NUM_THREADS="4")
        import gpuframe as gf, numpy as np
        frame = gf.frame(np.full((480, 640, 3), 51, np.uint8))
        print([int(frame.to_tensor(size=500, dtype="uint8").numpy().mean()) for _ in range(2)])
    """
    assert run_code(code) == "[51, 51]\n"


@forks
def test_cuda_in_a_forked_child_is_an_error_and_the_parent_keeps_its_memory(cuda):
    code = """
        import gc, os, warnings, gpuframe as gf, numpy as np
        warnings.simplefilter("ignore", DeprecationWarning)
        image, stream = gf.frame(np.full((8, 8), 7, np.uint8)).upload(), gf.Stream()
        if os.fork() == 0:
            for work in (image.to_tensor, gf.Stream, lambda: gf.Device("cuda")):
                try:
                    work()
                except gf.UnavailableError as error:
                    print("fork" in str(error) and "spawn" in str(error), flush=True)
            del image, stream, work
            gc.collect()
            os._exit(0)
        print(os.wait()[1], image.to_image(stream=stream).numpy().max())
    """
    assert run_code(code).split() == ["True"] * 3 + ["0", "7"]


@forks
def test_a_link_in_a_forked_child_is_an_error_and_the_parent_keeps_it(gl):
    code = """
        import os, warnings, gpuframe as gf
        warnings.simplefilter("ignore", DeprecationWarning)
        context = gf.gl.Headless(size=(4, 3))
        link = gf.gl.link_framebuffer(device="cpu")
        if os.fork() == 0:
            try:
                link.to_tensor()
            except gf.WrongContextError as error:
                print("spawn" in str(error), flush=True)
            del link, context
            os._exit(0)
        print(os.wait()[1], link.to_tensor().shape[3])
    """
    assert run_code(code).split() == ["True", "0", "4"]


@pytest.mark.parametrize("method", [pytest.param("fork", marks=forks), "spawn"])
def test_a_data_loader_takes_a_composed_convert(torch, tmp_path, method):
    library("torchvision")
    program = tmp_path / "load.py"
    program.write_text(f"""
import warnings, gpuframe as gf, numpy as np, torch
from PIL import Image
from torchvision.transforms import Compose, Normalize
warnings.simplefilter("ignore")

class Pictures(torch.utils.data.Dataset):
    def __init__(self, transform):
        self.transform = transform
    def __len__(self):
        return 4
    def __getitem__(self, index):
        return self.transform(Image.new("RGB", (640, 480), (51 * index, 0, 0)))[0]

if __name__ == "__main__":
    pictures = Pictures(Compose([gf.Convert(size=224), torch.from_dlpack, Normalize(0.0, 0.2)]))
    pictures[0]
    loader = torch.utils.data.DataLoader(
        pictures, 2, num_workers=2, multiprocessing_context={method!r}, timeout=100
    )
    print([round(float(it[0].mean()), 3) for batch in loader for it in batch])
""")
    assert run(program) == "[0.0, 1.0, 2.0, 3.0]\n"


def test_a_convert_is_compiled_into_one_graph(torch, device):
    def tensor(array):
        return torch.from_numpy(array.copy()).to(str(device))

    def compiled(function):
        torch.compiler.reset()
        return torch.compile(function, fullgraph=True, backend="aot_eager")

    pixels = picture(channels=3)
    plain, image, sized = gf.Convert(), gf.Convert("bgr8", flip="vertical"), gf.Convert(size=(5, 4))
    twice = compiled(lambda x: torch.from_dlpack(plain(x)) * 2)
    same(twice(tensor(pixels)).cpu(), 2 * nchw(pixels), 1e-6)
    same(compiled(lambda x: image.run(x))(tensor(pixels)).cpu(), pixels[::-1, :, ::-1])

    out = tensor(np.zeros((2, 3, 23, 37), np.float32))
    compiled(lambda x, y: plain([x, x.flip(0)], out=y))(tensor(pixels), out)
    same(out.cpu(), np.concatenate([nchw(pixels), nchw(pixels[::-1])]), 1e-6)

    # More sizes than the compiler would compile anew.
    resize = compiled(lambda x: sized(x))
    for n in range(2, 14):
        batch = resize(tensor(np.full((n, 20 + n, 30 + n, 3), 51, np.uint8)))
        same(batch.cpu(), np.full((n, 3, 4, 5), 0.2), 1e-6)


def test_the_mujoco_example_equals_mujocos_own_readback(gl, torch, device):
    library("mujoco")
    said = run(EXAMPLES / "mujoco_batch.py", device)
    assert said == "64 different views, equal to MuJoCo's own readback, gave (64, 6)\n"
