/* A kernel that touched the wrong address would end the context for the whole process. */
#include "pointers.h"
#include "capture.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct origin {
    int memory_type; /* 0 if the driver does not know the address */
    int is_managed;
    int ordinal;
    void *seen_as; /* by the current context's kernels, or null */
} origin;

static origin origin_of(const void *pointer) {
    origin found = {0};
    int attributes[] = {
        SATOM_CU_POINTER_ATTRIBUTE_MEMORY_TYPE, SATOM_CU_POINTER_ATTRIBUTE_IS_MANAGED,
        SATOM_CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, SATOM_CU_POINTER_ATTRIBUTE_DEVICE_POINTER};
    void *values[] = {&found.memory_type, &found.is_managed, &found.ordinal,
                      (void *)&found.seen_as};
    satom_driver.cuPointerGetAttributes(sizeof values / sizeof *values, attributes, values,
                                        pointer);
    return found;
}

static bool allocates(void *node, const satom_device *gpu, const void *pointer) {
    int type;
    cuda_allocation_node made;
    return satom_driver.cuGraphNodeGetType(node, &type) == 0 &&
           type == SATOM_CU_GRAPH_NODE_TYPE_MEM_ALLOC &&
           satom_driver.cuGraphMemAllocNodeGetParams(node, &made) == 0 &&
           made.pool.location_id == gpu->info.cuda_ordinal &&
           (uintptr_t)pointer - made.address < made.bytes;
}

/* What a program allocates during a capture is not mapped until the graph runs. */
static bool is_allocated_in_capture(const satom_stream *stream, const void *pointer) {
    capture into;
    size_t count;
    if (satom_check_stream(stream, &into) != SATOM_OK || !into.graph ||
        satom_driver.cuGraphGetNodes(into.graph, NULL, &count) != 0 || count == 0)
        return false;
    void **nodes = (void **)malloc(count * sizeof *nodes);
    bool found = false;
    if (nodes && satom_driver.cuGraphGetNodes(into.graph, nodes, &count) == 0)
        while (count > 0 && !found)
            found = allocates(nodes[--count], stream->device, pointer);
    free((void *)nodes);
    return found;
}

bool satom_is_pageable(const satom_stream *stream, const void *pointer) {
    return origin_of(pointer).memory_type == 0 && !is_allocated_in_capture(stream, pointer);
}

/* Memory from a pool or cuMemMap has one address on every GPU, mapped there or not. */
static bool has_access(const void *pointer) {
    int flags = 0;
    satom_driver.cuPointerGetAttribute(&flags, SATOM_CU_POINTER_ATTRIBUTE_ACCESS_FLAGS, pointer);
    return flags != 0;
}

satom_status satom_check_reach(const satom_stream *stream, const void *pointer, reach allowed,
                               const char *subject, ...) {
    const satom_device *gpu = stream->device;
    const origin from = origin_of(pointer);
    const bool on_a_gpu = from.memory_type == SATOM_CU_MEMORYTYPE_DEVICE && !from.is_managed;
    const bool is_foreign = on_a_gpu && from.ordinal != gpu->info.cuda_ordinal;
    const bool is_mapped =
        from.seen_as ? from.seen_as == pointer : gpu->reads_pageable_memory && !on_a_gpu;
    if (is_mapped && (!is_foreign || (allowed == PEER_MEMORY_TOO && has_access(pointer))))
        return SATOM_OK;
    if (is_allocated_in_capture(stream, pointer))
        return SATOM_OK;

    char name[192];
    va_list arguments;
    va_start(arguments, subject);
    vsnprintf(name, sizeof name, subject, arguments);
    va_end(arguments);
    if (is_foreign)
        return INVALID(
            "%s is in the memory of cuda:%d, but the stream is on %s: copy it there first", name,
            from.ordinal, gpu->info.name);
    if (from.seen_as)
        return INVALID("%s is host memory that has another address on %s: pass the one from "
                       "cudaHostGetDevicePointer",
                       name, gpu->info.name);
    return INVALID("%s is not in memory that %s can reach: copy it there first", name,
                   gpu->info.name);
}
