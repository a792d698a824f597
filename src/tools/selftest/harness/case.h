/* One operation under test, read from a name such as
 * case__add__u32__fetch__seq_cst__relaxed__device__global, whose second order is for a failure.
 * A kernel of divergence.cuh begins with "divergent" instead, and ends with its path. */
#ifndef HARNESS_CASE_H
#define HARNESS_CASE_H

#include <satom/names.h>
#include <stdbool.h>

struct test_case {
    const char *name;
    int op, type;
    bool has_result;
    bool divergent;
    bool one_thread, one_block; /* what the scope lets contend */
    bool allows_global, allows_shared;
};

bool parse_case(const char *name, struct test_case *parsed);

/* An extreme, an and or an or soon stops changing a cell, and then no CAS fails. Its rival pulls
 * the other way. Any other operation is its own rival. */
int rival_of(int op);

/* What went wrong, in one line; empty if nothing did. */
struct complaint {
    char text[384];
};

/* Adds to the text, and gives false. */
__attribute__((format(printf, 2, 3))) bool complain(struct complaint *complaint, const char *format,
                                                    ...);

#endif
