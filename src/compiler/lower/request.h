/* Checks what the caller asks for, and fills in the defaults. */
#ifndef SATOM_LOWER_REQUEST_H
#define SATOM_LOWER_REQUEST_H

#include "caller.h"

/* The PTX version of a target that sets no limit. */
enum { ANY_PTX = 9999 };

static inline int at_least(int a, int b) {
    return a > b ? a : b;
}

/* The targets that the rules name, from the oldest. */
int known_sm_count(void);
int known_sm(int index);

/* On success the target's sm is a known one, and its PTX version is not 0. */
satom_lower_status check_target(satom_target *target, satom_lower_error *error);

satom_lower_status check_request(const satom_lower_request *asked, satom_lower_request *checked,
                                 satom_lower_error *error);

/* "add f32 (seq_cst, device scope, global) on sm_90", of a checked request. */
void put_request(text *out, const satom_lower_request *request);

#endif
