"""Draws the README's chart as SVG."""

from collections.abc import Iterator

from datafile import Table, Tables
from tables import number

# For each table: its heading, and the label of each row that is drawn.
Labels = dict[tuple[str, str], str]
PANELS: dict[str, tuple[str, Labels]] = {
    "Histogram on a GPU": (
        "Histogram",
        {
            ("u8, 256 bins", "uniform"): "u8, 256 bins",
            ("i32, 4096 bins", "uniform"): "i32, 4096 bins",
            ("i32, 65536 bins", "uniform"): "i32, 65,536 bins",
            ("i32, 1048576 bins", "uniform"): "i32, 1 M bins",
            ("i32, 1048576 bins", "Zipf"): "i32, 1 M bins, Zipf",
        },
    ),
    "Scatter on a GPU": (
        "Scatter add of f32",
        {
            ("add, f32, 1000 cells", "uniform"): "1000 cells",
            ("add, f32, 1000000 cells", "uniform"): "1 M cells",
            ("add, f32, 1000000 cells", "Zipf"): "1 M cells, Zipf",
            ("add, f32, 100000 rows of 64", "sorted"): "rows of 64, sorted",
        },
    ),
    "Map on a GPU": (
        "Hash map of u32",
        {
            ("100 M u32, load 0.5", "insert"): "insert 100 M, load 0.5",
            ("100 M u32, load 0.5", "find hit"): "find in 100 M, load 0.5",
            ("1 M u32, load 0.9", "insert"): "insert 1 M, load 0.9",
        },
    ),
    "Map group-by on a GPU": (
        "Sum by key",
        {
            ("1e6 uniform keys", "sum"): "1 M keys",
            ("1e6 Zipf keys", "sum"): "1 M keys, Zipf",
        },
    ),
}

# The background is the page's, so each colour must stand out from both white and near-black.
INK, OURS, THEIRS = "#778089", "#2a7de8", "#9a9fa6"
WIDTH, LEFT, LONGEST, BAR, ROW, HEADING = 720, 180, 400, 13, 36, 30


def text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}"{style}>{words}</text>'


def bar(y: int, length: float, colour: str, label: str) -> str:
    return f'<rect x="{LEFT}" y="{y}" width="{length:.1f}" height="{BAR}" fill="{colour}"/>' + text(
        LEFT + length + 6, y + BAR - 2, label, f' fill="{OURS}"' * (colour == OURS)
    )


def panel(top: int, heading: str, table: Table, labels: Labels) -> Iterator[str]:
    scale = LONGEST / max(rate for key in labels for rate in table.rows[key].values())
    card = table.setup.partition(",")[0]
    yield text(
        0, top + 18, f"{heading}, {table.unit} on an {card}", ' font-size="15" font-weight="bold"'
    )
    for place, (key, label) in enumerate(labels.items()):
        rates, y = table.rows[key], top + HEADING + place * ROW
        yield text(LEFT - 10, y + BAR + 5, label, ' text-anchor="end"')
        yield bar(y, rates["satom"] * scale, OURS, f"{number(rates['satom'])} satom")
        if lead := table.lead(rates):
            peer = lead[1]
            yield bar(y + BAR + 1, rates[peer] * scale, THEIRS, f"{number(rates[peer])} {peer}")


def chart(tables: Tables) -> str:
    parts: list[str] = []
    height = 0
    for title, (heading, labels) in PANELS.items():
        parts += panel(height, heading, tables[title], labels)
        height += HEADING + len(labels) * ROW + 6
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}"'
        f' viewBox="0 0 {WIDTH} {height}" font-family="sans-serif" font-size="13" fill="{INK}">'
    )
    title = "<title>satom beside the best peer</title>"
    return "\n".join([opening, title, *parts, "</svg>", ""])
