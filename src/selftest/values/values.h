/* The value tests: the sample's calls, put through the harness. */
#ifndef SELFTEST_VALUES_H
#define SELFTEST_VALUES_H

#include "../harness/case.h"
#include "../module.h"

/* Tests are numbered from 0. Past the last one, the title is null. */
const char *value_test_title(int test);

/* `sm` becomes the target whose code the GPU was given. */
satom_status load_value_kernels(satom_stream *stream, struct gpu_module *kernels, int *sm);

/* `kernels` is null for the CPU. Gives SATOM_UNAVAILABLE if that target lacks the operation. */
satom_status run_value_test(const struct gpu_module *kernels, int test,
                            struct complaint *complaint);

#endif
