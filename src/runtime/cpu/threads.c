#include "threads.h"
#include "float_mode.h"
#include "runtime/sizes.h"

#include <satom/atomic.h>

#include <stdlib.h>

enum {
    /* Waking a thread costs about as much as this many elements. */
    ELEMENTS_PER_THREAD = 1 << 15,
    /* Short even if each takes a page fault, yet long enough to hide a poll. */
    ELEMENTS_PER_SLICE = 1 << 14
};

/* 0 if the environment does not say. */
static int requested_threads;

/* OpenMP's variable is a list with a number for each level of nesting. */
__attribute__((constructor(101))) static void read_environment(void) {
    const char *text = getenv("OMP_NUM_THREADS"); /* NOLINT(concurrency-mt-unsafe) */
    if (!text)
        return;
    char *rest;
    const long first = strtol(text, &rest, 10);
    while (*rest == ' ' || *rest == '\t')
        ++rest;
    if (first > 0 && (*rest == '\0' || *rest == ','))
        requested_threads = (int)LESSER(first, MAX_THREADS);
}

int satom_default_threads(void) {
    return requested_threads ? requested_threads : LESSER(satom_cores(), MAX_THREADS);
}

int satom_team_size(const satom_stream *stream, uint64_t elements) {
    const uint64_t worthwhile = elements / ELEMENTS_PER_THREAD;
    if (worthwhile < 2)
        return 1;
    const int allowed = stream->threads ? stream->threads : satom_default_threads();
    return (int)LESSER(worthwhile, (uint64_t)allowed);
}

typedef struct thread_team {
    team_work *work;
    void *context;
    int size;
    int must_stop;         /* atomic, and orders nothing */
    interrupt_timer timer; /* the calling thread's */
} thread_team;

static void poll_for(thread_team *team) {
    if (satom_poll_interrupt(&team->timer) != SATOM_OK)
        satom_store(&team->must_stop, 1, SATOM_RELAXED, SATOM_DEVICE);
}

bool satom_next_slice(worker me, uint64_t end, uint64_t item_elements, interval *slice) {
    if (slice->end >= end)
        return false;
    if (me.is_caller && slice->begin < slice->end)
        poll_for(me.team);
    const uint64_t items =
        item_elements <= 1 ? ELEMENTS_PER_SLICE : DIVIDE_UP(ELEMENTS_PER_SLICE, item_elements);
    *slice = (interval){slice->end, LESSER(slice->end + items, end)};
    return !satom_load(&me.team->must_stop, SATOM_RELAXED, SATOM_DEVICE);
}

static void work_as_caller(thread_team *team, int number) {
    team->work(team->context, (worker){number, team->size, team, true});
}

static void work_as_helper(void *shared, int number) {
    thread_team *team = shared;
    team->work(team->context, (worker){number, team->size, team, false});
}

static satom_status work_with_helpers(thread_team *team) {
    const unsigned generation = satom_process_generation();
    helper *crew[MAX_THREADS];
    const int helpers = satom_borrow_helpers(crew, team->size - 1);
    /* A signal handler or an interrupt check may fork at any point, and return in the child. */
    for (int i = 0; i < helpers && generation == satom_process_generation(); ++i)
        satom_offer_task(crew[i], work_as_helper, team, i + 1);

    work_as_caller(team, 0);
    for (int number = helpers + 1; number < team->size; ++number)
        work_as_caller(team, number);

    for (int i = 0; i < helpers && generation == satom_process_generation(); ++i)
        if (satom_take_task_back(crew[i]))
            work_as_caller(team, i + 1);
        else
            while (generation == satom_process_generation() && !satom_await_task(crew[i]))
                poll_for(team);
    if (generation != satom_process_generation())
        return FAIL(SATOM_INTERRUPTED, "the call lost its threads in a fork");
    satom_return_helpers(crew, helpers);
    return SATOM_OK;
}

satom_status satom_run_team(const satom_stream *stream, int team_size, team_work *work,
                            void *context) {
    /* Helpers are only ever started from here, so they inherit the default too. */
    USE_DEFAULT_FLOAT_MODE();
    thread_team team = {
        .work = work, .context = context, .size = team_size, .timer = {.stream = stream}};
    if (team_size == 1)
        work_as_caller(&team, 0);
    else
        TRY(work_with_helpers(&team));
    return team.timer.has_fired ? satom_poll_interrupt(&team.timer) : SATOM_OK;
}
