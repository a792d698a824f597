/* CUB's histogram and a plain read of memory, for gpu_rates.py to time. */
#include <cub/device/device_histogram.cuh>

#include <cstdint>

namespace {

template <class Sample, class Level>
int even_histogram(void *scratch, size_t *scratch_bytes, const void *samples, int count,
                   unsigned *counts, int bins) {
    return cub::DeviceHistogram::HistogramEven(scratch, *scratch_bytes,
                                               static_cast<const Sample *>(samples), counts,
                                               bins + 1, Level(0), Level(bins), count);
}

constexpr int threads = 512, vectors_each = 4;

/* The store that never happens keeps the loads alive. */
__global__ void read_all(uint4 *data) {
    const uint4 *mine = data + size_t(blockIdx.x) * threads * vectors_each + threadIdx.x;
    unsigned mixed = 0;
    for (int i = 0; i < vectors_each; ++i) {
        const uint4 vector = __ldcs(mine + size_t(i) * threads);
        mixed |= vector.x | vector.y | vector.z | vector.w;
    }
    if (mixed == 0)
        data->x = 0;
}

} // namespace

/* Bins of width 1 from 0. With null scratch, it only gives the scratch size. */
#define CUB_HISTOGRAM(word, Sample, Level)                                                         \
    extern "C" int cub_histogram_##word(void *scratch, size_t *scratch_bytes, const void *samples, \
                                        int count, unsigned *counts, int bins) {                   \
        return even_histogram<Sample, Level>(scratch, scratch_bytes, samples, count, counts,       \
                                             bins);                                                \
    }
CUB_HISTOGRAM(u8, uint8_t, int)
CUB_HISTOGRAM(i32, int32_t, int)
CUB_HISTOGRAM(f32, float, float)

/* `bytes` is a multiple of 32 KiB. */
extern "C" int read_memory(uint4 *data, size_t bytes) {
    read_all<<<bytes / sizeof(uint4) / threads / vectors_each, threads>>>(data);
    return cudaGetLastError();
}
