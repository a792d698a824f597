/* cuco::bloom_filter with its Arrow policy, whose bits are Parquet's. */
#include "gpu_filter.h"

#include <cuco/bloom_filter.cuh>

namespace {

using arrow_policy = cuco::arrow_filter_policy<int64_t>;

/* The same over the whole filter, as Parquet specifies. */
struct uncapped_policy : arrow_policy {
    template <class Extent>
    __device__ uint32_t block_index(uint64_t hash, Extent blocks) const {
        return __umulhi(uint32_t(hash >> 32), uint32_t(blocks));
    }
};

template <class Policy>
struct cuco_filter : gpu_filter {
    cuco::bloom_filter<int64_t, cuco::extent<size_t>, cuda::thread_scope_device, Policy> filter;

    explicit cuco_filter(uint64_t bytes) : filter(bytes / Policy::bytes_per_filter_block) {}

    void clear() override { filter.clear_async(); }
    void add(const int64_t *keys, uint64_t count) override { filter.add_async(keys, keys + count); }
    void contains(const int64_t *keys, uint64_t count, uint8_t *found) override {
        filter.contains_async(keys, keys + count, found);
    }
    const uint32_t *words() override { return filter.data(); }
};

} // namespace

std::unique_ptr<gpu_filter> make_cuco_filter(uint64_t bytes, bool is_capped) {
    if (is_capped)
        return std::make_unique<cuco_filter<arrow_policy>>(bytes);
    return std::make_unique<cuco_filter<uncapped_policy>>(bytes);
}
