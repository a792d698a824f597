"""Lists the rows in which satom has slowed between two runs, and fails if there are any."""

import argparse
import statistics
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import datafile
from tables import grid, number

TOLERANCE = 0.03


class Change(NamedTuple):
    speed_up: float
    name: str
    before: float
    after: float


def changes(old: datafile.Table, new: datafile.Table) -> Iterator[Change]:
    """A figure that the new table lacks has the speed 0."""
    for key, figures in old.rows.items():
        for contender in filter(datafile.is_ours, figures):
            before, after = figures[contender], new.rows.get(key, {}).get(contender, 0)
            name = "; ".join(filter(None, [old.title, *key, contender * (contender != "satom")]))
            yield Change(after and old.speed_up(after, before), name, before, after)


def main() -> bool:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("before", type=Path, help="a run's folder")
    parser.add_argument("after", type=Path, help="another")
    arguments = parser.parse_args()
    try:
        before, after = map(datafile.read_run, (arguments.before, arguments.after))
    except datafile.FormatError as error:
        sys.exit(str(error))

    found: list[Change] = []
    for file, tables in before.items():
        for title, old in tables.items():
            if new := after.get(file, {}).get(title):
                found += changes(old, new)
            else:
                print(f'"{title}" of {file} is not in the second run.')
    if not found:
        sys.exit("The runs have no table in common.")
    losses = sorted(change for change in found if change.speed_up < 1 - TOLERANCE)
    caption = (
        f"{len(losses)} of {len(found)} figures lose over {TOLERANCE:.0%}. "
        f"The median speed is {statistics.median(change.speed_up for change in found):.3f}."
    )
    body = (
        [name, number(old), number(new) if new else "missing", f"{speed_up:.3f}"]
        for speed_up, name, old, new in losses
    )
    print(grid(caption, ["Row", "Before", "After", "Speed"], body) if losses else caption)
    return bool(losses)


if __name__ == "__main__":
    sys.exit(main())
