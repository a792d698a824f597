/* A Bloom filter on the GPU, whoever implements it. Every call is queued on the default stream. */
#pragma once

#include <cstdint>
#include <memory>

struct gpu_filter {
    virtual ~gpu_filter() = default;
    virtual void clear() = 0;
    virtual void add(const int64_t *keys, uint64_t count) = 0;
    virtual void contains(const int64_t *keys, uint64_t count, uint8_t *found) = 0;
    virtual const uint32_t *words() = 0;
};

std::unique_ptr<gpu_filter> make_cuco_filter(uint64_t bytes, bool is_capped);
