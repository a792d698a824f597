"""The device library, called from LLVM IR, OpenCL C and CUDA."""

import re

import pytest
from support import compilers, matrix, toolchain
from support.matrix import Case

from compiler.lower import api, ir, reference, subjects, tools

LLVM_TARGETS = [50, 52, 53, 60, 61, 62, 70, 72, 75, 80, 86, 87, 89, 90, 100, 101, 103, 120]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("library")
    tools.write_library(folder)
    return folder


def opencl_kernels(cases, constant):
    """The cell lies in the case's space, which the scope names as well unless it is unnamed."""
    source = '#include "satom_device.h"\n'
    for case in cases:
        type_ = subjects.library_type(case.type)
        space = "__local" if case.space == "shared" else "__global"
        call = subjects.library_call(case, "cell", "value", "old", constant)
        parameters = f"{space} {type_} *cell, __global {type_} *out, int hidden"
        source += f"""__kernel void {case.name}({parameters}) {{
            {type_} value = out[0], old = out[1];
            (void)value, (void)hidden;
            {call};
            out[0] = old;
        }}\n"""
    return source


def compile_opencl(source, sm, level, folder, tmp_path, flags=()):
    """The command that the docs give."""
    ptx = tmp_path / "kernels.ptx"
    feature = max(tools.LIBRARY_PTX, tools.lowest_ptx(sm))
    toolchain.run(
        *[tools.llvm("clang"), "--target=nvptx64-nvidia-nvcl", f"-march=sm_{sm}", f"-O{level}"],
        *["-Xclang", "-target-feature", "-Xclang", f"+ptx{feature}", f"-I{folder}", *flags],
        *["-Xclang", "-mlink-builtin-bitcode", "-Xclang", folder / "satom.bc"],
        *["-Wall", "-Werror", "-Wno-linker-warnings"],
        *["-S", tools.write(tmp_path / "kernels.cl", source), "-o", ptx],
    )
    assert "__nvvm_reflect" not in ptx.read_text()
    return ptx


def test_every_function_is_declared_and_defined(folder):
    expected = {subjects.library_function(Case(*row)) for row in matrix.operations()}
    expected.add("satom_atomic_fence")
    header = (folder / "satom_device.h").read_text()
    assert set(re.findall(r"^SATOM_ATOMIC_FUNCTION .*?(\w+)\(", header, re.MULTILINE)) == expected
    symbols = toolchain.run(tools.llvm("llvm-nm"), "-gj", "--defined-only", folder / "satom.bc")
    assert set(symbols.split()) == expected
    ptx = tools.satom("library", "--emit", "ptx", "--arch", "sm_50")
    assert set(re.findall(r"^\.visible \.func (?:\(.*?\) )?(\w+)", ptx, re.MULTILINE)) == expected


@pytest.mark.parametrize("compiler", ["gcc", "clang++"])
def test_the_header_goes_with_satoms_others(compiler, folder):
    includes = [f'#include "{folder}/satom_device.h"\n', "#include <satom/atomic.h>\n"]
    for source in ("".join(includes), "".join(reversed(includes))):
        toolchain.run(*compilers.host(compiler), "-fsyntax-only", "-", input=source)


