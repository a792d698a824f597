/* The CPU back end, on the compiler's __atomic builtins. Every access is at system scope. */
#ifndef SATOM_DETAIL_HOST_BACKEND_H
#define SATOM_DETAIL_HOST_BACKEND_H

#include <satom/detail/core/apply.h>
#include <satom/detail/host/wide.h>

SATOM_HOST_INLINE int satom_host_order(int order) {
    return order == SATOM_RELAXED   ? __ATOMIC_RELAXED
           : order == SATOM_ACQUIRE ? __ATOMIC_ACQUIRE
           : order == SATOM_RELEASE ? __ATOMIC_RELEASE
           : order == SATOM_ACQ_REL ? __ATOMIC_ACQ_REL
                                    : __ATOMIC_SEQ_CST;
}

/* The operations that have a builtin, on one width. Each gives the old value. */
#define SATOM_HOST_BUILTINS(name, Word)                                                            \
    SATOM_HOST_INLINE Word name(int op, Word *cell, Word operand, Word expected, int order,        \
                                int failure) {                                                     \
        switch (op) {                                                                              \
        case SATOM_OP_LOAD:                                                                        \
            return __atomic_load_n(cell, order);                                                   \
        case SATOM_OP_STORE:                                                                       \
            __atomic_store_n(cell, operand, order);                                                \
            return 0;                                                                              \
        case SATOM_OP_EXCHANGE:                                                                    \
            return __atomic_exchange_n(cell, operand, order);                                      \
        case SATOM_OP_CAS:                                                                         \
            __atomic_compare_exchange_n(cell, &expected, operand, 0, order, failure);              \
            return expected;                                                                       \
        case SATOM_OP_ADD:                                                                         \
            return __atomic_fetch_add(cell, operand, order);                                       \
        case SATOM_OP_SUB:                                                                         \
            return __atomic_fetch_sub(cell, operand, order);                                       \
        case SATOM_OP_AND:                                                                         \
            return __atomic_fetch_and(cell, operand, order);                                       \
        case SATOM_OP_OR:                                                                          \
            return __atomic_fetch_or(cell, operand, order);                                        \
        case SATOM_OP_XOR:                                                                         \
            return __atomic_fetch_xor(cell, operand, order);                                       \
        default: /* see satom_host_is_native() */                                                  \
            __builtin_unreachable();                                                               \
        }                                                                                          \
    }
SATOM_HOST_BUILTINS(satom_host_builtin_8, satom_u8)
SATOM_HOST_BUILTINS(satom_host_builtin_16, satom_u16)
SATOM_HOST_BUILTINS(satom_host_builtin_32, satom_u32)
SATOM_HOST_BUILTINS(satom_host_builtin_64, satom_u64)
#undef SATOM_HOST_BUILTINS

/* What is not listed here is a CAS loop around satom_apply(). */
SATOM_HOST_INLINE int satom_host_is_native(int op, int type) {
    if (SATOM_BYTES(type) == 16)
        return op == SATOM_OP_LOAD || op == SATOM_OP_CAS;
    if (!SATOM_IS_ARITHMETIC(op))
        return 1;
    return SATOM_IS_INTEGER(type) &&
           (op == SATOM_OP_ADD || op == SATOM_OP_SUB || op == SATOM_OP_AND || op == SATOM_OP_OR ||
            op == SATOM_OP_XOR);
}

SATOM_HOST_INLINE satom_bits satom_host_native(int op, int type, void *cell, satom_bits operand,
                                               satom_bits expected, int order, int failure) {
#define SATOM_HOST_CALL(builtin, Word)                                                             \
    satom_make_bits(builtin(op, (Word *)cell, (Word)operand.lo, (Word)expected.lo,                 \
                            satom_host_order(SATOM_JOIN(order, failure)),                          \
                            satom_host_order(failure)),                                            \
                    0)
    switch (SATOM_BYTES(type)) {
    case 1:
        return SATOM_HOST_CALL(satom_host_builtin_8, satom_u8);
    case 2:
        return SATOM_HOST_CALL(satom_host_builtin_16, satom_u16);
    case 4:
        return SATOM_HOST_CALL(satom_host_builtin_32, satom_u32);
    case 8:
        return SATOM_HOST_CALL(satom_host_builtin_64, satom_u64);
    default:
        return op == SATOM_OP_LOAD ? satom_host_wide_load(cell)
                                   : satom_host_wide_cas(cell, expected, operand);
    }
#undef SATOM_HOST_CALL
}

SATOM_HOST_INLINE satom_bits satom_host_cas_loop(int op, int type, void *cell, satom_bits operand,
                                                 int order) {
    /* Keeps the compiler from fusing the caller's multiplication with our addition. */
    if (SATOM_IS_FLOAT(type))
        __asm__("" : "+r"(operand.lo), "+r"(operand.hi));
    satom_bits found = satom_host_native(SATOM_OP_LOAD, type, cell, operand, operand, SATOM_RELAXED,
                                         SATOM_RELAXED);
    satom_bits seen;
    do {
        seen = found;
        found = satom_host_native(SATOM_OP_CAS, type, cell, satom_apply(op, type, seen, operand),
                                  seen, order, SATOM_RELAXED);
    } while (!satom_same_bits(type, found, seen));
    return found;
}

/* Any operation but a fence; gives the old value. Only a compare-exchange uses `expected`, and the
 * others pass a relaxed `failure`. */
SATOM_HOST_INLINE satom_bits satom_host_access(int op, int type, void *cell, satom_bits operand,
                                               satom_bits expected, int order, int failure) {
    if (satom_host_is_native(op, type))
        return satom_host_native(op, type, cell, operand, expected, order, failure);
    return satom_host_cas_loop(op, type, cell, operand, order);
}

SATOM_HOST_INLINE void satom_host_fence(int order, int scope) {
    if (scope == SATOM_THREAD)
        __atomic_signal_fence(satom_host_order(order));
    else
        __atomic_thread_fence(satom_host_order(order));
}

#endif
