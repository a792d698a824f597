/* A place is where a cell is. This is the one for back ends whose pointers reach all memory;
 * opencl/place.h has the same names for separate address spaces. */
#ifndef SATOM_DETAIL_CORE_FLAT_PLACE_H
#define SATOM_DETAIL_CORE_FLAT_PLACE_H

#include <satom/detail/core/apply.h>

typedef void *satom_place;

#define SATOM_PLACE_OF(p) ((satom_place)(p))

SATOM_INLINE satom_place satom_place_plus(satom_place at, int bytes) {
    return (char *)at + bytes;
}

SATOM_INLINE int satom_offset_in_word(satom_place at) {
    return (int)((__UINTPTR_TYPE__)at & 3);
}

/* Ordinary accesses. */
SATOM_INLINE satom_bits satom_read_place(satom_place at, int bytes) {
    satom_bits bits = {0, 0};
    SATOM_MEMCPY(&bits, at, (__SIZE_TYPE__)bytes);
    return bits;
}

SATOM_INLINE void satom_write_place(satom_place at, int bytes, satom_bits bits) {
    SATOM_MEMCPY(at, &bits, (__SIZE_TYPE__)bytes);
}

#endif
