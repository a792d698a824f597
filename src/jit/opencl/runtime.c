#define _GNU_SOURCE /* pthread_setattr_default_np */
#include "runtime.h"
#include "jit/signals.h"
#include "jit/source.h"
#include "pocl_cache.h"
#include "room.h"
#include "runtime/symbols.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define HOW_TO_GET                                                                                 \
    "install PoCL, as with `apt install pocl-opencl-icd` or `conda install -c conda-forge pocl`"

enum { MAX_PLATFORMS = 32 };

opencl_runtime satom_opencl;

#define OPENCL_SYMBOL(result, name, ...) {#name, offsetof(opencl_runtime, name)},
static const symbol symbols[] = {OPENCL_FUNCTIONS(OPENCL_SYMBOL)};

static bool started_by_parent;

satom_status satom_opencl_check(int result, const char *call) {
    if (result == 0)
        return SATOM_OK;
    const bool memory =
        result == SATOM_CL_OUT_OF_HOST_MEMORY || result == SATOM_CL_OUT_OF_RESOURCES;
    return FAIL(memory ? SATOM_OUT_OF_MEMORY : SATOM_DEVICE_ERROR, "%s failed with OpenCL error %d",
                call, result);
}

/* Kernels are given the program's own pointers, with no OpenCL buffer around them. PoCL takes those
 * wherever it shares memory with the host, though it says so only from version 6. */
static bool takes_any_pointer(void) {
    uint64_t sharing = 0;
    satom_opencl.clGetDeviceInfo(satom_opencl.device, SATOM_CL_DEVICE_SVM_CAPABILITIES,
                                 sizeof sharing, &sharing, NULL);
    return sharing & (satom_opencl.is_pocl ? SATOM_CL_DEVICE_SVM_FINE_GRAIN_BUFFER
                                           : SATOM_CL_DEVICE_SVM_FINE_GRAIN_SYSTEM);
}

static satom_status choose_platform(void **platform) {
    opencl_runtime *cl = &satom_opencl;
    void *platforms[MAX_PLATFORMS];
    unsigned count = 0;
    char name[256] = "";
    cl->clGetPlatformIDs(MAX_PLATFORMS, platforms, &count);
    for (unsigned i = 0; i < count && i < MAX_PLATFORMS; ++i) {
        *platform = platforms[i];
        if (cl->clGetDeviceIDs(*platform, SATOM_CL_DEVICE_TYPE_CPU, 1, &cl->device, NULL) != 0 ||
            OPENCL_GET(clGetPlatformInfo, &name, *platform, SATOM_CL_PLATFORM_NAME) != SATOM_OK)
            continue;
        cl->is_pocl = strcmp(name, "Portable Computing Language") == 0;
        if (takes_any_pointer())
            return SATOM_OK;
    }
    if (*name)
        return FAIL(SATOM_UNAVAILABLE,
                    "the OpenCL runtime \"%.128s\" cannot take the program's own pointers, as it "
                    "lacks fine-grained system SVM: " HOW_TO_GET,
                    name);
    return FAIL(SATOM_UNAVAILABLE, "no OpenCL runtime for the CPU is installed: " HOW_TO_GET);
}

