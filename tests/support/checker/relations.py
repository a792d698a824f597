"""Binary relations over small numbers, as a matrix of bits in one integer."""

import functools

MOST = 64  # bit `MOST * a + b` says that a is related to b
FIRST_ROW = (1 << MOST) - 1
FIRST_COLUMN = sum(1 << MOST * a for a in range(MOST))
DIAGONAL = sum(1 << MOST * a + a for a in range(MOST))

# A search meets the same few relations again and again.
remembered = functools.lru_cache(maxsize=1 << 16)


class Relation(int):
    """`a | b`, `a & b` and `a - b` work on the pairs. `a @ b` is a step of a, then one of b."""

    __slots__ = ()

    @classmethod
    def of(cls, pairs):
        return cls(sum({1 << MOST * a + b for a, b in pairs}))

    @classmethod
    def between(cls, groups):
        """For each pair of groups, from every number in the first to every one in the second."""
        bits = 0
        for firsts, seconds in groups:
            bits |= sum([1 << MOST * a for a in firsts]) * sum([1 << b for b in seconds])
        return cls(bits)

    def __iter__(self):
        bits = int(self)
        while bits:
            yield divmod((bits & -bits).bit_length() - 1, MOST)
            bits &= bits - 1

    def __or__(self, other):
        return Relation(int.__or__(self, other))

    def __and__(self, other):
        return Relation(int.__and__(self, other))

    def __sub__(self, other):
        return Relation(int.__and__(self, ~other))

    @remembered
    def __matmul__(self, other):
        bits = 0
        for middle in rows_of(other):
            bits |= through(middle, self, other)
        return Relation(bits)

    @remembered
    def inverse(self):
        return Relation.of((b, a) for a, b in self)

    @remembered
    def closure(self):
        """The transitive closure."""
        bits = int(self)
        for middle in rows_of(bits):
            bits |= through(middle, bits, bits)
        return Relation(bits)

    def is_irreflexive(self):
        return not int.__and__(self, DIAGONAL)

    def is_acyclic(self):
        return self.closure().is_irreflexive()


def rows_of(bits):
    return range(bits.bit_length() // MOST + 1)


def through(middle, first, second):
    """The pairs (a, b) with (a, middle) in the first and (middle, b) in the second. The product
    copies a row to wherever a column has a bit."""
    return (first >> middle & FIRST_COLUMN) * (second >> MOST * middle & FIRST_ROW)
