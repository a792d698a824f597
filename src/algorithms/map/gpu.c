/* Chooses how a GPU does a map's work, from the sizes of the table and the batch.
 *
 * Random accesses are slow beside streaming, so a large batch is first sorted by its keys' places.
 * That takes scratch, and a pass over the whole table. Without either, rows go straight to it. */
#include "gpu_params.h"
#include "map.h"
#include "runtime/cuda/launch.h"

/* Positions in the bins have 32 bits. */
#define MAX_SORTED_ROWS (UINT64_C(1) << 31)

extern const gpu_image satom_map_image, satom_map_fold_image, satom_map_binning_image,
    satom_map_slices_image, satom_map_assign_image, satom_map_lookup_image;

#define LAYOUT_ENUMERATOR(name, ...) LAYOUT_##name,
typedef enum layout { ALL_MAP_LAYOUTS(LAYOUT_ENUMERATOR) } layout;

static layout layout_of(satom_map_view view) {
    const satom_map_shape shape = satom_map_shape_in(view);
#define LAYOUT_IF(name, bytes, with_value)                                                         \
    shape.field_bytes == (bytes) && shape.has_value == (with_value) ? LAYOUT_##name:
    return MAP_LAYOUTS(LAYOUT_IF) LAYOUT_narrow;
}

/* Not every layout has every kernel. */
/* clang-format off */
#define KERNELS(X, name)                                                           \
    X(write, name) X(erase, name) X(walk, name) X(rehash, name) X(fold, name)        \
    X(split_rows, name) X(split_bins, name) X(build, name) X(write_left, name)     \
    X(assign_slices, name) X(assign_suspects, name)                                \
    X(find, name) X(sort_keys, name) X(answer, name) X(gather, name)
/* clang-format on */
#define KERNEL_NAME(kernel, name) .kernel = "map_" #kernel "_" #name,
#define KERNEL_NAMES(name, ...) {KERNELS(KERNEL_NAME, name)},
#define KERNEL_MEMBER(kernel, ...) const char *kernel;
static const struct kernel_names {
    KERNELS(KERNEL_MEMBER, )
} kernels[] = {ALL_MAP_LAYOUTS(KERNEL_NAMES)};

static launch plain(const gpu_image *image, const char *kernel) {
    return (launch){.image = image, .kernel = kernel, .threads = PLAIN_THREADS};
}

static launch splitting(const gpu_image *image, const char *kernel, uint32_t record_bytes) {
    return (launch){image, kernel, split_shared_bytes(record_bytes), SPLIT_THREADS,
                    .every_block = true};
}

static launch assigning(const char *kernel, uint64_t shared_bytes) {
    return (launch){&satom_map_assign_image, kernel, shared_bytes, ASSIGN_THREADS,
                    .is_cooperative = true};
}

/* How one way of sorting uses scratch. */
typedef struct sorting {
    uint64_t (*scratch_bytes)(satom_map_view view, uint64_t rows);
    uint64_t fewest_rows;
    uint64_t allowance;
    uint64_t in_use; /* scratch that the call has already */
} sorting;

/* Gives the rows to sort at a time, and their scratch; or 0 if sorting does not pay. */
static uint64_t take_scratch(satom_stream *stream, satom_map_view view, uint64_t count, sorting how,
                             void **scratch) {
    const uint64_t limit = LESSER(stream->scratch_limit, how.allowance);
    const uint64_t fewest =
        GREATER(how.fewest_rows, (uint64_t)view.slices * SLICE_BYTES / TABLE_BYTES_A_ROW);
    if (layout_of(view) == LAYOUT_narrow)
        return 0;
    for (uint64_t parts = DIVIDE_UP(count, MAX_SORTED_ROWS); count / parts >= fewest; ++parts) {
        const uint64_t rows = DIVIDE_UP(count, parts), bytes = how.scratch_bytes(view, rows);
        if (bytes + how.in_use <= limit)
            return satom_scratch_alloc(stream, bytes, scratch) == SATOM_OK ? rows : 0;
    }
    return 0;
}

/* Insert and assign by slices */

static uint32_t slot_bytes_of(satom_map_view view) {
    return (uint32_t)satom_map_slot_bytes(satom_map_shape_in(view));
}

/* With more slices than one split has bins, rows are split twice. The two splits have about as many
 * bins each, so that both write long runs. */
