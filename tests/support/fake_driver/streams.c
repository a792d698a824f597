/* Streams, events and graphs. Work is done as it is submitted, but a stream that follows a
 * cuStreamWaitValue32 counts as busy until that word is set. Every capture is in the global mode.
 */
#include "driver.h"

enum { MAX_STREAMS = 4096, MAX_NODES = 256 };

typedef struct user_object {
    handle self;
    void *data;
    void (*destroy)(void *);
    unsigned references;
} user_object;

/* It is its own executable graph. */
typedef struct graph {
    handle self;
    unsigned long long id;
    bool is_invalid;
    int references, node_count, object_count;
    work nodes[MAX_NODES];
    user_object *objects[MAX_NODES];
} graph;

/* A stream, or an event, which is a copy of a stream's state. */
typedef struct queue {
    handle self;
    bool is_blocking;
    graph *capture;
    const _Atomic uint32_t *gate;
} queue;

static queue *streams[MAX_STREAMS], legacy;
static int stream_count, captures;
static _Thread_local int capture_mode;

static queue *stream_of(void *stream) {
    static _Thread_local queue per_thread;
    if ((uintptr_t)stream == SATOM_CU_STREAM_PER_THREAD)
        return &per_thread;
    if (stream)
        check_handle(stream);
    return stream ? stream : &legacy;
}

static bool is_busy(const queue *q) {
    return q->gate && !*q->gate;
}

static void wait_for(const queue *stream) {
    while (is_busy(stream))
        sleep_unlocked(1000000);
}

void wait_for_all_streams(void) {
    trace("wait");
    for (int i = 0; i < stream_count; ++i)
        wait_for(streams[i]);
}

static int invalidate(graph *capture, int error) {
    capture->is_invalid = true;
    return error;
}

int forbidden_call(void) {
    int result = 0;
    for (int i = 0; i < stream_count; ++i)
        if (streams[i]->capture)
            result = invalidate(streams[i]->capture, CAPTURE_UNSUPPORTED);
    return result;
}

int unsafe_call(void) {
    return capture_mode == SATOM_CU_STREAM_CAPTURE_MODE_RELAXED ? 0 : forbidden_call();
}

/* The capture that the legacy stream would come to depend on. */
static graph *implied_by(const queue *stream) {
    for (int i = 0; i < stream_count && stream == &legacy; ++i)
        if (streams[i]->is_blocking && streams[i]->capture)
            return streams[i]->capture;
    return NULL;
}

