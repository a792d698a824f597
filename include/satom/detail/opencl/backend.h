/* The OpenCL C back end: builds every operation from those that OpenCL has on 4- and 8-byte
 * integers, and puts it between the fences of its order. */
#ifndef SATOM_DETAIL_OPENCL_BACKEND_H
#define SATOM_DETAIL_OPENCL_BACKEND_H

#include <satom/detail/opencl/floats.h>
#include <satom/detail/opencl/place.h>
#include <satom/rules.h>

#if SATOM_OPENCL_SCOPED
#include <satom/detail/opencl/scoped.h>
#else
#include <satom/detail/opencl/legacy.h>
#endif

SATOM_OPENCL_WORD(__global, uint, int, atomic)
SATOM_OPENCL_WORD(__local, uint, int, atomic)
#if SATOM_OPENCL_FEATURES & SATOM_OPENCL_HAS_WORD_64
SATOM_OPENCL_WORD(__global, ulong, long, atom)
SATOM_OPENCL_WORD(__local, ulong, long, atom)
#endif

/* What is not listed here is a CAS loop around satom_apply(). */
SATOM_INLINE int satom_opencl_is_native(int op, int type) {
    if (!SATOM_IS_ARITHMETIC(op))
        return 1;
    return SATOM_IS_INTEGER(type) &&
           (op == SATOM_OP_ADD || op == SATOM_OP_SUB || op == SATOM_OP_AND || op == SATOM_OP_OR ||
            op == SATOM_OP_XOR || op == SATOM_OP_MIN || op == SATOM_OP_MAX);
}

/* PoCL 3.1 takes a load from one address to give all of a group's items the same value, and keeps
 * one copy of it across a barrier. This ties the value to the item. An empty asm statement would
 * too, but PoCL 5.0 crashes on one. */
SATOM_INLINE satom_u64 satom_opencl_own(int op, satom_u64 value) {
#ifdef SATOM_OPENCL_CPU
    if (op == SATOM_OP_LOAD) {
        const volatile size_t nothing = 0;
        value ^= nothing & (get_local_id(0) | get_local_id(1) | get_local_id(2));
    }
#endif
    return value;
}

/* Intel's CPU runtime 2026.2, known by this extension, treats an atomic on local memory as a
 * plain access to an integer, and so moves accesses to a float or a short across it. */
SATOM_INLINE void satom_opencl_clobber(satom_place at) {
#ifdef cl_intel_vec_len_hint
    if (at.space == SATOM_SHARED)
        __asm__ volatile("" ::: "memory");
#else
    (void)at;
#endif
}

/* On the word at `at`, which is 4 bytes wide unless the type is wider. */
SATOM_INLINE satom_u64 satom_opencl_native(int op, int type, satom_place at, satom_u64 operand,
                                           satom_u64 expected, int order, int scope) {
    const int is_signed = SATOM_KIND(type) == SATOM_KIND_SIGNED;
#define SATOM_OPENCL_CALL(Word)                                                                    \
    (at.space == SATOM_GLOBAL ? satom_opencl_word(op, is_signed, (__global Word *)at.in_global,    \
                                                  (Word)operand, (Word)expected, order, scope)     \
                              : satom_opencl_word(op, is_signed, (__local Word *)at.in_local,      \
                                                  (Word)operand, (Word)expected, order, scope))
    satom_opencl_clobber(at);
#if SATOM_OPENCL_FEATURES & SATOM_OPENCL_HAS_WORD_64
    const satom_u64 old =
        SATOM_BYTES(type) == 8 ? SATOM_OPENCL_CALL(ulong) : SATOM_OPENCL_CALL(uint);
#else
    const satom_u64 old = SATOM_OPENCL_CALL(uint);
#endif
    satom_opencl_clobber(at);
    return satom_opencl_own(op, old);
#undef SATOM_OPENCL_CALL
}

