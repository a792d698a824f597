/* gpu-values MODULE...: runs every kernel of each PTX or cubin file as the case that it is named
 * for, in global and in shared memory. */
#include "harness/scenarios.h"

#include <cuda.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { GRID_THREADS = 4 * BLOCK_THREADS, STEP_BUFFER_BYTES = 1 << 20, PATIENCE_SECONDS = 8 };

static const char *doing = "start-up";
static CUdeviceptr device_arena, device_steps;

static void check(CUresult result, const char *call) {
    const char *why = "unknown error";
    if (result == CUDA_SUCCESS)
        return;
    cuGetErrorString(result, &why);
    printf("%s: %s: %s\n", doing, call, why);
    exit(1);
}
#define CHECK(call) check(call, #call)

/* Names the case that hangs, and leaves without waiting for it. */
static void await_kernel(void) {
    for (const time_t start = time(NULL); cuStreamQuery(NULL) == CUDA_ERROR_NOT_READY;) {
        if (time(NULL) - start > PATIENCE_SECONDS) {
            printf("%s: the kernel does not finish\n", doing);
            fflush(stdout);
            _Exit(1);
        }
    }
}

static void run(const struct job *job, void *kernel) {
    const size_t step_bytes = sizeof(struct step) * job->threads * job->rounds;
    struct job on_device = *job;
    /* NOLINTBEGIN(performance-no-int-to-ptr): the driver API holds device pointers as integers */
    on_device.arena = (unsigned char *)device_arena;
    on_device.steps = (struct step *)device_steps;
    /* NOLINTEND(performance-no-int-to-ptr) */
    CHECK(cuMemcpyHtoD(device_arena, job->arena, ARENA_BYTES));
    CHECK(cuMemcpyHtoD(device_steps, job->steps, step_bytes));
    CHECK(cuLaunchKernel(kernel, job->threads / BLOCK_THREADS, 1, 1, BLOCK_THREADS, 1, 1,
                         ARENA_BYTES, NULL, (void *[]){&on_device}, NULL));
    await_kernel();
    CHECK(cuMemcpyDtoH(job->arena, device_arena, ARENA_BYTES));
    CHECK(cuMemcpyDtoH(job->steps, device_steps, step_bytes));
}

static bool kernel_passes(CUfunction kernel) {
    struct test_case test;
    CHECK(cuFuncGetName(&doing, kernel));
    CHECK(cuFuncLoad(kernel));
    if (!parse_case(doing, &test))
        return false;
    const struct runner in_global = {run, kernel, test.one_block ? BLOCK_THREADS : GRID_THREADS,
                                     .flushes_f32_add = !test.one_thread};
    const struct runner in_shared = {run, kernel, BLOCK_THREADS, .in_shared = true};
    return (!test.allows_global || passes_scenarios(&test, &in_global)) &&
           (!test.allows_shared || passes_scenarios(&test, &in_shared));
}

static bool module_passes(const char *path) {
    CUmodule module;
    unsigned count, right = 0;
    doing = path;
    CHECK(cuModuleLoad(&module, path));
    CHECK(cuModuleGetFunctionCount(&count, module));
    CUfunction *kernels = (CUfunction *)calloc(count + 1, sizeof(CUfunction));
    CHECK(cuModuleEnumerateFunctions(kernels, count, module));
    for (unsigned i = 0; i < count; ++i)
        right += kernel_passes(kernels[i]);
    free((void *)kernels);
    doing = path;
    CHECK(cuModuleUnload(module));
    printf("%s: %u cases right, %u wrong\n", path, right, count - right);
    return right == count && count > 0;
}

int main(int argc, char **argv) {
    CUdevice device;
    CUcontext context;
    CHECK(cuInit(0));
    CHECK(cuDeviceGet(&device, 0));
    CHECK(cuDevicePrimaryCtxRetain(&context, device));
    CHECK(cuCtxSetCurrent(context));
    CHECK(cuMemAlloc(&device_arena, ARENA_BYTES));
    CHECK(cuMemAlloc(&device_steps, STEP_BUFFER_BYTES));
    bool right = argc > 1;
    for (int i = 1; i < argc; ++i)
        right &= module_passes(argv[i]);
    return !right;
}
