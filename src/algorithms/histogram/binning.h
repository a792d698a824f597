/* Finds a sample's bin, on either device. */
#ifndef SATOM_HISTOGRAM_BINNING_H
#define SATOM_HISTOGRAM_BINNING_H

#include "policy.h"
#include "primitives/elements.h"

#define NO_BIN UINT32_MAX

/* An integer sample is known by its offset from the first one in range, whatever its sign. */
typedef union edge {
    double real;
    uint64_t offset;
} edge;

/* A sample's place along the bins, in fixed point. It is only approximate, but it never decreases
 * as the sample grows, and both devices compute the same bits. Samples of up to 32 bits use floats.
 */
typedef struct guess {
    double origin, scale, top;
    float narrow_origin, narrow_scale, narrow_top;
    uint32_t fraction_bits;
} guess;

typedef struct binning {
    uint32_t bins;

    /* The samples in range. */
    uint64_t first_integer, last_offset;
    double low, high;
    float narrow_low, narrow_high;

    /* Without a table, bin = (offset * (whole + fraction / 2^64) + start / 2^64), rounded down. */
    uint32_t whole;
    uint64_t fraction;
    uint64_t start_high; /* start, less its low 32 bits */
    uint32_t start_low;

    /* With one, edges[b] is the least value of bin b, and a guess narrows the search. Near-even
     * edges are within `margin` of their guesses. Others have a directory, in which entry g is the
     * lowest bin that a guess with the whole part g can mean. */
    const edge *edges;
    const uint32_t *directory;
    guess guess;
    uint32_t margin;

    /* Bins beyond this one are out of the sample type's reach. */
    uint32_t last_bin;
} binning;

SATOM_INLINE uint32_t narrow_guess(const guess *g, float value) {
    const float place = (value - g->narrow_origin) * g->narrow_scale;
    const float above_zero = place > 0 ? place : 0;
    return (uint32_t)(int32_t)(above_zero < g->narrow_top ? above_zero : g->narrow_top);
}

SATOM_INLINE uint32_t wide_guess(const guess *g, double value) {
    const double place = (value - g->origin) * g->scale;
    const double above_zero = place > 0 ? place : 0;
    return (uint32_t)(int32_t)(above_zero < g->top ? above_zero : g->top);
}

SATOM_INLINE uint32_t guess_for_offset(const guess *g, int type, uint64_t offset) {
    /* Halved, because x86 converts only signed integers quickly. */
    return SATOM_BYTES(type) == 8 ? wide_guess(g, (double)(int64_t)(offset >> 1) * 2)
                                  : narrow_guess(g, (float)(uint32_t)offset);
}

SATOM_INLINE uint32_t reaches(const binning *b, int type, edge sample, uint32_t bin) {
    return SATOM_IS_FLOAT(type) ? sample.real >= b->edges[bin].real
                                : sample.offset >= b->edges[bin].offset;
}

/* The last bin whose edge is not above the sample. */
SATOM_INLINE uint32_t search_edges(const binning *b, int type, uint32_t place, edge sample) {
    const uint32_t shift = b->guess.fraction_bits;
    uint32_t low, high;
    if (b->directory) {
        low = b->directory[place >> shift];
        high = b->directory[(place >> shift) + 1];
        /* One bin and two are both common, and a branch between them would be mispredicted. */
        if (high - low <= 1)
            return low + ((high - low) & reaches(b, type, sample, high));
    } else {
        high = LESSER((place + b->margin) >> shift, b->last_bin);
        low = (GREATER(place, b->margin) - b->margin) >> shift;
        if (low >= high)
            return high;
    }
    for (uint32_t left = high - low + 1; left > 1; left -= left / 2)
        low += left / 2 & -reaches(b, type, sample, low + left / 2);
    return low;
}

SATOM_INLINE uint32_t bin_of_float(const binning *b, int type, uint64_t bits) {
    edge sample;
    sample.real = double_value(type, bits);
    if (type == SATOM_F64)
        return sample.real >= b->low && sample.real <= b->high
                   ? search_edges(b, type, wide_guess(&b->guess, sample.real), sample)
                   : NO_BIN;
    const float value = satom_widen(type, bits);
    return value >= b->narrow_low && value <= b->narrow_high
               ? search_edges(b, type, narrow_guess(&b->guess, value), sample)
               : NO_BIN;
}

/* The offset is below 2^32. The range's upper end lands one past the last bin. */
SATOM_INLINE uint32_t scale_offset(const binning *b, uint32_t offset) {
#ifdef __CUDA_ARCH__
    const uint64_t low = (uint64_t)offset * (uint32_t)b->fraction + b->start_low;
    const uint64_t high =
        (uint64_t)offset * (uint32_t)(b->fraction >> 32) + b->start_high + (low >> 32);
    const uint32_t bin = offset * b->whole + (uint32_t)(high >> 32);
#else
    /* Bins of width 1 are the commonest, and a CPU is short of multipliers. */
    if (((b->whole ^ 1) | b->fraction | b->start_high | b->start_low) == 0)
        return LESSER(offset, b->last_bin);
    const wide_uint start = (wide_uint)b->start_high << 32 | b->start_low;
    const uint32_t bin =
        offset * b->whole + (uint32_t)(((wide_uint)offset * b->fraction + start) >> 64);
#endif
    return LESSER(bin, b->last_bin);
}

/* `type` matters only by its width if it is an integer. `has_table` is whether b->edges is set. */
SATOM_INLINE uint32_t bin_of(const binning *b, int type, int has_table, uint64_t bits) {
    if (SATOM_IS_FLOAT(type))
        return bin_of_float(b, type, bits);
    edge sample;
    sample.offset = (bits - b->first_integer) & satom_all_bits(type);
    const int outside = satom_below(type, b->last_offset, sample.offset);
    if (!has_table)
        return scale_offset(b, (uint32_t)sample.offset) | (outside ? NO_BIN : 0);
    return outside
               ? NO_BIN
               : search_edges(b, type, guess_for_offset(&b->guess, type, sample.offset), sample);
}

/* clang-format off */
/* Each way to bin samples wider than a byte, as X(name, type, has_table). */
#define BINNERS(X)                                                            \
    X(scaled16, U16, 0) X(scaled32, U32, 0) X(scaled64, U64, 0)               \
    X(table16, U16, 1)  X(table32, U32, 1)  X(table64, U64, 1)                \
    X(f16, F16, 1)      X(bf16, BF16, 1)    X(f32, F32, 1)    X(f64, F64, 1)
/* clang-format on */

/* A counting kernel's argument. */
typedef struct count_params {
    binning binning;
    uint64_t *counts;
    /* When the bins outnumber shared memory's words, the first `dense_bins`, an even number, are
     * the dense range and get 16 bits each there. The others compete for `hot_entries`. */
    uint32_t dense_bins, hot_entries;
} count_params;

/* The greatest order key and the complement of the least. Zeros mean that there was no sample. */
typedef struct extremes {
    uint64_t greatest, least_inverted;
} extremes;

typedef struct range_params {
    int type;
    extremes *found;
} range_params;

SATOM_INLINE void include_sample(extremes *found, int type, uint64_t bits) {
    if (SATOM_IS_FLOAT(type) && satom_is_nan(type, bits))
        return;
    const uint64_t key = satom_order_key(type, bits);
    found->greatest = GREATER(found->greatest, key);
    found->least_inverted = GREATER(found->least_inverted, ~key);
}

#endif
