/* Ordering tests through <satom/atomic.h>. Nothing here prints or exits.
 *
 * Each test looks for an outcome that its orders forbid. Its twin is the same code with every order
 * relaxed, and shows whether this hardware produces that outcome at all. */
#ifndef LITMUS_H
#define LITMUS_H

#include "../module.h"
#include "../verdict.h"

/* A test ends at whichever it reaches first, and so does its twin. */
struct litmus_limit {
    uint64_t instances;
    double seconds;
};

struct litmus_count {
    uint64_t instances;
    uint64_t weak; /* those with the outcome */
    bool stalled;  /* a thread gave up waiting for another, or none ran */
};

struct litmus_result {
    struct litmus_count ordered, twin;
};

/* One device's tests, numbered from 0. */
struct litmus_suite {
    int tests;
    const char *(*name)(int test);
    /* Runs a few milliseconds' worth of instances, waits for them, and adds them to the count. */
    satom_status (*play)(const struct litmus_suite *suite, int test, bool ordered,
                         struct litmus_count *count);

    /* A GPU's. They last until the process ends. */
    struct gpu_module kernels;
    struct mailboxes *boxes;
};

struct litmus_suite litmus_cpu_suite(void);
satom_status litmus_gpu_suite(satom_stream *stream, struct litmus_suite *suite);

/* Gives SATOM_UNAVAILABLE if the device has too few processors for the test. */
satom_status litmus_run(const struct litmus_suite *suite, int test, struct litmus_limit limit,
                        struct litmus_result *result);

/* Passed means that only the twin showed the outcome, and at a rate at which the test would have.
 */
enum verdict litmus_verdict(const struct litmus_result *result);

#endif
