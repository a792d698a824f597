"""Writes the source files that put cases of the matrix through the header."""

import sys
from pathlib import Path

from support import matrix, toolchain

HERE = Path(__file__).resolve().parent
HARNESS = toolchain.ROOT / "src/tools/selftest/harness"


# As rival_of() in the harness.
RIVALS = {"min": "max", "minimum": "max", "max": "min", "maximum": "min", "and": "or", "or": "and"}


def statement(case):
    result = "step->swapped = " if case.op == "cas" else "old.value = " * (case.form == "fetch")
    return result + case.call("cell", "operand.value", "&old.value")


def type_and_statement(case):
    return f"{matrix.c_type(case.type)}, {statement(case)}"


def subjects(cases):
    """Kernels for gpu-values."""
    lines = [f'#include "{HARNESS}/subjects.h"']
    lines += [f"SUBJECT({case.name}, {type_and_statement(case)})" for case in cases]
    return "\n".join(lines) + "\n"


def divergent_subjects(cases):
    """The same, given a case and a path of divergence.cuh for each."""
    lines = [f'#include "{HARNESS}/divergence.cuh"']
    for case, path in cases:
        name = "__".join(("divergent", *case, path))
        has_rival = case.op in RIVALS and case.form == "fetch"
        rival = statement(case._replace(op=RIVALS[case.op])) if has_rival else ""
        lines.append(f"DIVERGENT_SUBJECT({name}, {type_and_statement(case)}, {rival}, {path})")
    return "\n".join(lines) + "\n"


def cpu_subjects(cases):
    """The same subjects, with the table that the CPU runner reads."""
    rows = "".join(f'{{"{case.name}", call_{case.name}}},\n' for case in cases)
    table = f"const struct subject subjects[] = {{\n{rows}{{0, 0}}}};\n"
    return f'#include "{HERE}/cpu_values.h"\n{subjects(cases)}{table}'


def cpu_cases(each, seed=0):
    """The CPU ignores scopes and spaces, so `each` orders are what there is to vary."""
    return matrix.sample(90, each, seed, scopes=["system"], spaces=["unnamed"])


if __name__ == "__main__":
    Path(sys.argv[1]).write_text(cpu_subjects(cpu_cases(each=1)))
