"""Processes and machines of other kinds: their compilers, drivers, signals and forks."""

import re
import shutil
from pathlib import Path

import pytest
from support import jit, toolchain

LAUNCH = """
    kernels = Kernels("cuda:0")
    kernels.define("k", "__global__ void k(int *p) {}")
    kernels.launch("k", kernels.put([0], "i4"), grid=(3, 1, 1))
"""
UNMAP = '    os.environ["FAKE_UNMAPPED"] = "1"\n'
VERSION = """
    kernels.define("k", "__global__ void k(char (*)[1], char c) {}\\n#if __CUDACC_VER_MAJOR__ == 12"
                   "\\n#warning twelve\\n#endif")
    print(12 if "twelve" in diagnostics() else 13)
"""


def events(script, nvrtc=13, **settings):
    variables = jit.fake_driver(TRACE=1, **settings)
    lines = jit.run_script(script, SATOM_NVRTC=toolchain.fetched(f"cuda-{nvrtc}/lib"), **variables)
    return [line for line in lines if not line.startswith("left ")]


def test_a_gpu_newer_than_nvrtc_gets_ptx():
    assert events(LAUNCH, nvrtc=12, SM=130, VERSION=13000) == ["load ptx", "launch _Z1kPi 3 0"]


@pytest.mark.parametrize("nvrtc", [12, 13])
def test_relocatable_code_is_linked(nvrtc):
    script = LAUNCH.replace('{}")', '{}", ["-rdc=true"])')
    found = events(script, nvrtc, SM=90, VERSION=13000)
    assert found == ["link", "load cubin", "launch _Z1kPi 3 0"]


def test_a_driver_older_than_nvrtc_gets_a_cubin():
    assert events(LAUNCH, nvrtc=12, SM=90, VERSION=12020) == ["load cubin", "launch _Z1kPi 3 0"]


@pytest.mark.parametrize(
    ("nvrtc", "settings", "facts"),
    [
        (12, {"SM": 130}, "sm_130, which NVRTC 12.9 does not know, .* 12.2, .* PTX"),
        (13, {"SM": 90, "LOAD": 200}, "sm_90, which NVRTC 13.0 knows, .* 12.2, .* machine code"),
    ],
)
def test_code_too_new_for_the_driver_names_all_three_versions(nvrtc, settings, facts):
    said = events(LAUNCH, nvrtc, VERSION=12020, **settings)
    assert any(re.match(f"3 cuda:0 is {facts}: update the driver", line) for line in said), said


def test_a_gpu_too_old_for_nvrtc():
    (said,) = events(LAUNCH, SM=61)
    assert said.startswith("3 NVRTC 13.0 no longer compiles for sm_61: install CUDA 12's")


def test_host_memory_is_refused_before_the_launch():
    said = events(LAUNCH.replace("    kernels.launch", UNMAP + "    kernels.launch"))
    assert "1 k: argument 1 is not in memory that cuda:0 can reach: copy it there first" in said
    assert not any(line.startswith("launch") for line in said)


def test_replaced_code_is_unloaded_only_after_a_wait():
    script = """
        kernels = Kernels("cuda:0")
        for _ in range(40):
            kernels.define("k", "__global__ void k() {}")
        kernels.close()"""
    letters = "".join(line[0] for line in events(script))
    assert letters == "l" * 34 + "w" + "u" * 33 + "l" * 6 + "w" + "u" * 7


@pytest.mark.parametrize(
    ("target", "driver", "expected"), [("cuda:0", 13000, 13), ("cuda:0", 12080, 12), (61, 0, 12)]
)
def test_the_nvrtc_that_suits_is_chosen(target, driver, expected):
    """One is already in the process, as a wheel's would be, and the other under CUDA_HOME."""
    loaded = toolchain.fetched("cuda-12/lib/libnvrtc.so.12")
    script = f"\n    c.CDLL({str(loaded)!r})\n    kernels = Kernels({target!r}){VERSION}"
    variables = jit.fake_driver(VERSION=driver) | {"CUDA_HOME": toolchain.fetched("cuda-13")}
    assert str(expected) in jit.run_script(script, SATOM_NVRTC=None, **variables)


