/* Warp combining. A crowd is the lanes of a warp that update one word at the same time. They fold
 * their operands, and one of them, the leader, makes a single access for all.
 *
 * The lanes that enter a function here stay in step until all have finished, under the one mask
 * that activemask gives inside it. Where two crowds of a warp ran one loop under different masks,
 * lanes on an H100 (ptxas 13.0) left it in different rounds, and the rest hung. */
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

/* With fewer lanes than this on a word, folding takes longer than it saves. */
constexpr int smallest_crowd = 4;

/* The active lanes, if they are all one crowd; else none. */
template <int Type, class Q>
SATOM_DEVICE_INLINE satom_u32 whole_crowd(window<Type, Q> mine) {
    const satom_u32 lanes = warp::active_lanes();
    const satom_u32 crowd = Q::space == SATOM_SHARED
                                ? warp::unanimous(lanes, satom_u32(mine.word_at))
                                : warp::unanimous(lanes, mine.word_at);
    return warp::count(crowd) >= smallest_crowd ? crowd : 0;
}

/* Whether the highest active lane is in a crowd. All the active lanes get the same answer. */
template <int Type, class Q>
SATOM_DEVICE_INLINE bool leader_has_crowd(window<Type, Q> mine) {
    const satom_u32 lanes = warp::active_lanes(), word = satom_u32(mine.word_at);
    const satom_u64 leaders = warp::read<4>(lanes, warp::highest(lanes), {word, 0}).lo;
    return warp::count(warp::ballot(lanes, word == leaders)) >= smallest_crowd;
}

/* Puts the followers' earlier accesses before the leader's release, or before its fence. */
template <class Q>
SATOM_DEVICE_INLINE void gather(satom_u32 lanes) {
    warp::synchronize(lanes);
    if constexpr (Q::seq_cst)
        fence<SATOM_SEQ_CST, Q::scope>();
}

/* Applies the crowd's operands to `word`, one by one because float operations do not associate.
 * Gives the word as it was before this lane's turn. */
template <int Op, int Type, class Q>
SATOM_DEVICE_INLINE satom_bits fold(satom_u32 lanes, satom_u32 crowd, window<Type, Q> mine,
                                    satom_bits operand, satom_bits &word) {
    /* A narrow operand and its place in the word travel in one shuffle. */
    if constexpr (window<Type, Q>::narrow)
        operand.lo |= mine.shift << 16;
    const satom_u32 me = warp::this_lane();
    satom_bits before_me = word;
    /* Visiting all 32 lanes lets the shuffles overlap. Unrolled fully, it fails in ptxas 13.0. */
#pragma unroll 8
    for (satom_u32 lane = 0; lane < 32; ++lane) {
        const bool takes_part = crowd >> lane & 1;
        satom_bits their_operand =
            warp::read<window<Type, Q>::word_bytes>(lanes, takes_part ? lane : me, operand);
        window<Type, Q> theirs = mine;
        if constexpr (window<Type, Q>::narrow) {
            theirs.shift = satom_u32(their_operand.lo) >> 16 & 31;
            their_operand.lo &= window<Type, Q>::mask;
        }
        const satom_bits next = theirs.applied(Op, word, their_operand);
        before_me = lane == me ? word : before_me;
        word = takes_part ? next : word;
    }
    return before_me;
}

/* The CAS loop for threads that keep failing. It starts from a guess at the word, and gives the
 * word before this thread's turn. In each round, the highest waiting lane leads those on its word.
 * Sleeping between rounds makes it ten times slower. */
template <int Op, int Type, class Q>
SATOM_DEVICE_OUTLINE satom_bits contended_loop(window<Type, Q> mine, satom_bits operand,
                                               satom_bits guess) {
    const satom_u32 lanes = warp::active_lanes(), me = warp::this_lane();
    gather<Q>(lanes);
    satom_bits seen = {guess.lo, guess.hi}, result = {};
    for (satom_u32 waiting = lanes; waiting != 0;) {
        const satom_u32 leader = warp::highest(waiting);
        const satom_u64 hot_word = warp::read<8>(lanes, leader, {mine.word_at, 0}).lo;
        const satom_u32 on_hot_word = warp::ballot(lanes, mine.word_at == hot_word) & waiting;
        const satom_u32 crowd = warp::count(on_hot_word) >= smallest_crowd ? on_hot_word : 0;
        const bool in_crowd = crowd >> me & 1, alone = (waiting & ~crowd) >> me & 1;

        bool stored = false;
        if (alone) {
            result = seen;
            stored = mine.replace(seen, mine.applied(Op, seen, operand));
        }
        if (crowd != 0) {
            satom_bits word = warp::read<window<Type, Q>::word_bytes>(lanes, leader, seen);
            const satom_bits before_me = fold<Op>(lanes, crowd, mine, operand, word);
            result = in_crowd ? before_me : result;
            if (me == leader)
                stored = mine.replace(seen, word);
        }
        const satom_u32 finished = warp::ballot(lanes, stored);
        waiting &= ~(finished >> leader & 1 ? finished | crowd : finished);
    }
    /* Puts the leader's access before the followers' later ones. */
    warp::synchronize(lanes);
    return result;
}

/* And, or and xor associate, so the folded operands are the operand of one instruction. */
template <int Op, int Type, class Q, bool HasResult>
SATOM_DEVICE_OUTLINE satom_bits combined_bits(window<Type, Q> mine, satom_bits operand,
                                              satom_bits neutral) {
    /* Crowds from several call sites may have met on the way in. */
    const satom_u32 crowd = whole_crowd(mine);
    if (crowd == 0)
        return instruction<Op, SATOM_U32, Q, HasResult>(mine.word_at,
                                                        mine.with_cell(neutral, operand));
    const satom_u32 leader = warp::highest(crowd);
    satom_bits all = neutral, old = {};
    const satom_bits before_me = fold<Op>(crowd, crowd, mine, operand, all);
    gather<Q>(crowd);
    if (warp::this_lane() == leader)
        old = instruction<Op, SATOM_U32, Q, HasResult>(mine.word_at, all);
    /* As in contended_loop. */
    warp::synchronize(crowd);
    return satom_apply(Op, SATOM_U32, warp::read<4>(crowd, leader, old), before_me);
}

} // namespace satom::ptx

#endif
