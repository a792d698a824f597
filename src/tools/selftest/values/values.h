/* The value tests: the sample's calls, put through the harness. */
#ifndef SELFTEST_VALUES_H
#define SELFTEST_VALUES_H

#include "../suite.h"

struct suite cpu_value_suite(void);

/* `sm` becomes the target whose code the GPU was given. */
satom_status gpu_value_suite(satom_stream *stream, struct suite *suite, int *sm);

#endif
