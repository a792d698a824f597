/* What each device offers: a pass and a step. */
#ifndef SATOM_SCATTER_SCATTER_H
#define SATOM_SCATTER_SCATTER_H

#include "primitives/arguments.h"
#include "stage.h"

/* Sets `first_bad` to the first position with a bad index, or NO_POSITION. */
satom_status satom_pass_cpu(satom_stream *stream, const scatter_stage *stage,
                            uint64_t spare_scratch, uint64_t *first_bad);
satom_status satom_step_cpu(satom_stream *stream, const scatter_stage *stage);

satom_status satom_pass_gpu(satom_stream *stream, const scatter_stage *stage);
satom_status satom_step_gpu(satom_stream *stream, const scatter_stage *stage);

#endif
