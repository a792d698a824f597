"""The PTX memory model, in the order of the PTX ISA's chapter 8, "Memory Consistency Model".

Numbers are that chapter's sections. Every access goes through the generic proxy and covers its
whole location, so "overlap" means "same location" and the proxy rules fall away.
"""

from typing import NamedTuple

from .relations import Relation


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
        owner = [None] * len(ops)
        dependencies = []
        for number, thread in enumerate(threads):
            start = len(ops)
            for op in thread.operations:
                dependencies += [(start + earlier, len(ops)) for earlier in op.depends_on]
                ops.append(op)
                owner.append(number)
        self.operations = ops
        everything = range(len(ops))

        def where(holds):
            return self.relation((a, b) for a in everything for b in everything if holds(a, b))

        def each(holds):
            return self.relation((a, a) for a in everything if holds(ops[a]))

        def includes(a, b):
            return threads[owner[a]].place.shares(ops[a].scope, threads[owner[b]].place)

        self.identity = each(lambda op: True)
        self.dependency = self.relation(dependencies)
        self.overlap = where(lambda a, b: ops[a].location == ops[b].location is not None)
        writes = each(lambda op: op.is_write)
        self.overlapping_writes = writes @ self.overlap @ writes
        initial_writes = self.relation((a, a) for a in range(len(initial)))
        self.initially = initial_writes @ self.overlapping_writes - self.identity

        # 8.9.1 Program order
        self.program_order = where(lambda a, b: a < b and owner[a] == owner[b] is not None)

        # 8.7 Morally strong operations
        reaches = where(lambda a, b: ops[a].is_strong and ops[b].is_strong and includes(a, b))
        related = reaches & reaches.inverse() | self.program_order | self.program_order.inverse()
        apart = where(lambda a, b: not (ops[a].is_fence or ops[b].is_fence)) - self.overlap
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

    def relation(self, pairs):
        return Relation.of(len(self.operations), pairs)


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
