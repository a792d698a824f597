"""build_modules.py FOLDER: compiles the GPU tests' modules by every route.

The driver compiles their PTX for the GPU at hand, so a new GPU runs the old targets' sequences."""

import os
import re
import shutil
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from support import compilers, matrix, toolchain

from compiler.lower import api, ir, subjects, tools

HERE = Path(__file__).parent
PROGRAMS = HERE.parent / "legalize"
SHARD_CASES = 90
IR_PTX = 86


def cuda_functions(cases, sm, stem):
    source = subjects.through_cuda_functions(cases, sm)
    return compilers.compile_ptx(f"nvcc-{toolchain.cuda_for(sm)}", sm, source, stem)


def to_ir(source, sm, stem):
    return tools.cuda_to_ir(tools.write(stem.with_suffix(".cu"), source), sm)


def with_callers(callees, cases, sm, stem):
    callers = to_ir(subjects.callers_of_ir(cases), sm, stem)
    callees = tools.write(stem.with_suffix(".ll"), callees)
    return tools.link_ir(stem.with_suffix(".linked.bc"), callers, callees)


def llvm_functions(cases, sm, stem):
    linked = with_callers(subjects.function_callees(cases, sm), cases, sm, stem)
    return tools.compile_ir(linked, sm, 2, IR_PTX)


def legalized(module, sm, stem, level=2):
    legal = stem.with_suffix(".legal.bc")
    toolchain.run(tools.legalizer(), module, "--arch", sm, "--ptx", IR_PTX, "-o", legal)
    return tools.compile_ir(legal, sm, level, IR_PTX)


def instructions(cases, sm, stem):
    return legalized(with_callers(subjects.instruction_callees(cases), cases, sm, stem), sm, stem)


def builtins(cases, sm, stem):
    return legalized(to_ir(subjects.through_builtins(cases), sm, stem), sm, stem)


def with_llvm_library(source, sm, stem, level):
    caller = to_ir(source, sm, stem)
    linked = tools.link_ir(stem.with_suffix(".linked.bc"), caller, stem.parent / "satom.bc")
    return tools.compile_ir(linked, sm, level, tools.LIBRARY_PTX)


def with_ptx_library(source, sm, stem):
    """The kernels follow the library's text, which makes their declarations of it redundant."""
    caller = compilers.compile_ptx("nvcc-12", sm, source, stem, ["-rdc=true"])
    kernels = caller.read_text().partition(".address_size 64")[2]
    library = tools.satom("library", "--emit", "ptx", "--arch", sm)
    return tools.write(caller, library + re.sub(r"\.extern \.func[^;]*;", "", kernels))


def library_source(cases, stem, constant):
    return subjects.through_library(cases, stem.parent / "satom_device.h", constant)


def library_folded(cases, sm, stem):
    return with_llvm_library(library_source(cases, stem, "{}"), sm, stem, level=2)


def library_at_run_time(cases, sm, stem):
    return with_llvm_library(library_source(cases, stem, "at_run_time({})"), sm, stem, level=0)


def library_as_ptx(cases, sm, stem):
    return with_ptx_library(library_source(cases, stem, "at_run_time({})"), sm, stem)


def instruction_cases(sm):
    """The harness expects an f32 add to flush in global memory, which a loop does not."""
    cases = ir.sample(sm, 1, seed=sm)
    flushes = [c for c in cases if ir.becomes_exact_loop(c) and c.type.startswith("f32")]
    return [case._replace(space="shared") if case in flushes else case for case in cases]


def named(sm, seed):
    return matrix.sample(sm, 1, seed, spaces=api.NAMED_SPACES)


# (route, sm, cases). Every route runs every operation and type that it has on one target at least.
SUBJECTS = [
    *((cuda_functions, sm, named(sm, seed=sm)) for sm in (50, 60, 70, 80, 90)),
    (llvm_functions, 90, named(90, seed=1)),
    *((instructions, sm, instruction_cases(sm)) for sm in (52, 90)),
    *((builtins, sm, subjects.builtin_cases(sm)) for sm in (61, 90)),
    (library_folded, 90, matrix.sample(90, 1, seed=2)),
    (library_folded, 50, matrix.sample(50, 1, seed=2)[::3]),
    (library_at_run_time, 60, matrix.sample(60, 1, seed=3)),
    (library_at_run_time, 90, matrix.sample(90, 1, seed=3)[::7]),
    (library_as_ptx, 90, matrix.sample(90, 1, seed=4)),
    (library_as_ptx, 60, matrix.sample(60, 1, seed=4)[::3]),
]


def build_subjects(folder, scratch, route, sm, shard, cases):
    name = f"{route.__name__}-sm{sm}-{shard}"
    shutil.copy(route(cases, sm, scratch / name), folder / f"values/{name}.ptx")


def build_launched(folder, scratch):
    """The modules whose kernels test_gpu.py launches itself."""
    for sm in (52, 61, 90):
        for name in ("ordered", "beyond_matrix"):
            ptx = legalized(PROGRAMS / f"{name}.ll", sm, scratch / f"{name}-sm{sm}")
            shutil.copy(ptx, folder / f"{name}-sm{sm}.ptx")
    shutil.copy(legalized(PROGRAMS / "wide.ll", 90, scratch / "wide"), folder / "wide.ptx")
    source = f'#include "{scratch}/satom_device.h"\n#include "{HERE}/refused.cuh"\n'
    shutil.copy(
        with_llvm_library(source, 60, scratch / "refused-llvm", 2), folder / "refused-llvm.ptx"
    )
    shutil.copy(with_ptx_library(source, 60, scratch / "refused-ptx"), folder)


def main(folder, scratch):
    shutil.rmtree(folder, ignore_errors=True)
    (folder / "values").mkdir(parents=True)
    tools.write_library(scratch)
    build_launched(folder, scratch)
    jobs = []
    for route, sm, cases in SUBJECTS:
        shards = len(cases) // SHARD_CASES + 1
        jobs += [(folder, scratch, route, sm, i, cases[i::shards]) for i in range(shards)]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        list(pool.map(lambda job: build_subjects(*job), jobs))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(sys.argv[1]), Path(temporary))
