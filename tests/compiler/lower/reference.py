"""Reads PTX, and holds it against NVIDIA's atomics ABI and, before sm_70, libcu++'s mapping."""

import re

from support import matrix

MEMORY = re.compile(r"(?<![\w.%])(?:ld|st|atom|red|fence|membar)\.[\w.:]+")
ORDER_WORDS = {"relaxed", "acquire", "release", "acq_rel", "sc", "volatile"}
SCOPE_WORDS = {"block": "cta", "cluster": "cluster", "device": "gpu", "system": "sys"}

# What comes before the access, its order, and what comes after it.
FROM_SM_70 = {
    ("read", "relaxed"): (0, "relaxed", 0),
    ("read", "acquire"): (0, "acquire", 0),
    ("read", "seq_cst"): (1, "acquire", 0),
    ("write", "relaxed"): (0, "relaxed", 0),
    ("write", "release"): (0, "release", 0),
    ("write", "seq_cst"): (1, "relaxed", 0),
    **{("update", order): (0, order, 0) for order in matrix.ORDERS},
    ("update", "seq_cst"): (1, "acquire", 0),
}

FENCES = [
    matrix.Case("fence", "", "fetch", order, scope=scope, space="generic")
    for order in matrix.ORDERS
    for scope in matrix.SCOPES
]


def without_comments(ptx):
    return re.sub(r"//.*", "", ptx)


def memory_instructions(ptx):
    """The opcodes of the loads, stores, atomics and fences, less those on parameters."""
    return [word for word in MEMORY.findall(without_comments(ptx)) if ".param" not in word]


def is_synchronizing(opcode):
    """False for an ordinary load or store."""
    return opcode[:3] not in ("ld.", "st.") or bool(ORDER_WORDS & set(opcode.split(".")))


def synchronizing_instructions(ptx):
    return [opcode for opcode in memory_instructions(ptx) if is_synchronizing(opcode)]


def functions(ptx):
    """The text of each kernel or function that a module defines, by name."""
    pattern = r"\.(?:entry|func)\s+(?:\([^)]*\)\s*)?([\w$]+)\s*\([^{;]*\{(.*?)(?=\.entry|\.func|\Z)"
    return dict(re.findall(pattern, without_comments(ptx), re.DOTALL))


def joined_order(case):
    if "seq_cst" in (case.order, case.failure):
        return "seq_cst"
    if case.failure == "acquire":
        return {"relaxed": "acquire", "release": "acq_rel"}.get(case.order, case.order)
    return case.order


def scope_word(case, sm):
    return SCOPE_WORDS["device" if case.scope == "cluster" and sm < 90 else case.scope]


def full_fence(case, sm):
    scope = scope_word(case, sm)
    return f"fence.sc.{scope}" if sm >= 70 else f"membar.{scope.replace('gpu', 'gl')}"


def expected_fence(case, sm, ptx):
    if case.order == "relaxed" or case.scope == "thread":
        return []
    if sm < 70 or case.order == "seq_cst":
        return [full_fence(case, sm)]
    order = case.order if sm >= 90 and ptx >= 86 else "acq_rel"
    return [f"fence.{order}.{scope_word(case, sm)}"]


def expected_ordering(case, sm):
    access = "read" if case.op == "load" else "write" if case.form == "store" else "update"
    order = joined_order(case)
    if sm >= 70:
        return FROM_SM_70[access, order]
    before = order in ("release", "acq_rel", "seq_cst")
    return before, None, access != "write" and order in ("acquire", "acq_rel", "seq_cst")


def check_access(opcode, case, sm, order):
    verb, *words = opcode.split(".")
    orders = [word for word in words if word in ORDER_WORDS]
    scopes = [word for word in words if word in SCOPE_WORDS.values()]
    only_moves = verb in ("ld", "st")
    if verb == "ld" and case.op != "load":  # an emulation's first read
        order = FROM_SM_70["read", case.failure][1]
    assert orders == ([order] if sm >= 70 else ["volatile"] * only_moves), (case, opcode)
    assert scopes == [scope_word(case, sm)] * (sm >= (70 if only_moves else 60)), (case, opcode)
    assert verb != "red" or case.form == "store", (case, opcode)


def with_fence_first(opcodes, case):
    """A loop's first read is only a guess, so it may as well come before the leading fence."""
    guesses = case.op not in ("load", "cas") and len(opcodes) > 2 and opcodes[0].startswith("ld")
    if guesses and opcodes[1].startswith(("fence.sc", "membar")):
        return [opcodes[1], opcodes[0], *opcodes[2:]]
    return opcodes


def check_ordering(opcodes, case, sm):
    """`opcodes` are the synchronizing instructions of one operation, in program order."""
    if case.scope == "thread":
        assert opcodes == [], case
        return
    opcodes = with_fence_first(opcodes, case)
    before, order, after = expected_ordering(case, sm)
    if order in ("release", "acq_rel") or (order == "acquire" and case.space != "global"):
        # Further fences only strengthen. test_machine_code.py shows where they are needed.
        opcodes = [op for op in opcodes if not op.startswith(("fence.acq", "fence.release"))]
    fence = [full_fence(case, sm)]
    accesses = [opcode for opcode in opcodes if not opcode.startswith(("fence", "membar"))]
    assert accesses, case
    assert opcodes == fence * before + accesses + fence * after, (case, opcodes)
    for opcode in accesses:
        check_access(opcode, case, sm, order)
    if case.op != "load":
        assert any(not opcode.startswith("ld") for opcode in accesses), case
