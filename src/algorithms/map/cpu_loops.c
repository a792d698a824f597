/* A large table's cost is its cache misses. So each loop asks for a row's bucket long before it
 * reads it, and has many such requests under way. */
#include "cpu_loops.h"
#include "rehash.h"

/* A word has a bit for each. */
enum { MOST_STRAGGLERS = 64 };

/* Elements mostly have the field's width, and that one test is cheaper than a switch. */
SATOM_INLINE bool fills_field(satom_map_shape shape, int type) {
    return __builtin_expect(SATOM_BYTES(type) == shape.field_bytes, 1);
}

SATOM_INLINE uint64_t read_field(satom_map_shape shape, int type, const void *array, uint64_t i) {
    return fills_field(shape, type) ? read_element(SATOM_UNSIGNED_TYPE(shape.field_bytes), array, i)
                                    : read_element(type, array, i);
}

SATOM_INLINE void write_field(satom_map_shape shape, int type, void *array, uint64_t i,
                              uint64_t bits) {
    if (fills_field(shape, type))
        write_element(SATOM_UNSIGNED_TYPE(shape.field_bytes), array, i, bits);
    else
        write_element(type, array, i, bits);
}

/* Integer keys that fill their field still meet a single test. */
SATOM_INLINE uint64_t read_key(satom_map_shape shape, int type, const void *keys, uint64_t row) {
    const int bytes = shape.field_bytes, as_integer = SATOM_UNSIGNED_TYPE(bytes);
    if (__builtin_expect(type == as_integer, 1))
        return read_element(as_integer, keys, row);
    return fills_field(shape, type)
               ? satom_map_canonical_of(bytes, type, read_element(as_integer, keys, row))
               : satom_map_canonical(type, read_element(type, keys, row));
}

SATOM_INLINE satom_map_probe probe_at(satom_map_view view, satom_map_shape shape, int key_type,
                                      const void *keys, uint64_t row) {
    return satom_map_first_probe(view, shape, read_key(shape, key_type, keys, row));
}

SATOM_INLINE void prefetch_slots(satom_map_view view, satom_map_shape shape, uint32_t bucket) {
    __builtin_prefetch(satom_map_cell(view, shape, bucket, 0));
}

SATOM_INLINE void prefetch_overflow(satom_map_view view, uint32_t bucket) {
    __builtin_prefetch((const uint8_t *)view.overflow + bucket);
}

/* Finds. Most end in their first bucket, and these take no branch that is hard to predict. The
 * rest are set aside, and try one more bucket after each group of rows. */

typedef struct straggler {
    satom_map_probe probe;
    uint64_t row;
} straggler;

typedef struct stragglers {
    straggler at[MOST_STRAGGLERS];
    int count;
} stragglers;

/* Writes the row's results as far as the probe's bucket tells. Gives whether it may be further. */
SATOM_INLINE bool search_bucket(const map_query *query, satom_map_shape shape,
                                const satom_map_probe *probe, uint64_t row) {
    const satom_map_view view = query->table.view;
    const satom_map_bucket bucket = satom_map_read(view, shape, probe->bucket);
    const satom_map_slot slot = satom_map_match(shape, &bucket, probe->key, 0);
    const bool exists = slot.cell >= 0;
    const uint64_t value = satom_map_value_in(shape, slot) & -(uint64_t)exists;
    if (shape.has_value && query->values)
        write_field(shape, view.value_type, query->values, row, value);
    if (query->found)
        query->found[row] = exists;
    return satom_map_may_have_passed(view, probe) & !exists;
}

SATOM_INLINE void set_aside(satom_map_view view, satom_map_shape shape, stragglers *later,
                            straggler one) {
    if (satom_map_advance(view, &one.probe)) {
        prefetch_slots(view, shape, one.probe.bucket);
        prefetch_overflow(view, one.probe.bucket);
        later->at[later->count++] = one;
    }
}

SATOM_INLINE void search_further(const map_query *query, satom_map_shape shape, stragglers *later) {
    uint64_t go_on = 0;
    for (int i = 0; i < later->count; ++i)
        go_on |= (uint64_t)search_bucket(query, shape, &later->at[i].probe, later->at[i].row) << i;
    for (later->count = 0; go_on; go_on &= go_on - 1)
        set_aside(query->table.view, shape, later, later->at[__builtin_ctzll(go_on)]);
}

/* Asks for the buckets of the `coming` rows while it searches those of the `ready` ones before
 * them. Gives a bit for each search that must go on. */
