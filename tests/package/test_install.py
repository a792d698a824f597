"""`make install`, and outside projects that use what it leaves."""

import os
import re
import shutil

import pytest
from support import manual, projects, toolchain

LIBRARIES = {"satom": "SATOM_API", "satom-lower": "SATOM_LOWER_API"}
HAS_LEGALIZER = (toolchain.BUILD / "release/bin/satom-legalize").exists()
EVERYTHING_SAYS = "acq_rel 1048576\n"


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """Staged under DESTDIR, and then moved."""
    stage = tmp_path_factory.mktemp("install")
    projects.make_install("PREFIX=/opt/first place", f"DESTDIR={stage}/the stage")
    return (stage / "the stage/opt/first place").rename(stage / "second place")


def test_what_is_installed(prefix):
    lib = projects.libdir(prefix).name
    expected = {"bin/satom", "share/doc/satom/LICENSE", f"{lib}/pkgconfig/satom-headers.pc"}
    expected |= {"bin/satom-legalize"} if HAS_LEGALIZER else set()
    for name in [*LIBRARIES, *["satom-legalize"] * HAS_LEGALIZER]:
        expected |= {f"{lib}/lib{name}{end}" for end in (".a", ".so", ".so.0", ".so.0.1.0")}
        expected.add(f"{lib}/pkgconfig/{name}.pc")
    for end in ("", "-release", "Version"):
        expected.add(f"{lib}/cmake/satom/satomConfig{end}.cmake")
    for source, target in [
        ("include", "include"),
        ("bindings/julia", "share/julia/Satom"),
        ("bindings/lisp", "share/common-lisp/source/satom"),
    ]:
        top = toolchain.ROOT / source
        expected |= {f"{target}/{file.relative_to(top)}" for file in top.rglob("*.*")}
    assert {
        str(file.relative_to(prefix)) for file in prefix.rglob("*") if file.is_file()
    } == expected


def test_no_file_names_the_prefix_or_the_checkout(prefix):
    for file in filter(os.path.isfile, prefix.rglob("*")):
        for path in ("first place", str(toolchain.ROOT) + "/"):
            assert path.encode() not in file.read_bytes(), file


@pytest.mark.parametrize("name", ['it\'s "a" $(prefix) `b` $HOME & c', "~/my local", "naïve/"])
def test_the_prefix_stays_text(name, tmp_path):
    given = name if name.startswith("~") else f"{tmp_path}/{name}"
    projects.make_install(f"PREFIX={given}", env=os.environ | {"HOME": str(tmp_path)})
    command = os.path.normpath(tmp_path / name.removeprefix("~/") / "bin/satom")
    assert toolchain.run(command, "--version").startswith("satom ")


def test_the_commands_run_from_the_prefix(prefix):
    for command in (prefix / "bin").iterdir():
        assert "usage" in toolchain.run(command, "--help")
        ours = re.findall(r"libsatom\S* => (.*) \(", toolchain.run("ldd", command))
        assert ours and all(path.startswith(str(prefix)) for path in ours)
    assert toolchain.run(prefix / "bin/satom", "devices").startswith("cpu ")


@pytest.mark.parametrize("name", LIBRARIES)
def test_the_libraries_export_what_the_headers_declare_and_no_more(prefix, name):
    headers = "".join(file.read_text() for file in toolchain.INCLUDE.glob("satom/*.h"))
    declared = set(re.findall(rf"(?m)^{LIBRARIES[name]} [^(]*\b(satom_\w+)\(", headers))
    shared, static = (projects.libdir(prefix) / f"lib{name}.{kind}" for kind in ("so", "a"))
    for options in (["--dynamic", shared], ["--extern-only", static]):
        assert set(toolchain.run("nm", "--defined-only", "-j", *options).split()) == declared
    dynamic = toolchain.run("objdump", "-p", shared)
    assert re.findall(r"SONAME +(\S+)", dynamic) == [f"lib{name}.so.0"]
    assert not re.search(r"NEEDED +lib(cu|nv|OpenCL|stdc)|R(UN)?PATH", dynamic)


def pkg_config(prefix):
    toolchain.system_tool("pkg-config", "pkg-config")
    return os.environ | {"PKG_CONFIG_PATH": str(projects.libdir(prefix) / "pkgconfig")}


def test_one_version_everywhere(prefix):
    version = toolchain.run(prefix / "bin/satom", "--version").split()[1]
    names = [*LIBRARIES, "satom-headers"]
    listed = toolchain.run("pkg-config", "--modversion", *names, env=pkg_config(prefix))
    assert listed.split() == [version] * len(names)


