"""Compiles program.cpp with DPC++, and leaves each kernel's PTX in the build for test_dpcpp.py."""

import itertools
import os
import re
import shutil
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from compiler.lower.libspirv import calls
from compiler.lower.libspirv.calls import Call
from support import manual, toolchain

FOLDER = toolchain.BUILD / "release/modules/sycl"
TARGETS = (50, 60, 90)
PLACES = list(itertools.product(calls.SCOPES, calls.SPACES))
STOCK_PLACE = "device", "global"
# name: (sm, options, places)
BUILDS = {f"sm{sm}": (sm, ["-fsycl-libspirv-path=../libspirv.bc"], PLACES) for sm in TARGETS}
BUILDS["stock-sm60"] = (60, [], [STOCK_PLACE])

MEMBERS = {"load": "load", "store": "store", "exchange": "exchange"}
MEMBERS |= {"compare_exchange_strong": "cas"} | {f"fetch_{op}": op for op in calls.UPDATES}
# Takes one order, which DPC++ passes for the failure too.
ONE_ORDER = "compare_exchange_weak"
ON_FAILURE = {"release": "relaxed", "acq_rel": "acquire"}


def calls_in(scope, space):
    """Every member and order, on an integer type and a float type that change with the place."""
    turn = PLACES.index((scope, space))
    integer = list(calls.INTEGERS)[(turn + turn // 6) % len(calls.INTEGERS)]
    real = list(calls.FLOATS)[turn % len(calls.FLOATS)]
    plain = [Call("atomic_fence", "fence", None, space, scope=scope)]
    for name, op in MEMBERS.items():
        types = [integer, *[real] * (op not in ("and", "or", "xor"))]
        # The checker gives these the roles that it is not varying.
        types += ["unsigned int"] * (op in ("load", "store", "add"))
        plain += [Call(name, op, type_, space, scope=scope) for type_ in dict.fromkeys(types)]
    return [ordered for call in plain for ordered in call.in_every_order()] + [
        Call(ONE_ORDER, "cas", integer, space, order, ON_FAILURE.get(order, order), scope)
        for order in calls.ORDERS
    ]


def statement(call):
    orders = [call.order, *[call.failure] * (call.name == "compare_exchange_strong")]
    tail = ", ".join([*(f"memory_order::{o}" for o in orders), f"memory_scope::{call.scope}"])
    if call.op == "fence":
        return f"sycl::atomic_fence({tail})"
    operands = {"load": "", "cas": "old, value, "}.get(call.op, "value, ")
    access = f"ref<address_space::{call.space}_space>(cell).{call.name}({operands}{tail})"
    return access if call.op in ("store", "cas") else f"old = {access}"


def first_number(part):
    return 1000 * part


def source_of(part, place):
    numbered = list(enumerate(calls_in(*place), first_number(part)))
    functions = "".join(calls.function(number, call, statement(call)) for number, call in numbered)
    cases = "".join(f"case {i}: return k{number}(slots);" for i, (number, _) in enumerate(numbered))
    return f"""{functions}
        template <> void run_call<{part}>(unsigned call, char *slots) {{
            switch (call) {{ {cases} }}
        }}"""


def mangled(kernel):
    """A kernel's name is that of its class in main(), or the number of its part."""
    return (
        f"_ZTSZ4mainE{len(kernel)}{kernel}"
        if isinstance(kernel, str)
        else f"_ZTS5callsILi{kernel}EE"
    )


def module(kernel, build):
    return FOLDER / build / f"{mangled(kernel)}.ptx"


def environment():
    folders = [toolchain.built("bin/satom").parent, toolchain.TOOLS / "dpcpp/bin"]
    return os.environ | {"PATH": os.pathsep.join(map(str, [*folders, *os.get_exec_path()]))}


def run_sample(words, folder):
    """Runs commands of the manual, which may give no warning but the one that DPC++ always does."""
    script = manual.sample("porting", words).text
    result = toolchain.attempt(
        "bash", "-eo", "pipefail", "-c", script, cwd=folder, env=environment()
    )
    warnings = re.sub(r"fatbinary warning : option 'image'.*\n", "", result.stderr)
    assert (result.returncode, warnings) == (0, ""), result.stderr


def build(name, scratch):
    sm, options, places = BUILDS[name]
    folder = scratch / name
    folder.mkdir()
    (folder / "calls.h").write_text("".join(itertools.starmap(source_of, enumerate(places))))
    toolchain.run(
        *["icpx", "-fsycl", f"-fsycl-targets=nvidia_gpu_sm_{sm}", *options, "-I."],
        *[f"-DPARTS={len(places)}", "-fsycl-device-code-split=per_kernel", "-save-offload-code=."],
        Path(__file__).with_name("program.cpp"),
        cwd=folder,
        env=environment(),
    )
    shutil.rmtree(FOLDER / name, ignore_errors=True)
    (FOLDER / name).mkdir(parents=True)
    for ptx in folder.glob("*.s"):
        kernel = re.search(r"\.entry (\w+?)(_with_offset)?\(", ptx.read_text())[1]
        shutil.copy(ptx, FOLDER / name / f"{kernel}.ptx")


def main(names, scratch):
    run_sample("--emit libspirv", scratch)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        list(pool.map(lambda name: build(name, scratch), names))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(sys.argv[1:] or BUILDS, Path(temporary))
