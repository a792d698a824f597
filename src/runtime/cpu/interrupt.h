/* Lets a stream's interrupt check stop long work on the calling thread. */
#ifndef SATOM_RUNTIME_CPU_INTERRUPT_H
#define SATOM_RUNTIME_CPU_INTERRUPT_H

#include "runtime/device.h"

#include <semaphore.h>

/* Spaces the checks, so that short work meets none. It starts with only its stream set. */
typedef struct interrupt_timer {
    const satom_stream *stream; /* may be null */
    int64_t due;
    bool has_fired;
} interrupt_timer;

/* Runs the check if that is due. From its first nonzero answer on, gives SATOM_INTERRUPTED. */
satom_status satom_poll_interrupt(interrupt_timer *timer);

/* The same at one step in many, for a loop of short ones. */
static inline satom_status poll_at_step(interrupt_timer *timer, uint64_t step) {
    return (step + 1) % (1 << 14) ? SATOM_OK : satom_poll_interrupt(timer);
}

/* memset and memcpy, for sizes that may take seconds. Small ones cannot fail. */
satom_status satom_fill_host(const satom_stream *stream, void *to, uint8_t byte, uint64_t bytes);
satom_status satom_copy_host(const satom_stream *stream, void *to, const void *from,
                             uint64_t bytes);

/* Takes the semaphore, or gives false when it is time to poll. */
bool satom_await(sem_t *semaphore);

/* The stream, or a stand-in that no check interrupts, for work that must not be left half done. */
satom_stream *satom_uninterrupted(satom_stream *stream, satom_stream *stand_in);

#endif
