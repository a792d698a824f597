"""The one format of the benchmarks' rows, as programs print them and as data files keep them.

A data file starts with the line VERSION. The fields of every other line have tabs between them:

    @ SETUP                         the machine and software of the tables that follow
    # TITLE  UNIT  CONTENDER...     starts a table
    CASE  VARIANT  FIGURE...        a row, in which an empty figure was not measured

A contender is ours if its name starts with "satom", and otherwise a peer. A unit that ends in "/s"
is a rate, and any other is a time.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

VERSION = "satom benchmark data, version 1"

# The figure of each contender that was measured.
Figures = dict[str, float]


class FormatError(ValueError):
    pass


def is_ours(contender: str) -> bool:
    return contender.startswith("satom")


@dataclass
class Table:
    title: str
    unit: str
    contenders: list[str]
    setup: str = ""
    rows: dict[tuple[str, str], Figures] = field(default_factory=dict)

    def speed_up(self, figure: float, other: float) -> float:
        return figure / other if self.unit.endswith("/s") else other / figure

    def lead(self, figures: Figures) -> tuple[float, str] | None:
        """The first contender's speed over that of the best peer, and that peer."""
        ours = figures.get(self.contenders[0])
        peers = [name for name in figures if not is_ours(name)]
        if ours is None or not is_ours(self.contenders[0]) or not peers:
            return None
        return min((self.speed_up(ours, figures[peer]), peer) for peer in peers)


Tables = dict[str, Table]


def parse(lines: Iterable[str], source: object) -> Tables:
    """Tables without rows are dropped."""
    tables: list[Table] = []
    setup = ""
    for line in filter(None, lines):
        try:
            if line.startswith("@ "):
                setup = line[2:]
            elif line.startswith("# "):
                title, unit, *contenders = line[2:].split("\t")
                tables.append(Table(title, unit, contenders, setup))
            else:
                case, variant, *cells = line.split("\t")
                pairs = zip(tables[-1].contenders, cells, strict=True)
                tables[-1].rows[case, variant] = {name: float(cell) for name, cell in pairs if cell}
        except (ValueError, IndexError):
            raise FormatError(f"{source}: not a row of a table: {line!r}") from None
    return {table.title: table for table in tables if table.rows}


def read(file: Path) -> Tables:
    first, *lines = file.read_text("utf-8").split("\n")
    if first != VERSION:
        raise FormatError(f'{file} does not start with "{VERSION}"')
    return parse(lines, file)


def read_run(path: Path) -> dict[str, Tables]:
    """A folder of data files, by their names."""
    files = sorted(path.glob("*.tsv"))
    if not files:
        raise FormatError(f"{path} is not a folder of data files")
    return {file.name: read(file) for file in files}


def write(file: Path, tables: Tables) -> None:
    lines = [VERSION]
    for _, table in sorted(tables.items()):
        lines += [
            "",
            f"@ {table.setup}",
            "\t".join([f"# {table.title}", table.unit, *table.contenders]),
        ]
        for key, figures in table.rows.items():
            cells = (f"{figures[name]:.4g}" if name in figures else "" for name in table.contenders)
            lines.append("\t".join([*key, *cells]))
    file.write_text("\n".join(lines) + "\n", "utf-8")
