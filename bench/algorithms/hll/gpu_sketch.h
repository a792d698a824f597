/* A HyperLogLog on the GPU, whoever implements it. Every call is queued on the default stream. */
#pragma once

#include <cstdint>
#include <memory>

template <class T>
struct gpu_sketch {
    virtual ~gpu_sketch() = default;
    virtual void clear() = 0;
    virtual void add(const T *items, uint64_t count) = 0;
    virtual double estimate() = 0;
};

template <class T>
std::unique_ptr<gpu_sketch<T>> make_cuco_sketch(int precision);
