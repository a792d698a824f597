/* A reduction on CPU threads. Each thread folds its share of the items into a private copy of the
 * result, without atomics. Then each merges one share of the slots, from all the copies. */
#ifndef SATOM_PRIMITIVES_PRIVATE_COPIES_H
#define SATOM_PRIMITIVES_PRIVATE_COPIES_H

#include "reduce.h"
#include "runtime/cpu/threads.h"

typedef struct private_copies {
    char *memory;
    uint64_t stride; /* in bytes */
    int count;
} private_copies;

typedef struct team_reduction {
    uint64_t items;
    uint64_t item_elements; /* the work in an item, as for FOR_EACH_SLICE; 0 means 1 */
    /* A copy is `slots` elements of `type`, which start as the identity of `op`. */
    uint64_t slots;
    int op, type;
    /* If this is set, the first thread folds into it and needs no copy. */
    void *result;

    void *context;
    void (*fold)(void *context, interval items, void *copy);
    /* In its place, for items of uneven work. It folds at least one, and gives the first it left.
     */
    uint64_t (*fold_some)(void *context, interval items, void *copy);
    void (*merge)(void *context, interval slots, private_copies copies);

    private_copies copies; /* set by satom_take_copies */
} team_reduction;

static inline void *copy_at(private_copies copies, int number) {
    return copies.memory + (uint64_t)number * copies.stride;
}

/* Whole cache lines, so that no two threads write one. */
static inline uint64_t bytes_per_copy(const team_reduction *r) {
    return DIVIDE_UP(r->slots * bytes_of(r->type), CACHE_LINE) * CACHE_LINE;
}

/* Gives whether it took copies, within `allowed` bytes and the stream's scratch limit. */
bool satom_take_copies(satom_stream *stream, team_reduction *r, int team_size, uint64_t allowed);

/* Folds, merges and frees the copies. If none were taken, `fold` gets a null copy, and must update
 * the result atomically. It fails only with SATOM_INTERRUPTED. */
satom_status satom_reduce_on_team(satom_stream *stream, team_reduction *r, int team_size);

#endif
