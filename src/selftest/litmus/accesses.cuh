/* The ways to play a shape's reads and writes. Cells hold 0, 1 or 2. */
#ifndef LITMUS_ACCESSES_CUH
#define LITMUS_ACCESSES_CUH

#include <satom/atomic.h>

namespace litmus {

template <class T>
struct loads_and_stores {
    using cell = T;

    template <int Order>
    static __device__ unsigned read(cell *p) {
        return satom_load(p, Order, SATOM_DEVICE);
    }

    template <int Order>
    static __device__ void write(cell *p, cell value) {
        satom_store(p, value, Order, SATOM_DEVICE);
    }
};

struct native_updates {
    using cell = unsigned;

    template <int Order>
    static __device__ unsigned read(cell *p) {
        return satom_fetch_add(p, 0U, Order, SATOM_DEVICE);
    }

    template <int Order>
    static __device__ void write(cell *p, cell value) {
        (void)satom_exchange(p, value, Order, SATOM_DEVICE);
    }
};

/* Four instances share each word. The read is a compare-exchange that always fails. */
struct narrow_updates {
    using cell = unsigned char;

    template <int Order>
    static __device__ unsigned read(cell *p) {
        cell seen = 0xff;
        (void)satom_compare_exchange(p, &seen, seen, Order, Order, SATOM_DEVICE);
        return seen;
    }

    template <int Order>
    static __device__ void write(cell *p, cell value) {
        (void)satom_exchange(p, value, Order, SATOM_DEVICE);
    }
};

struct cas_loops {
    using cell = unsigned;

    template <int Order>
    static __device__ unsigned read(cell *p) {
        return satom_fetch_mul(p, 1U, Order, SATOM_DEVICE);
    }

    template <int Order>
    static __device__ void write(cell *p, cell value) {
        cell before, after;
        satom_update(p, before, after, value, Order, SATOM_DEVICE);
    }
};

} // namespace litmus

#endif
