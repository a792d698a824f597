/* Finds keys. Nothing writes to the table meanwhile, so plain loads serve.
 *
 * A table far larger than the L2 cache is searched a region at a time: the keys are sorted by
 * region, answered in that order, and the answers gathered. */
#define SATOM_MAP_SCOPE SATOM_THREAD

#include "layout.cuh"

template <class Layout>
__device__ __forceinline__ bool get(satom_map_view view, typename Layout::field key,
                                    typename Layout::field &value) {
    const satom_map_shape shape = Layout::shape(view);
    const satom_map_probe probe = Layout::probe(view, key);
    /* The loads bound the rate, and most keys that are present lie in a bucket's first half. */
    if (satom_map_is_wide(shape)) {
        const satom_u128 first = satom_map_load_pair(satom_map_cell(view, shape, probe.bucket, 0));
        const satom_u128 second = satom_map_load_pair(satom_map_cell(view, shape, probe.bucket, 1));
        value = typename Layout::field(first.lo == probe.key ? first.hi : second.hi);
        if (first.lo == probe.key || second.lo == probe.key)
            return true;
    }
    satom_u64 bits = 0;
    const bool found = satom_map_get(view, shape, probe, &bits);
    value = typename Layout::field(bits);
    return found;
}

template <class Field>
__device__ __forceinline__ void answer(const map_query &query, uint64_t row, bool found,
                                       Field value) {
    const int type = query.table.view.value_type;
    if (query.values && SATOM_BYTES(type) == sizeof value)
        __stcs(static_cast<Field *>(query.values) + row, value);
    else if (query.values)
        write_element(type, query.values, row, value);
    if (query.found)
        __stcs(query.found + row, uint8_t(found));
}

template <class Layout>
__device__ __forceinline__ void find_rows(const map_query &query) {
    using field = typename Layout::field;
    const satom_map_view view = query.table.view;
    const auto key_at = [&](uint64_t row) {
        return row < query.count ? read_field<field>(view.key_type, query.keys, row) : 0;
    };
    field next = key_at(grid_thread());
    for (uint64_t row = grid_thread(); any_lane(row < query.count); row += grid_threads()) {
        const field key = canonical(view, next);
        next = key_at(row + grid_threads());
        field value;
        const bool found = get<Layout>(view, key, value);
        __syncwarp();
        if (row < query.count)
            answer(query, row, found, value);
    }
}

/* An answer is the key's value, or one of two codes: the key is absent, or must be looked up again
 * because its value equals a code. The codes come from the salt, so few values equal them. */
template <class Field>
struct answers {
    Field absent, ask_again;

    __device__ explicit answers(satom_map_view view)
        : absent(Field(view.salt) | 2), ask_again(absent ^ 1) {}

    __device__ Field for_value(Field value) const { return value == absent ? ask_again : value; }
};

template <class Layout>
__device__ __forceinline__ void sort_keys(const sorted_query &params) {
    using field = typename Layout::field;
    constexpr int rows = splitter<field>::rows;
    const map_query &query = params.query;
    const uint32_t first = blockIdx.x * SPLIT_THREADS * rows + threadIdx.x,
                   end = uint32_t(query.count);

    field keys[rows];
    read_fields(keys, query.table.view.key_type, query.keys, first, SPLIT_THREADS, end);
    splitter<field> tile(params.bins, 0);
    make_canonical(query.table.view, keys);
    uint32_t bins[rows];
#pragma unroll
    for (int r = 0; r < rows; ++r) {
        const uint32_t bin = bin_of<Layout>(query.table.view, keys[r], params.bins, 0);
        bins[r] = first + r * SPLIT_THREADS < end ? bin : no_bin;
    }
    tile.sort(keys, bins);
#pragma unroll
    for (int r = 0; r < rows; ++r)
        if (first + r * SPLIT_THREADS < end)
            __stcs(params.positions + first + r * SPLIT_THREADS, tile.position(r));
    tile.write([](field) {});
}

