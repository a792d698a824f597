#include "interrupt.h"
#include "float_mode.h"

#include <string.h>
#include <time.h>

enum { SECOND = 1000000000, CHECK_PERIOD = SECOND / 10, WAIT_PERIOD = CHECK_PERIOD / 4 };

/* Little enough even where each page must first be faulted in. */
enum { BYTES_PER_POLL = 4 << 20 };

static int64_t nanoseconds(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * (int64_t)SECOND + now.tv_nsec;
}

satom_status satom_poll_interrupt(interrupt_timer *timer) {
    const satom_stream *stream = timer->stream;
    if (!stream || !stream->interrupt_check)
        return SATOM_OK;
    if (!timer->has_fired && nanoseconds(CLOCK_MONOTONIC_COARSE) >= timer->due) {
        timer->has_fired = timer->due != 0 && satom_check_in_callers_mode(stream);
        timer->due = nanoseconds(CLOCK_MONOTONIC_COARSE) + CHECK_PERIOD;
    }
    return timer->has_fired ? FAIL(SATOM_INTERRUPTED, "the call was interrupted") : SATOM_OK;
}

satom_status satom_fill_host(const satom_stream *stream, void *to, uint8_t byte, uint64_t bytes) {
    interrupt_timer timer = {.stream = stream};
    uint64_t done = 0;
    for (; bytes - done > BYTES_PER_POLL; done += BYTES_PER_POLL) {
        TRY(satom_poll_interrupt(&timer));
        memset((char *)to + done, byte, BYTES_PER_POLL);
    }
    memset((char *)to + done, byte, bytes - done);
    return SATOM_OK;
}

satom_status satom_copy_host(const satom_stream *stream, void *to, const void *from,
                             uint64_t bytes) {
    interrupt_timer timer = {.stream = stream};
    uint64_t done = 0;
    for (; bytes - done > BYTES_PER_POLL; done += BYTES_PER_POLL) {
        TRY(satom_poll_interrupt(&timer));
        memcpy((char *)to + done, (const char *)from + done, BYTES_PER_POLL);
    }
    memcpy((char *)to + done, (const char *)from + done, bytes - done);
    return SATOM_OK;
}

/* Not sem_clockwait, which ThreadSanitizer cannot see. A change of the date only shifts a poll. */
bool satom_await(sem_t *semaphore) {
    const int64_t end = nanoseconds(CLOCK_REALTIME) + WAIT_PERIOD;
    return sem_timedwait(semaphore, &(struct timespec){end / SECOND, end % SECOND}) == 0;
}

satom_stream *satom_uninterrupted(satom_stream *stream, satom_stream *stand_in) {
    if (on_gpu(stream) || !stream->interrupt_check)
        return stream;
    *stand_in = (satom_stream){.device = stream->device,
                               .threads = stream->threads,
                               .scratch_limit = stream->scratch_limit};
    return stand_in;
}
