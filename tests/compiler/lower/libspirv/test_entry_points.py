"""`satom library --emit libspirv`, called from C++ that clang compiles, and so mangles."""

import itertools
import random
import re

import pytest
from compiler.lower.libspirv import calls
from compiler.lower.libspirv.calls import Call
from support import matrix, toolchain

from compiler.lower import api, reference, tools

ENTRY_POINTS = [
    Call(name, op, type_, space)
    for name, (op, types) in calls.INSTRUCTIONS.items()
    for type_ in types
    for space in calls.SPACES
]
FENCE = Call("MemoryBarrier", "fence", None, "generic")
SATOM_SPACES = {"generic": "generic", "global": "global", "local": "shared"}


def pointer(call):
    space = calls.SPACES[call.space]
    return f"{f'__attribute__((address_space({space}))) ' * bool(space)}{call.type} *"


def declaration(call):
    operands = 0 if call.op == "load" or call.name in calls.BY_ONE else 1 + (call.op == "cas")
    parameters = [pointer(call), *["int"] * (2 + (call.op == "cas")), *[call.type] * operands]
    result = "void" if call.op == "store" else call.type
    return f"{result} __spirv_Atomic{call.name}({', '.join(parameters)});\n"


PRELUDE = (
    "".join(map(declaration, ENTRY_POINTS))
    + """
    void __spirv_MemoryBarrier(int, int);
    void __spirv_ControlBarrier(int, int, int);
    inline int hidden(int number) { asm("" : "+r"(number)); return number; }
"""
)


def semantics(order):
    return calls.ORDERS[order] | calls.EVERY_KIND_OF_MEMORY


def statement(call, constant="{}"):
    orders = [semantics(order) for order in (call.order, call.failure) if order]
    asked = [constant.format(number) for number in (calls.SCOPES[call.scope], *orders)]
    if call.op == "fence":
        return f"__spirv_MemoryBarrier({', '.join(asked)})"
    operands = {"load": [], "cas": ["value", "old"]}.get(call.op, ["value"])
    arguments = [f"({pointer(call)})cell", *asked, *operands * (call.name not in calls.BY_ONE)]
    return f"{'old = ' * (call.op != 'store')}__spirv_Atomic{call.name}({', '.join(arguments)})"


def source_of(chosen, constant="{}"):
    return "".join(calls.function(n, c, statement(c, constant)) for n, c in enumerate(chosen))


def clang(source, sm, output, *flags):
    toolchain.run(
        *[tools.llvm("clang"), "-xc++", "--target=nvptx64-nvidia-cuda", f"-march=sm_{sm}"],
        *["-Xclang", "-target-feature", "-Xclang", f"+ptx{max(84, tools.lowest_ptx(sm))}"],
        *["-fconvergent-functions", "-Wno-linker-warnings", *flags, "-", "-o", output],
        input=PRELUDE + source,
    )
    return output


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    bitcode = tmp_path_factory.mktemp("libspirv") / "libspirv.bc"
    text = tools.satom("library", "--emit", "libspirv")
    toolchain.run(tools.llvm("llvm-as"), "-o", bitcode, input=text)
    return bitcode


@pytest.fixture
def to_ptx(library, tmp_path):
    def compile_source(source, sm, *flags):
        link = ["-Xclang", "-mlink-builtin-bitcode", "-Xclang", library]
        ptx = clang(source, sm, tmp_path / "calls.ptx", "-O2", "-S", *link, *flags)
        assert "__nvvm_reflect" not in ptx.read_text()
        return ptx

    return compile_source


def with_any_order_and_scope(chosen, sm):
    generator, found = random.Random(sm), []
    for call in chosen:
        scoped = [call._replace(scope=scope) for scope in calls.SCOPES]
        served = [each for each in scoped if not each.is_refused(sm)]
        found.append(generator.choice(generator.choice(served).in_every_order()))
    return found


def test_the_module_defines_every_entry_point_and_nothing_else(library, tmp_path):
    source = source_of([*with_any_order_and_scope(ENTRY_POINTS, 90), FENCE])
    source += 'extern "C" void wait() { __spirv_ControlBarrier(2, 2, 0); }'
    caller = clang(source, 90, tmp_path / "caller.bc", "-c", "-emit-llvm")
    needed = toolchain.run(tools.llvm("llvm-nm"), "-uj", caller).split()
    defined = toolchain.run(tools.llvm("llvm-nm"), "-gj", "--defined-only", library).split()
    assert len(needed) == 260
    assert sorted(defined) == sorted(needed)


