/* Programs that guard plain data with atomics. An instance is one turn at a lock, or one message.
 *
 * Each waits by going round its outer loop, so no lane holds up another and every wait is bounded.
 */
#ifndef LITMUS_IDIOMS_CUH
#define LITMUS_IDIOMS_CUH

#include "round.cuh"

namespace litmus {

constexpr unsigned MOST_POLLS = 1 << 20;
constexpr unsigned TURNS = 64;
constexpr unsigned QUEUE_SLOTS = 4;

/* Message passing whose reader has the old data in its cache, from reading the word next to it. A
 * loop waits for each of its accesses, so this is the one way for it to show a missing acquire. */
template <class Access, bool Ordered>
__global__ void flag(round now) {
    using order = orders<Ordered>;
    auto *ready = now.array<typename Access::cell>(0) + now.instance();
    unsigned *data = now.array(1) + size_t{2} * now.instance();
    const unsigned message = data[1] + 1;
    now.start_together(2);

    const bool sends = now.role() == 0;
    if (sends) {
        data[0] = message;
        Access::template write<order::release>(ready, 1);
    }
    bool received = false, stale = false;
    for (unsigned polls = 0; !sends && !received && polls < MOST_POLLS; ++polls) {
        received = Access::template read<order::acquire>(ready) == 1;
        stale = received && data[0] != message;
    }
    now.report(received, stale, !sends && !received);
}

/* Every role takes the same lock, and finds a count of the earlier turns behind it. */
template <bool Ordered>
__global__ void ticket_lock(round now) {
    using order = orders<Ordered>;
    unsigned *next = now.array(0) + now.instance(), *serving = now.array(1) + now.instance();
    unsigned *count = now.array(2) + now.scattered(now.instance());
    now.start_together(MOST_ROLES);

    unsigned turns = 0, stale = 0;
    unsigned ticket = satom_fetch_add(next, 1U, SATOM_RELAXED, SATOM_DEVICE);
    for (unsigned polls = 0; turns < TURNS && polls < MOST_POLLS; ++polls) {
        /* Pairs with the last holder's release. */
        if (satom_load(serving, order::acquire, SATOM_DEVICE) != ticket)
            continue;
        stale += *count != ticket;
        *count = ticket + 1;
        satom_store_add(serving, 1U, order::release, SATOM_DEVICE);
        if (++turns < TURNS)
            ticket = satom_fetch_add(next, 1U, SATOM_RELAXED, SATOM_DEVICE);
    }
    now.report(turns, stale, turns < TURNS);
}

/* A ring from role 0 to role 1. Each side's acquire pairs with the other's release: one publishes
 * a message, and the other frees its slot. */
template <bool Ordered>
__global__ void queue(round now) {
    using order = orders<Ordered>;
    const bool produces = now.role() == 0;
    unsigned *mine = now.array(produces) + now.instance();
    unsigned *theirs = now.array(!produces) + now.instance();
    const unsigned ring = now.scattered(now.instance());
    now.start_together(2);

    unsigned done = 0, wrong = 0;
    for (unsigned polls = 0; done < TURNS && polls < MOST_POLLS; ++polls) {
        if (done == satom_load(theirs, order::acquire, SATOM_DEVICE) + (produces ? QUEUE_SLOTS : 0))
            continue;
        unsigned *slot = now.array(2 + done % QUEUE_SLOTS) + ring;
        ++done;
        if (produces)
            *slot = done;
        else
            wrong += *slot != done;
        satom_store(mine, done, order::release, SATOM_DEVICE);
    }
    now.report(produces ? 0 : done, wrong, done < TURNS);
}

} // namespace litmus

#endif
