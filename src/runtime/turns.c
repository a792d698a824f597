#include "turns.h"

/* Held and waiting turns, oldest first. The critical section guards them. */
static memory_turn *queue;
static unsigned queue_generation;

/* A forked child has none of the calls that were under way. */
static void lock_queue(void) {
    satom_enter_critical();
    if (queue_generation != satom_process_generation()) {
        queue_generation = satom_process_generation();
        queue = NULL;
    }
}

static bool overlap(memory_span a, memory_span b) {
    const uintptr_t a_at = (uintptr_t)a.start, b_at = (uintptr_t)b.start;
    return a.bytes && b.bytes && a_at < b_at + b.bytes && b_at < a_at + a.bytes;
}

static bool conflict(const memory_turn *a, const memory_turn *b) {
    if (a == b || (a->is_shared && b->is_shared))
        return false;
    for (int i = 0; i < SPANS_PER_TURN; ++i)
        for (int j = 0; j < SPANS_PER_TURN; ++j)
            if (overlap(a->spans[i], b->spans[j]))
                return true;
    return false;
}

typedef enum verdict { GO, WAIT, WOULD_DEADLOCK } verdict;

/* Calls go in the order of the queue. The exception is one made from within an interrupt check: it
 * overtakes the calls that are waiting, as they may be waiting for the call that it interrupted. */
static verdict try_to_hold(memory_turn *turn) {
    bool is_ahead = true, is_nested = false, meets_holder = false, meets_waiter = false;
    for (const memory_turn *other = queue; other; other = other->next) {
        is_ahead &= other != turn;
        const bool is_own = other != turn && pthread_equal(other->thread, turn->thread);
        is_nested |= is_own;
        if (!conflict(turn, other))
            continue;
        if (is_own && other->is_held)
            return WOULD_DEADLOCK;
        meets_holder |= other->is_held;
        meets_waiter |= is_ahead;
    }
    turn->is_held = !meets_holder && (is_nested || !meets_waiter);
    return turn->is_held ? GO : WAIT;
}

static satom_status wait_to_hold(memory_turn *turn) {
    interrupt_timer timer = {.stream = turn->stream};
    satom_status status = SATOM_OK;
    sem_t wake;
    sem_init(&wake, 0, 0);
    for (;;) {
        lock_queue();
        const bool is_over = status != SATOM_OK || try_to_hold(turn) == GO;
        turn->wake = is_over ? NULL : &wake;
        satom_leave_critical();
        if (is_over)
            return status;
        satom_await(&wake);
        status = satom_poll_interrupt(&timer);
    }
}

static satom_status follow_queued_writes(memory_turn *turn) {
    satom_device *device = turn->stream->device;
    for (int i = 0; i < SPANS_PER_TURN; ++i)
        satom_wait_for_other_gpus(device, turn->spans[i].start, turn->spans[i].bytes);
    if (!is_gpu(device))
        return SATOM_OK;
    /* Once for the whole turn, so that the entries within it cost no call of the driver. */
    if (satom_device_enter(device) != SATOM_OK)
        return SATOM_DEVICE_ERROR;
    turn->has_entered = true;
    for (int i = 0; i < SPANS_PER_TURN; ++i)
        TRY(satom_begin_gpu_write(turn->stream, turn->spans[i].start, turn->spans[i].bytes,
                                  &turn->writes[i]));
    return SATOM_OK;
}

satom_status satom_begin_turn(const satom_stream *stream, memory_turn *turn) {
    turn->stream = stream;
    turn->is_shared &= !stream || !on_gpu(stream);
    turn->thread = pthread_self();
    lock_queue();
    memory_turn **end = &queue;
    while (*end)
        end = &(*end)->next;
    *end = turn;
    const verdict first = try_to_hold(turn);
    satom_leave_critical();
    satom_status status = SATOM_OK;
    if (first == WAIT)
        status = wait_to_hold(turn);
    else if (first == WOULD_DEADLOCK)
        status = INVALID("the target is in use by the call that this one has interrupted");
    if (status == SATOM_OK && stream)
        status = follow_queued_writes(turn);
    return status == SATOM_OK ? status : satom_end_turn(turn, status);
}

satom_status satom_end_turn(memory_turn *turn, satom_status status) {
    for (int i = 0; i < SPANS_PER_TURN; ++i)
        status = satom_end_gpu_write(turn->stream, turn->writes[i], status);
    if (turn->has_entered)
        satom_device_leave(status);
    lock_queue();
    for (memory_turn **link = &queue; *link;) {
        memory_turn *other = *link;
        if (other->wake && conflict(turn, other))
            sem_post(other->wake);
        if (other == turn)
            *link = turn->next;
        else
            link = &other->next;
    }
    satom_leave_critical();
    return status;
}
