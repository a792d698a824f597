/* What the map's launches and kernels must agree on. */
#ifndef SATOM_MAP_GPU_PARAMS_H
#define SATOM_MAP_GPU_PARAMS_H

#include "primitives/gpu_partition.h"
#include "work.h"

/* clang-format off */
/* The shapes that have kernels of their own.
 *    name, field bytes, has a value */
#define MAP_LAYOUTS(X) X(set4, 4, 0) X(set8, 8, 0) X(map4, 4, 1) X(map8, 8, 1)

/* Fields of 1 and 2 bytes have few keys, and share kernels that read the shape from the view. */
#define ALL_MAP_LAYOUTS(X) MAP_LAYOUTS(X) X(narrow, 0, 0)

/* The sums that have kernels of their own. Integers are summed as unsigned ones.
 *    layout, its field bytes, the value type */
#define MAP_SUMS(X) \
    X(map4, 4, U32) X(map4, 4, F32) X(map8, 8, U32) X(map8, 8, F32) X(map8, 8, U64) X(map8, 8, F64)
/* clang-format on */

typedef struct fold_params {
    map_batch batch;
    uint32_t cache_slots; /* a multiple of CACHE_WAYS, and at least twice that */
} fold_params;

/* For suspects.cuh. It has a bit for each bucket. */
typedef struct suspect_set {
    uint32_t *has_any;
    uint32_t *bits;
} suspect_set;

/* The slices of an assign have a bit for each slot, in shared memory. */
enum { SLICE_MARK_BYTES = SLICE_BYTES / 8 / 8 };

/* An insert or assign by slices. Rows go to `coarse` first if it has bins, and end in `fine`. */
typedef struct sliced_batch {
    map_batch batch;
    partition coarse;
    partition fine;
    uint32_t *has_spilled; /* set once a row has gone straight into a slice of the table */
    suspect_set suspects;  /* for an assign */
} sliced_batch;

/* A find by regions of the table. A key's record in `bins` is replaced by its answer. */
typedef struct sorted_query {
    map_query query;
    partition bins;
    uint32_t *positions; /* of each row's record */
} sorted_query;

#endif
