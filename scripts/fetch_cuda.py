"""Installs the pinned CUDA tools from conda-forge into the folder given as the argument."""

import asyncio
import sys
import tempfile
from pathlib import Path

import rattler

# CUDA 13 dropped the targets before sm_75, so the tests need both generations.
TOOLKITS = {
    "cuda-12": ["cuda-version=12.9", "cuda-nvcc-impl=12.9.86", "cuda-nvrtc-dev=12.9.86"]
    + ["cuda-nvdisasm=12.9.88", "cuda-cuobjdump=12.9.82"],
    "cuda-13": ["cuda-version=13.0", "cuda-nvcc-impl=13.0.88", "cuda-nvrtc-dev=13.0.88"]
    + ["cuda-nvdisasm=13.0.85", "cuda-cuobjdump=13.0.85"],
}


async def fetch(folder: Path) -> None:
    host = rattler.VirtualPackage.detect()
    with tempfile.TemporaryDirectory(dir=folder) as cache:
        for name, specs in TOOLKITS.items():
            print(f"fetching {name}", flush=True)
            packages = await rattler.solve(["conda-forge"], specs, virtual_packages=host)
            await rattler.install(
                packages, folder / name, cache_dir=Path(cache), show_progress=False
            )


if __name__ == "__main__":
    asyncio.run(fetch(Path(sys.argv[1]).resolve()))
