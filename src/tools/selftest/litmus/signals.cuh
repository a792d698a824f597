/* The ways in which the test `flag` announces a message. */
#ifndef LITMUS_SIGNALS_CUH
#define LITMUS_SIGNALS_CUH

#include "round.cuh"

namespace litmus {

/* Each instance has a cell of its own. */
#define LONE_SIGNAL(access, title, Cell, read, write, ...)                                         \
    struct lone_##access {                                                                         \
        Cell *ready;                                                                               \
        __device__ lone_##access(round now) : ready(now.array<Cell>(0) + now.instance()) {}        \
                                                                                                   \
        template <int Order>                                                                       \
        __device__ void announce() const {                                                         \
            write(ready, 1, Order);                                                                \
        }                                                                                          \
                                                                                                   \
        template <int Order>                                                                       \
        __device__ bool is_announced() const {                                                     \
            Cell seen;                                                                             \
            read(ready, seen, Order);                                                              \
            return seen == 1;                                                                      \
        }                                                                                          \
                                                                                                   \
        static __device__ bool everyone(bool holds) { return holds; }                              \
    };
LITMUS_ACCESSES(LONE_SIGNAL, )

constexpr unsigned WARP_LANES = 32;

/* Through warp combining: a whole warp releases on one word, and a whole warp of another block
 * acquires on it. An instance is one lane's message to its opposite number. */
struct whole_warp {
    unsigned lane;
    unsigned char *word;

    __device__ whole_warp(round now)
        : lane(threadIdx.x % WARP_LANES),
          word(reinterpret_cast<unsigned char *>(now.array(0) + (now.instance() - lane))) {}

    /* Votes keep the warp together, and unlike __syncwarp they order no memory. */
    static __device__ bool everyone(bool holds) { return __all_sync(0xffffffff, holds); }
};

/* One byte counts the lanes. Each try has one winner, so most of them end up combining. */
struct peers_cas_loop : whole_warp {
    using whole_warp::whole_warp;

    template <int Order>
    __device__ void announce() const {
        satom_store_add(word, 1, Order, SATOM_DEVICE);
    }

    /* An update must change the count to contend, and polling with one could starve the senders. */
    template <int Order>
    __device__ bool is_announced() const {
        return everyone(satom_load(word, SATOM_RELAXED, SATOM_DEVICE) >= WARP_LANES) &&
               satom_fetch_add(word, 1, Order, SATOM_DEVICE) >= WARP_LANES;
    }
};

/* Each lane needs a bit of its own, so the warp takes all four bytes of the word. */
struct peers_narrow_or : whole_warp {
    using whole_warp::whole_warp;

    template <int Order>
    __device__ void announce() const {
        const unsigned char bit = 1U << lane % 8;
        satom_store_or(word + lane / 8, bit, Order, SATOM_DEVICE);
    }

    template <int Order>
    __device__ bool is_announced() const {
        return satom_fetch_or(word + lane / 8, 0, Order, SATOM_DEVICE) >> lane % 8 & 1;
    }
};

} // namespace litmus

#endif
