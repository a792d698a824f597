/* What all the kernels share. */
#ifndef LITMUS_ROUND_CUH
#define LITMUS_ROUND_CUH

#include "launch.h"

namespace litmus {

struct round : round_setup {
    template <class T = unsigned>
    __device__ T *array(size_t which) const {
        return reinterpret_cast<T *>(memory + which * instances);
    }

    /* The same number in every thread, and a new one each round. */
    __device__ unsigned random(unsigned salt) const {
        unsigned x = (number * 8 + salt + 1) * 0x9e3779b1U;
        x = (x ^ x >> 15) * 0x2c1b3c6dU;
        return x ^ x >> 16;
    }

    /* A permutation. It spreads a warp's accesses over many cache lines, so that they finish at
     * different times. */
    __device__ unsigned scattered(unsigned instance) const {
        return (instance * (random(0) | 1) + random(1)) & (instances - 1);
    }

    __device__ unsigned groups() const { return instances / LANES; }
    __device__ unsigned role() const { return blockIdx.x / groups(); }

    /* Partners change each round, and with them the distance between their processors. */
    __device__ unsigned group() const { return (blockIdx.x + role() * random(2)) % groups(); }
    __device__ unsigned instance() const { return group() * LANES + threadIdx.x; }

    __device__ void start_together(unsigned roles) const {
        if (threadIdx.x == 0) {
            unsigned *arrived = array(WORDS_PER_INSTANCE) + size_t{LANES} * group();
            satom_store_add(arrived, 1U, SATOM_RELAXED, SATOM_DEVICE);
            for (int polls = 0; polls < 1000; ++polls)
                if (satom_load(arrived, SATOM_RELAXED, SATOM_DEVICE) == roles)
                    break;
        }
        __syncthreads();
    }

    /* Every thread of the block calls this, once. */
    __device__ void report(unsigned ran, unsigned weak, bool stalled = false) const {
        __shared__ unsigned block_ran;
        if (threadIdx.x == 0)
            block_ran = 0;
        __syncthreads();
        atomicAdd(&block_ran, ran);
        __syncthreads();
        if (threadIdx.x == 0)
            atomicAdd(&totals->instances, block_ran);
        if (weak != 0)
            atomicAdd(&totals->weak, weak);
        if (stalled)
            atomicAdd(&totals->stalls, 1);
    }
};

template <bool Ordered>
struct orders {
    static constexpr bool ordered = Ordered;
    LITMUS_ORDERS(Ordered);
};

} // namespace litmus

#endif
