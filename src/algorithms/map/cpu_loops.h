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

/* Adds to `counts`, which is the thread's own. Gives the first row that it has not done. */
typedef uint64_t change_loop(const map_rows *rows, map_counts *counts);

typedef struct map_loops {
    void (*find)(const map_query *query, interval range);
    /* Reads up to ENTRY_BUFFER_CELLS cells. */
    void (*gather)(satom_map_view view, interval cells, entry_buffer *found);
    void (*rehash)(map_walk walk, interval cells, bool is_alone);
    change_loop *erase, *insert, *update;
} map_loops;

/* The loops for the view's shape of slot. */
const map_loops *satom_map_loops(satom_map_view view);

#endif
