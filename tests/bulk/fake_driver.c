/* A libcuda.so.1 with one small GPU that runs nothing, and prints each launch. It shows what
 * libsatom does on hardware and drivers that the tests cannot have. Variables that start with FAKE_
 * change its answers, and FAKE_ALLOCATIONS is how many allocations succeed. */
#include "../../src/hll/job.h"
#include "../../src/runtime/driver.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <threads.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"
#define DRIVER __attribute__((visibility("default"))) int

static int setting(const char *name, int usual) {
    const char *text = getenv(name);
    return text ? (int)strtol(text, NULL, 10) : usual;
}

static int trace(const char *event) {
    return setting("FAKE_TRACE", 0) && puts(event) < 0;
}

static int context, allocations, live_allocations;
static _Atomic int context_depth;

static int allocate(void **memory, size_t bytes) {
    if (allocations++ == setting("FAKE_ALLOCATIONS", -1))
        return SATOM_CUDA_ERROR_OUT_OF_MEMORY;
    ++live_allocations;
    *memory = calloc(bytes, 1);
    return 0;
}

static int release(void *memory) {
    --live_allocations;
    free(memory);
    return 0;
}

__attribute__((destructor)) static void report(void) {
    printf("left %d allocations and %d contexts\n", live_allocations, context_depth);
}

/* NOLINTBEGIN(misc-unused-parameters) */
DRIVER cuDeviceGetAttribute(int *value, int attribute, int device) {
    const int sm = setting("FAKE_SM", 75);
    *value = attribute == SATOM_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR            ? sm / 10
             : attribute == SATOM_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR          ? sm % 10
             : attribute == SATOM_CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT              ? 40
             : attribute == SATOM_CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN ? 65536
                                                                                        : 0;
    return 0;
}

DRIVER cuLaunchKernel(void *function, unsigned blocks, unsigned grid_y, unsigned grid_z,
                      unsigned threads, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                      void *stream, void **parameters, void **extra) {
    printf("launch %s %u %u\n", (const char *)function, blocks, shared_bytes);
    if (setting("FAKE_BAD_OFFSETS", 0) && strcmp(function, "add_any") == 0)
        ((const hll_job *)parameters[0])->faults->first.kind = FAULT_OFFSETS;
    return context_depth == 0;
}

DRIVER cuModuleLoadData(void **module, const void *image) {
    *module = &context;
    trace(memcmp(image, "\177ELF", 4) == 0 ? "load cubin" : "load ptx");
    return setting("FAKE_LOAD", 0);
}

DRIVER cuFuncGetAttribute(int *value, int attribute, void *function) {
    *value = attribute == SATOM_CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK ? 512
             : attribute == SATOM_CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES   ? 1024
                                                                        : 75;
    return 0;
}

DRIVER cuStreamSynchronize(void *stream) {
    return thrd_sleep(&(struct timespec){.tv_nsec = setting("FAKE_WAIT_NS", 0)}, NULL);
}

/* clang-format off */
DRIVER cuInit(unsigned flags) { return setting("FAKE_INIT", 0); }
DRIVER cuDriverGetVersion(int *version) { *version = setting("FAKE_VERSION", 99000); return 0; }
DRIVER cuGetErrorName(int error, const char **name) { *name = "FAKE_ERROR"; return 0; }
DRIVER cuGetErrorString(int error, const char **text) { *text = "the driver's reason"; return 0; }
DRIVER cuDeviceGetCount(int *count) { *count = setting("FAKE_GPUS", 1); return 0; }
DRIVER cuDeviceGet(int *device, int ordinal) { *device = ordinal; return 0; }
DRIVER cuDeviceGetName(char *name, int size, int device) { return snprintf(name, size, "Fake") < 0; }
DRIVER cuDeviceTotalMem_v2(size_t *bytes, int device) { *bytes = (size_t)16 << 30; return 0; }
DRIVER cuDevicePrimaryCtxRetain(void **made, int device) { *made = &context; return 0; }
DRIVER cuCtxPushCurrent_v2(void *pushed) { ++context_depth; return 0; }
DRIVER cuCtxPopCurrent_v2(void **popped) { --context_depth; return 0; }
DRIVER cuCtxSynchronize(void) { return trace("wait"); }
DRIVER cuModuleUnload(void *module) { return trace("unload"); }
DRIVER cuMemAlloc_v2(void **memory, size_t bytes) { return allocate(memory, bytes); }
DRIVER cuMemFree_v2(void *memory) { return release(memory); }
DRIVER cuMemHostAlloc(void **memory, size_t bytes, unsigned flags) { return allocate(memory, bytes); }
DRIVER cuMemPoolCreate(void **pool, const void *properties) { return 0; }
DRIVER cuMemPoolSetAttribute(void *pool, int attribute, void *value) { return 0; }
DRIVER cuMemPoolTrimTo(void *pool, size_t kept) { return 0; }
DRIVER cuMemAllocFromPoolAsync(void **memory, size_t bytes, void *pool, void *stream) {
    return allocate(memory, bytes);
}
DRIVER cuMemFreeAsync(void *memory, void *stream) { return release(memory); }
DRIVER cuMemcpyAsync(void *to, const void *from, size_t bytes, void *stream) {
    return !memcpy(to, from, bytes);
}
DRIVER cuMemsetD8Async(void *to, unsigned char byte, size_t bytes, void *stream) {
    return !memset(to, byte, bytes);
}
DRIVER cuPointerGetAttribute(void *value, int attribute, const void *pointer) {
    return setting("FAKE_UNMAPPED", 0);
}
DRIVER cuStreamCreate(void **stream, unsigned flags) { return 0; }
DRIVER cuStreamDestroy_v2(void *stream) { return 0; }
DRIVER cuStreamQuery(void *stream) { return 0; }
DRIVER cuStreamGetCtx(void *stream, void **found) { *found = &context; return 0; }
DRIVER cuModuleGetFunction(const void **function, void *module, const char *name) {
    *function = name;
    return 0;
}
DRIVER cuFuncSetAttribute(void *function, int attribute, int value) { return 0; }
DRIVER cuOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, void *f, int threads, size_t bytes) {
    *blocks = 1;
    return 0;
}
/* clang-format on */
/* NOLINTEND(misc-unused-parameters) */
