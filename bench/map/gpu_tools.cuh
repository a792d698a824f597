/* Memory, maps, keys and timing for the map's GPU benchmark. Any failure ends the program. */
#pragma once

#include <satom/map.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <vector>

inline void require(bool holds, const char *what) {
    if (!holds) {
        std::fprintf(stderr, "bench-map-gpu: %s\n", what);
        std::exit(1);
    }
}

inline void check(cudaError_t error) {
    require(error == cudaSuccess, cudaGetErrorString(error));
}

inline void check(satom_status status) {
    require(status == SATOM_OK, satom_error_message());
}

/* CUDA's default stream, which the benchmark's own kernels use too. */
inline satom_stream *stream() {
    static satom_stream *made;
    satom_device *gpu;
    if (!made) {
        check(satom_device_open("cuda", &gpu));
        check(satom_stream_wrap(gpu, nullptr, &made));
    }
    return made;
}

template <class T>
struct array {
    T *data = nullptr;

    explicit array(uint64_t count) { check(cudaMalloc(&data, count * sizeof(T))); }
    array(const array &) = delete;
    ~array() { cudaFree(data); }
};

template <class T>
constexpr satom_type unsigned_type = sizeof(T) == 4 ? SATOM_U32 : SATOM_U64;

template <class T>
struct map {
    satom_map *handle = nullptr;

    map(uint64_t capacity, double load) {
        const satom_map_options options = {
            sizeof options, unsigned_type<T>, unsigned_type<T>, capacity, load, 0, 0};
        check(satom_map_create(stream(), &options, &handle));
    }
    map(const map &) = delete;
    ~map() { satom_map_destroy(stream(), handle); }

    void clear() const { check(satom_map_clear(stream(), handle)); }

    void insert(const T *keys, const T *values, uint64_t count) const {
        check(satom_map_insert(stream(), handle, keys, values, count, nullptr));
    }

    uint64_t size() const {
        uint64_t entries;
        check(satom_map_size(stream(), handle, &entries));
        return entries;
    }
};

template <class Work>
__global__ void for_each_kernel(uint64_t count, Work work) {
    const uint64_t i = uint64_t(blockIdx.x) * blockDim.x + threadIdx.x;
    if (i < count)
        work(i);
}

/* One thread for each of 0..count. */
template <class Work>
void for_each(uint64_t count, Work work) {
    constexpr int threads = 256;
    for_each_kernel<<<unsigned((count + threads - 1) / threads), threads>>>(count, work);
    check(cudaGetLastError());
}

template <class Test>
__global__ void note_failures(uint64_t count, Test test, int *failed) {
    const uint64_t i = uint64_t(blockIdx.x) * blockDim.x + threadIdx.x;
    if (i < count && !test(i))
        *failed = 1;
}

template <class Test>
void require_each(uint64_t count, const char *what, Test test) {
    const array<int> flag(1);
    int failed;
    check(cudaMemset(flag.data, 0, sizeof failed));
    note_failures<<<unsigned((count + 255) / 256), 256>>>(count, test, flag.data);
    check(cudaMemcpy(&failed, flag.data, sizeof failed, cudaMemcpyDeviceToHost));
    require(!failed, what);
}

/* A one-to-one scrambling, unrelated to the map's hash. */
template <class T>
__host__ __device__ T scrambled(uint64_t i) {
    constexpr int half = 4 * sizeof(T);
    T x = T(i);
    for (const uint64_t odd : {0xd6e8feb86659fd93ULL, 0xca5a826395121157ULL, 0x9fb21c651e98df25ULL})
        x = (x ^ x >> half) * T(odd);
    return x ^ x >> half;
}

/* G rows a second: the median of five runs after a first. `prepare` is not timed. */
template <class Prepare, class Work>
double rate(uint64_t rows, Prepare prepare, Work work) {
    cudaEvent_t start, stop;
    check(cudaEventCreate(&start));
    check(cudaEventCreate(&stop));
    std::vector<float> milliseconds(6);
    for (float &taken : milliseconds) {
        prepare();
        check(cudaEventRecord(start));
        work();
        check(cudaEventRecord(stop));
        check(cudaEventSynchronize(stop));
        check(cudaEventElapsedTime(&taken, start, stop));
    }
    check(cudaEventDestroy(start));
    check(cudaEventDestroy(stop));
    std::sort(milliseconds.begin() + 1, milliseconds.end());
    return double(rows) / milliseconds[milliseconds.size() / 2] / 1e6;
}

template <class Work>
double rate(uint64_t rows, Work work) {
    return rate(rows, [] {}, work);
}
