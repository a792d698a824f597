"""atomicrmw on integer vectors, against the LangRef's definition of each operation.

Only LLVMs after 22 allow these. LLVM 22 stands in for them, with a verifier that accepts all."""

import ctypes
import itertools
import os
import re
import struct
import sys
from pathlib import Path

import pytest
from support import toolchain
from support.matrix import Case

from compiler.lower import launch, reference, tools

# Max and Min read their lanes as signed.
LANGREF = {
    "Add": lambda old, value: old + value,
    "Sub": lambda old, value: old - value,
    "And": lambda old, value: old & value,
    "Nand": lambda old, value: ~(old & value),
    "Or": lambda old, value: old | value,
    "Xor": lambda old, value: old ^ value,
    "Max": max,
    "Min": min,
    "UMax": max,
    "UMin": min,
    "UIncWrap": lambda old, value: 0 if old >= value else old + 1,
    "UDecWrap": lambda old, value: value if old == 0 or old > value else old - 1,
    "USubCond": lambda old, value: old - value if old >= value else old,
    "USubSat": lambda old, value: max(old - value, 0),
}

# What the CPU runs in place of the loop's two sequences.
STAND_INS = """
define internal i64 @ld(ptr addrspace(1) %cell) {
  %old = load i64, ptr addrspace(1) %cell
  ret i64 %old
}
define internal i64 @atom(ptr addrspace(1) %cell, i64 %expected, i64 %value) {
  %pair = cmpxchg ptr addrspace(1) %cell, i64 %expected, i64 %value seq_cst seq_cst
  %old = extractvalue { i64, i1 } %pair, 0
  ret i64 %old
}
"""


def legalized(type_, folder):
    """The module, and the name of each operation's kernel."""
    config = tools.llvm("llvm-config")
    core = Path(toolchain.run(config, "--includedir").strip(), "llvm-c/Core.h").read_text()
    enumerators = list(dict.fromkeys(re.findall(r"LLVMAtomicRMWBinOp(\w+)", core)))
    assert {name for name in enumerators if name[0] != "F"} == {"Xchg", *LANGREF}
    codes = {name: enumerators.index(name) for name in LANGREF}
    library = toolchain.run(config, "--link-shared", "--libfiles").strip()
    source, legal = folder / "vectors.bc", folder / "legal.ll"
    script = Path(__file__).with_name("vector_updates.py")
    toolchain.run(sys.executable, script, library, source, type_, *codes.values())
    verifier, accepts = folder / "verifier.so", "int LLVMVerifyModule() { return 0; }"
    toolchain.run(tools.llvm("clang"), "-shared", "-xc", "-", "-o", verifier, input=accepts)
    command = [tools.legalizer(), source, "--arch", 90, "--ptx", 84, "-o", legal]
    toolchain.run(*command, env=os.environ | {"LD_PRELOAD": str(verifier)})
    return legal, {name: f"update_{code}" for name, code in codes.items()}


def expected(name, bits, cell, operand):
    size, signed = bits // 8, name in ("Max", "Min")

    def lanes(raw):
        parts = (raw[at : at + size] for at in range(0, len(raw), size))
        return [int.from_bytes(part, "little", signed=signed) for part in parts]

    results = map(LANGREF[name], lanes(cell), lanes(operand))
    return b"".join((result % 2**bits).to_bytes(size, "little") for result in results)


def edge_cases(bits):
    """Cells and operands of 8 bytes. Every two edge values meet in some lane."""
    edges = [0, 1, 5, 2 ** (bits - 1) - 1, 2 ** (bits - 1), 2**bits - 1]
    pairs, count = 2 * list(itertools.product(edges, edges)), 64 // bits
    layout = f"{count}{'B' if bits == 8 else 'I'}"
    for first in range(0, len(pairs), count):
        sides = zip(*pairs[first : first + count], strict=True)
        yield [struct.pack(layout, *side) for side in sides]


@pytest.mark.parametrize("bits", [8, 32])
def test_each_lane_gets_its_result(bits, tmp_path):
    legal, kernels = legalized(f"<{64 // bits} x i{bits}>", tmp_path)
    text = re.sub(r"^target .*|ptx_kernel", "", legal.read_text(), flags=re.MULTILINE)
    text = re.sub(r'asm sideeffect "[^"]*?(ld|atom)\.[^"]*", "[^"]*"', r"@\1", text)
    source = tools.write(tmp_path / "cpu.ll", text + STAND_INS)
    toolchain.run(tools.llvm("clang"), "-shared", "-fPIC", source, "-o", tmp_path / "cpu.so")
    library = ctypes.CDLL(str(tmp_path / "cpu.so"))
    for (name, kernel), (cell, operand) in itertools.product(kernels.items(), edge_cases(bits)):
        words = [ctypes.c_uint64.from_buffer_copy(raw) for raw in (cell, operand)]
        library[kernel](*map(ctypes.byref, words))
        assert list(map(bytes, words)) == [expected(name, bits, cell, operand), cell], name


@pytest.mark.slow
@pytest.mark.parametrize(
    ("type_", "bits"), [("<2 x i8>", 32), ("<2 x i32>", 64), ("<2 x i64>", 128)]
)
def test_the_vector_is_replaced_whole_and_in_order(type_, bits, tmp_path):
    legal, kernels = legalized(type_, tmp_path)
    ptx = tools.compile_ir(legal, 90, ptx=84)
    tools.check_assembles(ptx, 90)
    found = tools.instructions_by_function(ptx)
    for kernel in kernels.values():
        reference.check_ordering(
            found[kernel], Case("mul", "u32", "fetch", "acq_rel", scope="system"), 90
        )
        assert {op for op in found[kernel] if "atom" in op} == {
            f"atom.acq_rel.sys.global.cas.b{bits}"
        }


@pytest.mark.gpu
def test_on_a_gpu(tmp_path):
    legal, kernels = legalized("<2 x i32>", tmp_path)
    ptx = tools.compile_ir(legal, 90, ptx=84).read_text()
    for (name, kernel), (cell, operand) in itertools.product(
        kernels.items(), list(edge_cases(32))[:18:3]
    ):
        assert launch.launch(ptx, kernel, [cell, operand]) == [
            expected(name, 32, cell, operand),
            cell,
        ]