def test_missing_compilers_are_named_with_how_to_get_them(tmp_path):
    # A library without their functions hides the system's, and dlopen then finds nothing usable.
    for name in ("libnvrtc.so.12", "libnvrtc.so.13", "libOpenCL.so.1"):
        shutil.copy(toolchain.built("lib/libsatom-lower.so"), tmp_path / name)
    script = """
        for target in (90, "cpu"):
            try:
                Kernels(target).define("k", "")
            except Refusal as refusal:
                print(refusal.status, diagnostics())"""
    nvrtc, opencl = jit.run_script(script, SATOM_NVRTC=None, LD_LIBRARY_PATH=tmp_path)
    assert re.match("3 NVRTC, .* `pip install nvidia-cuda-nvrtc`", nvrtc)
    assert re.match("3 libOpenCL.so.1 is too old, .* `apt install pocl-opencl-icd`", opencl)

    (tmp_path / "none").mkdir()
    nvrtc, opencl = jit.run_script(
        script, SATOM_NVRTC=tmp_path / "absent", OCL_ICD_VENDORS=tmp_path / "none"
    )
    assert re.match("3 SATOM_NVRTC names no usable NVRTC .*absent", nvrtc)
    assert re.match("3 .*OpenCL.* `apt install pocl-opencl-icd`", opencl)


@pytest.mark.parametrize("name", ["INT", "TERM"])
def test_a_signal_during_a_compilation_reaches_the_program(name):
    script = """
        import signal, subprocess, threading
        kernels, caught = Kernels(90), []
        # The compiling thread defers the signal, so this one takes it.
        threading.Thread(target=threading.Event().wait, daemon=True).start()
        signal.signal(signal.SIGNAME, lambda *_: caught.append(1))
        loop = f"while kill -NAME {os.getpid()}; do sleep 0.001; done"
        sender = subprocess.Popen(["sh", "-c", f"exec >/dev/null 2>&1; {loop}"])
        kernels.define("k", "#include <satom/atomic.h>\\n__global__ void k() {}")
        sender.kill()
        sender.wait()
        print(bool(caught))"""
    assert jit.run_script(script.replace("NAME", name)) == ["True"]


@pytest.mark.parametrize("nvrtc", [12, 13])
def test_nvrtc_never_has_the_programs_signals(nvrtc):
    script = """
        import signal, threading
        libc, action, seen = c.CDLL(None), (c.c_uint64 * 32)(), set()
        signal.signal(signal.SIGTERM, print)
        defining = threading.Thread(
            target=Kernels(90).define, args=("k", "__global__ void k() {}")
        )
        defining.start()
        while defining.is_alive():
            for number in (signal.SIGINT, signal.SIGTERM):
                libc.sigaction(number, None, action)
                seen.add((number, action[0]))
        print(len(seen), "Seccomp:\\t2" in Path("/proc/self/status").read_text())"""
    filtered = "Seccomp:\t2" in Path("/proc/self/status").read_text()
    library = toolchain.fetched(f"cuda-{nvrtc}/lib")
    assert jit.run_script(script, SATOM_NVRTC=library) == [f"2 {filtered}"]


