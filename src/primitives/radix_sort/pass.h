/* One pass of the radix sort, as both devices see it. */
#ifndef SATOM_RADIX_SORT_PASS_H
#define SATOM_RADIX_SORT_PASS_H

#include "primitives/elements.h"

enum {
    DIGIT_BITS = 8,
    DIGITS = 1 << DIGIT_BITS,
    /* A block or a CPU thread takes a tile at a time. */
    GPU_TILE_WORDS = 1 << 13,
    CPU_TILE_WORDS = 1 << 14
};

typedef struct radix_pass {
    const uint64_t *from;
    uint64_t *to;
    uint64_t count, tiles;
    uint32_t shift;
    /* For each digit and tile: first how many words it has, and then where they go. */
    satom_u64 *places;
} radix_pass;

SATOM_INLINE uint32_t digit_of(const radix_pass *pass, uint64_t word) {
    return (uint32_t)(word >> pass->shift) % DIGITS;
}

SATOM_INLINE satom_u64 *place_of(const radix_pass *pass, uint32_t digit, uint64_t tile) {
    return &pass->places[digit * pass->tiles + tile];
}

#endif
