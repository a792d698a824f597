/* Threads share the rows, and set the filter's own bits. */
#include "filter.h"
#include "policy.h"
#include "runtime/cpu/threads.h"

typedef struct team_batch {
    const bloom_batch *batch;
    uint64_t first_bad;
} team_batch;

/* Rows whose blocks are on their way to the cache. */
typedef struct row_group {
    int size;
    uint64_t rows[GROUP_ROWS], hashes[GROUP_ROWS];
} row_group;

static void finish_group(const bloom_batch *batch, const row_group *group, int size) {
    const satom_bloom_view filter = batch->filter;
    uint8_t *found = batch->found;
    for (int i = 0; i < size; ++i)
        if (found)
            found[group->rows[i]] = (uint8_t)satom_bloom_contains_hash(filter, group->hashes[i]);
        else
            satom_bloom_add_hash(filter, group->hashes[i]);
}

SATOM_INLINE void join_group(const bloom_batch *batch, row_group *group, uint64_t row,
                             uint64_t hash) {
    __builtin_prefetch(satom_bloom_block(batch->filter, hash));
    group->rows[group->size] = row;
    group->hashes[group->size] = hash;
    if (++group->size == GROUP_ROWS) {
        finish_group(batch, group, GROUP_ROWS);
        group->size = 0;
    }
}

SATOM_INLINE void take_numbers_as(int type, const bloom_batch *batch, interval rows,
                                  row_group *group) {
    column keys = batch->keys; /* a copy, in which the compiler sees the type */
    keys.type = type;
    const satom_bloom_view filter = batch->filter;
    const int number = number_type(&keys);
    for (uint64_t row = rows.begin; row < rows.end; ++row) {
        const uint64_t bits = number_at(&keys, row);
        const bool is_valid = bit_at(keys.validity, row);
        if (is_valid && (!batch->found || satom_bloom_has_one_hash(filter, number, bits)))
            join_group(batch, group, row, satom_bloom_hash(filter, number, bits));
        else if (batch->found)
            batch->found[row] = is_valid && satom_bloom_contains_number(filter, number, bits);
    }
}

static void take_numbers(const bloom_batch *batch, interval rows, row_group *group) {
    if (batch->keys.type == SATOM_I64)
        take_numbers_as(SATOM_I64, batch, rows, group);
    else if (batch->keys.type == SATOM_I32)
        take_numbers_as(SATOM_I32, batch, rows, group);
    else
        take_numbers_as(batch->keys.type, batch, rows, group);
}

/* Gives the first row that it left for a later slice. */
static uint64_t take_strings(team_batch *team, interval rows, row_group *group) {
    const bloom_batch *batch = team->batch;
    uint64_t row = rows.begin;
    for (uint64_t bytes = 0; row < rows.end && bytes < STRING_BYTES_PER_SLICE; ++row) {
        byte_string key;
        const bool is_valid = bit_at(batch->keys.validity, row);
        if (is_valid && find_string(&batch->strings, row, &key)) {
            join_group(batch, group, row, satom_xxh64(key.bytes, key.length, 0));
            bytes += key.length;
            continue;
        }
        if (is_valid)
            satom_store_min(&team->first_bad, row, SATOM_RELAXED, SATOM_DEVICE);
        if (batch->found)
            batch->found[row] = 0;
    }
    return row;
}

static void take_rows(void *context, worker me) {
    team_batch *team = context;
    const bloom_batch *batch = team->batch;
    row_group group;
    group.size = 0;
    FOR_EACH_SLICE (rows, me, share_of(batch->count, me), 1) {
        if (holds_strings(&batch->keys))
            rows.end = take_strings(team, rows, &group);
        else
            take_numbers(batch, rows, &group);
    }
    finish_group(batch, &group, group.size);
}

satom_status satom_bloom_run_cpu(satom_stream *stream, const bloom_batch *batch) {
    team_batch team = {batch, NO_POSITION};
    TRY(satom_run_team(stream, satom_team_size(stream, batch->count), take_rows, &team));
    return team.first_bad == NO_POSITION
               ? SATOM_OK
               : satom_report_fault(bad_string(&batch->strings, team.first_bad));
}

static void merge_pairs(void *context, worker me) {
    const bloom_merge params = *(const bloom_merge *)context;
    FOR_EACH_SLICE (pairs, me, share_of(pairs_in(params.from), me), 1)
        for (uint64_t pair = pairs.begin; pair < pairs.end; ++pair)
            merge_pair(&params, pair);
}

satom_status satom_bloom_merge_cpu(satom_stream *stream, bloom_merge params) {
    return satom_run_team(stream, satom_team_size(stream, pairs_in(params.from)), merge_pairs,
                          &params);
}
