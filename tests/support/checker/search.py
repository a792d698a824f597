"""Looks for an execution that the axioms allow."""

from .axioms import Execution, Program, broken_axiom
from .relations import Relation

READS_FROM, FENCE_SC_ORDER, WRITE_ORDER, LAST_WRITES = range(4)


def is_allowed(threads, initial, final=None):
    """Whether the threads can read the values they name, and leave those in `final` behind."""
    program = Program(threads, initial)
    nothing = Relation()
    choices = list(open_choices(program, final or {}))
    return can_complete(program, Execution(nothing, nothing, nothing, nothing), choices)


def open_choices(program, final):
    """Each choice is a list of options, and an option is one edge for a field of Execution."""
    ops = program.operations

    def writes(location, value):
        return [
            w
            for w, op in enumerate(ops)
            if op.is_write and op.location == location and value in (None, op.written)
        ]

    for location, value in final.items():
        yield [(LAST_WRITES, w, w) for w in writes(location, value)]
    for field, pairs in (FENCE_SC_ORDER, program.fence_pairs), (WRITE_ORDER, program.write_pairs):
        yield from ([(field, a, b), (field, b, a)] for a, b in pairs if a < b)
    for r, op in enumerate(ops):
        if op.takes_a_value:
            yield [(READS_FROM, w, r) for w in writes(op.location, op.read) if w != r]


def extended(execution, option):
    field, *edge = option
    fields = list(execution)
    fields[field] |= Relation.of([edge])
    return Execution(*fields)


def can_complete(program, execution, choices):
    if not all(choices):
        return False
    for (forced,) in (choice for choice in choices if len(choice) == 1):
        execution = extended(execution, forced)
    if broken_axiom(program, execution):
        return False

    # Trying each option alone first finds a dead end without walking through unrelated choices.
    narrowed = []
    for choice in (choice for choice in choices if len(choice) > 1):
        options = [o for o in choice if not broken_axiom(program, extended(execution, o))]
        if not options:
            return False
        narrowed.append(options)
    if not narrowed:
        return True
    fewest, *rest = sorted(narrowed, key=len)
    return any(can_complete(program, execution, [[option], *rest]) for option in fewest)
