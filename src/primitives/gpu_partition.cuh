/* Sorts a tile of records by bin in shared memory, so that each bin gets them as one run. */
#pragma once

#include "gpu_partition.h"
#include "warp.cuh"

constexpr uint32_t no_bin = 0xffff, no_position = UINT32_MAX;

__device__ __forceinline__ uint32_t rows_in(const partition &bins, uint32_t bin) {
    return min(bins.counts[bin], bins.room);
}

template <class Record>
__device__ __forceinline__ Record *records_of(const partition &bins, uint32_t bin) {
    return static_cast<Record *>(bins.records) + size_t(bin) * bins.room;
}

/* A block's tile. It has at most one bin for each thread. */
template <class Record>
class splitter {
  public:
    static constexpr int rows = SPLIT_THREAD_BYTES / sizeof(Record);

    __device__ splitter(const partition &to, uint32_t first_bin)
        : to(to), first_bin(first_bin), sorted(reinterpret_cast<Record *>(shared_memory())),
          bin_at(reinterpret_cast<uint16_t *>(sorted + rows * SPLIT_THREADS)),
          starts(reinterpret_cast<uint32_t *>(bin_at + rows * SPLIT_THREADS)),
          offsets(starts + SPLIT_THREADS), total(offsets + SPLIT_THREADS) {
        starts[threadIdx.x] = 0;
        if (threadIdx.x == 0)
            *total = 0;
        __syncthreads();
    }

    /* Each thread gives its records, with a bin or no_bin for each. */
    __device__ __forceinline__ void sort(const Record (&records)[rows],
                                         const uint32_t (&bins)[rows]) {
#pragma unroll
        for (int r = 0; r < rows; ++r) {
            places[r] = bins[r] << 16;
            if (bins[r] != no_bin)
                places[r] |= satom_fetch_add(&starts[bins[r]], 1U, SATOM_RELAXED, IN_BLOCK);
        }
        __syncthreads();

        /* Runs may lie in the tile in any order, so each warp takes its room from a counter. */
        const uint32_t length = starts[threadIdx.x];
        const uint32_t in_bin = length ? satom_fetch_add(&to.counts[first_bin + threadIdx.x],
                                                         length, SATOM_RELAXED, IN_GRID)
                                       : 0;
        const uint32_t end = inclusive_scan(length);
        const uint32_t before_warp =
            is_last_lane() ? satom_fetch_add(total, end, SATOM_RELAXED, IN_BLOCK) : 0;
        const uint32_t start = __shfl_sync(all_lanes, before_warp, warp_lanes - 1) + end - length;
        starts[threadIdx.x] = start;
        __syncthreads();

#pragma unroll
        for (int r = 0; r < rows; ++r)
            if (bin(r) != no_bin) {
                places[r] += starts[bin(r)];
                sorted[place(r)] = records[r];
                bin_at[place(r)] = uint16_t(bin(r));
            }
        offsets[threadIdx.x] = in_bin - start;
        __syncthreads();
    }

    /* Where this thread's `r`th record goes among all the bins' records. */
    __device__ uint32_t position(int r) const {
        return bin(r) == no_bin ? no_position : position(bin(r), place(r));
    }

    /* Records for which their bin has no room go to `turn_away`. */
    template <class TurnAway>
    __device__ __forceinline__ void write(TurnAway turn_away) const {
        const uint32_t count = *total;
        bool all_fit = true;
#pragma unroll
        for (uint32_t r = 0; r < rows; ++r)
            if (const uint32_t i = r * SPLIT_THREADS + threadIdx.x; i < count) {
                const uint32_t at = position(bin_at[i], i);
                if (at != no_position)
                    static_cast<Record *>(to.records)[at] = sorted[i];
                all_fit &= at != no_position;
            }
        if (!all_fit)
#pragma unroll 1
            for (uint32_t i = threadIdx.x; i < count; i += SPLIT_THREADS)
                if (position(bin_at[i], i) == no_position)
                    turn_away(sorted[i]);
    }

  private:
    __device__ uint32_t bin(int r) const { return places[r] >> 16; }
    __device__ uint32_t place(int r) const { return places[r] & 0xffff; }

    __device__ uint32_t position(uint32_t bin, uint32_t place) const {
        const uint32_t in_bin = offsets[bin] + place;
        return in_bin < to.room ? (first_bin + bin) * to.room + in_bin : no_position;
    }

    const partition &to;
    const uint32_t first_bin;
    Record *const sorted;
    uint16_t *const bin_at;
    uint32_t *const starts, *const offsets, *const total;
    uint32_t places[rows]; /* a bin above a place in the tile */
};
