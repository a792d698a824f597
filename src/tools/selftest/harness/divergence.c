#include "divergence.h"

#include "../module.h"
#include "operands.h"
#include "runtime/device.h"
#include "verify.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { BLOCKS = 48, HALF = DIVERGENT_BYTES / 2, MOST_WORDS = 4 };

/* Warps that are partial and alone, partial beside others, and whole. */
static const unsigned BLOCK_SIZES[] = {27, 45, DIVERGENT_THREADS};

/* The first half of the cells is in global memory and the second in shared, or all are in one. */
static unsigned choose_shared_from(const struct test_case *test, uint64_t *seed) {
    const unsigned choices[] = {0, HALF, HALF, DIVERGENT_BYTES};
    return !test->allows_global   ? 0
           : !test->allows_shared ? DIVERGENT_BYTES
                                  : choices[next_random(seed) % 4];
}

/* Lanes keep to a word by their number, in runs of a seeded length, or pick one for each step. */
static void plan(const struct test_case *test, unsigned threads, uint64_t *seed,
                 struct divergent_workload *workload) {
    const unsigned bytes = SATOM_BYTES(test->type), word_bytes = bytes < 4 ? 4 : bytes;
    const unsigned words = 1 + next_random(seed) % MOST_WORDS, run = next_random(seed) % 12;
    const unsigned steps = threads * DIVERGENT_ROUNDS;
    /* Without the old values, only operations that commute can be checked. */
    const bool has_rival = rival_of(test->op) != test->op && test->has_result;
    workload->seed = (unsigned)next_random(seed);
    workload->shared_from = choose_shared_from(test, seed);
    for (unsigned offset = 0; offset < DIVERGENT_BYTES; offset += bytes) {
        const bits start = contended_start(test, seed);
        memcpy((char *)workload->cells + offset, &start, bytes);
    }
    for (unsigned i = 0; i < steps; ++i) {
        const unsigned word = (run ? i % threads / run : next_random(seed)) % words;
        const unsigned place = next_random(seed) % (word_bytes / bytes) * bytes;
        workload->steps[i] = subject_step(word % 2 * HALF + word / 2 * word_bytes + place,
                                          contended_operand(test, steps, seed),
                                          contended_operand(test, steps, seed));
        if (has_rival && next_random(seed) % 3 == 0)
            workload->steps[i].kind = STEP_RIVAL;
    }
}

static bool passes(const struct test_case *test, unsigned threads, const void *cells_before,
                   struct divergent_workload *workload, struct complaint *complaint) {
    unsigned taken = 0;
    for (unsigned i = 0; i < threads * DIVERGENT_ROUNDS; ++i) {
        taken += workload->steps[i].taken;
        if (!workload->steps[i].taken)
            workload->steps[i].kind = STEP_IDLE;
    }
    if (taken < threads)
        return complain(complaint, "only %u steps were taken", taken);

    unsigned char before[ARENA_BYTES] = {0}, after[ARENA_BYTES] = {0};
    memcpy(before, cells_before, DIVERGENT_BYTES);
    memcpy(after, workload->cells, DIVERGENT_BYTES);
    const struct workload finished = {after, workload->steps, threads, DIVERGENT_ROUNDS, 0};
    /* No contended operand of a plain add is small enough to be flushed. */
    return verify(test, &finished, before, false, complaint);
}

static satom_status run_workloads(satom_stream *stream, void *kernel, unsigned threads,
                                  struct divergent_workload *workloads,
                                  struct divergent_workload *on_gpu) {
    TRY(satom_copy(stream, on_gpu, workloads, BLOCKS * sizeof *workloads));
    TRY(gpu_launch(stream, kernel, BLOCKS, threads, 0, (void *)&on_gpu));
    TRY(satom_copy(stream, workloads, on_gpu, BLOCKS * sizeof *workloads));
    return satom_stream_wait(stream);
}

satom_status check_divergent(const struct test_case *test, satom_stream *stream, void *kernel,
                             uint64_t seed, struct complaint *complaint) {
    static struct divergent_workload workloads[BLOCKS];
    static unsigned char cells_before[BLOCKS][DIVERGENT_BYTES];
    uint64_t state = seed ^ seed_from(test->name);
    void *on_gpu;
    TRY(satom_stream_alloc(stream, sizeof workloads, &on_gpu));
    satom_status status = SATOM_OK;
    bool right = true;
    for (size_t i = 0; right && i < sizeof BLOCK_SIZES / sizeof *BLOCK_SIZES; ++i) {
        const unsigned threads = BLOCK_SIZES[i];
        for (int block = 0; block < BLOCKS; ++block) {
            plan(test, threads, &state, &workloads[block]);
            memcpy(cells_before[block], workloads[block].cells, DIVERGENT_BYTES);
        }
        status = run_workloads(stream, kernel, threads, workloads, on_gpu);
        right = status == SATOM_OK;
        for (int block = 0; right && block < BLOCKS; ++block)
            right = passes(test, threads, cells_before[block], &workloads[block], complaint) ||
                    complain(complaint, ", in block %d of %u divergent threads, with seed %" PRIu64,
                             block, threads, seed);
    }
    satom_stream_free(stream, on_gpu);
    return status;
}
