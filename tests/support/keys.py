"""A serial model of unique, isin and join, on lists of tuples with None for a null."""

import collections

NAN = float("nan")


def canonical(rows):
    """Python compares numbers by value, and finds one NaN object equal to itself in a tuple."""
    return [tuple(NAN if field != field else field for field in row) for row in rows]


def _order(row):
    return [(2, 0) if field is None else (1, 0) if field is NAN else (0, field) for field in row]


def unique(rows, is_sorted=False):
    """The first rows, the inverse and the counts."""
    rows, firsts = canonical(rows), {}
    for at, row in enumerate(rows):
        firsts.setdefault(row, at)
    distinct = sorted(firsts, key=_order) if is_sorted else list(firsts)
    numbers, counts = {row: n for n, row in enumerate(distinct)}, collections.Counter(rows)
    return (
        [firsts[row] for row in distinct],
        [numbers[row] for row in rows],
        [counts[row] for row in distinct],
    )


def _matches(left, right):
    where = collections.defaultdict(list)
    for at, row in enumerate(canonical(right)):
        if None not in row:
            where[row].append(at)
    return [where[row] for row in canonical(left)]


def isin(keys, test_keys):
    return [bool(found) for found in _matches(keys, test_keys)]


def join(left, right, how="inner"):
    """The left rows and the right rows."""
    absent = [-1] * (how == "left")
    pairs = [(a, b) for a, found in enumerate(_matches(left, right)) for b in found or absent]
    return [a for a, _ in pairs], [b for _, b in pairs]
