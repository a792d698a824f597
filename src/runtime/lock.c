#include "lock.h"

#include <satom/atomic.h>

static pthread_mutex_t critical = PTHREAD_MUTEX_INITIALIZER;
static unsigned generation = 1;

void satom_enter_critical(void) {
    pthread_mutex_lock(&critical);
}

void satom_leave_critical(void) {
    pthread_mutex_unlock(&critical);
}

static void start_child(void) {
    ++generation;
    pthread_mutex_init(&critical, NULL);
}

/* First, so that later handlers may call the library. Nothing is taken before the fork: the forking
 * thread may hold it already, or go on to wait for a lock whose owner needs it. */
__attribute__((constructor(101))) static void watch_for_forks(void) {
    pthread_atfork(NULL, NULL, start_child);
}

unsigned satom_process_generation(void) {
    return generation;
}

static void set_up(blocking_lock *lock) {
    satom_enter_critical();
    if (lock->generation != generation) {
        pthread_mutex_init(&lock->mutex, NULL);
        lock->is_abandoned |= lock->is_held;
        lock->is_held = false;
        /* Pairs with the load in satom_lock. */
        satom_store(&lock->generation, generation, SATOM_RELEASE, SATOM_DEVICE);
    }
    satom_leave_critical();
}

void satom_lock(blocking_lock *lock) {
    /* Pairs with the store in set_up. */
    if (satom_load(&lock->generation, SATOM_ACQUIRE, SATOM_DEVICE) != generation)
        set_up(lock);
    pthread_mutex_lock(&lock->mutex);
    lock->is_held = true;
}

void satom_unlock(blocking_lock *lock) {
    lock->is_held = false;
    pthread_mutex_unlock(&lock->mutex);
}
