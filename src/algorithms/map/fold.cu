/* The group-by. Each block folds the keys that it meets first in shared memory, and the others in
 * the table. A key enters that cache only once it has an entry, so the cache can always be emptied,
 * even into a table that has filled. */
#include "layout.cuh"
#include "primitives/hot_keys.cuh"
#include "primitives/reduce.cuh"

/* A sum of f32 whose cache holds f64. */
struct wide_sum : arithmetic_reduction<SATOM_OP_ADD, SATOM_F32> {
    __device__ static void into_shared(satom_u64 *cell, uint64_t term) {
        arithmetic_reduction<SATOM_OP_ADD, SATOM_F64>::into_shared(cell, f32_to_f64(term));
    }
};

template <class Fold>
constexpr bool is_wide = std::is_same_v<Fold, wide_sum>;

template <class Field, class Fold>
using key_cache =
    hot_key_cache<Field, std::conditional_t<is_wide<Fold>, satom_u64, Field>, CACHE_WAYS>;

/* A thread's share of the rows that its warp takes at a time. */
template <class Field>
struct segment {
    static constexpr int length = FOLD_BYTES / sizeof(Field);
    Field keys[length], values[length];

    __device__ __forceinline__ void read(const map_batch &batch, uint64_t first) {
        const satom_map_view &view = batch.table.view;
        read_fields(keys, view.key_type, batch.keys, first, warp_lanes, batch.count);
        read_fields(values, view.value_type, batch.values, first, warp_lanes, batch.count);
    }

    /* There are no registers to spare for loading ahead. Each lane prefetches one sector of the
     * warp's next rows.
     */
    static __device__ __forceinline__ void prefetch(const map_batch &batch, uint64_t first) {
        const satom_map_view &view = batch.table.view;
        const uint64_t row = first + threadIdx.x % warp_lanes * (length - 1);
        if (row < batch.count) {
            prefetch_sector(static_cast<const char *>(batch.keys) + row * bytes_of(view.key_type));
            prefetch_sector(static_cast<const char *>(batch.values) +
                            row * bytes_of(view.value_type));
        }
    }

    /* A segment of one key becomes one row. Gives the rows that there are, a bit each. */
    template <class Fold>
    __device__ __forceinline__ uint32_t merge(uint64_t rows_from_first, Fold fold) {
        if (rows_from_first <= (length - 1) * warp_lanes)
            return (1U << DIVIDE_UP(uint32_t(rows_from_first), warp_lanes)) - 1;
        Field differences = 0;
#pragma unroll
        for (int r = 1; r < length; ++r)
            differences |= keys[r] ^ keys[0];
        if (differences != 0)
            return (1U << length) - 1;
#pragma unroll
        for (int r = 1; r < length; ++r)
            values[0] = Field(fold.combine(values[0], values[r]));
        return 1;
    }

    /* Folds those of the rows whose keys are in their home slots, and gives a bit for each such
     * key. */
    template <class Fold>
    __device__ __forceinline__ uint32_t fold_at_home(const key_cache<Field, Fold> &cache,
                                                     uint32_t rows, Fold fold) const {
        uint32_t at_home = 0;
#pragma unroll
        for (int r = 0; r < length; ++r)
            at_home |= uint32_t(cache.key_at(cache.home(keys[r])) == keys[r]) << r;
#pragma unroll
        for (int r = 0; r < length; ++r)
            if ((at_home & rows) >> r & 1)
                fold.into_shared(cache.value_at(cache.home(keys[r])), values[r]);
        return at_home;
    }

    /* Registers cannot be indexed. */
    static __device__ __forceinline__ Field pick(const Field (&from)[length], int row) {
        Field picked = from[0];
#pragma unroll
        for (int r = 1; r < length; ++r)
            picked = r == row ? from[r] : picked;
        return picked;
    }
};