static satom_status find_cpu(void **platform) {
    void *library = dlopen("libOpenCL.so.1", RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return FAIL(SATOM_UNAVAILABLE,
                    "OpenCL, which runs kernels on the CPU, is not installed (%.200s): " HOW_TO_GET,
                    dlerror());
    const char *missing =
        bind_symbols(library, symbols, sizeof symbols / sizeof *symbols, &satom_opencl);
    if (missing)
        return FAIL(SATOM_UNAVAILABLE, "libOpenCL.so.1 is too old, as it lacks %s: " HOW_TO_GET,
                    missing);
    return choose_platform(platform);
}

/* PoCL's strings name its LLVM and the processor too. */
static satom_status identify(void *platform) {
    static const unsigned facts[] = {SATOM_CL_DEVICE_NAME, SATOM_CL_DEVICE_VERSION,
                                     SATOM_CL_DRIVER_VERSION};
    char fact[1024];
    TRY(OPENCL_GET(clGetPlatformInfo, &fact, platform, SATOM_CL_PLATFORM_VERSION));
    char *identity = strdup(fact);
    for (size_t i = 0; i < sizeof facts / sizeof *facts; ++i)
        if (OPENCL_GET(clGetDeviceInfo, &fact, satom_opencl.device, facts[i]) == SATOM_OK)
            APPEND(identity, "\n%s", fact);
    satom_opencl.identity = identity;
    return identity ? SATOM_OK : NO_MEMORY();
}

/* The standard's default is OpenCL C 1.2, whose atomics have no order. SVM came with 2.0. */
static satom_status choose_language(void) {
    char version[1024];
    TRY(OPENCL_GET(clGetDeviceInfo, &version, satom_opencl.device, SATOM_CL_DEVICE_VERSION));
    satom_opencl.language = satom_starts_with(version, "OpenCL 2.") ? "CL2.0" : "CL3.0";
    return SATOM_OK;
}

/* PoCL's usual method copies all that follows a conditional barrier, so n of them make 2^n copies,
 * and in 7.1 it aborts on one in a switch. Continuation-based synchronisation does neither, but 3.1
 * lacks it, and with 5 and 6 it prints at each compilation. Only the environment can choose it. */
static void choose_method(void) {
    opencl_runtime *cl = &satom_opencl;
    const char *version = strstr(cl->identity, "PoCL ");
    if (version && strtol(version + strlen("PoCL "), NULL, 10) >= 7)
        setenv("POCL_WORK_GROUP_METHOD", "cbs", 0);
    else
        cl->copies_after_barriers = cl->is_pocl;
}

static satom_status lost_in_fork(void) {
    return FAIL(
        SATOM_UNAVAILABLE,
        "the OpenCL runtime was started before this process forked, and its threads are "
        "gone: use OpenCL, through any library, only after forking, or start a new process");
}

/* The ninth field has Linux's flags for the process. The second is its name, in brackets. */
static bool is_forked(void) {
    enum { PF_FORKNOEXEC = 0x40 };
    char line[256] = "";
    FILE *file = fopen("/proc/self/stat", "re");
    if (!file)
        return true;
    const char *field = fread(line, 1, sizeof line - 1, file) ? strrchr(line, ')') : NULL;
    fclose(file);
    for (int i = 2; i < 9 && field; ++i)
        field = strchr(field + 1, ' ');
    return !field || strtoul(field, NULL, 10) & PF_FORKNOEXEC;
}

/* Another library may have started PoCL in a parent, before satom was even loaded. The only sign of
 * that is that no worker takes a command. */
static satom_status check_workers(void) {
    enum { PATIENCE_MS = 3000 };
    const opencl_runtime *cl = &satom_opencl;
    void *marker;
    int error, state = SATOM_CL_QUEUED;
    if (!is_forked())
        return SATOM_OK;
    void *queue = cl->clCreateCommandQueue(cl->context, cl->device, 0, &error);
    TRY(satom_opencl_check(error, "clCreateCommandQueue"));
    TRY(OPENCL(clEnqueueMarkerWithWaitList, queue, 0, NULL, &marker));
    for (int waited = 0; state > SATOM_CL_COMPLETE; ++waited) {
        if (waited == PATIENCE_MS)
            return lost_in_fork();
        usleep(1000);
        TRY(OPENCL_GET(clGetEventInfo, &state, marker, SATOM_CL_EVENT_COMMAND_EXECUTION_STATUS));
    }
    cl->clReleaseEvent(marker);
    return OPENCL(clReleaseCommandQueue, queue);
}

static satom_status start(void) {
    opencl_runtime *cl = &satom_opencl;
    void *platform;
    int error;
    satom_choose_pocl_cache();
    TRY(find_cpu(&platform));
    TRY(identify(platform));
    TRY(choose_language());
    choose_method();
    cl->context = cl->clCreateContext(NULL, 1, &cl->device, NULL, NULL, &error);
    TRY(satom_opencl_check(error, "clCreateContext"));
    if (cl->is_pocl) {
        TRY(check_workers());
        satom_repair_pocl_cache();
    }
    cl->headers = calloc((size_t)satom_header_count, sizeof *cl->headers);
    if (!cl->headers)
        return NO_MEMORY();
    for (int i = 0; i < satom_header_count && error == 0; ++i)
        cl->headers[i] =
            cl->clCreateProgramWithSource(cl->context, 1, &satom_header_texts[i], NULL, &error);
    return satom_opencl_check(error, "clCreateProgramWithSource");
}

/* A worker of PoCL has the default stack. */
static satom_status start_with_large_stacks(void) {
    pthread_attr_t defaults;
    size_t usual;
    TRY(satom_check_room_to_start());
    if (pthread_getattr_default_np(&defaults) != 0)
        return NO_MEMORY();
    pthread_attr_getstacksize(&defaults, &usual);
    pthread_attr_setstacksize(&defaults, usual > POCL_STACK_BYTES ? usual : POCL_STACK_BYTES);
    pthread_setattr_default_np(&defaults);
    const satom_status status = start();
    pthread_attr_setstacksize(&defaults, usual);
    pthread_setattr_default_np(&defaults);
    pthread_attr_destroy(&defaults);
    return status;
}

static void note_fork(void) {
    started_by_parent = true;
}

satom_status satom_opencl_check_process(void) {
    return started_by_parent ? lost_in_fork() : SATOM_OK;
}

satom_status satom_opencl_load(void) {
    static blocking_lock lock;
    static bool started;
    TRY(satom_opencl_check_process());
    satom_lock(&lock);
    const satom_status status = lock.is_abandoned ? lost_in_fork()
                                : started         ? SATOM_OK
                                                  : satom_keeping_signals(start_with_large_stacks);
    if (!started && status == SATOM_OK) {
        started = true;
        pthread_atfork(NULL, NULL, note_fork);
    }
    satom_unlock(&lock);
    return status;
}
