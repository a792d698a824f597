/* Decides whether a request is served, and describes how. */
#ifndef SATOM_LOWER_PLAN_H
#define SATOM_LOWER_PLAN_H

#include "sequence.h"

typedef struct lowering {
    satom_lower_request request; /* checked, and with its defaults filled in */
    sequence_spec sequence;
    satom_lower_plan plan;
} lowering;

satom_lower_status lower(const satom_lower_request *asked, lowering *result,
                         satom_lower_error *error);

#endif
