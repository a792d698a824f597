/* Warp combining. The lanes of a warp that update one word at the same time form a peer group.
 * They fold their operands, and one of them, the leader, makes a single access for all.
 *
 * Why it ends: a group is fixed by one instruction, and holds only lanes that are already inside
 * the function. Every branch around a warp instruction then depends only on the group's mask or on
 * a value read from the leader, so all peers make the same warp calls in the same order. A lane
 * thus waits only for peers on their way to the same instruction, and never for the caller's code.
 * The loop repeats only when another thread has changed the word, as any CAS loop does.
 *
 * That is an argument about PTX. warp.h says what it takes for ptxas to keep to it. */
#ifndef SATOM_DETAIL_PTX_COMBINING_H
#define SATOM_DETAIL_PTX_COMBINING_H

#include <satom/detail/ptx/containing_word.h>
#include <satom/detail/ptx/warp.h>

namespace satom::ptx {

#ifdef SATOM_NO_WARP_COMBINING
constexpr bool combines = false;
#else
constexpr bool combines = has<SATOM_FEATURE_WARP_MATCH>;
#endif

/* With fewer lanes than this on a word, folding takes longer than it saves. */
constexpr int smallest_group = 4;

/* The address as a key. One in shared memory has 32 bits, which match faster. */
template <int Type, class Qualifiers>
SATOM_DEVICE_INLINE auto key_of(containing_word<Type, Qualifiers> mine) {
    if constexpr (Qualifiers::space == SATOM_SHARED)
        return satom_u32(mine.word_at);
    else
        return mine.word_at;
}

/* These two are quick hints that forming groups will pay. Either answer is safe. */
template <int Type, class Qualifiers>
SATOM_DEVICE_INLINE bool all_lanes_collide(containing_word<Type, Qualifiers> mine) {
    return warp::count_if_unanimous(key_of(mine)) >= smallest_group;
}

template <int Type, class Qualifiers>
SATOM_DEVICE_INLINE bool highest_lane_collides(containing_word<Type, Qualifiers> mine) {
    return warp::count_like_highest(satom_u32(mine.word_at)) >= smallest_group;
}

/* Puts the followers' earlier accesses before the leader's release, or before its fence. */
template <class Qualifiers>
SATOM_DEVICE_INLINE void gather(warp::peer_group peers) {
    peers.synchronize();
    if constexpr (Qualifiers::seq_cst)
        fence<SATOM_SEQ_CST, Qualifiers::scope>();
}

/* Applies the peers' operands to `word`, one by one because float operations do not associate.
 * Gives the word as it was before this lane's turn. */
template <int Op, int Type, class Qualifiers>
SATOM_DEVICE_INLINE satom_bits fold(warp::peer_group peers, containing_word<Type, Qualifiers> mine,
                                    satom_bits operand, satom_bits &word) {
    /* A narrow operand and its place in the word travel in one shuffle. */
    if constexpr (containing_word<Type, Qualifiers>::narrow)
        operand.lo |= mine.shift << 16;
    const satom_u32 me = warp::this_lane();
    satom_bits before_me = word;
    /* Visiting all 32 lanes lets the shuffles overlap. Unrolled fully, it fails in ptxas 13.0. */
#pragma unroll 8
    for (satom_u32 lane = 0; lane < 32; ++lane) {
        satom_bits their_operand = peers.read<containing_word<Type, Qualifiers>::word_bytes>(
            peers.has(lane) ? lane : me, operand);
        containing_word<Type, Qualifiers> theirs = mine;
        if constexpr (containing_word<Type, Qualifiers>::narrow) {
            theirs.shift = satom_u32(their_operand.lo) >> 16 & 31;
            their_operand.lo &= containing_word<Type, Qualifiers>::mask;
        }
        const satom_bits next = theirs.applied(Op, word, their_operand);
        before_me = lane == me ? word : before_me;
        word = peers.has(lane) ? next : word;
    }
    return before_me;
}

/* The CAS loop for threads that keep failing. It starts from a guess at the word, and gives the
 * word before this thread's turn. Sleeping between rounds makes it ten times slower. */
template <int Op, int Type, class Qualifiers>
SATOM_DEVICE_OUTLINE satom_bits combined_loop(containing_word<Type, Qualifiers> mine,
                                              satom_bits operand, satom_bits guess) {
    using word = containing_word<Type, Qualifiers>;
    const warp::peer_group peers(key_of(mine));
    if (peers.size() < smallest_group)
        return mine.update(Op, operand, guess);
    gather<Qualifiers>(peers);
    satom_bits seen = peers.read<word::word_bytes>(peers.leader(), guess), expected, before_me;
    do {
        satom_bits next = expected = seen;
        before_me = fold<Op>(peers, mine, operand, next);
        if (warp::this_lane() == peers.leader())
            mine.replace(seen, next);
        seen = peers.read<word::word_bytes>(peers.leader(), seen);
    } while (!satom_same_bits(word::word_type, seen, expected));
    /* Puts the leader's access before the followers' later ones. */
    peers.synchronize();
    return before_me;
}

/* And, or and xor associate, so the folded operands are the operand of one instruction. */
template <int Op, int Type, class Qualifiers, bool HasResult>
SATOM_DEVICE_OUTLINE satom_bits combined_bits(containing_word<Type, Qualifiers> mine,
                                              satom_bits operand, satom_bits neutral) {
    const warp::peer_group peers(key_of(mine));
    satom_bits all = neutral, old = {};
    const satom_bits before_me = fold<Op>(peers, mine, operand, all);
    gather<Qualifiers>(peers);
    if (warp::this_lane() == peers.leader())
        old = instruction<Op, SATOM_U32, Qualifiers, HasResult>(mine.word_at, all);
    /* As in combined_loop. */
    peers.synchronize();
    return satom_apply(Op, SATOM_U32, peers.read<4>(peers.leader(), old), before_me);
}

} // namespace satom::ptx

#endif
