"""A program built against 0.1.0 runs with this library, and with one whose structs have grown."""

import os
import re
import shutil
from pathlib import Path

import pytest
from support import jit, toolchain

HERE = Path(__file__).parent
SIZED = re.compile(r"typedef struct (\w+) \{\s*size_t size;(.*?)\} \1;", re.S)


def members_in(*headers):
    """The members of each struct that begins with its size."""
    text = re.sub(r"/\*.*?\*/", "", "".join(each.read_text() for each in headers), flags=re.S)
    return {name: re.findall(r"(\w+)(?:\[\d+\])?;", body) for name, body in SIZED.findall(text)}


def layout(folder, *headers):
    """Each such struct's size, and the offset and size of each member."""
    lines = [f'#include "{header}"' for header in headers] + ["#include <stdio.h>", "int main() {"]
    for name, members in members_in(*headers).items():
        row = f'printf("{name} %s %zu %zu\\n"'
        lines.append(f'{row}, "sizeof", sizeof({name}), sizeof(size_t));')
        for each in members:
            lines.append(
                f'{row}, "{each}", offsetof({name}, {each}), sizeof(({name} *)0)->{each});'
            )
    source = "\n".join([*lines, "}"])
    toolchain.run("cc", "-xc", "-", f"-I{toolchain.INCLUDE}", "-o", folder / "layout", input=source)
    rows = map(str.split, toolchain.run(folder / "layout").splitlines())
    return {(name, member): (int(at), int(size)) for name, member, at, size in rows}


def run_program(folder, libraries, *words):
    links = f"-L{libraries}", f"-Wl,-rpath,{libraries}", "-lsatom", "-lsatom-lower"
    toolchain.run("cc", HERE / "program.c", "-o", folder / "program", *links)
    environment = os.environ | {"POCL_CACHE_DIR": str(folder)}
    assert toolchain.run(folder / "program", *words, env=environment) == "ok\n"


def test_old_members_stay_and_new_ones_start_past_the_old_padding(tmp_path):
    old = layout(tmp_path, HERE / "released.h")
    new = layout(tmp_path, *toolchain.INCLUDE.glob("satom/*.h"))
    assert all(new[key] == old[key] for key in old if key[1] != "sizeof")
    for name, member in new.keys() - old.keys():
        assert new[name, member][0] >= old.get((name, "sizeof"), [0])[0], (name, member)


def test_an_old_program_runs_with_this_library(tmp_path):
    run_program(tmp_path, toolchain.built("lib/libsatom.so").parent)


@pytest.mark.slow
@pytest.mark.opencl
def test_an_old_program_runs_after_every_struct_has_grown(tmp_path):
    jit.need_pocl()
    tree, build = tmp_path / "tree", tmp_path / "build"
    for folder in "include", "src", "cmake":
        shutil.copytree(toolchain.ROOT / folder, tree / folder)
    shutil.copy(toolchain.ROOT / "CMakeLists.txt", tree)
    grown = 0
    for header in tree.glob("include/satom/*.h"):
        longer = r"typedef struct \1 { size_t size;\2 size_t added[3]; } \1;"
        text, count = SIZED.subn(longer, header.read_text())
        header.write_text(text)
        grown += count
    assert grown >= len(members_in(HERE / "released.h")) == 12

    options = "-DSATOM_CUDA=OFF", "-DSATOM_COMMANDS=OFF", "-DCMAKE_BUILD_TYPE=None"
    toolchain.run("cmake", "-S", tree, "-B", build, *options)
    toolchain.run("cmake", "--build", build, "--target", "satom", "satom-lower")
    run_program(tmp_path, build / "lib", "kernels")
