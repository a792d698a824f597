/* Everything on the GPU that retries a CAS: the general loop, its warp-combined form, and the
 * narrow compare-exchange. */
#ifndef SATOM_DETAIL_PTX_LOOPS_H
#define SATOM_DETAIL_PTX_LOOPS_H

#include "ptx_instructions.h"
#include "ptx_warp.h"

namespace satom::ptx {

#ifdef SATOM_NO_WARP_COMBINING
constexpr bool combines = false;
#else
constexpr bool combines = has<SATOM_FEATURE_WARP_MATCH>;
#endif

/* A cell within the word that a CAS can replace. From 4 bytes up, the two are the same. */
template <int Type, class Q>
struct window {
    static constexpr bool narrow = SATOM_BYTES(Type) < 4;
    static constexpr int word_bytes = narrow ? 4 : SATOM_BYTES(Type);
    static constexpr int word_type = SATOM_UNSIGNED_TYPE(word_bytes);
    static constexpr satom_u32 mask = SATOM_BYTES(Type) == 1 ? 0xff : 0xffff;

    satom_u64 word_at;
    satom_u32 shift;

    SATOM_DEVICE_INLINE explicit window(satom_u64 at)
        : word_at(narrow ? at & ~3ULL : at), shift(narrow ? satom_u32(at) % 4 * 8 : 0) {}

    SATOM_DEVICE_INLINE satom_bits cell(satom_bits word) const {
        return narrow ? satom_bits{satom_u32(word.lo) >> shift & mask, 0} : word;
    }

    SATOM_DEVICE_INLINE satom_bits with_cell(satom_bits word, satom_bits value) const {
        const satom_u32 others = satom_u32(word.lo) & ~(mask << shift);
        return narrow ? satom_bits{others | satom_u32(value.lo) << shift, 0} : value;
    }

    SATOM_DEVICE_INLINE satom_bits applied(int op, satom_bits word, satom_bits operand) const {
        return with_cell(word, satom_apply(op, Type, cell(word), operand));
    }

    template <class Loading = typename Q::relaxed>
    SATOM_DEVICE_INLINE satom_bits load() const {
        return instruction<SATOM_OP_LOAD, word_type, Loading>(word_at);
    }

    /* Leaves the word that it found in `seen`. */
    SATOM_DEVICE_INLINE bool replace(satom_bits &seen, satom_bits next) const {
        const satom_bits expected = seen;
        seen = instruction<SATOM_OP_CAS, word_type, Q>(word_at, next, expected);
        return satom_same_bits(word_type, seen, expected);
    }
};

/* Lanes on one word apply their operands in turn, and their leader stores the outcome with one
 * CAS. They fold one by one because float operations do not associate. All active lanes stay in
 * step, since shuffles under different masks would run one after another. */
template <int Op, int Type, class Q>
SATOM_DEVICE_INLINE satom_bits combined_loop(window<Type, Q> mine, satom_bits operand,
                                             satom_bits seen) {
    constexpr int word_bytes = window<Type, Q>::word_bytes;
    const satom_u32 lanes = warp::active_lanes(), me = warp::this_lane();
    satom_u32 waiting = warp::matching(lanes, mine.word_at);
    const satom_u32 leader = warp::highest(waiting);

    /* Puts the followers' earlier writes before the leader's release. */
    warp::synchronize(lanes);
    if constexpr (Q::seq_cst)
        fence<SATOM_SEQ_CST, Q::scope>();

    satom_bits before_me = seen;
    do {
        satom_bits next = seen = warp::read<word_bytes>(lanes, leader, seen);
        for (satom_u32 rest = waiting; warp::ballot(lanes, rest != 0);) {
            const satom_u32 turn = warp::highest(rest);
            const satom_bits their_operand = warp::read<word_bytes>(lanes, turn, operand);
            window<Type, Q> theirs = mine;
            if constexpr (window<Type, Q>::narrow)
                theirs.shift = satom_u32(warp::read<4>(lanes, turn, {mine.shift, 0}).lo);
            if (rest != 0) {
                before_me = turn == me ? next : before_me;
                next = theirs.applied(Op, next, their_operand);
                rest ^= 1U << turn;
            }
        }
        const bool stored = waiting != 0 && me == leader && mine.replace(seen, next);
        waiting = warp::ballot(lanes, stored) >> leader & 1 ? 0 : waiting;
    } while (warp::ballot(lanes, waiting != 0));

    /* Puts the leader's acquire before the followers' later reads. */
    warp::synchronize(lanes);
    return mine.cell(before_me);
}

/* Combining pays only in a crowd, so a thread first tries alone. */
constexpr int tries_alone = 3;

/* `seen` is a guess at the word. Gives the cell's old value. */
template <int Op, int Type, class Q>
SATOM_DEVICE_INLINE satom_bits cas_loop(window<Type, Q> at, satom_bits operand, satom_bits seen) {
#pragma unroll 1
    for (int tries = 1; !at.replace(seen, at.applied(Op, seen, operand)); ++tries)
        if constexpr (combines)
            if (tries == tries_alone)
                return combined_loop<Op>(at, operand, seen);
    return at.cell(seen);
}

template <int Op, int Type, class Q>
SATOM_DEVICE_INLINE satom_bits cas_loop(satom_u64 at, satom_bits operand) {
    const window<Type, Q> cell(at);
    return cas_loop<Op>(cell, operand, cell.load());
}

/* A mismatch may end it at the first load, which therefore carries the failure order. */
template <int Type, class Q, class Failing>
SATOM_DEVICE_INLINE satom_bits narrow_cas(satom_u64 at, satom_bits desired, satom_bits expected) {
    const window<Type, Q> word(at);
    satom_bits seen = word.template load<Failing>();
    while (satom_same_bits(Type, word.cell(seen), expected))
        if (word.replace(seen, word.with_cell(seen, desired)))
            break;
    return word.cell(seen);
}

} // namespace satom::ptx

#endif
