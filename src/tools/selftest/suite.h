/* Tests that compare values with a serial model. */
#ifndef SELFTEST_SUITE_H
#define SELFTEST_SUITE_H

#include "harness/case.h"
#include "module.h"

struct suite {
    /* Tests are numbered from 0. Past the last one, the title is null. */
    const char *(*title)(int test);
    /* Gives SATOM_UNAVAILABLE if the target lacks the operation. */
    satom_status (*run)(const struct gpu_module *kernels, int test, struct complaint *complaint);
    struct gpu_module kernels; /* with a null stream for the CPU */
};

#endif
