"""ptxas expands some instructions into loops, and can lose their order. This reads its output."""

import re

import pytest
from support import compilers, matrix, toolchain

from lower import api, tools

ACCESS = re.compile(r"\b(ATOM|RED)[GS]?\b")


def ordered_updates(types):
    for op, type_, form in matrix.operations():
        if op not in ("load", "store", "sub") and type_ in types:
            for space in api.NAMED_SPACES:
                order = "acq_rel" if form == "fetch" else "release"
                yield matrix.Case(op, type_, form, order, space=space)


def cases_without_their_order(cases, sm, ptx, folder, edit=str):
    """At device scope, a release is a MEMBAR before the access and an acquire a CCTL after it."""
    modules = [api.render(case, sm, "module", ptx=ptx, name=case.name) for case in cases]
    kernels = [module[module.index(".visible") :] for module in modules[1:]]
    source = tools.write(folder / "updates.ptx", edit("".join([modules[0], *kernels])))
    listings = compilers.disassemble(compilers.assemble(source, sm), toolchain.cuda_for(sm))
    wrong = []
    for case in cases:
        before, *_, after = ACCESS.split("\n".join(listings[case.name]))
        if "MEMBAR" not in before or (case.form == "fetch" and "CCTL.IVALL" not in after):
            wrong.append(case)
    return wrong


@pytest.mark.parametrize(
    ("sm", "ptx"),
    [(90, 83), (90, 86), *(pytest.param(sm, 88, marks=pytest.mark.full) for sm in (100, 120))],
)
def test_orders_reach_the_machine_code(sm, ptx, tmp_path):
    cases = list(ordered_updates(["u8", "u32", "u64", "f16", "f32", "f64", "f16x2", "f32x2"]))
    assert cases_without_their_order(cases, sm, ptx, tmp_path) == []


def test_without_the_extra_fences_they_would_not(tmp_path):
    def drop_fences(ptx):
        return re.sub(r"fence\.\S*", "", ptx)

    wrong = cases_without_their_order(list(ordered_updates(["f64"])), 90, 86, tmp_path, drop_fences)
    assert {(case.op, case.space) for case in wrong} >= {("add", "shared"), ("max", "shared")}
