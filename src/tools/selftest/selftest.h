/* The value tests and the litmus tests, on the hardware at hand. */
#ifndef SELFTEST_H
#define SELFTEST_H

#include "report.h"

/* Tests up to MOST_DEVICES named devices, or with none the CPU and one GPU of each model. A device
 * that cannot be tested fails if it was named, and is skipped if not. Gives null, with errno set,
 * if there is no memory for the report, which lasts until the process ends.
 *
 * The work is done in child processes, so that a crash or a hang becomes part of the report. The
 * caller must not have started threads or CUDA. */
const struct report *run_selftest(const char *const *names, int count);

#endif