@pytest.mark.slow_unless(sm=90)
@pytest.mark.parametrize("sm", [50, 60, 70, 90])
def test_constant_arguments_fold_to_the_bare_sequence(sm, folder, tmp_path):
    spaces = ["global", "shared", "unnamed"]
    cases = matrix.sample(sm, 1, seed=sm, spaces=spaces)[sm // 10 % 2 :: 2]
    ptx = compile_opencl(opencl_kernels(cases, "{}"), sm, 2, folder, tmp_path)
    assert not re.search(r"vprintf|trap|isspacep|call.*satom", ptx.read_text())
    found = tools.instructions_by_function(ptx)
    for case in cases:
        named = case._replace(space=case.space.replace("unnamed", "global"))
        bare = api.render(named, sm, ptx=tools.LIBRARY_PTX)
        # clang moves a kernel's body to a function, which it does not always inline.
        opcodes = found[case.name] or found.get(f"__clang_ocl_kern_imp_{case.name}", [])
        expected = reference.synchronizing_instructions(bare)
        assert opcodes == reference.with_fence_first(expected, case), case
    compilers.assemble(ptx, sm)


@pytest.mark.parametrize("sm", [52, 80, 90, 120])
def test_constant_fences_fold(sm, folder, tmp_path):
    source = ir.TRIPLE + "declare void @satom_atomic_fence(i32, i32)\n"
    for case in reference.FENCES:
        order, scope = api.constant(api.ORDERS, case.order), api.constant(api.SCOPES, case.scope)
        call = f"call void @satom_atomic_fence(i32 {order}, i32 {scope})"
        source += f"define void @{case.name}() {{ {call} ret void }}\n"
    linked = tools.link_ir(
        tmp_path / "all.bc", tools.write(tmp_path / "f.ll", source), folder / "satom.bc"
    )
    found = tools.instructions_by_function(tools.compile_ir(linked, sm, 2, tools.LIBRARY_PTX))
    for case in reference.FENCES:
        ptx = max(tools.LIBRARY_PTX, tools.lowest_ptx(sm))
        assert found[case.name] == reference.expected_fence(case, sm, ptx), case


@pytest.mark.parametrize("sm", [60, 90])
def test_a_failure_order_of_0_traps(sm, folder, tmp_path):
    call = "satom_atomic_compare_exchange_u32(cell, &old, 1, SATOM_RELAXED, 0, SATOM_DEVICE)"
    source = '#include "satom_device.h"\n'
    source += f"__kernel void k(__global unsigned *cell) {{ unsigned old = 0; {call}; }}"
    ptx = compile_opencl(source, sm, 2, folder, tmp_path).read_text()
    assert "trap;" in ptx
    assert reference.synchronizing_instructions(ptx) == []


# Between them, these have a form that each generation of targets adds.
RUN_TIME_CALLER = (
    ir.TRIPLE
    + """
declare void @satom_atomic_store_u32(ptr, i32, i32, i32)
declare i16 @satom_atomic_fetch_add_bf16(ptr, i16, i32, i32)
declare void @satom_atomic_store_add_f64(ptr, double, i32, i32)
declare void @satom_atomic_load_u128(ptr, ptr, i32, i32)
declare void @satom_atomic_fence(i32, i32)
declare float @__nv_sqrtf(float)
@shared = addrspace(3) global i32 undef
define ptx_kernel void @caller(ptr %p, i32 %order, i32 %scope, float %x) {
  %root = call float @__nv_sqrtf(float %x)
  %bits = bitcast float %root to i32
  %cell = addrspacecast ptr addrspace(3) @shared to ptr
  call void @satom_atomic_store_u32(ptr %cell, i32 %bits, i32 %order, i32 %scope)
  call i16 @satom_atomic_fetch_add_bf16(ptr %p, i16 1, i32 %order, i32 %scope)
  call void @satom_atomic_store_add_f64(ptr %p, double 1.0, i32 %order, i32 %scope)
  call void @satom_atomic_load_u128(ptr %p, ptr %p, i32 %order, i32 %scope)
  call void @satom_atomic_fence(i32 %order, i32 %scope)
  ret void
}
"""
)


@pytest.fixture(scope="module")
def caller_with_libdevice(folder):
    libdevice = toolchain.fetched("cuda-12/nvvm/libdevice/libdevice.10.bc")
    caller = tools.write(folder / "caller.ll", RUN_TIME_CALLER)
    return tools.link_ir(folder / "caller.bc", caller, folder / "satom.bc", libdevice)


def check_run_time_arguments(module, sm, level):
    ptx = tools.compile_ir(module, sm, level, tools.LIBRARY_PTX)
    assert "__nvvm_reflect" not in ptx.read_text()
    tools.check_assembles(ptx, sm)
    opcodes = set(reference.synchronizing_instructions(ptx.read_text()))
    for case in matrix.variations("store", "u32", "store", spaces=["shared"]):
        lowered = api.render(case, sm, ptx=max(tools.LIBRARY_PTX, tools.lowest_ptx(sm)))
        assert set(reference.synchronizing_instructions(lowered)) <= opcodes, case


@pytest.mark.slow_unless(sm=70)
@pytest.mark.parametrize(
    ("sm", "level"), [(50, 0), (52, 2), (60, 2), (61, 0), (70, 0), (80, 2), (90, 3), (120, 0)]
)
def test_run_time_arguments_beside_libdevice(sm, level, caller_with_libdevice):
    check_run_time_arguments(caller_with_libdevice, sm, level)


@pytest.mark.full
@pytest.mark.parametrize("level", [0, 2])
@pytest.mark.parametrize("sm", LLVM_TARGETS)
def test_run_time_arguments_on_every_target(sm, level, caller_with_libdevice):
    check_run_time_arguments(caller_with_libdevice, sm, level)


@pytest.mark.full
@pytest.mark.parametrize(("sm", "level"), [(50, 2), (70, 0), (120, 2)])
def test_all_of_the_llvm_form_assembles(sm, level, folder):
    whole = tools.compile_ir(folder / "satom.bc", sm, level, tools.LIBRARY_PTX)
    assert "__nvvm_reflect" not in whole.read_text()
    tools.check_assembles(whole, sm, ["-c"])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("sm", "level", "standard"), [(50, 0, "1.2"), (75, 2, "1.2"), (120, 0, "2.0")]
)
def test_run_time_arguments_from_opencl(sm, level, standard, folder, tmp_path):
    rows = [("store", "u8", "store"), ("cas", "u128", "fetch"), ("max", "f32", "fetch")]
    cases = [Case(*row, space=space) for row, space in zip(rows, matrix.SPACES, strict=False)]
    source = opencl_kernels(cases, "hidden + ({})")
    ptx = compile_opencl(source, sm, level, folder, tmp_path, [f"-cl-std=CL{standard}"])
    assert "vprintf" in ptx.read_text()
    tools.check_assembles(ptx, sm)


@pytest.mark.slow
@pytest.mark.parametrize(
    "sm", [50, *(pytest.param(sm, marks=pytest.mark.full) for sm in (60, 70, 90, 120))]
)
def test_the_ptx_form_links_with_cuda(sm, folder, tmp_path):
    version = toolchain.cuda_for(sm)
    library = tools.write(
        tmp_path / "library.ptx", tools.satom("library", "--emit", "ptx", "--arch", sm)
    )
    tools.check_assembles(library, sm, ["-c"])
    # nvlink compares each call's parameters with the definition's.
    source = '#include "satom_device.h"\nextern "C" __global__ void caller(void *p, int hidden) {\n'
    for row in matrix.operations():
        type_ = subjects.library_type(row[1])
        call = subjects.library_call(Case(*row), "cell", "cell[1]", "cell[2]", "hidden")
        source += f"{{ {type_} *cell = ({type_} *)p; {call}; }}\n"
    flags = ["-rdc=true", f"-I{folder}"]
    caller = compilers.compile_ptx(f"nvcc-{version}", sm, source + "}", tmp_path / "caller", flags)
    cubins = [compilers.assemble(caller, sm, flags=["-c"]), library.with_suffix(".cubin")]
    nvlink = toolchain.cuda_tool("nvlink", version)
    toolchain.run(nvlink, f"-arch=sm_{sm}", *cubins, "-o", tmp_path / "linked.cubin")
