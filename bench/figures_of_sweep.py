"""The manual's summaries of the two sweeps, which have too many rows to show."""

import re
import statistics

from .cells import Rows, Table, measured, times, under
from .row import Row

NARROW = "(nearest|bilinear)"
# Each group's name, and a pattern for its keys: sweep.TARGET.GEOMETRY.FILTER.SOURCE.
GROUPS = {
    "The same size": "batch.same",
    "Turned by 90 degrees, at the same size or smaller": f"batch.turned[^.]*.{NARROW}",
    "Shrunk by nearest or bilinear": f"batch.shrunk.{NARROW}",
    "Grown by bilinear": "batch.grown.bilinear",
    "Antialias and area": "batch.[^.]*.(antialias|area)",
    "Bicubic": "batch.[^.]*.bicubic",
    "One 4K frame to 224x224": "one.224",
    "One 4K frame to 32x32 or 1x1": "one.(32|1)[.]",
    "One 4K frame into an image or a texture": f"to-[^.]*.[^.]*.{NARROW}",
    "The same, antialiased": "to-[^.]*.[^.]*.antialias",
    "All": "",
}


def met(group: list[Row]) -> str:
    verdicts = [row.met for row in group if row.met is not None]
    return f"{sum(verdicts)} of {len(verdicts)}"


def on_gpu(rows: Rows) -> Table:
    table = [["Work", "Median share", "Worst share", "The worst case", "Targets met"]]
    for name, pattern in GROUPS.items():
        group = [row for row in under(rows, "sweep.") if re.match(f"sweep.{pattern}", row.key)]
        shares = [measured(row.share) for row in group]
        worst = group[shares.index(min(shares))]
        figures = [f"{it:.0f}%" for it in (statistics.median(shares), min(shares))]
        table.append([name, *figures, f"`{worst.key.removeprefix('sweep.')}`", met(group)])
    return table


def on_cpu(rows: Rows) -> Table:
    table = [
        ["Filter", "Peer", "Times as fast, in the median case", "In the worst case", "Ahead in"]
    ]
    for name in dict.fromkeys(row.key.split(".")[1] for row in under(rows, "filter.")):
        group = sorted(under(rows, f"filter.{name}."), key=lambda row: measured(row.ratio))
        peer, middle = group[0].peer.partition(",")[0], group[len(group) // 2]
        table.append([f"`{name}`", peer, times(middle), times(group[0]), met(group)])
    return table
