"""The manual's tables, each made from the rows of the benchmark."""

from collections.abc import Callable

from . import figures_of_sources, figures_of_sweep
from .cells import (
    Rows,
    Table,
    beside,
    measured,
    number,
    over,
    plain,
    span,
    times,
    under,
    with_floor,
    with_peer,
)
from .row import Row

CADENCES = (1, 16)
# The name of each loop, and the keys of its rows for a cadence: alone, and with the write back.
LOOPS = [
    ("Python, OpenGL", "loop.python.immutable.{}.dlpack", "loop.python.immutable.{}.back"),
    ("Python, OpenGL, with `out=`", "loop.python.immutable.{}.out", None),
    ("Python, OpenGL, on a side stream", "loop.python.immutable.{}.on_side", None),
    (
        "Python, a mutable OpenGL texture",
        "loop.python.mutable.{}.dlpack",
        "loop.python.mutable.{}.back",
    ),
    ("C++, OpenGL, to libtorch", "cpp.torch.{}", "cpp.back.{}"),
    ("C++, OpenGL, to a stand-in for `GpuMat`", "cpp.gpumat.{}", None),
    ("Rust, OpenGL", "loop.gl.{}", "loop.gl.{}.back"),
    ("Rust, a mutable OpenGL texture", "loop.gl_mutable.{}", "loop.gl_mutable.{}.back"),
    ("Rust, an EGL image", "loop.egl.{}", None),
    ("Rust, a shared Vulkan image", "loop.vulkan.{}", "loop.vulkan.{}.back"),
    ("Rust, an ordinary Vulkan image", "loop.vulkan_ordinary.{}", "loop.vulkan_ordinary.{}.back"),
    ("Rust, a shared wgpu texture", "loop.wgpu.{}", "loop.wgpu.{}.back"),
    ("Rust, an ordinary wgpu texture", "loop.wgpu_ordinary.{}", "loop.wgpu_ordinary.{}.back"),
    ("Rust, a device that wgpu opened", "loop.wgpu_plain.{}", "loop.wgpu_plain.{}.back"),
    ("Rust, a feed", "loop.feed.{}", None),
    ("Rust, an EGL stream", "loop.egl_stream.{}", None),
]
CPU_ROUTES = {
    "Python, OpenGL": "loop.python.immutable",
    "Python, mutable OpenGL": "loop.python.mutable",
    "Rust, OpenGL": "loop.gl",
    "Rust, Vulkan": "loop.vulkan",
    "Rust, wgpu": "loop.wgpu",
}
BATCHES = {
    "nv12": "64 NV12 frames",
    "rgb": "64 RGB frames",
    "antialias": "64 RGB frames, antialiased",
    "bicubic": "64 RGB frames, bicubic",
}
SINGLES = {"one_rgb": "One RGB frame", "one_nv12": "One NV12 frame"}
FORMATS = {
    "npp.bgra8_to_bgr8": "BGRA to BGR",
    "npp.nv12_to_rgb8": "NV12 to RGB",
    "npp.rgb8_to_nv12": "RGB to NV12",
}


def worse(rows: Rows, key: str) -> Row:
    """Of the two ways to wait, the one that is further over its floor."""
    return min((rows[key.format(it)] for it in CADENCES), key=lambda row: measured(row.ratio))


def headline(rows: Rows) -> Table:
    loop = worse(rows, LOOPS[0][1])
    cpu_route = span(rows[f"loop.python.immutable.{it}.host"] for it in CADENCES)
    batches = span(rows[f"{key}.cvcuda"] for key in BATCHES)
    arrays = span(under(rows, "array."))
    return [
        ["Job", "Result"],
        [
            "A Python loop that draws a 1080p OpenGL texture, makes a tensor and runs a model",
            f"{cpu_route} times as fast as going through the CPU, and within {over(loop).strip('+')} of bare driver calls",
        ],
        ["Resizing 64 1080p frames into a batch", f"{batches} times as fast as CV-CUDA"],
        [
            "Preparing a batch that is already one PyTorch tensor",
            f"{arrays} times as fast as PyTorch",
        ],
        [
            "A plain loop from a 1080p H.264 file to tensors",
            f"{times(rows['video.order.torchcodec'])} times as fast as torchcodec, on a GPU with seven decoding engines",
        ],
    ]


def cpu_route(rows: Rows) -> Table:
    table = [
        [
            "Loop",
            "gpuframe",
            "Through the CPU",
            "Times as fast",
            "Times as fast, waiting every 16 frames",
        ]
    ]
    for name, key in CPU_ROUTES.items():
        each, seldom = (rows[f"{key}.{it}.host"] for it in CADENCES)
        table.append([name, *with_peer(each), times(seldom)])
    return table


