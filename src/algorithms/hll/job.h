/* The work that both devices do on a sketch. */
#ifndef SATOM_HLL_JOB_H
#define SATOM_HLL_JOB_H

#include "primitives/elements.h"
#include "runtime/fault.h"

#include <satom/hll.h>

/* Stands in a job for the type of strings. */
enum { STRINGS = 0 };

typedef struct hll_job {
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
} hll_job;

typedef struct merge_job {
    satom_hll_view into, from;
} merge_job;

SATOM_INLINE uint64_t offset_at(const hll_job *job, uint64_t i) {
    return extended(job->offset_type, read_element(job->offset_type, job->items, i));
}

typedef enum string_outcome { STRING_HIT, STRING_IGNORED, STRING_BAD } string_outcome;

SATOM_INLINE string_outcome string_hit(const hll_job *job, uint64_t i, satom_hll_hit *hit) {
    const uint64_t begin = offset_at(job, i), end = offset_at(job, i + 1);
    if (begin > end || end > job->byte_count)
        return STRING_BAD;
    if (!satom_hll_takes_string(job->sketch.profile, end - begin))
        return STRING_IGNORED;
    *hit = satom_hll_string_hit(job->sketch.profile, job->sketch.precision,
                                begin ? job->bytes + begin : job->bytes, end - begin);
    return STRING_HIT;
}

SATOM_INLINE fault bad_string(const hll_job *job, uint64_t i) {
    const fault found = {FAULT_OFFSETS, i, offset_at(job, i), offset_at(job, i + 1),
                         job->byte_count};
    return found;
}

/* At a lower precision, DataSketches drops an index's high bits. Spark drops its low bits, which
 * then lead the bits that the rank is counted in. */
SATOM_INLINE void merge_register(const merge_job *job, uint32_t index) {
    const uint32_t rank = satom_load(&job->from.registers[index], SATOM_RELAXED, SATOM_DEVICE);
    const int dropped = job->from.precision - job->into.precision;
    if (rank == 0)
        return;
    if (job->into.profile == SATOM_HLL_DATASKETCHES) {
        satom_hll_raise(job->into, index & ((1U << job->into.precision) - 1), rank);
        return;
    }
    const satom_hll_hit hit = {index >> dropped, (uint64_t)index << (63 - dropped) << 1};
    satom_hll_raise(job->into, hit.index, hit.tail ? satom_hll_rank(hit) : rank + dropped);
}

/* clang-format off */
/* The types that have loops of their own, as X(profile, type). */
#define COMMON_TYPES_OF(X, profile) \
    X(profile, I32) X(profile, U32) X(profile, U64) X(profile, F32) X(profile, F64)
#define COMMON_TYPES(X) COMMON_TYPES_OF(X, SPARK) COMMON_TYPES_OF(X, DATASKETCHES)
/* clang-format on */

#endif