SATOM_INLINE uint64_t search_group(const map_query *query, satom_map_shape shape, uint64_t row,
                                   const satom_map_probe *now, uint64_t ready,
                                   satom_map_probe *next, uint64_t coming) {
    const satom_map_view view = query->table.view;
    uint64_t go_on = 0;
    prefetch_ahead((const char *)query->keys + row * bytes_of(view.key_type));
    for (uint64_t i = 0; i < GREATER(ready, coming); ++i) {
        if (i < coming) {
            next[i] = probe_at(view, shape, view.key_type, query->keys, row + ready + i);
            prefetch_slots(view, shape, next[i].bucket);
            prefetch_overflow(view, next[i].bucket);
        }
        if (i < ready)
            go_on |= (uint64_t)search_bucket(query, shape, &now[i], row + i) << i;
    }
    return go_on;
}

SATOM_INLINE void find_rows(map_query query, satom_map_shape shape, interval range) {
    const satom_map_view view = query.table.view;
    satom_map_probe groups[2][AHEAD], *now = groups[0], *next = groups[1];
    stragglers later;
    later.count = 0;
    for (uint64_t row = range.begin, ready = 0; row < range.end || later.count;) {
        const uint64_t coming = LESSER(range.end - row - ready, AHEAD);
        /* With constant lengths, the loop has no bounds to test. */
        uint64_t go_on = ready == AHEAD && coming == AHEAD
                             ? search_group(&query, shape, row, now, AHEAD, next, AHEAD)
                             : search_group(&query, shape, row, now, ready, next, coming);
        do
            search_further(&query, shape, &later);
        while (later.count > MOST_STRAGGLERS - AHEAD);
        for (; go_on; go_on &= go_on - 1) {
            const int i = __builtin_ctzll(go_on);
            set_aside(view, shape, &later, (straggler){now[i], row + (uint64_t)i});
        }
        satom_map_probe *const done = now;
        now = next;
        next = done;
        row += ready;
        ready = coming;
    }
}

/* Changes. These keep their rows' order, so that a cursor can say where they stopped. */

/* Once a row's first bucket has arrived: if that looks full, asks for the second. */
SATOM_INLINE void prefetch_second(satom_map_view view, satom_map_shape shape,
                                  satom_map_probe probe) {
    const satom_u64 *last_cell =
        satom_map_cell(view, shape, probe.bucket, SATOM_MAP_BUCKET_CELLS - 1);
    const satom_map_slot last = {.word = satom_load(last_cell, SATOM_RELAXED, SATOM_MAP_SCOPE),
                                 .shift = 64 - 64 / slots_in_cell(shape)};
    if (satom_map_key_in(shape, last) != satom_map_empty(shape)) {
        prefetch_overflow(view, probe.bucket);
        satom_map_advance(view, &probe);
        prefetch_slots(view, shape, probe.bucket);
    }
}

SATOM_INLINE satom_map_outcome update(const map_rows *rows, satom_map_shape shape,
                                      satom_map_probe probe, uint64_t row, uint64_t value) {
    const int type = rows->view.value_type;
    hot_key *hot = NULL;
    uint64_t key = 0;
    if (rows->cache.entries) {
        key = read_key(shape, rows->key_type, rows->keys, row);
        hot = place_in_cache(rows->cache, probe.slice_hash, key);
        if (absorb(rows->op, type, hot, key, value))
            return SATOM_MAP_EXISTS;
    }
    double *const heavy_sum =
        rows->heavy ? heavy_sums_of(rows->heavy, read_key(shape, rows->key_type, rows->keys, row))
                    : NULL;
    const satom_map_outcome outcome =
        put_or_set_apart(rows->view, shape, probe, rows->op, type, value, heavy_sum);
    /* A key is hot once it comes again. */
    if (hot && outcome == SATOM_MAP_EXISTS) {
        admit(rows->cache, hot, key);
        /* A store has no identity to start from. */
        if (rows->op == SATOM_OP_STORE)
            absorb(SATOM_OP_STORE, type, hot, key, value);
    }
    return outcome;
}

typedef enum change { ERASES, INSERTS, UPDATES } change;

/* Gives whether to go on. */
SATOM_INLINE bool change_row(const map_rows *rows, satom_map_shape shape, change kind,
                             satom_map_probe probe, uint64_t row, map_counts *counts) {
    if (kind == ERASES) {
        const satom_u64 sentinel = satom_map_remove(rows->view, shape, probe);
        counts->entries -= sentinel != 0;
        counts->tombstones += sentinel == satom_map_tombstone(shape);
        return true;
    }
    const uint64_t value =
        shape.has_value ? read_field(shape, rows->value_type, rows->values, row) : 0;
    const satom_map_outcome outcome =
        kind == INSERTS ? satom_map_put(rows->view, shape, probe, SATOM_MAP_KEEP, 0, value)
                        : update(rows, shape, probe, row, value);
    counts->entries += outcome == SATOM_MAP_INSERTED;
    if (kind == INSERTS && rows->outcomes)
        rows->outcomes[row] = (uint8_t)outcome;
    if (outcome != SATOM_MAP_FULL)
        return true;
    ++counts->refused;
    return !rows->may_stop;
}

