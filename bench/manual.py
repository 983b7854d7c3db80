"""Writes the figures of the JSON files in bench into the manual, between each page's markers."""

import argparse
import re
import sys
from pathlib import Path

from .cells import Rows, Table
from .figures import TABLES
from .row import RESULTS, VIDEO_RESULTS, load

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "docs/performance.md"]
BLOCK = re.compile(r"(<!-- ([a-z-]+) -->\n).*?(<!-- /\2 -->)", re.DOTALL)


def markdown(table: Table) -> str:
    headings, *lines = (f"| {' | '.join(cells)} |\n" for cells in table)
    rule = "|---" * len(table[0]) + "|\n"
    return "".join([headings, rule, *lines])


def setting(machine: str, rows: Rows) -> str:
    """The machine and the peers' versions, as the run reported them."""
    keys = ["rgb.cvcuda", "rgb.torch", "cpu.nv12.1.opencv"]
    cvcuda, torch, opencv = (rows[key].peer.partition(",")[0] for key in keys)
    return f"The machine: {machine}. The peers: {cvcuda}, {torch} and {opencv}.\n"


def filled(page: str, machine: str, rows: Rows) -> str:
    def block(found: re.Match[str]) -> str:
        opening, name, closing = found.groups()
        text = setting(machine, rows) if name == "setting" else markdown(TABLES[name](rows))
        return f"{opening}{text}{closing}"

    return BLOCK.sub(block, page)


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m bench.manual", description=__doc__)
    parser.add_argument(
        "--check", action="store_true", help="fail if a page differs; write nothing"
    )
    args = parser.parse_args()
    machine, listed = load(RESULTS)
    listed += [row for path in VIDEO_RESULTS for row in load(path)[1]]
    for row in listed:
        if row.failure:
            sys.exit(f"the results hold a row that failed: {row.key}: {row.failure}")
    rows = {row.key: row for row in listed}
    pages = {path: path.read_text(encoding="utf-8") for path in PAGES}
    try:
        wanted = {path: filled(page, machine, rows) for path, page in pages.items()}
    except LookupError as error:
        sys.exit(f"the results are not of whole runs, or a marker is misspelt: there is no {error}")
    stale = [path for path in PAGES if wanted[path] != pages[path]]
    for path in stale:
        if args.check:
            print(f"{path} differs from the results; run python -m bench.manual", file=sys.stderr)
        else:
            path.write_text(wanted[path], encoding="utf-8")
    return int(args.check and bool(stale))


if __name__ == "__main__":
    sys.exit(main())