def as_case(call):
    return matrix.Case(
        *[
            call.op,
            (call.kind.type or "").replace("s", "i"),
            "store" if call.op == "store" else "fetch",
        ],
        *[call.order, call.failure],
        scope=call.satom_scope,
        space=SATOM_SPACES[call.space],
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    "sm", [50, 90, *(pytest.param(sm, marks=pytest.mark.full) for sm in (60, 70, 80, 120))]
)
def test_constant_arguments_fold_to_the_bare_sequence(sm, to_ptx):
    chosen = with_any_order_and_scope(ENTRY_POINTS, sm)
    ptx = to_ptx(source_of(chosen), sm)
    assert not re.search(r"\b(call|trap)\b", ptx.read_text())
    found = tools.instructions_by_function(ptx)
    for number, call in enumerate(chosen):
        case = as_case(call)
        bare = reference.synchronizing_instructions(api.render(case, sm, ptx=tools.LIBRARY_PTX))
        assert found[f"k{number}"] == reference.with_fence_first(bare, case), call
    tools.check_assembles(ptx, sm, ["-c"])
    calls.check_values(calls.functions_in(ptx.read_text(), chosen), random.Random(sm))


def in_every_order(chosen, scope, space):
    placed = (call._replace(scope=scope, space=space) for call in (FENCE, *chosen))
    return list(dict.fromkeys(each for call in placed for each in call.in_every_order()))


# What CI runs has every entry point, scope and generation of targets.
IN_CI = [(60, "system", "generic"), (90, "device", "global"), (50, "work_group", "local")]
EVERY_PLACE = [
    pytest.param(*case, marks=() if case in IN_CI else pytest.mark.full)
    for case in itertools.product((50, 60, 90), ("work_group", "device", "system"), calls.SPACES)
    if case[:2] != (50, "system")
]


@pytest.mark.slow
@pytest.mark.parametrize(("sm", "scope", "space"), EVERY_PLACE)
def test_no_entry_point_allows_a_forbidden_outcome(sm, scope, space, to_ptx):
    chosen = in_every_order(ENTRY_POINTS, scope, space)
    functions = calls.functions_in(to_ptx(source_of(chosen), sm).read_text(), chosen)
    violation = calls.forbidden_outcome(functions, scope, space)
    assert not violation, str(violation)


BASIC = [
    call
    for call in ENTRY_POINTS
    if call.type == "unsigned int" and call.name in ("Load", "Store", "IAdd", "CompareExchange")
]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("sm", "scope", "space"), [(60, "sub_group", "generic"), (90, "system", "global")]
)
def test_run_time_arguments_keep_their_orders(sm, scope, space, to_ptx):
    """The twin has lost its full fences. The checker cannot follow a jump table."""
    chosen = in_every_order(BASIC, scope, space)
    ptx = to_ptx(source_of(chosen, "hidden({})"), sm, "-fno-jump-tables").read_text()
    assert "__assertfail" in ptx, "the arguments were folded"
    functions = calls.functions_in(ptx, chosen)
    calls.check_values(functions, random.Random(sm))
    violation = calls.forbidden_outcome(functions, scope, space)
    assert not violation, str(violation)
    weakened = re.sub(r"(membar|fence\.sc)\.\w+;", "", ptx)
    assert calls.forbidden_outcome(calls.functions_in(weakened, chosen), scope, space)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("sm", "level", "step"),
    [
        (50, 0, 37),
        (90, 2, 23),
        *(pytest.param(*c, 1, marks=pytest.mark.full) for c in ((50, 2), (70, 0), (120, 2))),
    ],
)
def test_run_time_arguments_assemble(sm, level, step, to_ptx):
    source = source_of(with_any_order_and_scope(ENTRY_POINTS[::step], sm), "hidden({})")
    source += 'extern "C" void wait(int a, int b, int c) { __spirv_ControlBarrier(a, b, c); }'
    tools.check_assembles(to_ptx(source, sm, f"-O{level}"), sm, ["-c"])


