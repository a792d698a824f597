"""report.py PROGRAMS FILTER: how long it takes to define a kernel, and to launch one."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1]))
from markdown_table import table  # noqa: E402

DEFINITIONS = ["Kernel", "Compiled, ms", "From the cache, ms"]
LAUNCHES = ["Pointers", "cuLaunchKernel, µs", "satom_kernel_launch, µs", "Added, µs"]
TABLES = [
    ("Define a kernel on cuda:0", DEFINITIONS, ["define", "cuda:0"]),
    ("Launch a kernel on cuda:0", LAUNCHES, ["launch", "cuda:0"]),
    ("Define a kernel for sm_90, with no GPU", DEFINITIONS, ["define", "90"]),
    ("Define a kernel on cpu", DEFINITIONS, ["define", "cpu"]),
]


def main(programs: str, wanted: str) -> None:
    for title, head, arguments in TABLES:
        if wanted.lower() not in title.lower():
            continue
        with tempfile.TemporaryDirectory() as cache:
            folders = {"SATOM_CACHE_DIR": cache, "POCL_CACHE_DIR": cache}
            command = [f"{programs}/bench-kernel", *arguments]
            done = subprocess.run(command, capture_output=True, text=True, env=os.environ | folders)
        if done.returncode == 0:
            table(title, head, [line.split("\t") for line in done.stdout.splitlines()])
        else:
            print(f'\n"{title}" was left out: {done.stderr.strip() or done.returncode}')


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2] if len(sys.argv) > 2 else "")
