"""chart.py: prints the README's chart as SVG, from the benchmark's tables as the docs hold them."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

DOCS = Path(__file__).resolve().parents[1] / "docs"
UNIFORM, ZIPF = 0, 1  # places in a cell that has a rate for each pattern of keys


class Case(NamedTuple):
    label: str
    row: str  # how the table's line starts
    pattern: int = UNIFORM
    ours: str = "satom"
    peers: tuple[str, ...] = ("CUB", "PyTorch")


def map_case(label: str, row: str, column: str) -> Case:
    return Case(label, row, ours=column, peers=(f"cuco {column.lower()}",))


PANELS = {
    ("Histogram, G samples/s", "histogram.md"): [
        Case("u8, 256 bins", "u8, 256 bins"),
        Case("i32, 4096 bins", "i32, 4096 bins"),
        Case("i32, 65,536 bins", "i32, 65536 bins"),
        Case("i32, 1 M bins", "i32, 1048576 bins"),
        Case("i32, 1 M bins, Zipf", "i32, 1048576 bins", ZIPF),
    ],
    ("Scatter add of f32, G values/s", "scatter.md"): [
        Case("1000 cells", "add, f32, 1000 cells"),
        Case("1 M cells", "add, f32, 1000000 cells"),
        Case("1 M cells, Zipf", "add, f32, 1000000 cells", ZIPF),
    ],
    ("Hash map of u32, G keys/s", "map.md"): [
        map_case("insert 100 M, load 0.5", "100 M u32 | 0.5", "Insert"),
        map_case("find in 100 M, load 0.5", "100 M u32 | 0.5", "Find hit"),
        map_case("insert 1 M, load 0.9", "1 M u32 | 0.9", "Insert"),
        map_case("sum by 1 M keys", "1e6 uniform keys", "Sum"),
        map_case("sum by 1 M keys, Zipf", "1e6 Zipf keys", "Sum"),
    ],
}

# The background is the page's, so each colour must stand out from both white and near-black.
INK, OURS, THEIRS = "#778089", "#2a7de8", "#9a9fa6"
WIDTH, LEFT, LONGEST, BAR, ROW, HEADING = 720, 180, 420, 13, 36, 30


def cells(line: str) -> list[str]:
    return [cell.strip() for cell in line.strip("|").split("|")]


def rates(page: str, case: Case) -> tuple[str, str, str]:
    """satom's rate, and the best peer's with its name."""
    for table in (DOCS / page).read_text().split("\n\n"):
        head, *lines = table.splitlines() or [""]
        for line in (line for line in lines if line.startswith(f"| {case.row} |")):
            row = dict(zip(cells(head), cells(line), strict=True))
            rate = {
                name: row[name].split(" / ")[case.pattern]
                for name in (case.ours, *case.peers)
                if name in row
            }
            best = max(rate.keys() - {case.ours}, key=lambda name: (float(rate[name]), name))
            return rate[case.ours], rate[best], best.split()[0]
    sys.exit(f'{page} has no row "{case.row}"')


def text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}"{style}>{words}</text>'


def bar(y: int, length: float, colour: str, label: str) -> str:
    return f'<rect x="{LEFT}" y="{y}" width="{length:.1f}" height="{BAR}" fill="{colour}"/>' + text(
        LEFT + length + 6, y + BAR - 2, label, f' fill="{OURS}"' * (colour == OURS)
    )


def panel(top: int, title: str, page: str, cases: list[Case]) -> Iterator[str]:
    rows = [(case.label, *rates(page, case)) for case in cases]
    scale = LONGEST / max(float(rate) for row in rows for rate in row[1:3])
    yield text(0, top + 18, title, ' font-size="15" font-weight="bold"')
    for number, (label, ours, theirs, peer) in enumerate(rows):
        y = top + HEADING + number * ROW
        yield text(LEFT - 10, y + BAR + 5, label, ' text-anchor="end"')
        yield bar(y, float(ours) * scale, OURS, f"{ours} satom")
        yield bar(y + BAR + 1, float(theirs) * scale, THEIRS, f"{theirs} {peer}")


def chart() -> str:
    parts: list[str] = []
    height = 0
    for (title, page), cases in PANELS.items():
        parts += panel(height, title, page, cases)
        height += HEADING + len(cases) * ROW + 6
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}"'
        f' viewBox="0 0 {WIDTH} {height}" font-family="sans-serif" font-size="13" fill="{INK}">'
    )
    title = "<title>satom beside the best peer on an H100</title>"
    return "\n".join([opening, title, *parts, "</svg>"])


if __name__ == "__main__":
    print(chart())
