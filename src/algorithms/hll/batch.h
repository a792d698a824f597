/* The work that both devices do on a sketch. */
#ifndef SATOM_HLL_BATCH_H
#define SATOM_HLL_BATCH_H

#include "primitives/elements.h"
#include "runtime/fault.h"

#include <satom/hll.h>

/* Stands in a batch for the type of strings. */
enum { STRINGS = 0 };

typedef struct hll_batch {
    satom_hll_view sketch;
    int type;
    const void *items; /* or the strings' offsets */
    uint64_t count;

    int offset_type;
    const uint8_t *bytes;
    uint64_t byte_count;

    /* For a GPU. */
    fault_record *faults;
    uint32_t group_shift; /* 2^group_shift registers share a level of the filter */
} hll_batch;

typedef struct merge_params {
    satom_hll_view into, from;
} merge_params;

SATOM_INLINE uint64_t offset_at(const hll_batch *batch, uint64_t i) {
    return extended(batch->offset_type, read_element(batch->offset_type, batch->items, i));
}

typedef enum string_outcome { STRING_HIT, STRING_IGNORED, STRING_BAD } string_outcome;

SATOM_INLINE string_outcome string_hit(const hll_batch *batch, uint64_t i, satom_hll_hit *hit) {
    const uint64_t begin = offset_at(batch, i), end = offset_at(batch, i + 1);
    if (begin > end || end > batch->byte_count)
        return STRING_BAD;
    if (!satom_hll_takes_string(batch->sketch.profile, end - begin))
        return STRING_IGNORED;
    *hit = satom_hll_string_hit(batch->sketch.profile, batch->sketch.precision,
                                begin ? batch->bytes + begin : batch->bytes, end - begin);
    return STRING_HIT;
}

SATOM_INLINE fault bad_string(const hll_batch *batch, uint64_t i) {
    const fault found = {FAULT_OFFSETS, i, offset_at(batch, i), offset_at(batch, i + 1),
                         batch->byte_count};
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
