/* Warp-level instructions, for sm_70 and later. `lanes` is the mask of those that take part. */
#ifndef SATOM_DETAIL_PTX_WARP_H
#define SATOM_DETAIL_PTX_WARP_H

#include "apply.h"

namespace satom::ptx::warp {

SATOM_DEVICE_INLINE satom_u32 this_lane() {
    satom_u32 lane;
    asm("mov.u32 %0, %%laneid;" : "=r"(lane));
    return lane;
}

SATOM_DEVICE_INLINE satom_u32 active_lanes() {
    satom_u32 lanes;
    asm volatile("activemask.b32 %0;" : "=r"(lanes));
    return lanes;
}

SATOM_DEVICE_INLINE satom_u32 highest(satom_u32 lanes) {
    satom_u32 lane;
    asm("bfind.u32 %0, %1;" : "=r"(lane) : "r"(lanes));
    return lane;
}

SATOM_DEVICE_INLINE int count(satom_u32 lanes) {
    int total;
    asm("popc.b32 %0, %1;" : "=r"(total) : "r"(lanes));
    return total;
}

/* All the lanes if their keys are equal, else none. */
template <class Key>
SATOM_DEVICE_INLINE satom_u32 unanimous(satom_u32 lanes, Key key) {
    satom_u32 peers;
    if constexpr (sizeof key == 4)
        asm volatile("match.all.sync.b32 %0, %1, %2;" : "=r"(peers) : "r"(key), "r"(lanes));
    else
        asm volatile("match.all.sync.b64 %0, %1, %2;" : "=r"(peers) : "l"(key), "r"(lanes));
    return peers;
}

/* The lanes for which the condition holds. */
SATOM_DEVICE_INLINE satom_u32 ballot(satom_u32 lanes, bool condition) {
    satom_u32 ayes;
    asm volatile("{\n\t.reg .pred p;\n\tsetp.ne.u32 p, %1, 0;\n\t"
                 "vote.sync.ballot.b32 %0, p, %2;\n\t}"
                 : "=r"(ayes)
                 : "r"(satom_u32(condition)), "r"(lanes));
    return ayes;
}

/* The value that lane `from` holds. */
template <int Bytes>
SATOM_DEVICE_INLINE satom_bits read(satom_u32 lanes, satom_u32 from, satom_bits value) {
    if constexpr (Bytes == 16) {
        return {read<8>(lanes, from, {value.lo, 0}).lo, read<8>(lanes, from, {value.hi, 0}).lo};
    } else if constexpr (Bytes == 8) {
        const satom_u64 low = read<4>(lanes, from, value).lo;
        return {read<4>(lanes, from, {value.lo >> 32, 0}).lo << 32 | low, 0};
    } else {
        satom_u32 word;
        asm volatile("shfl.sync.idx.b32 %0, %1, %2, 31, %3;"
                     : "=r"(word)
                     : "r"(satom_u32(value.lo)), "r"(from), "r"(lanes));
        return {word, 0};
    }
}

/* Orders each lane's earlier accesses before every lane's later ones. */
SATOM_DEVICE_INLINE void synchronize(satom_u32 lanes) {
    asm volatile("bar.warp.sync %0;" ::"r"(lanes) : "memory");
}

} // namespace satom::ptx::warp

#endif
