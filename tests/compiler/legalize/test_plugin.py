"""libsatom-legalize as a library, and as a plugin of opt and clang."""

import os
import re
from pathlib import Path

import pytest
from support import compilers, manual, toolchain

from compiler.legalize import plugin
from compiler.lower import ir, reference, tools

HERE = Path(__file__).parent
ADD = "atomicrmw add ptr addrspace(1) %p, i32 1 seq_cst"
# How each target spells it.
SM52, SM61 = (
    "membar.gl atom.global.add.u32 membar.gl",
    "membar.sys atom.sys.global.add.u32 membar.sys",
)
SM90 = "fence.sc.sys atom.acquire.sys.global.add.u32"


def module(body=ADD, attributes="", triple=ir.TRIPLE):
    return f"{triple}define void @f(ptr addrspace(1) %p) {attributes} {{\n{body}\nret void\n}}\n"


def opt(text, *arguments, **options):
    command = [tools.llvm("opt"), f"-load-pass-plugin={plugin.library()}", "-S", *arguments]
    return toolchain.attempt(*command, input=text, **options)


def sequences(result):
    """The synchronizing instructions of all inline assembly."""
    assert result.returncode == 0, result.stderr
    text = "".join(re.findall(r'asm sideeffect "([^"]*)"', result.stdout)).replace("\\0A", "\n")
    return " ".join(reference.synchronizing_instructions(text))


def test_the_c_call(flavour):
    plugin.library()
    assert toolchain.run(toolchain.built("bin/legalize-calls", flavour)) == "ok\n"


def test_opt_gives_what_the_command_gives_and_a_second_run_changes_nothing():
    text = (HERE / "beyond_matrix.ll").read_text()
    text += module("load atomic volatile float, ptr addrspace(1) %p seq_cst, align 4", triple="")
    text = opt(text).stdout  # with the data layout
    by_command = toolchain.run(tools.legalizer(), "-", "--arch=sm_61", input=text)
    once = opt(text, "-passes=satom-legalize<arch=sm_61>").stdout
    assert "membar" in once
    assert once[once.index("define") :] == by_command[by_command.index("define") :]
    assert opt(once, "-passes=satom-legalize<arch=sm_61>").stdout == once


PASS = "-passes=satom-legalize"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("text", "arguments", "expected"),
    [
        (module(), f"-mcpu=sm_61 {PASS}", SM61),
        (module(triple=""), f"-mcpu=sm_61 {PASS}", SM61),
        (module(attributes='"target-cpu"="sm_90a"'), PASS, SM90),
        (module(attributes='"target-cpu"="sm_90"'), f"-mcpu=sm_61 {PASS}", SM61),
        (module(attributes='"target-cpu"="sm_90" "target-features"="+ptx42"'), PASS, SM90),
        (module(attributes="noinline optnone"), f"-mcpu=sm_90 {PASS} -opt-bisect-limit=0", SM90),
        (module(), f"-mcpu=sm_61 {PASS}<arch=sm_90>", SM90),
        (module(), f"{PASS}<arch=sm_52;default-scope=device>", SM52),
        (module(), f"-satom-legalize=arch=52 -satom-legalize=default-scope=device {PASS}", SM52),
        (
            module(),
            f"-satom-legalize=default-scope=device {PASS}<arch=90;default-scope=system>",
            SM90,
        ),
        *(
            (module(), f"-mcpu=sm_90 -passes={pipeline}", SM90)
            for pipeline in ["default<O0>", "default<O3>", "default<O2>,satom-legalize"]
            + ["lto-pre-link<O2>", "thinlto-pre-link<O2>", "lto<O0>", "lto<O2>", "thinlto<O2>"]
        ),
    ],
)
def test_where_the_target_and_the_options_come_from(text, arguments, expected):
    assert sequences(opt(text, *arguments.split())) == expected


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "fence"),
    [
        (PASS, "fence.acquire.sys"),
        (f"{PASS}<ptx=7.8>", "fence.acq_rel.sys"),
        (f"{PASS} -mcpu=sm_90", "fence.acq_rel.sys"),
        (f"{PASS} -mcpu=sm_90 -mattr=+ptx86,+ptx80", "fence.acquire.sys"),
    ],
)
def test_the_ptx_version_comes_with_the_target(arguments, fence):
    """One-way fences need PTX 8.6, and llc reads no function's attributes."""
    text = module("fence acquire", '"target-cpu"="sm_90" "target-features"="+ptx88,+sm_90"')
    assert sequences(opt(text, *arguments.split())) == fence


