/* What each step does to one slot, on either device. */
#ifndef SATOM_SCATTER_STEPS_H
#define SATOM_SCATTER_STEPS_H

#include "stage.h"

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
        stage->writers[slot] = SATOM_NO_POSITION;
        break;
    case STEP_COPY_FROM_WRITER:
        copy_winner(r, stage->writers[stage->validity.bytes ? slot : cell], slot, column);
        break;
    case STEP_CLEAR_BEST: {
        const int fold = r->op == SATOM_SCATTER_ARGMIN ? SATOM_OP_MIN : SATOM_OP_MAX;
        write_element(type, stage->best, slot, identity_of(fold, type));
        break;
    }
    case STEP_SETTLE_POSITION:
        if (r->out)
            copy_winner(r, r->positions[slot], slot, column);
        if (r->index_base)
            ++r->positions[slot];
        break;
    case STEP_START_SCALE:
        stage->scales[slot] = scale_of(type, read_element(type, r->out, slot));
        break;
    case STEP_START_LIMBS:
        for (int limb = 0; limb < limbs_of(stage->format); ++limb)
            stage->limbs[limb][slot] = (int64_t)limb_of(type, read_element(type, r->out, slot),
                                                        stage->scales[slot], stage->format, limb);
        break;
    case STEP_ROUND:
        write_result(type, r->out, slot,
                     round_sum(type, stage->scales[slot], stage->format,
                               stage->limbs[HIGH_LIMB][slot],
                               stage->format.low_bits ? stage->limbs[LOW_LIMB][slot] : 0));
        break;
    }
}

#endif
