/* Runs kernels that divergence.cuh has wrapped. */
#ifndef HARNESS_DIVERGENCE_H
#define HARNESS_DIVERGENCE_H

#include "case.h"

#include <satom/runtime.h>

/* Launches the kernel on blocks of several sizes, and checks each block's steps against the serial
 * model. The status is about the GPU's running it, and the complaint about its results. A kernel
 * that hangs keeps this from returning, so the caller sets an alarm. */
satom_status check_divergent(const struct test_case *test, satom_stream *stream, void *kernel,
                             uint64_t seed, struct complaint *complaint);

#endif
