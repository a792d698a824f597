"""The search for paths reaches every way through the operations that branch."""

import pytest
from support.checker import sources
from support.checker.paths import paths_of
from support.checker.requests import Kind, Request

CASES = {
    # It fails at the load or at a CAS, and tries again when only a neighbour has changed.
    Request(Kind("cas", "u8"), "release", "relaxed", "device", None): {
        ("relaxed", "ld"),
        ("relaxed", "ld miss"),
        ("relaxed", "ld miss miss"),
        ("release", "ld atom"),
        ("release", "ld miss atom"),
        ("release", "ld miss miss atom"),
    },
    # A loop follows the integer instruction when a NaN has survived it.
    Request(Kind("max", "f32"), "acquire", None, "device", None): {
        ("acquire", "atom"),
        ("acquire", "atom atom"),
        ("acquire", "atom miss atom"),
        ("acquire", "atom miss miss atom"),
    },
    # Only a tiny operand takes the loop.
    Request(Kind("add_exact", "f32", has_result=False), "release", None, "device", "global"): {
        ("release", "red"),
        ("release", "ld atom"),
        ("release", "ld miss atom"),
        ("release", "ld miss miss atom"),
    },
}


def word(operation):
    missed = operation.instruction == "atom" and not operation.is_write
    return "miss" if missed else operation.instruction


def accesses(path):
    return " ".join(word(each) for each in path.operations if each.instruction != "fence")


@pytest.mark.parametrize("asked", CASES, ids=str)
def test_paths(asked):
    paths = paths_of(asked, sources.from_lowering([asked], 90)[asked], "global")
    assert {(path.order, accesses(path)) for path in paths} == CASES[asked]
