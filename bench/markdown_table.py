"""Prints one table of a benchmark's report."""

from collections.abc import Iterable, Sequence


def table(title: str, head: Sequence[str], body: Iterable[Sequence[object]]) -> None:
    print(f"\n### {title}\n")
    for cells in [head, ["---"] * len(head), *body]:
        print("| " + " | ".join(map(str, cells)) + " |")
