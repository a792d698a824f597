/* A key is heavy if a sample of the batch meets it often enough. */
#ifndef SATOM_HEAVY_KEYS_SAMPLE_H
#define SATOM_HEAVY_KEYS_SAMPLE_H

#include "table.h"

#include <satom/detail/map/table.h>

enum {
    /* The error can reach 1e-3 at about 16,000 terms, which should give 32 hits. */
    ROWS_PER_SAMPLE = 512,
    HEAVY_HITS = 5,
    /* Enough to find a key that has most of the rows. */
    FEWEST_SAMPLES = 64
};

typedef struct key_sample {
    int type;
    const void *keys;
    uint64_t count;
    uint64_t stride, samples;
    key_set seen;
    satom_u32 *hits; /* beside `seen` */
    heavy_keys heavy;
} key_sample;

/* One row of each stride, at a place that no period of the keys follows. */
SATOM_INLINE uint64_t sampled_row(const key_sample *s, uint64_t sample) {
    const uint64_t place = (satom_xxh64_of_8(sample, 0) >> 32) * s->stride >> 32;
    return LESSER(sample * s->stride + place, s->count - 1);
}

SATOM_INLINE uint64_t sampled_key(const key_sample *s, uint64_t sample) {
    return satom_map_canonical(s->type, read_element(s->type, s->keys, sampled_row(s, sample)));
}

SATOM_INLINE satom_u32 *hits_of(const key_sample *s, uint64_t key) {
    return &s->hits[add_key(s->seen, key)];
}

/* Gives the key's hits so far. */
SATOM_INLINE uint32_t count_hits(const key_sample *s, uint64_t key, satom_u32 *total,
                                 uint32_t hits) {
    const uint32_t before = satom_fetch_add(total, hits, SATOM_RELAXED, SATOM_DEVICE);
    if (before < HEAVY_HITS && before + hits >= HEAVY_HITS)
        mark_heavy(&s->heavy, key);
    return before + hits;
}

#endif
