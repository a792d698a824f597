/* cuco::hyperloglog, whose default hash is that of satom's Spark profile. */
#include "gpu_sketch.h"

#include <cuco/hyperloglog.cuh>

namespace {

template <class T>
struct cuco_sketch : gpu_sketch<T> {
    cuco::hyperloglog<T> sketch;

    explicit cuco_sketch(int precision)
        : sketch(cuco::sketch_size_kb(double(sizeof(int) << precision) / 1024)) {}

    void clear() override { sketch.clear_async(); }
    void add(const T *items, uint64_t count) override { sketch.add_async(items, items + count); }
    double estimate() override { return double(sketch.estimate()); }
};

} // namespace

template <class T>
std::unique_ptr<gpu_sketch<T>> make_cuco_sketch(int precision) {
    return std::make_unique<cuco_sketch<T>>(precision);
}

template std::unique_ptr<gpu_sketch<int32_t>> make_cuco_sketch(int);
template std::unique_ptr<gpu_sketch<int64_t>> make_cuco_sketch(int);
