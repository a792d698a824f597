/* A GPU lists the writes that may not have run yet, each with an event. The event is recorded at
 * once, since by the time that another stream needs it, this one may be captured or destroyed.
 *
 * A capture cannot wait for work outside it, so its writes are ordered only among themselves. They
 * are on a list of their own, and belong to their graph. */
#include "turns.h"
#include "capture.h"

#include <satom/atomic.h>

#include <stdlib.h>

/* Finished writes are swept from the list after this many new writes, plus one for each write that
 * the last sweep found unfinished. So a sweep costs O(1) for each write. */
enum { SWEEP_PERIOD = 32 };

struct queued_write {
    gpu_resource resource;
    uintptr_t begin, end;
    uint64_t stream_id;
    unsigned long long capture_id;
    void *event;
    queued_write *next;
};

/* Bit n is set once GPU n has had a write. */
static uint64_t gpus_written;

static void forget_gpus(void) {
    gpus_written = 0;
}

/* A forked child has none of the GPUs' work, and must not call the driver. */
__attribute__((constructor)) static void watch_for_forks(void) {
    pthread_atfork(NULL, NULL, forget_gpus);
}

static queued_write **list_for(const queued_write *write) {
    satom_device *gpu = write->resource.gpu;
    return write->capture_id ? &gpu->captured_writes : &gpu->writes;
}

static queued_write *take(queued_write **link) {
    queued_write *write = *link;
    *link = write->next;
    return write;
}

static void destroy(gpu_resource *resource) {
    queued_write *write = (queued_write *)resource;
    if (write->capture_id) {
        satom_lock(&resource->gpu->writes_lock);
        queued_write **link = list_for(write);
        while (*link && *link != write)
            link = &(*link)->next;
        if (*link)
            take(link);
        satom_unlock(&resource->gpu->writes_lock);
    }
    if (!predates_reset(resource))
        satom_driver.cuEventDestroy(write->event);
    free(write);
}

static bool has_run(const queued_write *write) {
    return predates_reset(&write->resource) ||
           satom_driver.cuEventQuery(write->event) != SATOM_CUDA_ERROR_NOT_READY;
}

static void sweep(satom_device *gpu) {
    gpu->writes_until_sweep = SWEEP_PERIOD;
    for (queued_write **link = &gpu->writes; *link;) {
        if (has_run(*link)) {
            satom_release(&take(link)->resource);
        } else {
            link = &(*link)->next;
            ++gpu->writes_until_sweep;
        }
    }
}

static bool touches(const queued_write *write, uintptr_t from, uintptr_t to) {
    return write->begin < to && from < write->end;
}

static bool conflicts(const queued_write *earlier, const queued_write *later) {
    return touches(earlier, later->begin, later->end) && earlier->capture_id == later->capture_id &&
           !predates_reset(&earlier->resource);
}

static satom_status follow_conflicts(const satom_stream *stream, const queued_write *wanted) {
    const bool is_one_queue = (uintptr_t)stream->native != SATOM_CU_STREAM_PER_THREAD;
    for (const queued_write *earlier = *list_for(wanted); earlier; earlier = earlier->next)
        if (conflicts(earlier, wanted) && !(is_one_queue && earlier->stream_id == stream->id))
            TRY(CUDA(cuStreamWaitEvent, stream->native, earlier->event, 0));
    return SATOM_OK;
}

/* Unlists the earlier writes that lie wholly within `wanted`: it runs after them, so to wait for it
 * is to wait for them. Outside a capture, gives one of them back, so that its event can be reused.
 */
static queued_write *take_covered(const queued_write *wanted) {
    queued_write *spare = NULL;
    for (queued_write **link = list_for(wanted); *link;) {
        if (!conflicts(*link, wanted) || (*link)->begin < wanted->begin ||
            (*link)->end > wanted->end)
            link = &(*link)->next;
        else if (wanted->capture_id)
            take(link);
        else if (spare)
            satom_release(&take(link)->resource);
        else
            spare = take(link);
    }
    return spare;
}

