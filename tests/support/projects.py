"""Builds small projects outside the checkout, as a user of satom would."""

import shutil

from support import manual, toolchain

MAIN = manual.sample("install", "int main")
EVERYTHING = toolchain.ROOT / "tests/package/everything.c"


def make_install(*variables, build=toolchain.BUILD, **options):
    """Installs the build that is under test as it stands, or else makes a new one."""
    as_it_stands = ["--assume-old=all"] if build == toolchain.BUILD else []
    command = ["make", "-C", toolchain.ROOT, *as_it_stands, "install", f"BUILD={build}"]
    toolchain.run(*command, *variables, **options)


def libdir(prefix):
    (library,) = prefix.rglob("libsatom.a")
    return library.parent


def cmake(*arguments, **options):
    program = shutil.which("cmake") or toolchain.fetched("cmake/bin/cmake")
    return toolchain.attempt(program, *arguments, **options)


def build_with_cmake(folder, lists, *definitions, **options):
    """Gives what configuring had to say. The programs are in folder/build."""
    (folder / "CMakeLists.txt").write_text(lists)
    (folder / "main.c").write_text(MAIN.text)
    shutil.copy(EVERYTHING, folder)
    configured = cmake("-S", folder, "-B", folder / "build", *definitions, **options)
    assert configured.returncode == 0, configured.stderr
    built = cmake("--build", folder / "build", **options)
    assert built.returncode == 0, built.stdout[-2000:] + built.stderr
    return configured.stderr


def needed(program):
    """The shared libraries of ours that a program names."""
    rows = (line.split() for line in toolchain.run("objdump", "-p", program).splitlines())
    return sorted(row[1] for row in rows if row[:1] == ["NEEDED"] and "satom" in row[1])