def loops(rows: Rows) -> Table:
    table = [
        [
            "Loop",
            "gpuframe",
            "Floor",
            "Difference",
            "With the result written back",
            "Its floor",
            "Difference",
        ]
    ]
    for name, key, back in LOOPS:
        written = with_floor(worse(rows, back)) if back else ["", "", ""]
        table.append([name, *with_floor(worse(rows, key)), *written])
    return table


def peers(rows: Rows) -> Table:
    table = [
        [
            "Work",
            "gpuframe",
            "CV-CUDA",
            "Times as fast",
            "PyTorch",
            "Times as fast",
            "CV-CUDA's quickest form",
        ]
    ]
    for key, name in (BATCHES | SINGLES).items():
        cvcuda, torch = rows[f"{key}.cvcuda"], rows[f"{key}.torch"]
        form = cvcuda.peer.partition(", ")[2]
        table.append([name, *with_peer(cvcuda), *with_peer(torch)[1:], form])
    return table


def arrays(rows: Rows) -> Table:
    names = {
        "array.nhwc.torch": "256 frames of 320x240 in NHWC order, to 224x224",
        "array.nchw.torch": "The same in NCHW order",
        "array.small.torch": "1,024 frames of 84x84, at that size",
    }
    return beside("PyTorch", rows, names)


def npp(rows: Rows) -> Table:
    names = {"npp.nv12_to_tensor": "One 1080p NV12 frame to a 640x360 tensor"}
    names |= {key: f"A 4K frame, {name}" for key, name in FORMATS.items()}
    names |= {"ops.otsu": "Otsu's threshold"}
    names |= {f"ops.blur.{it}": f"A Gaussian blur of sigma {it}" for it in (1, 2, 5)}
    return beside("NPP", rows, names)


def cpu(rows: Rows) -> Table:
    names = {}
    for row in under(rows, "cpu."):
        _, format, cores, _ = row.key.split(".")
        place = "one core" if cores == "1" else f"{cores} cores"
        names[row.key] = f"`{format}`, on {place}"
    return beside("OpenCV", rows, names)


def calls(rows: Rows) -> Table:
    tuned, *ours = under(rows, "call.")
    return [
        ["Call", "Time", "Times as fast as PyTorch"],
        ["PyTorch: convert, scale, `interpolate`, `pad` and copy", number(tuned.theirs), "1.0"],
        [tuned.work, number(tuned.ours), times(tuned)],
        *([f"`{row.work}`", number(row.ours), times(row)] for row in ours),
    ]


def detector(rows: Rows) -> Table:
    table = [["Work", "gpuframe", "Peer", "Its time", "Times as fast"]]
    for row in [*under(rows, "crops."), *under(rows, "warps.")]:
        table.append([row.work, number(row.ours), row.peer, *with_peer(row)[1:]])
    return table + [[row.work, number(row.ours), "", "", ""] for row in under(rows, "labels.")]


def batches(rows: Rows) -> Table:
    cases = {
        "plain": "Bilinear, to 640x360",
        "uneven": "To 608x342",
        "wxga": "From 1366x768",
        "4k": "From 4K (64, 43 and 32 frames)",
        "upscale": "From 640x360 up to 1280x720",
        "unaligned": "With an unaligned pitch",
        "f16": "To `f16`",
        "array": "From CUDA arrays, as textures are",
        "mixed": "Mixed with two other formats and sizes",
        "antialias": "Antialiased",
        "bicubic": "Bicubic",
    }

    def cell(key: str) -> str:
        row = rows.get(f"batch.case.{key}")
        return f"{number(row.ours)} ({measured(row.share):.0f}%)" if row else ""

    table = [["Case", "NV12", "RGB", "BGRA"]]
    for case, name in cases.items():
        table.append([name, *(cell(f"{case}.{it}") for it in ("nv12", "rgb8", "bgra8"))])
    return table


def growth(rows: Rows) -> Table:
    names = {"batch.copy": "A plain copy on the GPU"}
    names |= {
        f"batch.case.plain.{it}": f"64 {it.upper()} frames" for it in ("i420", "yuyv", "p010")
    }
    names |= {f"batch.frames.{it}": f"Each NV12 frame in a batch of {it}" for it in (8, 64, 640)}
    names |= {"graph": "64 NV12 frames, replayed in a CUDA graph"}
    return plain(rows, names)


def start(rows: Rows) -> Table:
    table = [["Filter", "The first frame ever, in ms", "The first frame of later runs, in ms"]]
    for name in ("bilinear", "antialias", "bicubic"):
        caches = [rows[f"start.{name}.{cache}"] for cache in ("cold", "warm")]
        table.append([f"`{name}`", *(number(row.ours) for row in caches)])
    return table


