/* The rows of the GPU benchmark, and the one kernel that every contender runs them in. */
#ifndef BENCH_ROWS_CUH
#define BENCH_ROWS_CUH

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <satom/names.h>
#include <type_traits>
#include <vector>

using u128 = unsigned __int128;

constexpr unsigned block_threads = 256;

/* An add whose operand is the constant 1, which shared memory has an instruction of its own for. */
constexpr int add_one = -1;

struct workload {
    void *cells;
    unsigned cell_mask;
    unsigned iterations;
    float up, down; /* the two operands of a float add or mul */
    unsigned *sink;
};

struct kernel_entry {
    const char *contender;
    int op, type, order;
    bool shared, used;
    void (*kernel)(workload);
};

/* Each contender's file adds its kernels before main() starts. */
std::vector<kernel_entry> &kernels();

template <class T>
constexpr bool is_integer = std::is_integral_v<T> || std::is_same_v<T, u128>;

/* Signed integers have rows only for min, as nothing else depends on the sign. */
template <int Op, class T>
constexpr bool has_rows =
    Op == add_one                                  ? std::is_same_v<T, unsigned>
    : std::is_integral_v<T> && std::is_signed_v<T> ? Op == SATOM_OP_MIN
                                                   : Op != SATOM_OP_OR || is_integer<T>;

/* One thread's cells and operands, which the host can replay. */
struct random_stream {
    unsigned state;

    __host__ __device__ explicit random_stream(unsigned thread) : state(thread * 0x9e3779b1U) {
        state = (state ^ state >> 15) * 0x85ebca6bU;
        state ^= state >> 13;
    }
    __host__ __device__ void advance() { state = state * 747796405U + 2891336453U; }
    __host__ __device__ unsigned cell(const workload &work) const {
        return state >> 10 & work.cell_mask;
    }

    template <int Op, class T>
    __host__ __device__ T operand(const workload &work) const {
        const unsigned random = state * 0x2c1b3c6dU ^ state >> 16;
        if constexpr (Op == add_one)
            return T(1);
        else if constexpr (Op == SATOM_OP_CAS)
            return random >> 31 ? T(1) : T(0);
        else if constexpr (Op == SATOM_OP_OR)
            return T(1) << random % (8 * sizeof(T));
        else if constexpr (is_integer<T>)
            return T(int(random) | (Op == SATOM_OP_MUL));
        else if constexpr (Op == SATOM_OP_ADD || Op == SATOM_OP_MUL)
            return random >> 31 ? T(work.up) : T(work.down);
        else
            return T(float(int(random)) * 0x1p-20F);
    }
};

template <class T>
__host__ __device__ unsigned digest(T value) {
    unsigned words[(sizeof value + 3) / 4] = {}, sum = 0;
    memcpy(words, &value, sizeof value);
    for (unsigned word : words)
        sum += word;
    return sum;
}

/* A compare-exchange tries to flip a cell between 0 and 1, so that about half succeed. */
template <class T>
__host__ __device__ T flipped(T value) {
    return digest(value) ? T(0) : T(1);
}

template <int Op, class T>
__host__ __device__ T combined(T old, T value) {
    if constexpr (Op == SATOM_OP_ADD || Op == add_one)
        return old + value;
    else if constexpr (Op == SATOM_OP_MUL)
        return old * value;
    else if constexpr (Op == SATOM_OP_OR && is_integer<T>)
        return old | value;
    else
        return value < old ? value : old;
}