@pytest.mark.parametrize(
    ("flags", "needs"),
    [
        ("$(shell pkg-config --libs satom satom-lower)", ["libsatom-lower.so.0", "libsatom.so.0"]),
        ("-static $(shell pkg-config --libs --static satom satom-lower)", []),
    ],
    ids=["shared", "static"],
)
def test_pkg_config_in_a_makefile(prefix, flags, needs, tmp_path):
    shutil.copy(projects.EVERYTHING, tmp_path)
    makefile = f"CFLAGS = $(shell pkg-config --cflags satom)\nLDLIBS = {flags}\neverything:\n"
    (tmp_path / "Makefile").write_text(makefile)
    environment = pkg_config(prefix) | {"LD_LIBRARY_PATH": str(projects.libdir(prefix))}
    toolchain.run("make", "-C", tmp_path, env=environment)
    assert toolchain.run(tmp_path / "everything", env=environment) == EVERYTHING_SAYS
    assert projects.needed(tmp_path / "everything") == needs


def test_pkg_config_as_the_manual_says(tmp_path):
    projects.make_install(f"PREFIX={tmp_path}/.local")
    lib = projects.libdir(tmp_path).name
    (tmp_path / "main.c").write_text(projects.MAIN.text)
    script = manual.sample("install", "pkg-config").text.replace("/lib", f"/{lib}")
    toolchain.run(
        "bash", "-ec", script, cwd=tmp_path, env=pkg_config(tmp_path) | {"HOME": str(tmp_path)}
    )
    for program, needs in [("shared", ["libsatom.so.0"]), ("static", [])]:
        assert toolchain.run(tmp_path / program) == projects.MAIN.output
        assert projects.needed(tmp_path / program) == needs


OTHER_TARGETS = """
add_executable(shared everything.c)
target_link_libraries(shared PRIVATE satom::satom satom::lower)
add_executable(static everything.c)
target_link_libraries(static PRIVATE satom::satom-static satom::lower-static)
add_library(plugin MODULE everything.c)
target_link_libraries(plugin PRIVATE satom::satom-static satom::lower-static)
target_link_options(plugin PRIVATE LINKER:--no-undefined)
"""


def assert_programs_work(build):
    assert toolchain.run(build / "app") == projects.MAIN.output
    assert toolchain.run(build / "shared") == toolchain.run(build / "static") == EVERYTHING_SAYS
    assert projects.needed(build / "shared") == ["libsatom-lower.so.0", "libsatom.so.0"]
    assert projects.needed(build / "static") == projects.needed(build / "libplugin.so") == []


def test_find_package(prefix, tmp_path):
    lists = manual.sample("install", "find_package").text + OTHER_TARGETS
    projects.build_with_cmake(tmp_path, lists, f"-DCMAKE_PREFIX_PATH={prefix}")
    assert_programs_work(tmp_path / "build")

    (tmp_path / "CMakeLists.txt").write_text(lists.replace("satom 0.1", "satom 0.99"))
    assert 'requested version "0.99"' in " ".join(projects.cmake(tmp_path / "build").stderr.split())


needs_legalizer = pytest.mark.skipif(not HAS_LEGALIZER, reason="the legalizer needs llvm-22-dev")


@needs_legalizer
def test_the_legalizer_exports_its_call_and_loads_as_a_plugin(prefix):
    shared, static = (projects.libdir(prefix) / f"libsatom-legalize.{end}" for end in ("so", "a"))
    symbols = ["nm", "--defined-only", "-j"]
    assert toolchain.run(*symbols, "-D", shared).split() == [
        "llvmGetPassPluginInfo",
        "satom_legalize",
    ]
    assert toolchain.run(*symbols, "--extern-only", static).split() == ["satom_legalize"]
    opt = [toolchain.system_tool("opt-22", "llvm-22"), "-mcpu=sm_61", f"-load-pass-plugin={shared}"]
    fence = "define void @f() { fence seq_cst ret void }"
    assert "membar.sys" in toolchain.run(*opt, "-passes=satom-legalize", "-S", input=fence)


LEGALIZERS = """
cmake_minimum_required(VERSION 3.24)
project(app C)
find_package(satom 0.1 REQUIRED)
include_directories(${LLVM}/include)
link_directories(${LLVM}/lib)
foreach(name legalize legalize-static)
  add_executable(${name} compile.c)
  target_link_libraries(${name} PRIVATE satom::${name} LLVM)
endforeach()
"""


