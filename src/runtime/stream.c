#include "fault.h"
#include "runtime/cpu/threads.h"
#include "runtime/cuda/memory.h"

#include <satom/atomic.h>

#include <inttypes.h>
#include <stdlib.h>

static satom_status attach(satom_stream *stream, bool create) {
    static uint64_t streams_made;
    stream->id = satom_fetch_add(&streams_made, 1, SATOM_RELAXED, SATOM_DEVICE);
    stream->context_id = stream->device->context_id;
    if (create) {
        TRY(CUDA(cuStreamCreate, &stream->native, SATOM_CU_STREAM_NON_BLOCKING));
        stream->owns_native = true;
    }
    void *context, *record;
    capture into;
    TRY(satom_check_stream(stream, &into));
    TRY(CUDA(cuStreamGetCtx, stream->native, &context));
    if (context != stream->device->context)
        return INVALID("`cuda_stream` does not belong to the primary context of %s",
                       stream->device->info.name);
    TRY(satom_stream_alloc(stream, sizeof(fault_record), &record));
    stream->fault = record;
    return satom_initialize(stream, record, NULL, sizeof(fault_record));
}

static satom_status make_stream(satom_device *device, void *native, bool create,
                                satom_stream **made) {
    *made = NULL;
    if (native && !is_gpu(device))
        return INVALID("`cuda_stream` must be null for the CPU");
    satom_stream *stream = malloc(sizeof *stream);
    if (!stream)
        return FAIL(SATOM_OUT_OF_MEMORY, "there is no memory for a stream");
    *stream = (satom_stream){.device = device, .native = native, .scratch_limit = UINT64_MAX};
    const satom_status status =
        is_gpu(device) ? IN_CONTEXT(device, attach(stream, create)) : SATOM_OK;
    if (status == SATOM_OK)
        *made = stream;
    else
        satom_stream_destroy(stream);
    return status;
}

satom_status satom_stream_create(satom_device *device, satom_stream **stream) {
    REQUIRE(device);
    REQUIRE(stream);
    return make_stream(device, NULL, true, stream);
}

satom_status satom_stream_wrap(satom_device *device, void *cuda_stream, satom_stream **stream) {
    REQUIRE(device);
    REQUIRE(stream);
    return make_stream(device, cuda_stream, false, stream);
}

void satom_stream_destroy(satom_stream *stream) {
    if (!stream)
        return;
    satom_stream_free(stream, stream->fault);
    if (stream->owns_native && satom_device_enter(stream->device) == SATOM_OK) {
        if (stream->context_id == stream->device->context_id)
            satom_driver.cuStreamDestroy(stream->native);
        satom_device_leave(SATOM_OK);
    }
    free(stream);
}

/* A graph may run on any stream, beside this one's kernels, so each of its own needs a record. */
static satom_status record_on_gpu(satom_stream *stream, fault_record **record) {
    capture into;
    TRY(satom_check_stream(stream, &into));
    *record = stream->fault;
    if (!into.graph)
        return SATOM_OK;
    const fault_record clean = {.report_in = stream->fault};
    void *memory;
    TRY(satom_gpu_use(stream, "stream", stream->fault));
    TRY(satom_gpu_alloc(stream, FOR_ONE_KERNEL, sizeof clean, &memory));
    *record = memory;
    return satom_initialize(stream, memory, &clean, sizeof clean);
}

satom_status satom_fault_record_for(satom_stream *stream, fault_record **record) {
    return IN_CONTEXT(stream->device, record_on_gpu(stream, record));
}

satom_status satom_report_fault(fault found) {
    if (found.kind == FAULT_OFFSETS)
        return FAIL(SATOM_BAD_INDEX,
                    "string %" PRIu64 " runs from offset %" PRId64 " to %" PRId64
                    ", which is no part of the %" PRIu64 " bytes",
                    found.position, (int64_t)found.value, (int64_t)found.next_value, found.limit);
    const bool negative = found.kind == FAULT_SIGNED_INDEX && (int64_t)found.value < 0;
    return FAIL(SATOM_BAD_INDEX,
                "index %s%" PRIu64 " at position %" PRIu64 " is out of range for %" PRIu64 " cells",
                negative ? "-" : "", negative ? -found.value : found.value, found.position,
                found.limit);
}

static satom_status wait_for_gpu(satom_stream *stream) {
    fault found;
    TRY(satom_refuse_capture(stream, "a wait for the stream"));
    TRY(CUDA(cuMemcpyAsync, &found, &stream->fault->first, sizeof found, stream->native));
    TRY(CUDA(cuStreamSynchronize, stream->native));
    if (found.kind == FAULT_NONE)
        return SATOM_OK;
    TRY(satom_fill(stream, &stream->fault->first, 0, sizeof found));
    return satom_report_fault(found);
}

satom_status satom_stream_wait(satom_stream *stream) {
    REQUIRE(stream);
    if (!on_gpu(stream))
        return SATOM_OK;
    /* Otherwise two threads could report one fault, and the later clearing erase the next one. */
    satom_lock(&stream->wait_lock);
    const satom_status status = IN_CONTEXT(stream->device, wait_for_gpu(stream));
    satom_unlock(&stream->wait_lock);
    return status;
}

satom_status satom_check_home(const satom_stream *stream, const char *name,
                              const satom_device *home) {
    if (home == stream->device)
        return SATOM_OK;
    return INVALID("`%s` is on %s, but the stream is on %s", name, home->info.name,
                   stream->device->info.name);
}

satom_device *satom_stream_device(const satom_stream *stream) {
    return stream ? stream->device : NULL;
}

void *satom_stream_native(const satom_stream *stream) {
    return stream ? stream->native : NULL;
}

satom_status satom_stream_set_threads(satom_stream *stream, int threads) {
    REQUIRE(stream);
    if (threads < 0 || threads > MAX_THREADS)
        return INVALID("`threads` is %d, and must be from 0 to %d", threads, MAX_THREADS);
    stream->threads = threads;
    return SATOM_OK;
}

satom_status satom_stream_set_interrupt(satom_stream *stream, satom_interrupt_check *check,
                                        void *context) {
    REQUIRE(stream);
    stream->interrupt_check = check;
    stream->interrupt_context = context;
    return SATOM_OK;
}

satom_status satom_stream_set_scratch_limit(satom_stream *stream, uint64_t bytes) {
    REQUIRE(stream);
    stream->scratch_limit = bytes;
    return SATOM_OK;
}
