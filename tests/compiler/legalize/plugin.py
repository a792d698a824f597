"""Runs clang with the plugin. `plugin.py FOLDER` builds program.cu there, in every way."""

import os
import sys
from pathlib import Path

import pytest
from support import compilers, toolchain

NARROW = ["-mllvm", "-satom-legalize=default-scope=device"]
# The driver compiles the older targets' PTX for whichever GPU runs them.
BUILDS = {
    "O3": (90, ["-O3"]),
    "O0-g": (90, ["-O0", "-g"]),
    "rdc": (90, ["-fgpu-rdc"]),
    "lto": (90, ["-fgpu-rdc", "-foffload-lto"]),
    "sm61": (61, ["--cuda-include-ptx=all"]),
    "sm52": (52, ["--cuda-include-ptx=all", *NARROW]),
}


def library():
    file = toolchain.BUILD / "release/lib/libsatom-legalize.so"
    if not file.exists():
        pytest.skip("libsatom-legalize was not built: install the package llvm-22-dev")
    return file


def linking_environment():
    """clang's linker wrapper looks for NVIDIA's tools on the path."""
    toolchain.system_tool("clang-linker-wrapper-22", "clang-tools-22")
    return os.environ | {"PATH": f"{toolchain.fetched('cuda-12/bin')}:{os.environ['PATH']}"}


def build(name, folder):
    sm, flags = BUILDS[name]
    source, program = Path(__file__).with_name("program.cu"), folder / f"plugin-{name}"
    runtime = [f"-L{compilers.cuda_home(12)}/lib", "-lcudart_static", "-lstdc++"]
    command = [*compilers.clang_cuda(sm), *flags, f"-fpass-plugin={library()}", source, *runtime]
    toolchain.run(*command, "-o", program, env=linking_environment())
    return program


if __name__ == "__main__":
    for each in BUILDS:
        build(each, Path(sys.argv[1]))
