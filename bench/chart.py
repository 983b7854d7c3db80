"""Draws docs/performance.svg from bench/results.json: frames a second, beside the other ways."""

from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from .cells import Rows, rate
from .figures import BATCHES, CPU_ROUTES, SINGLES
from .row import RESULTS, load

CHART = Path(__file__).parent.parent / "docs/performance.svg"
OURS = "gpuframe"
COLOURS = {
    OURS: "#1668b3",
    "Through the CPU": "#555555",
    "CV-CUDA": "#e08a1e",
    "PyTorch": "#b5b5b5",
    "OpenCV": "#5a9e6f",
}

# For each job, the frames a second of each way to do it.
Panel = dict[str, dict[str, float]]


def rates(rows: Rows, keys: dict[str, str], frames: int = 1) -> dict[str, float]:
    """`keys` gives each rival's row. Ours is the same in all of them."""
    theirs = {name: rate(rows[key].theirs, frames) for name, key in keys.items()}
    first = rows[next(iter(keys.values()))]
    return {OURS: rate(first.ours, frames)} | theirs


def panels(rows: Rows) -> dict[str, Panel]:
    def peers(key: str) -> dict[str, str]:
        return {"CV-CUDA": f"{key}.cvcuda", "PyTorch": f"{key}.torch"}

    return {
        "A whole loop: a 1080p texture through a small model": {
            name: rates(rows, {"Through the CPU": f"{key}.1.host"})
            for name, key in CPU_ROUTES.items()
        },
        "Batches of 64 1080p frames, resized to 640x360": {
            name.removeprefix("64 ").replace(" frames", ""): rates(rows, peers(key), 64)
            for key, name in BATCHES.items()
        },
        "One 1080p frame a call, from Python": {
            name.split()[1]: rates(rows, peers(key)) for key, name in SINGLES.items()
        },
        "No GPU, on one core: 1080p to a 640x640 tensor": {
            name: rates(rows, {"OpenCV": f"cpu.{format}.1.opencv"})
            for name, format in [("BGRA", "bgra8"), ("NV12", "nv12")]
        },
    }


def draw(axes: Any, title: str, panel: Panel) -> None:
    for place, ways in enumerate(panel.values()):
        height = 0.8 / len(ways)
        places = [place - 0.4 + height * (index + 0.5) for index in range(len(ways))]
        colours = [COLOURS[way] for way in ways]
        bars = axes.barh(places, list(ways.values()), height, color=colours)
        axes.bar_label(bars, [f"{float(f'{it:.3g}'):,.0f}" for it in ways.values()], padding=3)
    axes.set_yticks(range(len(panel)), list(panel))
    axes.invert_yaxis()
    axes.set_xticks([])
    axes.margins(x=0.16)
    axes.tick_params(length=0)
    axes.set_title(title, loc="right", fontweight="bold", fontsize=9)
    axes.spines[["top", "right", "bottom"]].set_visible(False)


def main() -> None:
    machine, listed = load(RESULTS)
    drawn = panels({row.key: row for row in listed})
    # The same run gives the same file.
    matplotlib.rcParams.update({"svg.hashsalt": "gpuframe", "svg.fonttype": "none", "font.size": 9})
    figure = Figure((9.6, 5.6), layout="constrained")
    grid = figure.subplots(2, 2, height_ratios=[2, 1])
    for axes, (title, panel) in zip(grid.flat, drawn.items()):
        draw(axes, title, panel)
    key = [Patch(color=colour, label=name) for name, colour in COLOURS.items()]
    figure.legend(handles=key, loc="outside lower center", ncols=len(key), frameon=False)
    figure.suptitle(f"Frames a second; longer is better ({machine})")
    figure.savefig(CHART, metadata={"Date": None})


if __name__ == "__main__":
    main()
