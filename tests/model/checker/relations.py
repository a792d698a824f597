"""Binary relations over the numbers 0 to n-1, as one bit mask of successors for each."""

import functools


@functools.cache
def members(mask):
    return tuple(i for i in range(mask.bit_length()) if mask >> i & 1)


class Relation:
    """`a | b`, `a & b` and `a - b` work on the pairs. `a @ b` is a step of a, then one of b."""

    __slots__ = ("rows",)

    def __init__(self, rows):
        self.rows = rows

    @classmethod
    def of(cls, size, pairs):
        rows = [0] * size
        for a, b in pairs:
            rows[a] |= 1 << b
        return cls(rows)

    def __iter__(self):
        return ((a, b) for a, row in enumerate(self.rows) for b in members(row))

    def __bool__(self):
        return any(self.rows)

    def __or__(self, other):
        return Relation([a | b for a, b in zip(self.rows, other.rows, strict=True)])

    def __and__(self, other):
        return Relation([a & b for a, b in zip(self.rows, other.rows, strict=True)])

    def __sub__(self, other):
        return Relation([a & ~b for a, b in zip(self.rows, other.rows, strict=True)])

    def __matmul__(self, other):
        rows = []
        for row in self.rows:
            reached = 0
            for middle in members(row):
                reached |= other.rows[middle]
            rows.append(reached)
        return Relation(rows)

    def inverse(self):
        return Relation.of(len(self.rows), ((b, a) for a, b in self))

    def closure(self):
        """The transitive closure."""
        rows = self.rows
        for middle in range(len(rows)):
            if onward := rows[middle]:
                bit = 1 << middle
                rows = [row | onward if row & bit else row for row in rows]
        return Relation(rows)

    def is_irreflexive(self):
        return not any(row >> a & 1 for a, row in enumerate(self.rows))

    def is_acyclic(self):
        return self.closure().is_irreflexive()
