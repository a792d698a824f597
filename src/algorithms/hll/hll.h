/* What HyperLogLog's files offer each other. On the host, ranks are one byte each. */
#ifndef SATOM_HLL_HLL_H
#define SATOM_HLL_HLL_H

#include "batch.h"
#include "primitives/arguments.h"

enum { RANK_LIMIT = 64 };

static inline uint32_t registers_at(int precision) {
    return UINT32_C(1) << precision;
}

static inline uint32_t highest_rank(int profile, int precision) {
    return profile == SATOM_HLL_SPARK ? 65 - (uint32_t)precision : 63;
}

/* A saved form. `read` gets bytes that `precision_of` accepted, and ranks that are all 0. */
typedef struct hll_format {
    uint64_t (*size)(int precision);
    void (*write)(int precision, const uint8_t *ranks, uint8_t *bytes);
    satom_status (*precision_of)(const uint8_t *bytes, uint64_t size, int *precision);
    satom_status (*read)(const uint8_t *bytes, uint64_t size, int precision, uint8_t *ranks);
} hll_format;

extern const hll_format satom_spark_format, satom_datasketches_format;

double satom_estimate_from(int profile, int precision, const uint8_t *ranks);

satom_status satom_hll_add_cpu(satom_stream *stream, const hll_batch *batch);
satom_status satom_hll_add_gpu(satom_stream *stream, hll_batch batch);
satom_status satom_hll_merge_gpu(satom_stream *stream, const merge_params *params);

#endif