/* Blocks start in order, so those that run at once work on neighbouring regions. */
template <class Layout>
__device__ __forceinline__ void answer_bins(const sorted_query &params) {
    using field = typename Layout::field;
    const satom_map_view view = params.query.table.view;
    const answers<field> special(view);
    const uint32_t parts = gridDim.x / params.bins.bins, bin = blockIdx.x / parts;

    field *records = records_of<field>(params.bins, bin);
    const uint32_t share = DIVIDE_UP(rows_in(params.bins, bin), parts * warp_lanes) * warp_lanes;
    const uint32_t begin = blockIdx.x % parts * share;
    const uint32_t end = min(begin + share, rows_in(params.bins, bin));
    uint32_t row = begin + threadIdx.x;
    for (field next = row < end ? stream_in(records + row) : 0; any_lane(row < end);
         row += PLAIN_THREADS) {
        const field key = next;
        if (row + PLAIN_THREADS < end)
            next = stream_in(records + row + PLAIN_THREADS);
        field value;
        const bool found = row < end && get<Layout>(view, key, value);
        __syncwarp();
        if (row < end)
            __stcs(records + row, found ? special.for_value(value) : special.absent);
    }
}

template <class Layout>
__device__ __forceinline__ void gather_answers(const sorted_query &params) {
    using field = typename Layout::field;
    constexpr int rows = splitter<field>::rows;
    const map_query &query = params.query;
    const satom_map_view view = query.table.view;
    const answers<field> special(view);
    const uint32_t first = blockIdx.x * SPLIT_THREADS * rows + threadIdx.x,
                   end = uint32_t(query.count);

    uint32_t positions[rows], unanswered = 0;
    read_fields(positions, SATOM_U32, params.positions, first, SPLIT_THREADS, end);
    field values[rows];
#pragma unroll
    for (int r = 0; r < rows; ++r)
        values[r] = positions[r] == no_position || first + r * SPLIT_THREADS >= end
                        ? special.ask_again
                        : __ldg(static_cast<const field *>(params.bins.records) + positions[r]);
#pragma unroll
    for (int r = 0; r < rows; ++r)
        if (first + r * SPLIT_THREADS < end) {
            const bool found = values[r] != special.absent;
            answer(query, first + r * SPLIT_THREADS, found, found ? values[r] : 0);
            unanswered |= uint32_t(values[r] == special.ask_again) << r;
        }

    for (; unanswered != 0; unanswered &= unanswered - 1) {
        const uint32_t row = first + (__ffs(int(unanswered)) - 1) * SPLIT_THREADS;
        const field key = canonical(view, read_field<field>(view.key_type, query.keys, row));
        field value;
        const bool found = get<Layout>(view, key, value);
        answer(query, row, found, value);
    }
}

#define FIND_KERNEL(name, bytes, has_value)                                                        \
    MAP_KERNEL(PLAIN_THREADS) map_find_##name(map_query query) {                                   \
        find_rows<layout<bytes, has_value>>(query);                                                \
    }
ALL_MAP_LAYOUTS(FIND_KERNEL)

#define SORTED_KERNELS(name, bytes, has_value)                                                     \
    MAP_KERNEL(SPLIT_THREADS, 2) map_sort_keys_##name(sorted_query params) {                       \
        sort_keys<layout<bytes, has_value>>(params);                                               \
    }                                                                                              \
    MAP_KERNEL(PLAIN_THREADS) map_answer_##name(sorted_query params) {                             \
        answer_bins<layout<bytes, has_value>>(params);                                             \
    }                                                                                              \
    MAP_KERNEL(SPLIT_THREADS, 2) map_gather_##name(sorted_query params) {                          \
        gather_answers<layout<bytes, has_value>>(params);                                          \
    }
MAP_LAYOUTS(SORTED_KERNELS)
