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

/* With a stream, a GPU's memory comes from the pool. */
static satom_status allocate(satom_device *device, const satom_stream *stream, uint64_t bytes,
                             void **memory) {
    *memory = NULL;
    if (bytes == 0)
        return SATOM_OK;
    if (bytes > MAX_ALLOCATION)
        return no_memory(device, bytes);
    if (!is_gpu(device))
        return posix_memalign(memory, CACHE_LINE, bytes) == 0 ? SATOM_OK : no_memory(device, bytes);
    /* A GPU updates a narrow cell through its whole word. */
    const uint64_t whole = DIVIDE_UP(bytes, sizeof(uint32_t)) * sizeof(uint32_t);
    const satom_status status = IN_CONTEXT(
        device, stream ? CUDA(cuMemAllocFromPoolAsync, memory, whole, device->pool, stream->native)
                       : CUDA(cuMemAlloc, memory, whole));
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

satom_status satom_copy(satom_stream *stream, void *to, const void *from, uint64_t bytes) {
    REQUIRE(stream);
    if (bytes == 0)
        return SATOM_OK;
    REQUIRE(to);
    REQUIRE(from);
    if (on_gpu(stream))
        return IN_CONTEXT(stream->device, CUDA(cuMemcpyAsync, to, from, bytes, stream->native));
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
