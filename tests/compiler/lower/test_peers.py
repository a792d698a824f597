"""The lowering's memory instructions, against the header's and libcu++'s."""

import itertools

import pytest
from support import compilers, matrix, toolchain

from compiler.lower import api, reference, tools

# What the pinned compilers write.
PTX_VERSION = 88


def canonical(opcode):
    """Qualifiers may come in any order."""
    verb, *words = opcode.split(".")
    return ".".join([verb, *sorted(words)])


def lowered(case, sm):
    return reference.synchronizing_instructions(api.render(case, sm, ptx=PTX_VERSION))


def check_against_header(cases, sm, folder):
    ptx = compilers.compile_ptx(
        f"nvcc-{toolchain.cuda_for(sm)}",
        sm,
        matrix.bare_kernels(cases),
        folder / "header",
        ["-DSATOM_NO_WARP_COMBINING"],
    )
    kernels = tools.instructions_by_function(ptx)
    for case in cases:
        # nvcc may peel a loop, or lay out the branches in another order.
        theirs, ours = kernels[case.name], lowered(case, sm)
        assert set(map(canonical, theirs)) == set(map(canonical, ours)), case
        assert theirs[0].startswith("ld") == ours[0].startswith("ld"), case
        reference.check_ordering(theirs, case, sm)


def header_cases(sm, each):
    """A kernel's parameter is known to be global, which would fold a test of a generic address."""
    cases = matrix.sample(sm, each, seed=sm, scopes=matrix.SCOPES[1:], spaces=api.NAMED_SPACES)
    return [case for case in cases if "isspacep" not in api.render(case, sm, ptx=PTX_VERSION)]


@pytest.mark.slow_unless(sm=90)
@pytest.mark.parametrize("sm", [50, 60, 70, 90])
def test_the_header_emits_the_same_memory_instructions(sm, tmp_path):
    check_against_header(header_cases(sm, each=1)[sm // 10 % 5 :: 5], sm, tmp_path)


def two_byte_cases(rows):
    return [
        matrix.Case(op, type_, "fetch", *orders, "device", space)
        for op, type_ in rows
        for orders in matrix.orders_of(op, "fetch")[::4]
        for space in api.NAMED_SPACES
    ]


@pytest.mark.slow
def test_the_header_chooses_alike_where_an_instruction_hides_a_loop(tmp_path):
    cases = two_byte_cases([("cas", "u16"), ("add", "f16"), ("add", "bf16")])
    check_against_header(cases, 90, tmp_path)


@pytest.mark.slow
def test_warp_combining_only_adds_to_the_half_add(tmp_path):
    cases = two_byte_cases([("add", "f16")])
    ptx = compilers.compile_ptx("nvcc-13", 90, matrix.bare_kernels(cases), tmp_path / "header")
    kernels = tools.instructions_by_function(ptx)
    for case in cases:
        assert set(map(canonical, lowered(case, 90))) <= set(map(canonical, kernels[case.name]))


@pytest.mark.full
@pytest.mark.parametrize("sm", [50, 60, 70, 80, 90, 120])
def test_the_header_emits_the_same_memory_instructions_for_every_operation(sm, tmp_path):
    check_against_header(header_cases(sm, each=1), sm, tmp_path)


def libcudacxx_kernel(case):
    type_ = matrix.C_TYPES.get(case.type) or f"cuda::std::uint{case.type[1:]}_t"
    member = case.op if case.op in ("load", "store", "exchange") else f"fetch_{case.op}"
    arguments = "value, " * (case.op != "load") + f"cuda::std::memory_order_{case.order}"
    cell = f"cuda::atomic_ref<{type_}, cuda::thread_scope_{case.scope}>(**cell)"
    body = "*out = " * (case.form == "fetch") + f"{cell}.{member}({arguments});"
    parameters = f"{type_} **cell, [[maybe_unused]] {type_} value, [[maybe_unused]] {type_} *out"
    return f'extern "C" __global__ void {case.name}({parameters}) {{ {body} }}\n'


def libcudacxx_cases():
    rows = [("load", "u32"), ("load", "f64"), ("store", "f32"), ("store", "u64")]
    rows += [("exchange", "u32"), ("exchange", "u64"), ("add", "u32"), ("add", "f32")]
    rows += [("sub", "u64"), ("add", "f64"), ("min", "i32"), ("max", "u64"), ("min", "i64")]
    rows += [("and", "u32"), ("or", "u64"), ("xor", "u32")]
    scopes = itertools.cycle(["block", "device", "system"])
    for op, type_ in rows:
        form = "store" if op == "store" else "fetch"
        for orders in matrix.orders_of(op, form):
            yield matrix.Case(op, type_, form, *orders, next(scopes), "generic")


@pytest.mark.slow
@pytest.mark.parametrize("sm", [60, 90])
def test_libcudacxx_emits_the_same_memory_instructions(sm, tmp_path):
    cases = list(libcudacxx_cases())
    source = "#include <cuda/atomic>\n" + "".join(map(libcudacxx_kernel, cases))
    front_end = f"nvcc-{toolchain.cuda_for(sm)}"
    kernels = tools.instructions_by_function(
        compilers.compile_ptx(front_end, sm, source, tmp_path / "peer")
    )
    for case in cases:
        # libcu++ treats shared memory like global, where we add fences and exchanges to it.
        ours = [
            opcode.replace(".global", "") for opcode in lowered(case._replace(space="global"), sm)
        ]
        # It also leaves ptxas free to reuse a value across a release.
        ours = [opcode for opcode in ours if opcode != "fence.acquire.cta"]
        assert list(map(canonical, kernels[case.name])) == list(map(canonical, ours)), case
