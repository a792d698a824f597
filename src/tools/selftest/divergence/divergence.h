/* The divergence tests, which only a GPU has. */
#ifndef SELFTEST_DIVERGENCE_H
#define SELFTEST_DIVERGENCE_H

#include "../suite.h"

satom_status divergence_suite(satom_stream *stream, struct suite *suite);

#endif
