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
template <class Signal, class Order>
__device__ void flag(round now, Order) {
    const Signal signal(now);
    unsigned *data = now.array(1) + size_t{2} * now.instance();
    const unsigned message = data[1] + 1;
    now.start_together(2);

    const bool sends = now.role() == 0;
    if (sends) {
        data[0] = message;
        signal.template announce<Order::release>();
    }
    bool received = false, stale = false;
    for (unsigned polls = 0; !sends && polls < MOST_POLLS; ++polls) {
        received = signal.template is_announced<Order::acquire>();
        stale |= received && data[0] != message;
        if (Signal::everyone(received))
            break;
    }
    now.report(received, stale, !sends && !received);
}

/* Every role takes the same lock, and finds a count of the earlier turns behind it. */
template <class Order>
__device__ void ticket_lock(round now, Order) {
    unsigned *next = now.array(0) + now.instance(), *serving = now.array(1) + now.instance();
    unsigned *count = now.array(2) + now.scattered(now.instance());
    now.start_together(MOST_ROLES);

    unsigned turns = 0, stale = 0;
    unsigned ticket = satom_fetch_add(next, 1U, SATOM_RELAXED, SATOM_DEVICE);
    for (unsigned polls = 0; turns < TURNS && polls < MOST_POLLS; ++polls) {
        /* Pairs with the last holder's release. */
        if (satom_load(serving, Order::acquire, SATOM_DEVICE) != ticket)
            continue;
        stale += *count != ticket;
        *count = ticket + 1;
        satom_store_add(serving, 1U, Order::release, SATOM_DEVICE);
        if (++turns < TURNS)
            ticket = satom_fetch_add(next, 1U, SATOM_RELAXED, SATOM_DEVICE);
    }
    now.report(turns, stale, turns < TURNS);
}

/* A ring from role 0 to role 1. Each side's acquire pairs with the other's release: one publishes
 * a message, and the other frees its slot. */
template <class Order>
__device__ void queue(round now, Order) {
    const bool produces = now.role() == 0;
    unsigned *mine = now.array(produces) + now.instance();
    unsigned *theirs = now.array(!produces) + now.instance();
    const unsigned ring = now.scattered(now.instance());
    now.start_together(2);

    unsigned done = 0, wrong = 0;
    for (unsigned polls = 0; done < TURNS && polls < MOST_POLLS; ++polls) {
        if (done == satom_load(theirs, Order::acquire, SATOM_DEVICE) + (produces ? QUEUE_SLOTS : 0))
            continue;
        unsigned *slot = now.array(2 + done % QUEUE_SLOTS) + ring;
        ++done;
        if (produces)
            *slot = done;
        else
            wrong += *slot != done;
        satom_store(mine, done, Order::release, SATOM_DEVICE);
    }
    now.report(produces ? 0 : done, wrong, done < TURNS);
}

template <class Order>
__device__ void send_to_cpu(round now, Order) {
    for (unsigned message = 1; message <= GPU_VISITS; ++message)
        send_message(now.boxes, blockIdx.x * LANES + threadIdx.x, message, Order::ordered);
}

template <class Order>
__device__ void receive_from_cpu(round now, Order) {
    unsigned last = 0;
    receipts got = {};
    for (unsigned visit = 0; visit < GPU_VISITS; ++visit)
        receive_message(now.boxes, blockIdx.x * LANES + threadIdx.x, &last, &got, Order::ordered);
    now.report(got.fresh, got.stale);
}

} // namespace litmus

#endif