/* Any operation on a cell of up to 8 bytes. A narrow cell is a field of its aligned word. */
SATOM_INLINE satom_u64 satom_opencl_cell(int op, int type, satom_place at, satom_u64 operand,
                                         satom_u64 expected, int order, int scope) {
    const int narrow = SATOM_BYTES(type) < 4;
    const int offset = narrow ? satom_offset_in_word(at) : 0, shift = 8 * offset;
    const satom_place word = satom_place_plus(at, -offset);
    const satom_u64 field = satom_all_bits(type), others = ~(field << shift);

#ifdef SATOM_OPENCL_NVIDIA
    if (type == SATOM_F32 && (op == SATOM_OP_ADD || op == SATOM_OP_SUB) && at.space == SATOM_GLOBAL)
        return satom_opencl_add_f32(at.in_global,
                                    operand ^ (op == SATOM_OP_SUB ? satom_sign_bit(type) : 0));
#endif
    const int spares_others =
        op == SATOM_OP_LOAD || op == SATOM_OP_AND || op == SATOM_OP_OR || op == SATOM_OP_XOR;
    if (narrow ? spares_others : satom_opencl_is_native(op, type)) {
        const satom_u64 padded = operand << shift | (op == SATOM_OP_AND ? others : 0);
        return satom_opencl_native(op, type, word, padded, expected, order, scope) >> shift & field;
    }

    /* The load is only a guess, unless a mismatch ends a compare-exchange there. */
    satom_u64 seen = satom_opencl_native(SATOM_OP_LOAD, type, word, 0, 0,
                                         op == SATOM_OP_CAS ? order : SATOM_RELAXED, scope);
    for (;;) {
        const satom_u64 old = seen >> shift & field;
        if (op == SATOM_OP_CAS && old != expected)
            return old;
        const satom_u64 next =
            satom_opencl_apply(op, type, satom_make_bits(old, 0), satom_make_bits(operand, 0)).lo;
        const satom_u64 found = satom_opencl_native(
            SATOM_OP_CAS, type, word, (seen & others) | next << shift, seen, order, scope);
        if (found == seen)
            return old;
        seen = found;
    }
}

SATOM_INLINE satom_bits satom_opencl_components(int op, int type, satom_place at,
                                                satom_bits operand, int order, int scope) {
    const int component = SATOM_COMPONENT_TYPE(type), bytes = SATOM_BYTES(component);
    satom_bits old = {0, 0};
    for (int offset = 0; offset < SATOM_BYTES(type); offset += bytes) {
        const int shift = 8 * offset & 63;
        const satom_u64 part =
            (offset < 8 ? operand.lo : operand.hi) >> shift & satom_all_bits(component);
        const satom_u64 was =
            satom_opencl_cell(op, component, satom_place_plus(at, offset), part, 0, order, scope)
            << shift;
        old.lo |= offset < 8 ? was : 0;
        old.hi |= offset < 8 ? 0 : was;
    }
    return old;
}

/* For a cell that no other work-item reaches. */
SATOM_INLINE satom_bits satom_opencl_alone(int op, int type, satom_place at, satom_bits operand,
                                           satom_bits expected) {
    const satom_bits old = satom_read_place(at, SATOM_BYTES(type));
    if (op != SATOM_OP_LOAD && (op != SATOM_OP_CAS || satom_same_bits(type, old, expected)))
        satom_write_place(at, SATOM_BYTES(type), satom_opencl_apply(op, type, old, operand));
    return old;
}

SATOM_INLINE void satom_opencl_fence(int order, int scope) {
    if (order != SATOM_RELAXED && scope != SATOM_THREAD)
        satom_opencl_hardware_fence(order, scope);
}

/* Any operation but a fence; gives the old value. The fences stand where rules.h puts them for the
 * targets whose instructions carry no order. */
SATOM_INLINE satom_bits satom_opencl_access(int op, int type, satom_place at, satom_bits operand,
                                            satom_bits expected, int order, int scope) {
    if (scope == SATOM_THREAD || at.space == SATOM_PRIVATE_SPACE)
        return satom_opencl_alone(op, type, at, operand, expected);
    const satom_target sm_50 = {50, 40};
    const satom_ordering ordering = satom_ordering_for(sm_50, SATOM_ACCESS(op, 1), order);
    /* A scoped access is itself in the seq_cst order. Another needs a full fence to put it there.
     */
    const int leading =
        SATOM_OPENCL_SCOPED || order != SATOM_SEQ_CST ? SATOM_RELEASE : SATOM_SEQ_CST;
    if (ordering.fence_before)
        satom_opencl_fence(leading, scope);
    const satom_bits old =
        SATOM_OPENCL_IN_PARTS(op, type)
            ? satom_opencl_components(op, type, at, operand, order, scope)
            : satom_make_bits(
                  satom_opencl_cell(op, type, at, operand.lo, expected.lo, order, scope), 0);
    if (ordering.fence_after)
        satom_opencl_fence(SATOM_ACQUIRE, scope);
    return old;
}

#endif
