"""satom-legalize, then llc and ptxas."""

import ctypes
import random
import re
from pathlib import Path

import pytest
from support import compilers, matrix, toolchain
from support.checker.machine import Machine
from support.checker.ptx import Module
from support.matrix import Case

from compiler.lower import api, ir, launch, reference, subjects, tools

HERE = Path(__file__).parent
NATIVE_ATOMICS = re.compile(
    r"^ +(%\S+ = )?(load atomic|store atomic|atomicrmw|cmpxchg|fence)", re.M
)
LEFT_TO_LLC = re.compile(r".* atomic volatile .* addrspace\(1\) \S+ monotonic.*")
pytestmark = pytest.mark.usefixtures("flavour")


def legalize(source, sm, folder, *options):
    """`source` is a file, or the functions of a module."""
    if isinstance(source, str):
        source = tools.write(folder / "input.ll", ir.TRIPLE + source)
    output = folder / "legal.ll"
    toolchain.run(
        tools.legalizer(toolchain.flavour), source, "--arch", f"sm_{sm}", "-o", output, *options
    )
    assert not NATIVE_ATOMICS.search(LEFT_TO_LLC.sub("", output.read_text()))
    return output


def compiled(source, sm, folder, level=2, ptx=None):
    """The synchronizing instructions of each function."""
    module = legalize(source, sm, folder, *(["--ptx", ptx] if ptx else []))
    output = tools.compile_ir(module, sm, level, ptx)
    tools.check_assembles(output, sm, ["-c"])
    return tools.instructions_by_function(output)


def one_function(body, parameters="ptr %p", kind=""):
    return f"define {kind} void @f({parameters}) {{\n{body}\nret void\n}}\n"


@pytest.mark.parametrize(
    ("sm", "forward", "count"),
    [
        (52, "membar.gl ld.volatile membar.gl membar.gl st.volatile", "membar.gl atom membar.gl"),
        (
            61,
            "membar.gl ld.volatile membar.gl membar.gl st.volatile",
            "membar.gl atom.gpu membar.gl",
        ),
        (
            90,
            "fence.sc.gpu ld.acquire.gpu fence.sc.gpu st.relaxed.gpu",
            "fence.sc.gpu atom.acquire.gpu",
        ),
    ],
)
def test_seq_cst_keeps_its_order(sm, forward, count, tmp_path):
    kernels = compiled(HERE / "ordered.ll", sm, tmp_path)
    found = {name: re.sub(r"\.global\S*", "", " ".join(kernels[name])) for name in kernels}
    to_host = re.sub(r"\.(gl|gpu)", ".sys", forward)
    assert found == {"forward": forward, "forward_to_host": to_host, "count": count}


@pytest.mark.slow_unless(sm=70)
@pytest.mark.parametrize(("sm", "level"), [(50, 2), (61, 0), (70, 2), (90, 0)])
def test_every_instruction_becomes_our_sequence(sm, level, tmp_path):
    cases = ir.sample(sm, 1, seed=sm) + [c for c in reference.FENCES if c.order != "relaxed"]
    found = compiled("".join(map(ir.function, cases)), sm, tmp_path, level, ptx=86)
    for case in cases:
        if ir.becomes_exact_loop(case):
            reference.check_ordering(found[case.name], case, sm)
            whole = f"cas.b{8 * matrix.size_of(case.type)}"
            assert all(whole in opcode for opcode in found[case.name] if "atom" in opcode)
        else:
            expected = reference.synchronizing_instructions(api.render(case, sm, ptx=86))
            assert found[case.name] == expected, case


@pytest.mark.parametrize("sm", [52, 90])
def test_operations_beyond_the_matrix_become_ordered_loops(sm, tmp_path):
    found = compiled(HERE / "beyond_matrix.ll", sm, tmp_path, level=0)
    orders = {"usub_sat_i8": "seq_cst", "usub_cond_i64": "acq_rel", "fmax_v2f16": "release"}
    orders |= {"fminimum_v2f32": "acquire", "fadd_v4f16": "relaxed", "fsub_f32": "seq_cst"}
    assert set(found) == {*orders, "pointers", "local", "local_by_call", "add_anywhere"}
    for name, order in orders.items():
        reference.check_ordering(found[name], Case("add", "u32", "fetch", order), sm)
        assert any(".global.cas." in opcode for opcode in found[name])
    assert found["local"] == []