@pytest.mark.slow
@needs_legalizer
def test_a_compiler_links_the_legalizer(prefix, tmp_path):
    sample = manual.sample("lowering", "satom_legalize(module")
    (tmp_path / "compile.c").write_text(sample.text)
    llvm = toolchain.run(toolchain.system_tool("llvm-config-22", "llvm-22"), "--prefix").strip()
    projects.build_with_cmake(
        tmp_path, LEGALIZERS, f"-DCMAKE_PREFIX_PATH={prefix}", f"-DLLVM={llvm}"
    )
    assert projects.needed(tmp_path / "build/legalize-static") == []

    # A shell would split the prefix at its space.
    (tmp_path / "lib").symlink_to(projects.libdir(prefix))
    environment = os.environ | {"PKG_CONFIG_PATH": "lib/pkgconfig", "LD_LIBRARY_PATH": "lib"}
    script = manual.sample("lowering", "pkg-config").text
    toolchain.run("bash", "-ec", script, cwd=tmp_path, env=environment)
    for program in ("compile", "build/legalize", "build/legalize-static"):
        assert toolchain.run(tmp_path / program, cwd=tmp_path, env=environment) == sample.output


@pytest.fixture
def repository(tmp_path):
    """The working tree as it stands, committed."""
    copy = tmp_path / "satom repository"
    ignored = shutil.ignore_patterns(".*", "__pycache__", "build", "shared")
    shutil.copytree(toolchain.ROOT, copy, ignore=ignored)
    git = [toolchain.system_tool("git", "git"), "-C", copy, "-c", "commit.gpgsign=false"]
    toolchain.run(*git, "init", "--initial-branch=main")
    toolchain.run(*git, "add", ".")
    toolchain.run(*git, "-c", "user.name=test", "-c", "user.email=", "commit", "--message=Copy")
    return copy.as_uri()


@pytest.mark.slow
def test_fetch_content_without_nvcc(repository, tmp_path):
    project = tmp_path / "my app"
    project.mkdir()
    lists = manual.sample("install", "FetchContent").text + OTHER_TARGETS
    said = projects.build_with_cmake(
        project, lists, f"-DSATOM_URL={repository}", env=toolchain.without_nvcc()
    )
    assert "nvcc was not found" in said
    assert_programs_work(project / "build")
    assert not list(project.glob("build/**/bin/satom"))
    assert "CMAKE_BUILD_TYPE:STRING=\n" in (project / "build/CMakeCache.txt").read_text()


def test_nvcc_is_looked_for_again_after_a_build_without_it(tmp_path):
    configure = ["-S", toolchain.ROOT, "-B", tmp_path / "build", "-DSATOM_COMMANDS=OFF"]
    environment = toolchain.without_nvcc()
    assert "nvcc was not found" in projects.cmake(*configure, env=environment).stderr
    nvcc = tmp_path / "nvcc"
    nvcc.write_text('#!/bin/sh\ntouch "$0-was-tried"\nexit 1\n')
    nvcc.chmod(0o755)
    environment["PATH"] += f"{os.pathsep}{tmp_path}"
    assert projects.cmake(*configure, env=environment).returncode == 0
    assert (tmp_path / "nvcc-was-tried").exists()


@pytest.mark.parametrize(
    ("version", "given", "built"),
    [
        ("12.9", "52", "compute_75"),
        ("12.9", "61-real;86-real;120-virtual", "sm_86 compute_120"),
        ("12.9", "all-major", "sm_75 compute_75 sm_80 compute_80 sm_90 compute_90"),
        ("13.0", "all", "all"),
        ("13.0", "OFF", "compute_75"),
    ],
)
def test_a_projects_old_targets_are_left_out_of_the_kernels(version, given, built, tmp_path):
    script = tmp_path / "targets.cmake"
    script.write_text('include(${KERNELS})\nsatom_gencode(options)\nmessage("${options}")\n')
    result = projects.cmake(
        f"-DKERNELS={toolchain.ROOT}/cmake/Kernels.cmake",
        f"-DCMAKE_CUDA_COMPILER_VERSION={version}",
        f"-DCMAKE_CUDA_ARCHITECTURES={given}",
        *["-P", script],
    )
    assert re.findall(r"=(\w+)(?:;|$)", result.stderr) == built.split()


@pytest.mark.full
def test_fetch_content_with_nvcc(repository, tmp_path):
    toolchain.system_tool("nvcc", "cuda-toolkit")
    lists = manual.sample("install", "FetchContent").text + OTHER_TARGETS
    definitions = [f"-DSATOM_URL={repository}", "-DCMAKE_CUDA_ARCHITECTURES=75-virtual"]
    assert "Left out" not in projects.build_with_cmake(tmp_path, lists, *definitions)
    assert_programs_work(tmp_path / "build")


@pytest.mark.full
def test_make_install_from_scratch_without_nvcc(tmp_path):
    options = {"build": tmp_path / "build", "env": toolchain.without_nvcc()}
    projects.make_install(f"PREFIX={tmp_path}/prefix", **options)
    shutil.rmtree(tmp_path / "build")
    report = toolchain.run(tmp_path / "prefix/bin/satom", "selftest")
    assert "no nvcc" in report and "cpu: passed" in report
