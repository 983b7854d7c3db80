"""CV-CUDA's forms. Each wraps its buffers once, and has a stream of its own."""

from collections.abc import Callable
from functools import partial
from typing import Any

from .contest import Form
from .job import Job
from .pictures import HEIGHT, OUT_HEIGHT, OUT_WIDTH, WIDTH

SIZE, CORNER = (OUT_WIDTH, OUT_HEIGHT), (0, 0)


def forms(job: Job, ours: Callable[[str], Form]) -> list[Callable[[], Form]]:
    """`ours` gives our form for BT.601 of a named range."""
    if job.format == "nv12":
        return [partial(two_calls, job, ours("full")), partial(two_calls, job, None)]
    if job.is_planar:
        return [partial(fused, job)]
    return [partial(antialiased, job, name) for name in ("pillowresize", "hq_resize")]


def wrap(job: Job) -> tuple[Any, list[Any], Any, Callable[[], Any]]:
    """The library, the inputs and an output as its tensors, and what reads that output."""
    import cvcuda

    output = job.output()
    sources = [cvcuda.as_tensor(batch, "NHWC") for batch in job.inputs]
    target = cvcuda.as_tensor(output, "NCHW" if job.is_planar else "NHWC")
    return cvcuda, sources, target, partial(job.steps, output)


def fused(job: Job) -> Form:
    cvcuda, sources, target, result = wrap(job)
    resize, linear = cvcuda.resize_crop_convert_reformat_into, cvcuda.Interp.LINEAR
    options = {"scale": 1 / 255, "stream": cvcuda.Stream()}
    calls = [partial(resize, target, it, SIZE, linear, CORNER, **options) for it in sources]
    return Form("fused", calls, result)


def two_calls(job: Job, full_range: Form | None) -> Form:
    """`advcvtcolor` knows only the full range, and `cvtcolor` only the limited one."""
    cvcuda, sources, target, result = wrap(job)
    rgb = cvcuda.as_tensor(job.inputs[0].new_empty((job.frames, HEIGHT, WIDTH, 3)), "NHWC")
    resize, linear = cvcuda.resize_crop_convert_reformat_into, cvcuda.Interp.LINEAR
    name, stream = "advcvtcolor" if full_range else "cvtcolor", cvcuda.Stream()
    colour = getattr(cvcuda, f"{name}_into")
    codes = [cvcuda.ColorConversion.YUV2RGB_NV12, *([cvcuda.ColorSpec.BT601] if full_range else [])]

    def call(source: Any) -> None:
        colour(rgb, source, *codes, stream=stream)
        resize(target, rgb, SIZE, linear, CORNER, scale=1 / 255, stream=stream)

    return Form(f"{name} and fused", [partial(call, it) for it in sources], result, full_range)


def antialiased(job: Job, name: str) -> Form:
    cvcuda, sources, target, result = wrap(job)
    kernel = cvcuda.Interp.CUBIC if job.filter == "bicubic" else cvcuda.Interp.LINEAR
    stream = cvcuda.Stream()
    if name == "pillowresize":
        resize = partial(cvcuda.pillowresize_into, format=cvcuda.Format.RGB8, interp=kernel)
    else:
        resize = partial(cvcuda.hq_resize_into, antialias=True, interpolation=kernel)
    return Form(name, [partial(resize, target, it, stream=stream) for it in sources], result)