def test_every_atomicrmw_operation_of_llvm_is_covered(tmp_path):
    includes = toolchain.run(tools.llvm("llvm-config"), "--includedir").strip()
    enumerators = re.findall(
        r"LLVMAtomicRMWBinOp(\w+)", Path(includes, "llvm-c/Core.h").read_text()
    )
    spellings = {"uincwrap": "uinc_wrap", "udecwrap": "udec_wrap"}
    spellings |= {"usubcond": "usub_cond", "usubsat": "usub_sat"}
    operations = {spellings.get(name.lower(), name.lower()) for name in enumerators}
    assert {"xchg", "usub_sat", "fminimum"} <= operations
    updates = [
        f"atomicrmw {operation} ptr %p, {type_} zeroinitializer seq_cst"
        for operation in operations
        for type_ in (["double", "<8 x bfloat>"] if operation[0] == "f" else ["i16", "i128"])
    ]
    found = compiled(one_function("\n".join(updates)), 90, tmp_path, ptx=84)
    assert found["f"].count("fence.sc.sys") == len(updates)


SHARED = "@s = addrspace(3) global [4 x i32] undef\n"
CAST = "addrspacecast (ptr addrspace(3) @s to ptr)"
ADD = 'atomicrmw add ptr %q, i32 1 syncscope("block") monotonic'
MAYBE_LOCAL = "%own = alloca i32\n%q = select i1 %c, ptr %own, ptr %p\n"
LOOP = """br label %loop
loop: %q = phi ptr [%p, %0], [%next, %loop]
  %next = getelementptr i32, ptr %q, i64 1
  {}
  br i1 %c, label %loop, label %end
end:"""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("body", "kind", "opcodes"),
    [
        (f"%q = getelementptr i32, ptr %p, i64 1\n{ADD}", "", ["atom.relaxed.cta.add.u32"]),
        (LOOP.format(ADD), "ptx_kernel", ["atom.relaxed.cta.global.add.u32"]),
        (
            f"%q = getelementptr i32, ptr {CAST}, i1 %c\n{ADD}",
            "",
            ["atom.relaxed.cta.shared.add.u32"],
        ),
        (
            f"%q = select i1 %c, ptr %p, ptr {CAST}\n{ADD}",
            "ptx_kernel",
            ["atom.relaxed.cta.add.u32"],
        ),
        (f"%q = load ptr, ptr %p\n{ADD}", "ptx_kernel", ["atom.relaxed.cta.add.u32"]),
        (f"%q = alloca i32\n{ADD}", "", []),
        ("atomicrmw or ptr addrspace(5) %local, i8 1 seq_cst", "", []),
        ("load atomic i32, ptr addrspace(4) %constant acquire, align 4", "", []),
        ("atomicrmw or ptr addrspace(7) %peer, i32 1 acquire", "", ["atom.acquire.sys.or.b32"]),
        ("load atomic i32, ptr %p unordered, align 4", "", ["ld.relaxed.sys.b32"]),
        (MAYBE_LOCAL + ADD, "", ["atom.relaxed.cta.add.u32"]),
        (
            'atomicrmw volatile add ptr %p, i32 1 syncscope("singlethread") monotonic',
            "",
            ["atom.relaxed.cta.add.u32"],
        ),
        (
            'load atomic volatile i32, ptr %p syncscope("block") monotonic, align 4',
            "",
            ["ld.relaxed.sys.b32"],
        ),
        (MAYBE_LOCAL + ADD.replace("block", "singlethread"), "", []),
        ("%q = alloca i32\natomicrmw volatile add ptr %q, i32 1 seq_cst", "", []),
        (
            "store atomic <2 x ptr> zeroinitializer, ptr %p release, align 16",
            "",
            ["fence.acq_rel.cta", "st.release.sys.b128"],
        ),
    ],
)
def test_address_spaces_and_special_forms(body, kind, opcodes, tmp_path):
    spaces = "ptr addrspace(5) %local, ptr addrspace(4) %constant, ptr addrspace(7) %peer"
    source = SHARED + one_function(body, f"ptr %p, i1 %c, {spaces}", kind)
    assert compiled(source, 90, tmp_path, level=0, ptx=84)["f"] == opcodes


