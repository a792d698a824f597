/* gpu-values MODULE...: runs every kernel of each PTX or cubin file as the case that it is named
 * for, in global and in shared memory. SATOM_SEEDS says how many seeds a divergent kernel gets. */
#include "harness/divergence.h"
#include "harness/gpu.h"

#include <cuda.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { WATCHDOG_SECONDS = 10, STACK_BYTES = 4096 };

static const char *doing = "start-up";
static satom_stream *stream;
static uint64_t seeds = 1;

static void give_up(const char *call, const char *why) {
    printf("%s: %s: %s\n", doing, call, why);
    exit(1);
}

static void check(CUresult result, const char *call) {
    const char *why = "unknown error";
    if (result == CUDA_SUCCESS)
        return;
    cuGetErrorString(result, &why);
    give_up(call, why);
}
#define CHECK(call) check(call, #call)
#define CHECK_SATOM(call) ((call) == SATOM_OK ? (void)0 : give_up(#call, satom_error_message()))

/* Names the case that hangs, and leaves without waiting for it. */
static void report_hang(int signal) {
    static const char why[] = ": the kernel does not finish\n";
    (void)signal;
    (void)!write(STDOUT_FILENO, doing, strlen(doing));
    (void)!write(STDOUT_FILENO, why, sizeof why - 1);
    _exit(1);
}

static bool kernel_passes(CUfunction kernel) {
    struct test_case test;
    struct complaint complaint = {""};
    CHECK(cuFuncGetName(&doing, kernel));
    CHECK(cuFuncLoad(kernel));
    if (!parse_case(doing, &test))
        return false;
    alarm(WATCHDOG_SECONDS);
    if (!test.divergent)
        CHECK_SATOM(check_on_gpu(&test, stream, kernel, &complaint));
    for (uint64_t seed = 0; test.divergent && seed < seeds && !*complaint.text; ++seed) {
        CHECK_SATOM(check_divergent(&test, stream, kernel, seed, &complaint));
        alarm(WATCHDOG_SECONDS);
    }
    alarm(0);
    if (*complaint.text)
        printf("%s: %s\n", test.name, complaint.text);
    return !*complaint.text;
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
    satom_device *gpu;
    CHECK(cuInit(0));
    CHECK(cuDeviceGet(&device, 0));
    CHECK(cuDevicePrimaryCtxRetain(&context, device));
    CHECK(cuCtxSetCurrent(context));
    /* The driver cannot size the stack of a kernel that recurses, and -G has large frames. */
    CHECK(cuCtxSetLimit(CU_LIMIT_STACK_SIZE, STACK_BYTES));
    CHECK_SATOM(satom_device_open("cuda:0", &gpu));
    CHECK_SATOM(satom_stream_create(gpu, &stream));
    const char *wanted = getenv("SATOM_SEEDS");
    if (wanted)
        seeds = strtoull(wanted, NULL, 10);
    setvbuf(stdout, NULL, _IOLBF, 0);
    signal(SIGALRM, report_hang);
    bool right = argc > 1;
    for (int i = 1; i < argc; ++i)
        right &= module_passes(argv[i]);
    return !right;
}
