/* The rows with satom. The space is left unnamed, as the compiler knows it. */
#include "rows.cuh"

#include <satom/atomic.h>

namespace {

struct with_satom {
    static constexpr const char *name = "satom";
    static constexpr bool serves_shared_memory = true;

    template <int Op, class T, int Order>
    static constexpr bool has = true;

    template <int Op, int Order, int Scope, bool Used, class T>
    static __device__ T run(T *cell, T value) {
#define ARITHMETIC(op, suffix)                                                                     \
    if constexpr (Op == (op) && Used)                                                              \
        value = satom_fetch##suffix(cell, value, Order, Scope);                                    \
    else if constexpr (Op == (op))                                                                 \
        satom_store##suffix(cell, value, Order, Scope);
        ARITHMETIC(SATOM_OP_ADD, _add)
        ARITHMETIC(SATOM_OP_MIN, _min)
        ARITHMETIC(SATOM_OP_OR, _or)
        ARITHMETIC(SATOM_OP_MUL, _mul)
        if constexpr (Op == SATOM_OP_EXCHANGE)
            value = satom_exchange(cell, value, Order, Scope);
        if constexpr (Op == SATOM_OP_CAS)
            satom_compare_exchange(cell, &value, flipped(value), Order, Order, Scope);
        if constexpr (Op == SATOM_OP_LOAD)
            value = satom_load(cell, Order, Scope);
        if constexpr (Op == SATOM_OP_STORE)
            satom_store(cell, value, Order, Scope);
        return value;
    }
};

const entrant<with_satom> entry;

} // namespace