def hand_overs(rows: Rows) -> Table:
    apis = {
        "gl": "OpenGL",
        "vulkan": "Vulkan, a shared image",
        "wgpu": "wgpu, a shared texture",
        "egl": "An EGL stream",
    }
    table = [["API", "Median", "Floor", "Difference", "99th percentile", "Its floor", "Difference"]]
    for api, name in apis.items():
        key = f"hand_over.{api}"
        table.append([name, *with_floor(rows[key]), *with_floor(rows[f"{key}.p99"])])
    return table


def textures(rows: Rows) -> Table:
    calls = {
        "texture.to_tensor": "OpenGL, `to_tensor`",
        "texture.apply": "OpenGL, `apply` with a per-pixel function",
        "texture.edit": "OpenGL, `edit` with `invert`",
        "texture.through_host": "OpenGL, by `glReadPixels` into pinned memory and an upload",
        "texture.to_tensor.host": "OpenGL, the time that `to_tensor` holds the calling thread",
        "vulkan.shared": "Vulkan, `to_tensor` on a shared image",
        "vulkan.ordinary": "Vulkan, `to_tensor` on an ordinary image",
        "wgpu.shared": "wgpu, `to_tensor` on a shared texture",
        "wgpu.ordinary": "wgpu, `to_tensor` on an ordinary texture",
        "wgpu.plain_device": "wgpu, `to_tensor` on a device that wgpu opened",
    }
    return [
        ["Call", "Time", "Floor", "Difference"],
        *([name, *with_floor(rows[key])] for key, name in calls.items()),
    ]


def savings(rows: Rows) -> Table:
    ways = {
        "eight.at_once": ("Eight OpenGL textures in one hand-over", "One hand-over for each"),
        "in_queue": (
            "A kernel [inside the Vulkan queue](vulkan.md#kernels-inside-the-queue)",
            "The same kernel between two semaphores",
        ),
        "egl.set": (
            "Eight 1080p NV12 EGL streams to one batch, without acquiring and releasing",
            "Copying each plane, and a launch for each camera",
        ),
    }
    table = [["Way", "Usual way", "Time", "Usual time", "Times as fast"]]
    return table + [[*names, *with_peer(rows[key])] for key, names in ways.items()]


def rings(rows: Rows) -> Table:
    table = [
        [
            "Ring's size",
            "Frames in a read",
            "256x256, frames a second",
            "Latency",
            "1080p, frames a second",
            "Latency",
        ]
    ]
    for size, count in [(1, 1), (4, 2), (8, 4), (32, 16)]:
        keys = [
            f"{ring}.{count}{figure}"
            for ring in ("ring.small", "ring")
            for figure in ("", ".latency")
        ]
        table.append([str(size), str(count), *(number(rows[key].ours) for key in keys)])
    return table


def feeds(rows: Rows) -> Table:
    ways = {
        "lent": "In the feed's own pinned buffers, not counting the time to fill them",
        "pinned": "In the camera SDK's buffers, pinned",
        "staged": "In ordinary memory, which one core first copies",
    }
    table = [
        [
            "Where the camera's pixels are",
            f"Share of a plain copy's {number(rows['feed.copy'].ours)} GB/s",
        ]
    ]
    return table + [
        [name, f"{measured(rows[f'feed.{key}'].ours):.0f}%"] for key, name in ways.items()
    ]


def pay(rows: Rows) -> Table:
    stages = {
        "upload": "Upload",
        "convert": "Conversion to `bgrx8`",
        "kernel": "The kernel, which is `invert`",
        "display": "Display",
        "copy_back": "Display by a copy back through the CPU",
        "whole": "The whole frame",
        "whole.copy_back": "The whole frame, with the copy back",
        "whole.cpu": "The whole frame, all on the CPU's cores",
    }
    table = [["Stage", "1080p `nv12`", "640x480 `gray8`"]]
    for key, name in stages.items():
        table.append([name, number(rows[f"pay.{key}"].ours), number(rows[f"pay.small.{key}"].ours)])
    return table


# By the names that the pages' markers give.
TABLES: dict[str, Callable[[Rows], Table]] = {
    "headline": headline,
    "cpu-route": cpu_route,
    "loops": loops,
    "peers": peers,
    "arrays": arrays,
    "npp": npp,
    "cpu": cpu,
    "calls": calls,
    "detector": detector,
    "sweep": figures_of_sweep.on_gpu,
    "cpu-filters": figures_of_sweep.on_cpu,
    "video": figures_of_sources.video,
    "cameras": figures_of_sources.cameras,
    "gstreamer": figures_of_sources.gstreamer,
    "processes": figures_of_sources.processes,
    "batches": batches,
    "growth": growth,
    "start": start,
    "memory": lambda rows: plain(rows, {"memory.all": "GPU memory that gpuframe takes"}),
    "hand-overs": hand_overs,
    "textures": textures,
    "savings": savings,
    "rings": rings,
    "feeds": feeds,
    "pay": pay,
}
