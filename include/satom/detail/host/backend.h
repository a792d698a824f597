/* The CPU back end. Every access is at system scope. */
#ifndef SATOM_DETAIL_HOST_BACKEND_H
#define SATOM_DETAIL_HOST_BACKEND_H

#include <satom/detail/host/primitives.h>

#include <satom/detail/core/emulation.h>

SATOM_HOST_INLINE satom_bits satom_backend_access(int op, int type, satom_place at,
                                                  satom_bits operand, satom_bits expected,
                                                  int order, int failure, int scope) {
    /* Keeps the compiler from fusing the caller's multiplication with our addition. */
    if (SATOM_IS_FLOAT(type) && SATOM_IS_ARITHMETIC(op))
        __asm__("" : "+r"(operand.lo), "+r"(operand.hi));
    return satom_emulate(op, type, at, operand, expected, order, failure, scope);
}

SATOM_HOST_INLINE void satom_backend_fence(int order, int scope) {
    if (scope == SATOM_THREAD)
        __atomic_signal_fence(satom_host_order(order));
    else
        __atomic_thread_fence(satom_host_order(order));
}

#endif
