/* Varied lowerings on one core, in each form. */
#define _GNU_SOURCE
#include "../../harness/rows.h"

#include <satom/lower.h>

#include <stdint.h>

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof *(array)))

/* Too many requests for a branch predictor to learn. */
enum { REQUESTS = 1 << 17, REPEATS = 7, PLAN_ONLY = -1 };
static satom_lower_request requests[REQUESTS];

static int below(int limit) {
    static uint64_t state = 1;
    state = state * 6364136223846793005ULL + 1442695040888963407ULL;
    return (int)((state >> 33) % (uint64_t)limit);
}

/* Uniform over what is served, of which about half is emulated. */
static satom_lower_request served_request(void) {
#define FIRST_COLUMN(value, ...) value,
    static const int types[] = {SATOM_TYPES(FIRST_COLUMN)};
    static const int sms[] = {SATOM_TARGETS(FIRST_COLUMN)};
    static const int orders[] = {SATOM_RELAXED, SATOM_ACQUIRE, SATOM_RELEASE, SATOM_ACQ_REL,
                                 SATOM_SEQ_CST};
    static const int scopes[] = {SATOM_THREAD, SATOM_BLOCK, SATOM_CLUSTER, SATOM_DEVICE,
                                 SATOM_SYSTEM};
    static const int spaces[] = {SATOM_GLOBAL, SATOM_SHARED, SATOM_GENERIC};
    for (;;) {
        satom_lower_request request = {.size = sizeof request};
        request.target.sm = sms[below(COUNT_OF(sms))];
        request.op = below(SATOM_OP_COUNT);
        request.type = request.op == SATOM_OP_FENCE ? 0 : types[below(COUNT_OF(types))];
        request.order = orders[below(COUNT_OF(orders))];
        request.scope = scopes[below(COUNT_OF(scopes))];
        request.space = spaces[below(COUNT_OF(spaces))];
        request.no_result = SATOM_IS_ARITHMETIC(request.op) && below(2);
        satom_lower_plan plan = {.size = sizeof plan};
        if (satom_lower_make_plan(&request, &plan, NULL) == SATOM_LOWER_OK)
            return request;
    }
}

static void lower_all(int format) {
    const satom_lower_options options = {.size = sizeof options, .format = format};
    satom_lower_plan plan = {.size = sizeof plan};
    satom_lower_error error;
    char text[SATOM_LOWER_MAX_TEXT];
    for (int i = 0; i < REQUESTS; i++) {
        size_t length = 0;
        if (format == PLAN_ONLY
                ? satom_lower_make_plan(&requests[i], &plan, &error)
                : satom_lower_render(&requests[i], &options, text, sizeof text, &length, &error)) {
            fprintf(stderr, "%s\n", error.message);
            exit(1);
        }
    }
}

int main(void) {
    for (int i = 0; i < REQUESTS; i++)
        requests[i] = served_request();
    start_table("Lowerings", "M/s", "satom");
    for (int format = PLAN_ONLY; format <= SATOM_LOWER_JSON; format++) {
        const char *name =
            format == PLAN_ONLY ? "plan" : satom_lower_word(SATOM_LOWER_FORMATS, format);
        if (!is_wanted(name))
            continue;
        double times[REPEATS];
        for (int i = 0; i < REPEATS; i++) {
            /* Of this thread alone, so that a busy machine matters less. */
            const double start = seconds_on(CLOCK_THREAD_CPUTIME_ID);
            lower_all(format);
            times[i] = seconds_on(CLOCK_THREAD_CPUTIME_ID) - start;
        }
        print_row("one core", name, &(double){REQUESTS / median(times, REPEATS) / 1e6}, 1);
    }
    return 0;
}
