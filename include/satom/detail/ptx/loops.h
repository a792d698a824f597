/* The GPU's CAS loops: the general one, and the narrow compare-exchange. */
#ifndef SATOM_DETAIL_PTX_LOOPS_H
#define SATOM_DETAIL_PTX_LOOPS_H

#include <satom/detail/ptx/combining.h>

namespace satom::ptx {

/* Looking for peers costs more than a few failures do, most of all in shared memory. */
template <class Qualifiers>
constexpr int tries_alone = Qualifiers::space == SATOM_SHARED ? 16 : 4;

/* Starts from a guess at the word, and gives the word as it was before this thread's turn. */
template <int Op, int Type, class Qualifiers>
SATOM_DEVICE_INLINE satom_bits cas_loop(containing_word<Type, Qualifiers> at, satom_bits operand,
                                        satom_bits seen) {
    /* On a whole word of shared memory the loop is so short that counting would slow it. */
    if constexpr (!combines || (Qualifiers::space == SATOM_SHARED &&
                                !containing_word<Type, Qualifiers>::narrow)) {
        return at.update(Op, operand, seen);
    } else {
        /* With a single exit, the warp has converged again before it looks for peers. */
        bool stored;
        int tries = tries_alone<Qualifiers>;
#pragma unroll 1
        do
            stored = at.replace(seen, at.applied(Op, seen, operand));
        while (!stored & (--tries != 0));
        return stored ? seen : combined_loop<Op>(at, operand, seen);
    }
}

/* A mismatch may end it at the first load, which therefore carries the failure order. */
template <int Type, class Qualifiers, class Failing>
SATOM_DEVICE_INLINE satom_bits narrow_cas(satom_u64 at, satom_bits desired, satom_bits expected) {
    const containing_word<Type, Qualifiers> word(at);
    satom_bits seen = word.template load<Failing>();
    while (satom_same_bits(Type, word.cell(seen), expected))
        if (word.replace(seen, word.with_cell(seen, desired)))
            break;
    return word.cell(seen);
}

} // namespace satom::ptx

#endif
