#include "../harness/divergence.cuh"
#include "../values/calls.h"
#include "sample.h"

#define NAMED_KERNEL(...) DIVERGENT_SUBJECT(__VA_ARGS__)
#define KERNEL(op, type, form, order, scope, space, path, rival)                                   \
    NAMED_KERNEL(DIVERGENT_NAME(op, type, form, order, scope, space, path), satom_##type,          \
                 CALL(op, form, order, scope, space), CALL(rival, form, order, scope, space),      \
                 path)

DIVERGENT_CASES(KERNEL)
