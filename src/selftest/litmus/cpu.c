/* The shapes on CPU threads, one for each role. They keep in step through C11's atomics, so that a
 * fault in satom's cannot stop them. */
#include "litmus.h"
#include "shapes.h"

#include "../clock.h"
#include "runtime/status.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <string.h>

/* Threads drift apart as they go, so a round is short. */
enum { ROUND_INSTANCES = 32, LINE_BYTES = 128, SPINS_BEFORE_YIELDING = 1 << 14 };
static const double PLAY_SECONDS = 0.01;

DEFINE_SHAPE_TESTS(static const struct shape_test tests[]);

int shape_test_count(void) {
    return sizeof tests / sizeof *tests;
}

const struct shape_test *shape_test_numbered(int number) {
    return &tests[number];
}

/* A narrow cell is the low byte. */
struct cell {
    _Alignas(LINE_BYTES) unsigned value;
};

struct stage {
    struct cell x[ROUND_INSTANCES], y[ROUND_INSTANCES];
    unsigned seen[MOST_ROLES][ROUND_INSTANCES];
    _Alignas(LINE_BYTES) atomic_uint arrivals;
    _Alignas(LINE_BYTES) atomic_bool over;
    unsigned (*player)(unsigned role, void *x, void *y);
    unsigned roles;
};

struct actor {
    struct stage *stage;
    unsigned role, meetings;
    pthread_t thread;
};

/* Waits for the other roles. Gives false if the play ends instead. */
static bool meet(struct actor *me) {
    struct stage *stage = me->stage;
    const unsigned everyone = ++me->meetings * stage->roles;
    ++stage->arrivals;
    for (unsigned spins = 0; stage->arrivals < everyone && !stage->over; ++spins)
        if (spins > SPINS_BEFORE_YIELDING)
            sched_yield();
    return !stage->over;
}

static bool play_round(struct actor *me) {
    struct stage *stage = me->stage;
    if (!meet(me))
        return false;
    for (int i = 0; i < ROUND_INSTANCES; ++i)
        stage->seen[me->role][i] = stage->player(me->role, &stage->x[i], &stage->y[i]);
    return meet(me);
}

static void *support(void *actor) {
    while (play_round(actor)) {
    }
    return NULL;
}

static void judge_round(struct stage *stage, const struct shape_test *test,
                        struct litmus_count *count) {
    for (int i = 0; i < ROUND_INSTANCES; ++i) {
        unsigned seen[MOST_ROLES];
        for (int role = 0; role < MOST_ROLES; ++role)
            seen[role] = stage->seen[role][i];
        count->weak += test->is_weak(seen, stage->x[i].value, stage->y[i].value);
        stage->x[i].value = stage->y[i].value = 0;
    }
    count->instances += ROUND_INSTANCES;
}

/* The calling thread plays role 0, and judges. */
static satom_status play(const struct litmus_suite *suite, int number, bool ordered,
                         struct litmus_count *count) {
    (void)suite;
    const struct shape_test *test = &tests[number];
    cpu_set_t usable;
    if (sched_getaffinity(0, sizeof usable, &usable) == 0 && CPU_COUNT(&usable) < (int)test->roles)
        return FAIL(SATOM_UNAVAILABLE, "needs %u processors", test->roles);

    struct stage stage = {.player = ordered ? test->ordered : test->twin, .roles = test->roles};
    struct actor actors[MOST_ROLES] = {{.stage = &stage}};
    unsigned started = 1;
    int error = 0;
    while (started < test->roles && started < MOST_ROLES && !error) {
        actors[started] = (struct actor){.stage = &stage, .role = started};
        error = pthread_create(&actors[started].thread, NULL, support, &actors[started]);
        started += !error;
    }
    for (const double end = seconds_now() + PLAY_SECONDS; !error && seconds_now() < end;) {
        play_round(&actors[0]);
        judge_round(&stage, test, count);
    }
    stage.over = true;
    while (--started > 0)
        pthread_join(actors[started].thread, NULL);
    return error ? FAIL(SATOM_OUT_OF_MEMORY, "cannot start a thread: %s", strerror(error))
                 : SATOM_OK;
}

static const char *name(int test) {
    return tests[test].name;
}

struct litmus_suite litmus_cpu_suite(void) {
    return (struct litmus_suite){.tests = shape_test_count(), .name = name, .play = play};
}
