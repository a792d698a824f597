"""Gives the roles of a shape to compiled paths, and asks the axioms about the outcome."""

import functools
import itertools
import random
from typing import NamedTuple

from .axioms import Operation, Place, Thread
from .paths import Path, paths_of
from .requests import ADD, LOAD, ORDERS, STORE
from .search import is_allowed
from .shapes import SHAPES

# The orders that serve where a role needs each one.
AT_LEAST = {
    "plain": ORDERS,
    "relaxed": ORDERS,
    "acquire": ("acquire", "acq_rel", "seq_cst"),
    "release": ("release", "acq_rel", "seq_cst"),
    "seq_cst": ("seq_cst",),
}
ORDINARY_LOAD = Path("plain", True, False, False, (Operation("ld", "weak"),), 0)
ORDINARY_STORE = Path("plain", False, True, False, (Operation("st", "weak", written=True),), 0)
SCOPES = ("block", "cluster", "device", "system")
RANDOM_CASTS = 40

# Where a cell can lie, and which threads can reach it. "remote" is another block's shared memory.
REACH = {"global": "system", "remote": "cluster", "shared": "block"}


def place(thread, spread):
    """Puts each thread as far from the others as the scope `spread` allows."""
    shared_levels = SCOPES[::-1].index(spread)
    return Place(*[0] * shared_levels, *[thread] * (3 - shared_levels))


class Violation(NamedTuple):
    shape: str
    spread: str
    cast: tuple  # the name and the path of each role's player

    def __str__(self):
        lines = [f"{self.shape} is allowed among the threads of one {self.spread}:"]
        players = iter(self.cast)
        for number, thread in enumerate(SHAPES[self.shape].threads):
            for role, (name, path) in zip(thread, players, strict=False):
                lines.append(f"  thread {number}, {role.location}: {name} -> {path}")
        return "\n".join(lines)


class Repertoire:
    """The distinct paths of some kernels, each named after the first request that takes it."""

    def __init__(self, kernels, space):
        self.names = {ORDINARY_LOAD: "ordinary load", ORDINARY_STORE: "ordinary store"}
        self.simplest = {}
        for request, kernel in kernels.items():
            for path in paths_of(request, kernel, space):
                self.names.setdefault(path, str(request))
                self.simplest.setdefault((request.kind, request.order), path)
        self.paths = list(self.names)

    def default_player(self, role):
        if role.order == "plain":
            return ORDINARY_STORE if role.written else ORDINARY_LOAD
        kind = LOAD if role.written is None else STORE if role.read is None else ADD
        return self.simplest[kind, role.order]

    def players(self, role, leads):
        """Every path that can play the role, alone or with a fence. A role `leads` its thread."""
        reads, writes = role.read is not None, role.written is not None
        able = [
            path
            for path in self.paths
            if (path.updates if reads and writes else path.reads if reads else path.writes)
        ]
        found = [path for path in able if path.order in AT_LEAST[role.order]]
        if role.order in ("plain", "relaxed"):
            return found
        # The fence stands between the thread's two accesses.
        fences = [p for p in self.paths if p.decisive is None and p.order in AT_LEAST[role.order]]
        relaxed = [path for path in able if path.order == "relaxed"]
        return found + [self.fenced(p, fence, leads) for p in relaxed for fence in fences]

    def fenced(self, path, fence, leads):
        before, after = ((), fence.operations) if leads else (fence.operations, ())
        both = path._replace(
            order=fence.order,
            operations=before + path.operations + after,
            decisive=len(before) + path.decisive,
        )
        self.names.setdefault(both, f"{self.names[path]} with {self.names[fence]}")
        return both

    def casts(self, shape, varied):
        """Every choice of players for any `varied` roles, and some random ones for them all."""
        default = [self.default_player(role) for role in shape.roles]
        players = [
            self.players(r, i == 0) for thread in shape.threads for i, r in enumerate(thread)
        ]
        for roles in itertools.combinations(range(len(default)), varied):
            choices = [players[i] if i in roles else [one] for i, one in enumerate(default)]
            yield from itertools.product(*choices)
        generator = random.Random(0)
        for _ in range(RANDOM_CASTS):
            yield tuple(map(generator.choice, players))


def ways_to_play(role, operations, decisive, values, own_value):
    """The operations, with the role's values on the decisive one.

    Earlier reads may see anything. An earlier write only puts back what it found, so it is tried
    with each of the location's values. A read that is played by an update leaves `own_value`.
    """

    def ways(position, op):
        if op.is_fence:
            return [op]
        op = op._replace(location=role.location)
        if position == decisive:
            return [op._replace(read=role.read, written=own_value if op.is_write else None)]
        return [op._replace(read=v, written=v) for v in values] if op.is_write else [op]

    return list(itertools.product(*itertools.starmap(ways, enumerate(operations))))


def trimmed(parts):
    """One thread's operations, less the fences that are repeated or have nothing on one side.

    Each fence.sc multiplies the search, and leaving one out can only allow more outcomes.
    """
    operations = [op for part in parts for op in part]
    accesses = [i for i, op in enumerate(operations) if not op.is_fence]
    inner = range(accesses[0], accesses[-1] + 1)
    return tuple(
        operations[i] for i in inner if i in accesses or operations[i] != operations[i - 1]
    )


@functools.cache
def essence(path, spread):
    """All that the axioms can tell of a path among threads that `place` has put `spread` apart.

    A scope then includes every other thread or none, as .sys and .cta do on separate devices.
    Most casts thus recur for each scope and target, and are decided once.
    """

    def rescoped(op):
        reaches = place(0, spread).shares(op.scope, place(1, spread))
        return op._replace(scope="sys" if reaches else "cta")

    return tuple(rescoped(op) if op.is_strong else op for op in path.operations), path.decisive


@functools.cache
def is_allowed_across_devices(shape, essences):
    own_values = [role.written or f"left by role {i}" for i, role in enumerate(shape.roles)]
    parts = list(zip(shape.roles, essences, own_values, strict=True))
    values = {role.location: [0] for role in shape.roles}
    for role, (operations, decisive), own_value in parts:
        values[role.location] += [own_value] * operations[decisive].is_write
    options = [ways_to_play(role, *path, values[role.location], own) for role, path, own in parts]
    for chosen in map(iter, itertools.product(*options)):
        threads = [
            Thread(place(number, "system"), trimmed(itertools.islice(chosen, len(thread))))
            for number, thread in enumerate(shape.threads)
        ]
        if is_allowed(threads, dict.fromkeys(values, 0), dict(shape.final)):
            return True
    return False


def outcome_is_allowed(shape, cast, spread):
    return is_allowed_across_devices(shape, tuple(essence(path, spread) for path in cast))


def violations(repertoire, spread, varied=1):
    """The forbidden outcomes that the PTX allows, when threads are as far apart as `spread`."""
    for name, shape in SHAPES.items():
        for cast in repertoire.casts(shape, varied):
            if outcome_is_allowed(shape, cast, spread):
                yield Violation(name, spread, tuple((repertoire.names[p], p) for p in cast))


def first_violation(kernels, scope, spaces=("global",), varied=1):
    """Checks a cell in each space, among threads as far apart as that space and `scope` allow."""
    for space in spaces:
        spread = min(scope, REACH[space], key=SCOPES.index)
        for violation in violations(Repertoire(kernels, space), spread, varied):
            return violation
    return None
