/* bench-map-gpu [FILTER]: checks and times the rows whose names hold that text.
 * Rates are in G keys or rows a second. */
#include "gpu_tools.cuh"
#include "rows.h"

#include <cmath>
#include <memory>
#include <numeric>

namespace {

constexpr uint64_t many = 100'000'000;
constexpr int no_gpu = 77;

void column(const char *name, double figure) {
    std::printf("\t%s=%.1f", name, figure);
}

/* Visits 0..count once each in any `count` steps, far from the order of insertion. */
__device__ uint64_t shuffled(uint64_t i, uint64_t count) {
    return i * 2654435761 % count;
}

template <class T>
struct pairs {
    array<T> keys{many}, values{many};
    array<uint8_t> found{many};

    /* Key number i has the value ~key. */
    template <class KeyAt>
    void make(uint64_t count, KeyAt key_at) const {
        for_each(count, [=, k = keys.data, v = values.data] __device__(uint64_t i) {
            k[i] = key_at(i);
            v[i] = ~k[i];
        });
    }

    double find(const map<T> &in, bool expected) const {
        const double figure = rate(many, [&] {
            check(satom_map_find(stream(), in.handle, keys.data, many, values.data, found.data));
        });
        require_answers(expected);
        return figure;
    }

    void require_answers(bool expected) const {
        require_each(many, "a find is wrong",
                     [=, k = keys.data, v = values.data, f = found.data] __device__(uint64_t i) {
                         return f[i] == expected && v[i] == (expected ? ~k[i] : 0);
                     });
    }
};

template <class T>
struct random_keys {
    uint64_t first = 0;
    __device__ T operator()(uint64_t i) const { return scrambled<T>(first + i); }
};

template <class T>
struct spaced_keys {
    int shift;
    __device__ T operator()(uint64_t i) const { return T(i) << shift; }
};

/* The keys from number `count` on are absent. */
template <class T, class KeyAt>
void time_finds(const pairs<T> &rows, const map<T> &in, uint64_t count, KeyAt key_at) {
    rows.make(many, [=] __device__(uint64_t i) { return key_at(shuffled(i, count)); });
    column("find hit", rows.find(in, true));
    rows.make(many, [=] __device__(uint64_t i) { return key_at(count + i); });
    column("find miss", rows.find(in, false));
}

template <class T>
void time_insert(const pairs<T> &rows, const map<T> &into, uint64_t count, uint64_t distinct) {
    column("insert", rate(
                         count, [&] { into.clear(); },
                         [&] { into.insert(rows.keys.data, rows.values.data, count); }));
    require(into.size() == distinct, "an insert left the wrong size");
}

template <class T, class KeyAt = random_keys<T>>
void bulk_row(const std::string &name, uint64_t count, double load, KeyAt key_at = {}) {
    if (!starts(name))
        return;
    const pairs<T> rows;
    const map<T> table(count, load);
    rows.make(count, key_at);
    time_insert(rows, table, count, count);
    time_finds(rows, table, count, key_at);
    end_row();
}

using u32 = satom_u32;
using u64 = satom_u64;

void one_key_row() {
    if (!starts("other: 100 M u32, one key repeated"))
        return;
    const pairs<u32> rows;
    const map<u32> table(many, 0.5);
    rows.make(many, [] __device__(uint64_t) { return 7; });
    time_insert(rows, table, many, 1);
    column("find hit", rows.find(table, true));
    end_row();
}

/* Both maps have one seed, and the second starts empty and takes the entries in 100 batches. */
void refill_row(const std::string &name, bool in_read_out_order) {
    if (!starts(name))
        return;
    const pairs<u32> rows;
    rows.make(many, random_keys<u32>());
    satom_map_options options = {sizeof options, SATOM_U32, SATOM_U32, 0, 0, 1, 0};
    map<u32> table(0, 0);
    const auto renew = [&] {
        check(satom_map_destroy(stream(), table.handle));
        check(satom_map_create(stream(), &options, &table.handle));
    };
    renew();
    if (uint64_t count; in_read_out_order) {
        table.insert(rows.keys.data, rows.values.data, many);
        check(satom_map_entries(stream(), table.handle, rows.keys.data, rows.values.data, many,
                                &count));
    }
    column("insert", rate(many, renew, [&] {
               for (uint64_t done = 0; done < many; done += many / 100)
                   table.insert(rows.keys.data + done, rows.values.data + done, many / 100);
           }));
    require(table.size() == many, "a growing map has the wrong size");
    end_row();
}

/* An insert that can assume less than one into a cleared map of the right size. */
void start_row(const std::string &name, uint64_t capacity, double load, uint64_t entries) {
    if (!starts(name))
        return;
    const pairs<u32> rows;
    rows.make(many, random_keys<u32>());
    std::unique_ptr<map<u32>> table;
    const auto renew = [&] {
        table.reset();
        table = std::make_unique<map<u32>>(capacity, load);
        table->insert(rows.keys.data, rows.values.data, entries);
    };
    column("insert", rate(many - entries, renew, [&] {
               table->insert(rows.keys.data + entries, rows.values.data + entries, many - entries);
           }));
    require(table->size() == many, "an insert left the wrong size");
    end_row();
}

/* Each step erases the oldest tenth of the keys and inserts as many new ones. */
void turnover_row(const std::string &name, uint64_t turnovers) {
    constexpr uint64_t count = 10'000'000, step = count / 10;
    if (!starts(name))
        return;
    const pairs<u32> rows;
    const map<u32> table(count, 0);
    uint64_t oldest = 0;
    const auto retire = [&] {
        rows.make(step, random_keys<u32>{oldest});
        check(satom_map_erase(stream(), table.handle, rows.keys.data, step));
        rows.make(step, random_keys<u32>{oldest + count});
        oldest += step;
    };
    const auto replace = [&] { table.insert(rows.keys.data, rows.values.data, step); };
    rows.make(count, random_keys<u32>());
    table.insert(rows.keys.data, rows.values.data, count);
    while (oldest < turnovers * count) {
        retire();
        replace();
    }
    time_finds(rows, table, count, random_keys<u32>{oldest});
    column("insert", rate(step, retire, replace));
    end_row();
}

void per_thread_rows() {
    if (!starts("per thread: 100 M u32, load 0.5"))
        return;
    const pairs<u32> rows;
    const map<u32> table(many, 0.5);
    satom_map_view view;
    check(satom_map_get_view(table.handle, &view));
    u32 *keys = rows.keys.data, *values = rows.values.data;
    uint8_t *found = rows.found.data;

    rows.make(many, random_keys<u32>());
    const auto insert = [=] __device__(uint64_t i) {
        satom_map_insert_item(view, &keys[i], &values[i]);
    };
    column("insert", rate(many, [&] { table.clear(); }, [&] { for_each(many, insert); }));
    require(table.size() == many, "the threads left the wrong size");

    const auto find = [=] __device__(uint64_t i) {
        u32 value = 0;
        found[i] = satom_map_find_item(view, &keys[i], &value) == SATOM_MAP_EXISTS;
        values[i] = value;
    };
    for (const bool present : {true, false}) {
        rows.make(many, [=] __device__(uint64_t i) {
            return scrambled<u32>(present ? shuffled(i, many) : many + i);
        });
        column(present ? "find hit" : "find miss", rate(many, [&] { for_each(many, find); }));
        rows.require_answers(present);
    }

    /* The card's own rates, over as many bytes as the table has. */
    constexpr uint64_t words = 2 * many;
    const array<u64> memory(words);
    const auto word_for = [=, at = memory.data] __device__(uint64_t i) {
        return at + __umulhi(scrambled<u32>(i), words);
    };
    const auto clear = [&] { check(cudaMemset(memory.data, 0, words * sizeof(u64))); };
    const auto read = [=] __device__(uint64_t i) {
        if (*word_for(i) != 0)
            found[0] = 0;
    };
    const auto swap = [=] __device__(uint64_t i) {
        if (atomicCAS(word_for(i), 0, i + 1) == ~0ULL)
            found[0] = 0;
    };
    column("random read", rate(many, clear, [&] { for_each(many, read); }));
    column("random CAS", rate(many, clear, [&] { for_each(many, swap); }));
    end_row();
}

/* Key number k is drawn with weight (k + 1)^-exponent. */
void draw_keys(u32 *keys, u32 distinct, double exponent) {
    std::vector<double> below(distinct);
    double total = 0;
    for (u32 k = 0; k < distinct; ++k)
        below[k] = total += std::pow(k + 1, -exponent);
    const array<double> bounds(distinct);
    check(cudaMemcpy(bounds.data, below.data(), distinct * sizeof(double), cudaMemcpyHostToDevice));
    for_each(many, [=, bounds = bounds.data] __device__(uint64_t i) {
        const double point = double(scrambled<u64>(i) >> 11) * 0x1p-53 * total;
        u32 low = 0;
        for (u32 high = distinct - 1; low < high;)
            if (const u32 middle = (low + high) / 2; bounds[middle] <= point)
                low = middle + 1;
            else
                high = middle;
        keys[i] = scrambled<u32>(low);
    });
}

void group_by_row(const std::string &name, u32 distinct, double exponent) {
    if (!starts(name))
        return;
    const pairs<u32> rows;
    const map<u32> table(distinct, 0);
    draw_keys(rows.keys.data, distinct, exponent);
    for_each(many, [values = rows.values.data] __device__(uint64_t i) { values[i] = i % 16; });
    const auto apply = [&](satom_op op) {
        return rate(
            many, [&] { table.clear(); },
            [&] {
                check(satom_map_apply(stream(), table.handle, op, rows.keys.data, rows.values.data,
                                      many));
            });
    };
    const double max_rate = apply(SATOM_OP_MAX);
    column("sum", apply(SATOM_OP_ADD));
    column("max", max_rate);

    uint64_t count;
    check(satom_map_entries(stream(), table.handle, nullptr, rows.values.data, distinct, &count));
    std::vector<u32> sums(count);
    check(cudaMemcpy(sums.data(), rows.values.data, count * sizeof(u32), cudaMemcpyDeviceToHost));
    require(std::accumulate(sums.begin(), sums.end(), uint64_t(0)) == many / 16 * 120,
            "a group-by lost rows");
    end_row();
}

} // namespace

