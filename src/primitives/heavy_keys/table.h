/* An f32 sum of k terms may be off by k * 2^-24, and in the end it stalls. So the keys that have
 * many rows in a batch are summed in f64 beside the target. sample.h finds them. */
#ifndef SATOM_HEAVY_KEYS_TABLE_H
#define SATOM_HEAVY_KEYS_TABLE_H

#include "key_set.h"
#include "primitives/elements.h"

enum {
    /* This many terms are within 1e-5, and need no care. */
    SHORT_SUM = 128,
    FILTER_BITS = 16,
    FILTER_WORDS = (1 << FILTER_BITS) / 32
};

/* All zeros stands for a batch that was not sampled. */
typedef struct heavy_keys {
    key_set set;
    uint64_t width;
    satom_u32 *filter; /* a bit for each key's hash, and then a word that is 1 if there are keys */
    double *sums;      /* `width` for each entry, but only those of taken entries are set */
    int may_have_majority; /* whether one key may have most of the rows; set on the CPU alone */
} heavy_keys;

SATOM_INLINE uint32_t filter_bit(uint64_t key) {
    return (uint32_t)(key ^ key >> 32) * 0x9e3779b1U >> (32 - FILTER_BITS);
}

SATOM_INLINE void mark_heavy(const heavy_keys *t, uint64_t key) {
    const uint64_t entry = add_key(t->set, key), bit = filter_bit(key);
    satom_store_or(&t->filter[bit / 32], 1U << bit % 32, SATOM_RELAXED, SATOM_DEVICE);
    satom_store(&t->filter[FILTER_WORDS], 1, SATOM_RELAXED, SATOM_DEVICE);
    for (uint64_t j = 0; j < t->width; ++j)
        t->sums[entry * t->width + j] = -0.0;
}

SATOM_INLINE int has_heavy_keys(const heavy_keys *t) {
    return t->filter && t->filter[FILTER_WORDS];
}

/* `filter` is the table's, or a copy. */
SATOM_INLINE uint32_t may_be_heavy(const satom_u32 *filter, uint64_t key) {
    const uint32_t bit = filter_bit(key);
    return filter[bit / 32] >> bit % 32 & 1;
}

/* The key's sums, or null if it is not heavy. */
SATOM_INLINE double *sums_if_heavy(const heavy_keys *t, uint64_t key) {
    uint64_t entry;
    return find_key(t->set, key, &entry) ? t->sums + entry * t->width : 0;
}

SATOM_INLINE double *heavy_sums_of(const heavy_keys *t, uint64_t key) {
    return has_heavy_keys(t) && may_be_heavy(t->filter, key) ? sums_if_heavy(t, key) : 0;
}

SATOM_INLINE uint64_t sums_in(const heavy_keys *t) {
    return entries_in(t->set) * t->width;
}

/* Whether the `i`th of the sums must be added to the target, and under which key. One that is still
 * -0 would change nothing, and its key may have no place there. */
SATOM_INLINE int has_heavy_sum(const heavy_keys *t, uint64_t i, uint64_t *key) {
    *key = key_at(t->set, i / t->width);
    return t->set.tags[i / t->width] != 0 &&
           satom_f64_bits(t->sums[i]) != satom_sign_bit(SATOM_F64);
}

#endif
