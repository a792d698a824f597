#define _POSIX_C_SOURCE 200809L
#include "cpu.h"

#include "../clock.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

enum { THREADS = 4 };
static const double WAKING_SECONDS = 150e-6;

/* These are set only while the workers wait at the gate. */
static const struct workload *current_workload;
static const struct subject *current_subject;
static atomic_uint awake;
static unsigned most_at_once;
static pthread_barrier_t gate;

/* A worker's share takes less time than waking the next, so without this few would ever contend. */
static void start_together(void) {
    ++awake;
    for (const double end = seconds_now() + WAKING_SECONDS;
         awake < most_at_once && seconds_now() < end;) {
    }
}

static void take_steps(struct workload workload, unsigned index) {
    for (size_t round = 0; round < workload.rounds; ++round) {
        struct step *step = &workload.steps[round * workload.threads + index];
        if (step->kind == STEP_SUBJECT)
            current_subject->call(workload.arena + step->offset, step);
        else if (step->kind == STEP_NEIGHBOUR)
            touch_neighbour(workload.arena + step->offset, step);
    }
}

static void *work(void *index) {
    for (;;) {
        pthread_barrier_wait(&gate);
        start_together();
        take_steps(*current_workload, *(const unsigned *)index);
        pthread_barrier_wait(&gate);
    }
    return NULL;
}

static void hire_workers(void) {
    static unsigned indices[THREADS];
    const long processors = sysconf(_SC_NPROCESSORS_ONLN);
    most_at_once = processors < THREADS ? (unsigned)processors : THREADS;
    pthread_barrier_init(&gate, NULL, THREADS + 1);
    for (unsigned i = 0; i < THREADS; ++i) {
        pthread_t worker;
        indices[i] = i;
        if (pthread_create(&worker, NULL, work, &indices[i]) != 0)
            abort();
        pthread_detach(worker);
    }
}

static void run(const struct workload *workload, void *subject) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, hire_workers);
    current_workload = workload;
    current_subject = subject;
    awake = 0;
    pthread_barrier_wait(&gate);
    pthread_barrier_wait(&gate);
}

struct runner cpu_runner(const struct subject *subject) {
    return (struct runner){.run = run, .subject = (void *)subject, .threads = THREADS};
}
