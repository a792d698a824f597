/* Launches the kernels, in which a thread takes a word of the bitmap at a time. */
#include "columns.h"
#include "runtime/cuda/capture.h"
#include "runtime/cuda/launch.h"

extern const gpu_image satom_columns_image;

static satom_status launch_over_words(satom_stream *stream, const char *kernel, uint64_t rows,
                                      const void *params) {
    return satom_launch(stream, (launch){.image = &satom_columns_image, .kernel = kernel},
                        DIVIDE_UP(rows, (uint64_t)WORD_BITS * BLOCK_THREADS), params);
}

/* A copy to pageable memory waits, and leaves any report of a bad index for the caller. */
static satom_status take_census(satom_stream *stream, census_params params, null_census *found) {
    TRY(satom_fill(stream, params.found, 0, sizeof *found));
    TRY(launch_over_words(stream, "count_nulls", params.length, &params));
    return satom_copy(stream, found, params.found, sizeof *found);
}

satom_status satom_census_gpu(satom_stream *stream, census_params params) {
    void *memory;
    TRY(satom_refuse_capture(stream, "counting a column's nulls"));
    TRY(satom_stream_alloc(stream, sizeof *params.found, &memory));
    const satom_status status =
        take_census(stream, (census_params){params.bits, params.length, memory}, params.found);
    satom_stream_free(stream, memory);
    return status;
}

satom_status satom_compact_gpu(satom_stream *stream, const compaction *work) {
    TRY(satom_fill(stream, work->placed, 0, sizeof *work->placed));
    return launch_over_words(stream, "compact", work->from[0].length, work);
}
