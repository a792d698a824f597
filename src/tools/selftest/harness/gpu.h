/* Runs subjects that kernel.cuh has wrapped. */
#ifndef HARNESS_GPU_H
#define HARNESS_GPU_H

#include "case.h"

#include <satom/runtime.h>

/* Puts a kernel through the scenarios in each memory that its case allows. The status is about the
 * GPU's running it, and the complaint about its results. */
satom_status check_on_gpu(const struct test_case *test, satom_stream *stream, void *kernel,
                          struct complaint *complaint);

#endif
