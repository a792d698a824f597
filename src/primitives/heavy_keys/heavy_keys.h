/* The host's side of table.h. */
#ifndef SATOM_HEAVY_KEYS_HEAVY_KEYS_H
#define SATOM_HEAVY_KEYS_HEAVY_KEYS_H

#include "runtime/device.h"
#include "table.h"

/* Samples over SHORT_SUM keys, and on a GPU does not wait. Float keys are equal by value.
 *
 * The table is outside the scratch limit, as a right sum cannot do without it.
 * Whatever the status, end with satom_free_heavy_keys. */
satom_status satom_find_heavy_keys(satom_stream *stream, int type, const void *keys, uint64_t count,
                                   uint64_t width, heavy_keys *found);

/* Passes the status on. */
static inline satom_status satom_free_heavy_keys(satom_stream *stream, const heavy_keys *table,
                                                 satom_status status) {
    satom_stream_free(stream, table->sums);
    return status;
}

#endif
