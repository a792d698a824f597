"""report.py PROGRAMS FILTER: runs the hash map's benchmarks and prints their tables.

FILTER is text from the names of the rows to run, such as "group-by" or "u64".
"""

import os
import subprocess
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1]))
from markdown_table import table  # noqa: E402

NO_GPU = 77
# The CPU's peers get huge pages, as satom's tables do.
HUGE_PAGES = {"GLIBC_TUNABLES": "glibc.malloc.hugetlb=1"}


def tabulate(output: str, title: str) -> None:
    """A line is "section: row", and then column=rate, with tabs between."""
    sections: dict[str, dict[str, dict[str, str]]] = {}
    for line in output.splitlines():
        name, *cells = line.split("\t")
        section, _, row = name.partition(": ")
        sections.setdefault(section, {})[row] = dict(cell.rsplit("=", 1) for cell in cells)
    for section, rows in sections.items():
        head = list(dict.fromkeys(column for cells in rows.values() for column in cells))
        body = ([row, *(cells.get(column, "") for column in head)] for row, cells in rows.items())
        table(title.format(section), ["Case", *head], body)


def report(program: Path, wanted: str, title: str, needs: str) -> None:
    if not program.exists():
        print(f"\n{program.name} is left out: the build lacked {needs}.")
        return
    command = [str(program), wanted]
    result = subprocess.run(command, stdout=subprocess.PIPE, text=True, env=os.environ | HUGE_PAGES)
    if result.returncode == NO_GPU:
        print(f"\n{program.name} is left out: there is no GPU.")
    elif result.returncode != 0:
        sys.exit(result.returncode)
    else:
        tabulate(result.stdout, title)


def main(programs: Path, wanted: str) -> None:
    cpu_peers = "Abseil or khash (Debian's libabsl-dev and libhts-dev)"
    report(programs / "bench-map-cpu", wanted, "Map on the CPU, {}: M a second", cpu_peers)
    report(programs / "bench-map-gpu", wanted, "Map on the GPU, {}: G a second", "nvcc")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