int main(int argc, char **argv) {
    if (int gpus; satom_cuda_device_count(&gpus) != SATOM_OK)
        return no_gpu;
    if (argc > 1)
        filter = argv[1];
    bulk_row<u32>("bulk: 100 M u32, load 0.5", many, 0.5);
    bulk_row<u32>("bulk: 100 M u32, load 0.9", many, 0.9);
    bulk_row<u64>("bulk: 100 M u64, load 0.5", many, 0.5);
    bulk_row<u64>("bulk: 100 M u64, load 0.9", many, 0.9);
    bulk_row<u32>("bulk: 1 M u32, load 0.5", many / 100, 0.5);
    bulk_row<u32>("bulk: 1 M u32, load 0.9", many / 100, 0.9);

    constexpr double zipf = 1.1;
    group_by_row("group-by: 1 key", 1, 0);
    group_by_row("group-by: 100 uniform keys", 100, 0);
    group_by_row("group-by: 1e4 uniform keys", 10'000, 0);
    group_by_row("group-by: 1e6 uniform keys", 1'000'000, 0);
    group_by_row("group-by: 100 Zipf keys", 100, zipf);
    group_by_row("group-by: 1e4 Zipf keys", 10'000, zipf);
    group_by_row("group-by: 1e6 Zipf keys", 1'000'000, zipf);

    per_thread_rows();

    bulk_row<u32>("other: 100 M u32, sequential", many, 0.5, spaced_keys<u32>{0});
    bulk_row<u32>("other: 100 M u32, multiples of 16", many, 0.5, spaced_keys<u32>{4});
    bulk_row<u64>("other: 100 M u64, high bits only", many, 0.5, spaced_keys<u64>{36});
    check(satom_stream_set_scratch_limit(stream(), 0));
    bulk_row<u32>("other: 100 M u32, load 0.5, no scratch", many, 0.5);
    bulk_row<u32>("other: 100 M u32, load 0.9, no scratch", many, 0.9);
    check(satom_stream_set_scratch_limit(stream(), UINT64_MAX));
    one_key_row();
    start_row("other: 100 M u32, into a map that has an entry", many, 0.5, 1);
    start_row("other: 100 M u32, growing from empty", 0, 0, 0);
    refill_row("other: 100 batches of 1 M u32, growing, random order", false);
    refill_row("other: 100 batches of 1 M u32, growing, read-out order", true);
    turnover_row("other: 10 M u32, fresh", 0);
    turnover_row("other: 10 M u32, after 100 turnovers", 100);
}
