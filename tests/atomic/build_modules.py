"""build_modules.py FOLDER [NAME...]: compiles the value tests' kernels for the GPU."""

import os
import shutil
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from atomic import sources
from support import compilers, matrix, toolchain

SHARD_CASES = 120

# name: (front end, sm, flags, cases for each operation and type). The driver compiles the PTX for
# the GPU at hand, which is how a new GPU runs the paths of the old targets.
MODULES = {
    "nvcc13": ("nvcc-13", 90, [], 4),
    "nvcc13-debug": ("nvcc-13", 90, ["-G"], 1),
    "nvcc13-rdc": ("nvcc-13", 90, ["-rdc=true"], 1),
    "nvcc13-fast-math": ("nvcc-13", 80, ["--use_fast_math"], 1),
    "nvcc12": ("nvcc-12", 90, [], 1),
    "nvcc12-sm70": ("nvcc-12", 70, [], 1),
    "nvcc12-sm60": ("nvcc-12", 60, [], 1),
    "nvcc12-sm50": ("nvcc-12", 50, [], 1),
    "nvrtc13": ("nvrtc-13", 90, [], 1),
    "clang": ("clang-cuda", 90, [], 1),
}


def build(folder, name, shard, cases):
    front_end, sm, flags, _ = MODULES[name]
    with tempfile.TemporaryDirectory() as scratch:
        stem = Path(scratch, f"{name}.sm{sm}.{shard}")
        ptx = compilers.compile_ptx(front_end, sm, sources.subjects(cases), stem, flags)
        if "-rdc=true" in flags:
            relocatable = compilers.assemble(ptx, sm, flags=["--compile-only"])
            linker = toolchain.cuda_tool("nvlink", 13)
            toolchain.run(linker, f"-arch=sm_{sm}", relocatable, "-o", folder / relocatable.name)
        else:
            shutil.copy(ptx, folder)


def main(folder, names):
    folder.mkdir(parents=True, exist_ok=True)
    jobs = []
    for name in names:
        front_end, sm, _, each = MODULES[name]
        for stale in folder.glob(f"{name}.sm*"):
            stale.unlink()
        if front_end == "clang-cuda" and not shutil.which("clang-22"):
            print(f"left out {name}: install the package clang-22")
            continue
        cases = matrix.sample(sm, each, seed=name)
        shards = len(cases) // SHARD_CASES + 1
        jobs += [(folder, name, shard, cases[shard::shards]) for shard in range(shards)]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(lambda job: build(*job), jobs))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:] or MODULES)
