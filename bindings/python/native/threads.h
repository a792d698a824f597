/* How calls meet Python's threads, signals and forks. The GIL guards all that is shared here. */
#ifndef SATOM_PYTHON_THREADS_H
#define SATOM_PYTHON_THREADS_H

#include "glue.h"

#include <mutex>

/* The most threads for a call on the CPU, or 0 for libsatom's default. */
int chosen_threads();

/* What lets Python's signal handlers stop a call of this thread's. It may be null. */
satom_interrupt_check *interrupt_check();

/* Gives an object to one thread at a time. A forked child finds it free. */
class ObjectMutex {
  public:
    void lock();
    void unlock();

  private:
    bool try_for_a_while();

    std::timed_mutex mutex;
    uint64_t owner = 0;
    unsigned generation = 0; /* of the process that set `mutex` up */
};

/* Marks a call that would leave a forked child half a map. A fork waits for those of other threads,
 * and new ones wait for the fork. */
class Change {
  public:
    Change();
    Change(const Change &) = delete;
    ~Change();
};

#endif
