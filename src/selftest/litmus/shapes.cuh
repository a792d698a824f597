/* The classic shapes, on two cells x and y. One kernel runs them, and a second judges the round. */
#ifndef LITMUS_SHAPES_CUH
#define LITMUS_SHAPES_CUH

#include "round.cuh"

namespace litmus {

/* One instance's cells, and the values that its threads read. */
template <class Access>
struct stage {
    using cell = typename Access::cell;
    cell *x, *y;
    unsigned *results, stride;

    /* One cell lies next to its neighbours' and the other is scattered; they take turns. */
    __device__ stage(const round &now, unsigned instance)
        : x(now.array<cell>(0) + (now.number % 2 ? now.scattered(instance) : instance)),
          y(now.array<cell>(1) + (now.number % 2 ? instance : now.scattered(instance))),
          results(now.array(2) + instance), stride(now.instances) {}

    __device__ unsigned &seen(size_t which) const { return results[which * stride]; }

    template <int FirstOrder, int SecondOrder>
    __device__ void read_both(cell *first, cell *second, unsigned into) const {
        const unsigned earlier = Access::template read<FirstOrder>(first);
        const unsigned later = Access::template read<SecondOrder>(second);
        seen(into) = earlier;
        seen(into + 1) = later;
    }
};

struct message_passing {
    static constexpr unsigned roles = 2;

    template <class Order, class Access>
    static __device__ void play(unsigned role, const stage<Access> &at) {
        if (role == 0) {
            Access::template write<SATOM_RELAXED>(at.x, 1);
            Access::template write<Order::release>(at.y, 1);
        } else {
            at.template read_both<Order::acquire, SATOM_RELAXED>(at.y, at.x, 0);
        }
    }

    template <class Access>
    static __device__ bool is_weak(const stage<Access> &at) {
        return at.seen(0) == 1 && at.seen(1) == 0;
    }
};

struct store_buffering {
    static constexpr unsigned roles = 2;

    template <class Order, class Access>
    static __device__ void play(unsigned role, const stage<Access> &at) {
        Access::template write<Order::seq_cst>(role == 0 ? at.x : at.y, 1);
        at.seen(role) = Access::template read<Order::seq_cst>(role == 0 ? at.y : at.x);
    }

    template <class Access>
    static __device__ bool is_weak(const stage<Access> &at) {
        return at.seen(0) == 0 && at.seen(1) == 0;
    }
};

/* Two readers see two independent writes in opposite orders. */
struct iriw {
    static constexpr unsigned roles = 4;

    template <class Order, class Access>
    static __device__ void play(unsigned role, const stage<Access> &at) {
        const auto first = role % 2 ? at.x : at.y, second = role % 2 ? at.y : at.x;
        if (role < 2)
            Access::template write<Order::seq_cst>(first, 1);
        else
            at.template read_both<Order::seq_cst, Order::seq_cst>(first, second, role % 2 * 2);
    }

    template <class Access>
    static __device__ bool is_weak(const stage<Access> &at) {
        return at.seen(0) == 1 && at.seen(1) == 0 && at.seen(2) == 1 && at.seen(3) == 0;
    }
};

/* Each thread's first write outlasts the other's second. */
struct two_plus_two_writes {
    static constexpr unsigned roles = 2;

    template <class Order, class Access>
    static __device__ void play(unsigned role, const stage<Access> &at) {
        Access::template write<Order::seq_cst>(role == 0 ? at.x : at.y, 1);
        Access::template write<Order::seq_cst>(role == 0 ? at.y : at.x, 2);
    }

    template <class Access>
    static __device__ bool is_weak(const stage<Access> &at) {
        return *at.x == 1 && *at.y == 1;
    }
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

template <class Shape, class Access, bool Ordered>
__global__ void play_shape(round now) {
    const stage<Access> at(now, now.instance());
    const unsigned role = now.role();
    now.start_together(Shape::roles);
    linger(now);
    Shape::template play<orders<Ordered>>(role, at);
}

template <class Shape, class Access>
__global__ void judge_shape(round now) {
    now.report(1, Shape::is_weak(stage<Access>(now, now.instance())));
}

} // namespace litmus

#endif
