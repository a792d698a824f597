/* A term is gathered as near to its thread as it can be: with its neighbours in the warp if they
 * share its slot, then in the block's shared memory, and only then in the target. */
#include "folds.cuh"
#include "primitives/fault.cuh"
#include "primitives/hot_keys.cuh"
#include "primitives/warp.cuh"
#include "steps.h"

namespace {

constexpr uint32_t no_slot = hot_index_cache::vacant;

constexpr uint32_t tile_values = BLOCK_THREADS * VALUES_AT_ONCE;

/* A thread's part of a tile. */
template <class T>
using batch = T[VALUES_AT_ONCE];

template <class Visit>
__device__ __forceinline__ void across_batch(Visit visit) {
#pragma unroll
    for (uint32_t v = 0; v < VALUES_AT_ONCE; ++v)
        visit(v);
}

/* Reads elements of one of the widths from `Least` to `Most`, without displacing the target from
 * the caches. */
template <int Least, int Most, class T>
__device__ __forceinline__ void stream_in(int bytes, const void *array, const batch<uint32_t> &at,
                                          batch<T> &into) {
    if constexpr (Least < Most)
        if (bytes != Most)
            return stream_in<Least, Most / 2>(bytes, array, at, into);
    const auto *elements = static_cast<const bits_of<SATOM_UNSIGNED_TYPE(Most)> *>(array);
    across_batch([&](uint32_t v) { into[v] = __ldcs(elements + at[v]); });
}

/* A block's accumulators in shared memory: the dense range's, then the hot entries'.
 *
 * Telling that a cell is heavy takes two trips to global memory. So the block has a copy of the
 * filter, and gives the heavy cells its hot entries first. */
template <class Fold>
class block_table {
    using word = typename Fold::word;
    static constexpr bool is_wide_sum = std::is_same_v<Fold, wide_sum_fold>;

  public:
    __device__ explicit block_table(const gpu_pass &p)
        : p(p), words(reinterpret_cast<word *>(shared_memory())),
          hot_start(p.dense_slots << p.dense_shift),
          hot(reinterpret_cast<uint32_t *>(words + size()), p.hot_entries),
          heavy_cells(is_wide_sum ? heavy_key_count(&p.stage.heavy) : 0) {
        across_block(size(), [&](uint32_t i) { words[i] = Fold::identity(); });
        if (heavy_cells)
            across_block(FILTER_WORDS, [&](uint32_t i) { filter()[i] = p.stage.heavy.filter[i]; });
        __syncthreads();
        admit_heavy_cells();
    }

    template <class Term>
    __device__ __forceinline__ void add(const batch<uint32_t> &slots, const batch<Term> &given) {
        batch<word> terms;
        across_batch([&](uint32_t v) { terms[v] = Fold::from_term(given[v]); });
        /* Neighbouring lanes use different copies, and so do the same lanes of different warps. */
        const uint32_t me = threadIdx.x + threadIdx.x / warp_lanes;
        word *const dense = words + (me & ((1 << p.dense_shift) - 1));
        if (p.hot_entries == 0) {
            across_batch([&](uint32_t v) {
                if (slots[v] != no_slot)
                    Fold::into_shared(dense + (slots[v] << p.dense_shift), terms[v]);
            });
            return;
        }

        /* Where an accumulator needs no copies, the dense range serves a hot slot just as well. */
        const uint32_t first_hot = p.hot_shift == 0 ? p.dense_slots : 0;
        word *const entries = words + hot_start + (me & ((1 << p.hot_shift) - 1));
        across_batch([&](uint32_t v) {
            const uint32_t slot = slots[v];
            if (slot == no_slot)
                return;
            const uint32_t entry = slot >= first_hot ? hot.find(slot) : hot_index_cache::vacant;
            const bool is_hot = entry != hot_index_cache::vacant;
            if (is_hot || slot < p.dense_slots)
                Fold::into_shared(is_hot ? entries + (entry << p.hot_shift) : dense + slot,
                                  terms[v]);
            else
                into_target(slot, terms[v]);
        });
    }

    __device__ void empty_hot_entries() {
        hot.drain([&](uint32_t slot, uint32_t entry) {
            empty(slot, hot_start + (entry << p.hot_shift), p.hot_shift);
        });
    }

