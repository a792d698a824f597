/* Decides whether a finished workload fits the serial model. */
#ifndef HARNESS_VERIFY_H
#define HARNESS_VERIFY_H

#include "case.h"
#include "workload.h"

/* `before` is the arena as the workload found it. Complains of the first thing that is wrong. An
 * operation without a result must have been given operands whose order does not matter. */
bool verify(const struct test_case *test, const struct workload *workload,
            const unsigned char *before, bool flushes, struct complaint *complaint);

#endif
