"""Installs a list of pinned conda-forge packages: fetch_conda.py LIST FOLDER"""

import asyncio
import sys
import tempfile
from pathlib import Path

import rattler


async def fetch(specs: list[str], folder: Path) -> None:
    print(f"fetching {folder.name}", flush=True)
    host = rattler.VirtualPackage.detect()
    packages = await rattler.solve(["conda-forge"], specs, virtual_packages=host)
    with tempfile.TemporaryDirectory(dir=folder.parent) as cache:
        await rattler.install(packages, folder, cache_dir=Path(cache), show_progress=False)


if __name__ == "__main__":
    lines = Path(sys.argv[1]).read_text().splitlines()
    pins = [line for line in lines if line and not line.startswith("#")]
    asyncio.run(fetch(pins, Path(sys.argv[2]).resolve()))
