/* Locks that a fork does not wait for, and that its child finds free. The library uses no bare
 * mutex. */
#ifndef SATOM_RUNTIME_LOCK_H
#define SATOM_RUNTIME_LOCK_H

#include <pthread.h>
#include <stdbool.h>

/* The one critical section, for a few steps on the library's own memory. It does not nest, and
 * nothing in it may block. A child may find those steps half done, so it starts afresh with
 * whatever it needs: see satom_process_generation. */
void satom_enter_critical(void);
void satom_leave_critical(void);

/* For work that blocks or calls another library. It starts as zeros, and needs no clearing up. */
typedef struct blocking_lock {
    pthread_mutex_t mutex;
    unsigned generation; /* of the process that set `mutex` up */
    bool is_held;
    bool is_abandoned; /* a thread held it at a fork, so what it guards may be half done */
} blocking_lock;

void satom_lock(blocking_lock *lock);
void satom_unlock(blocking_lock *lock);

/* 1 in the process that loaded the library, and one more in each forked child. */
unsigned satom_process_generation(void);

#endif
