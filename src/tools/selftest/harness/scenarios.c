#include "scenarios.h"

#include "operands.h"
#include "verify.h"

#include <stdio.h>
#include <string.h>

enum { VALUE_STEPS = ARENA_BYTES / sizeof(satom_u128), CONTENDED_STEPS = 4096 };

struct plan {
    const struct test_case *test;
    struct workload workload;
    uint64_t seed;
};

static void set_cell(struct plan *plan, unsigned offset, bits value) {
    memcpy(plan->workload.arena + offset, &value, SATOM_BYTES(plan->test->type));
}

/* Every pair of edge values, then random ones. Each has its own cell, and the cells are packed. */
static void plan_values(struct plan *plan) {
    const int type = plan->test->type;
    plan->workload.threads =
        plan->workload.threads < VALUE_STEPS ? plan->workload.threads : VALUE_STEPS;
    plan->workload.rounds = VALUE_STEPS / plan->workload.threads;
    for (unsigned i = 0; i < VALUE_STEPS; ++i) {
        const bool edge = i < EDGE_VALUES * EDGE_VALUES;
        const bits cell = edge ? edge_value(type, i) : random_value(type, &plan->seed);
        bits operand = edge ? edge_value(type, i / EDGE_VALUES) : random_value(type, &plan->seed);
        /* Floats that are close in size are the ones that round and cancel. */
        if (!edge && i % 2)
            operand = cell ^ (operand & all_ones(type) >> 5);
        const bits one_bit = (bits)1 << (i & (8 * SATOM_BYTES(type) - 1));
        set_cell(plan, i * SATOM_BYTES(type), cell);
        plan->workload.steps[i] =
            subject_step(i * SATOM_BYTES(type), operand, i % 3 ? cell : cell ^ one_bit);
    }
}

/* Random steps on `cells` cells, `stride` bytes apart. One step in `idle` is left out. */
static void plan_contention(struct plan *plan, unsigned cells, unsigned stride, unsigned idle) {
    plan->workload.rounds = CONTENDED_STEPS / plan->workload.threads;
    for (unsigned cell = 0; cell < cells; ++cell)
        set_cell(plan, cell * stride, contended_start(plan->test, &plan->seed));
    for (unsigned i = 0; i < CONTENDED_STEPS; ++i) {
        const unsigned offset = (unsigned)(next_random(&plan->seed) % cells) * stride;
        const bits operand = contended_operand(plan->test, CONTENDED_STEPS / cells, &plan->seed);
        const bits expected = contended_operand(plan->test, CONTENDED_STEPS / cells, &plan->seed);
        plan->workload.steps[i] = subject_step(offset, operand, expected);
        if (next_random(&plan->seed) % idle == 0)
            plan->workload.steps[i].kind = STEP_IDLE;
    }
}

static void plan_one_cell(struct plan *plan) {
    plan_contention(plan, 1, 0, 64);
}

/* Lanes of a divergent warp meet on several words, and on every cell of a word. */
static void plan_packed_cells(struct plan *plan) {
    plan_contention(plan, 11, SATOM_BYTES(plan->test->type), 3);
}

/* Word k has its cell at the k-th position. The first thread of each warp, or of four CPU threads,
 * keeps writing its share of the other bytes. */
static void plan_neighbours(struct plan *plan) {
    const unsigned bytes = SATOM_BYTES(plan->test->type), words = bytes == 1 ? 4 : 2;
    const unsigned threads = plan->workload.threads, spacing = threads < 32 ? 4 : 32;
    const unsigned writers = threads / spacing < words ? threads / spacing : words;
    plan_contention(plan, words, 4 + bytes, 5);
    for (unsigned round = 0; round < plan->workload.rounds; ++round) {
        for (unsigned writer = 0; writer < writers; ++writer) {
            const unsigned word = writers == words ? writer : round % words;
            const unsigned byte = (word * bytes + bytes + round / words % (4 - bytes)) % 4;
            struct step *step = &plan->workload.steps[round * threads + writer * spacing];
            *step = subject_step(4 * word + byte, next_random(&plan->seed), 0);
            step->kind = STEP_NEIGHBOUR;
        }
    }
}

static bool passes(const struct test_case *test, const struct runner *runner, const char *scenario,
                   void (*lay_out)(struct plan *), struct complaint *complaint) {
    static _Alignas(16) unsigned char arena[ARENA_BYTES], before[ARENA_BYTES];
    static struct step steps[CONTENDED_STEPS];
    struct plan plan = {
        test, {arena, steps, runner->threads, 0, runner->in_shared}, seed_from(test->name)};
    for (size_t i = 0; i < ARENA_BYTES; i += sizeof plan.seed)
        memcpy(arena + i, &(uint64_t){next_random(&plan.seed)}, sizeof plan.seed);

    lay_out(&plan);
    memcpy(before, arena, ARENA_BYTES);
    runner->run(&plan.workload, runner->subject);
    const bool flushes = runner->flushes_f32_add && SATOM_COMPONENT_TYPE(test->type) == SATOM_F32;
    return verify(test, &plan.workload, before, flushes, complaint) ||
           complain(complaint, ", in the scenario '%s'%s", scenario,
                    runner->in_shared ? ", in shared memory" : "");
}

bool check_scenarios(const struct test_case *test, const struct runner *runner,
                     struct complaint *complaint) {
    if (!passes(test, runner, "values", plan_values, complaint))
        return false;
    return test->one_thread ||
           (passes(test, runner, "one cell", plan_one_cell, complaint) &&
            passes(test, runner, "packed cells", plan_packed_cells, complaint) &&
            (SATOM_BYTES(test->type) >= 4 ||
             passes(test, runner, "neighbours", plan_neighbours, complaint)));
}

bool passes_scenarios(const struct test_case *test, const struct runner *runner) {
    struct complaint complaint = {""};
    if (check_scenarios(test, runner, &complaint))
        return true;
    printf("%s: %s\n", test->name, complaint.text);
    return false;
}
