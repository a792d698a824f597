/* Chooses a kernel and divides its shared memory. */
#include "histogram.h"
#include "runtime/cuda/capture.h"
#include "runtime/cuda/launch.h"

extern const gpu_image satom_histogram_image;

enum {
    WORD = sizeof(uint32_t),
    BYTE_TABLE_BYTES = 256 * 32 * WORD,
    HOT_ENTRY_BYTES = 2 * WORD,
    DENSE_BINS_PER_WORD = 2
};

static const char *kernel_for(const satom_bins *bins, bool fits) {
#define NAME_IF(name, type, has_table)                                                             \
    if (uses_binner(bins, SATOM_##type, has_table))                                                \
        return fits ? "count_few_" #name : "count_many_" #name;
    BINNERS(NAME_IF)
    return "count_bytes";
}

satom_status satom_histogram_gpu(satom_stream *stream, const satom_bins *bins, const void *samples,
                                 uint64_t count, uint64_t *counts) {
    const uint64_t bin_count = bins->binning.bins, shared = stream->device->info.shared_bytes;
    const bool fits = bin_count * WORD <= shared;
    count_params params = {.binning = bins->binning, .counts = counts};
    launch what = {.image = &satom_histogram_image,
                   .kernel = kernel_for(bins, fits),
                   .shared_bytes = bin_count * WORD};

    if (SATOM_BYTES(bins->type) == 1) {
        what.shared_bytes = BYTE_TABLE_BYTES;
    } else if (!fits) {
        const uint64_t hot_bytes =
            bin_count > shared * DENSE_BINS_PER_BYTE ? shared / 4 * 3 : shared / 4;
        const uint64_t words = LESSER((shared - hot_bytes) / WORD, bin_count / DENSE_BINS_PER_WORD);
        params.dense_bins = (uint32_t)even_part(words) * DENSE_BINS_PER_WORD;
        params.hot_entries = (uint32_t)even_part(hot_bytes / HOT_ENTRY_BYTES);
        what.shared_bytes = words * WORD + hot_bytes;
    }
    return satom_launch_over(stream, what, samples, count, SATOM_BYTES(bins->type), &params);
}

static satom_status find_extremes(satom_stream *stream, const range_params *params,
                                  const void *samples, uint64_t count, extremes *found) {
    static const char *const kernels[] = {
        [1] = "extremes_U8", [2] = "extremes_U16", [4] = "extremes_U32", [8] = "extremes_U64"};
    const int bytes = SATOM_BYTES(params->type);
    const launch what = {.image = &satom_histogram_image, .kernel = kernels[bytes]};
    TRY(satom_fill(stream, params->found, 0, sizeof *found));
    TRY(satom_launch_over(stream, what, samples, count, bytes, params));
    TRY(satom_copy(stream, found, params->found, sizeof *found));
    return satom_stream_wait(stream);
}

satom_status satom_extremes_gpu(satom_stream *stream, int type, const void *samples, uint64_t count,
                                extremes *found) {
    void *memory;
    TRY(satom_refuse_capture(stream, "finding the samples' range"));
    TRY(satom_stream_alloc(stream, sizeof *found, &memory));
    const satom_status status =
        find_extremes(stream, &(range_params){type, memory}, samples, count, found);
    satom_stream_free(stream, memory);
    return status;
}
