"""A fork waits for nothing of satom's, and its child can make calls."""

from pathlib import Path

import pytest
from support import toolchain


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    built, library = tmp_path_factory.mktemp("forks") / "forks", toolchain.built("lib/libsatom.so")
    flags = "-O1", "-pthread", f"-I{toolchain.ROOT}/include", f"-Wl,-rpath,{library.parent}"
    compiler = toolchain.system_tool("gcc", "gcc")
    toolchain.run(compiler, *flags, Path(__file__).with_name("forks.c"), library, "-o", built)
    return built


@pytest.mark.parametrize(
    "moment",
    ["thread", "mutex", "handler"],
    ids=["beside calls", "beside calls under another library's mutex", "in a signal handler"],
)
def test_a_fork(program, moment):
    toolchain.run(program, moment, timeout=30)
