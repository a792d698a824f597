"""Each order and scope gets the cache operations, waits and scope bits of LLVM's AMDGPU guide."""

import itertools
import re

import pytest
from atomic.amdgpu import guide
from support import hip, matrix

# The compiler drops a wait when nothing is outstanding. So in a busy probe a load, a store and an
# LDS load are under way when the call begins. No result is used until it has ended.
PROBE = """
extern "C" __device__ __attribute__((used)) {type} {name}({type} *cell, {type} operand, {type} old,
        __attribute__((address_space(1))) int *far, __attribute__((address_space(3))) int *near) {{
    (void)cell, (void)operand;
    const int a = BUSY ? far[0] : 0, b = BUSY ? *near : 0;
    if (BUSY)
        far[1] = 1;
    asm volatile("; BEGIN" ::: "memory");
    {statement};
    asm volatile("; END" ::: "memory");
    asm volatile("" :: "v"(a), "v"(b));
    return old;
}}
"""
SPACES = {"global": "global", "shared": "ds", "unnamed": "flat"}
FENCE = ("fence", "u32", "store")
PLAIN = [("load", "u32", "fetch"), ("store", "u32", "store"), ("add", "u32", "fetch"), FENCE]
# An update with no result, compare-exchange, our CAS loop, LLVM's loop, and a narrow cell.
OTHERS = [("add", "u64", "store"), ("cas", "u64", "fetch"), ("mul", "i32", "fetch")]
OTHERS += [("nand", "u32", "fetch"), ("max", "i8", "fetch"), ("load", "u8", "fetch")]
WEAKER = {"acquire": ["relaxed"], "release": ["relaxed"], "acq_rel": ["acquire", "release"]}
WEAKER |= {"relaxed": [], "seq_cst": ["relaxed", "acquire", "release"]}
NARROWER = {"block": [], "cluster": ["block"], "device": ["block"], "system": ["device", "block"]}


def cases_of(operations, spaces=SPACES):
    for op, type_, form in operations:
        if op == "fence":
            for order, scope in itertools.product(matrix.ORDERS, guide.SCOPES):
                yield matrix.Case(op, type_, form, order, scope=scope)
        else:
            yield from matrix.variations(op, type_, form, guide.SCOPES, spaces)


def probe(case):
    if case.op == "fence":
        statement = f"satom_fence(SATOM_{case.order.upper()}, SATOM_{case.scope.upper()})"
    else:
        gives_old = case.form == "fetch" and case.op != "cas"
        statement = "old = " * gives_old + case.call("cell", "operand", "&old")
    return PROBE.format(type=matrix.c_type(case.type), name=case.name, statement=statement)


def source(cases, busy=True):
    return f"#include <satom/atomic.h>\n#define BUSY {busy:d}\n" + "".join(map(probe, cases))


def first_pass(code):
    """A probe's instructions in the order in which they run, once through each loop."""
    at, path, untaken = code.index("; BEGIN") + 1, [], []
    while code[at] != "; END":
        path.append(at)
        name, _, label = code[at].partition(" ")
        if name.startswith("s_cbranch"):
            untaken.append(code.index(f"{label}:"))
        at = code.index(f"{label}:") if name == "s_branch" else at + 1
        while at in path:
            at = untaken.pop()
    return [code[at] for at in path]


def code_of(target, cases, flags=(), busy=True):
    cases = list(cases)
    found = hip.listings(hip.device_code(target, source(cases, busy), flags))
    return {case: first_pass(found[case.name]) for case in cases}


def joined(case):
    """The order of a compare-exchange that serves its failure too."""
    if (case.order, case.failure) == ("release", "acquire"):
        return "acq_rel"
    return max(case.order, case.failure, key=matrix.ORDERS.index)


def expected(target, case):
    kind = case.op if case.op in ("load", "store", "fence") else "atomic"
    space, returns = SPACES[case.space], case.form == "fetch"
    return guide.sequence(target, kind, joined(case), case.scope, space, returns)


def departures(target, code, busy=True):
    excused = {} if busy else {"waits_before": set()}
    found = {c: guide.departure(code[c], expected(target, c)._replace(**excused)) for c in code}
    return [f"{case.name}: {why}: {code[case]}" for case, why in found.items() if why]


