#include "capture.h"

#include <satom/atomic.h>

satom_status satom_check_stream(const satom_stream *stream, capture *into) {
    *into = (capture){0};
    TRY(satom_check_context(stream->device, "stream", stream->context_id));
    int state;
    capture found;
    const int result = satom_driver.cuStreamGetCaptureInfo(stream->native, &state, &found.id,
                                                           &found.graph, NULL, NULL);
    if (result == SATOM_CUDA_ERROR_STREAM_CAPTURE_IMPLICIT)
        return FAIL(SATOM_NOT_CAPTURABLE,
                    "the default stream cannot be used during the capture of a stream that it "
                    "synchronizes with: use that stream, or a non-blocking one");
    TRY(satom_driver_check(result, "cuStreamGetCaptureInfo"));
    if (state == SATOM_CU_STREAM_CAPTURE_STATUS_INVALIDATED)
        return FAIL(SATOM_NOT_CAPTURABLE, "an earlier error has invalidated the stream's capture");
    if (state == SATOM_CU_STREAM_CAPTURE_STATUS_ACTIVE)
        *into = found;
    return SATOM_OK;
}

static satom_status find_capture(const satom_stream *stream, capture *into) {
    *into = (capture){0};
    return on_gpu(stream) ? IN_CONTEXT(stream->device, satom_check_stream(stream, into)) : SATOM_OK;
}

satom_status satom_stream_is_capturing(const satom_stream *stream, int *capturing) {
    REQUIRE(stream);
    REQUIRE(capturing);
    capture into;
    const satom_status status = find_capture(stream, &into);
    *capturing = into.graph != NULL;
    return status;
}

satom_status satom_refuse_capture(const satom_stream *stream, const char *what) {
    capture into;
    TRY(find_capture(stream, &into));
    if (!into.graph)
        return SATOM_OK;
    return FAIL(SATOM_NOT_CAPTURABLE,
                "%s cannot be captured in a CUDA graph: make the call outside the stream's capture",
                what);
}

static bool drop_reference(gpu_resource *resource) {
    /* Each holder's release pairs with the last one's acquire. */
    return satom_fetch_sub(&resource->references, 1, SATOM_ACQ_REL, SATOM_DEVICE) == 1;
}

void satom_release(gpu_resource *resource) {
    if (drop_reference(resource))
        resource->destroy(resource);
}

/* Runs on a thread of the driver's, which may neither block nor call the driver. */
static void release_for_graph(void *shared) {
    gpu_resource *resource = shared;
    if (!drop_reference(resource))
        return;
    /* Pairs with the exchange in satom_destroy_orphans. */
    while (!satom_compare_exchange(&resource->gpu->orphans, &resource->next_orphan, resource,
                                   SATOM_RELEASE, SATOM_RELAXED, SATOM_DEVICE)) {
    }
}

void satom_destroy_orphans(satom_device *gpu) {
    if (!satom_load(&gpu->orphans, SATOM_RELAXED, SATOM_DEVICE))
        return;
    /* Pairs with the compare-exchange in release_for_graph. */
    gpu_resource *orphan = satom_exchange(&gpu->orphans, NULL, SATOM_ACQUIRE, SATOM_DEVICE);
    for (gpu_resource *next; orphan; orphan = next) {
        next = orphan->next_orphan;
        orphan->destroy(orphan);
    }
}

satom_status satom_share_with_graph(capture into, gpu_resource *resource) {
    if (!into.graph)
        return SATOM_OK;
    void *object;
    TRY(CUDA(cuUserObjectCreate, &object, resource, release_for_graph, 1,
             SATOM_CU_USER_OBJECT_NO_DESTRUCTOR_SYNC));
    satom_store_add(&resource->references, 1, SATOM_RELAXED, SATOM_DEVICE);
    const satom_status status = CUDA(cuGraphRetainUserObject, into.graph, object, 1, 0);
    satom_driver.cuUserObjectRelease(object, 1);
    return status;
}
