/* One operation under test, read from a name that support/matrix.py made. */
#ifndef HARNESS_CASE_H
#define HARNESS_CASE_H

#include <satom/names.h>
#include <stdbool.h>

struct test_case {
    const char *name;
    int op, type;
    bool has_result;
    bool one_thread, one_block; /* what the scope lets contend */
    bool allows_global, allows_shared;
};

bool parse_case(const char *name, struct test_case *parsed);

#endif
