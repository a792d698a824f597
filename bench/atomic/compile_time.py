"""How long NVRTC takes over a one-line kernel, with the header and with libcu++'s."""

import ctypes
import statistics
import time
from pathlib import Path

from datafile import Figures
from harness import rows
from nvrtc import compile_to_ptx

ROOT = Path(__file__).resolve().parents[2]
CUDA = ROOT / ".tools/cuda-13/targets/x86_64-linux"
NEWEST_CCCL = ROOT / ".tools/cccl/nvidia/cu13/include/cccl"
WITH_ATOMIC_REF = "cuda::atomic_ref<int, cuda::thread_scope_device>(*p).fetch_add(1)"
WITH_SATOM = "satom_fetch_add(p, 1, SATOM_SEQ_CST, SATOM_DEVICE)"


def milliseconds(header: str, call: str, cccl: Path = CUDA / "include/cccl") -> float:
    nvrtc = ctypes.CDLL(str(CUDA / "lib/libnvrtc.so"))
    include = f"#include <{header}>\n" if header else ""
    source = f"{include}__global__ void kernel(int *p) {{ {call}; }}"
    folders = (ROOT / "include", cccl, CUDA / "include")
    options = ["-arch=compute_90", "--no-cache", *(f"-I{folder}" for folder in folders)]
    times = []
    for _ in range(3):
        start = time.process_time()
        compile_to_ptx(nvrtc, source, options)
        times.append(time.process_time() - start)
    return 1000 * statistics.median(times)


def with_headers() -> Figures:
    return {
        "satom": milliseconds("satom/atomic.h", WITH_SATOM),
        "atomic_ref": milliseconds("cuda/atomic", WITH_ATOMIC_REF),
        "newest atomic_ref": milliseconds("cuda/atomic", WITH_ATOMIC_REF, NEWEST_CCCL),
    }


def main() -> None:
    contenders = ["satom", "atomic_ref", "newest atomic_ref", "intrinsic"]
    table = rows.Table("NVRTC's compile time", "ms", contenders, "NVRTC 13.0")
    table.row("one add, with its header", "", with_headers)
    table.row(
        "atomicAdd, with no header", "", lambda: {"intrinsic": milliseconds("", "atomicAdd(p, 1)")}
    )
    rows.finish()


if __name__ == "__main__":
    main()
