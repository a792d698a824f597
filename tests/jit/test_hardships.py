"""What would make the OpenCL runtime end or hang the process."""

import re

import pytest
from support import jit

pytestmark = pytest.mark.opencl

STEPS = """
import resource
kernels, x = Kernels("cpu"), np.zeros(1, "i4")

def define():
    kernels.define("k", "SATOM_KERNEL void k(SATOM_GLOBAL_PTR(int) x) { *x = 7; }")

def launch(threads=1):
    kernels.launch("k", Buffer(x.ctypes.data, x.dtype, 1), block=(threads, 1, 1))
    print(*x, flush=True)

def attempt(*steps):
    try:
        for step in steps:
            step()
    except Refusal as refusal:
        print(refusal, flush=True)
"""


@pytest.fixture(autouse=True)
def pocl():
    jit.need_pocl()


@pytest.mark.slow
def test_any_limit_on_memory_is_met_or_named(tmp_path):
    script = """
def spare(mebibytes):
    used = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (used + (mebibytes << 20), -1))

for mebibytes in range(50, 3000, 50):
    spare(mebibytes)
    attempt(define, launch)
    if x[0]:
        break
spare(4)
attempt(define)
attempt(lambda: launch(5))"""
    *starts, ran, defined, launched = jit.run_script(
        STEPS + script, POCL_MAX_PTHREAD_COUNT=2, POCL_CACHE_DIR=tmp_path
    )
    assert starts and ran == "7"
    for said in (*starts, defined):
        assert re.search(r"needs \d+ MiB of address space", said)
    assert launched == "7" if jit.is_intel() else "MiB of address space" in launched


@pytest.mark.slow
@pytest.mark.parametrize("before", ["", "define()"])
def test_a_limit_on_threads_is_named(before):
    script = f"""
{before}
if os.getuid() == 0:
    os.setuid(65534)  # the limit does not bind root
resource.setrlimit(resource.RLIMIT_NPROC, (1, 1))
attempt(define)"""
    (said,) = jit.run_script(STEPS + script)
    assert re.search(r"needs \d+ more threads to .+, and this process can make 0", said)


@pytest.mark.slow
@pytest.mark.parametrize("lister", ["parent", "child"])
def test_a_fork_after_another_library_listed_the_devices(lister):
    script = f"""
import signal

def list_devices(process):
    if process == {lister!r}:
        opencl, platform, count = c.CDLL("libOpenCL.so.1"), c.c_void_p(), c.c_uint()
        opencl.clGetPlatformIDs(1, c.byref(platform), None)
        assert opencl.clGetDeviceIDs(platform, c.c_uint64(2), 0, None, c.byref(count)) == 0

list_devices("parent")
if os.fork() == 0:
    signal.alarm(60)
    list_devices("child")
    attempt(define, launch)
    os._exit(0)
assert os.wait()[1] == 0"""
    (said,) = jit.run_script(STEPS + script)
    runs = lister == "child" or jit.is_intel()
    assert said == "7" if runs else "started before this process forked" in said


@pytest.mark.slow
def test_pocls_damaged_files_are_made_again(tmp_path):
    if jit.is_intel():
        return
    folder = tmp_path / "po[c]l"

    def run(own_cache):
        variables = {"POCL_CACHE_DIR": folder, "SATOM_CACHE_DIR": tmp_path / own_cache}
        assert jit.run_script(STEPS + "attempt(define, launch)", **variables) == ["7"]
        return {file: file.stat().st_mtime_ns for file in folder.rglob("*.[bs][co]")}

    files = run("first")
    assert {file.suffix for file in files} == {".bc", ".so"}
    assert run("first") == files
    for own_cache, damage in [
        ("first", lambda whole: b""),
        ("second", lambda whole: whole[: len(whole) // 2]),
        ("third", lambda whole: whole[:1024].ljust(len(whole), b"\0")),
    ]:
        for file in files:
            file.write_bytes(damage(file.read_bytes()))
        files = run(own_cache)