static sliced_batch plan_slices(satom_map_view view, uint64_t rows) {
    sliced_batch params = {.fine = plan_partition(view.slices, rows, 0)};
    if (view.slices > SPLIT_THREADS) {
        uint32_t bits = 0;
        while (DIVIDE_UP(view.slices, 1U << bits) > LESSER(2U << bits, SPLIT_THREADS))
            ++bits;
        params.coarse = plan_partition(view.slices, rows, bits);
    }
    return params;
}

static uint64_t counter_bytes(const sliced_batch *params) {
    return ((uint64_t)params->coarse.bins + params->fine.bins + 1) * sizeof(uint32_t);
}

static uint64_t scratch_for_slices(satom_map_view view, uint64_t rows) {
    const sliced_batch params = plan_slices(view, rows);
    return record_bytes_of(params.coarse, slot_bytes_of(view)) +
           record_bytes_of(params.fine, slot_bytes_of(view)) + counter_bytes(&params);
}

/* With the sentinel bucket's bit, and the word that says if any is set. */
static uint64_t suspect_bytes(satom_map_view view) {
    return (satom_map_sentinel_bucket(view) / 32 + 2) * sizeof(uint32_t);
}

static uint64_t scratch_for_assign(satom_map_view view, uint64_t rows) {
    return scratch_for_slices(view, rows) + suspect_bytes(view);
}

static uint64_t slice_shared_bytes(const map_batch *batch) {
    return SLICE_BYTES + (1U << batch->table.view.slice_bits) +
           (batch->op == SATOM_OP_STORE ? SLICE_MARK_BYTES : 0);
}

static satom_status write_by_slices(satom_stream *stream, map_batch batch, char *scratch) {
    const satom_map_view view = batch.table.view;
    const struct kernel_names *names = &kernels[layout_of(view)];
    const uint32_t bytes = slot_bytes_of(view);
    const bool assigns = batch.op == SATOM_OP_STORE;
    sliced_batch params = plan_slices(view, batch.count);
    params.batch = batch;
    params.coarse.records = scratch;
    params.fine.records = scratch += record_bytes_of(params.coarse, bytes);
    params.coarse.counts = (uint32_t *)(scratch + record_bytes_of(params.fine, bytes));
    params.fine.counts = params.coarse.counts + params.coarse.bins;
    params.has_spilled = params.fine.counts + params.fine.bins;
    if (assigns)
        params.suspects = (suspect_set){params.has_spilled + 1, params.has_spilled + 2};

    const gpu_image *binning = &satom_map_binning_image;
    const launch build = {&satom_map_slices_image, assigns ? names->assign_slices : names->build,
                          slice_shared_bytes(&batch), .threads = SLICE_THREADS};
    TRY(satom_fill(stream, params.coarse.counts, 0,
                   counter_bytes(&params) + (assigns ? suspect_bytes(view) : 0)));
    TRY(satom_launch(stream, splitting(binning, names->split_rows, bytes),
                     split_tiles(batch.count, bytes), &params));
    TRY(satom_launch(stream, splitting(binning, names->split_bins, bytes),
                     params.coarse.bins * split_tiles(params.coarse.room, bytes), &params));
    TRY(satom_launch(stream, build, view.slices, &params));
    if (assigns)
        return satom_launch(stream, assigning(names->assign_suspects, 0),
                            DIVIDE_UP(batch.count, ASSIGN_THREADS), &params);
    return satom_launch(stream, plain(binning, names->write_left), view.slices, &params);
}

/* A batch that stopped is done again from its start, which an insert or assign allows. That waste
 * is worth risking for an assign whose keys could all be there already. */
static bool can_slice(const satom_stream *stream, const map_batch *batch) {
    const satom_map_view view = batch->table.view;
    const bool may_only_update =
        batch->op == SATOM_OP_STORE && !batch->is_blank &&
        batch->count * slot_bytes_of(view) <= (uint64_t)view.slices * SLICE_BYTES;
    return !batch->outcomes && (!batch->may_stop || may_only_update) && view.slices >= MIN_SLICES &&
           view.slices <= SPLIT_THREADS * SPLIT_THREADS &&
           slice_shared_bytes(batch) <= stream->device->info.shared_bytes;
}

/* Straight to the table. A batch that resumes has the same threads as before. */

static uint64_t write_blocks(const satom_stream *stream, const map_batch *batch) {
    const uint64_t cursors = scratch_allowance(batch->table.view, batch->count) / sizeof(uint64_t);
    return LESSER(DIVIDE_UP(LESSER(batch->count, cursors + 1), PLAIN_THREADS),
                  (uint64_t)stream->device->info.processors * WRITE_BLOCKS);
}

