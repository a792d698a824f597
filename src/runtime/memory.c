/* Buffers, scratch memory and copies. */
#include "arguments.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Larger requests are refused here, since some allocators abort on them. */
#define MAX_ALLOCATION (UINT64_C(1) << 48)

static satom_status no_memory(const satom_device *device, uint64_t bytes) {
    return FAIL(SATOM_OUT_OF_MEMORY, "%s cannot spare %" PRIu64 " bytes of memory",
                device->info.name, bytes);
}

/* With a stream, the memory comes from the pool. A GPU updates a narrow cell through its whole
 * word, so the last word is completed with zeros. */
static satom_status allocate_on_gpu(const satom_device *gpu, const satom_stream *stream,
                                    uint64_t bytes, void **memory) {
    const uint64_t padding = -bytes % sizeof(uint32_t);
    void *native = stream ? stream->native : NULL;
    TRY(stream ? CUDA(cuMemAllocFromPoolAsync, memory, bytes + padding, gpu->pool, native)
               : CUDA(cuMemAlloc, memory, bytes + padding));
    return padding ? CUDA(cuMemsetD8Async, (char *)*memory + bytes, 0, padding, native) : SATOM_OK;
}

static satom_status allocate(satom_device *device, const satom_stream *stream, uint64_t bytes,
                             void **memory) {
    *memory = NULL;
    if (bytes == 0)
        return SATOM_OK;
    if (bytes > MAX_ALLOCATION)
        return no_memory(device, bytes);
    if (!is_gpu(device))
        return posix_memalign(memory, CACHE_LINE, bytes) == 0 ? SATOM_OK : no_memory(device, bytes);
    const satom_status status = IN_CONTEXT(device, allocate_on_gpu(device, stream, bytes, memory));
    return status == SATOM_OUT_OF_MEMORY ? no_memory(device, bytes) : status;
}

satom_status satom_buffer_alloc(satom_device *device, uint64_t bytes, void **buffer) {
    REQUIRE(device);
    REQUIRE(buffer);
    return allocate(device, NULL, bytes, buffer);
}

static satom_status free_when_idle(void *buffer) {
    TRY(satom_driver_check(satom_driver.cuCtxSynchronize(), "cuCtxSynchronize"));
    return CUDA(cuMemFree, buffer);
}

satom_status satom_buffer_free(satom_device *device, void *buffer) {
    REQUIRE(device);
    if (is_gpu(device))
        return buffer ? IN_CONTEXT(device, free_when_idle(buffer)) : SATOM_OK;
    free(buffer);
    return SATOM_OK;
}

satom_status satom_stream_alloc(satom_stream *stream, uint64_t bytes, void **memory) {
    return allocate(stream->device, stream, bytes, memory);
}

void satom_stream_free(satom_stream *stream, void *memory) {
    if (!on_gpu(stream)) {
        free(memory);
    } else if (memory && satom_device_enter(stream->device) == SATOM_OK) {
        /* Unchecked, to keep the message of the failure that the caller may be cleaning up. */
        satom_driver.cuMemFreeAsync(memory, stream->native);
        satom_device_leave(SATOM_OK);
    }
}

satom_status satom_scratch_alloc(satom_stream *stream, uint64_t bytes, void **memory) {
    *memory = NULL;
    if (bytes > stream->scratch_limit)
        return FAIL(SATOM_OUT_OF_MEMORY,
                    "the call needs %" PRIu64 " bytes of scratch memory, and the stream's limit is "
                    "%" PRIu64,
                    bytes, stream->scratch_limit);
    return satom_stream_alloc(stream, bytes, memory);
}

/* Most GPUs copy pageable memory through a staging buffer, and are done with it when the call
 * returns. One that can read it in place need not be. */
static satom_status copy_on_gpu(const satom_stream *stream, void *to, const void *from,
                                uint64_t bytes) {
    TRY(CUDA(cuMemcpyAsync, to, from, bytes, stream->native));
    if (stream->device->reads_pageable_memory &&
        !(satom_driver_maps(to) && satom_driver_maps(from)))
        return CUDA(cuStreamSynchronize, stream->native);
    return SATOM_OK;
}

satom_status satom_copy(satom_stream *stream, void *to, const void *from, uint64_t bytes) {
    REQUIRE(stream);
    if (bytes == 0)
        return SATOM_OK;
    REQUIRE(to);
    REQUIRE(from);
    if (on_gpu(stream))
        return IN_CONTEXT(stream->device, copy_on_gpu(stream, to, from, bytes));
    memcpy(to, from, bytes);
    return SATOM_OK;
}

satom_status satom_fill(satom_stream *stream, void *to, uint8_t byte, uint64_t bytes) {
    REQUIRE(stream);
    TRY(satom_check_array(stream, "to", to, bytes, 1));
    if (bytes == 0)
        return SATOM_OK;
    if (on_gpu(stream))
        return IN_CONTEXT(stream->device, CUDA(cuMemsetD8Async, to, byte, bytes, stream->native));
    memset(to, byte, bytes);
    return SATOM_OK;
}
