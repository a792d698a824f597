"""report.py PROGRAMS FILTER: runs the lowering's benchmarks and prints their tables.

FILTER is text from "lowerings", or from names such as "add u32 relaxed unused global-4M".
To tabulate GPU rows that were saved: report.py FILE
"""

import re
import statistics
import subprocess
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1]))
from markdown_table import table  # noqa: E402

# Among this many cells, threads rarely meet.
UNCONTENDED = "global-4M"
PAR = 0.95
NO_GPU = 77
ROW = re.compile(r"(.*) \d+x\d+ satom=(\S+) lowered=(\S+)")


def report_cpu(program: Path) -> None:
    rows = [line.split() for line in subprocess.check_output([program], text=True).splitlines()]
    table(
        "Varied lowerings on one core",
        ["Form", "Million a second", "Bytes each"],
        ([form, f"{float(rate) / 1e6:.2f}", size] for form, rate, size in rows),
    )


def report_gpu(text: str) -> None:
    rows = ROW.findall(text)
    ratios = {name: float(lowered) / float(header) for name, header, lowered in rows}
    by_operation: dict[str, list[float]] = {}
    for name, ratio in ratios.items():
        by_operation.setdefault(name.split()[0], []).append(ratio)
    table(
        f"Speed of lowered code over the header's, on {text.splitlines()[0].lstrip('# ')}",
        ["Operation", "Rows", "Lowest", "Median", "Highest"],
        (
            [op, len(found), *(f"{pick(found):.2f}" for pick in (min, statistics.median, max))]
            for op, found in by_operation.items()
        ),
    )
    table(
        f"Rows under {PAR}, of {len(rows)}",
        ["Row", "Speed"],
        ([name, f"{ratio:.2f}"] for name, ratio in ratios.items() if ratio < PAR),
    )


def run_gpu(program: Path, wanted: str) -> None:
    if not program.exists():
        print("\nLowered code on the GPU is left out: the build had no nvcc.")
        return
    result = subprocess.run([program, UNCONTENDED, wanted], stdout=subprocess.PIPE, text=True)
    if result.returncode == NO_GPU:
        print("\nLowered code on the GPU is left out: there is no GPU.")
    elif result.returncode != 0:
        sys.exit(result.returncode)
    elif ROW.search(result.stdout):
        report_gpu(result.stdout)


def main(programs: Path, wanted: str) -> None:
    if wanted in "lowerings":
        print("\n## Lowering")
        report_cpu(programs / "bench-lower-cpu")
    run_gpu(programs / "bench-lower-gpu", wanted)


if __name__ == "__main__":
    if len(sys.argv) == 2:
        report_gpu(Path(sys.argv[1]).read_text())
    else:
        main(Path(sys.argv[1]), sys.argv[2])
