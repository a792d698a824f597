/* CUB's histogram, for gpu.py to time. */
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
