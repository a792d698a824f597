"""The front ends that satom supports, behind one call each. Warnings are errors."""

import os
import sys
from pathlib import Path

from support import toolchain

WARNINGS = ["-Wall", "-Wextra", "-Wshadow", "-Werror"]

# name: (program, package, flags)
HOST = {
    "gcc": ("gcc", "gcc", ["-std=c11", "-xc"]),
    "g++": ("g++", "g++", ["-std=c++17", "-xc++"]),
    "clang": ("clang-22", "clang-22", ["-std=c11", "-xc"]),
    "clang++": ("clang-22", "clang-22", ["-std=c++17", "-xc++"]),
    "aarch64-gcc": ("aarch64-linux-gnu-gcc", "gcc-aarch64-linux-gnu", ["-std=c11", "-xc"]),
}
DEVICE = ["nvcc-12", "nvcc-13", "nvrtc-12", "nvrtc-13", "clang-cuda"]


def host(name):
    """The start of a command that compiles for the CPU."""
    program, package, flags = HOST[name]
    compiler = toolchain.system_tool(program, package)
    return [compiler, *flags, "-pedantic", *WARNINGS, f"-I{toolchain.INCLUDE}"]


def cuda_home(version):
    return toolchain.fetched(f"cuda-{version}/targets/x86_64-linux")


def nvcc(version, sm):
    warnings = ["-Werror=all-warnings", "-Xcompiler=-Wall,-Wextra", "-Wno-deprecated-gpu-targets"]
    compiler = toolchain.cuda_tool("nvcc", version)
    return [compiler, f"-arch=sm_{sm}", *warnings, f"-I{toolchain.INCLUDE}"]


def clang_cuda(sm):
    compiler = toolchain.system_tool("clang-22", "clang-22")
    cuda = [f"--cuda-path={cuda_home(12)}", f"--cuda-gpu-arch=sm_{sm}", "-Wno-unknown-cuda-version"]
    cuda += [f"-I{toolchain.ROOT}/tests/support/no_curand", f"-B{toolchain.fetched('cuda-12/bin')}"]
    return [compiler, "-xcuda", "-std=c++17", "-O2", *cuda, *WARNINGS, f"-I{toolchain.INCLUDE}"]


def to_ptx(name, sm, source, output, flags=()):
    """The command with which a device front end compiles a file to PTX. Folders that the
    flags name are searched before the checkout's own."""
    family, _, version = name.partition("-")
    folders = [flag for flag in flags if str(flag).startswith("-I")]
    if family == "nvcc":
        compiler, *options = nvcc(version, sm)
        return [compiler, *folders, *options, *flags, "-ptx", source, "-o", output]
    if family == "clang":
        compiler, *options = clang_cuda(sm)
        options += [*flags, "--cuda-device-only", "-S"]
        return [compiler, *folders, *options, source, "-o", output]
    library = toolchain.fetched(f"cuda-{version}/lib/libnvrtc.so")
    options = [f"-arch=compute_{sm}", *folders, f"-I{toolchain.INCLUDE}"]
    script = toolchain.ROOT / "scripts/nvrtc.py"
    return [sys.executable, script, library, source, output, *options, *flags]


def compile_ptx(name, sm, text, stem, flags=()):
    """Compiles source text, and gives the PTX file."""
    source, ptx = Path(f"{stem}.cu"), Path(f"{stem}.ptx")
    source.write_text(text)
    toolchain.run(*to_ptx(name, sm, source, ptx, flags))
    return ptx


def assemble(ptx, sm, version=None, flags=()):
    cubin = ptx.with_suffix(".cubin")
    ptxas = toolchain.cuda_tool("ptxas", version or toolchain.cuda_for(sm))
    toolchain.run(ptxas, f"-arch=sm_{sm}", *flags, ptx, "-o", cubin)
    return cubin


def disassemble(cubin, version):
    """Gives each kernel's SASS instructions, without the padding after the last."""
    tool = toolchain.cuda_tool("cuobjdump", version)
    listing = toolchain.run(tool, "-sass", cubin, env=os.environ | {"PATH": str(tool.parent)})
    kernels = {}
    for section in listing.split("Function : ")[1:]:
        name, *lines = section.splitlines()
        texts = (line.partition("*/")[2].partition(";")[0].strip(" {") for line in lines)
        kernels[name] = [text for text in texts if text and not text.startswith("NOP")]
    return kernels
