/* Locks that a fork cannot leave held. The library uses no bare mutex. */
#ifndef SATOM_RUNTIME_LOCK_H
#define SATOM_RUNTIME_LOCK_H

#include <pthread.h>
#include <stdbool.h>

/* The one critical section, for a few steps on the library's own memory. A fork waits for it, so a
 * child sees all of those steps or none. It does not nest, and nothing in it may block or call
 * another library, since that might wait for the forking thread. */
void satom_enter_critical(void);
void satom_leave_critical(void);

/* For work that blocks or calls another library. A fork does not wait for it, and the child finds
 * it free. It starts as zeros, and needs no clearing up. */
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
