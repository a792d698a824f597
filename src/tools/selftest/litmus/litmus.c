#include "litmus.h"

#include "../clock.h"
#include "runtime/status.h"

static satom_status count_outcomes(const struct litmus_suite *suite, int test, bool ordered,
                                   struct litmus_limit limit, struct litmus_count *count) {
    const double deadline = seconds_now() + limit.seconds;
    do
        TRY(suite->play(suite, test, ordered, count));
    while (count->instances < limit.instances && !count->stalled && seconds_now() < deadline);
    return SATOM_OK;
}

satom_status litmus_run(const struct litmus_suite *suite, int test, struct litmus_limit limit,
                        struct litmus_result *result) {
    *result = (struct litmus_result){0};
    TRY(count_outcomes(suite, test, true, limit, &result->ordered));
    return count_outcomes(suite, test, false, limit, &result->twin);
}

enum verdict litmus_verdict(const struct litmus_result *result) {
    if (result->ordered.weak != 0 || result->ordered.stalled || result->twin.stalled)
        return FAILED;
    if (result->twin.weak == 0)
        return INCONCLUSIVE;
    const uint64_t instances_for_one = result->twin.instances / result->twin.weak;
    return result->ordered.instances >= instances_for_one ? PASSED : INCONCLUSIVE;
}