    /* Half of the entries are left for the cells that are hot in this block's stretch alone. */
    __device__ void admit_heavy_cells() {
        if (!heavy_cells || !p.hot_entries)
            return;
        const uint32_t width = p.stage.request.width;
        const uint64_t slots = min(uint64_t(heavy_cells) * width, uint64_t(p.hot_entries / 2));
        across_block(uint32_t(slots), [&](uint32_t i) {
            const uint64_t cell = p.stage.heavy.list[item_of(p, i)] - p.first_cell;
            if (cell < p.cells)
                hot.find((uint32_t(cell) - item_of(p, i)) * width + i);
        });
        __syncthreads();
    }

    /* Follows empty_hot_entries, whose barrier ends the additions. */
    __device__ void empty_dense_range() {
        across_block(p.dense_slots,
                     [&](uint32_t slot) { empty(slot, slot << p.dense_shift, p.dense_shift); });
    }

  private:
    __device__ uint32_t size() const { return hot_start + (p.hot_entries << p.hot_shift); }

    __device__ uint32_t *filter() const {
        return reinterpret_cast<uint32_t *>(words + size()) + p.hot_entries;
    }

    __device__ __forceinline__ void into_target(uint32_t slot, word term) const {
        if constexpr (is_wide_sum) {
            const uint32_t cell = item_of(p, slot), width = p.stage.request.width;
            if (heavy_cells && may_be_heavy(filter(), p.first_cell + cell))
                if (double *const sums = sums_if_heavy(&p.stage.heavy, p.first_cell + cell))
                    return Fold::template apply<IN_GRID>(sums + (slot - cell * width),
                                                         Fold::as_number(term));
        }
        Fold::into_target(p, slot, term);
    }

    __device__ void empty(uint32_t slot, uint32_t first, uint32_t shift) {
        word total = Fold::identity();
#pragma unroll 1
        for (uint32_t copy = 0; copy < 1 << shift; ++copy) {
            /* Each lane starts at another copy, and so in another bank. */
            word &accumulator = words[first + ((copy + threadIdx.x) & ((1 << shift) - 1))];
            total = Fold::combine(total, accumulator);
            accumulator = Fold::identity();
        }
        if (total != Fold::identity())
            into_target(slot, total);
    }

