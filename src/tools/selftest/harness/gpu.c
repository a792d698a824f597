#include "gpu.h"

#include "../module.h"
#include "runtime/device.h"
#include "scenarios.h"

enum { GRID_THREADS = 4 * BLOCK_THREADS };

struct gpu_subject {
    satom_stream *stream;
    void *kernel;
    satom_status status; /* the first failure, after which nothing more runs */
};

static satom_status run_copy(const struct gpu_subject *subject, const struct workload *workload,
                             struct workload *copy) {
    satom_stream *stream = subject->stream;
    const size_t step_bytes = sizeof(struct step) * workload->threads * workload->rounds;
    TRY(satom_stream_alloc(stream, ARENA_BYTES + step_bytes, (void **)&copy->arena));
    copy->steps = (struct step *)(copy->arena + ARENA_BYTES);
    TRY(satom_copy(stream, copy->arena, workload->arena, ARENA_BYTES));
    TRY(satom_copy(stream, copy->steps, workload->steps, step_bytes));
    TRY(gpu_launch(stream, subject->kernel, workload->threads / BLOCK_THREADS, BLOCK_THREADS,
                   ARENA_BYTES, copy));
    TRY(satom_copy(stream, workload->arena, copy->arena, ARENA_BYTES));
    TRY(satom_copy(stream, workload->steps, copy->steps, step_bytes));
    return satom_stream_wait(stream);
}

static void run(const struct workload *workload, void *gpu_subject) {
    struct gpu_subject *subject = gpu_subject;
    if (subject->status != SATOM_OK)
        return;
    struct workload copy = *workload;
    copy.arena = NULL;
    subject->status = run_copy(subject, workload, &copy);
    satom_stream_free(subject->stream, copy.arena);
}

satom_status check_on_gpu(const struct test_case *test, satom_stream *stream, void *kernel,
                          struct complaint *complaint) {
    struct gpu_subject subject = {stream, kernel, SATOM_OK};
    const struct runner in_global = {run, &subject, test->one_block ? BLOCK_THREADS : GRID_THREADS,
                                     .flushes_f32_add = !test->one_thread};
    const struct runner in_shared = {run, &subject, BLOCK_THREADS, .in_shared = true};
    if ((!test->allows_global || check_scenarios(test, &in_global, complaint)) &&
        test->allows_shared)
        check_scenarios(test, &in_shared, complaint);
    return subject.status;
}