static satom_status make(queued_write wanted, capture into, queued_write **made) {
    TRY(CUDA(cuEventCreate, &wanted.event, SATOM_CU_EVENT_DISABLE_TIMING));
    queued_write *write = malloc(sizeof *write);
    if (!write) {
        satom_driver.cuEventDestroy(wanted.event);
        return FAIL(SATOM_OUT_OF_MEMORY, "there is no host memory to queue a call");
    }
    *write = wanted;
    const satom_status status = satom_share_with_graph(into, &write->resource);
    if (status == SATOM_OK)
        *made = write;
    else
        satom_release(&write->resource);
    return status;
}

satom_status satom_begin_gpu_write(const satom_stream *stream, const void *target, uint64_t bytes,
                                   queued_write **begun) {
    *begun = NULL;
    if (bytes == 0)
        return SATOM_OK;
    satom_device *gpu = stream->device;
    capture into;
    TRY(satom_check_stream(stream, &into));
    queued_write wanted = {.resource = new_resource(gpu, destroy),
                           .begin = (uintptr_t)target,
                           .end = (uintptr_t)target + bytes,
                           .stream_id = stream->id,
                           .capture_id = into.id};
    /* Made first, so that a failure leaves the list as it was. */
    if (into.graph)
        TRY(make(wanted, into, begun));

    satom_lock(&gpu->writes_lock);
    const satom_status status = follow_conflicts(stream, &wanted);
    queued_write *spare = status == SATOM_OK ? take_covered(&wanted) : NULL;
    /* Comes last, so as not to destroy the event that can be reused. */
    if (gpu->writes_until_sweep-- == 0)
        sweep(gpu);
    satom_unlock(&gpu->writes_lock);
    if (status != SATOM_OK && *begun) {
        satom_release(&(*begun)->resource);
        *begun = NULL;
    }
    if (status != SATOM_OK || into.graph)
        return status;
    if (!spare)
        return make(wanted, into, begun);
    wanted.event = spare->event;
    *(*begun = spare) = wanted;
    return SATOM_OK;
}

/* Takes a reference, which the caller gives up. */
static queued_write *find_write(satom_device *gpu, uintptr_t from, uintptr_t to) {
    satom_lock(&gpu->writes_lock);
    queued_write *write = gpu->writes;
    while (write && !touches(write, from, to))
        write = write->next;
    if (write)
        satom_store_add(&write->resource.references, 1, SATOM_RELAXED, SATOM_DEVICE);
    satom_unlock(&gpu->writes_lock);
    return write;
}

/* An error of the GPU's ends its work, and its streams still report it. */
static void wait_for_writes(satom_device *gpu, uintptr_t from, uintptr_t to) {
    for (queued_write *write; (write = find_write(gpu, from, to));) {
        if (satom_device_enter(gpu) != SATOM_OK) {
            satom_store_sub(&write->resource.references, 1, SATOM_RELAXED, SATOM_DEVICE);
            return;
        }
        if (!predates_reset(&write->resource))
            satom_driver.cuEventSynchronize(write->event);
        satom_release(&write->resource);
        satom_lock(&gpu->writes_lock);
        sweep(gpu);
        satom_unlock(&gpu->writes_lock);
        satom_device_leave(SATOM_OK);
    }
}

void satom_wait_for_other_gpus(const satom_device *device, const void *target, uint64_t bytes) {
    if (bytes == 0)
        return;
    const uint64_t own = is_gpu(device) ? UINT64_C(1) << device->info.cuda_ordinal : 0;
    /* The callers' turns order this after any earlier write to the same bytes. */
    const uint64_t written = satom_load(&gpus_written, SATOM_RELAXED, SATOM_DEVICE);
    if (own & ~written)
        satom_store_or(&gpus_written, own, SATOM_RELAXED, SATOM_DEVICE);
    const uintptr_t at = (uintptr_t)target;
    for (uint64_t others = written & ~own; others; others &= others - 1)
        wait_for_writes(satom_gpu_at(__builtin_ctzll(others)), at, at + bytes);
}

satom_status satom_end_gpu_write(const satom_stream *stream, queued_write *write,
                                 satom_status status) {
    if (!write)
        return status;
    const int result = satom_driver.cuEventRecord(write->event, stream->native);
    const bool is_captured = write->capture_id != 0;
    satom_lock(&stream->device->writes_lock);
    write->next = *list_for(write);
    *list_for(write) = write;
    satom_unlock(&stream->device->writes_lock);
    if (is_captured)
        satom_release(&write->resource);
    return status == SATOM_OK ? satom_driver_check(result, "cuEventRecord") : status;
}
