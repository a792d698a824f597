"""The cases of the divergence test: each emulated operation and type, on seeded paths."""

import random

from support import matrix

INLINED_PATHS = ["branches", "loops", "locks", "turns", "warp_calls"]
WIDE_SCOPES = [scope for scope in matrix.SCOPES if scope != "thread"]

# Folding these has branches, at which groups of lanes merge and part most readily.
BRANCHIEST = [
    (matrix.Case(op, type_, "fetch", order, scope="device", space="unnamed"), path)
    for op, type_, order in [("minimum", "f32", "relaxed"), ("minimum", "f64", "acq_rel")]
    for path in ("branches", "turns", "calls")
]


def is_one_instruction(op, type_):
    """On every target from sm_70, by the PTX ISA's page on atom."""
    if op in ("load", "store"):
        return True
    if matrix.size_of(type_) not in (4, 8):
        return False
    if op in ("exchange", "cas"):
        return True
    if op in ("add", "sub"):
        return type_ not in ("bf16x2", "f32x2")
    integer_ops = ["min", "max", "and", "or", "xor"] + ["inc", "dec"] * (type_ == "u32")
    return type_ in matrix.INTEGERS and op in integer_ops


def sample(sm, thorough, seed):
    """Gives (case, path). Each pair of operation and type comes once; if `thorough`, each of its
    forms comes both inlined and behind calls."""
    choose = random.Random(seed)
    forms = {}
    for case in matrix.sample(sm, 1, seed, WIDE_SCOPES):
        if not is_one_instruction(case.op, case.type):
            forms.setdefault((case.op, case.type), []).append(case)
    chosen = []
    for cases in forms.values():
        ways = [(case, choose.choice(INLINED_PATHS)) for case in cases]
        # A call that names no space has the most arms, and lanes in both memories at once.
        ways += [(case._replace(space="unnamed"), "calls") for case in cases]
        chosen += ways if thorough else [choose.choice(ways)]
    return list(dict.fromkeys(chosen + BRANCHIEST))
