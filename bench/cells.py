"""What the manual's tables share: their numbers, and their commonest shapes."""

from collections.abc import Iterable

from .row import Row

Rows = dict[str, Row]
# A table's lines, of which the first has the headings.
Table = list[list[str]]


def measured(value: float | None) -> float:
    if value is None:
        raise LookupError("a figure is empty")
    return value


def number(value: float | None) -> str:
    """Three significant digits, or all of the whole ones."""
    value = measured(value)
    decimals = 2 if value < 10 else 1 if value < 100 else 0
    return f"{value:,.{decimals}f}"


def times(row: Row) -> str:
    return f"{measured(row.ratio):.1f}"


def over(row: Row) -> str:
    """How much longer we take than the floor."""
    return f"{100 / measured(row.ratio) - 100:+.1f}%"


def rate(microseconds: float | None, frames: int = 1) -> float:
    """Frames a second."""
    return 1e6 * frames / measured(microseconds)


def span(rows: Iterable[Row]) -> str:
    ordered = sorted(rows, key=lambda row: measured(row.ratio))
    least, most = times(ordered[0]), times(ordered[-1])
    return least if least == most else f"{least} to {most}"


def under(rows: Rows, prefix: str) -> list[Row]:
    found = [row for key, row in rows.items() if key.startswith(prefix)]
    if not found:
        raise LookupError(f"{prefix}*")
    return found


def with_floor(row: Row) -> list[str]:
    return [number(row.ours), number(row.theirs), over(row)]


def with_peer(row: Row) -> list[str]:
    return [number(row.ours), number(row.theirs), times(row)]


def beside(peer: str, rows: Rows, names: dict[str, str]) -> Table:
    table = [["Work", "gpuframe", peer, "Times as fast"]]
    return table + [[name, *with_peer(rows[key])] for key, name in names.items()]


def plain(rows: Rows, names: dict[str, str]) -> Table:
    table = [["What is measured", "Figure"]]
    return table + [
        [name, f"{number(rows[key].ours)} {rows[key].unit}"] for key, name in names.items()
    ]
