/* Arrow's bitmaps, for both devices. */
#ifndef SATOM_COLUMNS_BITMAP_H
#define SATOM_COLUMNS_BITMAP_H

#include "primitives/elements.h"

enum { WORD_BITS = 32 };

/* Bit 0 is the bytes' `offset`th, counting from the lowest. Without bytes, every bit is 1. */
typedef struct bitmap {
    const uint8_t *bytes;
    uint64_t offset;
} bitmap;

SATOM_INLINE uint32_t bit_at(bitmap bits, uint64_t i) {
    return !bits.bytes || bits.bytes[(bits.offset + i) / 8] >> (bits.offset + i) % 8 & 1;
}

SATOM_INLINE uint32_t ones_in(uint32_t word) {
#ifdef __CUDA_ARCH__
    return __popc(word);
#else
    return (uint32_t)__builtin_popcount(word);
#endif
}

/* A 1 for each of the rows that a word has, which starts at `first` and stops at `end`. */
SATOM_INLINE uint32_t rows_in_word(uint64_t first, uint64_t end) {
    return first < end ? UINT32_MAX >> (WORD_BITS - LESSER(end - first, WORD_BITS)) : 0;
}

/* Those rows' bits. It reads no byte past the last of them. */
SATOM_INLINE uint32_t word_at(bitmap bits, uint64_t first, uint64_t end) {
    if (!bits.bytes || first >= end)
        return rows_in_word(first, end);
    const uint64_t from = bits.offset + first, to = bits.offset + LESSER(first + WORD_BITS, end);
    uint64_t word = 0;
    for (uint64_t byte = from / 8; byte * 8 < to; ++byte)
        word |= (uint64_t)bits.bytes[byte] << (byte - from / 8) * 8;
    return (uint32_t)(word >> from % 8) & rows_in_word(first, end);
}

#endif
