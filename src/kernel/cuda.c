/* Loads and launches kernels on a GPU. */
#include "definition.h"
#include "nvrtc.h"

#include <stdlib.h>

static int driver_version(const recipe *wanted) {
    int version = 0;
    if (wanted->device)
        satom_driver.cuDriverGetVersion(&version);
    return version;
}

static bool knows_gpu(const recipe *wanted) {
    return satom_nvrtc_target(wanted->nvrtc, wanted->sm) == wanted->sm;
}

static satom_status driver_too_old(const recipe *wanted) {
    const int driver = driver_version(wanted);
    const bool known = knows_gpu(wanted);
    return FAIL(SATOM_UNAVAILABLE,
                "%s is sm_%d, which NVRTC %d.%d %s, and the driver, for CUDA %d.%d, is too old for "
                "that NVRTC's %s: update the driver, or set SATOM_NVRTC to an NVRTC %d that knows "
                "sm_%d",
                wanted->device->info.name, wanted->sm, VERSION_PARTS(wanted->nvrtc->version),
                known ? "knows" : "does not know", VERSION_PARTS(driver),
                known ? "machine code" : "PTX", driver / 1000, wanted->sm);
}

static satom_status choose(recipe *wanted) {
    const int driver = driver_version(wanted);
    TRY(satom_nvrtc_find(wanted->sm, driver, &wanted->nvrtc));
    /* Such a GPU needs PTX, and a driver takes none that is newer than itself. */
    if (wanted->device && !knows_gpu(wanted) && driver < wanted->nvrtc->version)
        return driver_too_old(wanted);
    wanted->compiler = wanted->nvrtc->identity;
    wanted->compiler_flags = getenv("NVRTC_APPEND_FLAGS");
    wanted->toolkit = *wanted->nvrtc->headers ? wanted->nvrtc->headers : NULL;
    return SATOM_OK;
}

/* Machine code is sure to load only within its NVRTC's major version. */
static satom_status explain_refusal(const recipe *wanted, int result) {
    const bool older = driver_version(wanted) / 1000 < wanted->nvrtc->version / 1000;
    return older && result != SATOM_CUDA_ERROR_OUT_OF_MEMORY
               ? driver_too_old(wanted)
               : satom_driver_check(result, "loading the kernel");
}

static satom_status find_function(const satom_device *gpu, definition *kernel) {
    int threads, shared_bytes;
    TRY(CUDA(cuModuleGetFunction, &kernel->function, kernel->module, kernel->compiled.symbol));
    TRY(CUDA(cuFuncGetAttribute, &threads, SATOM_CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK,
             kernel->function));
    TRY(CUDA(cuFuncGetAttribute, &shared_bytes, SATOM_CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES,
             kernel->function));
    kernel->shared_bytes = (uint64_t)shared_bytes;
    /* The sizes along the axes are the same for every GPU since sm_30. */
    kernel->limits = (launch_limits){.grid = {INT32_MAX, UINT16_MAX, UINT16_MAX},
                                     .blocks = UINT64_MAX,
                                     .block = {1024, 1024, 64},
                                     .block_threads = (uint64_t)threads,
                                     .shared_bytes = gpu->info.shared_bytes - kernel->shared_bytes};
    return CUDA(cuFuncSetAttribute, kernel->function,
                SATOM_CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                (int)kernel->limits.shared_bytes);
}

static satom_status load_module(const recipe *wanted, definition *kernel) {
    const int result = satom_driver.cuModuleLoadData(&kernel->module, kernel->compiled.code);
    if (result != 0)
        return explain_refusal(wanted, result);
    const satom_status status = find_function(wanted->device, kernel);
    if (status != SATOM_OK)
        satom_driver.cuModuleUnload(kernel->module);
    return status;
}

static satom_status load(const recipe *wanted, definition *kernel) {
    if (kernel->compiled.parameter_count > MAX_PARAMETERS)
        return FAIL(SATOM_COMPILE_ERROR, "%.128s has %zu parameters, and the limit is %d",
                    kernel->name, kernel->compiled.parameter_count, MAX_PARAMETERS);
    return IN_CONTEXT(wanted->device, load_module(wanted, kernel));
}

static void unload(satom_device *gpu, definition *kernels) {
    if (satom_device_enter(gpu) != SATOM_OK)
        return;
    /* An error here is an earlier launch's, and its stream still reports it. */
    satom_driver.cuCtxSynchronize();
    for (; kernels; kernels = kernels->next)
        satom_driver.cuModuleUnload(kernels->module);
    satom_device_leave(SATOM_OK);
}

static satom_status run(const definition *kernel, const satom_stream *stream,
                        const satom_launch_shape *shape, const satom_argument *arguments) {
    void *addresses[MAX_PARAMETERS];
    for (size_t i = 0; i < kernel->compiled.parameter_count; ++i) {
        const bool is_pointer = arguments[i].kind == SATOM_BY_POINTER;
        /* A kernel that touched plain host memory would end the context for the whole process. */
        if (is_pointer && arguments[i].data && !stream->device->reads_pageable_memory &&
            !satom_driver_maps(arguments[i].data))
            return INVALID("%.128s: argument %zu is not in memory that %s can reach: copy it there "
                           "first",
                           kernel->name, i + 1, stream->device->info.name);
        addresses[i] = is_pointer ? (void *)&arguments[i].data : (void *)arguments[i].data;
    }
    const uint64_t *grid = shape->grid, *block = shape->block;
    return CUDA(cuLaunchKernel, kernel->function, (unsigned)grid[0], (unsigned)grid[1],
                (unsigned)grid[2], (unsigned)block[0], (unsigned)block[1], (unsigned)block[2],
                (unsigned)shape->shared_bytes, stream->native, addresses, NULL);
}

static satom_status launch(const definition *kernel, satom_stream *stream,
                           const satom_launch_shape *shape, const satom_argument *arguments) {
    return IN_CONTEXT(stream->device, run(kernel, stream, shape, arguments));
}

const backend satom_cuda_backend = {.choose = choose,
                                    .compile = satom_cuda_compile,
                                    .load = load,
                                    .unload = unload,
                                    .launch = launch,
                                    .kept_when_replaced = 32};
