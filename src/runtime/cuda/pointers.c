/* A kernel that touched the wrong address would end the context for the whole process. */
#include "pointers.h"

#include <stdarg.h>
#include <stdio.h>

typedef struct origin {
    int memory_type; /* 0 if the driver does not know the address */
    int is_managed;
    int ordinal;
} origin;

static origin origin_of(const void *pointer) {
    origin found = {0};
    int attributes[] = {SATOM_CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
                        SATOM_CU_POINTER_ATTRIBUTE_IS_MANAGED,
                        SATOM_CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL};
    void *values[] = {&found.memory_type, &found.is_managed, &found.ordinal};
    satom_driver.cuPointerGetAttributes(sizeof values / sizeof *values, attributes, values,
                                        pointer);
    return found;
}

bool satom_is_pageable(const void *pointer) {
    return origin_of(pointer).memory_type == 0;
}

/* Memory from a pool or cuMemMap has one address on every GPU, mapped there or not. */
static bool has_access(const void *pointer) {
    int flags = 0;
    satom_driver.cuPointerGetAttribute(&flags, SATOM_CU_POINTER_ATTRIBUTE_ACCESS_FLAGS, pointer);
    return flags != 0;
}

satom_status satom_check_reach(const satom_device *gpu, const void *pointer, reach allowed,
                               const char *subject, ...) {
    const origin from = origin_of(pointer);
    void *seen_as = NULL;
    satom_driver.cuPointerGetAttribute((void *)&seen_as, SATOM_CU_POINTER_ATTRIBUTE_DEVICE_POINTER,
                                       pointer);
    const bool on_a_gpu = from.memory_type == SATOM_CU_MEMORYTYPE_DEVICE && !from.is_managed;
    const bool is_foreign = on_a_gpu && from.ordinal != gpu->info.cuda_ordinal;
    const bool is_mapped = seen_as ? seen_as == pointer : gpu->reads_pageable_memory && !on_a_gpu;
    if (is_mapped && (!is_foreign || (allowed == PEER_MEMORY_TOO && has_access(pointer))))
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
    if (seen_as)
        return INVALID("%s is host memory that has another address on %s: pass the one from "
                       "cudaHostGetDevicePointer",
                       name, gpu->info.name);
    return INVALID("%s is not in memory that %s can reach: copy it there first", name,
                   gpu->info.name);
}
