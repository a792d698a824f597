/* OpenCL's primitives for core/emulation.h: its atomics on 4- and 8-byte integers. */
#ifndef SATOM_DETAIL_OPENCL_PRIMITIVES_H
#define SATOM_DETAIL_OPENCL_PRIMITIVES_H

#include <satom/detail/core/exact_sum.h>
#include <satom/detail/opencl/place.h>

#if SATOM_OPENCL_SCOPED
#include <satom/detail/opencl/scoped.h>
#else
#include <satom/detail/opencl/legacy.h>
#endif

#define SATOM_NATIVE_NARROW 0
#define SATOM_LOOP_APPLY satom_apply_exactly
#define SATOM_BY_COMPONENTS SATOM_OPENCL_IN_PARTS

SATOM_OPENCL_WORD(__global, uint, int, atomic)
SATOM_OPENCL_WORD(__local, uint, int, atomic)
#if SATOM_OPENCL_FEATURES & SATOM_OPENCL_HAS_WORD_64
SATOM_OPENCL_WORD(__global, ulong, long, atom)
SATOM_OPENCL_WORD(__local, ulong, long, atom)
#endif

SATOM_INLINE int satom_is_native(int op, int type, satom_place at) {
#ifdef SATOM_OPENCL_NVIDIA
    if (type == SATOM_F32 && (op == SATOM_OP_ADD || op == SATOM_OP_SUB))
        return at.space == SATOM_GLOBAL;
#endif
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

/* `order` serves both outcomes of a compare-exchange. */
SATOM_INLINE satom_bits satom_native(int op, int type, satom_place at, satom_bits operand,
                                     satom_bits expected, int order, int failure, int scope) {
#ifdef SATOM_OPENCL_NVIDIA
    if (type == SATOM_F32 && SATOM_IS_ARITHMETIC(op)) {
        const satom_u64 addend = operand.lo ^ (op == SATOM_OP_SUB ? satom_sign_bit(type) : 0);
        return satom_make_bits(satom_opencl_add_f32(at.in_global, addend), 0);
    }
#endif
    const int is_signed = SATOM_KIND(type) == SATOM_KIND_SIGNED;
#define SATOM_OPENCL_CALL(Word)                                                                    \
    (at.space == SATOM_GLOBAL                                                                      \
         ? satom_opencl_word(op, is_signed, (__global Word *)at.in_global, (Word)operand.lo,       \
                             (Word)expected.lo, order, scope)                                      \
         : satom_opencl_word(op, is_signed, (__local Word *)at.in_local, (Word)operand.lo,         \
                             (Word)expected.lo, order, scope))
    satom_opencl_clobber(at);
#if SATOM_OPENCL_FEATURES & SATOM_OPENCL_HAS_WORD_64
    const satom_u64 old =
        SATOM_BYTES(type) == 8 ? SATOM_OPENCL_CALL(ulong) : SATOM_OPENCL_CALL(uint);
#else
    const satom_u64 old = SATOM_OPENCL_CALL(uint);
#endif
    satom_opencl_clobber(at);
    return satom_make_bits(satom_opencl_own(op, old), 0);
#undef SATOM_OPENCL_CALL
}

#endif
