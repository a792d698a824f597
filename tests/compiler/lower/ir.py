"""Writes LLVM's own atomic instructions for cases of the matrix."""

from support import matrix

TRIPLE = 'target triple = "nvptx64-nvidia-cuda"\n'
POINTERS = {"generic": "ptr", "global": "ptr addrspace(1)", "shared": "ptr addrspace(3)"}
SYNCSCOPES = {"thread": "singlethread", "block": "block", "cluster": "cluster", "device": "device"}
FLOATS = {"f16": "half", "bf16": "bfloat", "f32": "float", "f64": "double"}
SAME_IN_LLVM = ["load", "store", "fence", "sub", "min", "max", "minimum", "maximum"]
SAME_IN_LLVM += ["and", "or", "xor", "nand", "inc", "dec"]


def type_of(type_):
    scalar, _, count = type_.partition("x")
    element = FLOATS.get(scalar, f"i{scalar[1:]}")
    return f"<{count} x {element}>" if count else element


def operation_of(case):
    if case.op == "exchange":
        return "xchg"
    if case.type not in matrix.INTEGERS:
        return f"f{case.op}".removesuffix("_exact")
    if case.op in ("min", "max"):
        return "u" * (case.type in matrix.UNSIGNED) + case.op
    return {"inc": "uinc_wrap", "dec": "udec_wrap"}.get(case.op, case.op)


def exists(case):
    """LLVM has no mul, no add that flushes and no form without a result; it compares only
    integers, and exchanges no vector."""
    if case.op == "cas":
        return case.type in matrix.INTEGERS
    if case.op == "exchange":
        return case.type not in matrix.VECTORS
    exact_add = "add_exact" if case.type == "f32" else "add"
    return case.op in (*SAME_IN_LLVM, exact_add) and (case.form == "fetch" or case.op == "store")


def becomes_exact_loop(case):
    """Where satom's own operation would go by component, or flush."""
    is_vector_update = case.type in matrix.VECTORS and case.op in ("add", "sub")
    return is_vector_update or (case.op, case.type) == ("sub", "f32")


def sample(sm, each, seed):
    cases = filter(exists, matrix.sample(sm, each, seed, spaces=list(POINTERS)))
    return [c for c in cases if not becomes_exact_loop(c) or c._replace(op="cas").runs_on(sm)]


def ordering_of(case):
    scope = f'syncscope("{SYNCSCOPES[case.scope]}") ' if case.scope in SYNCSCOPES else ""
    orders = f"{case.order} {case.failure}" if case.op == "cas" else case.order
    return scope + orders.replace("relaxed", "monotonic")


def statements(case):
    """On %cell, %expected and %value. They give %old, and a cas also %swapped."""
    if case.op == "fence":
        return f"fence {ordering_of(case)}"
    type_, cell = type_of(case.type), f"{POINTERS[case.space]} %cell"
    tail = f"{ordering_of(case)}, align {matrix.size_of(case.type)}"
    if case.op == "load":
        return f"%old = load atomic {type_}, {cell} {tail}"
    if case.op == "store":
        return f"store atomic {type_} %value, {cell} {tail}"
    if case.op == "cas":
        return (
            f"%pair = cmpxchg {cell}, {type_} %expected, {type_} %value {tail}\n"
            f"%old = extractvalue {{ {type_}, i1 }} %pair, 0\n"
            f"%swapped = extractvalue {{ {type_}, i1 }} %pair, 1"
        )
    return f"%old = atomicrmw {operation_of(case)} {cell}, {type_} %value {tail}"


def function(case):
    type_ = type_of(case.type or "u32")
    gives = case.op not in ("store", "fence")
    parameters = f"{POINTERS[case.space]} %cell, {type_} %expected, {type_} %value"
    end = f"ret {type_} %old" if gives else "ret void"
    head = f"define {type_ if gives else 'void'} @{case.name}({parameters})"
    return f"{head} {{\n{statements(case)}\n{end}\n}}\n"
