/* Sorts a large insert or assign by slice, for slices.cu. An insert's rows that a bin has no room
 * for go straight into the table, as do those of a slice that could not place them all. An assign
 * makes suspects of them. */
#include "suspects.cuh"

/* Sorts the block's tile, which runs from row `first` and stops short of `end`. */
template <class Layout, int Rows>
__device__ __forceinline__ void
split(const sliced_batch &params, const partition &to, uint32_t first_bin,
      const typename Layout::record (&records)[Rows], uint32_t first, uint32_t end) {
    using record = typename Layout::record;
    const map_table &table = params.batch.table;
    splitter<record> tile(to, first_bin);
    uint32_t bins[Rows];
#pragma unroll
    for (int r = 0; r < Rows; ++r) {
        const uint32_t bin = bin_of<Layout>(table.view, records[r].at[0], to, first_bin);
        bins[r] = first + r * SPLIT_THREADS < end ? bin : no_bin;
    }
    tile.sort(records, bins);

    if (Layout::has_value && params.batch.op == SATOM_OP_STORE) {
        bool has_suspects = false;
        tile.write([&](record row) {
            suspect(params.suspects, Layout::probe(table.view, row.at[0]));
            has_suspects = true;
        });
        return report_suspects(params.suspects, has_suspects);
    }
    tally mine;
    tile.write([&](record row) { mine.note(Layout::put(table.view, SATOM_MAP_KEEP, row)); });
    if (mine.inserted != 0)
        satom_store(params.has_spilled, 1U, SATOM_RELAXED, IN_GRID);
    mine.report(table.counts);
}

template <class Layout>
__device__ __forceinline__ void split_rows(const sliced_batch &params) {
    using record = typename Layout::record;
    constexpr int rows = splitter<record>::rows;
    const map_batch &batch = params.batch;
    const uint32_t first = blockIdx.x * SPLIT_THREADS * rows + threadIdx.x;

    typename Layout::field keys[rows], values[rows];
    read_fields(keys, batch.table.view.key_type, batch.keys, first, SPLIT_THREADS, batch.count);
    if constexpr (Layout::has_value)
        read_fields(values, batch.table.view.value_type, batch.values, first, SPLIT_THREADS,
                    batch.count);
    make_canonical(batch.table.view, keys);
    record records[rows];
#pragma unroll
    for (int r = 0; r < rows; ++r) {
        records[r].at[0] = keys[r];
        if constexpr (Layout::has_value)
            records[r].at[1] = values[r];
    }
    const partition to = params.coarse.bins ? params.coarse : params.fine;
    split<Layout>(params, to, 0, records, first, uint32_t(batch.count));
}

template <class Layout>
__device__ __forceinline__ void split_bins(const sliced_batch &params) {
    using record = typename Layout::record;
    constexpr int rows = splitter<record>::rows;
    const partition &from = params.coarse;
    const uint32_t tiles = gridDim.x / from.bins, bin = blockIdx.x / tiles;
    const uint32_t tile_start = blockIdx.x % tiles * SPLIT_THREADS * rows, end = rows_in(from, bin);
    if (tile_start >= end)
        return;

    const uint32_t first = tile_start + threadIdx.x;
    record records[rows] = {};
#pragma unroll
    for (int r = 0; r < rows; ++r)
        if (first + r * SPLIT_THREADS < end)
            records[r] = stream_in(records_of<record>(from, bin) + first + r * SPLIT_THREADS);
    split<Layout>(params, params.fine, bin << from.slice_bits, records, first, end);
}

/* A slice that could not place some row leaves its whole bin to this. Doing a row twice is
 * harmless. */
template <class Layout>
__device__ __forceinline__ void write_left_bins(const sliced_batch &params) {
    using record = typename Layout::record;
    const map_table &table = params.batch.table;
    tally mine;
    for (uint32_t bin = blockIdx.x; bin < params.fine.bins; bin += gridDim.x)
        for (uint32_t row = threadIdx.x; row < rows_in(params.fine, bin); row += PLAIN_THREADS)
            mine.note(
                Layout::put(table.view, SATOM_MAP_KEEP, records_of<record>(params.fine, bin)[row]));
    mine.report(table.counts);
}

#define KERNELS(name, bytes, has_value)                                                            \
    MAP_KERNEL(SPLIT_THREADS, 2) map_split_rows_##name(sliced_batch params) {                      \
        split_rows<layout<bytes, has_value>>(params);                                              \
    }                                                                                              \
    MAP_KERNEL(SPLIT_THREADS, 2) map_split_bins_##name(sliced_batch params) {                      \
        split_bins<layout<bytes, has_value>>(params);                                              \
    }                                                                                              \
    MAP_KERNEL(PLAIN_THREADS) map_write_left_##name(sliced_batch params) {                         \
        write_left_bins<layout<bytes, has_value>>(params);                                         \
    }
MAP_LAYOUTS(KERNELS)