@pytest.mark.slow
@pytest.mark.parametrize("triple", ["x86_64-linux-gnu", "amdgcn-amd-amdhsa", "spirv64"])
def test_another_targets_module_is_left_alone(triple):
    text = module(triple=f'target triple = "{triple}"\n')
    result = opt(text, f"{PASS}<arch=sm_90>")
    assert (result.stdout, result.stderr) == (opt(text, "-passes=verify").stdout, "")
    assert ADD in result.stdout


@pytest.mark.slow
@pytest.mark.parametrize(
    ("text", "arguments", "message"),
    [
        (module(), f"-mcpu=sm_52 {PASS}", "set the option default-scope=device"),
        (module(), PASS, "name a target"),
        (module(), f"{PASS}<fast>", "unknown parameter 'fast'; there are arch"),
        (module(), f"{PASS}<arch=volta>", "unknown architecture 'volta'"),
        (module(), f"{PASS}<arch=90;default-scope=block>", "system or device, not 'block'$"),
        (module(), f"{PASS}<arch=90;default-scope=gpu>", "system or device, not 'gpu'$"),
        (module(), f"{PASS}<arch=90;ptx=6.0>", "too old for sm_90"),
        (module(triple='target triple = "nvptx"\n'), f"{PASS}<arch=90>", "not a 64-bit NVPTX"),
    ],
)
def test_opt_fails_with_the_cause(text, arguments, message):
    result = opt(text, *arguments.split())
    assert result.returncode == 1
    assert re.match(f"error: .*satom-legalize: .*{message}", result.stderr), result.stderr


@pytest.mark.slow
def test_opts_debugging_options_know_the_pass():
    """LLVM's tools replay a printed pipeline, so it must keep the parameters."""
    pipeline = "satom-legalize<arch=sm_52;default-scope=device>"
    printed = opt(module(), f"-passes={pipeline}", "-print-pipeline-passes").stdout
    assert printed.startswith(f"{pipeline},")
    assert "membar.gl" in opt(module(), f"-passes={pipeline}", "-print-after=satom-legalize").stderr


def llc(text, *arguments):
    command = [tools.llvm("llc"), f"-load-pass-plugin={plugin.library()}", *arguments]
    return toolchain.attempt(*command, input=text)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("text", "arguments", "expected"),
    [
        (module(), "-mcpu=sm_90", SM90),
        (module(triple=""), "-mtriple=nvptx64 -mcpu=sm_61 -O0", SM61),
        (module(), "-mcpu=sm_52 -satom-legalize=default-scope=device", SM52),
    ],
)
def test_llc_runs_the_plugin_though_it_has_no_pipeline(text, arguments, expected):
    result = llc(text, *arguments.split())
    assert (result.returncode, result.stderr) == (0, "")
    assert " ".join(reference.synchronizing_instructions(result.stdout)) == expected


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "message"),
    [("-mcpu=sm_52", "default-scope=device"), ("-mcpu=sm_90 -satom-legalize=fast", "'fast'")],
)
def test_llc_fails_with_the_cause(arguments, message):
    result = llc(module(), *arguments.split())
    assert (result.returncode, result.stdout) == (1, "")
    assert message in result.stderr


@pytest.mark.slow
def test_llc_leaves_another_target_alone():
    result = llc(module(triple=""), "-mtriple=x86_64")
    assert (result.returncode, result.stderr) == (0, "")
    assert "lock" in result.stdout


@pytest.mark.slow
def test_another_llvm_is_refused(tmp_path):
    other = "void LLVMGetVersion(unsigned *major) { *major = 99; }"
    toolchain.run(tools.llvm("clang"), "-shared", "-xc", "-", "-o", tmp_path / "99.so", input=other)
    preloaded = os.environ | {"LD_PRELOAD": str(tmp_path / "99.so")}
    by_command = toolchain.attempt(tools.legalizer(), "-", "--arch=90", input="", env=preloaded)
    for result in (by_command, opt(module(), PASS, env=preloaded)):
        assert result.returncode == 1
        assert "was built for LLVM 22" in result.stderr


KERNEL = """\
__attribute__((device, always_inline)) inline void count(int *cell) {
    __atomic_fetch_add(cell, 1, __ATOMIC_SEQ_CST);
}
extern "C" __attribute__((global)) void kernel(int *cells) {
    count(cells);
    __atomic_store_n(cells + 1, 1, __ATOMIC_RELEASE);
}
void on_host(int *cell) { __atomic_fetch_add(cell, 1, __ATOMIC_SEQ_CST); }
"""


def clang(sm, folder, *flags, loaded=True):
    source = tools.write(folder / "kernel.cu", KERNEL)
    command = [*compilers.clang_cuda(sm), "-nocudainc", "-nocudalib", "-S", "-o-", *flags]
    command += [f"-fpass-plugin={plugin.library()}"] * loaded
    return toolchain.attempt(*command, "-fno-crash-diagnostics", source.name, cwd=folder)


