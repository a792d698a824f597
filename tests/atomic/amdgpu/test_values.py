"""Runs on the CPU the IR that clang makes of the AMD back end. That checks the values which satom's
own code computes, under contention too, but nothing that LLVM's code generator or a GPU does."""

import re

import pytest
from atomic import sources
from support import compilers, hip, matrix, toolchain

HARNESS = ["case", "cpu", "model", "operands", "scenarios", "verify"]


def for_the_cpu(module):
    """Takes away the target, its address spaces, and what only its assembler knows."""
    for gpu, cpu in [
        (r"(?m)^(target |attributes #).*| #\d+", ""),
        (r",? addrspace\(\d\)", ""),
        (r"@__assert_fail", "@hip_assert_fail"),
        (r"addrspacecast", "bitcast"),
        (r"s_waitcnt vmcnt\(0\)", ""),
        (r'asm "", "=v', 'asm "", "=r'),
        (r"byref\(", "byval("),
        (r"llvm\.amdgcn\.ballot\.i64", "ballot"),
        (
            r"declare i64 @ballot.*",
            "define i64 @ballot(i1 %b) { %v = zext i1 %b to i64 ret i64 %v }",
        ),
    ]:
        module = re.sub(gpu, cpu, module)
    return module


def run_on_the_cpu(folder, target, source, flags, *host_sources, headers=hip.BARE):
    module, program = folder / "module.ll", folder / "program"
    flags = [*flags, "-fgpu-rdc", "-emit-llvm"]
    module.write_text(for_the_cpu(hip.device_code(target, source, flags, headers)))
    clang = [compilers.host("clang")[0], "-w", f"-I{toolchain.INCLUDE}"]
    clang += [f"-I{sources.HARNESS.parent}", "--rtlib=compiler-rt", "--unwindlib=none"]
    clang += ["-ffunction-sections", "-Wl,--gc-sections"]  # HIP's assert needs the GPU's libraries
    # A struct of four floats would come back partly in x87 registers, which quieten a NaN.
    toolchain.run(*clang, "-mno-x87", "-c", module, "-o", folder / "module.o")
    toolchain.run(*clang, folder / "module.o", *host_sources, "-lm", "-o", program)
    return toolchain.run(program)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("target", "level"),
    [("gfx942", "-O2"), pytest.param("gfx1100", "-O0", marks=pytest.mark.full)],
)
def test_every_operation_and_type(target, level, tmp_path):
    cases = matrix.sample(hip.LIKE_SM, 1, seed=level)
    # The kernels need HIP's headers, and the subjects inside them are all that can run here.
    device = ["#define HARNESS_KERNEL_CUH", f'#include "{sources.HARNESS}/subjects.h"']
    host = [f'#include "{sources.HERE}/cpu_values.h"']
    for case in cases:
        signature = f"void {case.name}(void *cell, struct step *step)"
        device.append(f"SUBJECT_FUNCTION({case.name}, {sources.type_and_statement(case)})")
        device.append(f"{hip.EXPORTED} {signature} {{ call_{case.name}(cell, step); }}")
        host.append(f"{signature};")
    rows = "".join(f'{{"{case.name}", {case.name}}},' for case in cases)
    host.append(f"const struct subject subjects[] = {{{rows} {{0, 0}}}};")
    (tmp_path / "subjects.c").write_text("\n".join(host))

    harness = [sources.HARNESS / f"{name}.c" for name in HARNESS]
    files = [tmp_path / "subjects.c", sources.HERE / "cpu_values.c", *harness]
    printed = run_on_the_cpu(tmp_path, target, "\n".join(device), [level], *files)
    assert f"{len(cases)} cases right" in printed


@pytest.mark.slow
@pytest.mark.parametrize("level", ["-O2", pytest.param("-O0", marks=pytest.mark.full)])
@pytest.mark.parametrize("name", ["contract", "types"])
def test_in_one_thread(name, level, tmp_path):
    source = f'#include "{sources.HERE}/amdgpu/{name}.hip"\n'
    main = tmp_path / "main.c"
    main.write_text('#include <stdio.h>\nint check(void);\nint main() { printf("%d", check()); }')
    flags = [level, "-Wno-unused-function"]
    line = run_on_the_cpu(tmp_path, "gfx942", source, flags, main, headers=hip.debian_headers())
    assert line == "0", f"line {line} fails"


@pytest.mark.slow
def test_the_structures(tmp_path):
    source = f'#include "{sources.HERE}/amdgpu/structures.hip"\n'
    line = run_on_the_cpu(tmp_path, "gfx942", source, [], sources.HERE / "amdgpu/structures.c")
    assert line == "0", f"line {line} fails"
