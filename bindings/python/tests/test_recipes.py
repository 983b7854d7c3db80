"""The code of docs/recipes.md, against each model's own preprocessing."""

import os
import pickle
import re
from pathlib import Path

import gpuframe as gf
import numpy as np
import preprocessing
import pytest
from support import lacks, library, on, picture, same

SEEDS = int(os.environ.get("GPUFRAME_SEEDS", "1"))


def read_recipes():
    # scripts/python copies the page beside the tests.
    page = Path(__file__).with_name("recipes.md")
    if not page.exists():
        page = Path(__file__).parents[3] / "docs/recipes.md"
    names = {"gf": gf}
    for code in re.findall(r"```python\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL):
        exec(code, names)  # noqa: S102
    return {name: value for name, value in names.items() if isinstance(value, gf.Convert)}


RECIPES = read_recipes()


def shrunk(name, shrink):
    settings = RECIPES[name].settings
    for length in {"size", "shortest_side", "longest_side", "multiple"} & settings.keys():
        settings[length] = (np.array(settings[length]) // shrink).tolist()
    return gf.Convert(**settings)


def sizes(count, shrink):
    random = np.random.default_rng(shrink)
    for _ in range(count):
        width, height = (random.integers(96, 2000, 2) // shrink).tolist()
        # Sides that are powers of two scale to exact halves, where the roundings differ.
        yield (2048 // shrink, height) if random.random() < 0.2 else (width, height)


def assert_within_a_step(got, wanted, convert, what):
    assert got.shape == wanted.shape, what
    step = 1 / 255 / np.float32(convert.settings.get("std", 1)).reshape(-1, 1, 1)
    # The library's values are whole steps, so this is what rounding ours would leave.
    assert np.rint((np.abs(got - wanted) / step).max()) <= 1, what


def test_the_page_has_every_recipe():
    assert len(RECIPES) == 11


@pytest.mark.parametrize(("shrink", "count"), [(1, 10), (8, 200)], ids=["whole", "eighth"])
@pytest.mark.parametrize("name", RECIPES)
def test_a_recipe_gives_what_its_library_gives(device, name, shrink, count):
    convert, theirs = shrunk(name, shrink), getattr(preprocessing, name)(shrink)
    if convert.settings.get("filter") == "bicubic" and int(library("PIL").__version__[:2]) < 13:
        lacks("pillow13", "older versions of Pillow order bicubic's passes in another way")
    for size in sizes(count * SEEDS, shrink):
        pixels = picture(*size, channels=3)
        got, wanted = convert(on(device, pixels)).numpy()[0], theirs(pixels)
        assert_within_a_step(got, wanted, convert, f"from {size}")
        if name == "sam":
            assert not got[wanted == 0].any(), f"the padding, from {size}"


def test_unlike_frames_are_padded_as_detr_pads_them(device):
    convert = shrunk("transformers_detr", 8)
    pictures = [picture(*size, channels=3) for size in [(64, 48), (37, 91), (200, 50)]]
    wanted = preprocessing.transformers_detr_batch(8)(pictures)
    batch = convert([on(device, pixels) for pixels in pictures])
    assert_within_a_step(batch.numpy(), wanted["pixel_values"], convert, "the batch")
    for item, transform, mask in zip(batch.numpy(), batch.transforms, wanted["pixel_mask"]):
        assert transform.content == (0, 0, mask[0].sum(), mask[:, 0].sum())
        assert not item[:, mask == 0].any()


@pytest.mark.parametrize("name", RECIPES)
def test_a_pickle_keeps_a_recipe(name):
    convert, pixels = shrunk(name, 8), picture(61, 23, 3)
    copy = pickle.loads(pickle.dumps(convert))
    assert copy == convert
    same(copy(pixels), convert(pixels).numpy())


def test_numpys_numbers_are_lengths():
    convert = gf.Convert(shortest_side=np.int64(8), multiple=np.uint8(4), enlarge=np.False_)
    assert convert.settings == {"shortest_side": 8, "enlarge": False, "multiple": 4}


def test_the_compiler_knows_a_size_that_the_frames_decide(torch):
    wide, tall = (torch.from_numpy(picture(*size, 3)) for size in [(61, 23), (30, 47)])
    for name in "imagenet", "ultralytics_stride", "detr":
        convert = shrunk(name, 8)
        for frames in wide, [wide, tall]:
            torch.compiler.reset()
            compiled = torch.compile(convert.run, fullgraph=True, backend="aot_eager")
            same(compiled(frames), convert(frames).numpy())
