/* Every scatter is a short program of two kinds of stage, which both devices run.
 *
 * A pass turns each value into a term, and folds it into its slot of a target array. The fold
 * commutes, so a device may gather terms in any order and any place first. A step does one thing to
 * each slot. A slot is one element of a cell's row, and an item is one index with its row. */
#ifndef SATOM_SCATTER_STAGE_H
#define SATOM_SCATTER_STAGE_H

#include "fixed_sum.h"
#include "policy.h"
#include "primitives/reduce.h"
#include "runtime/fault.h"

#include <satom/scatter.h>

typedef enum term_kind {
    TERM_VALUE,
    TERM_WIDENED,  /* the value as an f32 */
    TERM_POSITION, /* the item's number */
    TERM_MATCH,    /* the item's number if the value is the best one, and otherwise the greatest */
    TERM_SCALE,
    TERM_LIMB
} term_kind;

/* A step may be run on a slot several times, or on only the slots that the index names. */
typedef enum step_kind {
    STEP_WIDEN,
    STEP_NARROW,
    STEP_CLEAR_WRITER,
    STEP_COPY_FROM_WRITER,
    STEP_CLEAR_BEST,
    STEP_COPY_FROM_POSITION,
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
    pass pass;
    void *target;
    int limb;
    step_kind step;
    int by_items; /* whether a step follows the index, because that is shorter than all the slots */

    /* Views of the scratch memory. Each operation uses its own. */
    void *sums;       /* f32 */
    int64_t *writers; /* for each cell, the last item that names it */
    void *best;       /* of the values' type */
    uint32_t *scales;
    int64_t *limbs[2];
    int limb_bits;
} scatter_stage;

SATOM_INLINE uint64_t term_of(const scatter_stage *stage, int term, int type, uint64_t bits,
                              uint64_t item, uint64_t slot) {
    switch (term) {
    case TERM_WIDENED:
        return satom_f32_bits(satom_widen(type, bits));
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
        return limb_of(type, bits, stage->scales[slot], stage->limb_bits, stage->limb);
    default:
        return bits;
    }
}

SATOM_INLINE fault bad_index(const satom_scatter_request *r, uint64_t item) {
    const fault found = {is_signed(r->index_type) ? FAULT_SIGNED_INDEX : FAULT_UNSIGNED_INDEX, item,
                         read_index(r->index_type, r->index, item), 0, r->cells};
    return found;
}

SATOM_INLINE void copy_winner(const satom_scatter_request *r, int64_t item, uint64_t slot,
                              uint64_t column) {
    if (item != SATOM_NO_POSITION)
        write_element(r->type, r->out, slot,
                      read_element(r->type, r->values, (uint64_t)item * r->width + column));
}

/* A NaN that was there keeps its bits, whether or not the step visits it. */
SATOM_INLINE void write_result(int type, void *out, uint64_t slot, uint64_t bits) {
    if (!satom_is_nan(type, bits) || !satom_is_nan(type, read_element(type, out, slot)))
        write_element(type, out, slot, bits);
}

SATOM_INLINE void run_step(const scatter_stage *stage, uint64_t cell, uint64_t column) {
    const satom_scatter_request *r = &stage->request;
    const int type = r->type;
    const uint64_t slot = cell * r->width + column;
    switch (stage->step) {
    case STEP_WIDEN:
        write_element(SATOM_F32, stage->sums, slot,
                      term_of(stage, TERM_WIDENED, type, read_element(type, r->out, slot), 0, 0));
        break;
    case STEP_NARROW: {
        const float sum = satom_widen(SATOM_F32, read_element(SATOM_F32, stage->sums, slot));
        write_result(type, r->out, slot,
                     type == SATOM_F16 ? satom_round_to_f16(sum) : satom_round_to_bf16(sum));
        break;
    }
    case STEP_CLEAR_WRITER:
        stage->writers[cell] = SATOM_NO_POSITION;
        break;
    case STEP_COPY_FROM_WRITER:
        copy_winner(r, stage->writers[cell], slot, column);
        break;
    case STEP_CLEAR_BEST: {
        const int fold = r->op == SATOM_SCATTER_ARGMIN ? SATOM_OP_MIN : SATOM_OP_MAX;
        write_element(type, stage->best, slot, identity_of(fold, type));
        break;
    }
    case STEP_COPY_FROM_POSITION:
        copy_winner(r, r->positions[slot], slot, column);
        break;
    case STEP_START_SCALE:
        stage->scales[slot] = scale_of(type, read_element(type, r->out, slot));
        break;
    case STEP_START_LIMBS:
        for (int limb = 0; limb < limbs_of(type); ++limb)
            stage->limbs[limb][slot] =
                (int64_t)limb_of(type, read_element(type, r->out, slot), stage->scales[slot],
                                 stage->limb_bits, limb);
        break;
    case STEP_ROUND:
        write_result(type, r->out, slot,
                     round_sum(type, stage->scales[slot], stage->limb_bits, stage->limbs[0][slot],
                               limbs_of(type) > 1 ? stage->limbs[1][slot] : 0));
        break;
    }
}

#endif