/* Enough for a fold too, in which no more threads have rows. Whole warps keep cursors. */
uint64_t satom_map_gpu_cursor_bytes(const satom_stream *stream, const map_batch *batch) {
    return LESSER(write_blocks(stream, batch) * PLAIN_THREADS, DIVIDE_UP(batch->count, 32) * 32) *
           sizeof(uint64_t);
}

static satom_status assign_directly(satom_stream *stream, const map_batch *batch) {
    static const char *const by_width[] = {"map_assign_1", "map_assign_2", "map_assign_4",
                                           "map_assign_8"};
    const int width = __builtin_ctz((unsigned)satom_map_shape_in(batch->table.view).field_bytes);
    return satom_launch(
        stream, assigning(by_width[width], sizeof(uint64_t) * ASSIGN_THREADS * ASSIGN_STEPS),
        DIVIDE_UP(batch->count, ASSIGN_THREADS), batch);
}

static satom_status insert_directly(satom_stream *stream, const map_batch *batch) {
    launch what = plain(&satom_map_image, kernels[layout_of(batch->table.view)].write);
    what.every_block = true;
    return satom_launch(stream, what, write_blocks(stream, batch), batch);
}

static const char *fold_kernel(const map_batch *batch) {
    const satom_map_view view = batch->table.view;
    const int type = without_sign(view.value_type);
#define SUM_IF(name, bytes, summed)                                                                \
    layout_of(view) == LAYOUT_##name &&type == SATOM_##summed ? "map_sum_" #name "_" #summed:
    const char *sum = MAP_SUMS(SUM_IF) NULL;
    return batch->op == SATOM_OP_ADD && sum ? sum : kernels[layout_of(view)].fold;
}

static satom_status fold(satom_stream *stream, const map_batch *batch) {
    const uint64_t blocks =
        LESSER(DIVIDE_UP(batch->count, BLOCK_THREADS * FOLD_BYTES / sizeof(uint32_t)),
               (uint64_t)stream->device->info.processors);
    const satom_map_view view = batch->table.view;
    const uint64_t key_bytes = GREATER(slot_bytes_of(view) / 2, 4);
    const uint64_t slot_bytes =
        key_bytes + (is_f32_sum(batch->op, view.value_type) ? sizeof(double) : key_bytes);
    /* The cache leaves some of the memory to L1, and is no larger than a block can fill. */
    const uint64_t most = LESSER(stream->device->info.shared_bytes, MAX_CACHE_BYTES) / slot_bytes;
    const uint64_t slots =
        LESSER(most, batch->count / blocks + 2 * CACHE_WAYS) / CACHE_WAYS * CACHE_WAYS;
    const fold_params params = {*batch, (uint32_t)slots};
    const launch what = {.image = &satom_map_fold_image,
                         .kernel = fold_kernel(batch),
                         .shared_bytes = slots * slot_bytes};
    return satom_launch(stream, what, blocks, &params);
}

static satom_status write_rows(satom_stream *stream, const map_batch *batch) {
    const satom_map_view view = batch->table.view;
    if (satom_map_can_apply(batch->op))
        return fold(stream, batch);

    const bool assigns = batch->op == SATOM_OP_STORE;
    const sorting by_slices = {assigns ? scratch_for_assign : scratch_for_slices, MIN_SLICED_ROWS,
                               scratch_allowance(view, batch->count),
                               batch->cursors ? satom_map_gpu_cursor_bytes(stream, batch) : 0};
    void *scratch;
    const uint64_t rows = can_slice(stream, batch)
                              ? take_scratch(stream, view, batch->count, by_slices, &scratch)
                              : 0;
    if (rows == 0)
        return (assigns ? assign_directly : insert_directly)(stream, batch);

    satom_status status = SATOM_OK;
    for (uint64_t done = 0; done < batch->count && status == SATOM_OK; done += rows)
        status = write_by_slices(stream, part_of(*batch, done, LESSER(rows, batch->count - done)),
                                 scratch);
    satom_stream_free(stream, scratch);
    return status;
}

/* Find by regions */

static uint32_t field_bytes_of(satom_map_view view) {
    return (uint32_t)satom_map_shape_in(view).field_bytes;
}

/* Small regions stay in L2 best, but many of them make the runs of a split short. */
static partition plan_regions(satom_map_view view, uint64_t rows) {
    uint32_t bits = REGION_SLICE_BITS + (view.slices > (SPLIT_THREADS / 2) << REGION_SLICE_BITS);
    while (DIVIDE_UP(view.slices, 1U << bits) > SPLIT_THREADS)
        ++bits;
    return plan_partition(view.slices, rows, bits);
}

