#include "runtime/cuda/launch.h"
#include "scan.h"

extern const gpu_image satom_scan_image;

enum {
    /* One block scans this many in the time that a second launch would take. */
    CELLS_PER_BLOCK = 8 * BLOCK_THREADS,
    BLOCKS_PER_PROCESSOR = 2
};

static satom_status launch_shares(satom_stream *stream, const char *kernel, uint64_t shares,
                                  const scan_params *params) {
    const launch what = {.image = &satom_scan_image,
                         .kernel = kernel,
                         .shared_bytes = BLOCK_THREADS / WORD_BITS * sizeof(uint64_t),
                         .every_block = true};
    return satom_launch(stream, what, shares, params);
}

satom_status satom_scan_gpu(satom_stream *stream, scan_params params) {
    const uint64_t most = BLOCKS_PER_PROCESSOR * (uint64_t)stream->device->info.processors;
    const uint64_t shares = LESSER(DIVIDE_UP(params.count, CELLS_PER_BLOCK), most);
    if (shares <= 1)
        return launch_shares(stream, "scan_share", 1, &params);
    void *memory;
    TRY(satom_temporary_alloc(stream, shares * sizeof *params.share_sums, &memory));
    params.share_sums = memory;
    satom_status status = launch_shares(stream, "sum_share", shares, &params);
    if (status == SATOM_OK)
        status = launch_shares(stream, "scan_share", shares, &params);
    satom_stream_free(stream, memory);
    return status;
}
