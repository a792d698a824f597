/* Warp-level instructions, for sm_70 and later.
 *
 * ptxas 12.9 and 13.0 take a mask that comes from activemask or a ballot to be the same in all the
 * lanes that run together, and test one lane's copy to see whether its owners have all arrived. But
 * lanes that took their masks at different times can merge at a loop or a join. Some then pass a
 * warp instruction without the rest of their mask, who wait at it for ever. So here such a mask
 * never leaves the asm statement that makes it, and the only mask that is kept is a peer_group's,
 * which ptxas knows to differ from lane to lane. */
#ifndef SATOM_DETAIL_PTX_WARP_H
#define SATOM_DETAIL_PTX_WARP_H

#include <satom/detail/core/apply.h>

#define SATOM_AMONG_ACTIVE(text) "{\n\t.reg .b32 active;\n\tactivemask.b32 active;\n\t" text "\n\t}"

namespace satom::ptx::warp {

SATOM_DEVICE_INLINE satom_u32 this_lane() {
    satom_u32 lane;
    asm("mov.u32 %0, %%laneid;" : "=r"(lane));
    return lane;
}

SATOM_DEVICE_INLINE int count(satom_u32 lanes) {
    int total;
    asm("popc.b32 %0, %1;" : "=r"(total) : "r"(lanes));
    return total;
}

/* How many lanes are active, if they all have this key; else 0. */
template <class Key>
SATOM_DEVICE_INLINE int count_if_unanimous(Key key) {
    satom_u32 lanes;
    if constexpr (sizeof key == 4)
        asm volatile(SATOM_AMONG_ACTIVE("match.all.sync.b32 %0, %1, active;")
                     : "=r"(lanes)
                     : "r"(key));
    else
        asm volatile(SATOM_AMONG_ACTIVE("match.all.sync.b64 %0, %1, active;")
                     : "=r"(lanes)
                     : "l"(key));
    return count(lanes);
}

/* How many active lanes have the key of the highest one. */
SATOM_DEVICE_INLINE int count_like_highest(satom_u32 key) {
    satom_u32 lanes;
    asm volatile(SATOM_AMONG_ACTIVE(".reg .b32 top;\n\t.reg .pred same;\n\t"
                                    "bfind.u32 top, active;\n\t"
                                    "shfl.sync.idx.b32 top, %1, top, 31, active;\n\t"
                                    "setp.eq.u32 same, top, %1;\n\t"
                                    "vote.sync.ballot.b32 %0, same, active;")
                 : "=r"(lanes)
                 : "r"(key));
    return count(lanes);
}

/* The lanes that construct it together, with equal keys. All of them must then make the same calls
 * of read and synchronize. */
class peer_group {
    satom_u32 lanes;

  public:
    template <class Key>
    SATOM_DEVICE_INLINE explicit peer_group(Key key) {
        if constexpr (sizeof key == 4)
            asm volatile(SATOM_AMONG_ACTIVE("match.any.sync.b32 %0, %1, active;")
                         : "=r"(lanes)
                         : "r"(key));
        else
            asm volatile(SATOM_AMONG_ACTIVE("match.any.sync.b64 %0, %1, active;")
                         : "=r"(lanes)
                         : "l"(key));
        /* The bit is already set. This ties the mask to the lane even if the key is a constant. */
        lanes |= 1U << this_lane();
    }

    SATOM_DEVICE_INLINE int size() const { return count(lanes); }

    SATOM_DEVICE_INLINE bool has(satom_u32 lane) const { return lanes >> lane & 1; }

    SATOM_DEVICE_INLINE satom_u32 leader() const {
        satom_u32 highest;
        asm("bfind.u32 %0, %1;" : "=r"(highest) : "r"(lanes));
        return highest;
    }

    /* The value that the peer `from` holds. */
    template <int Bytes>
    SATOM_DEVICE_INLINE satom_bits read(satom_u32 from, satom_bits value) const {
        if constexpr (Bytes == 16) {
            return {read<8>(from, {value.lo, 0}).lo, read<8>(from, {value.hi, 0}).lo};
        } else if constexpr (Bytes == 8) {
            const satom_u64 low = read<4>(from, value).lo;
            return {read<4>(from, {value.lo >> 32, 0}).lo << 32 | low, 0};
        } else {
            satom_u32 word;
            asm volatile("shfl.sync.idx.b32 %0, %1, %2, 31, %3;"
                         : "=r"(word)
                         : "r"(satom_u32(value.lo)), "r"(from), "r"(lanes));
            return {word, 0};
        }
    }

    /* Orders each peer's earlier accesses before every peer's later ones. */
    SATOM_DEVICE_INLINE void synchronize() const {
        asm volatile("bar.warp.sync %0;" ::"r"(lanes) : "memory");
    }
};

} // namespace satom::ptx::warp

#undef SATOM_AMONG_ACTIVE

#endif
