// A CUDA program on clang's own atomics, which knows nothing of satom. It prints what it got wrong.
#include <cstdio>

constexpr unsigned blocks = 64, threads = 128, everyone = blocks * threads;

struct State {
    unsigned count, lock, guarded, ticket, relay[blocks], turn, own;
    unsigned char bytes[4];
    float tiny;
    double down;
    long long least;
};

// Out of line, so that the pointer is generic, and may be local.
__device__ __noinline__ unsigned add_anywhere(unsigned *cell, unsigned value) {
    return __atomic_fetch_add(cell, value, __ATOMIC_ACQ_REL);
}

__global__ void update(State *state) {
    __shared__ unsigned in_block;
    const unsigned id = blockIdx.x * threads + threadIdx.x;
    if (threadIdx.x == 0)
        in_block = 0;
    __syncthreads();
    add_anywhere(&in_block, 1);
    __syncthreads();
    if (threadIdx.x == 0)
        atomicAdd(&state->count, in_block);

    unsigned own = id;
    add_anywhere(&own, 2);
    add_anywhere(&state->own, own - id);
    __atomic_fetch_add(&state->bytes[id % 4], id < 400 ? id % 4 : 0, __ATOMIC_RELEASE);
    __atomic_fetch_add(&state->tiny, 0x1p-149F, __ATOMIC_RELAXED);
    __atomic_fetch_sub(&state->tiny, -0x1p-149F, __ATOMIC_SEQ_CST);
    __atomic_fetch_sub(&state->down, 0.5, __ATOMIC_ACQUIRE);
    __atomic_fetch_min(&state->least, -static_cast<long long>(id), __ATOMIC_SEQ_CST);
}

// Only the orders protect these ordinary accesses.
__global__ void synchronize(State *state) {
    for (int round = 0; round < 100; round++) {
        while (__atomic_exchange_n(&state->lock, 1, __ATOMIC_ACQUIRE)) {
        }
        state->guarded++;
        __atomic_store_n(&state->lock, 0, __ATOMIC_RELEASE);
    }
    const unsigned ticket = __atomic_fetch_add(&state->ticket, 1, __ATOMIC_RELAXED);
    while (__atomic_load_n(&state->turn, __ATOMIC_ACQUIRE) != ticket) {
    }
    state->relay[ticket] = ticket ? state->relay[ticket - 1] + 3 : 3;
    __atomic_fetch_add(&state->turn, 1, __ATOMIC_RELEASE);
}

int main() {
    State state = {}, *on_gpu = nullptr;
    cudaMalloc(&on_gpu, sizeof state);
    cudaMemset(on_gpu, 0, sizeof state);
    update<<<blocks, threads>>>(on_gpu);
    synchronize<<<blocks, 1>>>(on_gpu);
    cudaMemcpy(&state, on_gpu, sizeof state, cudaMemcpyDeviceToHost);
    if (const cudaError_t error = cudaGetLastError()) {
        puts(cudaGetErrorString(error));
        return 1;
    }
    int wrong = 0;
    const auto expect = [&wrong](const char *name, double found, double expected) {
        if (found != expected) {
            printf("%s is %g, not %g\n", name, found, expected);
            __atomic_fetch_add(&wrong, 1, __ATOMIC_SEQ_CST); // one for the host's half
        }
    };
    expect("count", state.count, everyone);
    expect("own", state.own, 2 * everyone);
    for (unsigned i = 0; i < 4; i++)
        expect("a byte", state.bytes[i], 100 * i % 256);
    expect("tiny", state.tiny, 2 * everyone * 0x1p-149);
    expect("down", state.down, -0.5 * everyone);
    expect("least", static_cast<double>(state.least), 1.0 - everyone);
    expect("guarded", state.guarded, 100 * blocks);
    expect("relay", state.relay[blocks - 1], 3 * blocks);
    if (!wrong)
        puts("ok");
    return wrong;
}
