/* A set of 64-bit keys that only grows, and that is empty when its memory is all zeros. A key's
 * entry is its place in any arrays that the caller keeps beside the set. */
#ifndef SATOM_HEAVY_KEYS_KEY_SET_H
#define SATOM_HEAVY_KEYS_KEY_SET_H

#include <satom/atomic.h>
#include <satom/detail/core/hash.h>

/* An entry holds its key's complement. The key of all ones has the last entry to itself. */
typedef struct key_set {
    uint32_t hash_bits;
    satom_u64 *tags;
} key_set;

SATOM_INLINE uint64_t entries_in(key_set set) {
    return (UINT64_C(1) << set.hash_bits) + 1;
}

SATOM_INLINE satom_u64 tag_of(uint64_t key) {
    return key == UINT64_MAX ? key : ~key;
}

SATOM_INLINE uint64_t key_at(key_set set, uint64_t entry) {
    return entry == entries_in(set) - 1 ? UINT64_MAX : ~set.tags[entry];
}

SATOM_INLINE uint64_t home_of(key_set set, uint64_t key) {
    const uint64_t hash = (key ^ key >> 32) * SATOM_XXH_PRIME_1;
    return key == UINT64_MAX ? entries_in(set) - 1 : hash >> (64 - set.hash_bits);
}

SATOM_INLINE uint64_t entry_after(key_set set, uint64_t entry) {
    return (entry + 1) & (entries_in(set) - 2);
}

/* Gives the key's entry. Any number of threads may add at once, but none may look up meanwhile. */
SATOM_INLINE uint64_t add_key(key_set set, uint64_t key) {
    for (uint64_t entry = home_of(set, key);; entry = entry_after(set, entry)) {
        satom_u64 tag = satom_load(&set.tags[entry], SATOM_RELAXED, SATOM_DEVICE);
        if (tag == 0 && satom_compare_exchange(&set.tags[entry], &tag, tag_of(key), SATOM_RELAXED,
                                               SATOM_RELAXED, SATOM_DEVICE))
            return entry;
        if (tag == tag_of(key))
            return entry;
    }
}

/* Whether the key is there, and then in which entry. */
SATOM_INLINE int find_key(key_set set, uint64_t key, uint64_t *entry) {
    for (*entry = home_of(set, key); set.tags[*entry] != 0; *entry = entry_after(set, *entry))
        if (set.tags[*entry] == tag_of(key))
            return 1;
    return 0;
}

#endif
