/* Timers: a pair of CUDA events, or on the CPU two readings of the clock. */
#include "runtime/cuda/capture.h"

#include <stdlib.h>
#include <time.h>

enum { START, STOP, MARKS };

struct satom_timer {
    satom_device *device;
    unsigned long long context_id;
    int marks; /* how many are set */
    void *events[MARKS];
    struct timespec times[MARKS];
};

static satom_status create_events(satom_timer *timer) {
    timer->context_id = timer->device->context_id;
    TRY(CUDA(cuEventCreate, &timer->events[START], 0));
    return CUDA(cuEventCreate, &timer->events[STOP], 0);
}

satom_status satom_timer_create(satom_device *device, satom_timer **timer) {
    REQUIRE(device);
    REQUIRE(timer);
    *timer = NULL;
    satom_timer *made = malloc(sizeof *made);
    if (!made)
        return FAIL(SATOM_OUT_OF_MEMORY, "there is no memory for a timer");
    *made = (satom_timer){.device = device};
    const satom_status status = is_gpu(device) ? IN_CONTEXT(device, create_events(made)) : SATOM_OK;
    if (status == SATOM_OK)
        *timer = made;
    else
        satom_timer_destroy(made);
    return status;
}

void satom_timer_destroy(satom_timer *timer) {
    if (timer && timer->events[START] && satom_device_enter(timer->device) == SATOM_OK) {
        for (int mark = START; mark < MARKS; ++mark)
            if (timer->events[mark] && timer->context_id == timer->device->context_id)
                satom_driver.cuEventDestroy(timer->events[mark]);
        satom_device_leave(SATOM_OK);
    }
    free(timer);
}

static satom_status record(const satom_stream *stream, const satom_timer *timer, int mark) {
    capture into;
    TRY(satom_check_stream(stream, &into));
    TRY(satom_refuse_capture(stream, "a timer"));
    TRY(satom_check_context(timer->device, "timer", timer->context_id));
    return CUDA(cuEventRecord, timer->events[mark], stream->native);
}

static satom_status set_mark(const satom_stream *stream, satom_timer *timer, int mark) {
    REQUIRE(stream);
    REQUIRE(timer);
    TRY(satom_check_home(stream, "timer", timer->device));
    if (timer->marks < mark)
        return INVALID("the timer has not been started");
    if (on_gpu(stream))
        TRY(IN_CONTEXT(stream->device, record(stream, timer, mark)));
    else
        clock_gettime(CLOCK_MONOTONIC, &timer->times[mark]);
    timer->marks = mark + 1;
    return SATOM_OK;
}

satom_status satom_timer_start(satom_stream *stream, satom_timer *timer) {
    return set_mark(stream, timer, START);
}

satom_status satom_timer_stop(satom_stream *stream, satom_timer *timer) {
    return set_mark(stream, timer, STOP);
}

static satom_status read_events(const satom_timer *timer, double *seconds) {
    float milliseconds;
    TRY(satom_check_context(timer->device, "timer", timer->context_id));
    for (int mark = START; mark < MARKS; ++mark)
        TRY(CUDA(cuEventSynchronize, timer->events[mark]));
    TRY(CUDA(cuEventElapsedTime, &milliseconds, timer->events[START], timer->events[STOP]));
    *seconds = milliseconds * 1e-3;
    return SATOM_OK;
}

satom_status satom_timer_read(const satom_timer *timer, double *seconds) {
    REQUIRE(timer);
    REQUIRE(seconds);
    if (timer->marks < MARKS)
        return INVALID("the timer has not been %s", timer->marks ? "stopped" : "started");
    if (is_gpu(timer->device))
        return IN_CONTEXT(timer->device, read_events(timer, seconds));
    const struct timespec start = timer->times[START], stop = timer->times[STOP];
    *seconds = (double)(stop.tv_sec - start.tv_sec) + (double)(stop.tv_nsec - start.tv_nsec) * 1e-9;
    return SATOM_OK;
}
