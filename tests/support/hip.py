"""Compiles HIP for AMD's GPUs. Nothing here runs on one."""

import re
from pathlib import Path

import pytest

from support import compilers, toolchain

TARGETS = ["gfx90a", "gfx942", "gfx1100", "gfx1201"]
# As a model for matrix.py: it too has system scope, and no 16-byte access.
LIKE_SM = 60
EXPORTED = 'extern "C" __device__ __attribute__((used))'
COARSE = "-DSATOM_AMD_COARSE_GRAINED"

# satom needs no HIP headers, and without them clang starts ten times sooner.
BARE = ["-nogpuinc", "-D__forceinline__=inline"]
BARE += [f"-D__{word}__=__attribute__(({word}))" for word in ("global", "device", "host")]
# HIP 5.2's headers rely on a macro, and in hip_fp16.h on two functions, that clang 22 has dropped.
DEBIAN = ["--rocm-path=/usr", "-D__AMDGCN_WAVEFRONT_SIZE=64"]


def debian_headers():
    if not Path("/usr/include/hip/hip_runtime.h").exists():
        pytest.skip("hip_runtime.h is missing: install the package libamdhip64-dev")
    reciprocals = ["-D__llvm_amdgcn_rcp_f16(x)=(1 / x)", "-D__llvm_amdgcn_rcp_2f16(x)=(1 / x.data)"]
    return [*DEBIAN, *reciprocals]


def command(target, flags=(), headers=BARE):
    """Reads the source from its standard input. The flags' folders are searched first."""
    clang = toolchain.system_tool("clang-22", "clang-22")
    common = ["-xhip", "-std=c++17", "-O2", "-nogpulib", f"--offload-arch={target}"]
    return [clang, *common, *compilers.WARNINGS, *headers, *flags, f"-I{toolchain.INCLUDE}", "-"]


def device_code(target, source, flags=(), headers=BARE):
    """Assembly or, with -emit-llvm, IR."""
    only = ["--offload-device-only", "-S", "-o", "-"]
    return toolchain.run(*command(target, flags, headers), *only, input=source)


def listings(assembly):
    """Each function's instructions and labels, and any marks such as `asm("; END")`."""
    found = re.findall(r"(?ms)^(\w+): +; @\1\n(.*?)^\.Lfunc_end", assembly)
    line = r"(?m)^\t?((?<=\t)[a-z].*?|\.LBB\w+:|(?<=\t); [A-Z]+) *(?:;.*)?$"
    return {name: re.findall(line, body) for name, body in found}


def weakened_headers(folder, header, old, new):
    """The option that puts a changed copy of one header in place of the real one."""
    text = (toolchain.INCLUDE / header).read_text()
    assert old in text
    (folder / header).parent.mkdir(parents=True, exist_ok=True)
    (folder / header).write_text(text.replace(old, new))
    return f"-I{folder}"
