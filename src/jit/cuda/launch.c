/* Loads and launches kernels on a GPU. */
#include "jit/definition.h"
#include "nvrtc.h"
#include "runtime/cuda/capture.h"
#include "runtime/cuda/pointers.h"

#include <elf.h>
#include <stdlib.h>
#include <string.h>

/* A definition's `module`. A graph that captured a launch keeps it after the definition has gone.
 */
typedef struct shared_module {
    gpu_resource resource;
    void *handle;
} shared_module;

static int driver_version(const compile_request *request) {
    int version = 0;
    if (request->device)
        satom_driver.cuDriverGetVersion(&version);
    return version;
}

static bool knows_gpu(const compile_request *request) {
    return satom_nvrtc_target(request->nvrtc, request->sm) == request->sm;
}

static satom_status driver_too_old(const compile_request *request) {
    const int driver = driver_version(request);
    const bool known = knows_gpu(request);
    return FAIL(SATOM_UNAVAILABLE,
                "%s is sm_%d, which NVRTC %d.%d %s, and the driver, for CUDA %d.%d, is too old for "
                "that NVRTC's %s: update the driver, or set SATOM_NVRTC to an NVRTC %d that knows "
                "sm_%d",
                request->device->info.name, request->sm, VERSION_PARTS(request->nvrtc->version),
                known ? "knows" : "does not know", VERSION_PARTS(driver),
                known ? "machine code" : "PTX", driver / 1000, request->sm);
}

static satom_status choose(compile_request *request) {
    const int driver = driver_version(request);
    TRY(satom_nvrtc_find(request->sm, driver, &request->nvrtc));
    /* Such a GPU needs PTX, and a driver takes none that is newer than itself. */
    if (request->device && !knows_gpu(request) && driver < request->nvrtc->version)
        return driver_too_old(request);
    request->compiler = request->nvrtc->identity;
    request->compiler_flags = getenv("NVRTC_APPEND_FLAGS");
    request->toolkit = *request->nvrtc->headers ? request->nvrtc->headers : NULL;
    return SATOM_OK;
}

/* Machine code is sure to load only within its NVRTC's major version. */
static satom_status explain_refusal(const compile_request *request, int result) {
    const bool older = driver_version(request) / 1000 < request->nvrtc->version / 1000;
    return older && result != SATOM_CUDA_ERROR_OUT_OF_MEMORY
               ? driver_too_old(request)
               : satom_driver_check(result, "loading the kernel");
}

static satom_status find_function(const satom_device *gpu, void *module, definition *kernel) {
    int threads, shared_bytes;
    TRY(CUDA(cuModuleGetFunction, &kernel->function, module, kernel->compiled.symbol));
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

static void unload_module(gpu_resource *resource) {
    shared_module *module = (shared_module *)resource;
    if (!predates_reset(resource))
        satom_driver.cuModuleUnload(module->handle);
    free(module);
}

static bool is_relocatable(const binary *compiled) {
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)compiled->code;
    return compiled->code_bytes >= sizeof *header &&
           memcmp(header->e_ident, ELFMAG, SELFMAG) == 0 && header->e_type == ET_REL;
}

/* What -rdc gives must be linked, though only with itself. Gives the driver's result. */
static int link_and_load(const binary *compiled, void **module) {
    void *link, *cubin;
    size_t bytes;
    int result = satom_driver.cuLinkCreate(0, NULL, NULL, &link);
    if (result != 0)
        return result;
    result = satom_driver.cuLinkAddData(link, SATOM_CU_JIT_INPUT_CUBIN, compiled->code,
                                        compiled->code_bytes, compiled->symbol, 0, NULL, NULL);
    if (result == 0)
        result = satom_driver.cuLinkComplete(link, &cubin, &bytes);
    if (result == 0)
        result = satom_driver.cuModuleLoadData(module, cubin);
    satom_driver.cuLinkDestroy(link);
    return result;
}

static satom_status load_module(const compile_request *request, definition *kernel) {
    shared_module *module = malloc(sizeof *module);
    if (!module)
        return NO_MEMORY();
    module->resource = new_resource(request->device, unload_module);
    const binary *compiled = &kernel->compiled;
    const int result = is_relocatable(compiled)
                           ? link_and_load(compiled, &module->handle)
                           : satom_driver.cuModuleLoadData(&module->handle, compiled->code);
    if (result != 0) {
        free(module);
        return explain_refusal(request, result);
    }
    const satom_status status = find_function(request->device, module->handle, kernel);
    if (status == SATOM_OK)
        kernel->module = module;
    else
        satom_release(&module->resource);
    return status;
}

static satom_status load(const compile_request *request, definition *kernel) {
    if (kernel->compiled.parameter_count > MAX_PARAMETERS)
        return FAIL(SATOM_COMPILE_ERROR, "%.128s has %zu parameters, and the limit is %d",
                    kernel->name, kernel->compiled.parameter_count, MAX_PARAMETERS);
    return IN_CONTEXT(request->device, load_module(request, kernel));
}

static void unload(satom_device *gpu, definition *kernels) {
    if (satom_device_enter(gpu) != SATOM_OK)
        return;
    satom_wait_for_device();
    for (; kernels; kernels = kernels->next)
        satom_release(kernels->module);
    satom_device_leave(SATOM_OK);
}

static satom_status run(const definition *kernel, const satom_stream *stream,
                        const satom_launch_shape *shape, const satom_argument *arguments) {
    gpu_resource *module = kernel->module;
    capture into;
    TRY(satom_check_stream(stream, &into));
    TRY(satom_check_context(stream->device, kernel->name, module->context_id));
    void *addresses[MAX_PARAMETERS];
    for (size_t i = 0; i < kernel->compiled.parameter_count; ++i) {
        const bool is_pointer = arguments[i].kind == SATOM_BY_POINTER;
        if (is_pointer && arguments[i].data)
            TRY(satom_check_reach(stream, arguments[i].data, PEER_MEMORY_TOO,
                                  "%.128s: argument %zu", kernel->name, i + 1));
        addresses[i] = is_pointer ? (void *)&arguments[i].data : (void *)arguments[i].data;
    }
    TRY(satom_share_with_graph(into, module));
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