@pytest.mark.slow
@pytest.mark.opencl
def test_the_process_keeps_its_signals_and_its_floating_point_traps():
    jit.need_pocl()
    script = """
        import signal
        libc, libm = c.CDLL(None), c.CDLL("libm.so.6")

        def handlers():
            "Each one's function, mask and flags, less the flag that libc adds."
            action = (c.c_uint64 * 32)()
            return [
                libc.sigaction(number, None, action) or (*action[:2], action[17] & 0xFBFFFFFF)
                for number in set(range(1, 32)) - {signal.SIGFPE}
            ]

        signal.signal(signal.SIGFPE, lambda *_: print("the program's handler ran"))
        before = handlers()
        kernels, sm_90 = Kernels("cpu"), Kernels(90)
        floats, ints = kernels.put([1, 0], "f4"), kernels.put([1, 0], "i4")
        source = '''SATOM_KERNEL void k(SATOM_GLOBAL_PTR(float) x, SATOM_GLOBAL_PTR(int) n) {
            x[0] /= x[1];
            x[1] = sqrt(-1.0f) + 1e38f * 1e38f;
            n[0] /= n[1];
        }'''
        INVALID_DIVIDE_OVERFLOW = 13 if os.uname().machine == "x86_64" else 7
        libm.feenableexcept(INVALID_DIVIDE_OVERFLOW)
        traps = libm.fegetexcept()
        sm_90.define("k", source)
        kernels.define("k", source)
        kernels.launch("k", floats, ints)
        assert libm.fedisableexcept(INVALID_DIVIDE_OVERFLOW) == traps
        assert handlers() == before and not signal.pthread_sigmask(signal.SIG_BLOCK, [])
        print(*kernels.get(floats))
        signal.raise_signal(signal.SIGFPE)

        sys.stdout.flush()
        if os.fork():
            os.wait()
        else:
            kernels.launch("k", floats, ints)"""
    values, handler, child = jit.run_script(script)
    assert (values, handler) == ("inf nan", "the program's handler ran")
    assert child.startswith("3 the OpenCL runtime was started before this process forked")


@pytest.mark.parametrize(
    ("ours", "theirs"), [("opencl/runtime.h", "CL/cl.h"), ("cuda/nvrtc.h", "nvrtc.h")]
)
def test_our_constants_match_the_vendors_header(tmp_path, ours, theirs):
    file = toolchain.ROOT / "src/jit" / ours
    names = re.findall(r"SATOM_((?:CL|NVRTC)_\w+) =", file.read_text())
    checks = "".join(f'_Static_assert(SATOM_{name} == (int){name}, "");\n' for name in names)
    source = tmp_path / "check.c"
    source.write_text(f'#include "{file}"\n#include <{theirs}>\n{checks}')
    folders = [toolchain.INCLUDE, toolchain.ROOT / "src"]
    flags = [f"-I{folder}" for folder in folders] + ["-DCL_TARGET_OPENCL_VERSION=300"]
    toolkit = next(toolchain.fetched("cuda-13/targets").glob("*/include"))
    compiled = toolchain.attempt("cc", "-fsyntax-only", *flags, "-idirafter", toolkit, source)
    if "CL/cl.h: No such file" in compiled.stderr:
        pytest.skip("CL/cl.h is missing: install the package opencl-headers")
    assert names and compiled.returncode == 0, compiled.stderr


@pytest.mark.slow
@pytest.mark.opencl
def test_threads_launch_one_kernel_with_different_grids():
    jit.need_pocl()
    script = """
        import threading
        kernels, together = Kernels("cpu"), threading.Barrier(4)
        kernels.define("k", '''#include <satom/atomic.h>
            SATOM_KERNEL void k(SATOM_GLOBAL_PTR(volatile int) x) {
                for (int i = 0; i < 200; ++i)
                    (void)x[1];
                if (satom_thread_index(0) == 0)
                    satom_store_add(x, 1, SATOM_RELAXED, SATOM_DEVICE);
            }''')
        x = kernels.put([0, 0], "i4")

        def launch(first):
            for blocks in range(first, 801, 4):
                together.wait()
                kernels.launch("k", x, grid=(blocks, 1, 1), block=(64, 1, 1))

        threads = [threading.Thread(target=launch, args=[first]) for first in (1, 2, 3, 4)]
        for step in (threading.Thread.start, threading.Thread.join):
            for thread in threads:
                step(thread)
        print(kernels.get(x)[0])"""
    assert jit.run_script(script, POCL_MAX_PTHREAD_COUNT=4) == [str(sum(range(801)))]
