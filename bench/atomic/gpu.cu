/* bench-atomic-gpu [TEXT]...: checks and times the rows whose names hold every text, with every
 * contender. Prints a line for each: the row, its size, and then contender=operations per second.
 */
#include "rows.cuh"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>

std::vector<kernel_entry> &kernels() {
    static std::vector<kernel_entry> all;
    return all;
}

namespace {

constexpr float row_milliseconds = 2;
constexpr int repeats = 5, blocks_per_multiprocessor = 4;
constexpr unsigned most_cells = 4 << 20;

struct placement {
    const char *name;
    unsigned cells;
    bool shared;
    /* A CAS loop's time grows with the square of the threads on a cell, so other rows shrink their
     * grid to fit. This one keeps the whole grid, and can take a peer over a second. */
    bool crowd;
};
constexpr placement placements[] = {
    {"global-1", 1, false, false},           {"global-1024", 1024, false, false},
    {"global-4M", most_cells, false, false}, {"shared-1", 1, true, false},
    {"shared-1024", 1024, true, false},      {"crowd", 1, false, true}};

void check(cudaError_t error, const char *call) {
    if (error != cudaSuccess) {
        std::fprintf(stderr, "%s: %s\n", call, cudaGetErrorString(error));
        std::exit(1);
    }
}
#define CHECK(call) check(call, #call)

struct bench {
    std::vector<const char *> wanted;
    unsigned full_grid;
    workload buffers;
    cudaEvent_t start, stop;
};

bool is_wanted(const bench &bench, const std::string &name) {
    return std::all_of(bench.wanted.begin(), bench.wanted.end(),
                       [&](const char *text) { return strcasestr(name.c_str(), text); });
}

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
void time_row(const bench &bench, const std::string &name, const placement &place,
              const std::vector<kernel_entry> &entries) {
    for (const kernel_entry &entry : entries) {
        if (!is_right<Op, T>(bench, entry)) {
            std::fprintf(stderr, "%s: wrong result with %s\n", name.c_str(), entry.contender);
            std::exit(1);
        }
    }

    workload work = bench.buffers;
    work.cell_mask = place.cells - 1;
    work.iterations = 1;
    work.up = Op == SATOM_OP_MUL ? 1 + 0x1p-7F : 1;
    work.down = Op == SATOM_OP_MUL ? 1 - 0x1p-7F : -1;
    unsigned blocks = place.cells == 1 && !place.shared && !place.crowd ? 8 : bench.full_grid;
    /* Grows the grid, and then the loop, until the slowest contender takes long enough. */
    for (bool grown = !place.crowd; grown;) {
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
    std::vector<std::vector<float>> times(entries.size());
    for (int repeat = 0; repeat < repeats; ++repeat)
        for (size_t i = 0; i < entries.size(); ++i)
            if (times[i].empty() || times[i][0] < 50 * row_milliseconds)
                times[i].push_back(milliseconds<Op, T>(bench, entries[i], blocks, work));

    const double operations = double(blocks) * block_threads * work.iterations;
    std::printf("%s %ux%u", name.c_str(), blocks * block_threads, work.iterations);
    for (size_t i = 0; i < entries.size(); ++i) {
        std::sort(times[i].begin(), times[i].end());
        std::printf(" %s=%.4g", entries[i].contender,
                    operations / times[i][times[i].size() / 2] * 1e3);
    }
    std::printf("\n");
    std::fflush(stdout);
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
void time_rows(const bench &bench, int type) {
    const bool crowds = Op == SATOM_OP_MUL || (Op == SATOM_OP_ADD && sizeof(T) < 4);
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
                                         (used ? "used " : "unused ") + place.name;
                const bool exists = !place.crowd || (crowds && order == SATOM_RELAXED && !used);
                if (exists && !entries.empty() && is_wanted(bench, name))
                    time_row<Op, T>(bench, name, place, entries);
            }
}

template <int Op>
void time_operation(const bench &bench) {
#define TIME_TYPE(T, type)                                                                         \
    if constexpr (has_rows<Op, T>)                                                                 \
        time_rows<Op, T>(bench, type);
    BENCH_TYPES(TIME_TYPE)
}

} // namespace

int main(int argc, char **argv) {
    cudaDeviceProp device;
    if (cudaGetDeviceProperties(&device, 0) != cudaSuccess || device.major < 9) {
        std::fprintf(stderr, "there is no GPU of sm_90 or later, which the 16-byte rows need\n");
        return 77;
    }
    bench bench = {};
    bench.wanted.assign(argv + 1, argv + argc);
    bench.full_grid = blocks_per_multiprocessor * device.multiProcessorCount;
    CHECK(cudaMalloc(&bench.buffers.cells, most_cells * sizeof(u128)));
    CHECK(cudaMalloc(&bench.buffers.sink, sizeof(unsigned) * bench.full_grid * block_threads));
    CHECK(cudaEventCreate(&bench.start));
    CHECK(cudaEventCreate(&bench.stop));
    std::printf("# %s, CUDA %d.%d\n", device.name, CUDART_VERSION / 1000,
                CUDART_VERSION % 1000 / 10);
#define TIME_OPERATION(op) time_operation<op>(bench);
    BENCH_OPERATIONS(TIME_OPERATION)
    return 0;
}
