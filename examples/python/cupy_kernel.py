"""Uses satom's atomics in a CuPy RawKernel: the greatest float of each group, which CUDA lacks."""

import cupy
import satom

SOURCE = """
#include <satom/atomic.h>

extern "C" __global__ void group_max(float *best, const int *groups, const float *x, int count) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count)
        satom_store_max(&best[groups[i]], x[i], SATOM_RELAXED, SATOM_DEVICE);
}
"""


def main() -> None:
    group_max = cupy.RawKernel(SOURCE, "group_max", ("-std=c++17", f"-I{satom.get_include()}"))
    count = 100_000
    groups = cupy.arange(count, dtype="int32") % 4
    x = cupy.sin(cupy.arange(count, dtype="float32")) * (groups + 1).astype("float32") - 2.5
    best = cupy.full(4, -cupy.inf, "float32")
    group_max(((count + 255) // 256,), (256,), (best, groups, x, cupy.int32(count)))
    print("satom:", best.tolist())
    print("CuPy:", x.reshape(-1, 4).max(axis=0).tolist())


if __name__ == "__main__":
    main()
