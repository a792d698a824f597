/* The shapes on a GPU. One kernel plays a round of them, and a second judges it. */
#ifndef LITMUS_SHAPES_CUH
#define LITMUS_SHAPES_CUH

#include "round.cuh"

namespace litmus {

DEFINE_SHAPE_TESTS(static __device__ const shape_test tests[]);

/* One instance's cells, and what its roles saw. */
struct stage {
    const shape_test &test;
    unsigned char *x, *y;
    unsigned *results, stride;

    /* One cell lies next to its neighbours' and the other is scattered; they take turns. */
    __device__ stage(const round &now)
        : test(tests[now.shape_test]), results(now.array(2) + now.instance()),
          stride(now.instances) {
        const unsigned near = now.instance(), far = now.scattered(near);
        x = now.array<unsigned char>(0) + (now.number % 2 ? far : near) * test.cell_bytes;
        y = now.array<unsigned char>(1) + (now.number % 2 ? near : far) * test.cell_bytes;
    }

    __device__ unsigned &seen(size_t role) const { return results[role * stride]; }
};

/* A fence can take a microsecond. Without a late start, a reader would always miss the write that
 * follows one. */
inline __device__ void linger(const round &now) {
    const unsigned longest = now.number / 2 % 2 ? 0 : 64U << now.random(3) % 7;
    const unsigned warp = (blockIdx.x * LANES + threadIdx.x) / 32;
    const long long cycles = longest ? now.random(4 + warp * 0x10000) % longest : 0;
    for (const long long start = clock64(); clock64() - start < cycles;) {
    }
}

template <class Order>
__device__ void play_shape(round now, Order) {
    const stage at(now);
    const auto player = Order::ordered ? at.test.ordered : at.test.twin;
    const unsigned role = now.role();
    now.start_together(at.test.roles);
    linger(now);
    at.seen(role) = player(role, at.x, at.y);
}

/* A cell's first byte holds all of its value. */
inline __device__ void judge_shape(round now) {
    const stage at(now);
    const unsigned seen[MOST_ROLES] = {at.seen(0), at.seen(1), at.seen(2), at.seen(3)};
    now.report(1, at.test.is_weak(seen, *at.x, *at.y));
}

} // namespace litmus

#endif