def run_in(space, function, arguments):
    """The result, the cell's surroundings afterwards, and the accesses."""
    machine = Machine(bytearray(range(100, 124)), space, lambda _: None)
    results = machine.call(function, [8, *arguments])
    return results, machine.memory, [access.operation for access in machine.accesses]


@pytest.mark.slow
@pytest.mark.parametrize("sm", [61, 90])
def test_a_generic_pointer_may_turn_out_to_be_local(sm, tmp_path):
    """There the ISA defines neither an atom nor an order on ld and st."""
    cases = [
        case._replace(space="generic", scope="device")
        for case in ir.sample(sm, 1, seed=sm)
        if case.type in ("u8", "i16", "u32", "i64", "f32")
    ]
    loop = "%old = atomicrmw usub_sat ptr %cell, i32 %value seq_cst\nret i32 %old"
    source = "".join(map(ir.function, cases))
    source += f"define i32 @loop(ptr %cell, i32 %expected, i32 %value) {{\n{loop}\n}}"
    ptx = tools.compile_ir(legalize(source, sm, tmp_path), sm)
    tools.check_assembles(ptx, sm, ["-c"])
    module = Module(ptx.read_text())
    for name, op, size in [
        ("loop", "", 4),
        *((c.name, c.op, matrix.size_of(c.type)) for c in cases),
    ]:
        arguments = [int.from_bytes(bytes(range(108, 108 + size)), "little"), 77]
        *outcome, atomics = run_in("global", module[name], arguments)
        assert {access.order for access in atomics} - {"weak", "sc"}, name
        for space in ["local"] + ["const"] * (op == "load"):
            *own, accesses = run_in(space, module[name], arguments)
            assert own == outcome, name
            assert {access.order for access in accesses} <= {"weak", "sc"}, name


UNDER_ALIGNED = """
define i64 @f(i64 %first, i64 %value) {{
  %bytes = alloca [9 x i8], align 8
  %cell = getelementptr i8, ptr %bytes, i64 1
  store atomic i64 %first, ptr %cell release, align 1
  {}, align 1
  {}
  %new = load atomic i64, ptr %cell seq_cst, align 1
  %high = shl i64 %old, 32
  %both = or i64 %high, %new
  ret i64 %both
}}"""
CMPXCHG = "%pair = cmpxchg ptr %cell, i64 {}, i64 %value seq_cst seq_cst"
SWAPPED = "%swapped = extractvalue { i64, i1 } %pair, 1\n%old = zext i1 %swapped to i64"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("update", "then", "old", "new"),
    [
        ("%old = atomicrmw sub ptr %cell, i64 %value acq_rel", "", 700, 695),
        ("%old = atomicrmw xchg ptr %cell, i64 %value acq_rel", "", 700, 5),
        ("%old = atomicrmw umin ptr %cell, i64 %value monotonic", "", 700, 5),
        (CMPXCHG.format(700), SWAPPED, 1, 5),
        (CMPXCHG.format(7), SWAPPED, 0, 700),
        (CMPXCHG.format(700), "%old = extractvalue { i64, i1 } %pair, 0", 700, 5),
    ],
)
def test_local_memory_may_be_under_aligned(update, then, old, new, tmp_path):
    """The GPU faults on a misaligned access, so llc must be left to split it."""
    legal = legalize(UNDER_ALIGNED.format(update, then), 52, tmp_path)
    ptx = tools.compile_ir(legal, 52, level=0)
    compilers.assemble(ptx, 52, flags=["-c"])
    accesses = re.findall(r"\b(?:ld|st|atom)\.(?!param)\S+", ptx.read_text())
    assert accesses and all(access.endswith("8") for access in accesses)

    # Nothing in it is NVPTX's any longer.
    source = tools.write(tmp_path / "cpu.ll", re.sub("(?m)^target .*", "", legal.read_text()))
    toolchain.run(tools.llvm("clang"), "-shared", source, "-o", tmp_path / "cpu.so")
    function = ctypes.CFUNCTYPE(*[ctypes.c_uint64] * 3)(("f", ctypes.CDLL(tmp_path / "cpu.so")))
    assert function(700, 5) == old << 32 | new


