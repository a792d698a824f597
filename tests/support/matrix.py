"""The operations, types, orders and scopes that satom promises, stated apart from its headers."""

import itertools
import random
from pathlib import Path
from typing import NamedTuple

SIGNED = ["i8", "i16", "i32", "i64"]
UNSIGNED = ["u8", "u16", "u32", "u64", "u128"]
FLOATS = ["f16", "bf16", "f32", "f64"]
VECTORS = ["f16x2", "bf16x2", "f32x2", "f32x4", "f64x2"]
INTEGERS = SIGNED + UNSIGNED
NUMBERS = INTEGERS + FLOATS


def arithmetic_in_manual():
    """Each operation in the manual's table of them, with the types that the table promises."""
    groups = {"numbers": NUMBERS, "integers": INTEGERS, "unsigned": UNSIGNED}
    groups |= {"floats": FLOATS, "vectors": VECTORS}
    page = (Path(__file__).resolve().parents[2] / "docs/atomics.md").read_text()
    _, table = page.split("| Operation | Types |")
    for row in table.split("\n\n")[0].splitlines()[2:]:
        names, types = (cell.strip().split(", ") for cell in row.split("|")[1:3])
        for name in names:
            yield name.strip("`"), [type_ for group in types for type_ in groups[group]]


TYPES_OF = dict.fromkeys(["load", "store", "exchange", "cas"], NUMBERS + VECTORS)
TYPES_OF.update(arithmetic_in_manual())
ORDERS = ["relaxed", "acquire", "release", "acq_rel", "seq_cst"]
READ_ORDERS = ["relaxed", "acquire", "seq_cst"]
WRITE_ORDERS = ["relaxed", "release", "seq_cst"]
SCOPES = ["thread", "block", "cluster", "device", "system"]
SPACES = ["unnamed", "global", "shared", "generic"]

C_TYPES = {"i8": "signed char", "i16": "short", "i32": "int", "i64": "long long"}
C_TYPES |= {"f32": "float", "f64": "double"}


def c_type(type_):
    return C_TYPES.get(type_, f"satom_{type_}")


def size_of(type_):
    bits, _, components = type_.lstrip("iubf").partition("x")
    return int(bits) // 8 * int(components or 1)


class Case(NamedTuple):
    op: str
    type: str
    form: str  # "fetch" gives a result, "store" does not
    order: str = "relaxed"
    failure: str = "relaxed"
    scope: str = "device"
    space: str = "unnamed"

    @property
    def name(self):
        """The value harness reads a kernel's case from this name."""
        return "__".join(("case", *self))

    @property
    def macro(self):
        if self.op == "cas":
            return "satom_compare_exchange"
        plain = self.op in ("load", "store", "exchange")
        return f"satom_{self.op}" if plain else f"satom_{self.form}_{self.op}"

    def call(self, cell, operand, expected):
        """The call in C, given the text of its pointer, its operand and its `expected` pointer."""
        values = {"load": [], "cas": [expected, operand]}.get(self.op, [operand])
        orders = [self.order, self.failure] if self.op == "cas" else [self.order]
        where = [self.scope] + ([] if self.space == "unnamed" else [self.space])
        constants = [f"SATOM_{order.upper()}" for order in orders]
        constants.append(" | ".join(f"SATOM_{word.upper()}" for word in where))
        return f"{self.macro}({', '.join([cell, *values, *constants])})"

    def runs_on(self, sm):
        """Whether the target can serve it, given a recent PTX version."""
        updates = self.op not in ("load", "store")
        in_parts = self.type in VECTORS and self.op in ("add", "sub")
        if self.scope == "thread":
            return True
        if size_of(self.type) == 16 and not in_parts:
            return sm >= (90 if updates else 70)
        return sm >= 60 or not (updates and self.scope == "system")


def operations():
    """Every (op, type, form)."""
    for op, types in TYPES_OF.items():
        forms = {"load": ["fetch"], "store": ["store"], "exchange": ["fetch"], "cas": ["fetch"]}
        yield from itertools.product([op], types, forms.get(op, ["fetch", "store"]))


def orders_of(op, form):
    """Every (order, failure order)."""
    orders = READ_ORDERS if op == "load" else WRITE_ORDERS if form == "store" else ORDERS
    return list(itertools.product(orders, READ_ORDERS if op == "cas" else ["relaxed"]))


def variations(op, type_, form, scopes=SCOPES, spaces=SPACES):
    for orders, scope, space in itertools.product(orders_of(op, form), scopes, spaces):
        yield Case(op, type_, form, *orders, scope, space)


def whole(sm, scopes=SCOPES, spaces=SPACES):
    everything = (case for row in operations() for case in variations(*row, scopes, spaces))
    return [case for case in everything if case.runs_on(sm)]


def sample(sm, each, seed, scopes=SCOPES, spaces=SPACES):
    """Every operation on every type, in `each` seeded choices of order, scope and space."""
    choose = random.Random(seed)
    cases = []
    for row in operations():
        options = [case for case in variations(*row, scopes, spaces) if case.runs_on(sm)]
        cases += choose.sample(options, min(each, len(options)))
    return cases


def bare_kernels(cases):
    """A kernel for each case that holds the call alone. Its operands are no memory accesses, and
    its result is the one ordinary store."""
    lines = ["#include <satom/atomic.h>"]
    for case in cases:
        type_ = c_type(case.type)
        call = case.call("cell", "operand", "&old")
        body = f"*out = {call};" if case.form == "fetch" else f"{call};"
        if case.op == "cas":
            body = f"{call}; *out = old;"
        unused = "[[maybe_unused]] " + type_
        parameters = f"{type_} *cell, {unused} operand, {unused} old, {unused} *out"
        lines.append(f'extern "C" __global__ void {case.name}({parameters}) {{ {body} }}')
    return "\n".join(lines) + "\n"
