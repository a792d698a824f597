/* Message passing through warp combining. A whole warp releases on one word, and a whole warp of
 * another block acquires on it. An instance is one lane's message to its opposite number. */
#ifndef LITMUS_CROWDS_CUH
#define LITMUS_CROWDS_CUH

#include "idioms.cuh"

namespace litmus {

constexpr unsigned WARP_LANES = 32;
constexpr unsigned WHOLE_WARP = 0xffffffff;

/* One byte counts the lanes. Each try has one winner, so most of them end up in a crowd. */
struct crowded_cas_loop {
    template <int Order>
    static __device__ void announce(unsigned char *word, unsigned) {
        satom_store_add(word, 1, Order, SATOM_DEVICE);
    }

    /* An update must change the count to contend, and polling with one could starve the senders. */
    template <int Order>
    static __device__ bool is_announced(unsigned char *word, unsigned) {
        if (!__all_sync(WHOLE_WARP, satom_load(word, SATOM_RELAXED, SATOM_DEVICE) >= WARP_LANES))
            return false;
        return satom_fetch_add(word, 1, Order, SATOM_DEVICE) >= WARP_LANES;
    }
};

/* Each lane needs a bit of its own, so the warp takes all four bytes of the word. */
struct crowded_narrow_or {
    template <int Order>
    static __device__ void announce(unsigned char *word, unsigned lane) {
        const unsigned char bit = 1U << lane % 8;
        satom_store_or(word + lane / 8, bit, Order, SATOM_DEVICE);
    }

    template <int Order>
    static __device__ bool is_announced(unsigned char *word, unsigned lane) {
        return satom_fetch_or(word + lane / 8, 0, Order, SATOM_DEVICE) >> lane % 8 & 1;
    }
};

/* As in `flag`, the reader has the old data in its cache. Votes keep its warp together, and unlike
 * __syncwarp they order no memory. */
template <class Crowd, bool Ordered>
__global__ void crowded_flag(round now) {
    using order = orders<Ordered>;
    const unsigned lane = threadIdx.x % WARP_LANES;
    auto *word = reinterpret_cast<unsigned char *>(now.array(0) + (now.instance() - lane));
    unsigned *data = now.array(1) + size_t{2} * now.instance();
    const unsigned message = data[1] + 1;
    now.start_together(2);

    const bool sends = now.role() == 0;
    if (sends) {
        data[0] = message;
        Crowd::template announce<order::release>(word, lane);
    }
    bool received = false, stale = false;
    for (unsigned polls = 0; !sends && polls < MOST_POLLS; ++polls) {
        received = Crowd::template is_announced<order::acquire>(word, lane);
        stale |= received && data[0] != message;
        if (__all_sync(WHOLE_WARP, received))
            break;
    }
    now.report(received, stale, !sends && !received);
}

} // namespace litmus

#endif
