/* A map's work on the CPU. */
#include "map.h"

static satom_map_probe probe_for(satom_map_view view, const void *keys, uint64_t row) {
    return satom_map_first_probe(view, satom_map_shape_in(view), read_element(view.key_type, keys, row));
}

static satom_status write_rows(satom_stream *stream, const map_batch *batch) {
    (void)stream;
    const satom_map_view view = batch->table.view;
    uint64_t row = batch->resumes ? batch->cursors[0] : 0;
    for (; row < batch->count; ++row) {
        const uint64_t value = batch->values ? read_element(view.value_type, batch->values, row) : 0;
        const satom_map_outcome outcome = satom_map_put(view, satom_map_shape_in(view), probe_for(view, batch->keys, row), batch->op, view.value_type, value);
        batch->table.counts->entries += outcome == SATOM_MAP_INSERTED;
        batch->table.counts->refused += outcome == SATOM_MAP_FULL;
        if (outcome == SATOM_MAP_FULL && batch->may_stop)
            break;
        if (batch->outcomes)
            batch->outcomes[row] = (uint8_t)outcome;
    }
    if (batch->may_stop)
        batch->cursors[0] = row;
    return SATOM_OK;
}

static satom_status find_rows(satom_stream *stream, const map_query *query) {
    (void)stream;
    const satom_map_view view = query->table.view;
    for (uint64_t row = 0; row < query->count; ++row) {
        satom_u64 value = 0;
        const int found = satom_map_get(view, satom_map_shape_in(view), probe_for(view, query->keys, row), &value);
        if (query->values)
            write_element(view.value_type, query->values, row, value);
        if (query->found)
            query->found[row] = (uint8_t)found;
    }
    return SATOM_OK;
}

static satom_status erase_rows(satom_stream *stream, const map_query *query) {
    (void)stream;
    const satom_map_view view = query->table.view;
    const satom_map_shape shape = satom_map_shape_in(view);
    for (uint64_t row = 0; row < query->count; ++row) {
        const satom_u64 marker = satom_map_remove(view, shape, probe_for(view, query->keys, row));
        query->table.counts->entries -= marker != 0;
        query->table.counts->scars += marker == satom_map_erased(shape);
    }
    return SATOM_OK;
}

static void visit(const map_walk *walk, satom_map_shape shape, uint64_t key, uint64_t value) {
    const satom_map_view view = walk->table.view, target = walk->target.view;
    if (walk->purpose == WALK_COUNTS) {
        ++walk->table.counts->entries;
    } else if (walk->purpose == WALK_LISTS) {
        const uint64_t row = walk->table.counts->listed++;
        if (walk->keys)
            write_element(view.key_type, walk->keys, row, key);
        if (walk->values)
            write_element(view.value_type, walk->values, row, value);
    } else {
        const satom_map_outcome outcome = satom_map_put(target, shape, satom_map_first_probe(target, shape, key), SATOM_MAP_KEEP, 0, value);
        walk->target.counts->entries += outcome == SATOM_MAP_INSERTED;
        walk->target.counts->refused += outcome == SATOM_MAP_FULL;
    }
}

static satom_status walk_cells(satom_stream *stream, const map_walk *walk) {
    (void)stream;
    const satom_map_view view = walk->table.view;
    const satom_map_shape shape = satom_map_shape_in(view);
    for (uint64_t cell = 0; cell < cells_in(view); ++cell)
        for (int number = 0; number < slots_in_cell(shape); ++number) {
            const satom_map_slot slot = slot_at(view, shape, cell, number);
            const uint64_t stored = satom_map_key_in(shape, slot);
            if (!satom_map_is_marker(shape, stored))
                visit(walk, shape, true_key(view, shape, cell, stored), satom_map_value_in(shape, slot));
            else if (walk->purpose == WALK_COUNTS)
                walk->table.counts->scars += stored == satom_map_erased(shape);
        }
    return SATOM_OK;
}

const map_backend satom_map_cpu = {write_rows, find_rows, erase_rows, walk_cells};
