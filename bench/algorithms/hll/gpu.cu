/* HyperLogLog on a GPU, beside cuco. Each estimate is checked against the true count. */
#include "../../harness/gpu.cuh"
#include "gpu_sketch.h"

#include <satom/hll.h>

namespace {

constexpr uint64_t many = 1 << 28, zipf_keys = 1 << 24;

template <class T>
struct satom_sketch : gpu_sketch<T> {
    satom_stream *queue = stream();
    satom_hll *sketch = nullptr;

    satom_sketch(int profile, int precision) {
        check(satom_hll_create(queue, profile, precision, &sketch));
    }
    ~satom_sketch() override { satom_hll_destroy(queue, sketch); }

    void clear() override { check(satom_hll_clear(queue, sketch)); }

    void add(const T *items, uint64_t count) override {
        check(satom_hll_add(queue, sketch, sizeof(T) == 4 ? SATOM_I32 : SATOM_I64, items, count));
    }

    double estimate() override {
        double result;
        check(satom_hll_estimate(queue, sketch, &result));
        return result;
    }
};

/* The items are these numbers, scrambled. */
struct pattern {
    const char *name;
    array<uint32_t> numbers{many};
    uint64_t distinct = 0;

    explicit pattern(const char *name) : name(name) {}
};

void count_distinct(pattern &items) {
    const array<uint8_t> flags(many);
    uint8_t *const seen = flags.data;
    const uint32_t *const numbers = items.numbers.data;
    flags.set_bytes(0);
    for_each(many, [=] __device__(uint64_t i) { seen[numbers[i]] = 1; });
    items.distinct = count_where(many, [=] __device__(uint64_t i) { return seen[i] != 0; });
}

template <class T>
void fill_items(const array<T> &items, const uint32_t *numbers) {
    fill(items, [=] __device__(uint64_t i) {
        return sizeof(T) == 4 ? scrambled<uint32_t>(numbers[i]) : scrambled<uint64_t>(numbers[i]);
    });
}

template <class T>
double seconds_to_add(gpu_sketch<T> &sketch, const array<T> &items, uint64_t distinct) {
    const double taken =
        seconds([&] { sketch.clear(); }, [&] { sketch.add(items.data, items.count); });
    /* Six standard errors at the lowest precision here. */
    require(std::abs(sketch.estimate() / double(distinct) - 1) < 0.05, "the estimate is wrong");
    return taken;
}

/* satom's figure, and then cuco's. */
template <class T, class Measure>
std::vector<double> both(const std::string &name, int profile, int precision, Measure measure) {
    std::vector<double> figures(2);
    attempt(name, [&] {
        satom_sketch<T> sketch(profile, precision);
        figures[0] = measure(sketch);
    });
    if (with_peers())
        attempt(name + ", cuco", [&] { figures[1] = measure(*make_cuco_sketch<T>(precision)); });
    return figures;
}

template <class T>
void bulk_row(const std::vector<pattern *> &patterns, int profile, int precision) {
    const std::string name = std::string(profile == SATOM_HLL_SPARK ? "spark" : "datasketches") +
                             ", i" + std::to_string(8 * sizeof(T)) + ", precision " +
                             std::to_string(precision);
    if (!is_wanted(name.c_str()))
        return;
    const array<T> items(many);
    for (const pattern *each : patterns) {
        fill_items(items, each->numbers.data);
        print_row(name, each->name, both<T>(name, profile, precision, [&](gpu_sketch<T> &sketch) {
                      return many * sizeof(T) / seconds_to_add(sketch, items, each->distinct) / 1e9;
                  }));
    }
}

void bulk_rows() {
    pattern distinct("distinct"), zipf("Zipf"), sorted("sorted"), equal("equal");
    fill(distinct.numbers, [] __device__(uint64_t i) { return i; });
    draw_ranks(zipf.numbers, zipf_keys, 1.1);
    fill(sorted.numbers, [] __device__(uint64_t i) { return i / (many / zipf_keys); });
    fill(equal.numbers, [] __device__(uint64_t) { return 7; });
    const std::vector<pattern *> patterns = {&distinct, &zipf, &sorted, &equal};
    for (pattern *each : patterns)
        count_distinct(*each);

    start_table("HyperLogLog on a GPU", "GB/s", "satom\tcuco");
    for (const int precision : {14, 16, 18, 21})
        bulk_row<int64_t>(patterns, SATOM_HLL_SPARK, precision);
    bulk_row<int32_t>(patterns, SATOM_HLL_SPARK, 14);
    bulk_row<int64_t>(patterns, SATOM_HLL_DATASKETCHES, 14);
}

void small_rows() {
    const array<int64_t> items(1'000'000);
    fill(items, [] __device__(uint64_t i) { return scrambled<uint64_t>(i); });
    const auto add = [&](gpu_sketch<int64_t> &sketch) {
        return 1e6 * seconds_to_add(sketch, items, items.count);
    };
    const auto estimate = [&](gpu_sketch<int64_t> &sketch) {
        add(sketch);
        return 1e6 * seconds([] {}, [&] { sketch.estimate(); });
    };
    start_table("HyperLogLog on a GPU, small calls", "µs", "satom\tcuco");
    for (const int precision : {14, 18}) {
        const std::string name = "1 M i64, precision " + std::to_string(precision);
        if (!is_wanted(name.c_str()))
            continue;
        print_row(name, "add", both<int64_t>(name, SATOM_HLL_SPARK, precision, add));
        print_row(name, "estimate", both<int64_t>(name, SATOM_HLL_SPARK, precision, estimate));
    }
}

} // namespace

int main() {
    attempt("HyperLogLog", bulk_rows);
    attempt("HyperLogLog", small_rows);
    return exit_status;
}