@pytest.mark.slow_unless(sm=61, flags="-O3")
@pytest.mark.parametrize("flags", ["-O0", "-O0 -g", "-O3", "-O3 -g", "-O2 -fcuda-short-ptr"])
@pytest.mark.parametrize(
    ("sm", "expected"),
    [
        (52, "membar.gl atom membar.gl membar.gl st.volatile"),
        (61, "membar.sys atom.sys membar.sys membar.sys st.volatile"),
        (90, "fence.sc.sys atom.acquire.sys fence.acquire.cta st.release.sys"),
    ],
)
def test_clang_keeps_the_orders(sm, expected, flags, tmp_path):
    narrow = plugin.NARROW * (sm == 52)
    result = clang(sm, tmp_path, "--cuda-device-only", *flags.split(), *narrow)
    assert (result.returncode, result.stderr) == (0, "")
    ptx = tools.write(tmp_path / "kernel.ptx", result.stdout)
    compilers.assemble(ptx, sm)
    found = " ".join(reference.synchronizing_instructions(result.stdout))
    # Behind a generic pointer, the store has a second form for shared memory.
    assert re.sub(r"\.(global|add|[ub]32)| atom\S*shared.exch\S*$", "", found) == expected


@pytest.mark.slow
def test_clang_without_its_pipeline_keeps_the_orders(tmp_path):
    result = clang(90, tmp_path, "--cuda-device-only", "-O2", "-Xclang", "-disable-llvm-passes")
    assert (result.returncode, result.stderr) == (0, "")
    assert "atom.acquire.sys" in result.stdout


@pytest.mark.slow
def test_the_hosts_half_is_left_alone(tmp_path):
    flags = ["--cuda-host-only", "-include", tools.write(tmp_path / "launch.h", LAUNCH)]
    with_plugin = clang(52, tmp_path, *flags, *plugin.NARROW)
    assert (with_plugin.returncode, with_plugin.stderr) == (0, "")
    assert "on_host" in with_plugin.stdout
    assert with_plugin.stdout == clang(52, tmp_path, *flags, loaded=False).stdout


LAUNCH = """struct dim3 { unsigned x, y, z; };
extern "C" int cudaLaunchKernel(const void *, dim3, dim3, void **, unsigned long, void *);
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("flags", "parts"),
    [
        ("-g", ["kernel.cu:5:5: error:", "inlined from kernel.cu:2"]),
        ("-g0", ["kernel.cu:4:41: error:"]),
    ],
)
def test_clang_reports_a_refusal_at_its_place_and_stops(flags, parts, tmp_path):
    """Its back end would abort on the store, which is left as it was."""
    result = clang(52, tmp_path, "--cuda-device-only", flags)
    assert result.returncode == 1
    for part in [*parts, "cannot lower add u32", "default-scope=device", "1 error generated"]:
        assert part in result.stderr
    assert "error in backend" not in result.stderr


@pytest.mark.slow
@pytest.mark.parametrize(
    "name",
    [pytest.param(n, marks=[] if n in ("rdc", "lto") else pytest.mark.full) for n in plugin.BUILDS],
)
def test_a_whole_program_links_with_its_fences(name, tmp_path):
    """Without the plugin, only one of the three seq_cst updates gets its fence."""
    kernels = compilers.disassemble(plugin.build(name, tmp_path), 12)
    fence = "MEMBAR.SC.SYS" if plugin.BUILDS[name][0] == 90 else "MEMBAR"
    assert sum(fence in instruction for kernel in kernels.values() for instruction in kernel) >= 3


@pytest.mark.slow
def test_the_route_in_the_manual(tmp_path):
    tools.write(tmp_path / "lock.cu", manual.sample("porting", "__atomic_exchange_n").text)
    cuda = [
        w for w in compilers.clang_cuda(61) if w.startswith(("--cuda-path", "-B", "-I", "-Wno"))
    ]
    script = 'cuda=("$@"); clang++-22() { command clang++-22 "${cuda[@]}" "$@"; }\n'
    script += manual.sample("porting", "-fpass-plugin").text
    environment = plugin.linking_environment() | {"PREFIX": str(plugin.library().parents[1])}
    toolchain.run("bash", "-ec", script, "bash", *cuda, cwd=tmp_path, env=environment)
    (kernel,) = compilers.disassemble(tmp_path / "lock.o", 12).values()
    steps = re.findall(r"ATOM\S*EXCH|MEMBAR|LDG|STG", " ".join(kernel))
    assert [step[:3] for step in steps] == ["ATO", "MEM", "LDG", "STG", "MEM", "STG"]
