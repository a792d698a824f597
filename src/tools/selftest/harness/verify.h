/* Decides whether a finished job fits the serial model. */
#ifndef HARNESS_VERIFY_H
#define HARNESS_VERIFY_H

#include "case.h"
#include "job.h"

/* `before` is the arena as the job found it. Complains of the first thing that is wrong. An
 * operation without a result must have been given operands whose order does not matter. */
bool verify(const struct test_case *test, const struct job *job, const unsigned char *before,
            bool flushes, struct complaint *complaint);

#endif
