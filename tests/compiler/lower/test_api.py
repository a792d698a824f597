"""libsatom-lower as a C library: bad input, threads, symbols and dependencies."""

import re

import pytest
from support import compilers, toolchain

from compiler.lower import tools


def check_properties(flavour, seed, count):
    tallies = toolchain.run(toolchain.built("bin/lower-properties", flavour), seed, count)
    # Each of the three outcomes has been met many times.
    assert min(map(int, re.findall(r"\d+", tallies))) > count // 50


@pytest.mark.parametrize(
    ("flavour", "count"), [("release", 30000), ("address", 6000), ("thread", 1000)]
)
def test_properties_hold_for_any_request(flavour, count):
    check_properties(flavour, seed=1, count=count)


@pytest.mark.full
def test_properties_hold_for_many_more():
    check_properties("address", seed=2, count=50000)


def test_it_needs_libc_alone_exports_only_its_api_and_has_no_state():
    library = toolchain.built("lib/libsatom-lower.so")
    readelf, nm = (toolchain.system_tool(name, "binutils") for name in ("readelf", "nm"))
    assert re.findall(r"NEEDED.*\[(.*)\]", toolchain.run(readelf, "-d", library)) == ["libc.so.6"]

    header = (toolchain.INCLUDE / "satom/lower.h").read_text()
    declared = set(re.findall(r"^SATOM_LOWER_API [^(]*?(\w+)\(", header, re.MULTILINE))
    assert set(toolchain.run(nm, "-jD", "--defined-only", library).split()) == declared

    symbols = toolchain.run(nm, "--format=sysv", library)
    writable = re.findall(r"^(\S+)\s*\|.*OBJECT.*\|\.t?(?:data|bss)$", symbols, re.MULTILINE)
    assert set(writable) <= {"__dso_handle", "__TMC_END__", "completed.0"}  # from the C runtime


def test_it_links_from_cxx(tmp_path):
    source = "#include <satom/lower.h>\nint main(void) { return !satom_lower_word(0, 0); }\n"
    folder = toolchain.built("lib/libsatom-lower.so").parent
    link = [f"-L{folder}", f"-Wl,-rpath,{folder}", "-lsatom-lower"]
    program = tmp_path / "program"
    toolchain.run(
        *compilers.host("clang++"), tools.write(tmp_path / "main", source), *link, "-o", program
    )
    toolchain.run(program)
