/* Makes calls that use the same memory take turns, in the order in which they came. */
#ifndef SATOM_RUNTIME_TURNS_H
#define SATOM_RUNTIME_TURNS_H

#include "runtime/cpu/interrupt.h"
#include "runtime/cuda/turns.h"

/* A range of bytes, which may be empty. */
typedef struct memory_span {
    const void *start;
    uint64_t bytes;
} memory_span;

enum { SPANS_PER_TURN = 2 };

/* One call's claim on memory: a readers-writer lock on address ranges, granted first come first
 * served. The caller sets the first two members. */
typedef struct memory_turn {
    memory_span spans[SPANS_PER_TURN];
    /* The call only reads, or only adds atomically. On the CPU, such calls may run at once. */
    bool is_shared;

    const satom_stream *stream;
    bool is_held;
    bool has_entered; /* the stream's GPU */
    pthread_t thread;
    sem_t *wake; /* while it waits */
    queued_write *writes[SPANS_PER_TURN];
    struct memory_turn *next;
} memory_turn;

/* Waits until no other call is using the spans. On a GPU it is the stream that waits for work that
 * is already queued there. The stream may be null. After success, the turn must stay in place until
 * it is ended. A turn on a GPU keeps its context current, so no other may begin within it. */
satom_status satom_begin_turn(const satom_stream *stream, memory_turn *turn);

/* Passes the status on. */
satom_status satom_end_turn(memory_turn *turn, satom_status status);

#endif