@pytest.mark.gpu
@pytest.mark.parametrize("flavour", ["release"])
def test_an_under_aligned_local_cell_on_a_gpu(tmp_path):
    source = UNDER_ALIGNED.format("%old = atomicrmw sub ptr %cell, i64 %value acq_rel", "")
    source = source.replace("@f", "@update") + one_function(
        "%both = call i64 @update(i64 700, i64 5)\nstore i64 %both, ptr %p", kind="ptx_kernel"
    )
    ptx = tools.compile_ir(legalize(source, 52, tmp_path), 52, level=0).read_text()
    assert launch.launch(ptx, "f", [bytes(8)]) == [(700 << 32 | 695).to_bytes(8, "little")]


def test_a_module_needs_no_triple(tmp_path):
    """Without one, nothing says that a kernel's parameter is global."""
    body = "atomicrmw add ptr %p, i32 1 acquire"
    source = tools.write(tmp_path / "bare.ll", one_function(body, kind="ptx_kernel"))
    llc = [tools.llvm("llc"), "-mtriple=nvptx64", "-mcpu=sm_90", "-o", tmp_path / "bare.ptx"]
    toolchain.run(*llc, legalize(source, 90, tmp_path))
    assert tools.instructions_by_function(tmp_path / "bare.ptx")["f"] == [
        "atom.acquire.sys.add.u32"
    ]


@pytest.mark.slow
@pytest.mark.parametrize("sm", [52, 90])
def test_the_default_scope_is_narrowed_as_if_device_had_been_written(sm, tmp_path):
    def legal(cases, *options):
        text = "".join(ir.function(c).replace(c.name, f"f{i}") for i, c in enumerate(cases))
        return legalize(text, sm, tmp_path, "--ptx=8.6", *options).read_text()

    written = ir.sample(sm, 1, seed=sm) + [c for c in reference.FENCES if c.order != "relaxed"]
    written = [case for case in written if case.scope != "system"]
    assert {"device", "block"} <= {case.scope for case in written}
    unsaid = [c._replace(scope="system") if c.scope == "device" else c for c in written]
    assert legal(unsaid, "--default-scope=device") == legal(written)


@pytest.mark.slow
def test_a_loop_leaves_the_rest_of_the_module_as_it_was(tmp_path):
    """sm_50 has no dynamic alloca, which one outside the entry block would be."""
    body = 'atomicrmw usub_sat ptr %p, i32 1 syncscope("device") seq_cst\n%own = alloca i32\n'
    body += "store volatile ptr %own, ptr %p\ncall void @small()\nfence acquire"
    source = one_function(body) + "define internal void @small() alwaysinline { ret void }"
    legal = legalize(source, 50, tmp_path)
    assert "call void @small()" in legal.read_text()
    compilers.assemble(tools.compile_ir(legal, 50, level=0), 50, flags=["-c"])


LD, ST = "ld.mmio.relaxed.sys.global.b32", "st.mmio.relaxed.sys.global.b32"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("sm", "ptx", "op", "order", "opcodes"),
    [
        (70, 82, "load", "monotonic", [LD]),
        (90, 82, "store", "monotonic", [ST]),
        (90, 82, "load", 'syncscope("singlethread") unordered', [LD]),
        (90, 82, "load", 'syncscope("device") acquire', [LD, "fence.acq_rel.gpu"]),
        (90, 82, "load", "seq_cst", ["fence.sc.sys", LD, "fence.acq_rel.sys"]),
        (90, 82, "store", "release", ["fence.acq_rel.sys", ST]),
        (90, 82, "store", "seq_cst", ["fence.sc.sys", ST]),
        (90, 78, "store", "monotonic", ["st.volatile.global.b32"]),
        (61, 82, "load", "acquire", ["ld.volatile.global.b32", "membar.sys"]),
    ],
)
def test_a_volatile_access_stays_mmio(sm, ptx, op, order, opcodes, tmp_path):
    """Only llc is told the PTX version."""
    body = f"{op} atomic volatile float{' 1.0' * (op == 'store')}, ptr %p {order}, align 4"
    module = legalize(one_function(body, kind="ptx_kernel"), sm, tmp_path)
    output = tools.compile_ir(module, sm, ptx=ptx)
    compilers.assemble(output, sm)
    assert tools.instructions_by_function(output)["f"] == opcodes


