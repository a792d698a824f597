"""build_modules.py FOLDER [NAME...]: compiles the value and divergence tests' GPU kernels."""

import os
import shutil
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from atomic import divergence, sources
from support import compilers, matrix, toolchain


class Module(NamedTuple):
    """Most stay PTX, which the driver compiles for the GPU at hand. That is how a new GPU runs the
    paths of the old targets."""

    front_end: str
    sm: int
    flags: tuple = ()
    thorough: bool = False
    divergent: bool = False
    assembled: bool = False  # by its own toolkit's ptxas, so for this very target alone

    def cases(self, seed):
        if self.divergent:
            return divergence.sample(self.sm, self.thorough, seed)
        return matrix.sample(self.sm, 4 if self.thorough else 1, seed)


MODULES = {
    "nvcc13": Module("nvcc-13", 90, thorough=True),
    "nvcc13-debug": Module("nvcc-13", 90, ("-G",)),
    "nvcc13-rdc": Module("nvcc-13", 90, ("-rdc=true",), assembled=True),
    "nvcc13-fast-math": Module("nvcc-13", 80, ("--use_fast_math",)),
    "nvcc12": Module("nvcc-12", 90),
    "nvcc12-sm70": Module("nvcc-12", 70),
    "nvcc12-sm60": Module("nvcc-12", 60),
    "nvcc12-sm50": Module("nvcc-12", 50),
    "nvrtc13": Module("nvrtc-13", 90),
    "clang": Module("clang-cuda", 90),
    "divergent-nvcc13": Module("nvcc-13", 90, thorough=True, divergent=True),
    "divergent-nvcc13-debug": Module("nvcc-13", 90, ("-G",), divergent=True),
    "divergent-nvcc13-rdc": Module("nvcc-13", 90, ("-rdc=true",), divergent=True, assembled=True),
    "divergent-nvcc13-sm75": Module("nvcc-13", 75, divergent=True),
    "divergent-nvcc12": Module("nvcc-12", 90, divergent=True, assembled=True),
    "divergent-nvcc12-sm70": Module("nvcc-12", 70, divergent=True),
    "divergent-nvrtc13": Module("nvrtc-13", 90, divergent=True),
    "divergent-clang": Module("clang-cuda", 90, divergent=True),
}


def build(folder, name, shard, cases):
    module = MODULES[name]
    text = (sources.divergent_subjects if module.divergent else sources.subjects)(cases)
    with tempfile.TemporaryDirectory() as scratch:
        stem = Path(scratch, f"{name}.sm{module.sm}.{shard}")
        ptx = compilers.compile_ptx(module.front_end, module.sm, text, stem, module.flags)
        version = module.front_end.partition("-")[2]
        if "-rdc=true" in module.flags:
            relocatable = compilers.assemble(ptx, module.sm, version, ["--compile-only"])
            linker = [toolchain.cuda_tool("nvlink", version), f"-arch=sm_{module.sm}"]
            toolchain.run(*linker, relocatable, "-o", folder / relocatable.name)
        else:
            shutil.copy(
                compilers.assemble(ptx, module.sm, version) if module.assembled else ptx, folder
            )


def main(folder, names):
    folder.mkdir(parents=True, exist_ok=True)
    jobs = []
    for name in names:
        module = MODULES[name]
        for stale in folder.glob(f"{name}.sm*"):
            stale.unlink()
        if module.front_end == "clang-cuda" and not shutil.which("clang-22"):
            print(f"left out {name}: install the package clang-22")
            continue
        cases = module.cases(seed=name)
        # ptxas copies every function whose address is taken into each kernel that calls by pointer.
        shards = len(cases) // (8 if module.divergent else 120) + 1
        jobs += [(folder, name, shard, cases[shard::shards]) for shard in range(shards)]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(lambda job: build(*job), jobs))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:] or MODULES)
