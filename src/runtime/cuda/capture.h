/* Stream capture. A CUDA graph replays its work long after the call that queued it, so it shares in
 * whatever of ours that work uses. Except where noted, the GPU's context must be current. */
#ifndef SATOM_RUNTIME_CUDA_CAPTURE_H
#define SATOM_RUNTIME_CUDA_CAPTURE_H

#include "runtime/device.h"

/* All zeros if the stream's work runs as usual. */
typedef struct capture {
    void *graph;
    unsigned long long id;
} capture;

/* Accepts a stream that can take work, and says where that work goes. */
satom_status satom_check_stream(const satom_stream *stream, capture *into);

/* Accepts a stream whose work runs as usual, on any device and in any context. `what` is the
 * message's subject, such as "a map". */
satom_status satom_refuse_capture(const satom_stream *stream, const char *what);

/* The first member of something of the driver's that graphs may share with its owner. */
typedef struct gpu_resource {
    satom_device *gpu;
    unsigned long long context_id;
    int references;
    void (*destroy)(struct gpu_resource *resource);
    struct gpu_resource *next_orphan;
} gpu_resource;

/* With one reference, the caller's. */
static inline gpu_resource new_resource(satom_device *gpu, void (*destroy)(gpu_resource *)) {
    return (gpu_resource){gpu, gpu->context_id, 1, destroy, NULL};
}

static inline bool predates_reset(const gpu_resource *resource) {
    return resource->context_id != resource->gpu->context_id;
}

/* Gives the graph, if there is one, a reference until it is destroyed and its launches have run. */
satom_status satom_share_with_graph(capture into, gpu_resource *resource);

/* Gives up the caller's reference. The last one destroys the resource. */
void satom_release(gpu_resource *resource);

/* Destroys the resources whose last reference was a graph's. */
void satom_destroy_orphans(satom_device *gpu);

#endif
