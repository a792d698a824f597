/* An f32 sum of k terms may be off by k * 2^-24, and in the end it stalls. So a sample of the batch
 * finds the keys that have many rows, and those are summed in f64 beside the target. */
#ifndef SATOM_HEAVY_KEYS_TABLE_H
#define SATOM_HEAVY_KEYS_TABLE_H

#include "primitives/elements.h"

#include <satom/detail/core/hash.h>
#include <satom/detail/map/table.h>

enum {
    /* This many terms are within 1e-5, and need no care. */
    SHORT_SUM = 128,
    /* The error can reach 1e-3 at about 16,000 terms, which should give 16 hits. */
    ROWS_PER_SAMPLE = 1024,
    HEAVY_HITS = 5,
    /* Enough to find a key that has most of the rows. */
    FEWEST_SAMPLES = 64,
    FILTER_BITS = 16,
    FILTER_WORDS = (1 << FILTER_BITS) / 32
};

/* A hash table of the sampled keys. All zeros stands for a batch that was not sampled. */
typedef struct heavy_keys {
    uint32_t hash_bits;
    uint64_t width;
    satom_u64 *complements; /* of the keys, or 0; the last entry is for the key of all ones */
    satom_u32 *hits;
    /* A bit for each heavy key's hash, and then their number. */
    satom_u32 *filter;
    satom_u64 *list; /* of the heavy keys, in no set order */
    double *sums;    /* `width` for each entry, but only those of heavy keys are set */
} heavy_keys;

SATOM_INLINE uint64_t entries_in(const heavy_keys *t) {
    return (UINT64_C(1) << t->hash_bits) + 1;
}

SATOM_INLINE uint64_t hash_of(uint64_t key, uint32_t bits) {
    return (key ^ key >> 32) * SATOM_XXH_PRIME_1 >> (64 - bits);
}

/* The key's entry, or the free one that it would take. */
SATOM_INLINE uint64_t entry_for(const heavy_keys *t, uint64_t key) {
    const uint64_t last = entries_in(t) - 1;
    if (key == UINT64_MAX)
        return last;
    for (uint64_t at = hash_of(key, t->hash_bits);; at = (at + 1) & (last - 1)) {
        const satom_u64 there = satom_load(&t->complements[at], SATOM_RELAXED, SATOM_DEVICE);
        if (there == 0 || there == ~key)
            return at;
    }
}

/* Sampling */

typedef struct key_sample {
    heavy_keys table;
    int type;
    const void *keys;
    uint64_t count;
    uint64_t stride, samples;
} key_sample;

/* One row of each stride, at a place that no period of the keys follows. */
SATOM_INLINE uint64_t sampled_row(const key_sample *s, uint64_t sample) {
    const uint64_t place = (satom_xxh64_of_8(sample, 0) >> 32) * s->stride >> 32;
    return LESSER(sample * s->stride + place, s->count - 1);
}

SATOM_INLINE uint64_t sampled_key(const key_sample *s, uint64_t sample) {
    return satom_map_canonical(s->type, read_element(s->type, s->keys, sampled_row(s, sample)));
}

/* For the one thread whose hits have made the key heavy. */
SATOM_INLINE void mark_heavy(const heavy_keys *t, uint64_t key, uint64_t entry) {
    const uint64_t bit = hash_of(key, FILTER_BITS);
    satom_store_or(&t->filter[bit / 32], 1U << bit % 32, SATOM_RELAXED, SATOM_DEVICE);
    t->list[satom_fetch_add(&t->filter[FILTER_WORDS], 1, SATOM_RELAXED, SATOM_DEVICE)] = key;
    for (uint64_t j = 0; j < t->width; ++j)
        t->sums[entry * t->width + j] = -0.0;
}

/* Summing */

SATOM_INLINE uint32_t heavy_key_count(const heavy_keys *t) {
    return t->filter ? t->filter[FILTER_WORDS] : 0;
}

SATOM_INLINE int has_heavy_keys(const heavy_keys *t) {
    return heavy_key_count(t) != 0;
}

/* `filter` is the table's, or a copy. */
SATOM_INLINE uint32_t may_be_heavy(const satom_u32 *filter, uint64_t key) {
    const uint64_t bit = hash_of(key, FILTER_BITS);
    return filter[bit / 32] >> bit % 32 & 1;
}

SATOM_INLINE double *sums_if_heavy(const heavy_keys *t, uint64_t key) {
    const uint64_t entry = entry_for(t, key);
    return t->hits[entry] >= HEAVY_HITS ? t->sums + entry * t->width : 0;
}

/* The key's sums, or null if it is not heavy. */
SATOM_INLINE double *heavy_sums_of(const heavy_keys *t, uint64_t key) {
    return has_heavy_keys(t) && may_be_heavy(t->filter, key) ? sums_if_heavy(t, key) : 0;
}

/* Whether the `i`th of all the entries' sums must be added to the target, and under which key. One
 * that is still -0 would change nothing, and its key may have no place there. */
SATOM_INLINE int has_heavy_sum(const heavy_keys *t, uint64_t i, uint64_t *key) {
    *key = ~t->complements[i / t->width];
    return t->hits[i / t->width] >= HEAVY_HITS &&
           satom_f64_bits(t->sums[i]) != satom_sign_bit(SATOM_F64);
}

#endif
