"""What a case must compile to, from NVIDIA's atomics ABI and the PTX ISA and not from rules.h."""

import re

from support import matrix

# The lowest sm with a native add. Integers of 4 and 8 bytes always have one.
NATIVE_ADD = {"f32": 50, "f64": 60, "f16x2": 60, "f16": 70, "bf16": 90, "bf16x2": 90}
NATIVE_ADD |= {"f32x2": 50, "f32x4": 50, "f64x2": 60}


def scope_word(scope, sm):
    cluster = "cluster" if sm >= 90 else "gpu"
    return {"block": "cta", "cluster": cluster, "device": "gpu", "system": "sys"}[scope]


def fence(order, scope, sm):
    if order == "relaxed" or scope == "thread":
        return []
    if sm < 70:
        return ["membar." + scope_word(scope, sm).replace("gpu", "gl")]
    kind = "sc" if order == "seq_cst" else order if sm >= 90 else "acq_rel"
    return [f"fence.{kind}.{scope_word(scope, sm)}"]


def ordering(case):
    """Whether it acquires, whether it releases, and whether it is seq_cst."""
    orders = {case.order, case.failure}
    acquires = case.form == "fetch" and bool(orders & {"acquire", "acq_rel", "seq_cst"})
    return acquires, bool(orders & {"release", "acq_rel"}), "seq_cst" in orders


def needs_no_cas(case, sm):
    size = matrix.size_of(case.type)
    if case.op in ("and", "or", "xor"):
        return size <= 8
    if case.op in ("add", "sub") and case.type in NATIVE_ADD:
        # Halves also have a warp-combined path.
        return sm >= NATIVE_ADD[case.type] and size > 2
    if case.op in ("add", "sub", "min", "max"):
        return case.type in matrix.INTEGERS and size in (4, 8)
    if case.op == "store":
        return sm >= 70 or size >= 4 or case.space == "global"
    return {"load": True, "exchange": size >= 4, "inc": size == 4, "dec": size == 4}.get(case.op)


def check_access(case, sm, opcode):
    kind, *words = opcode.split(".")
    acquires, releases, seq_cst = ordering(case)
    order = next((word for word in words if word in matrix.ORDERS), "relaxed")
    scope = next((word for word in words if word in ("cta", "cluster", "gpu", "sys")), "gpu")
    space = next((word for word in words if word in ("global", "shared")), "generic")

    if kind == "ld" and case.op != "load":
        # An emulation's first read, which a narrow compare-exchange may fail on.
        acquires, releases = case.failure != "relaxed", False
    releases = releases and not seq_cst
    wanted = [["relaxed", "release"], ["acquire", "acq_rel"]][acquires][releases]
    assert order == (wanted if sm >= 70 else "relaxed")
    assert ("volatile" in words) == (sm < 70 and kind in ("ld", "st"))
    if sm >= 60 and "volatile" not in words:
        assert scope == scope_word(case.scope, sm)
    if case.op == "store" and sm < 70:
        assert (kind == "st") == (space == "global")
    if case.space != "generic" or (case.op != "store" or sm >= 70):
        assert space == case.space.replace("unnamed", "global")
    if case.form == "fetch":
        assert kind != "red"
    elif needs_no_cas(case, sm) and case.op != "store":
        assert kind == "red"


def check_ptx(case, sm, opcodes):
    """`opcodes` are a kernel's atomic accesses and fences, and its cell is in global memory."""
    try:
        if case.scope == "thread":
            assert opcodes == []
            return
        acquires, releases, seq_cst = ordering(case)
        if releases or (acquires and case.space in ("shared", "generic")):
            # Further fences only strengthen. check_sass shows where they are needed.
            opcodes = [op for op in opcodes if not op.startswith(("fence.acq", "fence.release"))]
        full_fence = fence("seq_cst", case.scope, sm)
        accesses = [opcode for opcode in opcodes if not opcode.startswith(("fence", "membar"))]
        assert accesses
        # A CAS loop's first load is a guess, and may come before the fence.
        guesses = case.op not in ("load", "cas") and opcodes[0].startswith("ld")
        assert (opcodes[guesses:][:1] == full_fence) == (seq_cst or (releases and sm < 70))
        if sm < 70:
            # The compiler may lay out an emulation's blocks in any order.
            assert len(opcodes) - len(accesses) == (seq_cst or releases) + acquires
        elif needs_no_cas(case, sm):
            assert len(opcodes) - len(accesses) == seq_cst
        if needs_no_cas(case, sm):
            assert not any(".cas" in opcode for opcode in accesses)
        for opcode in accesses:
            check_access(case, sm, opcode)
    except AssertionError as error:
        raise AssertionError(f"{case.name} on sm_{sm}: {opcodes}") from error


def check_sass(case, sm, instructions, front_end):
    text = "\n".join(instructions)
    shown = f"{case.name} on sm_{sm}:\n{text}"
    assert not re.search(r"\b(BPT|INVALID)", text), shown
    # clang passes the arguments of the out-of-line combining functions on the stack.
    if not (front_end == "clang-cuda" and "CALL" in text):
        assert not re.search(r"\b(LDL|STL)", text), shown
    if case.scope == "thread":
        assert not re.search(r"\b(ATOM|RED|MEMBAR)", text), shown
        return
    acquires, releases, seq_cst = ordering(case)
    if case.op not in ("load", "store"):
        assert re.search(r"\b(ATOM|RED)", text), shown
    if acquires and case.scope != "block" and sm >= (90 if case.space == "shared" else 70):
        # An acquire invalidates L1. A seq_cst fence does so too, but before the access.
        assert text.count("CCTL.IVALL") > seq_cst, shown
    if seq_cst or (releases and case.op != "load"):
        assert "MEMBAR" in text, shown
    elif case.order == case.failure == "relaxed":
        assert not re.search(r"\b(MEMBAR|CCTL)", text), shown