@pytest.mark.parametrize(
    ("mode", "is_exact"),
    [(None, True), ("ieee,ieee", True), ("preserve-sign,ieee", True), ("preserve-sign", False)],
)
@pytest.mark.parametrize("op", ["fadd", "fsub"])
def test_floats_keep_subnormals_unless_their_function_flushes(op, mode, is_exact, tmp_path):
    attribute = f'"denormal-fp-math-f32"="{mode}"' if mode else ""
    source = one_function(f"atomicrmw {op} ptr %p, float %v monotonic", "ptr %p, float %v")
    text = legalize(source.replace(") {", f") {attribute} {{"), 90, tmp_path).read_text()
    assert (".cas.b32" in text) == is_exact


def test_short_shared_pointers(tmp_path):
    body = "atomicrmw add ptr addrspace(3) %p, i8 1 monotonic\n"
    body += "atomicrmw xchg ptr addrspace(3) %p, ptr addrspace(3) %p monotonic"
    source = 'target datalayout = "e-p3:32:32"\n' + one_function(body, "ptr addrspace(3) %p")
    ptx = tmp_path / "short.ptx"
    llc = [tools.llvm("llc"), "-mcpu=sm_90", "-nvptx-short-ptr"]
    toolchain.run(*llc, legalize(source, 90, tmp_path), "-o", ptx)
    compilers.assemble(ptx, 90, flags=["-c"])
    assert tools.instructions_by_function(ptx)["f"][-1] == "atom.relaxed.sys.shared.exch.b32"


@pytest.mark.slow
def test_clangs_builtins_keep_their_orders_and_their_debug_lines(tmp_path):
    cases = subjects.builtin_cases(90)[::4]
    source = tools.write(tmp_path / "builtins.cu", subjects.through_builtins(cases))
    module = tools.cuda_to_ir(source, 90, ["-gline-tables-only"])
    found = compiled(module, 90, tmp_path, level=0)
    for case in cases:
        opcodes = [opcode for opcode in found[case.name] if ".volatile" not in opcode]
        # clang may widen a scope before we see it.
        scope = "system" if any(".sys" in opcode for opcode in opcodes) else case.scope
        reference.check_ordering(opcodes, case._replace(scope=scope), 90)
    calls = re.findall(r".* asm sideeffect .*", (tmp_path / "legal.ll").read_text())
    assert calls
    assert all("!dbg" in call for call in calls)


def test_without_a_version_it_keeps_to_llcs_and_says_when_that_will_not_do(tmp_path):
    fits = compiled(
        one_function("fence acquire\natomicrmw fadd ptr %p, half 1.0 monotonic"), 70, tmp_path
    )
    assert fits["f"] == ["fence.acq_rel.sys", "ld.relaxed.sys.b32", "atom.relaxed.sys.cas.b32"]
    wide = ir.TRIPLE + one_function("atomicrmw xchg ptr %p, i128 1 seq_cst")
    result = toolchain.attempt(tools.legalizer(), "-", "--arch", "90", input=wide)
    assert result.returncode == 0
    assert "needs llc -mattr=+ptx84" in result.stderr


def test_text_and_bitcode_go_in_and_out(tmp_path):
    def functions(*arguments, **options):
        text = toolchain.run(
            tools.legalizer(toolchain.flavour), "--arch", "sm_61", *arguments, **options
        )
        return text[text.index("define") :]

    text = (HERE / "ordered.ll").read_text()
    expected = functions(HERE / "ordered.ll")
    bitcode, saved = tmp_path / "a b.bc", tmp_path / "saved.ll"
    toolchain.run(tools.llvm("llvm-as"), HERE / "ordered.ll", "-o", bitcode)
    saved.write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    assert functions(bitcode) == functions(saved) == functions("-", input=text) == expected

    toolchain.run(tools.legalizer(), bitcode, "--arch", "sm_61", "-o", bitcode)
    assert bitcode.read_bytes().startswith(b"BC")
    assert functions(bitcode) == expected


