"""report.py PROGRAMS FILTER: runs the benchmarks of <satom/atomic.h> and prints their tables.

FILTER is text from names such as "add u32 relaxed unused global-4M", "host" and "nvrtc".
Every GPU row is also saved beside PROGRAMS. To tabulate saved rows: report.py FILE
"""

import ctypes
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path += [str(ROOT / "bench"), str(ROOT / "scripts")]
from markdown_table import table  # noqa: E402
from nvrtc import compile_to_ptx  # noqa: E402

PLACEMENTS = ["global-1", "global-1024", "global-4M", "shared-1", "shared-1024"]
TOOLKIT_PEERS = ["atomic_ref", "intrinsic"]
NEWEST_PEERS = ["newest_atomic_ref", "intrinsic"]
PAR = 0.95

# (case, its rows, the speed-up over atomic_ref that we aim for)
TARGETS = [
    ("u32 and f32 add, unused, 4 M cells", "add (u32|f32) {} unused global-4M", 1.3),
    ("u32 add of 1, unused, one shared cell", "add_one u32 {} unused shared-1$", 6),
    ("u32 add of any value, one shared cell", r"add u32 {} \w+ shared-1$", 6),
    ("f32 and f64 min, global", r"min f(32|64) {} \w+ global", 2),
    ("8- and 16-bit or, global", r"or [iu](8|16) {} \w+ global", 2),
    ("8- and 16-bit integer add, one cell, whole grid", r"add [iu]\d+ {} unused crowd", 100),
    ("f16 and bf16 add, one cell, whole grid", "add b?f16 {} unused crowd", 100),
    ("mul, one cell, whole grid", r"mul \w+ {} unused crowd", 100),
]


@dataclass
class Row:
    name: str
    rates: dict[str, float]

    def speed_up(self, peers: Sequence[str]) -> float | None:
        """Over the fastest of the peers that have this row."""
        rates = [self.rates[peer] for peer in peers if peer in self.rates]
        return self.rates["satom"] / max(rates) if rates else None


def parse(text: str) -> list[Row]:
    rows = []
    for line in text.splitlines():
        if not line.startswith("#"):
            name = re.split(r" (?:\d+x\d+ )?\w+=", line)[0]
            rates = {who: float(rate) for who, rate in re.findall(r"(\w+)=(\S+)", line)}
            rows.append(Row(name, rates))
    return rows


def speed_ups(rows: list[Row], pattern: str, peers: Sequence[str]) -> list[float]:
    ratios = (row.speed_up(peers) for row in rows if re.search(pattern, row.name))
    return [ratio for ratio in ratios if ratio is not None]


def span(ratios: list[float]) -> str:
    ends = [min(ratios), max(ratios)] if ratios else []
    shown = (f"{ratio:.{2 if ratio < 10 else 0}f}" for ratio in ends)
    return "–".join(dict.fromkeys(shown))


def report_gpu(text: str) -> None:
    rows = parse(text)
    print(f"\n## Atomics on {text.splitlines()[0].lstrip('# ')}")
    peers = (["atomic_ref"], ["newest_atomic_ref"])
    table(
        "Targets: speed-up over atomic_ref, lowest to highest row",
        ["Case", "Target", "Relaxed", "Relaxed, newest", "seq_cst", "seq_cst, newest"],
        (
            [case, target]
            + [
                span(speed_ups(rows, pattern.format(order), peer))
                for order in ("relaxed", "seq_cst")
                for peer in peers
            ]
            for case, pattern, target in TARGETS
        ),
    )
    operations = dict.fromkeys(row.name.split()[0] for row in rows)
    for order in ("relaxed", "seq_cst"):
        table(
            f"{order}: speed-up over the better of atomic_ref and the intrinsic, across types",
            ["Operation", *PLACEMENTS],
            (
                [op]
                + [
                    span(speed_ups(rows, rf"^{op} \w+ {order} \w+ {place}$", TOOLKIT_PEERS))
                    for place in PLACEMENTS
                ]
                for op in operations
            ),
        )
    ratios = {row.name: [row.speed_up(TOOLKIT_PEERS), row.speed_up(NEWEST_PEERS)] for row in rows}
    table(
        f"Rows under {PAR} of the better peer, of {len(rows)}",
        ["Row", "With the toolkit's libcu++", "With the newest"],
        (
            [name, *(f"{ratio:.2f}" if ratio else "" for ratio in pair)]
            for name, pair in ratios.items()
            if min(filter(None, pair)) < PAR
        ),
    )


def report_host(program: Path) -> None:
    rows = parse(subprocess.check_output([program], text=True))
    operations = dict.fromkeys(row.name.split()[0] for row in rows)
    table(
        "CPU: speed-up over the __atomic builtins, across types and orders",
        list(operations),
        [[span(speed_ups(rows, f"^{op} ", ["builtin"])) for op in operations]],
    )


def report_nvrtc() -> None:
    calls = {
        "": "atomicAdd(p, 1)",
        "satom/atomic.h": "satom_fetch_add(p, 1, SATOM_SEQ_CST, SATOM_DEVICE)",
        "cuda/atomic": "cuda::atomic_ref<int, cuda::thread_scope_device>(*p).fetch_add(1)",
    }
    cuda = ROOT / ".tools/cuda-13/targets/x86_64-linux"
    nvrtc = ctypes.CDLL(str(cuda / "lib/libnvrtc.so"))

    def milliseconds(header: str, cccl: Path) -> float:
        include = f"#include <{header}>\n" if header else ""
        source = f"{include}__global__ void kernel(int *p) {{ {calls[header]}; }}"
        folders = (ROOT / "include", cccl, cuda / "include")
        options = ["-arch=compute_90", "--no-cache", *(f"-I{folder}" for folder in folders)]
        times = []
        for _ in range(7):
            start = time.process_time()
            compile_to_ptx(nvrtc, source, options)
            times.append(time.process_time() - start)
        return round(1000 * statistics.median(times))

    times = [milliseconds(header, cuda / "include/cccl") for header in calls]
    times.append(milliseconds("cuda/atomic", ROOT / ".tools/cccl/nvidia/cu13/include/cccl"))
    head = ["No header", "`<satom/atomic.h>`", "`<cuda/atomic>`", "The newest `<cuda/atomic>`"]
    table("NVRTC 13.0: milliseconds to compile a one-line kernel", head, [times])


def main(programs: Path, wanted: str) -> None:
    gpu = programs / "bench-atomic-gpu"
    if not gpu.exists():
        print("Atomics on the GPU are left out: the build had no nvcc.")
    else:
        result = subprocess.run([gpu, wanted], stdout=subprocess.PIPE, text=True)
        if result.returncode == 77:
            print("Atomics on the GPU are left out.")
        elif result.returncode != 0:
            sys.exit(result.returncode)
        elif parse(result.stdout):
            (programs.parent / "atomic-rows.txt").write_text(result.stdout)
            report_gpu(result.stdout)
    if wanted in "host":
        report_host(programs / "bench-atomic-host")
    if wanted in "nvrtc":
        report_nvrtc()


if __name__ == "__main__":
    if len(sys.argv) == 2:
        report_gpu(Path(sys.argv[1]).read_text())
    else:
        main(Path(sys.argv[1]), sys.argv[2])