/* Gives the first row from `row` on that the cache does not take. */
SATOM_INLINE uint64_t absorb_rows(const map_rows *rows, satom_map_shape shape, int op, int type,
                                  uint64_t row) {
    for (; row < rows->range.end; ++row) {
        const uint64_t key = read_key(shape, rows->key_type, rows->keys, row);
        const uint32_t hash = satom_map_first_probe(rows->view, shape, key).slice_hash;
        hot_key *hot = place_in_cache(rows->cache, hash, key);
        if (!absorb(op, type, hot, key, read_field(shape, type, rows->values, row)))
            break;
    }
    return row;
}

/* A small table needs no prefetching, and the cache takes most rows. Assigns and sums get loops of
 * their own. */
SATOM_INLINE uint64_t update_small_table(const map_rows *rows, satom_map_shape shape,
                                         map_counts *counts) {
    const int type = rows->value_type, as_integer = SATOM_UNSIGNED_TYPE(shape.field_bytes);
    const int as_float = shape.field_bytes == 8 ? SATOM_F64 : SATOM_F32;
    const bool sums =
        rows->op == SATOM_OP_ADD && shape.field_bytes >= 4 && fills_field(shape, type);
    for (uint64_t row = rows->range.begin;; ++row) {
        row = rows->op == SATOM_OP_STORE ? absorb_rows(rows, shape, SATOM_OP_STORE, type, row)
              : !sums                    ? absorb_rows(rows, shape, rows->op, type, row)
              : type == as_float         ? absorb_rows(rows, shape, SATOM_OP_ADD, as_float, row)
                                         : absorb_rows(rows, shape, SATOM_OP_ADD, as_integer, row);
        if (row == rows->range.end ||
            !change_row(rows, shape, UPDATES,
                        probe_at(rows->view, shape, rows->key_type, rows->keys, row), row, counts))
            return row;
    }
}

SATOM_INLINE uint64_t change_rows(map_rows rows, satom_map_shape shape, change kind,
                                  map_counts *counts) {
    const satom_map_view view = rows.view;
    const uint64_t begin = rows.range.begin, end = rows.range.end;
    satom_map_probe pending[AHEAD];
    shape.is_private = rows.is_alone;
    if (kind == UPDATES && shape.has_value && rows.cache.entries && is_small(view))
        return update_small_table(&rows, shape, counts);
    for (uint64_t far = begin; far < end + AHEAD; ++far) {
        satom_map_probe *probe = &pending[far % AHEAD];
        if (far >= begin + AHEAD && !change_row(&rows, shape, kind, *probe, far - AHEAD, counts))
            return far - AHEAD;
        if (far >= begin + AHEAD / 2 && far < end + AHEAD / 2)
            prefetch_second(view, shape, pending[(far - AHEAD / 2) % AHEAD]);
        if (far < end) {
            *probe = probe_at(view, shape, rows.key_type, rows.keys, far);
            prefetch_slots(view, shape, probe->bucket);
            if (kind == ERASES)
                prefetch_overflow(view, probe->bucket);
        }
    }
    return end;
}

/* A row takes the place of an earlier one of its key, if that is at hand. This spares the owner of
 * a hot key most of its rows. */
SATOM_INLINE uint64_t split_rows(map_batch batch, satom_map_shape shape, interval range,
                                 row_bins *to) {
    const satom_map_view view = batch.table.view;
    const int field = SATOM_UNSIGNED_TYPE(shape.field_bytes);
    const uint32_t owners = to->owners, room = to->room, mask = to->latest_mask;
    void *const keys = to->keys, *const values = to->values;
    uint16_t *const latest = to->latest;
    for (uint64_t row = range.begin; row < range.end; ++row) {
        const uint64_t key = read_key(shape, view.key_type, batch.keys, row);
        const satom_map_probe probe = satom_map_first_probe(view, shape, key);
        /* As slices are picked, so that owners keep to their own parts of the table. */
        const uint32_t owner = (uint32_t)((uint64_t)probe.slice_hash * owners >> 32);
        const uint32_t bin = owner * room, count = to->counts[owner];
        uint32_t place = latest[probe.bucket_hash & mask];
        if (read_element(field, keys, place) != key || place - bin >= count) {
            if (count == room)
                return row;
            latest[probe.bucket_hash & mask] = (uint16_t)(place = bin + count);
            to->counts[owner] = count + 1;
            write_element(field, keys, place, key);
        }
        write_element(field, values, place, read_field(shape, view.value_type, batch.values, row));
    }
    return range.end;
}

