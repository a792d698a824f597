"""What DPC++ makes of a SYCL program with our entry points. dpcpp.py has compiled it."""

import itertools
import random
import struct
import sys
from pathlib import Path

import pytest
from compiler.lower.libspirv import calls, dpcpp
from compiler.lower.libspirv.dpcpp import mangled, module
from support import manual, toolchain
from support.checker import paths

from compiler.lower import launch, reference, tools

pytestmark = pytest.mark.sycl

each_target = pytest.mark.parametrize("sm", dpcpp.TARGETS)
each_place = pytest.mark.parametrize("place", dpcpp.PLACES, ids="-".join)

# As in program.cpp.
GROUP_SIZE, JOB_BYTES = 64, 80
# The threads that run each call, and how many of them a scope lets share a cell.
THREADS = 2 * GROUP_SIZE
SHARERS = {"work_item": 1, "sub_group": 32, "work_group": GROUP_SIZE}


def functions_in(place, build):
    part = dpcpp.BUILDS[build][2].index(place)
    ptx = module(part, build).read_text()
    return calls.functions_in(ptx, dpcpp.calls_in(*place), dpcpp.first_number(part))


def stops(function):
    """A function that has been folded has nothing to call but the refusal."""
    return any(instruction.name in ("trap", "call") for instruction in function.instructions)


def test_dpcpp_has_the_same_entry_points():
    stock = toolchain.TOOLS / "dpcpp/lib/clc"
    nm = [toolchain.TOOLS / "dpcpp/bin/compiler/llvm-nm", "-j", "--defined-only"]
    text = tools.satom("library", "--emit", "libspirv")
    ours = {line.split("@")[1].split("(")[0] for line in text.splitlines() if "linkonce" in line}
    symbols = toolchain.run(*nm, *stock.glob("remangled-l64-signed_char.*nvptx64*")).split()
    kinds = ("__spirv_Atomic", "__spirv_MemoryBarrier", "__spirv_ControlBarrier")
    assert ours == {symbol for symbol in symbols if any(kind in symbol for kind in kinds)}


@pytest.mark.parametrize("target", ["spir64", "nvidia_gpu_sm_90"])
@pytest.mark.parametrize(
    "call",
    [
        "satom_fetch_add(p, 1, SATOM_SEQ_CST, SATOM_SYSTEM)",
        "satom_fence(SATOM_ACQUIRE, SATOM_DEVICE)",
    ],
)
def test_the_header_is_refused_in_a_kernel_and_serves_the_host(target, call, tmp_path):
    def attempt(side):
        command = ["icpx", "-fsycl", f"-fsycl-targets={target}", "-fsyntax-only"]
        text = f"#include <satom/atomic.h>\n{side} void f(int *p) {{ {call}; }}"
        source = tools.write(tmp_path / "f.cpp", text)
        return toolchain.attempt(
            *command, f"-I{toolchain.INCLUDE}", source, env=dpcpp.environment()
        )

    in_kernel, on_host = attempt("__attribute__((sycl_device))"), attempt("")
    assert in_kernel.returncode == 1 and "use_sycl_atomic_ref" in in_kernel.stderr
    assert on_host.returncode == 0, on_host.stderr


def test_the_manual_builds_a_program(tmp_path):
    tools.write(tmp_path / "count.cpp", manual.sample("porting", "sycl::queue").text)
    dpcpp.run_sample("--emit libspirv", tmp_path)
    dpcpp.run_sample("-fsycl-libspirv-path", tmp_path)
    # cuobjdump does not know DPC++'s sections. A fat binary's header ends with the rest's length.
    program, fatbin = (tmp_path / "count").read_bytes(), tmp_path / "count.fatbin"
    start = program.index(struct.pack("IHH", 0xBA55ED50, 1, 16))
    fatbin.write_bytes(program[start : start + 16 + struct.unpack_from("Q", program, start + 8)[0]])
    ptx = toolchain.run(toolchain.cuda_tool("cuobjdump", 12), "-ptx", fatbin)
    expected = ["membar.gl", "atom.gpu.add.f32", "membar.gl"]
    assert reference.synchronizing_instructions(ptx)[:3] == expected
    assert "trap;" not in ptx


def test_stock_dpcpp_traps_on_every_seq_cst_access_on_sm_60():
    functions = functions_in(dpcpp.STOCK_PLACE, "stock-sm60")
    for call, function in functions.items():
        traps = any(instruction.name == "trap" for instruction in function.instructions)
        assert traps == (call.order == "seq_cst" and call.op != "fence"), call


@each_target
@each_place
def test_every_call_keeps_its_value_and_its_order(sm, place):
    functions = functions_in(place, f"sm{sm}")
    served = {call: function for call, function in functions.items() if not stops(function)}
    assert list(served) == [call for call in functions if not call.is_refused(sm)]
    calls.check_values(served, random.Random(sm))
    # Some shapes need an update, so sm_60's stand in for those that sm_50 refuses.
    violation = calls.forbidden_outcome(functions_in(place, "sm60") | served, *place)
    assert not violation, str(violation)


