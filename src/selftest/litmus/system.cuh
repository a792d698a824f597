/* Message passing between the CPU and the GPU, in mapped host memory. Both run the same code.
 *
 * The sender counts upwards in a mailbox's data and then in its flag, so the data is never behind.
 * An instance is a look that finds a new flag. */
#ifndef LITMUS_SYSTEM_CUH
#define LITMUS_SYSTEM_CUH

#include "round.cuh"

namespace litmus {

constexpr unsigned MAILBOXES = 16384;
constexpr unsigned GPU_VISITS = 512;

struct mailboxes {
    unsigned data[MAILBOXES], flags[MAILBOXES];
};

struct receipts {
    unsigned fresh, stale;
};

template <bool Ordered>
__host__ __device__ void send(mailboxes *boxes, unsigned box, unsigned message) {
    satom_store(&boxes->data[box], message, SATOM_RELAXED, SATOM_SYSTEM);
    satom_store(&boxes->flags[box], message, orders<Ordered>::release, SATOM_SYSTEM);
}

template <bool Ordered>
__host__ __device__ void receive(mailboxes *boxes, unsigned box, unsigned &last, receipts &got) {
    const unsigned flag = satom_load(&boxes->flags[box], orders<Ordered>::acquire, SATOM_SYSTEM);
    const unsigned data = satom_load(&boxes->data[box], SATOM_RELAXED, SATOM_SYSTEM);
    got.fresh += flag != last;
    got.stale += flag != last && data < flag;
    last = flag;
}

template <bool Ordered>
__global__ void send_to_cpu(mailboxes *boxes) {
    for (unsigned message = 1; message <= GPU_VISITS; ++message)
        send<Ordered>(boxes, blockIdx.x * LANES + threadIdx.x, message);
}

template <bool Ordered>
__global__ void receive_from_cpu(mailboxes *boxes, round now) {
    unsigned last = 0;
    receipts got = {};
    for (unsigned visit = 0; visit < GPU_VISITS; ++visit)
        receive<Ordered>(boxes, blockIdx.x * LANES + threadIdx.x, last, got);
    now.report(got.fresh, got.stale);
}

} // namespace litmus

#endif
