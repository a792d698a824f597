/* bench-map-cpu [FILTER]: checks and times the rows whose names hold that text.
 * Rates are in M keys or rows a second, the best of a few runs. */
#include "cpu_tables.h"
#include "rows.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <memory>
#include <numeric>

namespace {

using u32 = uint32_t;
using u64 = uint64_t;

constexpr size_t many = 10'000'000;
constexpr int team = 8, runs = 2;

template <class Prepare, class Work>
void column(const char *name, size_t rows, Prepare prepare, Work work, int repeats = runs) {
    using clock = std::chrono::steady_clock;
    std::chrono::duration<double, std::micro> best = std::chrono::hours(1);
    for (int run = 0; run < repeats; ++run) {
        prepare();
        const auto start = clock::now();
        work();
        best = std::min<decltype(best)>(best, clock::now() - start);
    }
    std::printf("\t%s=%.0f", name, double(rows) / best.count());
}

/* One to one, and with no pattern that a hash could gain from. */
template <class T>
T scrambled(u64 number) {
    T bits = T(number);
    for (int round = 0; round < 3; ++round) {
        bits *= T(0xd6e8feb86659fd93);
        bits ^= bits >> 4 * sizeof bits;
    }
    return bits;
}

template <class T, class Make>
array<T> made(size_t count, Make make) {
    array<T> items(count);
    for (size_t i = 0; i < count; ++i)
        items[i] = T(make(i));
    return items;
}

/* Each key is its own value. The hits are the keys in another order. */
template <class T>
struct input {
    array<T> keys, hits, misses;