template <class Contender, int Op, class T, int Order, bool Shared, bool Used>
__global__ void __launch_bounds__(block_threads) row_kernel(workload work) {
    extern __shared__ u128 shared_cells[];
    T *const global_cells = static_cast<T *>(work.cells);
    T *const cells = Shared ? reinterpret_cast<T *>(shared_cells) : global_cells;
    if constexpr (Shared) {
        for (unsigned i = threadIdx.x; i <= work.cell_mask; i += block_threads)
            cells[i] = global_cells[i];
        __syncthreads();
    }
    const unsigned thread = blockIdx.x * block_threads + threadIdx.x;
    random_stream random(thread);
    unsigned sum = 0;
#pragma unroll 1
    for (unsigned i = 0; i < work.iterations; ++i) {
        random.advance();
        const T old = Contender::template run<Op == add_one ? SATOM_OP_ADD : Op, Order,
                                              Shared ? SATOM_BLOCK : SATOM_DEVICE, Used>(
            cells + random.cell(work), random.operand<Op, T>(work));
        sum += Used ? digest(old) : 0;
    }
    if constexpr (Used)
        work.sink[thread] = sum;
    /* The check, which runs one block, reads the cells back. */
    if (Shared && gridDim.x == 1) {
        __syncthreads();
        for (unsigned i = threadIdx.x; i <= work.cell_mask; i += block_threads)
            global_cells[i] = cells[i];
    }
}

/* The linter learns no more from 13 types than from 2, and would take minutes. */
#ifdef __clang_analyzer__
#define BENCH_TYPES(X) X(unsigned, SATOM_U32) X(__half, SATOM_F16)
#else
#define BENCH_TYPES(X)                                                                             \
    X(signed char, SATOM_I8)                                                                       \
    X(unsigned char, SATOM_U8)                                                                     \
    X(short, SATOM_I16)                                                                            \
    X(unsigned short, SATOM_U16)                                                                   \
    X(int, SATOM_I32)                                                                              \
    X(unsigned, SATOM_U32)                                                                         \
    X(long long, SATOM_I64)                                                                        \
    X(unsigned long long, SATOM_U64)                                                               \
    X(u128, SATOM_U128)                                                                            \
    X(__half, SATOM_F16)                                                                           \
    X(__nv_bfloat16, SATOM_BF16)                                                                   \
    X(float, SATOM_F32)                                                                            \
    X(double, SATOM_F64)
#endif

template <class Contender, int Op, class T, int Order, bool Used>
void enter_kernels(int type) {
    constexpr bool exists = has_rows<Op, T> && Op != (Used ? SATOM_OP_STORE : SATOM_OP_LOAD);
    if constexpr (exists && Contender::template has < Op == add_one ? SATOM_OP_ADD : Op, T,
                  Order >) {
        kernels().push_back({Contender::name, Op, type, Order, false, Used,
                             row_kernel<Contender, Op, T, Order, false, Used>});
        if constexpr (Contender::serves_shared_memory)
            kernels().push_back({Contender::name, Op, type, Order, true, Used,
                                 row_kernel<Contender, Op, T, Order, true, Used>});
    }
}

template <class Contender, int Op>
void enter_operation() {
#define ENTER(T, type)                                                                             \
    enter_kernels<Contender, Op, T, SATOM_RELAXED, false>(type);                                   \
    enter_kernels<Contender, Op, T, SATOM_RELAXED, true>(type);                                    \
    enter_kernels<Contender, Op, T, SATOM_SEQ_CST, false>(type);                                   \
    enter_kernels<Contender, Op, T, SATOM_SEQ_CST, true>(type);
    BENCH_TYPES(ENTER)
#undef ENTER
}

/* clang-format off */
#define BENCH_OPERATIONS(X)                                                     \
    X(SATOM_OP_ADD) X(add_one) X(SATOM_OP_MIN) X(SATOM_OP_OR) X(SATOM_OP_MUL)   \
    X(SATOM_OP_EXCHANGE) X(SATOM_OP_CAS) X(SATOM_OP_LOAD) X(SATOM_OP_STORE)
/* clang-format on */

template <class Contender>
struct entrant {
    entrant() noexcept {
#define ENTER(op) enter_operation<Contender, op>();
        BENCH_OPERATIONS(ENTER)
#undef ENTER
    }
};

#endif