static uint64_t scratch_for_regions(satom_map_view view, uint64_t rows) {
    const partition bins = plan_regions(view, rows);
    return record_bytes_of(bins, field_bytes_of(view)) + (rows + bins.bins) * sizeof(uint32_t);
}

static satom_status find_by_regions(satom_stream *stream, map_query query, char *scratch) {
    const satom_map_view view = query.table.view;
    const struct kernel_names *names = &kernels[layout_of(view)];
    const uint32_t bytes = field_bytes_of(view);
    sorted_query params = {.query = query, .bins = plan_regions(view, query.count)};
    params.bins.records = scratch;
    params.positions = (uint32_t *)(scratch + record_bytes_of(params.bins, bytes));
    params.bins.counts = params.positions + query.count;

    const gpu_image *lookup = &satom_map_lookup_image;
    const launch sort = splitting(lookup, names->sort_keys, bytes);
    const launch answer = {lookup, names->answer, 0, PLAIN_THREADS, .every_block = true};
    const launch gather = {lookup, names->gather, 0, SPLIT_THREADS, .every_block = true};
    const uint64_t parts = DIVIDE_UP(params.bins.room, (uint64_t)PLAIN_THREADS * ANSWER_ROWS);
    TRY(satom_fill(stream, params.bins.counts, 0, params.bins.bins * sizeof(uint32_t)));
    TRY(satom_launch(stream, sort, split_tiles(query.count, bytes), &params));
    TRY(satom_launch(stream, answer, params.bins.bins * parts, &params));
    return satom_launch(stream, gather, split_tiles(query.count, bytes), &params);
}

static map_query query_part(map_query query, uint64_t first, uint64_t count) {
    query.keys = (const char *)query.keys + first * bytes_of(query.table.view.key_type);
    if (query.values)
        query.values = (char *)query.values + first * bytes_of(query.table.view.value_type);
    if (query.found)
        query.found += first;
    query.count = count;
    return query;
}

static satom_status find_rows(satom_stream *stream, const map_query *query) {
    const satom_map_view view = query->table.view;
    satom_map_view arrays = view;
    arrays.value_type = query->values ? view.value_type : 0;
    const sorting by_regions = {scratch_for_regions, 0, scratch_allowance(arrays, query->count), 0};
    void *scratch;
    const uint64_t rows = view.slices >= MIN_SORTED_SLICES
                              ? take_scratch(stream, view, query->count, by_regions, &scratch)
                              : 0;
    if (rows == 0)
        return satom_launch(stream, plain(&satom_map_lookup_image, kernels[layout_of(view)].find),
                            DIVIDE_UP(query->count, PLAIN_THREADS), query);

    satom_status status = SATOM_OK;
    for (uint64_t done = 0; done < query->count && status == SATOM_OK; done += rows)
        status = find_by_regions(
            stream, query_part(*query, done, LESSER(rows, query->count - done)), scratch);
    satom_stream_free(stream, scratch);
    return status;
}

static satom_status erase_rows(satom_stream *stream, const map_query *query) {
    return satom_launch(stream,
                        plain(&satom_map_image, kernels[layout_of(query->table.view)].erase),
                        DIVIDE_UP(query->count, PLAIN_THREADS), query);
}

static satom_status walk_cells(satom_stream *stream, const map_walk *walk) {
    const struct kernel_names *names = &kernels[layout_of(walk->table.view)];
    return satom_launch(stream,
                        plain(&satom_map_image, rehashes(walk) ? names->rehash : names->walk),
                        DIVIDE_UP(cells_in(walk->table.view), PLAIN_THREADS), walk);
}

static satom_status settle(satom_stream *stream, const map_batch *batch) {
    const char *kernel =
        layout_of(batch->table.view) == LAYOUT_map4 ? "map_settle_map4" : "map_settle_map8";
    return satom_launch(stream, (launch){.image = &satom_map_fold_image, .kernel = kernel},
                        DIVIDE_UP(sums_in(&batch->heavy), BLOCK_THREADS), batch);
}

static satom_status convert(satom_stream *stream, const half_step *step) {
    return satom_launch(stream, (launch){.image = &satom_map_fold_image, .kernel = "map_convert"},
                        DIVIDE_UP(step->count, BLOCK_THREADS), step);
}

const map_backend satom_map_gpu = {write_rows, find_rows, erase_rows, walk_cells,
                                   settle,     convert,   satom_fill};