/* A cursor has a segment's first row in its high bits, and a low bit for each row still to do. */
template <class Layout, class Fold>
__device__ __forceinline__ void fold_rows(const fold_params &params, const Fold fold) {
    using field = typename Layout::field;
    constexpr int length = segment<field>::length, segments_ahead = 2;
    constexpr uint32_t whole_segment = (1U << length) - 1;
    const map_batch &batch = params.batch;
    const field identity = field(fold.identity());
    const key_cache<field, Fold> cache(params.cache_slots,
                                       is_wide<Fold> ? f32_to_f64(identity) : identity);
    const satom_map_view view = batch.table.view;
    const auto into_table = [&](field key, field value) {
        return put_or_set_apart(view, Layout::shape(view), Layout::probe(view, key), fold.op,
                                fold.type, value,
                                is_wide<Fold> ? heavy_sums_of(&batch.heavy, key) : nullptr);
    };

    const uint32_t lane = threadIdx.x % warp_lanes;
    uint64_t first = (grid_thread() - lane) * length + lane;
    const bool has_rows = any_lane(first < batch.count);
    uint32_t to_do = whole_segment;
    if (batch.resumes && has_rows) {
        first = batch.cursors[grid_thread()] >> length;
        to_do = uint32_t(batch.cursors[grid_thread()]) & whole_segment;
    }

    const uint64_t stride = grid_threads() * length;
    for (int ahead = 0; ahead < segments_ahead; ++ahead)
        segment<field>::prefetch(batch, first + ahead * stride);

    /* One warp brings its first keys in, then half the block. All at once, the threads would queue
     * in the table for a few keys. */
    tally mine;
#pragma unroll 1
    for (uint32_t taking_part = warp_lanes; taking_part < BLOCK_THREADS; taking_part *= 16) {
        if (threadIdx.x < taking_part && first < batch.count) {
            const field key = canonical(view, read_field<field>(view.key_type, batch.keys, first));
            if (uint32_t vacant;
                cache.find(key, vacant) == cache.no_slot &&
                mine.note(Layout::put(view, SATOM_MAP_KEEP, key, identity)) != SATOM_MAP_FULL)
                cache.admit(key);
        }
        __syncthreads();
    }

    for (; first - lane < batch.count; first += stride, to_do = whole_segment) {
        segment<field> now;
        now.read(batch, first);
        now.prefetch(batch, first + segments_ahead * stride);
        make_canonical(view, now.keys);
        to_do &= now.merge(batch.count - min(first, batch.count), fold);
        to_do &= ~now.fold_at_home(cache, to_do, fold);
        for (; to_do != 0; to_do &= to_do - 1) {
            const int r = __ffs(int(to_do)) - 1;
            const field key = now.pick(now.keys, r), value = now.pick(now.values, r);
            uint32_t vacant;
            if (const uint32_t slot = cache.find(key, vacant); slot != cache.no_slot) {
                fold.into_shared(cache.value_at(slot), value);
            } else if (mine.note(into_table(key, value)) == SATOM_MAP_FULL) {
                if (batch.may_stop)
                    break;
            } else if (vacant != cache.no_slot) {
                cache.admit(key);
            }
        }
        if (any_lane(to_do != 0))
            break;
    }
    if (batch.may_stop && has_rows)
        batch.cursors[grid_thread()] = first << length | to_do;

    cache.empty([&](field key, auto total) {
        const field value = field(is_wide<Fold> ? f64_to_f32(total) : total);
        if (value != identity)
            into_table(key, value);
    });
    mine.report(batch.table.counts);
}

template <int Type>
using sum_of =
    std::conditional_t<Type == SATOM_F32, wide_sum, arithmetic_reduction<SATOM_OP_ADD, Type>>;

#define SUM_KERNEL(name, bytes, type)                                                              \
    KERNEL map_sum_##name##_##type(const __grid_constant__ fold_params params) {                   \
        fold_rows<layout<bytes, true>>(params, sum_of<SATOM_##type>());                            \
    }
MAP_SUMS(SUM_KERNEL)

/* Naming the three operators lets the table's code drop the others. */
__device__ any_reduction reduction_of(const map_batch &batch) {
    const int op = batch.op == SATOM_OP_ADD   ? SATOM_OP_ADD
                   : batch.op == SATOM_OP_MIN ? SATOM_OP_MIN
                                              : SATOM_OP_MAX;
    return {op, batch.table.view.value_type};
}

#define FOLD_KERNEL(name, bytes)                                                                   \
    KERNEL map_fold_##name(fold_params params) {                                                   \
        fold_rows<layout<bytes, true>>(params, reduction_of(params.batch));                        \
    }
FOLD_KERNEL(narrow, 0)
FOLD_KERNEL(map4, 4)
FOLD_KERNEL(map8, 8)

#define SETTLE_KERNEL(name, bytes)                                                                 \
    KERNEL map_settle_##name(const __grid_constant__ map_batch batch) {                            \
        across_grid(sums_in(&batch.heavy), [&](uint64_t entry) {                                   \
            settle_heavy_key(&batch, layout<bytes, true>::shape(batch.table.view), entry);         \
        });                                                                                        \
    }
SETTLE_KERNEL(map4, 4)
SETTLE_KERNEL(map8, 8)

KERNEL map_convert(const __grid_constant__ half_step step) {
    across_grid(step.count, [&](uint64_t i) { convert_half(&step, i); });
}
