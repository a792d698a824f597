/* The shapes on CPU threads, one for each role. They keep in step through C11's atomics, so that a
 * fault in satom's cannot stop them. */
#include "litmus.h"
#include "shapes.h"

#include "../harness/operands.h"
#include "runtime/status.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <string.h>
#include <time.h>

enum {
    ROUND_INSTANCES = 8, /* few, as threads drift apart */
    MOST_LINGERING_SPINS = 512,
    LINE_BYTES = 128,
    PLAY_NANOSECONDS = 20000000
};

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
    const struct shape_test *test;
    bool ordered;
    struct litmus_count *count; /* role 0 keeps it */
};

struct actor {
    struct stage *stage;
    unsigned role, meetings;
};

/* Waits for the other roles. Gives false if the play ends instead. */
static bool meet(struct actor *me) {
    struct stage *stage = me->stage;
    const unsigned everyone = ++me->meetings * stage->test->roles;
    ++stage->arrivals;
    while (stage->arrivals < everyone && !stage->over) {
    }
    return !stage->over;
}

static void judge_round(struct stage *stage) {
    for (int i = 0; i < ROUND_INSTANCES; ++i) {
        unsigned seen[MOST_ROLES];
        for (int role = 0; role < MOST_ROLES; ++role)
            seen[role] = stage->seen[role][i];
        stage->count->weak += stage->test->is_weak(seen, stage->x[i].value, stage->y[i].value);
        stage->x[i].value = stage->y[i].value = 0;
    }
    stage->count->instances += ROUND_INSTANCES;
}

/* The last to reach a meeting leaves first, so without this it would always be ahead. */
static void linger(uint64_t *seed) {
    for (volatile uint64_t spins = next_random(seed) % MOST_LINGERING_SPINS; spins > 0; --spins) {
    }
}

static void *act(void *actor) {
    struct actor me = *(struct actor *)actor;
    struct stage *stage = me.stage;
    unsigned (*player)(unsigned, void *, void *) =
        stage->ordered ? stage->test->ordered : stage->test->twin;
    uint64_t seed = me.role;
    while (meet(&me)) {
        linger(&seed);
        for (int i = 0; i < ROUND_INSTANCES; ++i)
            stage->seen[me.role][i] = player(me.role, &stage->x[i], &stage->y[i]);
        if (meet(&me) && me.role == 0)
            judge_round(stage);
    }
    return NULL;
}

/* Takes a random processor out of the set, and starts the actor there. Two threads on one would
 * never overlap, and processors differ in what they share. Gives an error number. */
static int start(struct actor *actor, cpu_set_t *unused, pthread_t *thread) {
    static uint64_t seed;
    int processor = 0;
    for (uint64_t skipped = next_random(&seed) % (uint64_t)CPU_COUNT(unused);
         !CPU_ISSET(processor, unused) || skipped-- > 0;)
        ++processor;
    CPU_CLR(processor, unused);

    cpu_set_t only;
    pthread_attr_t attributes;
    CPU_ZERO(&only);
    CPU_SET(processor, &only);
    pthread_attr_init(&attributes);
    pthread_attr_setaffinity_np(&attributes, sizeof only, &only);
    const int error = pthread_create(thread, &attributes, act, actor);
    pthread_attr_destroy(&attributes);
    return error;
}

static satom_status play(const struct litmus_suite *suite, int number, bool ordered,
                         struct litmus_count *count) {
    (void)suite;
    struct stage stage = {.test = &tests[number], .ordered = ordered, .count = count};
    const unsigned roles = stage.test->roles;
    cpu_set_t usable;
    if (sched_getaffinity(0, sizeof usable, &usable) != 0)
        return FAIL(SATOM_UNAVAILABLE, "cannot list the processors: %s", strerror(errno));
    if (CPU_COUNT(&usable) < (int)roles)
        return FAIL(SATOM_UNAVAILABLE, "needs %u processors", roles);

    struct actor actors[MOST_ROLES];
    pthread_t threads[MOST_ROLES];
    unsigned started = 0;
    int error = 0;
    while (started < roles && started < MOST_ROLES && !error) {
        actors[started] = (struct actor){.stage = &stage, .role = started};
        error = start(&actors[started], &usable, &threads[started]);
        started += !error;
    }
    nanosleep(&(struct timespec){.tv_nsec = PLAY_NANOSECONDS}, NULL);
    stage.over = true;
    while (started > 0)
        pthread_join(threads[--started], NULL);
    return error ? FAIL(SATOM_OUT_OF_MEMORY, "cannot start a thread: %s", strerror(error))
                 : SATOM_OK;
}

static const char *name(int test) {
    return tests[test].name;
}

struct litmus_suite litmus_cpu_suite(void) {
    return (struct litmus_suite){.tests = shape_test_count(), .name = name, .play = play};
}
