/* The work that a map's calls give to either device. */
#ifndef SATOM_MAP_WORK_H
#define SATOM_MAP_WORK_H

#include "policy.h"
#include "primitives/reduce.h"

#include <satom/map.h>

#include <stdbool.h>

/* In the device's memory. The work adds to these. */
typedef struct map_counts {
    satom_u64 entries;
    satom_u64 tombstones; /* left by erases since the last rehash */
    satom_u64 refused;    /* rows that found no slot; not 0 if a batch stopped */
    satom_u64 listed;     /* the entries that a read-out has written so far */
    satom_u32 touched;
} map_counts;

typedef struct map_table {
    satom_map_view view;
    map_counts *counts;
} map_table;

/* An insert, assign or apply. */
typedef struct map_batch {
    map_table table;
    int op; /* SATOM_MAP_KEEP, SATOM_OP_STORE, or the fold */
    const void *keys;
    const void *values;
    uint64_t count;
    uint8_t *outcomes; /* may be null */
    bool is_blank;     /* the table is known to have no entry, tombstone or overflow bit */

    /* A thread that may stop does so at its first row that finds no slot, and notes its place in
     * its cursor. A batch that resumes goes on from the cursors, in a table that may have grown. */
    bool may_stop;
    bool resumes;
    uint64_t *cursors;
} map_batch;

/* A find, a contains or an erase. Either result may be null. */
typedef struct map_query {
    map_table table;
    const void *keys;
    uint64_t count;
    void *values;
    uint8_t *found;
} map_query;

typedef enum walk_purpose {
    /* Adds the entries to `entries`, and the tombstones to `tombstones`. */
    WALK_COUNTS,
    /* Writes them to `keys` and `values`, either of which may be null, counting in `listed`. */
    WALK_LISTS,
    /* Inserts them into `target`, counting in its `entries` and `refused`. */
    WALK_MOVES,
    /* The two steps of rehash.h. */
    WALK_SETTLES,
    WALK_SWEEPS
} walk_purpose;

/* A visit to every slot. */
typedef struct map_walk {
    map_table table;
    walk_purpose purpose;
    void *keys;
    void *values;
    map_table target;
} map_walk;

SATOM_INLINE bool rehashes(const map_walk *walk) {
    return walk->purpose == WALK_SETTLES || walk->purpose == WALK_SWEEPS;
}

SATOM_INLINE uint32_t bucket_bytes(satom_map_shape shape) {
    return (uint32_t)(SATOM_MAP_BUCKET_CELLS * satom_map_cell_words(shape)) * sizeof(satom_u64);
}

/* With the sentinel bucket. */
SATOM_INLINE uint64_t cells_in(satom_map_view view) {
    return ((uint64_t)satom_map_sentinel_bucket(view) + 1) * SATOM_MAP_BUCKET_CELLS;
}

SATOM_INLINE int slots_in_cell(satom_map_shape shape) {
    const int bytes = satom_map_slot_bytes(shape);
    return bytes >= 8 ? 1 : bytes == 4 ? 2 : bytes == 2 ? 4 : 8;
}

/* One slot of the table's `cell`th cell. Nothing may be changing the table. */
SATOM_INLINE satom_map_slot slot_at(satom_map_view view, satom_map_shape shape, uint64_t cell,
                                    int number) {
    const satom_u64 *words = view.buckets + cell * (uint32_t)satom_map_cell_words(shape);
    const satom_map_slot slot = {(int)(cell % SATOM_MAP_BUCKET_CELLS),
                                 number * 8 * satom_map_slot_bytes(shape), words[0],
                                 satom_map_is_wide(shape) ? words[1] : 0};
    return slot;
}

/* The key of the entry that a slot of that cell holds as `stored`. */
SATOM_INLINE uint64_t true_key(satom_map_view view, satom_map_shape shape, uint64_t cell,
                               uint64_t stored) {
    const bool is_sentinel = cell / SATOM_MAP_BUCKET_CELLS == satom_map_sentinel_bucket(view);
    return is_sentinel ? stored + satom_map_busy(shape) : stored;
}

#endif
