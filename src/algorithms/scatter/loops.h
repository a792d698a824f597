/* One CPU thread's loops over items. */
#ifndef SATOM_SCATTER_LOOPS_H
#define SATOM_SCATTER_LOOPS_H

#include "runtime/cpu/threads.h"
#include "stage.h"

typedef struct batch {
    uint32_t count;
    uint64_t items[BATCH];
    uint64_t cells[BATCH];
} batch;

/* Takes items off the front, and keeps those whose cells are owned. False if none were left. */
bool satom_next_batch(const satom_scatter_request *r, interval *items, interval owned,
                      batch *chosen);

/* Folds those of the items whose cells are owned into `target`, and gives how many they were. */
uint64_t satom_fold_items(const scatter_stage *stage, interval items, interval owned, void *target);

#endif