    const gpu_pass &p;
    word *words;
    uint32_t hot_start;
    hot_index_cache hot;
    uint32_t heavy_cells;
};

/* The values have from `Least` to `Most` bytes. Each block takes one stretch of them. */
template <class Fold, int Least, int Most>
__device__ __forceinline__ void fold_values(const gpu_pass &p) {
    using value_bits = bits_of<SATOM_UNSIGNED_TYPE(Most)>;
    const uint32_t tiles_per_round =
        p.dense_slots != 0 && p.hot_shift != 0 ? TILES_PER_SHORT_ROUND : TILES_PER_ROUND;
    const uint32_t width = p.stage.request.width;
    const uint32_t tiles = DIVIDE_UP(p.value_count, tile_values);
    const uint32_t first_tile = uint64_t(tiles) * blockIdx.x / gridDim.x;
    const uint32_t end_tile = uint64_t(tiles) * (blockIdx.x + 1) / gridDim.x;

    /* The next tile's loads are in flight while a thread works on this one. Each width of index has
     * its own registers, since widening would wait for the load. A thread beyond the end loads the
     * last value again, and then ignores it. */
    batch<uint32_t> narrow_index = {};
    batch<uint64_t> wide_index = {};
    const auto index = [&](uint32_t v) { return wide_index[v] | narrow_index[v]; };
    batch<value_bits> next_bits = {};
    const auto load = [&](uint32_t tile) {
        batch<uint32_t> values, items;
        across_batch([&](uint32_t v) {
            values[v] =
                min(tile * tile_values + v * BLOCK_THREADS + threadIdx.x, p.value_count - 1);
            items[v] = item_of(p, values[v]);
        });
        if (p.index_bytes == 4)
            stream_in<4, 4>(4, p.index, items, narrow_index);
        else
            stream_in<8, 8>(8, p.index, items, wide_index);
        stream_in<Least, Most>(p.value_bytes, p.values, values, next_bits);
    };
    load(first_tile);

    block_table<table_fold_for<Fold>> table(p);
#pragma unroll 1
    for (uint32_t tile = first_tile; tile < end_tile; ++tile) {
        const uint32_t first_value = tile * tile_values + threadIdx.x;
        batch<uint32_t> slots;
        batch<typename Fold::word> terms;
        bool all_here = true;
        across_batch([&](uint32_t v) {
            const uint32_t value = first_value + v * BLOCK_THREADS;
            const uint64_t cell = index(v) - p.first_cell;
            const bool here = value < p.value_count && cell < p.cells;
            slots[v] = here ? (uint32_t(cell) - item_of(p, value)) * width + value : no_slot;
            all_here &= here;
        });
        const auto position = [&](uint32_t v) {
            return p.first_item + item_of(p, first_value + v * BLOCK_THREADS);
        };
        if (!all_here)
            across_batch([&](uint32_t v) {
                if (index(v) >= p.lowest_bad_index &&
                    first_value + v * BLOCK_THREADS < p.value_count)
                    note_bad_position(p.faults, position(v));
            });
        if (p.stage.validity.bytes)
            across_batch([&](uint32_t v) {
                const uint64_t value = p.first_item * width + first_value + v * BLOCK_THREADS;
                if (slots[v] != no_slot && !bit_at(p.stage.validity, value))
                    slots[v] = no_slot;
            });
        if (Fold::takes_values(p.stage.pass))
            across_batch([&](uint32_t v) { terms[v] = Fold::from_value(p, next_bits[v]); });
        else
            across_batch([&](uint32_t v) {
                const uint64_t slot = p.first_slot + slots[v];
                terms[v] =
                    slots[v] == no_slot ? 0 : Fold::other_term(p, next_bits[v], position(v), slot);
            });
        if (tile + 1 < end_tile)
            load(tile + 1);

        /* Sorted input has long runs. One look serves for the whole batch. */
        if (__popc(run_starts(slots[0])) <= MOST_RUNS_TO_GATHER)
            across_batch([&](uint32_t v) { gather_runs<Fold>(slots[v], terms[v], no_slot); });
        table.add(slots, terms);

        const bool round_ends = ((tile - first_tile + 1) & (tiles_per_round - 1)) == 0;
        if (tile + 1 == end_tile || (round_ends && p.hot_entries != 0)) {
            table.empty_hot_entries();
            table.admit_heavy_cells();
        }
    }
    table.empty_dense_range();
    settle_fault(p.faults, [&](uint64_t item) { return bad_index(&p.stage.request, item); });
}

/* Sums of limbs, scales and positions come from values of any width. */
template <int Op, int Type>
__device__ __forceinline__ void run_pass(const gpu_pass &p) {
    constexpr bool any_width = Op == SATOM_OP_MAX || (Op == SATOM_OP_ADD && Type == SATOM_U64);
    constexpr int most = any_width ? 8 : SATOM_BYTES(Type);
    constexpr int least = Type == SATOM_F32 ? 2 : any_width || Type == SATOM_U32 ? 1 : most;
    fold_values<fold_for<Op, Type>, least, most>(p);
}

} // namespace

#define FOLD_KERNEL(op, type)                                                                      \
    KERNEL fold_##op##_##type(const __grid_constant__ gpu_pass p) {                                \
        run_pass<SATOM_OP_##op, SATOM_##type>(p);                                                  \
    }
GPU_FOLDS(FOLD_KERNEL)

KERNEL settle_heavy_sums(const __grid_constant__ scatter_stage stage) {
    if (has_heavy_keys(&stage.heavy))
        across_grid(entries_in(&stage.heavy) * stage.heavy.width,
                    [&](uint64_t i) { settle_heavy_sum(&stage, i); });
}

/* Threads that reach one slot through the index write the same bits to it. */
KERNEL step(const __grid_constant__ scatter_stage stage) {
    const satom_scatter_request &r = stage.request;
    across_grid((stage.by_items ? r.count : r.cells) * r.width, [&](uint64_t element) {
        const uint64_t row = r.width == 1 ? element : element / r.width;
        const uint64_t cell = stage.by_items ? read_index(r.index_type, r.index, row) : row;
        if (cell < r.cells)
            run_step(&stage, cell, element - row * r.width);
    });
}
