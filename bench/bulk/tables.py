"""Prints a benchmark's rows as Markdown, leaving out those that the filter does not match."""

from collections.abc import Callable, Iterable

Row = tuple[str, Callable[[], list[str]]]


def figure(rate: float) -> str:
    return f"{rate:.0f}" if rate >= 100 else f"{rate:.3g}"


def figures(rates: Iterable[float]) -> str:
    return " / ".join(map(figure, rates))


def print_table(title: str, columns: list[str], rows: list[Row], wanted: str) -> None:
    """A row is measured only if its title and name contain the wanted text."""
    chosen = [row for row in rows if wanted.lower() in f"{title} {row[0]}".lower()]
    if not chosen:
        return
    print(f"\n### {title}\n\n| {' | '.join(columns)} |\n{'|---' * len(columns)}|")
    for name, measure in chosen:
        print(f"| {' | '.join([name, *measure()])} |", flush=True)