def one_function(body):
    return f'extern "C" void k(unsigned *cell) {{ {body}; }}'


@pytest.mark.parametrize(("order", "failure"), [("release", "relaxed"), ("acq_rel", "acquire")])
def test_a_failure_order_loses_its_release(order, failure, to_ptx):
    """DPC++ passes a compare-exchange's one order twice."""
    call = Call("CompareExchange", "cas", "int", "global", order, failure)
    ptx = to_ptx(source_of([call, call._replace(failure=order)]), 90)
    found = tools.instructions_by_function(ptx)
    assert found["k1"] == found["k0"] != []


def strings_in(ptx):
    arrays = re.findall(r"\.b8 \S+ = \{([\d, ]+)\}", ptx)
    return [bytes(map(int, array.split(","))).decode() for array in arrays]


@pytest.mark.parametrize(
    ("sm", "call", "cause"),
    [
        (
            52,
            "__spirv_AtomicIAdd(cell, 0, 0, 1u)",
            "at device scope only; use that scope, or sm_60",
        ),
        (90, "__spirv_AtomicLoad(cell, 1, 4)", "memory order is not one"),
        (60, "__spirv_AtomicStore(cell, 1, 8, 1u)", "memory order is not one"),
        (90, "__spirv_AtomicCompareExchange(cell, 1, 0, 1, 1u, 2u)", "memory order is not one"),
        (90, "__spirv_MemoryBarrier(5, 16)", "scope is not one"),
        (90, "__spirv_ControlBarrier(0, 0, 0)", "scope is not one"),
    ],
)
@pytest.mark.slow_unless(sm=52)
def test_a_refusal_names_the_entry_point_and_the_cause(sm, call, cause, to_ptx):
    ptx = to_ptx(one_function(call), sm).read_text()
    assert "__assertfail" in ptx
    assert reference.synchronizing_instructions(ptx) == []
    strings = strings_in(ptx)
    assert call.partition("(")[0] in strings
    assert [cause in string for string in strings if " " in string] == [True]


ARRIVE = "fence.acq_rel.cta atom.release.gpu.global.add.u32 ld.acquire.gpu.global.b32"
OLD_ARRIVE = "membar.gl atom.gpu.global.add.u32 ld.volatile.global.b32 membar.gl"
# (execution, memory, order): what sm_90 runs, and what sm_60 does
BARRIERS = {
    ("work_group", "work_group", "seq_cst"): ("bar.sync", "bar.sync"),
    ("work_group", "sub_group", "seq_cst"): ("bar.sync", "bar.sync"),
    ("work_group", "system", "relaxed"): ("bar.sync", "bar.sync"),
    ("work_group", "device", "seq_cst"): (
        "fence.sc.gpu bar.sync fence.acq_rel.gpu",
        "membar.gl bar.sync membar.gl",
    ),
    ("work_group", "system", "release"): ("fence.acq_rel.sys bar.sync", "membar.sys bar.sync"),
    ("sub_group", "sub_group", "acq_rel"): ("bar.warp.sync", "bar.warp.sync"),
    ("sub_group", "work_group", "acq_rel"): (
        "fence.acq_rel.cta bar.warp.sync fence.acq_rel.cta",
        "membar.cta bar.warp.sync membar.cta",
    ),
    ("device", "device", "seq_cst"): (
        f"bar.sync {ARRIVE} bar.sync",
        f"bar.sync {OLD_ARRIVE} bar.sync",
    ),
}


@pytest.mark.parametrize("sm", [90, 60])
def test_a_barrier_has_fences_only_for_a_scope_beyond_its_threads(sm, to_ptx):
    source = "".join(
        f'extern "C" void k{number}() {{ __spirv_ControlBarrier('
        f"{calls.SCOPES[execution]}, {calls.SCOPES[memory]}, {semantics(order)}); }}\n"
        for number, (execution, memory, order) in enumerate(BARRIERS)
    )
    bodies = reference.functions(to_ptx(source, sm).read_text())
    for number, (asked, expected) in enumerate(BARRIERS.items()):
        words = re.findall(r"\b(?:bar|fence|membar|atom|ld)\.[\w.]+", bodies[f"k{number}"])
        assert " ".join(words) == expected[sm == 60], asked
