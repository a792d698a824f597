/* Runs the linked subjects on CPU threads. */
#define _POSIX_C_SOURCE 200809L
#include "cpu.h"

#include "scenarios.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum { THREADS = 4 };

/* Both are written only while the workers wait at the gate. A null job dismisses them. */
static const struct job *current_job;
static const struct subject *current_subject;
static pthread_barrier_t gate;

static void *work(void *index) {
    for (pthread_barrier_wait(&gate); current_job; pthread_barrier_wait(&gate)) {
        const struct job job = *current_job;
        for (size_t round = 0; round < job.rounds; ++round) {
            struct step *step = &job.steps[round * job.threads + *(const unsigned *)index];
            if (step->kind == STEP_SUBJECT)
                current_subject->call(job.arena + step->offset, step);
            else if (step->kind == STEP_NEIGHBOUR)
                touch_neighbour(job.arena + step->offset, step);
        }
        pthread_barrier_wait(&gate);
    }
    return NULL;
}

static void run(const struct job *job, void *subject) {
    current_job = job;
    current_subject = subject;
    pthread_barrier_wait(&gate);
    if (job)
        pthread_barrier_wait(&gate);
}

int main(void) {
    pthread_t workers[THREADS];
    unsigned indices[THREADS];
    pthread_barrier_init(&gate, NULL, THREADS + 1);
    for (unsigned i = 0; i < THREADS; ++i) {
        indices[i] = i;
        if (pthread_create(&workers[i], NULL, work, &indices[i]) != 0)
            abort();
    }

    int right = 0, wrong = 0;
    for (const struct subject *subject = subjects; subject->name; ++subject) {
        struct test_case test;
        const struct runner runner = {.run = run, .subject = (void *)subject, .threads = THREADS};
        ++*(parse_case(subject->name, &test) && passes_scenarios(&test, &runner) ? &right : &wrong);
    }

    run(NULL, NULL);
    for (unsigned i = 0; i < THREADS; ++i)
        pthread_join(workers[i], NULL);
    printf("%d cases right, %d wrong\n", right, wrong);
    return wrong != 0 || right == 0;
}
