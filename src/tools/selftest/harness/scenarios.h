/* Puts one case through every scenario on one device. */
#ifndef HARNESS_SCENARIOS_H
#define HARNESS_SCENARIOS_H

#include "case.h"
#include "workload.h"

struct runner {
    /* Runs the workload to its end, and leaves the arena and the steps' outputs in place. */
    void (*run)(const struct workload *workload, void *subject);
    void *subject;
    unsigned threads; /* a power of two, at least 4 */
    bool in_shared;
    bool flushes_f32_add;
};

bool check_scenarios(const struct test_case *test, const struct runner *runner,
                     struct complaint *complaint);

/* The same, with the complaint printed. */
bool passes_scenarios(const struct test_case *test, const struct runner *runner);

#endif
