/* opencl-values PLATFORM OPTIONS FILE CASE...: puts the file's subjects through the value harness,
 * in global and in local memory. The file is made from subjects.cl, with the cases in this order.
 */
#include "harness/scenarios.h"
#include "program.h"

#include <stdio.h>
#include <string.h>

enum { GRID_THREADS = 4 * BLOCK_THREADS, STEP_BUFFER_BYTES = 1 << 20 };

static struct program program;
static cl_kernel in_global, in_local;
static cl_mem arena, steps, arrivals;

static void run(const struct workload *workload, void *index) {
    static const unsigned none = 0;
    const size_t step_bytes = sizeof(struct step) * workload->threads * workload->rounds;
    cl_kernel kernel = workload->in_shared ? in_local : in_global;
    write_buffer(program, arena, workload->arena, ARENA_BYTES);
    write_buffer(program, steps, workload->steps, step_bytes);
    write_buffer(program, arrivals, &none, sizeof none);
    CHECK(clSetKernelArg(kernel, 0, sizeof(cl_mem), &arena));
    CHECK(clSetKernelArg(kernel, 1, sizeof(cl_mem), &steps));
    CHECK(clSetKernelArg(kernel, 2, sizeof(cl_mem), &arrivals));
    CHECK(clSetKernelArg(kernel, 3, sizeof workload->rounds, &workload->rounds));
    CHECK(clSetKernelArg(kernel, 4, sizeof(int), index));
    launch(program, kernel, workload->threads, BLOCK_THREADS);
    read_buffer(program, arena, workload->arena, ARENA_BYTES);
    read_buffer(program, steps, workload->steps, step_bytes);
}

static bool case_passes(const char *name, int index, bool nvidia) {
    struct test_case test;
    if (!parse_case(name, &test))
        return false;
    const struct runner global = {.run = run,
                                  .subject = &index,
                                  .threads = test.one_block ? BLOCK_THREADS : GRID_THREADS,
                                  .flushes_f32_add = nvidia && !test.one_thread};
    const struct runner local = {
        .run = run, .subject = &index, .threads = BLOCK_THREADS, .in_shared = true};
    return (!test.allows_global || passes_scenarios(&test, &global)) &&
           (!test.allows_shared || passes_scenarios(&test, &local));
}

int main(int argc, char **argv) {
    if (argc < 5)
        return 2;
    program = build_program(argv[1], argv[2], argv[3]);
    in_global = kernel_named(program, "in_global");
    in_local = kernel_named(program, "in_local");
    arena = new_buffer(program, ARENA_BYTES);
    steps = new_buffer(program, STEP_BUFFER_BYTES);
    arrivals = new_buffer(program, sizeof(unsigned));

    const int cases = argc - 4;
    int right = 0;
    for (int i = 0; i < cases; ++i)
        right += case_passes(argv[4 + i], i, strstr(argv[1], "NVIDIA") != NULL);
    printf("%d cases right, %d wrong\n", right, cases - right);
    return right != cases;
}
