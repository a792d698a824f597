/* The host's side of the GPU's tests. */
#include "launch.h"
#include "litmus.h"

#include "runtime/device.h"

#include <string.h>

enum { SHAPE_ROUNDS = 128 };

extern const struct gpu_image satom_litmus_image;

/* One call of `play`. */
struct session {
    satom_stream *stream;
    void *kernel, *judge;
    unsigned roles;
    bool ordered;
    bool spans_both; /* then a busy CPU may miss the whole round */
    struct round_setup now;
    struct receipts on_cpu;
};

static size_t memory_bytes(const struct session *s) {
    return sizeof(unsigned) * (WORDS_PER_INSTANCE + 1) * s->now.instances;
}

static satom_status launch(struct session *s, void *kernel, unsigned threads) {
    return gpu_launch(s->stream, kernel, threads / LANES, LANES, 0, &s->now);
}

/* Each play_ function queues one or more rounds. */
static satom_status play_idiom(struct session *s) {
    ++s->now.number;
    TRY(satom_fill(s->stream, s->now.memory, 0, memory_bytes(s)));
    return launch(s, s->kernel, s->now.instances * s->roles);
}

static satom_status play_shape(struct session *s) {
    for (int i = 0; i < SHAPE_ROUNDS; ++i) {
        TRY(play_idiom(s));
        TRY(launch(s, s->judge, s->now.instances));
    }
    return SATOM_OK;
}

static satom_status open_mailboxes(struct session *s) {
    s->spans_both = true;
    memset(s->now.boxes, 0, sizeof *s->now.boxes);
    return launch(s, s->kernel, MAILBOXES);
}

static bool gpu_is_busy(const struct session *s) {
    return satom_driver.cuStreamQuery(s->stream->native) == SATOM_CUDA_ERROR_NOT_READY;
}

static satom_status play_receiver(struct session *s) {
    unsigned last[MAILBOXES] = {0};
    TRY(open_mailboxes(s));
    while (gpu_is_busy(s))
        for (unsigned box = 0; box < MAILBOXES; ++box)
            receive_message(s->now.boxes, box, &last[box], &s->on_cpu, s->ordered);
    return SATOM_OK;
}

static satom_status play_sender(struct session *s) {
    TRY(open_mailboxes(s));
    for (unsigned message = 1; gpu_is_busy(s); ++message)
        for (unsigned box = 0; box < MAILBOXES; ++box)
            send_message(s->now.boxes, box, message, s->ordered);
    return SATOM_OK;
}

struct test {
    const char *name;
    satom_status (*play)(struct session *);
    unsigned roles;
    const char *ordered, *twin;
};

#define PROGRAM(id, title, host, roles, program)                                                   \
    {title, play_##host, roles, #id "_ordered", #id "_twin"},
static const struct test programs[] = {LITMUS_PROGRAMS(PROGRAM)};

/* The shapes come first. */
static struct test test_numbered(int number) {
    if (number >= shape_test_count())
        return programs[number - shape_test_count()];
    const struct shape_test *shape = shape_test_numbered(number);
    return (struct test){shape->name, play_shape, shape->roles, "shape_ordered", "shape_twin"};
}

static satom_status play_and_count(const struct test *test, struct session *s,
                                   struct litmus_count *count) {
    struct tally on_gpu;
    TRY(satom_stream_alloc(s->stream, memory_bytes(s), (void **)&s->now.memory));
    TRY(satom_stream_alloc(s->stream, sizeof on_gpu, (void **)&s->now.totals));
    TRY(satom_fill(s->stream, s->now.totals, 0, sizeof on_gpu));
    TRY(test->play(s));
    TRY(satom_copy(s->stream, &on_gpu, s->now.totals, sizeof on_gpu));
    TRY(satom_stream_wait(s->stream));
    count->instances += on_gpu.instances + s->on_cpu.fresh;
    count->weak += on_gpu.weak + s->on_cpu.stale;
    count->stalled |= on_gpu.stalls != 0 || (on_gpu.instances == 0 && !s->spans_both);
    return SATOM_OK;
}

static satom_status play_in_context(const struct litmus_suite *suite, int number, bool ordered,
                                    struct litmus_count *count) {
    const struct gpu_module *kernels = &suite->kernels;
    const struct test test = test_numbered(number);
    struct session s = {.stream = kernels->stream,
                        .roles = test.roles,
                        .ordered = ordered,
                        .now = {.boxes = suite->boxes, .shape_test = number}};
    TRY(gpu_find_kernel(kernels, ordered ? test.ordered : test.twin, &s.kernel));
    TRY(gpu_find_kernel(kernels, "shape_judge", &s.judge));

    /* With at most one group for each processor, all of a round's blocks are resident at once. */
    s.now.instances = LANES;
    while (2 * s.now.instances / LANES <= (unsigned)s.stream->device->info.processors)
        s.now.instances *= 2;
    /* Carries on from the last call, so that the layouts keep changing. */
    s.now.number = (unsigned)(count->instances / s.now.instances);

    const satom_status status = play_and_count(&test, &s, count);
    satom_stream_free(s.stream, s.now.memory);
    satom_stream_free(s.stream, s.now.totals);
    return status;
}

static satom_status play(const struct litmus_suite *suite, int test, bool ordered,
                         struct litmus_count *count) {
    return IN_CONTEXT(suite->kernels.stream->device, play_in_context(suite, test, ordered, count));
}

static const char *name(int test) {
    return test_numbered(test).name;
}

satom_status litmus_gpu_suite(satom_stream *stream, struct litmus_suite *suite) {
    *suite = (struct litmus_suite){.tests = shape_test_count() +
                                            (int)(sizeof programs / sizeof *programs),
                                   .name = name,
                                   .play = play};
    TRY(gpu_load_module(stream, &satom_litmus_image, &suite->kernels));
    return IN_CONTEXT(stream->device, CUDA(cuMemHostAlloc, (void **)&suite->boxes,
                                           sizeof *suite->boxes, SATOM_CU_MEMHOSTALLOC_DEVICEMAP));
}
