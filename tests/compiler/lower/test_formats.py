"""Each rendering goes through the tools that it is meant for, with its sequence intact."""

import json
import re

import pytest
from support import compilers, matrix
from support.matrix import Case

from compiler.lower import api, reference, tools


def every_operation(sm):
    return matrix.sample(sm, 1, seed=sm, spaces=api.NAMED_SPACES) + reference.FENCES


def every_shape(sm):
    """What wraps a sequence depends on the type, and on which operands there are."""
    return [c for c in every_operation(sm) if c.op in ("load", "store", "cas", "add", "fence")]


def check_sequences_survive(ptx, cases, sm, version=0):
    found = tools.instructions_by_function(ptx)
    for case in cases:
        spliced = api.render(case, sm, ptx=version)
        assert found[case.name] == reference.synchronizing_instructions(spliced), case


@pytest.mark.parametrize("sm", [50, 90])
def test_modules_assemble(sm, tmp_path):
    cases = every_shape(sm)
    modules = [api.render(case, sm, "module", ptx=88, name=case.name) for case in cases]
    kernels = [module[module.index(".visible") :] for module in modules[1:]]
    ptx = tools.write(tmp_path / "all.ptx", "".join([modules[0], *kernels]))
    tools.check_assembles(ptx, sm)
    check_sequences_survive(ptx, cases, sm)


@pytest.mark.parametrize(
    ("case", "sm", "ptx", "version"),
    [
        (Case("add", "u32", "fetch"), 52, 0, "4.1"),
        (Case("add", "f16", "fetch"), 70, 0, "6.3"),
        (Case("cas", "u128", "fetch", scope="system"), 90, 0, "8.4"),
        (Case("add", "u32", "fetch"), 90, 83, "8.3"),
    ],
)
def test_a_module_has_the_version_asked_for_or_the_lowest(case, sm, ptx, version, tmp_path):
    module = api.render(case._replace(space="shared"), sm, "module", ptx=ptx, explain=1)
    assert f".version {version}\n.target sm_{sm}\n" in module
    tools.check_assembles(tools.write(tmp_path / "one.ptx", module), sm)


def cuda_kernel(case, function):
    parameters = re.search(r"\((.*)\) \{", function)[1]
    result = re.search(r"__forceinline__ (.*) function", function)[1]
    arguments = ", ".join(re.findall(r"(cell|expected|value)", parameters))
    call = f"function_{case.name}({arguments});"
    if result != "void":
        parameters, call = f"{parameters}, {result} *out", f"*out = {call}"
    return f'{function}extern "C" __global__ void {case.name}({parameters}) {{ {call} }}\n'


@pytest.mark.parametrize(
    ("front_end", "sm"), [("nvcc-12", 50), ("nvrtc-13", 90), ("clang-cuda", 70)]
)
def test_cuda_functions_compile(front_end, sm, tmp_path):
    cases = every_shape(sm)
    functions = [api.render(case, sm, "cuda", name=f"function_{case.name}") for case in cases]
    source = "".join(map(cuda_kernel, cases, functions))
    ptx = compilers.compile_ptx(front_end, sm, source, tmp_path / "functions")
    check_sequences_survive(ptx, cases, sm)
    compilers.assemble(ptx, sm)


@pytest.mark.parametrize(
    ("llvm", "sm", "ptx", "opaque"),
    [(22, 90, 86, 0), (22, 50, 40, 1), (14, 60, 63, 0), (14, 86, 75, 0)],
)
def test_llvm_functions_compile(llvm, sm, ptx, opaque, tmp_path):
    cases = [
        case for case in every_shape(sm) if ptx >= 84 or case.op == "fence" or case.runs_on(60)
    ]
    options = {"ptx": ptx, "opaque_pointers": opaque, "explain": 1}
    source = "".join(api.render(case, sm, "llvm", name=case.name, **options) for case in cases)
    assert ("i8*" in source) != opaque
    # llc takes one triple, and only before the functions.
    triple = re.search("target triple.*\n", source)[0]
    module = tools.write(tmp_path / "functions.ll", triple + source.replace(triple, ""))
    compiled = tools.compile_ir(module, sm, level=0, ptx=ptx, version=llvm)
    check_sequences_survive(compiled, cases, sm, ptx)
    compilers.assemble(compiled, sm, flags=["-c"])


def test_default_names_differ():
    cases = matrix.sample(90, 4, seed=0, spaces=api.NAMED_SPACES) + reference.FENCES
    names = {re.search(r"\.entry (\w+)", api.render(case, 90, "module"))[1] for case in cases}
    assert len(names) == len(cases)


def test_json_holds_the_request_the_operands_and_the_ptx():
    case = Case("cas", "u128", "fetch", "acq_rel", "acquire", "system", "shared")
    names = {"address": "$0", "value": ("%rd1", "%rd2")}
    plan = json.loads(api.render(case, 90, "json", explain=1, **names))
    assert plan["format_version"] == 1
    assert plan["request"] == {
        **{"op": "cas", "type": "u128", "order": "acq_rel", "failure_order": "acquire"},
        **{"scope": "system", "space": "shared", "result": True, "native_only": False},
    }
    assert plan["operands"] == {
        **{"address": "$0", "register_bits": 64, "value": ["%rd1", "%rd2"]},
        **{"expected": ["%expected", "%expected_hi"], "result": ["%result", "%result_hi"]},
    }
    assert plan["ptx"] == api.render(case, 90, **names)


def test_spliced_ptx_takes_typed_registers_and_short_shared_addresses(tmp_path):
    registers = {"i8": "s16", "u16": "u16", "f16": "f16", "i32": "s32", "f16x2": "f16x2"}
    registers |= {"f32": "f32", "u64": "u64", "f64": "f64", "f64x2": "f64"}
    declarations = "".join(f".reg .{kind} %{type_}_<2>;\n" for type_, kind in registers.items())
    body = ""
    for op, type_, form in matrix.operations():
        if type_ in registers and op in ("load", "store", "exchange", "cas", "sub", "max"):
            case = Case(op, type_, form, space="shared")
            pair = api.registers(case, f"%{type_}_0", f"%{type_}_1")
            body += api.render(case, 90, address="%at", value=pair, expected=pair, result=pair)
    kernel = f".entry k() {{\n.reg .u32 %at;\n{declarations}{body}}}"
    source = f".version 8.3\n.target sm_90\n.address_size 64\n{kernel}"
    compilers.assemble(tools.write(tmp_path / "typed.ptx", source), 90)
