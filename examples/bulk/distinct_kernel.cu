/* example-distinct-kernel: adds to a sketch from a kernel, with the CUDA runtime's own stream and
 * memory. */
#include "example.h"

#include <satom/hll.h>

constexpr int blocks = 1000, threads = 256;

__global__ void make_ids(int64_t *ids, satom_hll_view seen) {
    const int64_t i = blockIdx.x * blockDim.x + threadIdx.x, id = i * i % 99991;
    ids[i] = id;
    satom_hll_add_item(seen, SATOM_I64, &id);
}

int main() {
    satom_device *device;
    check(satom_device_open("cuda:0", &device));
    cudaStream_t own;
    int64_t *ids;
    if (cudaStreamCreate(&own) != cudaSuccess ||
        cudaMalloc(&ids, sizeof *ids * blocks * threads) != cudaSuccess)
        return 1;

    satom_stream *stream;
    satom_hll *by_kernel, *in_bulk;
    satom_hll_view view;
    check(satom_stream_wrap(device, own, &stream));
    check(satom_hll_create(stream, SATOM_HLL_SPARK, 14, &by_kernel));
    check(satom_hll_create(stream, SATOM_HLL_SPARK, 14, &in_bulk));
    check(satom_hll_get_view(by_kernel, &view));

    make_ids<<<blocks, threads, 0, own>>>(ids, view);
    check(satom_hll_add(stream, in_bulk, SATOM_I64, ids, uint64_t(blocks) * threads));

    double first, second;
    check(satom_hll_estimate(stream, by_kernel, &first));
    check(satom_hll_estimate(stream, in_bulk, &second));
    printf("the kernel and the bulk call %s\n", first > 0 && first == second ? "agree" : "differ");

    check(satom_hll_destroy(stream, by_kernel));
    check(satom_hll_destroy(stream, in_bulk));
    satom_stream_destroy(stream);
    return cudaFree(ids) != cudaSuccess || cudaStreamDestroy(own) != cudaSuccess;
}
