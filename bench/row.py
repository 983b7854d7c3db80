"""One line of the results, and the file that holds them all."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

# The runs that the manual's figures come from.
RESULTS = Path(__file__).parent / "results.json"
VIDEO_RESULTS = [RESULTS.with_name(name) for name in ("video.json", "one-engine.json")]

# In 8-bit steps, on a smooth picture. Libraries sample at slightly different places, where luma may be
# one code off (1.2 steps) and chroma too (2.1), and some truncate (1).
TOLERANCE = 5


@dataclass
class Row:
    key: str
    work: str
    ours: float | None = None
    unit: str = "us"
    peer: str = ""
    theirs: float | None = None
    share: float | None = None
    """Of the copy bandwidth, in percent."""
    difference: float | None = None
    """The largest difference from the peer's output, in 8-bit steps."""
    target: str = ""
    goal: float | None = None
    """The ratio that the target asks for, if it is one."""
    met: bool | None = None
    error: str = ""

    @property
    def ratio(self) -> float | None:
        """How many times as fast as the peer we are."""
        return self.theirs / self.ours if self.theirs and self.ours else None

    def aim(self, goal: float, target: str = "") -> "Row":
        """Sets a target for the ratio."""
        self.goal, self.target = goal, target or ("ahead" if goal == 1 else f"{goal:g} times")
        self.met = None if self.ratio is None else self.ratio >= goal
        return self

    @property
    def failure(self) -> str:
        """Why the figures cannot be trusted, if they cannot."""
        if self.difference is not None and not self.difference <= TOLERANCE:
            return f"the outputs are {self.difference:.1f} steps apart, and may be {TOLERANCE}"
        return self.error

    @property
    def verdict(self) -> str:
        return "FAILED" if self.failure else {True: "met", False: "missed", None: ""}[self.met]


def beside_floor(key: str, work: str, ours: float, floor: float) -> Row:
    """A whole loop, against the same on one stream."""
    return Row(key, work, ours, "us", "its floor", floor).aim(100 / 105, "within 5%")


def beside_host(key: str, work: str, ours: float, host: float) -> Row:
    return Row(f"{key}.host", work, ours, "us", "the CPU route", host).aim(2.5)


def failed(key: str, work: str, error: BaseException) -> Row:
    return Row(key, work, error=f"{type(error).__name__}: {error}")


def save(path: Path, machine: str, rows: list[Row]) -> None:
    """A line for each row, without its empty fields, so that two runs compare well."""
    lines = [json.dumps(record(row)) for row in rows]
    joined = ",\n".join(lines)
    path.write_text(f'{{"machine": {json.dumps(machine)}, "rows": [\n{joined}\n]}}\n')


def record(row: Row) -> dict[str, object]:
    fields = {name: value for name, value in asdict(row).items() if value not in (None, "")}
    return {name: round(it, 3) if isinstance(it, float) else it for name, it in fields.items()}


def load(path: Path) -> tuple[str, list[Row]]:
    run = json.loads(path.read_text())
    return run["machine"], [Row(**row) for row in run["rows"]]