@pytest.mark.parametrize(
    ("instruction", "sm", "cause"),
    [
        ("atomicrmw add ptr %p, i32 1 seq_cst", 52, "system scope, generic) on sm_52"),
        ("atomicrmw usub_sat ptr %p, i128 1 seq_cst", 80, "sm_90 or later"),
        ("load atomic i128, ptr %p acquire, align 16", 61, "no 16-byte load"),
        ("load atomic i256, ptr %p acquire, align 32", 90, "1, 2, 4, 8 or 16 bytes"),
        ("load atomic i64, ptr %p acquire, align 4", 90, "aligned to less than its size"),
        ('fence syncscope("agent") seq_cst', 90, "unknown syncscope"),
        (
            "atomicrmw fadd ptr %p, fp128 0xL00000000000000000000000000000000 seq_cst",
            90,
            "no arith",
        ),
        ("atomicrmw add ptr addrspace(4) null, i32 1 seq_cst", 90, "cannot be written"),
        ("atomicrmw add ptr addrspace(7) null, i32 1 seq_cst", 80, "no clusters"),
        ("atomicrmw add ptr addrspace(6) null, i32 1 seq_cst", 90, "has no atomics"),
    ],
)
def test_what_cannot_be_lowered_is_named_and_nothing_is_written(instruction, sm, cause, tmp_path):
    functions = one_function("fence seq_cst").replace("@f", "@fine") + one_function(instruction)
    source = tools.write(tmp_path / "input.ll", ir.TRIPLE + functions)
    output = tools.write(tmp_path / "output.ll", "earlier work")
    result = toolchain.attempt(
        tools.legalizer(toolchain.flavour), source, "--arch", sm, "-o", output
    )
    assert (result.returncode, result.stdout, output.read_text()) == (1, "", "earlier work")
    for part in ("in function f ", instruction, cause):
        assert part in result.stderr


UNDOMINATED = one_function("%a = add i32 %b, 1\n%b = add i32 %a, 1")
DEBUG_FLAG = '!llvm.module.flags = !{!0}\n!0 = !{i32 2, !"Debug Info Version", i32 3}\n'


@pytest.mark.parametrize(
    ("text", "arguments", "status", "message"),
    [
        ("define void @f( {", "- --arch 90", 1, "cannot parse"),
        (ir.TRIPLE + UNDOMINATED, "- --arch 90", 1, "does not dominate"),
        (ir.TRIPLE + UNDOMINATED + DEBUG_FLAG, "- --arch 90", 1, "does not dominate"),
        ('target triple = "nvptx-nvidia-cuda"', "- --arch 90", 1, "not a 64-bit NVPTX module"),
        (ir.TRIPLE, "- --arch 90 --default-scope gpus", 2, "system or device, not 'gpus'\n"),
        (ir.TRIPLE, "- --arch 90 --default-scope block", 2, "system or device, not 'block'\n"),
        ('target triple = "x86_64-linux-gnu"', "- --arch 90", 1, 'is "x86_64'),
        ("", "missing.ll --arch 90", 1, "cannot read missing.ll: No such file"),
        (ir.TRIPLE, "- --arch 90 -o missing/out.ll", 1, "cannot write missing/out.ll"),
        (ir.TRIPLE, "- --arch 90 -o /dev/full", 1, "No space left"),
        (ir.TRIPLE, "- --arch 90 --ptx 6.0", 1, "6.0 is too old for sm_90"),
        (ir.TRIPLE, "- --arch volta", 2, "unknown architecture 'volta'"),
        (ir.TRIPLE, "-", 2, "name a target"),
        (ir.TRIPLE, "--arch 90", 2, "name one input file"),
        (ir.TRIPLE, "- --arch 90 --fast", 2, "--help"),
    ],
)
def test_bad_input_gets_a_status_and_a_message(text, arguments, status, message, tmp_path):
    program = tools.legalizer(toolchain.flavour)
    result = toolchain.attempt(program, *arguments.split(), input=text, cwd=tmp_path)
    assert (result.returncode, result.stdout) == (status, "")
    assert message in result.stderr
    assert "Sanitizer" not in result.stderr


@pytest.mark.slow
@pytest.mark.parametrize("count", [40, pytest.param(300, marks=pytest.mark.full)])
def test_damaged_bitcode_never_crashes_it(count, tmp_path):
    bitcode = tmp_path / "damaged.bc"
    toolchain.run(tools.llvm("llvm-as"), HERE / "beyond_matrix.ll", "-o", bitcode)
    whole, choose = bitcode.read_bytes(), random.Random(count)
    for _ in range(count):
        damaged = bytearray(whole)
        damaged[choose.randrange(len(whole))] ^= 1 << choose.randrange(8)
        bitcode.write_bytes(damaged)
        command = [tools.legalizer(), bitcode, "--arch", "sm_90", "-o", tmp_path / "out.ll"]
        result = toolchain.attempt(*command, errors="replace", timeout=60)
        assert result.returncode == 0 or (result.returncode == 1 and result.stderr)
