/* Warp combining. A crowd is the lanes of a warp that update one word at the same time. They fold
 * their operands, and one of them, the leader, makes a single access for all. */
#ifndef SATOM_DETAIL_PTX_CROWDS_H
#define SATOM_DETAIL_PTX_CROWDS_H

#include "ptx_warp.h"
#include "ptx_window.h"

namespace satom::ptx {

#ifdef SATOM_NO_WARP_COMBINING
constexpr bool combines = false;
#else
constexpr bool combines = has<SATOM_FEATURE_WARP_MATCH>;
#endif

/* The active lanes, if there are several and all are on one word; else none. */
template <int Type, class Q>
SATOM_DEVICE_INLINE satom_u32 whole_crowd(window<Type, Q> mine) {
    const satom_u32 lanes = warp::active_lanes();
    const satom_u32 crowd = Q::space == SATOM_SHARED
                                ? warp::unanimous(lanes, satom_u32(mine.word_at))
                                : warp::unanimous(lanes, mine.word_at);
    return crowd & (crowd - 1) ? crowd : 0;
}

/* Puts the followers' earlier accesses before the leader's release, or before its fence. */
template <class Q>
SATOM_DEVICE_INLINE void gather(satom_u32 crowd) {
    warp::synchronize(crowd);
    if constexpr (Q::seq_cst)
        fence<SATOM_SEQ_CST, Q::scope>();
}

/* Applies the crowd's operands to `word`, one by one because float operations do not associate.
 * Gives the word as it was before this lane's turn. */
template <int Op, int Type, class Q>
SATOM_DEVICE_INLINE satom_bits fold(satom_u32 crowd, window<Type, Q> mine, satom_bits operand,
                                    satom_bits &word) {
    /* A narrow operand and its place in the word travel in one shuffle. */
    if constexpr (window<Type, Q>::narrow)
        operand.lo |= mine.shift << 16;
    satom_bits before_me = word;
    /* Visiting all 32 lanes lets the shuffles overlap. Unrolled fully, it fails in ptxas 13.0. */
#pragma unroll 8
    for (satom_u32 lane = 0; lane < 32; ++lane) {
        satom_bits their_operand = warp::read<window<Type, Q>::word_bytes>(crowd, lane, operand);
        window<Type, Q> theirs = mine;
        if constexpr (window<Type, Q>::narrow) {
            theirs.shift = satom_u32(their_operand.lo) >> 16 & 31;
            their_operand.lo &= window<Type, Q>::mask;
        }
        const satom_bits next = theirs.applied(Op, word, their_operand);
        before_me = lane == warp::this_lane() ? word : before_me;
        word = crowd >> lane & 1 ? next : word;
    }
    return before_me;
}

/* Starts from a guess at the word, and gives the word before this lane's turn. Sleeping between
 * tries makes this ten times slower. */
template <int Op, int Type, class Q>
SATOM_DEVICE_OUTLINE satom_bits combined_loop(satom_u32 crowd, window<Type, Q> mine,
                                              satom_bits operand, satom_bits guess) {
    const satom_u32 leader = warp::highest(crowd);
    gather<Q>(crowd);
    satom_bits seen = {guess.lo, guess.hi}, next, before_me;
    do {
        next = seen = warp::read<window<Type, Q>::word_bytes>(crowd, leader, seen);
        before_me = fold<Op>(crowd, mine, operand, next);
    } while (!warp::ballot(crowd, warp::this_lane() == leader && mine.replace(seen, next)));
    /* Puts the leader's access before the followers' later ones. */
    warp::synchronize(crowd);
    return before_me;
}

/* And, or and xor associate, so the folded operands are the operand of one instruction. */
template <int Op, int Type, class Q, bool HasResult>
SATOM_DEVICE_OUTLINE satom_bits combined_bits(satom_u32 crowd, window<Type, Q> mine,
                                              satom_bits operand, satom_bits neutral) {
    const satom_u32 leader = warp::highest(crowd);
    satom_bits all = neutral, old = {};
    const satom_bits before_me = fold<Op>(crowd, mine, operand, all);
    gather<Q>(crowd);
    if (warp::this_lane() == leader)
        old = instruction<Op, SATOM_U32, Q, HasResult>(mine.word_at, all);
    /* As in combined_loop. */
    warp::synchronize(crowd);
    return satom_apply(Op, SATOM_U32, warp::read<4>(crowd, leader, old), before_me);
}

} // namespace satom::ptx

#endif