def check_twins(target, code):
    """The code for a weaker order or a narrower scope must fail, wherever the guide's differs. So
    must the right code without any one of its cache operations, its scope bits or its waits."""
    caught = 0
    for case, right in code.items():
        wanted = expected(target, case)
        twins = [case._replace(order=order) for order in WEAKER[case.order]]
        twins += [case._replace(scope=scope) for scope in NARROWER[case.scope]]
        wrong = [code[twin] for twin in twins if twin in code and expected(target, twin) != wanted]
        wrong += [
            right[:i] + right[i + 1 :]
            for i, text in enumerate(right)
            if guide.is_cache_operation(text)
        ]
        for bit in wanted.access.split()[1:]:
            wrong.append([t.replace(bit, "") if guide.access_of(t) else t for t in right])
        for counter in wanted.waits_before | wanted.waits_after:
            wrong.append([text.replace(counter, "other") for text in right])
        for each in wrong:
            assert guide.departure(each, wanted), f"{case.name} would pass as {each}"
        caught += len(wrong)
    assert caught > len(code)


@pytest.mark.slow_unless(target="gfx942", spaces=["global"])
@pytest.mark.parametrize("spaces", [["global"], ["shared", "unnamed"]], ids="-".join)
@pytest.mark.parametrize("target", hip.TARGETS)
def test_loads_stores_updates_and_fences(target, spaces):
    code = code_of(target, cases_of(PLAIN, spaces))
    assert departures(target, code) == []
    check_twins(target, code)


@pytest.mark.slow
@pytest.mark.parametrize("target", hip.TARGETS)
def test_compare_exchange_loops_and_narrow_cells(target):
    assert departures(target, code_of(target, cases_of(OTHERS, ["global"]))) == []


@pytest.mark.slow
@pytest.mark.parametrize("target", ["gfx90a", "gfx942", "gfx1201"])
def test_a_writeback_is_awaited_when_nothing_else_is_outstanding(target):
    code = code_of(target, cases_of(PLAIN, ["global"]), busy=False)
    assert departures(target, code, busy=False) == []


@pytest.mark.full
@pytest.mark.parametrize("flags", [[], [hip.COARSE]], ids=["default", "coarse"])
@pytest.mark.parametrize("target", hip.TARGETS)
def test_the_other_operations_in_every_space(target, flags):
    more = [("exchange", "u16", "fetch"), ("cas", "u8", "fetch"), ("inc", "u64", "fetch")]
    more += [("max", "f32", "fetch"), ("mul", "f64", "fetch"), ("add", "f16", "fetch")]
    cases = list(cases_of([*OTHERS, *more, ("add", "f32", "fetch")]))
    # The packed adds are flat, and at device scope even for a block.
    pairs = cases_of([("add", "f16x2", "fetch"), ("sub", "bf16x2", "fetch")], ["unnamed"])
    cases += [case for case in pairs if case.scope != "block"]
    assert departures(target, code_of(target, cases, flags)) == []


@pytest.mark.slow
@pytest.mark.parametrize(
    ("header", "old", "new"),
    [
        ("target.h", "__MEMORY_SCOPE_DEVICE", "__HIP_MEMORY_SCOPE_AGENT"),
        ("target.h", "__MEMORY_SCOPE_SYSTEM", "__MEMORY_SCOPE_DEVICE"),
        ("target.h", "__ATOMIC_ACQUIRE", "__ATOMIC_RELAXED"),
        ("fences.h", "Order != SATOM_RELAXED", "Order == SATOM_SEQ_CST"),
        ("fences.h", "#ifdef __GFX9__", "#if 0"),
    ],
)
def test_a_weakened_header_fails(header, old, new, tmp_path):
    weakened = hip.weakened_headers(tmp_path, f"satom/detail/amdgpu/{header}", old, new)
    code = code_of("gfx942", cases_of(PLAIN[2:], ["global"]), [weakened], busy=False)
    assert departures("gfx942", code, busy=False)


@pytest.mark.slow
def test_a_debug_build_keeps_each_order_and_scope():
    """Nothing is inlined there, so this reads the atomics of all that a probe calls."""
    cases = list(cases_of(PLAIN + OTHERS, ["global"]))
    module = hip.device_code("gfx1100", source(cases), ["-O0", "-emit-llvm"])
    bodies = dict(re.findall(r"(?ms)^define [^@]*@(\w+)\((.*?)^}", module))
    atomic = r"\b(?:load atomic|store atomic|atomicrmw|cmpxchg|fence) .*?"
    atomic += r'(?:syncscope\("(\w+)"\) )?(monotonic|acquire|release|acq_rel|seq_cst)'

    def reached(name):
        callees = set(re.findall(r"call .*?@(\w+)\(", bodies[name]))
        return set(re.findall(atomic, bodies[name])).union(*map(reached, callees))

    for case in cases:
        scope = guide.SCOPES[case.scope].replace("system", "")
        wanted = {(scope, joined(case).replace("relaxed", "monotonic"))}
        wanted |= {(scope, "monotonic")} if case.op == "mul" else set()  # the loop's guess
        is_empty = (case.op, case.order) == ("fence", "relaxed")
        assert reached(case.name) == (set() if is_empty else wanted), case.name