    template <class Make>
    input(size_t count, Make key)
        : keys(made<T>(count, key)),
          hits(made<T>(count, [&](u64 i) { return key(i * 7'368'787 % count); })),
          misses(made<T>(count, [&](u64 i) { return key(count + i); })) {}
};

template <class T, class Table>
void find_columns(Table &table, const input<T> &in) {
    const size_t count = in.keys.size();
    answers<T> out(count);
    column("Find hit", count, [] {}, [&] { table.find(in.hits, out); });
    require(out.values == in.hits && !std::count(out.found.begin(), out.found.end(), 0),
            "a key was not found");
    column("Find miss", count, [] {}, [&] { table.find(in.misses, out); });
    require(!std::count(out.found.begin(), out.found.end(), 1), "an absent key was found");
}

/* An insert's time includes making the table, as the peers first touch their memory later. */
template <class Table, class T>
void table_columns(const input<T> &in) {
    std::unique_ptr<Table> table;
    const auto insert_column = [&](const char *title, size_t capacity, int repeats) {
        const auto fill = [&] {
            table = std::make_unique<Table>(capacity);
            table->insert(in.keys, in.keys);
        };
        column(title, in.keys.size(), [&] { table.reset(); }, fill, repeats);
    };
    insert_column("Insert", in.keys.size(), runs);
    find_columns(*table, in);
    insert_column("Insert, growing", 0, 1);
    end_row();
}

template <class T>
const input<T> &random_input() {
    static const input<T> in(many, scrambled<T>);
    return in;
}

template <class T>
void peer_rows(const std::string &name) {
    if (starts(name + "khash"))
        table_columns<khash_table<T>>(random_input<T>());
    if (starts(name + "Abseil"))
        table_columns<abseil_table<T>>(random_input<T>());
    if (starts(name + "satom, 1 thread"))
        table_columns<satom_table<T, 1>>(random_input<T>());
    if (starts(name + "satom, 8 threads"))
        table_columns<satom_table<T, team>>(random_input<T>());
}

void pattern_rows() {
    using table = satom_table<u64, team>;
    if (starts("patterns: random"))
        table_columns<table>(random_input<u64>());
    if (starts("patterns: sequential"))
        table_columns<table>(input<u64>(many, [](u64 i) { return i; }));
    if (starts("patterns: multiples of 2^16"))
        table_columns<table>(input<u64>(many, [](u64 i) { return i << 16; }));
    if (starts("patterns: high bits only"))
        table_columns<table>(input<u64>(many, [](u64 i) { return i << 39; }));
    if (starts("patterns: one key repeated"))
        table_columns<table>(input<u64>(many, [](u64 i) { return i < many ? 7 : i; }));
    if (starts("patterns: another map's entries, in read-out order")) {
        input<u64> in = random_input<u64>();
        table source(many);
        u64 count;
        source.insert(in.keys, in.keys);
        check(satom_map_entries(source.stream, source.map, in.keys.data(), nullptr, many, &count));
        table_columns<table>(in);
    }
}

template <class Table>
void group_by_column(const char *name, const array<u32> &keys, size_t groups) {
    const array<u32> ones(keys.size(), 1);
    std::unique_ptr<Table> table;
    column(
        name, keys.size(), [&] { table = std::make_unique<Table>(groups); },
        [&] { table->add(keys, ones); });
    answers<u32> sums(groups);
    table->find(made<u32>(groups, scrambled<u32>), sums);
    require(std::accumulate(sums.values.begin(), sums.values.end(), u64(0)) == keys.size(),
            "the sums are wrong");
}

/* A Zipf distribution of exponent 1.1 comes from inverting its continuous form. */
void group_by_row(const std::string &name, size_t groups, bool is_zipf = false) {
    if (!starts("group-by: " + name))
        return;
    const double tail = 1 - std::pow(double(groups + 1), -0.1);
    const array<u32> keys = made<u32>(many, [&](u64 i) {
        const double uniform = double(scrambled<u64>(i) >> 11) * 0x1p-53;
        const double rank =
            is_zipf ? std::pow(1 - uniform * tail, -10) - 1 : uniform * double(groups);
        return scrambled<u32>(std::min(u64(rank), groups - 1));
    });
    group_by_column<abseil_table<u32>>("Abseil", keys, groups);
    group_by_column<satom_table<u32, 1>>("satom, 1 thread", keys, groups);
    group_by_column<satom_table<u32, team>>("satom, 8 threads", keys, groups);
    end_row();
}

/* A turnover replaces the oldest tenth of the keys, ten times. The look-ups use one thread. */
void turnover_row(const std::string &name, u64 turnovers) {
    if (!starts("turnover: " + name))
        return;
    constexpr size_t count = many / 10, tenth = count / 10;
    u64 oldest = 0;
    const auto key = [&](u64 i) { return scrambled<u32>(oldest + i); };
    satom_table<u32, team> table(count);
    const auto replace_a_tenth = [&] {
        check(satom_map_erase(table.stream, table.map, made<u32>(tenth, key).data(), tenth));
        const array<u32> newest = made<u32>(tenth, [&](u64 i) { return key(count + i); });
        table.insert(newest, newest);
        oldest += tenth;
    };
    const array<u32> first = made<u32>(count, key);
    table.insert(first, first);
    while (oldest < turnovers * count)
        replace_a_tenth();
    check(satom_stream_set_threads(table.stream, 1));
    find_columns(table, input<u32>(count, key));
    const auto turn_over = [&] {
        for (int step = 0; step < 10; ++step)
            replace_a_tenth();
    };
    column("The next turnover", count, [] {}, turn_over, 1);
    end_row();
}

} // namespace

int main(int argc, char **argv) {
    filter = argc > 1 ? argv[1] : "";
    peer_rows<u32>("peers: u32, ");
    peer_rows<u64>("peers: u64, ");
    pattern_rows();
    group_by_row("1 key", 1);
    group_by_row("100 uniform keys", 100);
    group_by_row("1e4 uniform keys", 10'000);
    group_by_row("1e6 uniform keys", 1'000'000);
    group_by_row("1e6 Zipf keys", 1'000'000, true);
    turnover_row("fresh", 0);
    turnover_row("after 100 turnovers", 100);
}
