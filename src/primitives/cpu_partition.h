/* Partitions a batch among CPU threads by key, so that all the rows of one key go to one thread.
 *
 * It works in rounds. Each thread sorts some rows by owner, in a buffer that stays in its cache.
 * Each owner then takes its segment of every buffer, and so meets its rows in the batch's order. */
#ifndef SATOM_PRIMITIVES_CPU_PARTITION_H
#define SATOM_PRIMITIVES_CPU_PARTITION_H

#include "runtime/cpu/threads.h"

typedef struct team_partition {
    uint64_t count;
    int key_type, value_type; /* keys are as for read_index */
    const void *keys, *values;

    void *context;
    /* Takes the `rows` of two arrays. The values keep their type. */
    void (*consume)(void *context, const uint64_t *keys, const void *values, interval rows);

    struct partition_buffer *buffers; /* set by satom_take_buffers */
    interval round;
} team_partition;

/* Gives whether it took buffers, within `allowed` bytes and the stream's scratch limit. */
bool satom_take_buffers(satom_stream *stream, team_partition *p, int team_size, uint64_t allowed);

/* Runs the whole batch, and frees the buffers. It fails only with SATOM_INTERRUPTED. */
satom_status satom_partition_on_team(satom_stream *stream, team_partition *p, int team_size);

#endif
