"""A new operation, type or method stops the build by name, and is never served as another."""

import re
import shutil

import pytest
from support import toolchain

NEW_OPERATION = (
    "names.h",
    r"(?m)(X\(SATOM_OP_.*\))$",
    r'\1 X(SATOM_OP_MEAN, "mean", ARITHMETIC, SATOM_NUMBER_KINDS, 0)',
)
NEW_TYPE = ("names.h", r'(X\(SATOM_F64X2, +"f64x2".*)', r'\1 X(SATOM_F8, "f8", FLOAT, 1, 1)')
NEW_METHOD = ("rules.h", r"(    SATOM_METHOD_CAS_LOOP,)", r"\1 SATOM_METHOD_LOCK,")
# What its author would add to satom_apply().
APPLIED = (
    "detail/core/apply.h",
    r"(SATOM_INLINE satom_u64 satom_apply_scalar\(.*)",
    r"\1 if (op == SATOM_OP_MEAN) return (cell + operand) / 2;",
)


def edited_headers(folder, *edits):
    include = shutil.copytree(toolchain.INCLUDE, folder / "include")
    for name, pattern, replacement in edits:
        file = include / "satom" / name
        text, count = re.subn(pattern, replacement, file.read_text())
        assert count
        file.write_text(text)
    return include


def clang(include, *arguments, text=None):
    compiler = toolchain.system_tool("clang-22", "clang-22")
    return toolchain.attempt(compiler, f"-I{include}", *arguments, input=text)


@pytest.mark.parametrize(
    ("edit", "name", "files"),
    [
        (NEW_OPERATION, "SATOM_OP_MEAN", ["arithmetic.c"]),
        (NEW_TYPE, "SATOM_F8", ["format_cuda.c", "format_llvm.c", "methods.c"]),
        (NEW_METHOD, "SATOM_METHOD_LOCK", ["methods.c", "plan.c"]),
    ],
)
def test_the_lowering_does_not_build_without_it(edit, name, files, tmp_path):
    include = edited_headers(tmp_path, edit)
    for file in files:
        result = clang(include, "-fsyntax-only", toolchain.ROOT / "src/compiler/lower" / file)
        assert re.search(f"error: .*{name}", result.stderr), file


CALL = """void f(%s unsigned *cell) {
    SATOM_FETCH(satom_fetch_mean, SATOM_OP_MEAN, cell, 7, SATOM_RELAXED, SATOM_DEVICE);
}"""
HOST, OPENCL = CALL % "", CALL % "global"


@pytest.mark.parametrize(
    ("flags", "function"),
    [
        (["-xc"], HOST),
        (["-xc++", "-std=c++17"], HOST),
        (["-xcl", "--target=spir64", "-cl-std=CL1.2"], OPENCL),
        (["-xcl", "--target=spir64", "-cl-std=CL2.0"], OPENCL),
    ],
    ids=["c", "c++", "opencl-1.2", "opencl-2.0"],
)
def test_a_back_end_then_loops_around_that_arithmetic(flags, function, tmp_path):
    include = edited_headers(tmp_path, NEW_OPERATION, APPLIED)
    text = "#include <satom/atomic.h>\n" + function
    result = clang(include, *flags, "-O1", "-S", "-emit-llvm", "-", "-o", "-", text=text)
    assert re.search("cmpxchg|compare_exchange", result.stdout), result.stderr
