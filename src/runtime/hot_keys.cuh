/* A block's directory of the keys that it gathers in shared memory, when it cannot hold them all.
 *
 * A key hashes to one entry, and the first to arrive takes it. Frequent keys tend to arrive first,
 * and they are the ones that would queue on one global address. The block empties the directory now
 * and then, in case other keys have become frequent. Each block and each round hashes differently,
 * so two frequent keys seldom shut each other out. */
#pragma once

#include "kernel.cuh"

class hot_keys {
  public:
    static constexpr uint32_t vacant = 0xffffffff;

    __device__ hot_keys(uint32_t *keys, uint32_t entries) : keys(keys), entries(entries) {
        across_block(entries, [=](uint32_t entry) { keys[entry] = vacant; });
        rehash();
    }

    __device__ __forceinline__ uint32_t entry_for(uint32_t key) const {
        return __umulhi(key * multiplier, entries);
    }

    /* Whether the key holds its entry, which it takes if it can. */
    __device__ __forceinline__ bool holds(uint32_t entry, uint32_t key) const {
        uint32_t holder = satom_load(&keys[entry], SATOM_RELAXED, IN_BLOCK);
        if (holder == vacant && satom_compare_exchange(&keys[entry], &holder, key, SATOM_RELAXED,
                                                       SATOM_RELAXED, IN_BLOCK))
            holder = key;
        return holder == key;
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
    __device__ void rehash() {
        const uint32_t mixed = (multiplier + blockIdx.x + 1) * 0x9e3779b1;
        multiplier = (mixed ^ mixed >> 15) * 0x85ebca6b | 1;
    }

    uint32_t *keys;
    uint32_t entries;
    uint32_t multiplier = 0;
};