def jobs_for(number, call, start, generator):
    """Gives the jobs of threads from `start` on, and how many of them share each cell."""
    in_local = call.space == "local" or (call.space == "generic" and generator.random() < 0.5)
    sharers = SHARERS.get(call.scope, GROUP_SIZE if in_local else THREADS)
    first, jobs = calls.draw(call, generator), []
    for thread in range(start, start + THREADS):
        slots = [calls.pack(call, n) for n in (calls.draw(call, generator), first, 0, first)]
        head = struct.pack("QII", 0, number, thread - thread % sharers)
        jobs.append(head + b"".join(slots)[:-8] + struct.pack("Q", in_local))
    return jobs, sharers


@pytest.mark.gpu
@each_target
@each_place
def test_values_under_contention(sm, place):
    generator, jobs, plan = random.Random(sm), [], []
    for number, call in enumerate(dpcpp.calls_in(*place)):
        if not call.is_refused(sm) and call.op != "fence":
            own, sharers = jobs_for(number, call, len(jobs), generator)
            plan += [(call, len(jobs) + start, sharers) for start in range(0, THREADS, sharers)]
            jobs += own
    part = dpcpp.PLACES.index(place)
    ptx, grid = module(part, f"sm{sm}").read_text(), (len(jobs) // GROUP_SIZE, GROUP_SIZE)
    (done,) = launch.launch(ptx, mangled(part), [b"".join(jobs)], *grid)

    def slot(call, thread, offset):
        return calls.unpack(call, done, thread * JOB_BYTES + offset)

    for call, leader, sharers in plan:
        steps = [
            [slot(call, thread, offset) for offset in (paths.RESULT, paths.VALUE, paths.EXPECTED)]
            for thread in range(leader, leader + sharers)
        ]
        first = calls.unpack(call, jobs[leader], paths.CELL)
        calls.check_history(call, first, slot(call, leader, paths.CELL), steps)


@pytest.mark.gpu
@each_target
@pytest.mark.parametrize(("group", "size"), [("sub", 32), ("work", 256), ("root", 64 * 256)])
def test_a_barrier_holds_its_group(sm, group, size):
    kernel, count = f"mirror_{group}_group", 64 * 256
    ptx, numbers = module(kernel, f"sm{sm}").read_text(), struct.pack(f"{count}I", *range(count))
    (done,) = launch.launch(ptx, mangled(kernel), [numbers], 64, 256, cooperative=group == "root")
    assert list(struct.unpack(f"{count}I", done)) == [(i ^ size - 1) + 101 for i in range(count)]


# sycl::memory_order and sycl::memory_scope, as DPC++ numbers them.
ORDERS = {"relaxed": 0, "acquire": 1, "release": 3, "acq_rel": 4, "seq_cst": 5}
SCOPES = {"work_item": 0, "sub_group": 1, "work_group": 2, "device": 3, "system": 4}


@pytest.mark.gpu
@each_target
def test_run_time_arguments_count_right(sm):
    ptx = module("as_asked", f"sm{sm}").read_text()
    loads = itertools.cycle(["relaxed", "acquire", "seq_cst"])
    for order, scope in itertools.product(ORDERS, list(SCOPES)[: 4 if sm < 60 else 5]):
        asked = struct.pack("3i", ORDERS[next(loads)], ORDERS[order], SCOPES[scope])
        _, count = launch.launch(ptx, mangled("as_asked"), [asked, bytes(4)], threads=32)
        assert count == struct.pack("I", 32), (order, scope)


@pytest.mark.gpu
@pytest.mark.parametrize(
    ("kernel", "sm", "asked", "name", "cause"),
    [
        ("as_asked", 50, [0, 0, SCOPES["system"]], "AtomicIAdd", "at device scope only"),
        ("as_asked", 90, [ORDERS["release"], 0, 3], "AtomicLoad", "memory order is not one"),
        ("mirror_root_group", 90, [], "ControlBarrier", "needs a cooperative launch"),
    ],
)
def test_a_refusal_prints_its_cause(kernel, sm, asked, name, cause):
    """A failed kernel spoils its process's context."""
    buffers = [struct.pack("3i", *asked), bytes(4)] if asked else [bytes(8)]
    script = f"from launch import *; launch(sys.stdin.read(), {mangled(kernel)!r}, {buffers}, 2)"
    ptx = module(kernel, f"sm{sm}").read_text()
    result = toolchain.attempt(
        sys.executable, "-c", script, input=ptx, cwd=Path(launch.__file__).parent
    )
    assert "LaunchFailed" in result.stderr
    assert f"__spirv_{name}" in result.stderr
    assert cause in result.stderr
