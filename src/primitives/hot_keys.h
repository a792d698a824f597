/* A CPU thread's cache of the keys that it meets most, each with the reduction of its values so
 * far. Frequent keys tend to arrive first, so a key that has an entry keeps it. */
#ifndef SATOM_PRIMITIVES_HOT_KEYS_H
#define SATOM_PRIMITIVES_HOT_KEYS_H

#include "reduce.h"

#include <stdbool.h>
#include <string.h>

typedef struct hot_key {
    uint64_t key;
    uint64_t value;
    bool is_taken;
} hot_key;

typedef struct hot_key_cache {
    hot_key *entries;
    uint32_t size;     /* a power of two, from 2 */
    uint64_t identity; /* of the reduction */
} hot_key_cache;

static inline hot_key_cache empty_cache(hot_key *entries, uint32_t size, int op, int type) {
    memset(entries, 0, size * sizeof *entries);
    return (hot_key_cache){entries, size, identity_of(op, is_f32_sum(op, type) ? SATOM_F64 : type)};
}

/* One of the key's two entries: its own if it has one, and otherwise a free one if there is one. */
SATOM_INLINE hot_key *place_in_cache(hot_key_cache cache, uint32_t hash, uint64_t key) {
    const uint32_t first = hash & (cache.size - 1);
    const hot_key *there = &cache.entries[first];
    return &cache.entries[first ^ (there->is_taken & (there->key != key))];
}

/* Gives whether the entry is the key's, and then folds the value in. SATOM_OP_STORE keeps the last.
 */
SATOM_INLINE bool absorb(int op, int type, hot_key *hot, uint64_t key, uint64_t value) {
    if (!hot->is_taken || hot->key != key)
        return false;
    if (is_f32_sum(op, type))
        hot->value = satom_apply_scalar(op, SATOM_F64, hot->value, f32_to_f64(value));
    else
        hot->value = op == SATOM_OP_STORE ? value : satom_apply_scalar(op, type, hot->value, value);
    return true;
}

/* What the entry has gathered, as a value of the type. */
SATOM_INLINE uint64_t gathered(int op, int type, const hot_key *hot) {
    return is_f32_sum(op, type) ? f64_to_f32(hot->value) : hot->value;
}

/* Gives the entry to the key, unless another has it. */
SATOM_INLINE void admit(hot_key_cache cache, hot_key *hot, uint64_t key) {
    if (!hot->is_taken)
        *hot = (hot_key){key, cache.identity, true};
}

#endif
