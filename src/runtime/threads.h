/* Splits a CPU call's work among threads. */
#ifndef SATOM_RUNTIME_THREADS_H
#define SATOM_RUNTIME_THREADS_H

#include "device.h"

enum { MAX_THREADS = 1024 };

/* One thread's part of a call. */
typedef struct worker {
    int number;
    int team_size;
} worker;

/* From `begin` up to, but not including, `end`. */
typedef struct interval {
    uint64_t begin;
    uint64_t end;
} interval;

int satom_default_threads(void);

/* How many threads are worth starting for this many elements: at least 1. */
int satom_team_size(const satom_stream *stream, uint64_t elements);

/* Calls the function once for each worker, and returns when all have. */
void satom_run_team(int team_size, void (*work)(void *job, worker me), void *job);

/* The worker's even share of 0..count. */
static inline interval share_of(uint64_t count, worker me) {
    const uint64_t number = (uint64_t)me.number, team_size = (uint64_t)me.team_size;
    return (interval){count * number / team_size, count * (number + 1) / team_size};
}

/* For an array that is read in order. The hardware's own prefetch stops at each page's end. */
static inline void prefetch_ahead(const void *reading) {
    enum { DISTANCE = 2048 };
    __builtin_prefetch(
        (const void *)((uintptr_t)reading + DISTANCE)); /* NOLINT: may be past the end */
}

#endif
