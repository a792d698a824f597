/* examples/julia/histogram_kernel.jl, written with the header. */
#include <satom/atomic.h>

extern "C" __global__ void count_bytes(long long *counts, const unsigned char *bytes,
                                       long long length) {
    __shared__ unsigned own[256];
    const long long thread = threadIdx.x, threads = blockDim.x;

    for (long long bin = thread; bin < 256; bin += threads)
        own[bin] = 0;
    __syncthreads();

    for (long long i = blockIdx.x * threads + thread; i < length; i += gridDim.x * threads)
        satom_store_add(&own[bytes[i]], 1, SATOM_RELAXED, SATOM_BLOCK);
    __syncthreads();

    for (long long bin = thread; bin < 256; bin += threads)
        satom_store_add(&counts[bin], own[bin], SATOM_RELAXED, SATOM_DEVICE);
}
