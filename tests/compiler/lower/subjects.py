"""Kernels for gpu-values, the header's value and contention harness, by each of our routes."""

from support import matrix, toolchain

from compiler.lower import api, ir

PRELUDE = f'#include "{toolchain.ROOT}/tests/compiler/lower/subjects.cuh"\n'


def kernel(case, type_, statement):
    return f"SUBJECT({case.name}, {type_}, {statement})\n"


def through_cuda_functions(cases, sm):
    source = PRELUDE
    for case in cases:
        function = api.render(case, sm, "cuda", name=f"lowered_{case.name}")
        type_ = function.partition("(")[2].partition(" *cell")[0].removeprefix("const ")
        operands = {"load": "", "cas": ", old.value, operand.value"}.get(case.op, ", operand.value")
        call = "old.value = " * (case.form == "fetch") + f"lowered_{case.name}(cell{operands})"
        source += function + kernel(case, type_, call + "; NOTE_SWAP" * (case.op == "cas"))
    return source


def library_function(case):
    return case.macro.replace("satom_", "satom_atomic_") + f"_{case.type}"


def library_type(type_):
    size = matrix.size_of(type_)
    bits = {1: "unsigned char", 2: "unsigned short", 4: "unsigned", 8: "satom_atomic_u64"}
    typed = matrix.C_TYPES | {"i64": "satom_atomic_i64"}
    return typed.get(type_) or bits.get(size, "satom_atomic_b128")


def library_call(case, cell, value, old, constant="{}"):
    """Leaves the old value in `old`. `constant` wraps each order and the scope."""
    wide = matrix.size_of(case.type) == 16
    arguments = [cell] + [f"&{old}"] * (case.op == "cas")
    arguments += ["&" * wide + value] * (case.op != "load")
    gives_old = case.form == "fetch" and case.op != "cas"
    arguments += [f"&{old}"] * (wide and gives_old)
    constants = case.call("", "", "").rstrip(")").split(", ")[-3 if case.op == "cas" else -2 :]
    arguments += map(constant.format, constants)
    return (
        f"{old} = " * (gives_old and not wide) + f"{library_function(case)}({', '.join(arguments)})"
    )


def through_library(cases, header, constant):
    source = f'{PRELUDE}#include "{header}"\n'
    for case in cases:
        call = library_call(case, "cell", "operand.value", "old.value", constant)
        source += kernel(
            case, library_type(case.type), "step->swapped = " * (case.op == "cas") + call
        )
    return source


def builtin_cases(sm):
    """clang has no builtin for bounded counters, or for 16 bytes on this target. An f32 sub is
    exact, where the harness expects it to flush; beyond_matrix.ll has that one."""
    numbers = ["add", "add_exact", "sub", "min", "max"]
    integers = ["exchange", "cas", "load", "store", "and", "or", "xor", "nand"]
    cases = matrix.sample(sm, 1, seed=sm, scopes=matrix.SCOPES[1:], spaces=["generic"])
    return [
        case
        for case in filter(ir.exists, cases)
        if case.type in [*matrix.INTEGERS, "f32", "f64"] and case.type != "u128"
        if not ir.becomes_exact_loop(case)
        if case.op in numbers + integers * (case.type in matrix.INTEGERS)
    ]


def builtin_call(case):
    names = {"load": "load_n", "store": "store_n", "exchange": "exchange_n"}
    name = (names | {"add_exact": "fetch_add"}).get(case.op)
    arguments = (
        ["cell"] + ["operand.value"] * (case.op != "load") + [f"__ATOMIC_{case.order.upper()}"]
    )
    if case.op == "cas":
        name = "compare_exchange_n"
        arguments[1:2] = ["&old.value", "operand.value", "false"]
        arguments.append(f"__ATOMIC_{case.failure.upper()}")
    scope = {"block": "WRKGRP", "cluster": "CLUSTR", "device": "DEVICE"}.get(case.scope)
    arguments += [f"__MEMORY_SCOPE_{scope}"] if scope else []
    family = "__scoped_atomic" if scope else "__atomic"
    return f"{family}_{name or f'fetch_{case.op}'}({', '.join(arguments)})"


def through_builtins(cases):
    results = {"cas": "step->swapped = ", "store": ""}
    return PRELUDE + "".join(
        kernel(
            case,
            matrix.c_type(case.type),
            results.get(case.op, "old.value = ") + builtin_call(case),
        )
        for case in cases
    )


def callers_of_ir(cases):
    """Kernels that call what ir_callees() defines."""
    return PRELUDE + "".join(f"IR_SUBJECT({case.name})\n" for case in cases)


def ir_callee(case, type_, statements):
    """`statements` work on %cell, %expected and %value, and give %old."""
    space = ir.POINTERS[case.space]
    cast = "bitcast" if space == "ptr" else "addrspacecast"
    store = f"store {type_} %old, ptr %old_at\n" * (case.form == "fetch")
    swapped = "%swapped" if "%swapped" in statements else "false"
    return f"""define i32 @ir_{case.name}(ptr %at, ptr %value_at, ptr %old_at) {{
%cell = {cast} ptr %at to {space}
%value = load {type_}, ptr %value_at
%expected = load {type_}, ptr %old_at
{statements}
{store}%flag = zext i1 {swapped} to i32
ret i32 %flag
}}
"""


def instruction_callees(cases):
    return ir.TRIPLE + "".join(ir_callee(c, ir.type_of(c.type), ir.statements(c)) for c in cases)


def function_callees(cases, sm):
    """Calls of the LLVM rendering."""
    source = ir.TRIPLE
    for case in cases:
        type_ = ir.type_of(case.type).replace("bfloat", "i16")
        operands = {"load": [], "cas": ["%expected", "%value"]}.get(case.op, ["%value"])
        arguments = ", ".join(
            [f"{ir.POINTERS[case.space]} %cell", *(f"{type_} {o}" for o in operands)]
        )
        head = f"%old = call {type_}" if case.form == "fetch" else "call void"
        call = f"{head} @lowered_{case.name}({arguments})"
        if case.op == "cas":
            bits = f"i{8 * matrix.size_of(case.type)}"
            call += (
                f"\n%a = bitcast {type_} %old to {bits}\n%b = bitcast {type_} %expected to {bits}"
            )
            call += f"\n%swapped = icmp eq {bits} %a, %b"
        function = api.render(case, sm, "llvm", name=f"lowered_{case.name}")
        source += function.replace(ir.TRIPLE, "") + ir_callee(case, type_, call)
    return source
