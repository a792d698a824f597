"""The examples of docs/lowering.md do what the page says."""

import os
import re
import shutil
from pathlib import Path

from support import compilers, toolchain

from lower import tools

PAGE = (toolchain.ROOT / "docs/lowering.md").read_text()


def blocks(language):
    return re.findall(f"```{language}\n(.*?)```", PAGE, re.DOTALL)


def shell(script, folder):
    programs = toolchain.built("bin/satom").parent
    environment = os.environ | {"PATH": f"{programs}:{os.environ['PATH']}"}
    return toolchain.attempt("bash", "-eo", "pipefail", "-c", script, cwd=folder, env=environment)


def test_the_c_program(tmp_path):
    source, program = tools.write(tmp_path / "main.c", blocks("c")[0]), tmp_path / "main"
    folder = toolchain.built("lib/libsatom-lower.so").parent
    link = [f"-L{folder}", f"-Wl,-rpath,{folder}", "-lsatom-lower"]
    toolchain.run(*compilers.host("gcc"), source, *link, "-o", program)
    assert toolchain.run(program) == blocks("ptx")[0]


def test_the_transcript(tmp_path):
    exchanges = blocks("console")[0].split("$ ")[1:]
    assert exchanges
    for exchange in exchanges:
        command, _, output = exchange.partition("\n")
        result = shell(command, tmp_path)
        assert result.stdout + result.stderr == output


def test_the_scripts(tmp_path):
    tools.legalizer(), tools.llvm("clang")
    tools.write(tmp_path / "count.cl", blocks("c")[1])
    shutil.copy(Path(__file__).parent / "ordered.ll", tmp_path / "kernel.ll")
    for script, output, sm in zip(
        blocks("sh")[:3], ["count.ptx", "kernel.ptx", "kernel.ptx"], [80, 80, 61], strict=True
    ):
        result = shell(script, tmp_path)
        assert result.returncode == 0, result.stderr
        compilers.assemble(tmp_path / output, sm)
