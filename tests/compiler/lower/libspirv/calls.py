"""Calls of SPIR-V's atomics, as C++ functions for the model checker, and what they must give.

The numbers are the SPIR-V specification's. DPC++'s libspirv decides which overloads there are.
"""

import collections
import operator
import struct
from typing import NamedTuple

from support.checker import paths
from support.checker.casting import first_violation
from support.checker.machine import Machine
from support.checker.ptx import Module
from support.checker.requests import Kind, orders_of

SCOPES = {"system": 0, "device": 1, "work_group": 2, "sub_group": 3, "work_item": 4}
ORDERS = {"relaxed": 0, "acquire": 2, "release": 4, "acq_rel": 8, "seq_cst": 16}
EVERY_KIND_OF_MEMORY = 0x380
SPACES = {"generic": 0, "global": 1, "local": 3}

# Each as PTX and as `struct` spell it.
SIGNED = {"int": ("s32", "i"), "long": ("s64", "q"), "long long": ("s64", "q")}
UNSIGNED = {f"unsigned {c}": (f"u{ptx[1:]}", code.upper()) for c, (ptx, code) in SIGNED.items()}
FLOATS = {"float": ("f32", "f"), "double": ("f64", "d")}
INTEGERS = SIGNED | UNSIGNED
TYPES = INTEGERS | FLOATS

INSTRUCTIONS = {
    "Load": ("load", TYPES),
    "Store": ("store", TYPES),
    "Exchange": ("exchange", TYPES),
    "CompareExchange": ("cas", TYPES),
    "IAdd": ("add", INTEGERS),
    "ISub": ("sub", INTEGERS),
    "IIncrement": ("add", UNSIGNED),
    "IDecrement": ("sub", UNSIGNED),
    "And": ("and", INTEGERS),
    "Or": ("or", INTEGERS),
    "Xor": ("xor", INTEGERS),
    "SMin": ("min", SIGNED),
    "SMax": ("max", SIGNED),
    "UMin": ("min", UNSIGNED),
    "UMax": ("max", UNSIGNED),
    "FAddEXT": ("add", FLOATS),
    "FMinEXT": ("min", FLOATS),
    "FMaxEXT": ("max", FLOATS),
}
BY_ONE = ("IIncrement", "IDecrement")
UPDATES = {"add": operator.add, "sub": operator.sub, "min": min, "max": max}
UPDATES |= {"and": operator.and_, "or": operator.or_, "xor": operator.xor}


class Call(NamedTuple):
    """Stands for a Request before the checker."""

    name: str  # of SPIR-V's instruction, or of SYCL's member function
    op: str
    type: str | None
    space: str
    order: str = "relaxed"
    failure: str | None = None
    scope: str = "device"

    @property
    def kind(self):
        return Kind(self.op, self.type and TYPES[self.type][0], self.op not in ("store", "fence"))

    @property
    def satom_scope(self):
        return self.scope if self.scope in ("device", "system") else "block"

    def is_refused(self, sm):
        return sm < 60 and self.scope == "system" and self.op not in ("load", "store", "fence")

    def in_every_order(self):
        return [self._replace(order=o, failure=failure) for o, failure in orders_of(self.kind)]


def function(number, call, statement):
    """Has the slots of checker/paths.py. `statement` may use `cell` and `value`, and sets `old`."""
    type_ = call.type or "int"
    return f"""
        extern "C" __attribute__((noinline)) void k{number}(char *slots) {{
            [[maybe_unused]] auto cell = *({type_} **)(slots + {paths.POINTER});
            [[maybe_unused]] auto value = *({type_} *)(slots + {paths.VALUE});
            auto old = *({type_} *)(slots + {paths.EXPECTED});
            {statement};
            *({type_} *)(slots + {paths.RESULT}) = old;
        }}"""


def functions_in(ptx, calls, first=0):
    module = Module(ptx)
    return {call: module[f"k{number}"] for number, call in enumerate(calls, first)}


def places(space):
    """Where a cell can lie, in the checker's words."""
    return {"generic": ["global", "shared"], "global": ["global"], "local": ["shared"]}[space]


def forbidden_outcome(functions, scope, space):
    chosen = {c: f for c, f in functions.items() if (c.scope, c.space) == (scope, space)}
    return first_violation(chosen, next(iter(chosen)).satom_scope, places(space))


def pack(call, number):
    """The 16 bytes of a slot. Integers wrap."""
    code = TYPES[call.type][1]
    if call.type in FLOATS:
        return struct.pack(code, number).ljust(16, b"\0")
    size = struct.calcsize(code)
    return (number % 256**size).to_bytes(size, "little").ljust(16, b"\0")


def unpack(call, memory, offset=0):
    return struct.unpack_from(TYPES[call.type][1], memory, offset)[0]


def draw(call, generator):
    """Integers use every bit. Floats have either sign, and their sums are exact."""
    number = generator.randrange(-999, 999) if call.type in FLOATS else generator.getrandbits(64)
    return unpack(call, pack(call, number))


def applied(call, old, value, expected):
    """The serial model."""
    if call.op == "load" or (call.op == "cas" and old != expected):
        return old
    if call.op in UPDATES:
        value = UPDATES[call.op](old, 1 if call.name in BY_ONE else value)
    return unpack(call, pack(call, value))


def check_history(call, first, last, steps):
    """Some order of the steps, each (result, value, expected), must lead from first to last."""
    if call.op == "store":
        assert last in [value for _, value, _ in steps], call
        return
    following = collections.defaultdict(list)
    for step in steps:
        following[step[0]].append(applied(call, *step))
    # Euler's condition for a path that takes every step once.
    news = [new for each in following.values() for new in each]
    assert sorted([first, *news]) == sorted([last, *(step[0] for step in steps)]), call
    reached = [first]
    for value in reached:
        reached += following.pop(value, [])
    assert not following, call


def check_values(functions, generator):
    """Runs each function's PTX as one thread. Half of the compare-exchanges succeed."""
    for call, compiled in functions.items():
        for trial in range(8 * (call.op != "fence")):
            first, value, other = (draw(call, generator) for _ in range(3))
            expected = first if trial % 2 else other
            slots = [pack(call, number) for number in (value, expected, 0, first)]
            memory = bytearray(paths.CELL.to_bytes(16, "little") + b"".join(slots))
            memory += bytes(paths.MEMORY_BYTES - len(memory))
            place = generator.choice(places(call.space))
            Machine(memory, place, lambda span: None).call(compiled, [0])
            step = unpack(call, memory, paths.RESULT), value, expected
            check_history(call, first, unpack(call, memory, paths.CELL), [step])
