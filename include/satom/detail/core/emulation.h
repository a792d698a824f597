/* Builds every operation from a back end's primitives: the CAS loop, narrow cells, and vectors by
 * components. PTX has its own, as its loops combine the lanes of a warp, and AMD leaves most to
 * LLVM.
 *
 * A back end includes this file after it has defined:
 *
 *   satom_place               where a cell is; core/flat_place.h serves for plain pointers
 *   SATOM_NATIVE_NARROW       1 if it has 1- and 2-byte atomics. If 0, such a cell is reached
 *                             through its containing word, and and, or and xor must be native.
 *   satom_is_native()         whether it has an operation on a type; load and CAS are required
 *   satom_native()            carries out such an operation, and gives the old value
 *   SATOM_LOOP_APPLY          the arithmetic of a CAS loop: satom_apply, or a stand-in for it
 *   SATOM_BY_COMPONENTS       optional: whether a vector is updated one component at a time
 *
 * Only a compare-exchange uses `expected`, and the other operations pass a relaxed `failure`. */
#ifndef SATOM_DETAIL_CORE_EMULATION_H
#define SATOM_DETAIL_CORE_EMULATION_H

#include <satom/detail/core/apply.h>

/* Whether one access to the containing word can leave a narrow cell's neighbours as they are. */
SATOM_INLINE int satom_spares_neighbours(int op) {
    return op == SATOM_OP_LOAD || op == SATOM_OP_AND || op == SATOM_OP_OR || op == SATOM_OP_XOR;
}

/* One indivisible operation on a cell; gives the old value. */
SATOM_INLINE satom_bits satom_on_cell(int op, int type, satom_place at, satom_bits operand,
                                      satom_bits expected, int order, int failure, int scope) {
    /* A narrow cell is a field of its containing word. Any other is the whole word. */
    const int narrow = !SATOM_NATIVE_NARROW && SATOM_BYTES(type) < 4;
    const int word_type = narrow ? SATOM_U32 : type;
    const int offset = narrow ? satom_offset_in_word(at) : 0, shift = 8 * offset;
    const satom_place word = satom_place_plus(at, -offset);
    const satom_u64 field = narrow ? satom_all_bits(type) : ~(satom_u64)0;
    const satom_u64 neighbours = ~(field << shift);

    if (narrow ? satom_spares_neighbours(op) : satom_is_native(op, type, at)) {
        operand.lo = operand.lo << shift | (op == SATOM_OP_AND ? neighbours : 0);
        const satom_bits old =
            satom_native(op, word_type, word, operand, expected, order, failure, scope);
        return satom_make_bits(old.lo >> shift & field, old.hi);
    }

    /* This load is only a guess, unless a mismatch ends a compare-exchange at it. */
    satom_bits found =
        satom_native(SATOM_OP_LOAD, word_type, word, operand, operand, failure, failure, scope);
    satom_bits seen, old;
    do {
        seen = found;
        old = satom_make_bits(seen.lo >> shift & field, seen.hi);
        if (op == SATOM_OP_CAS && old.lo != expected.lo)
            break;
        satom_bits next = SATOM_LOOP_APPLY(op, type, old, operand);
        next.lo = (seen.lo & neighbours) | next.lo << shift;
        found = satom_native(SATOM_OP_CAS, word_type, word, next, seen, order, failure, scope);
    } while (narrow ? found.lo != seen.lo : !satom_same_bits(type, found, seen));
    return narrow ? old : found;
}

/* Any operation but a fence; gives the old value. */
SATOM_INLINE satom_bits satom_emulate(int op, int type, satom_place at, satom_bits operand,
                                      satom_bits expected, int order, int failure, int scope) {
#ifdef SATOM_BY_COMPONENTS
    if (SATOM_BY_COMPONENTS(op, type)) {
        const int component = SATOM_COMPONENT_TYPE(type), bytes = SATOM_BYTES(component);
        satom_bits old = {0, 0};
        for (int offset = 0; offset < SATOM_BYTES(type); offset += bytes) {
            const int shift = 8 * offset & 63;
            const satom_bits part = satom_make_bits(
                (offset < 8 ? operand.lo : operand.hi) >> shift & satom_all_bits(component), 0);
            const satom_bits was = satom_on_cell(op, component, satom_place_plus(at, offset), part,
                                                 expected, order, failure, scope);
            old.lo |= offset < 8 ? was.lo << shift : 0;
            old.hi |= offset < 8 ? 0 : was.lo << shift;
        }
        return old;
    }
#endif
    return satom_on_cell(op, type, at, operand, expected, order, failure, scope);
}

#endif