/* Walks */

SATOM_INLINE void gather(satom_map_view view, satom_map_shape shape, interval cells,
                         entry_buffer *found) {
    uint64_t count = 0, tombstones = 0;
    for (uint64_t cell = cells.begin; cell < cells.end; ++cell)
        for (int number = 0; number < slots_in_cell(shape); ++number) {
            const satom_map_slot slot = slot_at(view, shape, cell, number);
            const uint64_t stored = satom_map_key_in(shape, slot);
            found->keys[count] = true_key(view, shape, cell, stored);
            found->values[count] = satom_map_value_in(shape, slot);
            count += !satom_map_is_sentinel(shape, stored);
            tombstones += stored == satom_map_tombstone(shape);
        }
    found->count = count;
    found->tombstones = tombstones;
}

/* Each loop is compiled for each shape. */

#define CHANGE_LOOP(name, kind, ...)                                                               \
    static uint64_t name(const map_rows *rows, map_counts *counts) {                               \
        return change_rows(*rows, (satom_map_shape){__VA_ARGS__}, kind, counts);                   \
    }
#define LOOPS(name, bytes, has_value)                                                              \
    static void find_##name(const map_query *query, interval range) {                              \
        find_rows(*query, (satom_map_shape){bytes, has_value, 0}, range);                          \
    }                                                                                              \
    static void gather_##name(satom_map_view view, interval cells, entry_buffer *found) {          \
        gather(view, (satom_map_shape){bytes, has_value, 0}, cells, found);                        \
    }                                                                                              \
    static void rehash_##name(map_walk walk, interval cells, bool is_alone) {                      \
        for (uint64_t cell = cells.begin; cell < cells.end; ++cell)                                \
            rehash_cell(&walk, (satom_map_shape){bytes, has_value, is_alone}, cell);               \
    }                                                                                              \
    static uint64_t split_##name(const map_batch *batch, interval range, row_bins *bins) {         \
        return (has_value) ? split_rows(*batch, (satom_map_shape){bytes, 1, 0}, range, bins) : 0;  \
    }                                                                                              \
    CHANGE_LOOP(erase_##name, ERASES, bytes, has_value, 0)                                         \
    CHANGE_LOOP(insert_##name, INSERTS, bytes, has_value, 0)                                       \
    CHANGE_LOOP(update_##name, UPDATES, bytes, has_value, 0)                                       \
    static const map_loops name = {find_##name,                                                    \
                                   gather_##name,                                                  \
                                   rehash_##name,                                                  \
                                   split_##name,                                                   \
                                   erase_##name,                                                   \
                                   insert_##name,                                                  \
                                   (has_value) ? update_##name : insert_##name};
LOOPS(set_1, 1, 0)
LOOPS(set_2, 2, 0)
LOOPS(set_4, 4, 0)
LOOPS(set_8, 8, 0)
LOOPS(map_1, 1, 1)
LOOPS(map_2, 2, 1)
LOOPS(map_4, 4, 1)
LOOPS(map_8, 8, 1)

const map_loops *satom_map_loops(satom_map_view view) {
    static const map_loops *const all[2][4] = {{&set_1, &set_2, &set_4, &set_8},
                                               {&map_1, &map_2, &map_4, &map_8}};
    const satom_map_shape shape = satom_map_shape_in(view);
    return all[shape.has_value][__builtin_ctz((unsigned)shape.field_bytes)];
}

/* Every key in the cache has an entry within the view's maximum probes, so none is refused. */
void satom_map_flush_cache(const map_rows *rows, map_counts *counts) {
    enum { ROOM = 256 };
    uint64_t keys[ROOM], values[ROOM];
    map_rows cached = {rows->view, rows->op, SATOM_U64,           SATOM_U64,
                       keys,       values,   .heavy = rows->heavy};
    for (const hot_key *hot = rows->cache.entries, *end = hot + rows->cache.size; hot < end;) {
        for (cached.range.end = 0; hot < end && cached.range.end < ROOM; ++hot) {
            keys[cached.range.end] = hot->key;
            values[cached.range.end] = gathered(rows->op, rows->view.value_type, hot);
            cached.range.end += hot->is_taken;
        }
        satom_map_loops(rows->view)->update(&cached, counts);
    }
}
