"""Runs a text in each of the manual's languages, in an empty folder, and gives what it prints."""

import os
import re
import sys

import pytest
from support import compilers, sbcl, toolchain
from support import julia as julias
from support.opencl import POCL, launch

EXAMPLES = toolchain.ROOT / "examples/bulk"  # for example.h


def environment(folder):
    programs = [toolchain.built("bin/satom").parent, os.environ["PATH"]]
    return os.environ | {
        "PATH": ":".join(map(str, [*programs, toolchain.TOOLS / "cuda-13/bin"])),
        "PYTHONPATH": str(toolchain.BUILD / "release/python"),
        "SATOM_CACHE_DIR": str(folder / "cache"),
        "POCL_CACHE_DIR": str(folder / "cache"),
        "CHECKOUT": str(toolchain.ROOT),
    }


def execute(folder, *command):
    result = toolchain.attempt(*command, cwd=folder, env=environment(folder), timeout=900)
    if missing := re.search(r"(\S+): command not found", result.stderr):
        pytest.skip(f"{missing[1]} is missing: .ci/run lists the packages")
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def write(file, text):
    file.write_text(text)
    return file


def build_and_run(compiler, source, *flags):
    libraries = toolchain.built("lib/libsatom.so").parent
    link = [f"-L{libraries}", "-Xlinker", f"-rpath={libraries}", "-lsatom", "-lsatom-lower", "-lm"]
    program = source.with_suffix("")
    toolchain.run(*compiler, f"-I{EXAMPLES}", *flags, source, *link, "-o", program)
    return execute(source.parent, program)


def c(text, folder):
    return build_and_run(compilers.host("gcc"), write(folder / "main.c", text), "-fopenmp")


def cpp(text, folder):
    return build_and_run(compilers.host("g++"), write(folder / "main.cpp", text), "-fopenmp")


def cuda(text, folder):
    nvcc = [toolchain.system_tool("nvcc", "nvidia-cuda-toolkit"), f"-arch=sm_{toolchain.gpu_sm()}"]
    return build_and_run(nvcc, write(folder / "main.cu", text), f"-I{toolchain.INCLUDE}")


def opencl(text, folder):
    """One group of 64 runs the kernel `check`, whose result is 1 if all is well."""
    assert launch(POCL, "", text, folder, [("check", 64, 64)]) == {"check": 1}
    return ""


def python(text, folder):
    if not (toolchain.BUILD / "release/python").exists():
        pytest.skip("the Python package was not built: install the packages python3-dev and g++")
    return execute(folder, sys.executable, write(folder / "main.py", text))


def julia(text, folder):
    return julias.run(julias.VERSIONS[-1], "-O0", write(folder / "main.jl", text))


def lisp(text, folder):
    source = write(folder / "main.lisp", text)
    return sbcl.loaded(folder).run("(use-package :satom)", f"(load {sbcl.string(source)})")


def sh(text, folder):
    return execute(folder, "bash", "-eo", "pipefail", "-c", text)


def console(text, folder):
    """A transcript: each `$ command` must print what follows it, on either stream."""
    before, *exchanges = re.split(r"^\$ ", text, flags=re.MULTILINE)
    assert exchanges and not before
    for exchange in exchanges:
        command, shown = re.split(r"(?<!\\)\n", exchange, maxsplit=1)
        check_output(sh(f"exec 2>&1\n{command} || true", folder), shown)
    return ""


def check_output(printed, shown):
    """A page may wrap long lines, and `...` stands for any text."""
    printed, shown = (" ".join(text.split()) for text in (printed, shown))
    pattern = ".*".join(re.escape(part.strip()) for part in shown.split("..."))
    assert re.fullmatch(pattern, printed), f"printed:\n{printed}\nbut the page shows:\n{shown}"


def compile_only(language, text, folder):
    """As much as can be done without a GPU."""
    if language == "cuda":
        source = write(folder / "main.cu", text)
        toolchain.run(*compilers.nvcc(13, 90), f"-I{EXAMPLES}", "-c", source, cwd=folder)
    elif language in ("c", "cpp"):
        compiler = compilers.host("gcc" if language == "c" else "g++")
        toolchain.run(*compiler, f"-I{EXAMPLES}", "-fopenmp", "-fsyntax-only", "-", input=text)
    elif language == "python":
        compile(text, "sample", "exec")
    elif language == "lisp":
        lisp(f"(lambda ()\n{text}\n)", folder)
    else:
        commands = re.findall(r"^\$ (.*)", text, re.MULTILINE) if language == "console" else [text]
        toolchain.run("bash", "-n", input="\n".join(commands))


RUN = {each.__name__: each for each in (c, cpp, cuda, opencl, python, julia, lisp, sh, console)}