static int use(const queue *stream) {
    if (implied_by(stream))
        return invalidate(implied_by(stream), SATOM_CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
    return stream->capture && stream->capture->is_invalid ? CAPTURE_INVALIDATED : 0;
}

bool is_captured(void *stream) {
    return stream_of(stream)->capture != NULL;
}

bool would_join_capture(void *stream) {
    return implied_by(stream_of(stream)) != NULL;
}

static void perform(work what) {
    if (what.module)
        check_handle(what.module);
    expect(!is_freed(what.to) && !is_freed(what.from), "memory is used after it was freed");
    if (what.from)
        memcpy(what.to, what.from, what.bytes);
    else if (what.to)
        memset(what.to, what.byte, what.bytes);
}

int submit(void *stream, work what) {
    if (current_gpu() < 0)
        return INVALID_CONTEXT;
    PASS(use(stream_of(stream)));
    graph *capture = stream_of(stream)->capture;
    expect(!capture || capture->node_count < MAX_NODES, "the graph is too large");
    if (capture)
        capture->nodes[capture->node_count++] = what;
    else
        perform(what);
    return 0;
}

static int destroy(handle *object) {
    LOCKED;
    check_handle(object);
    object->is_destroyed = true;
    return 0;
}

static void release(user_object *object, unsigned references) {
    object->references -= references;
    if (object->references == 0)
        object->destroy(object->data);
}

static int release_graph(graph *done) {
    LOCKED;
    if (--done->references == 0)
        while (done->object_count)
            release(done->objects[--done->object_count], 1);
    return 0;
}

/* NOLINTBEGIN(misc-unused-parameters) */
DRIVER cuStreamCreate(queue **stream, unsigned flags) {
    LOCKED;
    expect(stream_count < MAX_STREAMS, "there are too many streams");
    *stream = streams[stream_count++] = new_handle(sizeof(queue));
    (*stream)->is_blocking = !(flags & SATOM_CU_STREAM_NON_BLOCKING);
    return 0;
}

static int query(const queue *q, int if_captured) {
    if (q->capture)
        return invalidate(q->capture, if_captured);
    PASS(use(q));
    PASS(unsafe_call());
    return is_busy(q) ? SATOM_CUDA_ERROR_NOT_READY : 0;
}

DRIVER cuStreamQuery(void *stream) {
    LOCKED;
    return query(stream_of(stream), CAPTURE_UNSUPPORTED);
}

DRIVER cuStreamSynchronize(void *stream) {
    LOCKED;
    sleep_unlocked(setting("FAKE_WAIT_NS", 0));
    if (!is_captured(stream))
        wait_for(stream_of(stream));
    return query(stream_of(stream), CAPTURE_UNSUPPORTED);
}

DRIVER cuStreamWaitValue32_v2(void *stream, const _Atomic uint32_t *gate, uint32_t value, int how) {
    LOCKED;
    stream_of(stream)->gate = gate;
    return 0;
}

DRIVER cuEventCreate(queue **event, unsigned flags) {
    LOCKED;
    *event = new_handle(sizeof(queue));
    return 0;
}

DRIVER cuEventRecord(queue *event, void *stream) {
    LOCKED;
    check_handle(event);
    PASS(use(stream_of(stream)));
    event->capture = stream_of(stream)->capture;
    event->gate = stream_of(stream)->gate;
    return 0;
}

DRIVER cuEventQuery(const queue *event) {
    LOCKED;
    check_handle(event);
    return query(event, CAPTURED_EVENT);
}

DRIVER cuEventSynchronize(const queue *event) {
    LOCKED;
    check_handle(event);
    wait_for(event);
    return query(event, CAPTURED_EVENT);
}

DRIVER cuEventElapsedTime(float *milliseconds, const queue *start, const queue *stop) {
    LOCKED;
    check_handle(start);
    check_handle(stop);
    PASS(query(start, CAPTURED_EVENT));
    *milliseconds = 1;
    return query(stop, CAPTURED_EVENT);
}

DRIVER cuStreamWaitEvent(void *stream, const queue *event, unsigned flags) {
    LOCKED;
    queue *waiter = stream_of(stream);
    check_handle(event);
    PASS(use(waiter));
    if (waiter->capture && waiter->capture != event->capture)
        return invalidate(waiter->capture, CAPTURE_ISOLATION);
    waiter->capture = event->capture;
    if (is_busy(event))
        waiter->gate = event->gate;
    return 0;
}

DRIVER cuThreadExchangeStreamCaptureMode(int *mode) {
    const int old = capture_mode;
    capture_mode = *mode;
    *mode = old;
    return 0;
}

DRIVER cuStreamBeginCapture_v2(queue *stream, int mode) {
    LOCKED;
    stream->capture = new_handle(sizeof(graph));
    stream->capture->id = ++captures;
    stream->capture->references = 1;
    return 0;
}

DRIVER cuStreamGetCaptureInfo_v2(void *stream, int *state, unsigned long long *id, graph **into,
                                 void ***dependencies, size_t *dependency_count) {
    LOCKED;
    if (would_join_capture(stream))
        return SATOM_CUDA_ERROR_STREAM_CAPTURE_IMPLICIT;
    graph *capture = stream_of(stream)->capture;
    *state = !capture              ? SATOM_CU_STREAM_CAPTURE_STATUS_NONE
             : capture->is_invalid ? SATOM_CU_STREAM_CAPTURE_STATUS_INVALIDATED
                                   : SATOM_CU_STREAM_CAPTURE_STATUS_ACTIVE;
    if (capture && id)
        *id = capture->id;
    if (capture && into)
        *into = capture;
    return 0;
}

DRIVER cuStreamEndCapture(queue *stream, graph **captured) {
    LOCKED;
    *captured = stream->capture;
    for (int i = 0; i < stream_count; ++i)
        if (streams[i]->capture == *captured)
            streams[i]->capture = NULL;
    return (*captured)->is_invalid ? CAPTURE_INVALIDATED : 0;
}

DRIVER cuGraphInstantiateWithFlags(graph **executable, graph *captured, unsigned long long flags) {
    LOCKED;
    ++captured->references;
    *executable = captured;
    return 0;
}

DRIVER cuGraphLaunch(const graph *executable, void *stream) {
    LOCKED;
    for (int i = 0; i < executable->node_count; ++i)
        PASS(submit(stream, executable->nodes[i]));
    return 0;
}

DRIVER cuUserObjectCreate(user_object **object, void *data, void (*destructor)(void *),
                          unsigned references, unsigned flags) {
    LOCKED;
    *object = new_handle(sizeof(user_object));
    **object = (user_object){(*object)->self, data, destructor, references};
    return 0;
}

DRIVER cuUserObjectRelease(user_object *object, unsigned references) {
    LOCKED;
    release(object, references);
    return 0;
}

DRIVER cuGraphRetainUserObject(graph *owner, user_object *object, unsigned count, unsigned flags) {
    LOCKED;
    if (count != 1 || flags != 0 || owner->object_count == MAX_NODES)
        return NOT_SUPPORTED;
    ++object->references;
    owner->objects[owner->object_count++] = object;
    return 0;
}

/* clang-format off */
DRIVER cuStreamDestroy_v2(handle *stream) { return destroy(stream); }
DRIVER cuEventDestroy_v2(handle *event) { return destroy(event); }
DRIVER cuGraphDestroy(graph *captured) { return release_graph(captured); }
DRIVER cuGraphExecDestroy(graph *executable) { return release_graph(executable); }
/* clang-format on */
/* NOLINTEND(misc-unused-parameters) */
