/* Caches in a block's shared memory for the keys that it meets most. Those are the keys that would
 * queue on one address in global memory. They tend to arrive first, so the first to arrive stay. */
#pragma once

#include "kernel.cuh"

/* For indices into an array, which can take an evicted term at any time. The caller keeps the
 * accumulators. An index hashes to a pair of entries, and the first two to arrive take them.
 *
 * The block empties the cache now and then, in case other indices have become frequent. Each block
 * and each round hashes differently, so no set of indices is unlucky everywhere. */
class hot_index_cache {
  public:
    static constexpr uint32_t vacant = 0xffffffff;

    /* `entries` is even, and `keys` is aligned to a pair. */
    __device__ hot_index_cache(uint32_t *keys, uint32_t entries) : keys(keys), entries(entries) {
        across_block(entries, [=](uint32_t entry) { keys[entry] = vacant; });
        rehash();
    }

    /* The key's entry, which it takes if it can, or `vacant` if it has none. */
    __device__ __forceinline__ uint32_t find(uint32_t key) const {
        const uint32_t first = __umulhi(key * multiplier, entries) & ~1U;
        const uint64_t pair =
            satom_load(reinterpret_cast<uint64_t *>(&keys[first]), SATOM_RELAXED, IN_BLOCK);
        uint32_t holders[] = {uint32_t(pair), uint32_t(pair >> 32)};
        if (holders[1] == vacant && holders[0] != key) {
            holders[0] = claim(first, key);
            if (holders[0] != key)
                holders[1] = claim(first + 1, key);
        }
        return holders[0] == key ? first : holders[1] == key ? first + 1 : vacant;
    }

    /* Calls evict(key, entry) for each taken entry, and frees it. The whole block calls this. */
    template <class Evict>
    __device__ __forceinline__ void drain(Evict evict) {
        __syncthreads();
        across_block(entries, [&](uint32_t entry) {
            if (keys[entry] != vacant)
                evict(keys[entry], entry);
            keys[entry] = vacant;
        });
        rehash();
        __syncthreads();
    }

  private:
    /* Gives the entry's holder afterwards. */
    __device__ __forceinline__ uint32_t claim(uint32_t entry, uint32_t key) const {
        uint32_t holder = vacant;
        satom_compare_exchange(&keys[entry], &holder, key, SATOM_RELAXED, SATOM_RELAXED, IN_BLOCK);
        return holder == vacant ? key : holder;
    }

    __device__ void rehash() {
        const uint32_t mixed = (multiplier + blockIdx.x + 1) * 0x9e3779b1;
        multiplier = (mixed ^ mixed >> 15) * 0x85ebca6b | 1;
    }

    uint32_t *keys;
    uint32_t entries;
    uint32_t multiplier = 0;
};

/* For a hash table's keys, which may have any bits, with an accumulator for each. The caller admits
 * a key once the table has a place for it. A key hashes to a home slot, and may be in any slot of
 * the same group. A group has `Ways` slots, a power of two, and there are at least two groups. */
template <class Field, class Value, int Ways>
class hot_key_cache {
  public:
    static constexpr uint32_t no_slot = UINT32_MAX;

    __device__ hot_key_cache(uint32_t slots, Value identity)
        : slots(slots), keys(reinterpret_cast<Field *>(shared_memory())),
          values(reinterpret_cast<Value *>(keys + slots)) {
        across_block(slots, [&](uint32_t slot) {
            keys[slot] = vacancy(slot);
            values[slot] = identity;
        });
        __syncthreads();
    }

    __device__ uint32_t home(Field key) const {
        const uint32_t hash = sizeof key == 4 ? uint32_t(key) * 0x9e3779b1U
                                              : uint32_t(key * 0x9e3779b97f4a7c15ULL >> 32);
        return __umulhi(hash, slots);
    }

    __device__ Field key_at(uint32_t slot) const {
        return satom_load(&keys[slot], SATOM_RELAXED, IN_BLOCK);
    }

    __device__ Value *value_at(uint32_t slot) const { return &values[slot]; }

    /* Gives the key's slot. Sets `vacant` to a free slot of its group, the home slot if it can. */
    __device__ uint32_t find(Field key, uint32_t &vacant) const {
        const uint32_t first = home(key);
        uint32_t found = vacant = no_slot;
#pragma unroll
        for (int way = Ways - 1; way >= 0; --way) {
            const Field there = key_at(first ^ way);
            found = there == key ? first ^ way : found;
            vacant = there == vacancy(first) ? first ^ way : vacant;
        }
        return found;
    }

    /* It may lose the slot to another key. */
    __device__ void admit(Field key) const {
        uint32_t slot;
        if (find(key, slot) != no_slot || slot == no_slot)
            return;
        Field seen = vacancy(slot);
        satom_compare_exchange(&keys[slot], &seen, key, SATOM_RELAXED, SATOM_RELAXED, IN_BLOCK);
    }

    template <class Visit>
    __device__ __forceinline__ void empty(Visit visit) const {
        __syncthreads();
        across_block(slots, [&](uint32_t slot) {
            if (keys[slot] != vacancy(slot))
                visit(keys[slot], values[slot]);
        });
    }

  private:
    /* Marks a free slot. It is a key of another group, so that every key can be cached. Key 0
     * belongs to the first group, and key 1 to the upper half of the slots. */
    static __device__ Field vacancy(uint32_t slot) { return slot < Ways; }

    const uint32_t slots;
    Field *const keys;
    Value *const values;
};
