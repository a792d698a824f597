/* Seeded values of any type for the scenarios. */
#ifndef HARNESS_OPERANDS_H
#define HARNESS_OPERANDS_H

#include "case.h"
#include "model.h"
#include "workload.h"

#include <stdint.h>

enum { EDGE_VALUES = 26 };

uint64_t seed_from(const char *name);
uint64_t next_random(uint64_t *seed);
bits random_value(int type, uint64_t *seed);

/* Zeros, ones, limits, subnormals, infinities and NaNs of both signs; `index` wraps. */
bits edge_value(int type, unsigned index);

/* A cell's first value, and an operand, under contention. With a result, they keep the cell moving
 * among many values. Without one, the outcome does not depend on the order. `steps` is about how
 * many the cell gets. */
bits contended_start(const struct test_case *test, uint64_t *seed);
bits contended_operand(const struct test_case *test, unsigned steps, uint64_t *seed);

struct step subject_step(unsigned offset, bits operand, bits expected);

#endif
