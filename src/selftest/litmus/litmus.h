/* Ordering tests on a GPU, through <satom/atomic.h>. Nothing here prints or exits.
 *
 * Each test looks for an outcome that its orders forbid. Its twin is the same code with every order
 * relaxed, and shows whether this hardware produces that outcome at all. */
#ifndef LITMUS_H
#define LITMUS_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum litmus_verdict {
    LITMUS_PASSED,       /* only the twin showed the outcome */
    LITMUS_INCONCLUSIVE, /* neither did */
    LITMUS_FAILED,       /* the test itself did */
    LITMUS_STALLED       /* it or its twin stalled */
} litmus_verdict;

typedef struct litmus_count {
    uint64_t instances;
    uint64_t weak; /* those with the outcome */
    int stalled;   /* a wait or the time ran out before enough instances had run */
} litmus_count;

typedef struct litmus_result {
    litmus_verdict verdict;
    litmus_count ordered, twin;
} litmus_result;

/* Tests are numbered from 0. Past the last one, the name is null. */
const char *litmus_name(int test);

/* Runs at least `instances` of a test and of its twin on the current device, giving each `seconds`
 * at most, and waits for them. Gives null, or CUDA's message if a call failed. */
const char *litmus_run(int test, uint64_t instances, double seconds, litmus_result *result);

#ifdef __cplusplus
}
#endif

#endif
