/* One CPU thread's loops over rows. */
#ifndef SATOM_MAP_CPU_LOOPS_H
#define SATOM_MAP_CPU_LOOPS_H

#include "primitives/hot_keys.h"
#include "runtime/cpu/threads.h"
#include "work.h"

/* One thread's part of an insert, assign, apply or erase. */
typedef struct map_rows {
    satom_map_view view;
    int op; /* a batch's, or MAP_ERASE */
    int key_type;
    int value_type; /* of the arrays, which may be wider than the map's */
    const void *keys;
    const void *values;
    uint8_t *outcomes;
    interval range;
    bool may_stop;
    bool is_alone;

    /* Spares repeated keys their probes, and threads from contending for them. It may have no
     * entries. */
    hot_key_cache cache;
    const heavy_keys *heavy; /* null if there are none */
} map_rows;

enum { MAP_ERASE = -1 };

static inline bool is_small(satom_map_view view) {
    return view.slices <= SMALL_TABLE_SLICES;
}

/* The end of the team orders these before any read. */
static inline void add_counts(map_counts *total, map_counts own) {
    satom_store_add(&total->entries, own.entries, SATOM_RELAXED, SATOM_DEVICE);
    satom_store_add(&total->tombstones, own.tombstones, SATOM_RELAXED, SATOM_DEVICE);
    satom_store_add(&total->refused, own.refused, SATOM_RELAXED, SATOM_DEVICE);
}

/* Folds what the cache has gathered into the table. */
void satom_map_flush_cache(const map_rows *rows, map_counts *counts);

/* Entries of a table, as 64-bit numbers. */
enum { ENTRY_BUFFER_CELLS = 256, ENTRY_BUFFER_ROOM = ENTRY_BUFFER_CELLS * 8 };
typedef struct entry_buffer {
    uint64_t keys[ENTRY_BUFFER_ROOM];
    uint64_t values[ENTRY_BUFFER_ROOM];
    uint64_t count;
    uint64_t tombstones; /* in the same cells */
} entry_buffer;

/* A thread's share of an assign, in a bin for each thread that owns keys. */
typedef struct row_bins {
    uint32_t owners;
    uint32_t room; /* for rows, in each bin */
    void *keys;
    void *values; /* both as wide as a slot's fields */
    /* By a key's hash, the place of the last row that had that hash. It may be of an earlier round.
     */
    uint16_t *latest;
    uint32_t latest_mask;
    bool is_new;
    interval left; /* the share's rows from the first that found its bin full */
    uint32_t counts[MAX_THREADS];
} row_bins;

/* Adds to `counts`, which is the thread's own. Gives the first row that it has not done. */
typedef uint64_t change_loop(const map_rows *rows, map_counts *counts);

typedef struct map_loops {
    void (*find)(const map_query *query, interval range);
    /* Reads up to ENTRY_BUFFER_CELLS cells. */
    void (*gather)(satom_map_view view, interval cells, entry_buffer *found);
    void (*rehash)(map_walk walk, interval cells, bool is_alone);
    /* Gives the first row that it has not put in a bin. */
    uint64_t (*split)(const map_batch *batch, interval range, row_bins *bins);
    change_loop *erase, *insert, *update;
} map_loops;

/* The loops for the view's shape of slot. */
const map_loops *satom_map_loops(satom_map_view view);

#endif
