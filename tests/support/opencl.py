"""Builds and runs OpenCL C on PoCL, on NVIDIA's OpenCL, and in clang for devices not at hand."""

import os
import re
from pathlib import Path

import pytest

from support import matrix, toolchain

INCLUDES = [toolchain.INCLUDE, toolchain.ROOT / "src/tools/selftest", toolchain.ROOT / "tests"]
POCL, NVIDIA = "Portable", "NVIDIA"


def full(*values):
    return pytest.param(*values, marks=pytest.mark.full)


def on_nvidia(*values):
    return pytest.param(NVIDIA, *values, marks=pytest.mark.gpu)


def attempt(program, platform, options, text, folder, *arguments):
    """Gives the text to opencl-run or opencl-values. Nothing comes from an earlier run's cache."""
    file = toolchain.BUILD / "release/bin" / program
    if not file.exists():
        pytest.skip(f"{program} was not built: install the package ocl-icd-opencl-dev")
    if platform == POCL and not Path("/etc/OpenCL/vendors/pocl.icd").exists():
        pytest.skip("PoCL is missing: install the package pocl-opencl-icd")
    source = folder / "source.cl"
    source.write_text(text)
    # PoCL cannot read a space in an option, so the folders are named from the checkout's root.
    includes = " ".join(f"-I{path.relative_to(toolchain.ROOT)}" for path in INCLUDES)
    settings = {"POCL_CACHE_DIR": str(folder / "cache"), "CUDA_CACHE_DISABLE": "1"}
    settings["POCL_MAX_PTHREAD_COUNT"] = "4"  # so that groups contend even on one core
    command = [file, platform, f"{includes} {options}", source, *arguments]
    return toolchain.attempt(*command, cwd=toolchain.ROOT, env=os.environ | settings, timeout=900)


def launch(platform, options, text, folder, launches):
    """Gives each (kernel, items, items in a group)'s result by name. The build must not warn."""
    words = [word for row in launches for word in row]
    result = attempt("opencl-run", platform, options, text, folder, *words)
    assert result.returncode == 0 and "warning:" not in result.stderr, result.stderr
    return {name: int(value) for name, value in re.findall(r"(\w+) (-?\d+)", result.stdout)}


def clang(target, *flags, text):
    """Compiles to standard output."""
    compiler = toolchain.system_tool("clang-22", "clang-22")
    options = ["-xcl", f"--target={target}", *(f"-I{path}" for path in INCLUDES), *flags]
    return toolchain.attempt(compiler, *options, "-", "-o", "-", input=text)


def c_type(type_):
    return "long" if type_ == "i64" else matrix.c_type(type_)
