/* Each block counts in shared memory, and adds what it counted to the output at its end. */
#include "binning.h"
#include "primitives/hot_keys.cuh"
#include "primitives/loads.cuh"

namespace {

__device__ __forceinline__ void add_count(const count_params &params, uint32_t bin,
                                          uint64_t amount) {
    satom_store_add(&params.counts[bin], amount, SATOM_RELAXED, IN_GRID);
}

__device__ __forceinline__ void clear_words(uint32_t *words, uint32_t count) {
    across_block(count, [=](uint32_t i) { words[i] = 0; });
}

/* Every bin has a word. An increment by 1 without a result is one instruction for the whole warp,
 * however many lanes share a bin. */
template <int Type, bool HasTable>
__device__ __forceinline__ void count_few(span samples, const count_params &params) {
    uint32_t *const words = shared_memory();
    clear_words(words, params.binning.bins);
    __syncthreads();
    read_span<Type>(samples, [&](uint64_t bits) {
        const uint32_t bin = bin_of(&params.binning, Type, HasTable, bits);
        if (bin != NO_BIN)
            satom_store_add(&words[bin], 1, SATOM_RELAXED, IN_BLOCK);
    });
    __syncthreads();
    across_block(params.binning.bins, [&](uint32_t bin) {
        if (words[bin] != 0)
            add_count(params, bin, words[bin]);
    });
}

constexpr uint32_t half_wrap = 1 << 16;

/* Two bins share a word. The old word tells exactly which halves wrapped, and the output makes up
 * for that: for the lost 2^16, and for the carry that strayed into the odd bin. */
__device__ __noinline__ void repair_wrap(uint64_t *pair, bool even_wrapped, bool odd_wrapped) {
    if (even_wrapped)
        satom_store_add(&pair[0], uint64_t(half_wrap), SATOM_RELAXED, IN_GRID);
    satom_store_add(&pair[1], uint64_t(odd_wrapped ? half_wrap : 0) - even_wrapped, SATOM_RELAXED,
                    IN_GRID);
}

/* `amount` is below 2^16. */
__device__ __forceinline__ void add_to_dense_range(const count_params &params, uint32_t *words,
                                                   uint32_t bin, uint32_t amount) {
    const uint32_t addend = amount << bin % 2 * 16;
    const uint32_t old = satom_fetch_add(&words[bin / 2], addend, SATOM_RELAXED, IN_BLOCK);
    const uint32_t sum = old + addend;
    const bool even_wrapped = uint16_t(sum) < uint16_t(old), odd_wrapped = sum < old;
    if (even_wrapped || odd_wrapped)
        repair_wrap(&params.counts[bin & ~1U], even_wrapped, odd_wrapped);
}

/* The first bins have half a word each, hot bins beyond them have an entry, and the others are
 * counted in the output. So the speed falls gently as the bins outgrow shared memory. */
template <int Type, bool HasTable>
__device__ __forceinline__ void count_many(span samples, const count_params &params) {
    uint32_t *const words = shared_memory(), *const hot_counts = words + params.dense_bins / 2;
    clear_words(words, params.dense_bins / 2 + params.hot_entries);
    hot_index_cache hot(hot_counts + params.hot_entries, params.hot_entries);
    __syncthreads();

    /* Lanes that add to one word take turns, so a thread first gathers a run of equal bins. */
    uint32_t run_bin = NO_BIN, run_length = 0;
    const auto end_run = [&] {
        if (run_bin < params.dense_bins) {
            add_to_dense_range(params, words, run_bin, run_length);
        } else if (run_bin != NO_BIN) {
            const uint32_t entry = hot.find(run_bin);
            if (entry != hot_index_cache::vacant)
                satom_store_add(&hot_counts[entry], run_length, SATOM_RELAXED, IN_BLOCK);
            else
                add_count(params, run_bin, run_length);
        }
        run_length = 0;
    };
    const auto end_round = [&] {
        end_run();
        run_bin = NO_BIN;
        hot.drain([&](uint32_t bin, uint32_t entry) {
            add_count(params, bin, hot_counts[entry]);
            hot_counts[entry] = 0;
        });
    };

    read_span<Type>(
        samples,
        [&](uint64_t bits) {
            const uint32_t bin = bin_of(&params.binning, Type, HasTable, bits);
            if (bin != run_bin)
                end_run();
            run_bin = bin;
            ++run_length;
        },
        [&](uint32_t tiles_done, uint32_t) {
            if (tiles_done % TILES_PER_ROUND == TILES_PER_ROUND - 1)
                end_round();
        });
    end_round();

    across_block(params.dense_bins, [&](uint32_t bin) {
        const uint32_t count = words[bin / 2] >> bin % 2 * 16 & (half_wrap - 1);
        if (count != 0)
            add_count(params, bin, count);
    });
}

template <int Width>
__device__ __forceinline__ void find_extremes(span samples, const range_params &params) {
    const int type = SATOM_TYPE(SATOM_KIND(params.type), SATOM_BYTES(Width), 1);
    extremes found = {0, 0};
    read_span<Width>(samples, [&](uint64_t bits) { include_sample(&found, type, bits); });

    const auto raise = [](uint64_t *cell, uint64_t value) {
        for (int distance = warp_lanes / 2; distance != 0; distance /= 2)
            value = max(value, __shfl_xor_sync(all_lanes, value, distance));
        if (threadIdx.x % warp_lanes == 0)
            satom_store_max(cell, value, SATOM_RELAXED, IN_GRID);
    };
    raise(&params.found->greatest, found.greatest);
    raise(&params.found->least_inverted, found.least_inverted);
}

} // namespace

/* Counts the values, and bins each of the 256 once. Each lane has a table of its own in its own
 * bank, so no two lanes ever conflict. */
KERNEL count_bytes(span samples, const __grid_constant__ count_params params) {
    constexpr uint32_t values = 256;
    uint32_t *const words = shared_memory();
    clear_words(words, values * warp_lanes);
    __syncthreads();
    uint32_t *const mine = words + threadIdx.x % warp_lanes;
    read_span<SATOM_U8>(samples, [=](size_t value) {
        satom_store_add(&mine[value * warp_lanes], 1, SATOM_RELAXED, IN_BLOCK);
    });
    __syncthreads();
    across_block(values, [&](uint32_t value) {
        uint32_t total = 0;
        for (uint32_t lane = 0; lane < warp_lanes; ++lane)
            total += words[value * warp_lanes + (lane + value) % warp_lanes];
        const uint32_t bin =
            bin_of(&params.binning, SATOM_U8, params.binning.edges != nullptr, value);
        if (total != 0 && bin != NO_BIN)
            add_count(params, bin, total);
    });
}

#define COUNTING_KERNELS(name, type, has_table)                                                    \
    KERNEL count_few_##name(span samples, const __grid_constant__ count_params params) {           \
        count_few<SATOM_##type, has_table>(samples, params);                                       \
    }                                                                                              \
    KERNEL count_many_##name(span samples, const __grid_constant__ count_params params) {          \
        count_many<SATOM_##type, has_table>(samples, params);                                      \
    }
BINNERS(COUNTING_KERNELS)

#define EXTREMES_KERNEL(width)                                                                     \
    KERNEL extremes_##width(span samples, range_params params) {                                   \
        find_extremes<SATOM_##width>(samples, params);                                             \
    }
UNSIGNED_TYPES(EXTREMES_KERNEL)
