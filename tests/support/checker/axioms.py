"""The PTX memory model, in the order of the PTX ISA's chapter 8, "Memory Consistency Model".

Numbers are that chapter's sections. Every access goes through the generic proxy and covers its
whole location, so "overlap" means "same location" and the proxy rules fall away.
"""

import itertools
from typing import NamedTuple

from .relations import MOST, Relation


class Place(NamedTuple):
    """Where a thread runs."""

    gpu: int
    cluster: int
    cta: int

    def shares(self, scope, other):
        """8.5: whether this thread's `scope` includes the other thread."""
        levels = {"sys": 0, "gpu": 1, "cluster": 2, "cta": 3}[scope]
        return self[:levels] == other[:levels]


class Operation(NamedTuple):
    """8.4: one executed instruction. A failed atom.cas is an atom that writes nothing."""

    instruction: str  # ld, st, atom, red or fence
    order: str  # weak, relaxed, acquire, release, acq_rel or sc
    scope: str | None = None
    location: str | None = None
    read: object = None  # the value read; None accepts any
    written: object = None  # the value written; None if there is no write
    depends_on: frozenset = frozenset()  # positions of earlier reads in the same thread

    @property
    def is_strong(self):
        return self.order != "weak"

    @property
    def is_fence(self):
        return self.instruction == "fence"

    @property
    def is_write(self):
        return self.written is not None

    @property
    def takes_a_value(self):
        return self.instruction in ("ld", "atom", "red")

    @property
    def is_read(self):
        """8.4 and 8.11.1: red takes a value, but is not a read."""
        return self.instruction in ("ld", "atom")

    @property
    def releases(self):
        return self.order in ("release", "acq_rel", "sc") and (self.is_fence or self.is_write)

    @property
    def acquires(self):
        return self.order in ("acquire", "acq_rel", "sc") and (self.is_fence or self.is_read)

    def __str__(self):
        return ".".join(filter(None, (self.instruction, self.order, self.scope)))


class Thread(NamedTuple):
    place: Place
    operations: tuple


class Program:
    """Numbered operations, and the relations that hold in every execution of them.

    The initial value of each location is a weak write, by no thread.
    """

    def __init__(self, threads, initial):
        ops = [Operation("st", "weak", None, name, None, value) for name, value in initial.items()]
        owned, dependencies = [], []
        for thread in threads:
            start = len(ops)
            for op in thread.operations:
                dependencies += [(start + earlier, len(ops)) for earlier in op.depends_on]
                ops.append(op)
            owned.append(range(start, len(ops)))
        assert len(ops) <= MOST
        assert all(op.is_fence or op.location in initial for op in ops)
        self.operations = ops

        def those(holds):
            return [a for a, op in enumerate(ops) if holds(op)]

        def each(holds):
            return Relation.of([(a, a) for a in those(holds)])

        def within(groups):
            return Relation.between((group, group) for group in groups)

        self.identity = each(lambda op: True)
        self.dependency = Relation.of(dependencies)
        self.overlap = within(those(lambda op, x=x: op.location == x) for x in initial)
        writes = each(lambda op: op.is_write)
        self.overlapping_writes = writes @ self.overlap @ writes
        initial_writes = Relation.of((a, a) for a in range(len(initial)))
        self.initially = initial_writes @ self.overlapping_writes - self.identity

        # 8.9.1 Program order
        self.program_order = Relation.of(p for own in owned for p in itertools.combinations(own, 2))

        # 8.7 Morally strong operations
        strong = [[a for a in own if ops[a].is_strong] for own in owned]
        reaches = Relation.between(
            ([a for a in ours if one.place.shares(ops[a].scope, other.place)], theirs)
            for (one, ours), (other, theirs) in itertools.permutations(
                zip(threads, strong, strict=True), 2
            )
        )
        related = reaches & reaches.inverse() | self.program_order | self.program_order.inverse()
        apart = within([those(lambda op: not op.is_fence)]) - self.overlap
        self.morally_strong = related - apart - self.identity

        # 8.8 Release and acquire patterns, each from its first operation to its last
        fences = each(lambda op: op.is_fence)
        same_or_later = self.identity | self.program_order & self.overlap
        self.release_pattern = (
            each(lambda op: op.releases)
            @ (same_or_later | fences @ self.program_order)
            @ each(lambda op: op.is_write and op.is_strong)
        )
        self.acquire_pattern = (
            each(lambda op: op.is_read and op.is_strong)
            @ (same_or_later | self.program_order @ fences)
            @ each(lambda op: op.acquires)
        )

        # The pairs that an execution must order: 8.9.3 and 8.9.6
        sc_fences = each(lambda op: op.order == "sc")
        self.fence_pairs = sc_fences @ self.morally_strong @ sc_fences
        self.write_pairs = self.overlapping_writes & self.morally_strong


class Execution(NamedTuple):
    """What is decided at run time."""

    reads_from: Relation  # from a write to each operation that takes its value
    fence_sc_order: Relation  # a direction for each of Program.fence_pairs
    write_order: Relation  # a direction for each of Program.write_pairs
    last_writes: Relation  # from each write that gives a final value to itself


def broken_axiom(program, execution):
    """The name of an axiom that the execution breaks, or None.

    Each axiom forbids a pattern of edges, so what a partial execution breaks stays broken.
    """
    reads_from, fence_sc_order, write_order, last_writes = execution
    morally_strong = program.morally_strong

    # 8.9.2 Observation order. Only an atomic operation both takes a value and gives one.
    observation = (reads_from & morally_strong).closure()

    # 8.9.4 Memory synchronization
    patterns = program.release_pattern @ observation @ program.acquire_pattern
    synchronizes = fence_sc_order | patterns & morally_strong

    # 8.9.5 Causality order
    base_causality = (program.program_order | synchronizes).closure()
    causality = (base_causality | observation @ base_causality) & program.overlap

    # 8.9.6 Coherence order: the least one that 8.10.1 allows. More edges could only forbid more.
    coherence = (program.initially | write_order | causality & program.overlapping_writes).closure()

    # 8.9.7 Communication order
    reads_before = reads_from.inverse() @ coherence - program.identity
    communication = reads_from | coherence | reads_before

    # 8.10.1
    if not coherence.is_irreflexive():
        return "Coherence"
    # 8.10.2
    if not (fence_sc_order @ base_causality).is_irreflexive():
        return "Fence-SC"
    # 8.10.3. Single-copy atomicity holds already, as a read takes its value from one write.
    if not ((reads_before & morally_strong) @ coherence).is_irreflexive():
        return "Atomicity"
    # 8.10.4
    if not (reads_from | program.dependency).is_acyclic():
        return "No Thin Air"
    # 8.10.5
    if not (program.program_order & program.overlap | communication & morally_strong).is_acyclic():
        return "Sequential Consistency Per Location"
    # 8.10.6. Observing an atomic operation orders its write and not its read, as the published
    # verdicts have it. So a read precedes a write through base causality alone.
    if not (reads_from @ base_causality | reads_before @ causality).is_irreflexive():
        return "Causality"
    # Not an axiom: a litmus test's final value comes from a write that no other follows.
    if last_writes @ coherence:
        return "final value"
    return None
