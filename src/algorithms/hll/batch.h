/* The work that both devices do on a sketch. */
#ifndef SATOM_HLL_BATCH_H
#define SATOM_HLL_BATCH_H

#include "primitives/columns/bitmap.h"
#include "runtime/fault.h"

#include <satom/hll.h>

/* These stand in a batch for the type of strings. */
enum { STRINGS, STRING_VIEWS };

typedef struct hll_batch {
    satom_hll_view sketch;
    int type;
    const void *items; /* or the strings' offsets, or their views */
    uint64_t count;

    /* For strings. */
    bitmap validity;
    int offset_type;
    const uint8_t *bytes;
    uint64_t byte_count;
    const void *const *buffers; /* of views, listed in the device's memory */
    uint64_t buffer_count;

    /* For a GPU. */
    fault_record *faults;
    uint32_t group_shift; /* 2^group_shift registers share a level of the filter */
} hll_batch;

typedef struct merge_params {
    satom_hll_view into, from;
} merge_params;

SATOM_INLINE int is_of_strings(const hll_batch *batch) {
    return batch->type == STRINGS || batch->type == STRING_VIEWS;
}

SATOM_INLINE uint64_t offset_at(const hll_batch *batch, uint64_t i) {
    return read_index(batch->offset_type, batch->items, i);
}

/* Arrow's. A string of up to 12 bytes stands in place of the last three members. */
typedef struct string_view {
    int32_t length;
    uint8_t prefix[4];
    int32_t buffer, offset;
} string_view;

typedef struct byte_string {
    const uint8_t *bytes;
    uint64_t length;
} byte_string;

/* Gives whether string i is a sound one. */
SATOM_INLINE int find_string(const hll_batch *batch, uint64_t i, byte_string *found) {
    if (batch->type == STRINGS) {
        const uint64_t begin = offset_at(batch, i), end = offset_at(batch, i + 1);
        if (begin > end || end > batch->byte_count)
            return 0;
        found->bytes = begin ? batch->bytes + begin : batch->bytes;
        found->length = end - begin;
        return 1;
    }
    const string_view *view = (const string_view *)batch->items + i;
    found->bytes = (const uint8_t *)view + sizeof view->length;
    found->length = (uint32_t)view->length;
    if (found->length <= sizeof *view - sizeof view->length)
        return 1;
    if ((view->length | view->offset) < 0 || (uint32_t)view->buffer >= batch->buffer_count ||
        !batch->buffers[view->buffer])
        return 0;
    found->bytes = (const uint8_t *)batch->buffers[view->buffer] + view->offset;
    return 1;
}

SATOM_INLINE fault bad_string(const hll_batch *batch, uint64_t i) {
    fault found = {FAULT_VIEW, i, 0, 0, batch->buffer_count};
    if (batch->type == STRINGS) {
        found.kind = FAULT_OFFSETS;
        found.value = offset_at(batch, i);
        found.next_value = offset_at(batch, i + 1);
        found.limit = batch->byte_count;
    }
    return found;
}

/* At a lower precision, DataSketches drops an index's high bits. Spark drops its low bits, which
 * then lead the bits that the rank is counted in. */
SATOM_INLINE void merge_register(const merge_params *params, uint32_t index) {
    const uint32_t rank = satom_load(&params->from.registers[index], SATOM_RELAXED, SATOM_DEVICE);
    const int dropped = params->from.precision - params->into.precision;
    if (rank == 0)
        return;
    if (params->into.profile == SATOM_HLL_DATASKETCHES) {
        satom_hll_raise(params->into, index & ((1U << params->into.precision) - 1), rank);
        return;
    }
    const satom_hll_hit hit = {index >> dropped, (uint64_t)index << (63 - dropped) << 1};
    satom_hll_raise(params->into, hit.index, hit.tail ? satom_hll_rank(hit) : rank + dropped);
}

/* clang-format off */
/* The types that have loops of their own, as X(profile, type). */
#define COMMON_TYPES_OF(X, profile) \
    X(profile, I32) X(profile, U32) X(profile, U64) X(profile, F32) X(profile, F64)
#define COMMON_TYPES(X) COMMON_TYPES_OF(X, SPARK) COMMON_TYPES_OF(X, DATASKETCHES)
/* clang-format on */

#endif
