/* Every scatter is a short program of two kinds of stage, which both devices run.
 *
 * A pass turns each value into a term, and folds it into its slot of a target array. The fold
 * commutes, so a device may gather terms in any order and any place first. A step does one thing to
 * each slot. A slot is one element of a cell's row, and an item is one index with its row. */
#ifndef SATOM_SCATTER_STAGE_H
#define SATOM_SCATTER_STAGE_H

#include "fixed_sum.h"
#include "policy.h"
#include "primitives/columns/bitmap.h"
#include "primitives/heavy_keys/table.h"
#include "primitives/reduce.h"
#include "runtime/fault.h"

#include <satom/scatter.h>

typedef enum term_kind {
    TERM_VALUE,
    TERM_WIDENED,  /* the value as an f32 */
    TERM_DOUBLE,   /* the value as an f64 */
    TERM_POSITION, /* the item's number */
    TERM_MATCH,    /* the item's number if the value is the best one, and otherwise the greatest */
    TERM_SCALE,    /* these two are the passes of fixed_sum.h */
    TERM_LIMB
} term_kind;

/* A step may be run on a slot several times, or on only the slots that the index names. */
typedef enum step_kind {
    STEP_WIDEN,
    STEP_NARROW,
    STEP_CLEAR_WRITER,
    STEP_COPY_FROM_WRITER,
    STEP_CLEAR_BEST,
    STEP_SETTLE_POSITION, /* but this one runs once on every slot */
    STEP_START_SCALE,
    STEP_START_LIMBS,
    STEP_ROUND
} step_kind;

typedef struct pass {
    term_kind term;
    int fold;        /* SATOM_OP_ADD, _MUL, _MIN or _MAX */
    int value_type;  /* unsigned where the sign makes no difference */
    int target_type; /* likewise */
} pass;

typedef struct scatter_stage {
    satom_scatter_request request;
    bitmap validity; /* of the values; a pass skips a null */
    pass pass;
    void *target;
    int limb;
    step_kind step;
    int by_items; /* whether a step follows the index, because that is shorter than all the slots */

    /* Views of the scratch memory. Each operation uses its own. */
    void *sums;       /* f32 */
    int64_t *writers; /* the last item for each cell or, where values may be null, each slot */
    void *best;       /* of the values' type */
    uint32_t *scales;
    int64_t *limbs[2];
    fixed_format format;
    satom_u64 *small_terms; /* counted until they are too many; null if that decides nothing */
    /* A pass that sums in f32 may keep every slot's sum in f64, or the heavy cells'. */
    double *wide_sums;
    heavy_keys heavy; /* its keys are indices, as the caller wrote them */
} scatter_stage;

/* A bad index comes out above any number of cells. */
SATOM_INLINE uint64_t cell_named(const satom_scatter_request *r, int index_type, uint64_t item) {
    return read_index(index_type, r->index, item) - r->index_base;
}

SATOM_INLINE int sums_in_f32(pass how) {
    return is_f32_sum(how.fold, how.target_type);
}

/* A slot that no index has named is not written. */
SATOM_INLINE void add_wide_sum(void *target, uint64_t slot, double sum) {
    float *const element = (float *)target + slot;
    if (satom_f64_bits(sum) != identity_of(SATOM_OP_ADD, SATOM_F64))
        *element = (float)(*element + sum);
}

/* Adds the `i`th of the heavy cells' sums to the target. */
SATOM_INLINE void settle_heavy_sum(const scatter_stage *stage, uint64_t i) {
    const uint64_t width = stage->request.width, base = stage->request.index_base;
    uint64_t index;
    if (has_heavy_sum(&stage->heavy, i, &index))
        add_wide_sum(stage->target, (index - base) * width + i % width, stage->heavy.sums[i]);
}

/* Few terms are small, unless so many are that the counting soon stops. A stale count only costs
 * another add, so a GPU may read it from its nearest cache. */
SATOM_INLINE uint64_t counted_limb(const scatter_stage *stage, int type, uint64_t bits,
                                   uint64_t slot) {
    const uint64_t limb = limb_of(type, bits, stage->scales[slot], stage->format, stage->limb);
    if (type != SATOM_F64 && is_small(type, bits, limb) && stage->limb == HIGH_LIMB &&
        stage->small_terms &&
        satom_load(stage->small_terms, SATOM_RELAXED, SATOM_BLOCK) <= stage->format.harmless)
        satom_store_add(stage->small_terms, 1, SATOM_RELAXED, SATOM_DEVICE);
    return limb;
}

SATOM_INLINE int is_needless_pass(const scatter_stage *stage) {
    return stage->small_terms && stage->limb == LOW_LIMB &&
           *stage->small_terms <= stage->format.harmless;
}

SATOM_INLINE uint64_t term_of(const scatter_stage *stage, int term, int type, uint64_t bits,
                              uint64_t item, uint64_t slot) {
    switch (term) {
    case TERM_WIDENED:
        return satom_f32_bits(satom_widen(type, bits));
    case TERM_DOUBLE:
        return satom_f64_bits(double_value(type, bits));
    case TERM_POSITION:
        return item;
    case TERM_MATCH: {
        /* The best is a NaN only if every value is. */
        const uint64_t best = read_element(type, stage->best, slot);
        const int matches = bits == best || (SATOM_IS_FLOAT(type) && satom_is_nan(type, best));
        return matches ? item : (uint64_t)SATOM_NO_POSITION;
    }
    case TERM_SCALE:
        return scale_of(type, bits);
    case TERM_LIMB:
        return counted_limb(stage, type, bits, slot);
    default:
        return bits;
    }
}

SATOM_INLINE fault bad_index(const satom_scatter_request *r, uint64_t item) {
    const fault found = {is_signed(r->index_type) ? FAULT_SIGNED_INDEX : FAULT_UNSIGNED_INDEX,
                         item + r->index_base, read_index(r->index_type, r->index, item), 0,
                         r->cells};
    return found;
}

#endif
