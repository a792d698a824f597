/* The OpenCL C back end: puts each operation between the fences of its order. */
#ifndef SATOM_DETAIL_OPENCL_BACKEND_H
#define SATOM_DETAIL_OPENCL_BACKEND_H

#include <satom/detail/opencl/primitives.h>
#include <satom/rules.h>

#include <satom/detail/core/emulation.h>

/* For a cell that no other work-item reaches. */
SATOM_INLINE satom_bits satom_opencl_alone(int op, int type, satom_place at, satom_bits operand,
                                           satom_bits expected) {
    const satom_bits old = satom_read_place(at, SATOM_BYTES(type));
    if (op != SATOM_OP_LOAD && (op != SATOM_OP_CAS || satom_same_bits(type, old, expected)))
        satom_write_place(at, SATOM_BYTES(type), satom_apply_exactly(op, type, old, operand));
    return old;
}

SATOM_INLINE void satom_backend_fence(int order, int scope) {
    if (order != SATOM_RELAXED && scope != SATOM_THREAD)
        satom_opencl_hardware_fence(order, scope);
}

/* The fences stand where rules.h puts them for the targets whose instructions carry no order. */
SATOM_INLINE satom_bits satom_backend_access(int op, int type, satom_place at, satom_bits operand,
                                             satom_bits expected, int success, int failure,
                                             int scope) {
    const int order = SATOM_JOIN(success, failure);
    if (scope == SATOM_THREAD || at.space == SATOM_PRIVATE_SPACE)
        return satom_opencl_alone(op, type, at, operand, expected);
    const satom_target sm_50 = {50, 40};
    const satom_ordering ordering = satom_ordering_for(sm_50, SATOM_ACCESS(op, 1), order);
    /* OpenCL C 2.0's accesses can be seq_cst themselves. Those of 1.1 need a full fence. */
    const int leading =
        SATOM_OPENCL_SCOPED || order != SATOM_SEQ_CST ? SATOM_RELEASE : SATOM_SEQ_CST;
    if (ordering.fence_before)
        satom_backend_fence(leading, scope);
    const satom_bits old = satom_emulate(op, type, at, operand, expected, order,
                                         op == SATOM_OP_CAS ? order : SATOM_RELAXED, scope);
    if (ordering.fence_after)
        satom_backend_fence(SATOM_ACQUIRE, scope);
    return old;
}

#endif
