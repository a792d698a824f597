"""Formatting, linting and types, over every source file in the checkout."""

import json
import re
import shlex
from pathlib import Path

import pytest
from support import compilers, toolchain

TIDY_SHARDS = 4


def tool(name):
    return toolchain.fetched(f"venv/bin/{name}")


def files(*suffixes):
    found = (
        toolchain.ROOT / top for top in ("bench", "examples", "include", "scripts", "src", "tests")
    )
    return sorted(file for top in found for file in top.rglob("*") if file.suffix in suffixes)


def test_clang_format():
    sources = files(".c", ".h", ".cu", ".cuh", ".cpp")
    toolchain.run(tool("clang-format"), "--dry-run", "--Werror", *sources)


def test_ruff():
    toolchain.run(tool("ruff"), "check", *files(".py"))
    toolchain.run(tool("ruff"), "format", "--check", *files(".py"))


def test_mypy():
    sources = [file for file in files(".py") if toolchain.ROOT / "tests" not in file.parents]
    # Folders are checked apart, as several have a report.py.
    for folder in {file.parent for file in sources}:
        toolchain.run(tool("mypy"), *folder.glob("*.py"), cwd=toolchain.ROOT)


def preprocessor_flags():
    """The -I and -D options of each file that the build compiles."""
    flags = {}
    for entry in json.loads(toolchain.built("compile_commands.json").read_text()):
        command = entry["command"]
        for name in re.findall(r"--options-file (\S+)", command):
            command += " " + Path(entry["directory"], name).read_text()
        words = shlex.split(re.sub(r"-isystem[ =]", "-isystem", command))
        flags.setdefault(
            Path(entry["file"]), [w for w in words if w.startswith(("-I", "-D", "-isys"))]
        )
    return flags


@pytest.mark.parametrize("shard", range(TIDY_SHARDS))
def test_clang_tidy(shard):
    """Headers are checked through the files that include them."""
    flags = preprocessor_flags()
    headers = Path(
        toolchain.run(*compilers.host("clang")[:1], "-print-resource-dir").strip(), "include"
    )
    if not (headers / "omp.h").exists():
        pytest.skip("omp.h is missing: install the package libomp-22-dev")
    openmp = ["-fopenmp", f"-idirafter{headers}"]
    failures = []
    for file in files(".c", ".cu", ".cpp")[shard::TIDY_SHARDS]:
        own = flags.get(file, [])
        if file.suffix == ".cu":
            own = [flag for flag in own if "cuda" not in flag.lower() or flag.startswith("-D")]
            language = [*compilers.clang_cuda(90)[1:], "--cuda-device-only", "-w"]
        else:
            language = ["-std=c11" if file.suffix == ".c" else "-std=c++17", *openmp]
        command = [tool("clang-tidy"), "--quiet", file, "--", *language, f"-I{toolchain.INCLUDE}"]
        result = toolchain.attempt(*command, *own)
        if result.returncode != 0:
            failures.append(result.stdout[:20000] or result.stderr)
    assert not failures, "\n".join(failures)
