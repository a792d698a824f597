#define THREAD_CODE static __device__ __attribute__((noinline))
#define CHURNS 50
#include "check.h"
#include "row_calls.h"

const char *device_name() {
    return "cuda:0";
}

int arrangements() {
    return 2;
}

/* Neighbouring rows go to the lanes of one warp, or to as many blocks. */
static __global__ void run_each(satom_map_view view, types of, row *rows, unsigned count,
                                bool across_blocks) {
    const unsigned i = across_blocks ? threadIdx.x * gridDim.x + blockIdx.x
                                     : blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count) {
        row own = rows[i];
        run_row(view, of, &own);
        rows[i] = own;
    }
}

void run_rows(satom_stream *stream, satom_map_view view, types of, row *rows, int count,
              int arrangement) {
    constexpr int threads = 128;
    const auto native = static_cast<cudaStream_t>(satom_stream_native(stream));
    run_each<<<count / threads + PEERS, threads, 0, native>>>(view, of, rows, count, arrangement);
    CHECK(cudaGetLastError() == cudaSuccess);
}
