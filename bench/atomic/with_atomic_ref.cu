/* The rows with cuda::atomic_ref, and with a CAS loop on it where it lacks the operation. The build
 * compiles this once for each libcu++, under the name CONTENDER. */
#include "rows.cuh"

#include <cuda/atomic>

namespace {

struct with_atomic_ref {
    static constexpr const char *name = CONTENDER;
    static constexpr bool serves_shared_memory = true;

    /* The 16-byte operations of CUDA 13.0's libcu++ do not compile. */
    template <int Op, class T, int Order>
    static constexpr bool has = sizeof(T) < 16 || CCCL_VERSION >= 3001000;

    template <int Op, int Order, int Scope, bool Used, class T>
    static __device__ T run(T *cell, T value) {
        constexpr auto scope =
            Scope == SATOM_BLOCK ? cuda::thread_scope_block : cuda::thread_scope_device;
        constexpr auto order =
            Order == SATOM_RELAXED ? cuda::memory_order_relaxed : cuda::memory_order_seq_cst;
        constexpr bool has_arithmetic = std::is_arithmetic_v<T> && sizeof(T) <= 8;
        const cuda::atomic_ref<T, scope> ref(*cell);
        if constexpr (Op == SATOM_OP_LOAD) {
            value = ref.load(order);
        } else if constexpr (Op == SATOM_OP_STORE) {
            ref.store(value, order);
        } else if constexpr (Op == SATOM_OP_EXCHANGE) {
            value = ref.exchange(value, order);
        } else if constexpr (Op == SATOM_OP_CAS) {
            ref.compare_exchange_strong(value, flipped(value), order, order);
        } else if constexpr (Op == SATOM_OP_ADD && has_arithmetic) {
            value = ref.fetch_add(value, order);
        } else if constexpr (Op == SATOM_OP_MIN && has_arithmetic) {
            value = ref.fetch_min(value, order);
        } else if constexpr (Op == SATOM_OP_OR && has_arithmetic) {
            value = ref.fetch_or(value, order);
        } else {
            T old = ref.load(cuda::memory_order_relaxed);
            while (!ref.compare_exchange_weak(old, combined<Op>(old, value), order,
                                              cuda::memory_order_relaxed)) {
            }
            value = old;
        }
        return value;
    }
};

const entrant<with_atomic_ref> entry;

} // namespace
