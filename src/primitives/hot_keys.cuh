/* A block's directory of the keys that it gathers in shared memory, when it cannot hold them all.
 *
 * A key hashes to a pair of entries, and the first two to arrive take them. Frequent keys tend to
 * arrive first, and they are the ones that would queue on one address. The block empties the
 * directory now and then, in case other keys have become frequent. Each block and each round hashes
 * differently, so no set of keys is unlucky everywhere. */
#pragma once

#include "kernel.cuh"

class hot_keys {
  public:
    static constexpr uint32_t vacant = 0xffffffff;

    /* `entries` is even, and `keys` is aligned to a pair. */
    __device__ hot_keys(uint32_t *keys, uint32_t entries) : keys(keys), entries(entries) {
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
