"""Outcomes that C++20 forbids, each with the least order that every access needs for that."""

from typing import NamedTuple


class Role(NamedTuple):
    """An access. One that needs the order "plain" may also be an ordinary load or store."""

    location: str
    read: int | None
    written: int | None
    order: str


def read(location, value, order):
    return Role(location, value, None, order)


def write(location, value, order):
    return Role(location, None, value, order)


def update(location, old, new, order):
    return Role(location, old, new, order)


class Shape(NamedTuple):
    """Locations start at 0."""

    threads: tuple
    final: tuple = ()  # pairs of a location and its last value

    @property
    def roles(self):
        return [role for thread in self.threads for role in thread]


SHAPES = {
    # [atomics.order]: a release synchronizes with the acquire that reads from it.
    "message passing": Shape(
        (
            (write("x", 1, "plain"), write("y", 1, "release")),
            (read("y", 1, "acquire"), read("x", 0, "plain")),
        )
    ),
    "load buffering": Shape(
        (
            (read("x", 1, "acquire"), write("y", 1, "plain")),
            (read("y", 1, "plain"), write("x", 1, "release")),
        )
    ),
    "WRC": Shape(
        (
            (write("x", 1, "relaxed"),),
            (read("x", 1, "relaxed"), write("y", 1, "release")),
            (read("y", 1, "acquire"), read("x", 0, "relaxed")),
        )
    ),
    "release sequence": Shape(
        (
            (write("x", 1, "plain"), write("y", 1, "release")),
            (update("y", 1, 2, "relaxed"),),
            (read("y", 2, "acquire"), read("x", 0, "plain")),
        )
    ),
    # [atomics.order]: seq_cst operations and fences have one order, which respects coherence.
    "store buffering": Shape(
        (
            (write("x", 1, "seq_cst"), read("y", 0, "seq_cst")),
            (write("y", 1, "seq_cst"), read("x", 0, "seq_cst")),
        )
    ),
    "IRIW": Shape(
        (
            (write("x", 1, "relaxed"),),
            (write("y", 1, "relaxed"),),
            (read("x", 1, "seq_cst"), read("y", 0, "seq_cst")),
            (read("y", 1, "seq_cst"), read("x", 0, "seq_cst")),
        )
    ),
    "2+2W": Shape(
        (
            (write("x", 1, "seq_cst"), write("y", 2, "seq_cst")),
            (write("y", 1, "seq_cst"), write("x", 2, "seq_cst")),
        ),
        final=(("x", 1), ("y", 1)),
    ),
    # [intro.races]: the four coherence requirements.
    "read-read coherence": Shape(
        ((write("x", 1, "relaxed"),), (read("x", 1, "relaxed"), read("x", 0, "relaxed")))
    ),
    "read-write coherence": Shape(
        ((write("x", 1, "relaxed"),), (read("x", 1, "relaxed"), write("x", 2, "relaxed"))),
        final=(("x", 1),),
    ),
    "write-read coherence": Shape(
        ((write("x", 1, "relaxed"),), (write("x", 2, "relaxed"), read("x", 1, "relaxed"))),
        final=(("x", 2),),
    ),
    "write-write coherence": Shape(
        ((write("x", 1, "relaxed"), write("x", 2, "relaxed")),), final=(("x", 1),)
    ),
    # [atomics.order]: a read-modify-write reads the value that comes just before its own.
    "lost update": Shape(((update("x", 0, 1, "relaxed"),), (update("x", 0, 2, "relaxed"),))),
}
