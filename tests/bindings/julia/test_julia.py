"""The package on the CPU and on the mock driver. The tests themselves are the Julia files here."""

import os
import re
from pathlib import Path

import numpy as np
import pytest
from support import cuda, julia, projects, toolchain

HERE = Path(__file__).parent
pytestmark = pytest.mark.slow
every_version = pytest.mark.parametrize("version", julia.VERSIONS)


def run_tests(version, *files, level=0, **variables):
    """Most of the time goes in compiling, so it optimises only where that is under test."""
    script = 'using Test; @testset "all" begin foreach(include, ARGS) end'
    paths = [HERE / file for file in files]
    printed = julia.run(version, f"-O{level}", "-e", script, *paths, **variables)
    assert re.search(r"Pass +Total", printed)
    return printed


@every_version
def test_atomics_need_no_library(version):
    run_tests(version, "atomics.jl", level=2, SATOM_LIBRARY="/nowhere/libsatom.so")


@every_version
def test_bulk_calls(version):
    run_tests(version, "bulk.jl", "interrupt.jl")


@every_version
def test_extensions(version):
    run_tests(version, "other_gpus.jl", "extensions.jl")


@every_version
def test_cuarrays_reach_the_gpu_and_are_freed(version):
    toolchain.built("src/histogram.fatbin")
    printed = run_tests(version, "cuarrays.jl", **cuda.with_fake_driver(GPUS=2))
    parts = re.findall(r"(?s)part (\w+)\n(.*?)(?=part |\Z)", printed)
    launched = {part: set(re.findall(r"launch (\w+)", text)) for part, text in parts}
    assert launched["scatter"] == {"fold_ADD_F32", "fold_MAX_U32", "fold_MAX_U64", "step"}
    assert all(launched[part] for part in ("histogram", "map", "hyperloglog"))
    assert "left 0 allocations and 0 contexts" in printed


@every_version
def test_a_precompiled_package_can_use_it(version, tmp_path):
    (tmp_path / "Words.jl").write_text("""
        module Words
        using Satom: Satom, @atomic
        bump!(a) = @atomic a[end] += 1
        const STALE = Satom.HashMap{Int,Int}()
        const COUNTS = Satom.histogram([bump!([0]), 2, 2], 2)
        end""")
    script = """
        using Words, Satom, Test
        @test_throws "another process" length(Words.STALE)
        print(Words.bump!([4]), Words.COUNTS, Satom.histogram([1, 1, 2], 2))"""
    path = f"{julia.PACKAGE}:{tmp_path}:@stdlib"
    assert julia.run(version, "-O0", "-e", script, JULIA_LOAD_PATH=path) == "5[1, 2][2, 1]"


def test_structs_and_constants_are_those_of_the_headers():
    """Julia states each as C, and the compiler checks it."""
    assertions = julia.run("1.10", "-O0", HERE / "layouts.jl")
    assert assertions.count("offsetof") > 50
    headers = "".join(f"#include <satom/{name}.h>\n" for name in ("column", "lower"))
    check = "cc", "-xc", "-fsyntax-only", f"-I{toolchain.INCLUDE}", "-"
    toolchain.run(*check, input=headers + assertions)


def test_the_demo_counts_as_numpy_does(rng, tmp_path):
    """It needs nothing built."""
    julia.program("1.12")
    data = rng.zipf(1.3, 300_000).astype(np.uint8)
    (tmp_path / "a file").write_bytes(data)
    variables = {"JULIA_DEPOT_PATH": julia.DEPOT, "SATOM_LIBRARY": "/nowhere"}
    command = "make", "--old-file=.tools/julia-1.12.stamp", "demo-julia", f"FILE={tmp_path}/a file"
    printed = toolchain.run(*command, cwd=toolchain.ROOT, env=os.environ | variables)
    heading, *rows = printed.splitlines()
    assert heading.startswith("300000 bytes")
    expected = np.column_stack(np.unique(data, return_counts=True))
    assert [list(map(int, row.split())) for row in rows] == expected.tolist()


def test_the_installed_package_finds_its_libraries_or_says_why_not(tmp_path):
    prefix = tmp_path / "a prefix"
    projects.make_install(f"PREFIX={prefix}")
    script = "using Satom; print(Satom.histogram([1], 1), !isempty(Satom.known_targets()))"
    call = "1.10", "-O0", "-e", script
    variables = {"JULIA_LOAD_PATH": prefix / "share/julia", "SATOM_LIBRARY": ""}
    assert julia.run(*call, **variables) == "[1]true"

    moved = projects.libdir(prefix).rename(tmp_path / "elsewhere")
    assert julia.run(*call, **variables, LD_LIBRARY_PATH=moved) == "[1]true"
    missing = julia.attempt(*call, **variables | {"SATOM_LIBRARY": tmp_path / "libsatom.so"})
    assert re.search(f"(?s)SatomError: .*{tmp_path}/libsatom.so.*Run `make`", missing.stderr)
