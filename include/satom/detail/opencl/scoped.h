/* Words and fences on the atomics of OpenCL C 2.0 and 3.0. */
#ifndef SATOM_DETAIL_OPENCL_SCOPED_H
#define SATOM_DETAIL_OPENCL_SCOPED_H

#include <satom/detail/opencl/target.h>

SATOM_INLINE memory_scope satom_opencl_scope(int scope) {
#if SATOM_OPENCL_FEATURES & SATOM_OPENCL_HAS_SYSTEM
    if (scope == SATOM_SYSTEM)
        return memory_scope_all_svm_devices;
#endif
    return scope == SATOM_BLOCK ? memory_scope_work_group : memory_scope_device;
}

/* An order on an access covers the access's own address space alone. So fences carry the acquire
 * and the release, and an access only says whether it is in the seq_cst order. */
SATOM_INLINE memory_order satom_opencl_access_order(int order) {
#if SATOM_OPENCL_FEATURES & SATOM_OPENCL_HAS_SEQ_CST
    if (order == SATOM_SEQ_CST)
        return memory_order_seq_cst;
#endif
    return memory_order_relaxed;
}

SATOM_INLINE void satom_opencl_hardware_fence(int order, int scope) {
    atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE | CLK_LOCAL_MEM_FENCE,
                           order == SATOM_ACQUIRE   ? memory_order_acquire
                           : order == SATOM_RELEASE ? memory_order_release
                           : order == SATOM_ACQ_REL ? memory_order_acq_rel
                                                    : satom_opencl_access_order(order),
                           satom_opencl_scope(scope));
}

/* The operations that OpenCL has, on one width in one space. Each gives the old value. */
#define SATOM_OPENCL_WORD(Space, Word, Signed, unused)                                             \
    SATOM_OVERLOADED Word satom_opencl_word(int op, int is_signed, Space Word *word, Word operand, \
                                            Word expected, int order, int scope) {                 \
        volatile Space atomic_##Word *cell = (volatile Space atomic_##Word *)word;                 \
        volatile Space atomic_##Signed *signed_cell = (volatile Space atomic_##Signed *)word;      \
        const memory_order how = satom_opencl_access_order(order);                                 \
        const memory_scope where = satom_opencl_scope(scope);                                      \
        switch (op) {                                                                              \
        case SATOM_OP_LOAD:                                                                        \
            return atomic_load_explicit(cell, how, where);                                         \
        case SATOM_OP_STORE:                                                                       \
            atomic_store_explicit(cell, operand, how, where);                                      \
            return 0;                                                                              \
        case SATOM_OP_EXCHANGE:                                                                    \
            return atomic_exchange_explicit(cell, operand, how, where);                            \
        case SATOM_OP_CAS:                                                                         \
            atomic_compare_exchange_strong_explicit(cell, &expected, operand, how, how, where);    \
            return expected;                                                                       \
        case SATOM_OP_ADD:                                                                         \
            return atomic_fetch_add_explicit(cell, operand, how, where);                           \
        case SATOM_OP_SUB:                                                                         \
            return atomic_fetch_sub_explicit(cell, operand, how, where);                           \
        case SATOM_OP_AND:                                                                         \
            return atomic_fetch_and_explicit(cell, operand, how, where);                           \
        case SATOM_OP_OR:                                                                          \
            return atomic_fetch_or_explicit(cell, operand, how, where);                            \
        case SATOM_OP_XOR:                                                                         \
            return atomic_fetch_xor_explicit(cell, operand, how, where);                           \
        case SATOM_OP_MIN:                                                                         \
            return is_signed                                                                       \
                       ? (Word)atomic_fetch_min_explicit(signed_cell, (Signed)operand, how, where) \
                       : atomic_fetch_min_explicit(cell, operand, how, where);                     \
        case SATOM_OP_MAX:                                                                         \
            return is_signed                                                                       \
                       ? (Word)atomic_fetch_max_explicit(signed_cell, (Signed)operand, how, where) \
                       : atomic_fetch_max_explicit(cell, operand, how, where);                     \
        default: /* see satom_is_native() */                                                       \
            __builtin_unreachable();                                                               \
        }                                                                                          \
    }

#endif
