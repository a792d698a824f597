"""Runs satom's programs and LLVM's."""

import functools
import re

import pytest
from support import compilers, toolchain

from compiler.lower import reference

# The LLVM form of the device library needs this version, or the target's lowest.
LIBRARY_PTX = 84


def satom(*arguments):
    return toolchain.run(toolchain.built("bin/satom"), *arguments)


def legalizer(flavour="release"):
    program = toolchain.BUILD / flavour / "bin/satom-legalize"
    if not program.exists():
        pytest.skip("satom-legalize was not built: install the package llvm-22-dev")
    return program


def llvm(name, version=22):
    package = f"clang-{version}" if name == "clang" else f"llvm-{version}"
    return toolchain.system_tool(f"{name}-{version}", package)


@functools.cache
def lowest_ptx(sm):
    """As llc has it."""
    empty = 'target triple = "nvptx64-nvidia-cuda"'
    ptx = toolchain.run(llvm("llc"), f"-mcpu=sm_{sm}", input=empty)
    return int(re.search(r"\.version (\S+)", ptx)[1].replace(".", ""))


def compile_ir(module, sm, level=2, ptx=None, version=22):
    """Runs opt and llc at one level, and gives the PTX file."""
    target = [f"-O{level}", f"-mcpu=sm_{sm}"]
    if ptx:
        target.append(f"-mattr=+ptx{max(ptx, lowest_ptx(sm))}")
    if level:
        optimized = module.with_suffix(".opt.bc")
        toolchain.run(llvm("opt", version), *target, module, "-o", optimized)
        module = optimized
    output = module.with_suffix(f".sm{sm}.O{level}.ptx")
    toolchain.run(llvm("llc", version), *target, module, "-o", output)
    return output


def link_ir(output, first, *libraries):
    """Takes from the libraries only what the first module needs."""
    toolchain.run(
        llvm("llvm-link"), "--only-needed", "--internalize", first, *libraries, "-o", output
    )
    return output


def cuda_to_ir(source, sm, flags=()):
    output = source.with_suffix(".bc")
    device_ir = ["--cuda-device-only", "-emit-llvm", "-c"]
    toolchain.run(*compilers.clang_cuda(sm), *flags, *device_ir, source, "-o", output)
    return output


def check_assembles(ptx, sm, flags=()):
    """ptxas takes some instructions that the target lacks, so the result is disassembled too."""
    version = 12 if sm == 101 else toolchain.cuda_for(sm)
    cubin = compilers.assemble(ptx, sm, version, flags)
    result = toolchain.attempt(toolchain.cuda_tool("nvdisasm", version), "-c", "-ndf", cubin)
    assert result.returncode == 0, result.stderr
    assert not re.search("illegal|invalid", result.stdout + result.stderr, re.IGNORECASE)
    return result.stdout


def instructions_by_function(ptx):
    bodies = reference.functions(ptx.read_text())
    return {name: reference.synchronizing_instructions(body) for name, body in bodies.items()}


def write(path, text):
    path.write_text(text)
    return path


def write_library(folder):
    """Leaves satom_device.h and satom.bc in the folder."""
    write(folder / "satom_device.h", satom("library", "--emit", "header"))
    text = satom("library", "--emit", "llvm")
    toolchain.run(llvm("llvm-as"), "-o", folder / "satom.bc", input=text)
