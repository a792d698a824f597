/* Checks and times the kernels that the contenders have entered. */
#include "timing.h"

#include "../harness/rows.h"
#include "rows.cuh"

#include <algorithm>
#include <string>

std::vector<kernel_entry> &kernels() {
    static std::vector<kernel_entry> all;
    return all;
}

namespace {

constexpr float row_milliseconds = 1;
constexpr int repeats = 5, blocks_per_multiprocessor = 4;
constexpr unsigned most_cells = 4 << 20;

struct placement {
    const char *name;
    unsigned cells;
    bool shared;
    /* A CAS loop's time grows with the square of the threads on a cell, so other rows shrink their
     * grid to fit. This one keeps the whole grid, and can take a peer over a second. */
    bool whole_grid;
};
constexpr placement placements[] = {
    {"global-1", 1, false, false},           {"global-1024", 1024, false, false},
    {"global-4M", most_cells, false, false}, {"shared-1", 1, true, false},
    {"shared-1024", 1024, true, false},      {"whole-grid", 1, false, true}};

void check(cudaError_t error, const char *call) {
    if (error != cudaSuccess) {
        std::fprintf(stderr, "%s: %s\n", call, cudaGetErrorString(error));
        std::exit(1);
    }
}
#define CHECK(call) check(call, #call)

struct bench {
    atomic_table table;
    bool failed;
    unsigned full_grid;
    workload buffers;
    cudaEvent_t start, stop;
};

template <class T>
__global__ void fill(T *cells, unsigned count, T value) {
    for (unsigned i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x)
        cells[i] = value;
}

template <int Op, class T>
T first_value() {
    return Op == SATOM_OP_MIN ? T(127) : Op == SATOM_OP_MUL || Op == SATOM_OP_LOAD ? T(1) : T(0);
}

template <int Op, class T>
float milliseconds(const bench &bench, const kernel_entry &entry, unsigned blocks, workload work) {
    fill<<<bench.full_grid, block_threads>>>(static_cast<T *>(work.cells), work.cell_mask + 1,
                                             first_value<Op, T>());
    CHECK(cudaEventRecord(bench.start));
    entry.kernel<<<blocks, block_threads, entry.shared ? (work.cell_mask + 1) * sizeof(T) : 0>>>(
        work);
    CHECK(cudaGetLastError());
    CHECK(cudaEventRecord(bench.stop));
    CHECK(cudaEventSynchronize(bench.stop));
    float elapsed = 0;
    CHECK(cudaEventElapsedTime(&elapsed, bench.start, bench.stop));
    return elapsed;
}

/* Runs the kernel small enough, and on such operands, that floats stay exact in any order. */
template <int Op, class T>
bool is_right(const bench &bench, const kernel_entry &entry) {
    constexpr unsigned cells = 128, iterations = 3;
    const workload work = {bench.buffers.cells, cells - 1, iterations, 2, -1, bench.buffers.sink};
    milliseconds<Op, T>(bench, entry, 1, work);
    T found[cells];
    unsigned sums[block_threads];
    CHECK(cudaMemcpy(found, work.cells, sizeof found, cudaMemcpyDeviceToHost));
    CHECK(cudaMemcpy(sums, work.sink, sizeof sums, cudaMemcpyDeviceToHost));

    /* Where the order decides, a cell must hold one of the values that it was sent. */
    std::vector<T> model(cells, first_value<Op, T>());
    std::vector<bool> settled(cells, false);
    bool right = true;
    for (unsigned thread = 0; thread < block_threads; ++thread) {
        random_stream random(thread);
        for (unsigned i = 0; i < iterations; ++i) {
            random.advance();
            const unsigned cell = random.cell(work);
            const T value = random.operand<Op, T>(work);
            if constexpr (SATOM_IS_ARITHMETIC(Op) || Op == add_one) {
                model[cell] = combined<Op>(model[cell], value);
            } else if (Op != SATOM_OP_LOAD && !settled[cell]) {
                model[cell] = Op == SATOM_OP_CAS ? flipped(value) : value;
                settled[cell] = model[cell] == found[cell];
            }
        }
        right &= Op != SATOM_OP_LOAD || sums[thread] == iterations * digest(model[0]);
    }
    return right && std::equal(model.begin(), model.end(), found);
}

template <int Op, class T>
void time_row(bench &bench, const std::string &name, const placement &place,
              const std::vector<kernel_entry> &entries) {
    for (const kernel_entry &entry : entries) {
        if (!is_right<Op, T>(bench, entry)) {
            std::fprintf(stderr, "%s: wrong result with %s\n", name.c_str(), entry.contender);
            bench.failed = true;
            return;
        }
    }

    workload work = bench.buffers;
    work.cell_mask = place.cells - 1;
    work.iterations = 1;
    work.up = Op == SATOM_OP_MUL ? 1 + 0x1p-7F : 1;
    work.down = Op == SATOM_OP_MUL ? 1 - 0x1p-7F : -1;
    unsigned blocks = place.cells == 1 && !place.shared && !place.whole_grid ? 8 : bench.full_grid;
    /* Grows the grid, and then the loop, until the slowest contender takes long enough. */
    for (bool grown = !place.whole_grid; grown;) {
        float slowest = 0;
        for (const kernel_entry &entry : entries)
            slowest = std::max(slowest, milliseconds<Op, T>(bench, entry, blocks, work));
        const float room = row_milliseconds / slowest;
        grown = room > 2;
        if (blocks < bench.full_grid)
            blocks = grown ? std::min(2 * blocks, bench.full_grid) : blocks;
        else
            work.iterations = std::max(1U, unsigned(float(work.iterations) * room));
    }

    /* The contenders take turns, so that a drifting clock favours none. */
    std::vector<std::vector<double>> times(entries.size());
    for (int repeat = 0; repeat < repeats; ++repeat)
        for (size_t i = 0; i < entries.size(); ++i)
            if (times[i].empty() || times[i][0] < 50 * row_milliseconds)
                times[i].push_back(milliseconds<Op, T>(bench, entries[i], blocks, work));

    const double operations = double(blocks) * block_threads * work.iterations;
    std::vector<double> rates(bench.table.columns.size());
    for (size_t column = 0; column < rates.size(); ++column)
        for (size_t i = 0; i < entries.size(); ++i)
            if (bench.table.columns[column].contender == entries[i].contender)
                rates[column] = operations / median(times[i].data(), times[i].size()) / 1e6;
    print_row(name, place.name, rates);
}

std::string word_for(int op, int type) {
    std::string words = op == add_one ? "add_one " : "";
#define OP_WORD(constant, word, ...) words += op == (constant) ? word " " : "";
    SATOM_OPERATIONS(OP_WORD)
#define TYPE_WORD(constant, word, ...) words += type == (constant) ? word " " : "";
    SATOM_TYPES(TYPE_WORD)
    return words;
}

template <int Op, class T>
void time_rows(bench &bench, int type) {
    constexpr bool has_whole_grid =
        Op == SATOM_OP_MUL ? sizeof(T) == 2 || sizeof(T) == 4 : Op == SATOM_OP_ADD && sizeof(T) < 4;
    for (int order : {SATOM_RELAXED, SATOM_SEQ_CST})
        for (bool used : {false, true})
            for (const placement &place : placements) {
                std::vector<kernel_entry> entries;
                for (const kernel_entry &entry : kernels())
                    if (entry.op == Op && entry.type == type && entry.order == order &&
                        entry.used == used && entry.shared == place.shared)
                        entries.push_back(entry);
                const std::string name = word_for(Op, type) +
                                         (order == SATOM_RELAXED ? "relaxed " : "seq_cst ") +
                                         (used ? "used" : "unused");
                const bool exists =
                    !place.whole_grid || (has_whole_grid && order == SATOM_RELAXED && !used);
                const std::string &only = bench.table.only_placement;
                if (exists && !entries.empty() && (only.empty() || only == place.name) &&
                    is_wanted((name + " " + place.name).c_str()))
                    time_row<Op, T>(bench, name, place, entries);
            }
}

template <int Op>
void time_operation(bench &bench) {
#define TIME_TYPE(T, type)                                                                         \
    if constexpr (has_rows<Op, T>)                                                                 \
        time_rows<Op, T>(bench, type);
    BENCH_TYPES(TIME_TYPE)
}

} // namespace

int time_atomics(const atomic_table &table) {
    cudaDeviceProp device;
    if (cudaGetDeviceProperties(&device, 0) != cudaSuccess || device.major < 9) {
        std::fprintf(stderr, "there is no GPU of sm_90 or later, which the 16-byte rows need\n");
        return LEFT_OUT;
    }
    bench bench = {};
    bench.table = table;
    bench.full_grid = blocks_per_multiprocessor * device.multiProcessorCount;
    CHECK(cudaMalloc(&bench.buffers.cells, most_cells * sizeof(u128)));
    CHECK(cudaMalloc(&bench.buffers.sink, sizeof(unsigned) * bench.full_grid * block_threads));
    CHECK(cudaEventCreate(&bench.start));
    CHECK(cudaEventCreate(&bench.stop));
    std::string headings;
    for (const atomic_table::column &column : table.columns)
        headings += (headings.empty() ? "" : "\t") + column.heading;
    start_table(table.title, "G/s", headings.c_str());
#define TIME_OPERATION(op) time_operation<op>(bench);
    BENCH_OPERATIONS(TIME_OPERATION)
    return bench.failed;
}
